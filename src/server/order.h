// What a client asks to have run: a JSON object that docs/serve.md describes.
#pragma once

#include "base/common.h"
#include "base/document.h"

// Sonde's words for it, as a user would type them, with `extra` (or NULL) among the options. Fails, naming
// the cause, on an order that is not well made.
GPtrArray *order_words(const json_t *order, const GPtrArray *extra, GError **error);

// The same as one line for a shell.
char *order_command_line(const json_t *order, const GPtrArray *extra, GError **error);

// The order for the run after this one, which is not before `now_s`; NULL if there is none.
json_t *order_next(const json_t *order, double now_s);

// The same order, to be run once and at once.
json_t *order_again(const json_t *order);

static inline double order_number(const json_t *order, const char *key)
{
    return json_number_value(json_object_get(order, key));
}
