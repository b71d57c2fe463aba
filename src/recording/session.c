#include "recording/session.h"

#include "base/draft.h"
#include "base/files.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

static const char *const measure_names[] = {
    [EVENT_MEASURES_COUNT] = "count",
    [EVENT_MEASURES_NS] = "ns",
    [EVENT_MEASURES_CYCLES] = "cycles",
};

static void event_clear(void *event)
{
    g_free(((SessionEvent *)event)->name);
}

Session *session_new(const char *task)
{
    Session *session = g_new0(Session, 1);
    session->task = g_strdup(task);
    session->version = g_strdup(SONDE_VERSION);
    session->events = g_array_new(false, false, sizeof(SessionEvent));
    g_array_set_clear_func(session->events, event_clear);
    session->details = json_object();
    session->exit_status = -1;
    return session;
}

Session *session_from_plan(const char *task, const Plan *plan, const Machine *machine)
{
    Session *session = session_new(task);
    session->target = plan_describe_target(plan, machine);
    session->machine = machine_to_json(machine);
    session->frequency_hz = plan->frequency_hz;
    session->interval_ns = plan->interval_ns;
    session->poll_ns = plan->poll_ns;
    session->delay_ns = plan->delay_ns;
    json_object_update(session->details, plan->details);
    json_object_set_new(session->details, SONDE_PID_KEY, json_integer(getpid()));
    session->stacks = plan->stacks;
    session->timer_signals = plan->source == SOURCE_TIMER_SIGNALS;
    session->is_program = plan_follows_program(plan) && plan->cpus->len == machine->cpus->len;
    session->user_only_by_choice = plan->user_only_by_choice;
    POINTERS_FOR_EACH(const Event, event, plan->events)
        session_add_event(session, (SessionEvent){ event->name, event->measure, event->user, event->kernel });
    return session;
}

void session_free(Session *session)
{
    json_decref(session->machine);
    json_decref(session->details);
    json_decref(session->parts);
    json_decref(session->part);
    g_array_unref(session->events);
    g_free(session->task);
    g_free(session->version);
    g_free(session->command_line);
    g_free(session->target);
    g_free(session->launch);
    g_free(session->end_cause);
    g_free(session);
}

void session_add_event(Session *session, SessionEvent event)
{
    event.name = g_strdup(event.name);
    g_array_append_val(session->events, event);
}

static json_t *session_to_json(const Session *session)
{
    json_t *events = json_array();
    ARRAY_FOR_EACH(const SessionEvent, event, session->events)
        json_array_append_new(events,
                              json_pack("{so ss sb sb sI sb sb}", "name", document_text(event->name),
                                        "measure", measure_names[event->measure], "user", event->user,
                                        "kernel", event->kernel, "count", (json_int_t)event->count, "empty",
                                        event->is_empty, "hides_stack_ends", event->hides_stack_ends));
    // clang-format off
    json_t *end = !session->end_cause ? NULL : json_pack("{ss si sI}",
        "cause", session->end_cause,
        "exit_status", session->exit_status,
        "data_bytes", (json_int_t)session->data_bytes);
    return json_pack("{si ss ss so so so* sO? sI so si sI sI sI sb sb sb sb sb sb sb sI sO* sO* so* sO}",
        "sonde_format", SESSION_FORMAT,
        "version", session->version,
        "task", session->task,
        "command_line", document_text(session->command_line),
        "target", document_text(session->target),
        "launch", session->launch ? document_text(session->launch) : NULL,
        "machine", session->machine,
        "started_us", (json_int_t)session->started_us,
        "events", events,
        "frequency_hz", (int)session->frequency_hz,
        "interval_ns", (json_int_t)session->interval_ns,
        "poll_ns", (json_int_t)session->poll_ns,
        "delay_ns", (json_int_t)session->delay_ns,
        "stacks", session->stacks,
        "cpu_counted", session->cpu_counted,
        "is_program", session->is_program,
        "per_task", session->per_task,
        "timer_signals", session->timer_signals,
        "user_only_by_choice", session->user_only_by_choice,
        "imported", session->is_imported,
        "skipped_records", (json_int_t)session->skipped_records,
        "parts", session->parts,
        "part", session->part,
        "end", end,
        "details", session->details);
    // clang-format on
}

char *session_to_text(const Session *session)
{
    g_autoptr(json_t) json = session_to_json(session);
    g_autofree char *bare = json_dumps(json, JSON_INDENT(1));
    return g_strconcat(bare, "\n", NULL);
}

bool session_is_draft(const char *name)
{
    return g_pattern_match_simple("*" SESSION_SUFFIX ".??????", name);
}

// Not g_file_set_contents(), which waits for the disk: that would take longer than a short profile.
static bool place_file(const char *path, const char *text, bool (*publish)(Draft *, GError **),
                       GError **error)
{
    g_autoptr(Draft) draft = draft_new(path, 0600, error);
    if (draft)
        fputs(text, draft->out);
    return draft && publish(draft, error);
}

bool session_create(const Session *session, const char *path, GError **error)
{
    g_autofree char *text = session_to_text(session);
    return place_file(path, text, draft_publish_first, error);
}

// On a full disk, the file's last block still has room to say so. The room is claimed before a byte changes.
static bool overwrite_file(const char *path, const char *text)
{
    off_t size = (off_t)strlen(text);
    auto_close int fd = open(path, O_WRONLY | O_CLOEXEC);
    return fd >= 0 && fallocate(fd, FALLOC_FL_KEEP_SIZE, 0, size) == 0 && write_all(fd, text, (size_t)size) &&
           ftruncate(fd, size) == 0;
}

