#include "server/call.h"
#include "server/order.h"

Reply reply_task(const Call *call, Status status, char *id, GError **error)
{
    g_autofree char *taken = id;
    g_autoptr(Entry) entry = taken ? entry_open(call->service->shelf, taken, error) : NULL;
    return entry ? reply_json(status, describe_task(entry)) : (Reply){ 0 };
}

Reply api_list(const Call *call, G_GNUC_UNUSED GError **error)
{
    return (Reply){ STATUS_OK, JSON_TYPE, listing_text(call->service->listing) };
}

static Reply submit(const Call *call, const json_t *order, GError **error)
{
    return reply_task(call, STATUS_CREATED,
                      runner_submit(call->service->runner, order, call->request->peer, error), error);
}

Reply api_create(const Call *call, GError **error)
{
    return submit(call, call->body, error);
}

Reply api_show(const Call *call, GError **error)
{
    return reply_task(call, STATUS_OK, g_strdup(call->id), error);
}

Reply api_rename(const Call *call, GError **error)
{
    DOCUMENT_FOR_EACH(key, value, call->body)
        if (!json_is_string(value) || (!g_str_equal(key, "name") && !g_str_equal(key, "project"))) {
            fail_usage(error, "only 'name' and 'project' can be changed, and both are strings");
            return (Reply){ 0 };
        }
    return reply_task(call, STATUS_OK,
                      runner_rename(call->service->runner, call->id, document_string(call->body, "project"),
                                    document_string(call->body, "name"), error),
                      error);
}

Reply api_delete(const Call *call, GError **error)
{
    return runner_delete(call->service->runner, call->id, error) ? reply_json(STATUS_OK, json_object())
                                                                 : (Reply){ 0 };
}

Reply api_stop(const Call *call, GError **error)
{
    return runner_stop(call->service->runner, call->id, error) ? api_show(call, error) : (Reply){ 0 };
}

Reply api_cancel(const Call *call, GError **error)
{
    return runner_cancel(call->service->runner, call->id, error) ? api_show(call, error) : (Reply){ 0 };
}

// The command line in a recording is never run: it may have come from anyone.
Reply api_again(const Call *call, GError **error)
{
    g_autoptr(Entry) entry = entry_open(call->service->shelf, call->id, error);
    if (!entry || !(entry_order(entry) || refuse(error, STATUS_CONFLICT, "%s was not made here", call->id)))
        return (Reply){ 0 };
    g_autoptr(json_t) order = order_again(entry_order(entry));
    g_autofree char *project = g_path_get_dirname(call->id);
    json_object_set_new(order, "project", json_string(project));
    return submit(call, order, error);
}
