#include "server/call.h"
#include "server/child.h"
#include "server/forms.h"
#include "server/order.h"

Reply api_server(const Call *call, G_GNUC_UNUSED GError **error)
{
    const Service *service = call->service;
    json_t *nodes = json_array();
    for (char **node = service->nodes; *node; node++)
        json_array_append_new(nodes, document_text(*node));
    g_autofree char *directory = g_get_current_dir();
    // clang-format off
    return reply_json(STATUS_OK, json_pack("{ss so so so so sf sf sf so}",
        "version", SONDE_VERSION,
        "host", document_text(g_get_host_name()),
        "user", document_text(g_get_user_name()),
        "data", document_text(service->shelf),
        "directory", document_text(directory),
        "free_bytes", (double)shelf_free_bytes(service->shelf),
        "floor_bytes", (double)service->limits.floor_bytes,
        "max_bytes", (double)service->limits.max_bytes,
        "nodes", nodes));
    // clang-format on
}

Reply api_analyses(G_GNUC_UNUSED const Call *call, G_GNUC_UNUSED GError **error)
{
    return reply_json(STATUS_OK, json_pack("{so}", "analyses", forms_to_json()));
}

// For a command on the node that the query names, or else on this machine.
static GPtrArray *words_for_node(const Call *call, const char *command, GError **error)
{
    const char *node = call_query(call, "node");
    if (node && !node_check_name(node, error))
        return NULL;
    return node ? words_new("node", node, command, "--format=json", NULL)
                : words_new(command, "--format=json", NULL);
}

Reply api_doctor(const Call *call, GError **error)
{
    g_autoptr(GPtrArray) words = words_for_node(call, "doctor", error);
    return (Reply){ STATUS_OK, JSON_TYPE, .file = words ? child_run(words, -1, error) : -1 };
}

// A moment of `sonde system` also tells which are busy. A node discards the recording itself.
Reply api_processes(const Call *call, GError **error)
{
    g_autoptr(GPtrArray) words = words_for_node(call, "system", error);
    g_autoptr(Scratch) scratch = words ? shelf_scratch(call->service->shelf, error) : NULL;
    if (!scratch)
        return (Reply){ 0 };
    g_ptr_array_add(words, g_strdup("--duration=300ms"));
    g_ptr_array_add(words, g_strdup("--table=processes"));
    if (!call_query(call, "node"))
        g_ptr_array_add(words, g_strconcat("--output=", scratch, NULL));
    return (Reply){ STATUS_OK, JSON_TYPE, .file = child_run(words, -1, error) };
}

// Only this machine is asked for a plan, and nothing is run.
Reply api_check(const Call *call, GError **error)
{
    g_autofree char *command_line = order_command_line(call->body, NULL, error);
    g_autoptr(GPtrArray) extra = words_new("--dry-run", "--format=json", "--output-file=-", NULL);
    if (!command_line)
        return (Reply){ 0 };
    g_autoptr(GError) problem = NULL;
    g_autoptr(json_t) plan = NULL;
    if (runner_limit_size(call->service->runner, call->body, extra, &problem) &&
        !json_array_size(json_object_get(call->body, "nodes"))) {
        g_autoptr(GPtrArray) words = order_words(call->body, extra, &problem);
        auto_close int output = words ? child_run(words, -1, &problem) : -1;
        plan = output >= 0 && lseek(output, 0, SEEK_SET) == 0 ? json_loadfd(output, 0, NULL) : NULL;
    }
    json_t *notes = json_object_get(plan, "notes");
    return reply_json(STATUS_OK, json_pack("{so so so}", "command_line", document_text(command_line),
                                           "problem", document_text(problem ? problem->message : NULL),
                                           "notes", notes ? json_incref(notes) : json_array()));
}
