// JSON and YAML documents, both as jansson values.
#pragma once

#include "base/error.h"

#include <jansson.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

// Every scalar becomes a string: the reader knows what it expects. `name` is for messages.
json_t *document_from_yaml(const char *text, size_t size, const char *name, GError **error);

// A JSON string of any bytes, which jansson would refuse unless they are UTF-8; null for NULL.
json_t *document_text(const char *text);

// The string under `key`, or NULL.
static inline const char *document_string(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}
