// `sonde serve`: the page and the API, on the tasks in a folder.
#pragma once

#include "tasks/args.h"

extern const ParamGroup server_params;

typedef struct Server Server;

// The caller's signal mask goes to its threads.
Server *server_start(const Args *args, GError **error);
// Running tasks go on, and the next server takes them up.
void server_stop(Server *server);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Server, server_stop)

// The caller frees it.
char *server_url(const Server *server, bool with_token);
const char *server_token(const Server *server);
const char *server_folder(const Server *server);

// To be called about once a second.
void server_tick(Server *server);
