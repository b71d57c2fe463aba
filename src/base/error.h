// Errors are GErrors of one domain. A message is one line, starts in lower case, names the cause and,
// where it can, says what to do next. The code decides the exit status.
#pragma once

#include <glib.h>
#include <stdbool.h>

#define SONDE_ERROR g_quark_from_static_string("sonde-error")

typedef enum {
    ERROR_FAILED,         // Sonde failed, or can measure nothing of what was asked
    ERROR_USAGE,          // the command line is wrong
    ERROR_NOT_EXECUTABLE, // the workload is there but cannot be run
    ERROR_NOT_FOUND,      // there is no such workload
} ErrorCode;

// Each sets `error` and returns false, so that a failure takes one statement.
bool fail(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
bool fail_usage(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
// Appends ": " and the text of errno, which it leaves as it was.
bool fail_errno(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
