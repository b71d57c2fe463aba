#include "server/server.h"

#include "base/files.h"
#include "base/parse.h"
#include "server/routes.h"

#include <arpa/inet.h>
#include <netdb.h>

// clang-format off
const ParamGroup server_params = { "Server", (const Param[]){
    { "listen", 0, PARAM_TEXT, "ADDRESS:PORT", "Where to listen. Port 0 is any free one. Any address but loopback needs TLS", "127.0.0.1:8086" },
    { "data", 0, PARAM_TEXT, "DIR", "The folder of the tasks", "." },
    { "nodes", 0, PARAM_TEXT_LIST, "LIST", "OpenSSH destinations for the form to offer" },
    { "max-size", 0, PARAM_SIZE, "SIZE", "The most that one task may record, or an import bring", "2GiB", .least = 4 * KIB },
    { "min-free", 0, PARAM_SIZE, "SIZE", "Start no task, and end collection, when the disk has less free", "1GiB" },
    { "tls-cert", 0, PARAM_TEXT, "FILE", "The server's certificate, with its chain, in PEM" },
    { "tls-key", 0, PARAM_TEXT, "FILE", "Its private key, in PEM" },
    { "host", 0, PARAM_TEXT_LIST, "LIST", "More names by which browsers call the server" },
    { "token-file", 0, PARAM_TEXT, "FILE", "Write the token here, for its owner alone, and leave it out of the URL" },
    { 0 },
} };
// clang-format on

struct Server {
    Service service;
    Http *http;
    char *certificate, *key;
};

// `host` is as in a URL.
static bool resolve(const char *text, struct sockaddr_storage *address, char **host, GError **error)
{
    const char *colon = strrchr(text, ':');
    uint64_t port;
    if (!colon || colon == text || !parse_integer(colon + 1, &port) || port > G_MAXUINT16 ||
        (*text == '[' ? colon[-1] != ']' : strchr(text, ':') != colon))
        return fail_usage(error, "--listen takes ADDRESS:PORT, as in 127.0.0.1:8086 or [::1]:0, not '%s'",
                          text);
    *host = g_strndup(text, (size_t)(colon - text));
    g_autofree char *name = **host == '[' ? g_strndup(*host + 1, strlen(*host) - 2) : g_strdup(*host);
    struct addrinfo *found;
    int problem = getaddrinfo(name, NULL, &(struct addrinfo){ .ai_socktype = SOCK_STREAM }, &found);
    if (problem)
        return fail_usage(error, "cannot listen at %s: %s", name, gai_strerror(problem));
    memcpy(address, found->ai_addr, found->ai_addrlen);
    freeaddrinfo(found);
    // Both families have the port in the same place.
    ((struct sockaddr_in *)address)->sin_port = htons((uint16_t)port);
    return true;
}

static bool is_loopback(const struct sockaddr_storage *address)
{
    if (address->ss_family == AF_INET6)
        return IN6_IS_ADDR_LOOPBACK(&((const struct sockaddr_in6 *)address)->sin6_addr);
    struct sockaddr_in plain;
    memcpy(&plain, address, sizeof plain);
    return ntohl(plain.sin_addr.s_addr) >> 24 == IN_LOOPBACKNET;
}

// The first is for the URL.
static GStrv hosts_of(const Args *args, const char *host, bool is_local)
{
    bool is_any = g_str_equal(host, "0.0.0.0") || g_str_equal(host, "[::]");
    const char *more = args_text(args, "host");
    g_autofree char *list =
        g_strjoin(",", is_any ? g_get_host_name() : host, is_local ? host : g_get_host_name(),
                  "localhost,127.0.0.1,[::1]", more, NULL);
    GStrv hosts = g_strsplit(list, ",", -1);
    for (char **name = hosts; *name; name++)
        g_strstrip(*name);
    return hosts;
}

static bool read_pem(const Args *args, const char *option, char **text, GError **error)
{
    const char *path = args_text(args, option);
    return !path || (*text = file_text("%s", path)) || fail_errno(error, "cannot read %s", path);
}

static bool prepare_to_listen(const Args *args, Server *server, HttpSettings *settings, GError **error)
{
    g_autofree char *host = NULL;
    if (!resolve(args_text(args, "listen"), &settings->address, &host, error) || !host)
        return false;
    bool has_tls = args_given(args, "tls-key"), is_local = is_loopback(&settings->address);
    if (args_given(args, "tls-cert") != has_tls)
        return fail_usage(error, "--tls-cert and --tls-key go together");
    if (!is_local && !has_tls)
        return fail_usage(error,
                          "%s is not loopback, and the token would cross the network in the clear: add "
                          "--tls-cert and --tls-key, or reach loopback through 'ssh -L'",
                          host);
    server->service.guard = (Guard){ .scheme = has_tls ? "https" : "http", hosts_of(args, host, is_local) };
    if (!read_pem(args, "tls-cert", &server->certificate, error) ||
        !read_pem(args, "tls-key", &server->key, error))
        return false;
    settings->certificate = server->certificate;
    settings->key = server->key;
    return guard_make_token(&server->service.guard, error);
}

Server *server_start(const Args *args, GError **error)
{
    g_autoptr(Server) server = g_new0(Server, 1);
    Service *service = &server->service;
    service->limits = (Limits){ args_integer(args, "max-size"), args_integer(args, "min-free") };
    service->nodes = node_names_parse(args_given(args, "nodes") ? args_text(args, "nodes") : "", error);
    HttpSettings settings = { 0 };
    if (!service->nodes || !prepare_to_listen(args, server, &settings, error) ||
        !(service->shelf = shelf_open(args_text(args, "data"), error)) ||
        !(service->runner = runner_new(service->shelf, service->limits, error)))
        return NULL;
    service->listing = listing_new(service->shelf);
    service->answers = answers_new();
    server->http = http_start(&settings, routes_of(service), error);
    if (!server->http)
        g_prefix_error(error, "at %s: ", args_text(args, "listen"));
    return server->http ? g_steal_pointer(&server) : NULL;
}

void server_stop(Server *server)
{
    Service *service = &server->service;
    g_clear_pointer(&server->http, http_stop);
    g_clear_pointer(&service->answers, answers_free);
    g_clear_pointer(&service->listing, listing_free);
    g_clear_pointer(&service->runner, runner_free);
    g_strfreev(service->guard.hosts);
    g_strfreev(service->nodes);
    g_free(service->shelf);
    g_free(server->certificate);
    g_free(server->key);
    g_free(server);
}

char *server_url(const Server *server, bool with_token)
{
    const Guard *guard = &server->service.guard;
    return g_strdup_printf("%s://%s:%u/%s%s", guard->scheme, guard->hosts[0], http_port(server->http),
                           with_token ? "?token=" : "", with_token ? guard->token : "");
}

const char *server_token(const Server *server)
{
    return server->service.guard.token;
}

const char *server_folder(const Server *server)
{
    return server->service.shelf;
}

void server_tick(Server *server)
{
    http_cut_slow_clients(server->http);
    runner_tick(server->service.runner);
}
