#include "server/routes.h"

#include "report/format.h"
#include "report/page.h"

#include <fcntl.h>
#include <sys/mman.h>

#define JSON_BYTES_MAX (256 * KIB)
#define TASK_PATH "/api/tasks/"

typedef struct {
    const char *method;
    const char *path; // with "ID" for a task's
    Answerer *answer;
    enum { BODY_NONE, BODY_JSON, BODY_FILE } body;
} Route;

// The page holds no data. Without the token it comes as a refusal, and uses the one that the browser has
// kept.
static Reply send_page(const Call *call, G_GNUC_UNUSED GError **error)
{
    bool has_token = guard_check_token(&call->service->guard, call->request, NULL);
    return (Reply){ has_token ? STATUS_OK : STATUS_UNAUTHORIZED, HTML_TYPE,
                    page_text("console", "Sonde", NULL) };
}

// clang-format off
static const Route routes[] = {
    { "GET", "/", send_page },
    { "GET", "/api/server", api_server },
    { "GET", "/api/analyses", api_analyses },
    { "GET", "/api/doctor", api_doctor },
    { "GET", "/api/processes", api_processes },
    { "POST", "/api/check", api_check, BODY_JSON },
    { "GET", "/api/tasks", api_list },
    { "POST", "/api/tasks", api_create, BODY_JSON },
    { "GET", TASK_PATH "ID", api_show },
    { "PATCH", TASK_PATH "ID", api_rename, BODY_JSON },
    { "DELETE", TASK_PATH "ID", api_delete },
    { "POST", TASK_PATH "ID/stop", api_stop },
    { "POST", TASK_PATH "ID/cancel", api_cancel },
    { "POST", TASK_PATH "ID/again", api_again },
    { "GET", TASK_PATH "ID/report", api_report },
    { "GET", TASK_PATH "ID/package", api_package },
    { "GET", "/api/diff", api_diff },
    { "POST", "/api/import", api_import, BODY_FILE },
};
// clang-format on

// NULL if the path names no task.
static char *id_in(const char *path)
{
    const char *id = g_str_has_prefix(path, TASK_PATH) ? path + strlen(TASK_PATH) : "",
               *name = strchr(id, '/');
    return name ? g_strndup(id, (size_t)(strchrnul(name + 1, '/') - id)) : NULL;
}

static const Route *find_route(const Request *request, GError **error)
{
    g_autofree char *id = id_in(request->path);
    g_autofree char *pattern =
        id ? g_strconcat(TASK_PATH "ID", request->path + strlen(TASK_PATH) + strlen(id), NULL) : NULL;
    bool has_path = false;
    for (const Route *route = routes; route < routes + G_N_ELEMENTS(routes); route++) {
        if (g_str_has_prefix(route->path, TASK_PATH) ? g_strcmp0(route->path, pattern) != 0
                                                     : !g_str_equal(route->path, request->path))
            continue;
        if (g_str_equal(route->method, request->method))
            return route;
        has_path = true;
    }
    (void)refuse(error, has_path ? STATUS_WRONG_METHOD : STATUS_NOT_FOUND, "there is no %s %s",
                 request->method, request->path);
    return NULL;
}

static bool open_body(const Service *service, const Route *route, Request *request, GError **error)
{
    uint64_t most_bytes = route->body == BODY_FILE ? runner_room(service->runner, error) : JSON_BYTES_MAX;
    if (!most_bytes)
        return false;
    if (request->body_bytes > most_bytes) {
        g_autofree char *most = format_cell(UNIT_BYTES, cell_count(most_bytes));
        return refuse(error, STATUS_TOO_LARGE, "that is too large: the server takes at most %s", most);
    }
    if (route->body != BODY_FILE)
        return !request->body_bytes || (request->body = memfd_create("body", MFD_CLOEXEC)) >= 0 ||
               fail_errno(error, "cannot take the request");
    g_autoptr(Scratch) scratch = shelf_scratch(service->shelf, error);
    g_autofree char *path = scratch ? g_build_filename(scratch, "body", NULL) : NULL;
    return path && ((request->body = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600)) >= 0 ||
                    fail_errno(error, "cannot write to %s", service->shelf));
}

static bool admit(void *context, Request *request, GError **error)
{
    const Service *service = context;
    bool is_page = g_str_equal(request->path, "/") && !request->body_bytes;
    if (!guard_check_site(&service->guard, request, error) ||
        (!is_page && !guard_check_token(&service->guard, request, error)))
        return false;
    const Route *route = find_route(request, error);
    return route && open_body(service, route, request, error);
}

static json_t *read_object(int body, GError **error)
{
    g_autoptr(GMappedFile) text = body >= 0 ? g_mapped_file_new_from_fd(body, false, NULL) : NULL;
    json_error_t problem = { .text = "" };
    g_autoptr(json_t) json =
        text ? json_loadb(g_mapped_file_get_contents(text), g_mapped_file_get_length(text),
                          JSON_REJECT_DUPLICATES, &problem)
             : NULL;
    return json_is_object(json) || fail_usage(error, "the body must be a JSON object%s%s",
                                              *problem.text ? ": " : "", problem.text)
               ? g_steal_pointer(&json)
               : NULL;
}

static Reply answer(void *service, const Request *request)
{
    const Route *route = find_route(request, NULL);
    GError *error = NULL;
    g_autofree char *id = id_in(request->path);
    g_autoptr(json_t) body = route->body == BODY_JSON ? read_object(request->body, &error) : NULL;
    Reply reply = error ? (Reply){ 0 } : route->answer(&(Call){ service, request, id, body }, &error);
    return error ? reply_error(error) : reply;
}

HttpHandler routes_of(Service *service)
{
    return (HttpHandler){ admit, answer, service };
}
