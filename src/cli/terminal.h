// What Sonde says to the user, on standard error, and how wide and colourful a report may be.
#pragma once

#include "report/render.h"
#include "tasks/args.h"

// DevKit's --log-level.
typedef enum { LEVEL_DEBUG, LEVEL_INFO, LEVEL_WARNING, LEVEL_ERROR } LogLevel;

// One line, unless `args` ask for less. They may be NULL.
void say(const Args *args, LogLevel level, const char *format, ...) G_GNUC_PRINTF(3, 4);

bool is_wanted(const Args *args, LogLevel level);

// Whether it is a terminal that knows colours and cursor movements.
bool takes_escapes(FILE *out);

TextStyle text_style_for(const Args *args, FILE *out);
