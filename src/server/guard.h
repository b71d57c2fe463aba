// Who gets in. The token is never a cookie: browsers would send that to every port of the host, and so to
// any local user who listens on one.
#pragma once

#include "server/http.h"

enum { TOKEN_BYTES = 24 };

typedef struct {
    char token[2 * TOKEN_BYTES + 1];
    const char *scheme;
    char **hosts; // the names by which the server may be called, ending with NULL
} Guard;

bool guard_make_token(Guard *guard, GError **error);

// Fails if a page of another site made the request, or one whose name was pointed at this server.
bool guard_check_site(const Guard *guard, const Request *request, GError **error);

bool guard_check_token(const Guard *guard, const Request *request, GError **error);