bool session_save(const Session *session, const char *path, GError **error)
{
    g_autofree char *text = session_to_text(session);
    if (place_file(path, text, draft_publish, NULL))
        return true;
    int cause = errno;
    return ((cause == ENOSPC || cause == EDQUOT) && overwrite_file(path, text)) ||
           fail(error, "cannot write %s: %s", path, g_strerror(cause));
}

static bool flag(const json_t *object, const char *key)
{
    return json_is_true(json_object_get(object, key));
}

static bool load_event(Session *session, const json_t *json)
{
    SessionEvent event = {
        .name = (char *)document_string(json, "name"),
        .user = flag(json, "user"),
        .kernel = flag(json, "kernel"),
        .count = document_count(json, "count"),
        .is_empty = flag(json, "empty"),
        .hides_stack_ends = flag(json, "hides_stack_ends"),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(measure_names); i++)
        if (g_strcmp0(document_string(json, "measure"), measure_names[i]) == 0)
            event.measure = (EventMeasure)i;
    session_add_event(session, event);
    return event.name;
}

static Session *session_from_json(const json_t *json)
{
    g_autoptr(Session) session = session_new(document_string(json, "task"));
    g_free(session->version);
    session->version = g_strdup(document_string(json, "version"));
    session->command_line = g_strdup(document_string(json, "command_line"));
    session->target = g_strdup(document_string(json, "target"));
    session->launch = g_strdup(document_string(json, "launch"));
    session->machine = json_incref(json_object_get(json, "machine"));
    session->started_us = (int64_t)document_count(json, "started_us");
    session->frequency_hz = (guint)document_count(json, "frequency_hz");
    session->interval_ns = document_count(json, "interval_ns");
    session->poll_ns = document_count(json, "poll_ns");
    json_object_update(session->details, json_object_get(json, "details"));
    session->delay_ns = document_count(json, "delay_ns");
    session->stacks = flag(json, "stacks");
    session->cpu_counted = flag(json, "cpu_counted");
    session->is_program = flag(json, "is_program");
    session->timer_signals = flag(json, "timer_signals");
    session->per_task = flag(json, "per_task");
    session->user_only_by_choice = flag(json, "user_only_by_choice");
    session->is_imported = flag(json, "imported");
    session->skipped_records = document_count(json, "skipped_records");
    session->parts = json_incref(json_object_get(json, "parts"));
    session->part = json_incref(json_object_get(json, "part"));

    const json_t *end = json_object_get(json, "end");
    session->end_cause = g_strdup(document_string(end, "cause"));
    session->data_bytes = document_count(end, "data_bytes");
    if (session->end_cause && !session->data_bytes && !session->parts)
        return NULL;
    if (json_is_integer(json_object_get(end, "exit_status")))
        session->exit_status = (int)json_integer_value(json_object_get(end, "exit_status"));

    const json_t *events = json_object_get(json, "events");
    for (size_t i = 0; i < json_array_size(events); i++)
        if (!load_event(session, json_array_get(events, i)))
            return NULL;
    return session->task && session->version && session->target &&
                   (session->events->len || session->parts || !g_str_equal(session->task, "hotspot"))
               ? g_steal_pointer(&session)
               : NULL;
}

Session *session_load(const char *path, GError **error)
{
    struct stat status;
    if (stat(path, &status) != 0) {
        fail_errno(error, "cannot read %s", path);
        return NULL;
    }
    bool plausible = S_ISREG(status.st_mode) && (uint64_t)status.st_size <= SESSION_BYTES_MAX;
    g_autofree char *text = plausible ? file_text("%s", path) : g_strdup("");
    if (!text) {
        fail_errno(error, "cannot read %s", path);
        return NULL;
    }
    return session_parse(text, path, error);
}

static json_t *parse_json(const char *text, const char *path, GError **error)
{
    json_error_t problem;
    json_t *json = json_loads(text, 0, &problem);
    if (json_object_get(json, "sonde_format"))
        return json;
    if (!json && strstr(text, "\"sonde_format\""))
        fail(error, "%s is damaged at line %d: %s", path, problem.line, problem.text);
    else
        fail(error, "%s is not a recording made by Sonde, nor a perf.data", path);
    json_decref(json);
    return NULL;
}

Session *session_parse(const char *text, const char *name, GError **error)
{
    g_autoptr(json_t) json = parse_json(text, name, error);
    if (!json)
        return NULL;
    uint64_t format = document_count(json, "sonde_format");
    if (format > SESSION_FORMAT) {
        fail(error, "%s has format %" G_GUINT64_FORMAT ", and this Sonde reads up to %d: use a newer one",
             name, format, SESSION_FORMAT);
        return NULL;
    }
    Session *session = session_from_json(json);
    if (session)
        session->text_bytes = strlen(text);
    else
        fail(error, "%s is damaged: it does not say what was recorded", name);
    return session;
}

char *session_find(const char *folder, GError **error)
{
    if (access(folder, R_OK | X_OK) != 0) {
        fail_errno(error, "cannot read %s", folder);
        return NULL;
    }
    g_autofree char *found = NULL;
    g_autoptr(GPtrArray) names = folder_names("%s", folder);
    POINTERS_FOR_EACH(const char, name, names) {
        if (!g_str_has_suffix(name, SESSION_SUFFIX))
            continue;
        if (found) {
            fail(error, "%s holds several " SESSION_SUFFIX " files: name one of them", folder);
            return NULL;
        }
        found = g_build_filename(folder, name, NULL);
    }
    if (!found)
        fail(error, "%s is not a recording: it holds no " SESSION_SUFFIX " file", folder);
    return g_steal_pointer(&found);
}
