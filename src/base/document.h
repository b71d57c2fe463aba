// JSON and YAML documents, both as jansson values.
#pragma once

#include "base/error.h"

#include <jansson.h>
#include <stdint.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

// Every scalar becomes a string: the reader knows what it expects. `name` is for messages.
json_t *document_from_yaml(const char *text, size_t size, const char *name, GError **error);

// The same for a user's file: `lines` maps each value's address to its line, and a mapping may not repeat a
// key, in any letter case.
json_t *document_from_yaml_with_lines(const char *text, size_t size, const char *name, GHashTable *lines,
                                      GError **error);

// A JSON string of any bytes, which jansson would refuse unless they are UTF-8; null for NULL.
json_t *document_text(const char *text);

// The string under `key`, or NULL.
static inline const char *document_string(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

// The integer under `key`; 0 if there is none, or it is negative.
static inline uint64_t document_count(const json_t *object, const char *key)
{
    return (uint64_t)MAX(json_integer_value(json_object_get(object, key)), 0);
}

// Whether the string under `key` says true, yes or on.
bool document_flag(const json_t *object, const char *key);
// The number, decimal or hexadecimal, that the string under `key` is.
double document_number(const json_t *object, const char *key, double otherwise);

// The loop declares `key` and `value`. An object that is NULL, or no object, has no members. `break` acts as
// `continue`.
#define DOCUMENT_FOR_EACH(key, value, object)                                   \
    for (void *key##_at = json_object_iter((json_t *)(object)); key##_at;       \
         key##_at = json_object_iter_next((json_t *)(object), key##_at))        \
        for (const char *key = json_object_iter_key(key##_at); key; key = NULL) \
            for (json_t *value = json_object_iter_value(key##_at); value; value = NULL)

// A list of names, which may be written as a sequence or as text with commas.
GStrv document_names(const json_t *value);
