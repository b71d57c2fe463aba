// `sonde serve`.
#include "base/draft.h"
#include "cli/commands.h"
#include "cli/terminal.h"
#include "collect/signals.h"
#include "server/server.h"

#include <malloc.h>

static const char examples[] = "  sonde serve                          the recordings in this folder\n"
                               "  sonde serve --data ~/tasks --nodes a,b\n"
                               "  ssh -L 8086:127.0.0.1:8086 HOST      from your desk, to reach it on HOST\n";

// A file that was there may be open to others, or be a link.
static bool write_token(const char *path, const char *token, GError **error)
{
    g_autoptr(Draft) draft = draft_new(path, 0600, error);
    if (draft)
        fprintf(draft->out, "%s\n", token);
    return draft && draft_publish(draft, error);
}

static int run_serve(const Request *request, GError **error)
{
    const Args *args = request->args;
    // Otherwise each client's thread would keep a heap as large as its largest answer.
    mallopt(M_ARENA_MAX, 2);
    sigset_t signals;
    signals_take_over(&signals);
    const char *token_file = args_text(args, "token-file");
    g_autoptr(Server) server = server_start(args, error);
    if (!server || (token_file && !write_token(token_file, server_token(server), error)))
        return 0;
    g_autofree char *url = server_url(server, !token_file);
    if (puts(url) < 0 || fflush(stdout) != 0)
        return fail_errno(error, "cannot print the URL");
    say(args, LEVEL_INFO, "serving the tasks in %s. Whoever has the token can run commands as %s",
        server_folder(server), g_get_user_name());

    for (int number = 0; !number || number == SIGCHLD; number = signals_wait(&signals, NS_PER_S))
        server_tick(server);
    return 0;
}

const Command serve_command = {
    .name = "serve",
    .summary = "Create, watch and compare analyses in a browser",
    .description = "Create, watch and compare analyses in a browser. It prints its URL",
    .usage = "[OPTIONS]",
    .examples = examples,
    .kind = ARGS_OF_REPORT,
    .takes_only_options = true,
    .own = &server_params,
    .run = run_serve,
};
