// `sonde node`.
#include "cli/commands.h"
#include "cli/job/nodes/bundle.h"
#include "cli/job/nodes/fleet.h"
#include "cli/job/nodes/relay.h"
#include "recording/parts.h"
#include "tasks/parts/params.h"

// clang-format off
static const ParamGroup node_params = { "Connection", (const Param[]){
    NODE_TIMEOUT_PARAM,
    { 0 },
} };

static const ParamGroup relay_params = { "For start.sh", (const Param[]){
    { "speaks", 0, PARAM_FLAG, NULL, "Print what tells whether two Sondes can work together" },
    { "relay", 0, PARAM_INTEGER, "NS", "Serve standard input until it is silent for this long" },
    { 0 },
} };
// clang-format on

static const char examples[] = "  sonde node db1 doctor\n"
                               "  sonde node db1 system -d 1 --table processes\n";

static void keep_failure(const Node *node, const char *cause, void *error)
{
    fail(error, "node %s failed: %s", node->name, cause);
}

static int run_there(const Args *args, GError **error)
{
    char **words = args_rest(args), *names[] = { *words, NULL };
    if (!*words || !words[1])
        return fail_usage(error, "name a node and a command, as in: sonde node db1 doctor");
    if (!node_check_name(*words, error))
        return 0;
    g_autoptr(Fleet) fleet = fleet_new(names, args_integer(args, "node-timeout"),
                                       (FleetListener){ .failed = keep_failure, .context = error });
    // A task would say where its recording is, which is about to be removed.
    g_autoptr(GPtrArray) order = g_ptr_array_new();
    for (char **word = words + 1; *word; word++)
        g_ptr_array_add(order, *word);
    if (task_find(words[1]) && g_strcmp0(words[2], "list") != 0)
        g_ptr_array_insert(order, 1, "--log-level=2");
    g_ptr_array_add(order, NULL);
    fleet_start(fleet, "run", (char **)order->pdata);
    while (fleet_wait(fleet))
        continue;
    return fleet_node(fleet, 0)->status;
}

static int run_node(const Request *request, GError **error)
{
    const Args *args = request->args;
    if (args_given(args, "speaks"))
        return puts(BUNDLE_VERSION) < 0;
    if (args_given(args, "relay") && *args_rest(args))
        return relay_run(args_rest(args), args_integer(args, "relay"), error);
    return run_there(args, error);
}

const Command node_command = {
    .name = "node",
    .summary = "Run one of these commands on another machine, through ssh",
    .description = "Run one of Sonde's commands on an OpenSSH destination, and keep no file there.\n"
                   "To keep a recording, give the task --nodes instead",
    .usage = "[OPTIONS] NODE COMMAND [OPTIONS]",
    .examples = examples,
    .kind = ARGS_OF_RECORDING,
    .own = &node_params,
    .hidden = &relay_params,
    .run = run_node,
};
