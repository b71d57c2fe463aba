#include "base/error.h"

#include <errno.h>

static void set_error(GError **error, ErrorCode code, const char *cause, const char *format, va_list values)
{
    if (!error)
        return;
    g_autofree char *message = g_strdup_vprintf(format, values);
    g_set_error(error, SONDE_ERROR, code, "%s%s%s", message, cause ? ": " : "", cause ? cause : "");
}

bool fail(GError **error, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    set_error(error, ERROR_FAILED, NULL, format, values);
    va_end(values);
    return false;
}

bool fail_usage(GError **error, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    set_error(error, ERROR_USAGE, NULL, format, values);
    va_end(values);
    return false;
}

bool fail_errno(GError **error, const char *format, ...)
{
    int number = errno;
    va_list values;
    va_start(values, format);
    set_error(error, ERROR_FAILED, g_strerror(number), format, values);
    va_end(values);
    errno = number;
    return false;
}
