// What Sonde says to the user, on standard error, and how wide and colourful a report may be.
#pragma once

#include "report/render.h"
#include "tasks/args.h"

// DevKit's --log-level.
typedef enum { LEVEL_DEBUG, LEVEL_INFO, LEVEL_WARNING, LEVEL_ERROR } LogLevel;

// One line, unless `args` ask for less. They may be NULL.
void say(const Args *args, LogLevel level, const char *format, ...) G_GNUC_PRINTF(3, 4);

// Shows a line that the next one replaces, on a terminal only. NULL clears it.
void show_progress(const Args *args, const char *text);

TextStyle text_style_for(const Args *args, FILE *out);
