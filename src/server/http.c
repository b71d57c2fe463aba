#include "server/http.h"

#include "base/files.h"
#include "base/library.h"
#include "base/parse.h"

#include <microhttpd.h>
#include <netdb.h>
#include <sys/stat.h>

enum { CONNECTIONS_MAX = 400, HEADER_BYTES_MAX = 16 * KIB, STALLED_S = 60 };
// The library's own timeout starts anew with each byte, so it alone would wait for ever on a trickle.
#define FIRST_REQUEST_NS (5 * NS_PER_S)
#define NEXT_REQUEST_NS (30 * NS_PER_S)
#define SLOWEST_BYTES_PER_S (32 * KIB)

#define MHD_FUNCTIONS(X)               \
    X(MHD_start_daemon)                \
    X(MHD_stop_daemon)                 \
    X(MHD_get_connection_info)         \
    X(MHD_get_connection_values)       \
    X(MHD_lookup_connection_value)     \
    X(MHD_create_response_from_buffer) \
    X(MHD_create_response_from_fd64)   \
    X(MHD_add_response_header)         \
    X(MHD_queue_response)              \
    X(MHD_destroy_response)

struct Http {
    struct {
        MHD_FUNCTIONS(LIBRARY_FUNCTION)
    } call;
    HttpHandler handler;
    struct MHD_Daemon *daemon;
    guint port;
    GMutex lock;
    GHashTable *clients; // a set of Client *
};

typedef struct {
    int socket;
    _Atomic uint64_t deadline_ns;
} Client;

typedef struct {
    Request request;
    GError *failure; // to keep the body
} Exchange;

Reply reply_json(Status status, json_t *json)
{
    g_autoptr(json_t) taken = json;
    return (Reply){ status, JSON_TYPE, json_dumps(taken, JSON_COMPACT | JSON_REAL_PRECISION(15)) };
}

Reply reply_error(GError *error)
{
    g_autoptr(GError) taken = error;
    return reply_json(status_of(taken), json_pack("{so}", "error", document_text(taken->message)));
}

static void follow_connection(void *context, struct MHD_Connection *connection, void **client,
                              enum MHD_ConnectionNotificationCode event)
{
    Http *http = context;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&http->lock);
    if (event == MHD_CONNECTION_NOTIFY_CLOSED) {
        g_hash_table_remove(http->clients, *client);
        return;
    }
    Client *added = *client = g_new(Client, 1);
    added->socket =
        http->call.MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    added->deadline_ns = monotonic_ns() + FIRST_REQUEST_NS;
    g_hash_table_add(http->clients, added);
}

static Client *client_of(const Http *http, struct MHD_Connection *connection)
{
    return http->call.MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
}

void http_cut_slow_clients(Http *http)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&http->lock);
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, http->clients);
    for (Client *client; g_hash_table_iter_next(&iterator, (void **)&client, NULL);)
        if (client->deadline_ns < monotonic_ns())
            shutdown(client->socket, SHUT_RDWR);
}

static struct MHD_Response *response_of(const Http *http, Reply reply)
{
    if (reply.text)
        return http->call.MHD_create_response_from_buffer(strlen(reply.text), reply.text,
                                                          MHD_RESPMEM_MUST_FREE);
    struct stat file = { 0 };
    fstat(reply.file, &file);
    return http->call.MHD_create_response_from_fd64((uint64_t)file.st_size, reply.file);
}

static enum MHD_Result send_reply(const Http *http, struct MHD_Connection *connection, Reply reply)
{
    const char *const headers[][2] = {
        { "Content-Type", reply.type },
        { "Cache-Control", "no-store" },
        { "X-Content-Type-Options", "nosniff" },
        { "X-Frame-Options", "DENY" },
        { "Referrer-Policy", "same-origin" },
        { "Cross-Origin-Resource-Policy", "same-origin" },
        { "WWW-Authenticate", reply.status == STATUS_UNAUTHORIZED ? "Bearer" : NULL },
    };
    struct MHD_Response *response = response_of(http, reply);
    if (!response)
        return MHD_NO;
    for (size_t i = 0; i < G_N_ELEMENTS(headers); i++)
        if (headers[i][1])
            http->call.MHD_add_response_header(response, headers[i][0], headers[i][1]);
    enum MHD_Result result = http->call.MHD_queue_response(connection, reply.status, response);
    http->call.MHD_destroy_response(response);
    return result;
}

static enum MHD_Result add_to_query(void *query, G_GNUC_UNUSED enum MHD_ValueKind kind, const char *name,
                                    const char *value)
{
    json_object_set_new(query, name, document_text(value ? value : ""));
    return MHD_YES;
}

static bool read_head(const Http *http, struct MHD_Connection *connection, Request *request, GError **error)
{
#define HEADER(name) http->call.MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name)
    request->host = HEADER("Host");
    request->origin = HEADER("Origin");
    request->authorization = HEADER("Authorization");
    const char *length = HEADER("Content-Length"), *encoding = HEADER("Transfer-Encoding");
#undef HEADER
    http->call.MHD_get_connection_values(connection, MHD_GET_ARGUMENT_KIND, add_to_query, request->query);
    getnameinfo(
        http->call.MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr,
        sizeof(struct sockaddr_in6), request->peer, sizeof request->peer, NULL, 0, NI_NUMERICHOST);
    return (!encoding && (!length || parse_integer(length, &request->body_bytes))) ||
           refuse(error, STATUS_LENGTH_REQUIRED, "a body needs a Content-Length");
}

