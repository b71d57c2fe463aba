// HTTP and TLS, through libmicrohttpd. Each connection has a thread, and a deadline for its request.
#pragma once

#include "base/common.h"
#include "base/document.h"
#include "server/status.h"

#include <sys/socket.h>

typedef struct {
    const char *method;
    const char *path;                          // decoded
    const char *host, *origin, *authorization; // headers, or NULL
    json_t *query;                             // an object of strings
    char peer[64];
    uint64_t body_bytes; // as announced
    int body;            // a file that takes the body; -1 for none
} Request;

#define JSON_TYPE "application/json"
#define HTML_TYPE "text/html; charset=utf-8"

// The content is `text`, or else the file. Both belong to the reply.
typedef struct {
    Status status;
    const char *type;
    char *text;
    int file;
} Reply;

// These take over what they are given.
Reply reply_json(Status status, json_t *json);
Reply reply_error(GError *error);

typedef struct {
    // Sees the headers, before any of the body is read, and opens `body` if it takes one.
    bool (*admit)(void *context, Request *request, GError **error);
    Reply (*answer)(void *context, const Request *request);
    void *context;
} HttpHandler;

typedef struct {
    struct sockaddr_storage address;
    const char *certificate, *key; // in PEM; NULL for no TLS
} HttpSettings;

typedef struct Http Http;

Http *http_start(const HttpSettings *settings, HttpHandler handler, GError **error);
// Waits for the requests under way.
void http_stop(Http *http);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Http, http_stop)

guint http_port(const Http *http);

// Cuts the connections whose requests are overdue. To be called about once a second.
void http_cut_slow_clients(Http *http);
