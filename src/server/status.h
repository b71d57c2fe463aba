// Errors that say which HTTP status they deserve.
#pragma once

#include "base/error.h"

#define STATUS_ERROR g_quark_from_static_string("sonde-status")

typedef enum {
    STATUS_OK = 200,
    STATUS_CREATED = 201,
    STATUS_BAD_REQUEST = 400,
    STATUS_UNAUTHORIZED = 401,
    STATUS_FORBIDDEN = 403,
    STATUS_NOT_FOUND = 404,
    STATUS_WRONG_METHOD = 405,
    STATUS_CONFLICT = 409,
    STATUS_LENGTH_REQUIRED = 411,
    STATUS_TOO_LARGE = 413,
    STATUS_UNPROCESSABLE = 422,
    STATUS_FAILED = 500,
    STATUS_NO_ROOM = 507,
} Status;

// As fail().
#define refuse(error, status, ...) (g_set_error(error, STATUS_ERROR, status, __VA_ARGS__), false)

static inline Status status_of(const GError *error)
{
    if (error->domain == STATUS_ERROR)
        return (Status)error->code;
    return g_error_matches(error, SONDE_ERROR, ERROR_USAGE) ? STATUS_BAD_REQUEST : STATUS_FAILED;
}