// The library calls it for the head of a request, for each piece of its body, and at its end.
static enum MHD_Result take_request(void *context, struct MHD_Connection *connection, const char *path,
                                    const char *method, G_GNUC_UNUSED const char *version, const char *piece,
                                    size_t *piece_bytes, void **state)
{
    const Http *http = context;
    Client *client = client_of(http, connection);
    Exchange *exchange = *state;
    if (!exchange) {
        exchange = *state = g_new(Exchange, 1);
        *exchange = (Exchange){ { method, path, .query = json_object(), .body = -1 } };
        GError *error = NULL;
        client->deadline_ns = monotonic_ns() + FIRST_REQUEST_NS;
        return read_head(http, connection, &exchange->request, &error) &&
                       http->handler.admit(http->handler.context, &exchange->request, &error)
                   ? MHD_YES
                   : send_reply(http, connection, reply_error(error));
    }
    if (*piece_bytes) {
        client->deadline_ns += *piece_bytes * NS_PER_S / SLOWEST_BYTES_PER_S;
        if (!exchange->failure && !write_all(exchange->request.body, piece, *piece_bytes))
            fail_errno(&exchange->failure, "cannot keep what was sent");
        *piece_bytes = 0;
        return MHD_YES;
    }
    client->deadline_ns = UINT64_MAX;
    return send_reply(http, connection,
                      exchange->failure ? reply_error(g_steal_pointer(&exchange->failure))
                                        : http->handler.answer(http->handler.context, &exchange->request));
}

static void end_request(void *http, struct MHD_Connection *connection, void **state,
                        G_GNUC_UNUSED enum MHD_RequestTerminationCode code)
{
    client_of(http, connection)->deadline_ns = monotonic_ns() + NEXT_REQUEST_NS;
    g_autofree Exchange *exchange = g_steal_pointer(state);
    if (!exchange)
        return;
    json_decref(exchange->request.query);
    close_descriptor(&exchange->request.body);
    g_clear_error(&exchange->failure);
}

static int listen_at(struct sockaddr_storage address, guint *port, GError **error)
{
    auto_close int fd = socket(address.ss_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    socklen_t size = sizeof address;
    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) != 0 ||
        bind(fd, (struct sockaddr *)&address, size) != 0 || listen(fd, CONNECTIONS_MAX) != 0 ||
        getsockname(fd, (struct sockaddr *)&address, &size) != 0) {
        fail(error, "cannot listen: %s. Name another --listen, where port 0 is any free one",
             g_strerror(errno));
        return -1;
    }
    // Both families have the port in the same place.
    *port = ntohs(((struct sockaddr_in *)&address)->sin_port);
    return take_descriptor(&fd);
}

Http *http_start(const HttpSettings *settings, HttpHandler handler, GError **error)
{
    g_autoptr(Http) http = g_new0(Http, 1);
    http->handler = handler;
    http->clients = g_hash_table_new_full(NULL, NULL, g_free, NULL);
    g_mutex_init(&http->lock);
    static const char *const names[] = { MHD_FUNCTIONS(LIBRARY_NAME) NULL };
    if (!library_load("libmicrohttpd.so.12", names, &http->call, error))
        return NULL;
    int listener = listen_at(settings->address, &http->port, error);
    if (listener < 0)
        return NULL;

    bool has_tls = settings->key;
    struct MHD_OptionItem options[] = {
        { MHD_OPTION_LISTEN_SOCKET, listener },
        { MHD_OPTION_CONNECTION_LIMIT, CONNECTIONS_MAX },
        { MHD_OPTION_CONNECTION_MEMORY_LIMIT, HEADER_BYTES_MAX },
        { MHD_OPTION_CONNECTION_TIMEOUT, STALLED_S },
        { MHD_OPTION_NOTIFY_CONNECTION, (intptr_t)follow_connection, http },
        { MHD_OPTION_NOTIFY_COMPLETED, (intptr_t)end_request, http },
        { has_tls ? MHD_OPTION_HTTPS_MEM_CERT : MHD_OPTION_END, 0, (void *)settings->certificate },
        { MHD_OPTION_HTTPS_MEM_KEY, 0, (void *)settings->key },
        { MHD_OPTION_HTTPS_PRIORITIES, 0, "NORMAL:-VERS-TLS1.0:-VERS-TLS1.1" },
        { MHD_OPTION_END },
    };
    unsigned flags = MHD_USE_INTERNAL_POLLING_THREAD | MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL |
                     MHD_USE_ITC | (has_tls ? MHD_USE_TLS : 0);
    http->daemon = http->call.MHD_start_daemon(flags, 0, NULL, NULL, take_request, http, MHD_OPTION_ARRAY,
                                               options, MHD_OPTION_END);
    if (http->daemon)
        return g_steal_pointer(&http);
    fail(error, has_tls ? "cannot start TLS: the certificate and its key must be in PEM, and match"
                        : "libmicrohttpd would not start");
    return NULL;
}

void http_stop(Http *http)
{
    if (http->daemon)
        http->call.MHD_stop_daemon(http->daemon);
    g_hash_table_unref(http->clients);
    g_mutex_clear(&http->lock);
    g_free(http);
}

guint http_port(const Http *http)
{
    return http->port;
}
