// The analyses and their options, as the page's form and the API offer them.
#pragma once

#include "base/document.h"
#include "tasks/task.h"

// An array: each analysis with its groups of options.
json_t *forms_to_json(void);

// Adds to a report's `options` those of its task's order that shape a report, so that it is the one that the
// equal command line gives. `ordered` may be NULL.
void form_inherit(const Task *task, const json_t *ordered, json_t *options);

// Adds the command line's words for `options`, an object of names and values, to `words`. Fails on an option
// that is not offered, or a value that it does not take.
bool form_add_words(const Task *task, ArgsKind kind, const json_t *options, GPtrArray *words, GError **error);
