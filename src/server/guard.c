#include "server/guard.h"

#include <sys/random.h>

bool guard_make_token(Guard *guard, GError **error)
{
    unsigned char bytes[TOKEN_BYTES];
    if (getrandom(bytes, sizeof bytes, 0) != sizeof bytes)
        return fail_errno(error, "cannot make a token");
    for (size_t i = 0; i < sizeof bytes; i++)
        g_snprintf(guard->token + 2 * i, 3, "%02x", bytes[i]);
    return true;
}

// Any port will do, as a tunnel may have another.
static bool is_own_host(const Guard *guard, const char *host)
{
    for (char **name = guard->hosts; *name; name++) {
        if (g_ascii_strncasecmp(host, *name, strlen(*name)) != 0)
            continue;
        const char *rest = host + strlen(*name);
        if (!*rest || (*rest == ':' && !rest[1 + strspn(rest + 1, "0123456789")]))
            return true;
    }
    return false;
}

bool guard_check_site(const Guard *guard, const Request *request, GError **error)
{
    if (!request->host || !is_own_host(guard, request->host))
        return refuse(error, STATUS_FORBIDDEN, "the server is not known by this name: add it with --host");
    g_autofree char *own = g_strconcat(guard->scheme, "://", request->host, NULL);
    return !request->origin || g_ascii_strcasecmp(request->origin, own) == 0 ||
           refuse(error, STATUS_FORBIDDEN, "pages of other sites may not call the server");
}

// It takes as long wherever they differ.
static bool is_token(const Guard *guard, const char *given)
{
    if (!given || strlen(given) != sizeof guard->token - 1)
        return false;
    volatile char difference = 0;
    for (size_t i = 0; given[i]; i++)
        difference = (char)(difference | (given[i] ^ guard->token[i]));
    return !difference;
}

bool guard_check_token(const Guard *guard, const Request *request, GError **error)
{
    static const char scheme[] = "Bearer ";
    const char *header = request->authorization;
    bool has_header = header && g_ascii_strncasecmp(header, scheme, strlen(scheme)) == 0;
    return is_token(guard, has_header ? header + strlen(scheme) : document_string(request->query, "token")) ||
           refuse(error, STATUS_UNAUTHORIZED,
                  "the token is missing or wrong: use the one that 'sonde serve' gave at its latest start");
}
