// What a report calls the data objects of a recording.
#pragma once

#include "tasks/profile/functions.h"

// As in "grid", "heap at grid.c:31", "[stack]" or a mapping's path; "[unknown]" for object 0. Objects of one
// name are one to the user, whatever their processes. Free with g_free().
char *object_name(const Recording *recording, Functions *functions, Id id);

// "static", "heap", "stack" or "mapping"; NULL for object 0.
const char *object_kind_name(const Recording *recording, Id object);

// The program's own call that allocated a heap block. Its function is NULL for other objects.
Level object_origin(const Recording *recording, Functions *functions, Id object);
