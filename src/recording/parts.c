#include "recording/parts.h"

#include "recording/redact.h"

struct PartList {
    PartsKind kind;
    GArray *all;         // of Part
    GPtrArray *folders;  // of char *, by index
    GStringChunk *texts; // owns the parts' strings
    GPtrArray *notes;
    GHashTable *notes_by_text;
    bool *is_noted;
    GRegex *hidden_names; // once redacted
};

const char *parts_kind_name(PartsKind kind)
{
    return kind == PARTS_OF_NODES ? "node" : "rank";
}

char *part_folder_name(PartsKind kind, const char *name)
{
    g_autofree char *escaped = g_uri_escape_string(name, "@", false);
    return g_strdup_printf("%s-%s", parts_kind_name(kind), escaped);
}

bool part_folder_is_named(const char *name)
{
    return g_str_has_prefix(name, "rank-") || g_str_has_prefix(name, "node-");
}

bool node_check_name(const char *name, GError **error)
{
    // ssh puts the name into the user's ProxyCommand, which a shell reads.
    if (!g_str_equal(name, NODE_HERE) &&
        !g_regex_match_simple("^[A-Za-z0-9_][-A-Za-z0-9_.@:/%+\\[\\]]*\\z", name, G_REGEX_RAW, 0))
        return fail_usage(error, "'%s' is no node: write HOST, USER@HOST or ssh://USER@HOST:PORT", name);
    g_autofree char *folder = part_folder_name(PARTS_OF_NODES, name);
    return (strlen(folder) <= PART_FOLDER_BYTES_MAX && !strstr(name, "@-") && !strstr(name, "/-")) ||
           fail_usage(error, "the node's name '%s' is too long or too odd: give it an alias in ~/.ssh/config",
                      name);
}

GStrv node_names_parse(const char *list, GError **error)
{
    g_auto(GStrv) names = g_strsplit(list, ",", -1);
    for (char **name = names; *name; name++) {
        if (!node_check_name(g_strstrip(*name), error))
            return NULL;
        for (char **earlier = names; earlier < name; earlier++)
            if (g_str_equal(*earlier, *name) && !fail_usage(error, "--nodes names %s twice", *name))
                return NULL;
    }
    return g_steal_pointer(&names);
}

void session_hold_ranks(Session *session, guint count, const char *job)
{
    json_t *earlier = session->parts; // `job` may lie in it
    session->parts = json_pack("{si ss}", "ranks", (int)count, "job", job);
    json_decref(earlier);
}

void session_hold_nodes(Session *session, const char *const *names)
{
    json_t *nodes = json_array();
    for (; *names; names++)
        json_array_append_new(nodes, json_pack("{so}", "name", document_text(*names)));
    json_decref(session->parts);
    session->parts = json_pack("{so}", "nodes", nodes);
}

static json_t *node_of(const Session *session, guint index)
{
    return json_array_get(json_object_get(session->parts, "nodes"), index);
}

void session_set_node_problem(Session *session, guint index, const char *problem)
{
    json_object_set_new(node_of(session, index), "problem", document_text(problem));
}

const char *session_node_problem(const Session *session, guint index)
{
    return document_string(node_of(session, index), "problem");
}

const char *session_job(const Session *session)
{
    return document_string(session->parts, "job");
}

void session_set_part(Session *session, guint count, PartClock clock)
{
    json_decref(session->part);
    session->part =
        json_pack("{si sI sf sb sI}", "of", (int)count, "zero_ns", (json_int_t)clock.zero_ns, "drift",
                  clock.drift, "measured", clock.is_measured, "error_ns", (json_int_t)clock.error_ns);
}

guint session_part_count(const Session *session)
{
    return (guint)MIN(document_count(session->part, "of"), PARTS_MAX);
}

int64_t session_part_zero_ns(const Session *session)
{
    return (int64_t)document_count(session->part, "zero_ns");
}

static const char *keep(PartList *parts, const char *text)
{
    return text ? g_string_chunk_insert_const(parts->texts, text) : NULL;
}

static void add_part(PartList *parts, const char *name, const char *problem)
{
    Part part = { parts->all->len, keep(parts, name), NULL, PART_MISSING, keep(parts, problem), -1 };
    g_array_append_val(parts->all, part);
    g_ptr_array_add(parts->folders, part_folder_name(parts->kind, name));
}

static void add_ranks(PartList *parts, uint64_t count)
{
    while (parts->all->len < MIN(count, PARTS_MAX)) {
        char name[16];
        g_snprintf(name, sizeof name, "%u", parts->all->len);
        add_part(parts, name, NULL);
    }
}

static Part *part_at(const PartList *parts, guint index)
{
    return &g_array_index(parts->all, Part, index);
}

static void lose_part(PartList *parts, Part *part, const GError *cause)
{
    part->state = PART_MISSING;
    if (!part->problem)
        part->problem = keep(parts, cause->message);
}

// Until all are known, `offset_ns` counts from 1970.
static void describe(PartList *parts, Part *part, const Session *session, bool is_cut_short)
{
    part->host = keep(parts, document_string(session->machine, "host"));
    part->state = is_cut_short ? PART_CUT_SHORT : PART_WHOLE;
    part->end_cause = is_cut_short ? NULL : keep(parts, session->end_cause);
    part->exit_status = session->exit_status;
    part->offset_ns =
        session->part ? document_count(session->part, "zero_ns") : (uint64_t)session->started_us * NS_PER_US;
    part->drift =
        CLAMP(json_number_value(json_object_get(session->part, "drift")), -PART_DRIFT_MAX, PART_DRIFT_MAX);
    part->is_clock_measured = json_is_true(json_object_get(session->part, "measured"));
    part->clock_error_ns = document_count(session->part, "error_ns");
}

static void survey_part(Recording *recording, PartList *parts, guint index)
{
    g_autoptr(GError) error = NULL;
    g_auto(Stored) stored;
    if (store_read(recording->store, parts->folders->pdata[index], &stored, &error) &&
        !g_str_equal(stored.session->task, recording->session->task))
        fail(&error, "it is a recording of the task %s", stored.session->task);
    if (error) {
        lose_part(parts, part_at(parts, index), error);
        return;
    }
    if (parts->kind == PARTS_OF_RANKS)
        add_ranks(parts, session_part_count(stored.session));
    Part *part = part_at(parts, index);
    describe(parts, part, stored.session, !recording_survey(&stored, &part->elapsed_ns));
    store_put_back(recording->store, parts->folders->pdata[index], &stored);
}

// A part that was killed before its collection started has no time.
static void start_clock(Recording *recording, PartList *parts)
{
    uint64_t first_ns = UINT64_MAX;
    ARRAY_FOR_EACH(const Part, part, parts->all)
        first_ns = part->offset_ns ? MIN(first_ns, part->offset_ns) : first_ns;
    ARRAY_FOR_EACH(Part, part, parts->all) {
        part->offset_ns -= MIN(part->offset_ns, first_ns);
        recording->elapsed_ns = MAX(recording->elapsed_ns, part_time_ns(part, part->elapsed_ns));
    }
}

static void read_parts(Recording *recording, PartList *parts)
{
    const Session *session = recording->session;
    g_autoptr(GPtrArray) names = store_names(recording->store);
    g_autoptr(GHashTable) present = g_hash_table_new(g_str_hash, g_str_equal);
    POINTERS_FOR_EACH(char, name, names) {
        g_hash_table_add(present, name);
        guint64 rank;
        if (parts->kind == PARTS_OF_RANKS && g_str_has_prefix(name, "rank-") &&
            g_ascii_string_to_unsigned(name + strlen("rank-"), 10, 0, PARTS_MAX - 1, &rank, NULL))
            add_ranks(parts, rank + 1);
    }
    if (parts->kind == PARTS_OF_RANKS)
        add_ranks(parts, document_count(session->parts, "ranks"));
    for (const json_t *node; parts->kind == PARTS_OF_NODES && (node = node_of(session, parts->all->len));)
        add_part(parts, document_string(node, "name") ?: "?", document_string(node, "problem"));
    for (guint index = 0; index < parts->all->len; index++)
        if (g_hash_table_contains(present, parts->folders->pdata[index]))
            survey_part(recording, parts, index);
    recording->cut_short = !session->end_cause;
}

static void note_free(void *note)
{
    g_array_unref(((PartsNote *)note)->parts);
    g_free(note);
}

PartList *parts_read(Recording *recording)
{
    PartList *parts = g_new(PartList, 1);
    *parts = (PartList){
        .kind = json_object_get(recording->session->parts, "nodes") ? PARTS_OF_NODES : PARTS_OF_RANKS,
        .all = g_array_new(false, false, sizeof(Part)),
        .folders = g_ptr_array_new_with_free_func(g_free),
        .texts = g_string_chunk_new(KIB),
        .notes = g_ptr_array_new_with_free_func(note_free),
        .notes_by_text = g_hash_table_new(g_str_hash, g_str_equal),
    };
    if (recording_has_parts(recording)) {
        read_parts(recording, parts);
    } else {
        add_ranks(parts, 1);
        describe(parts, part_at(parts, 0), recording->session, recording->cut_short);
        part_at(parts, 0)->elapsed_ns = recording->elapsed_ns;
        part_at(parts, 0)->drift = 0;
    }
    start_clock(recording, parts);
    parts->is_noted = g_new0(bool, parts->all->len);
    return parts;
}

void parts_free(PartList *parts)
{
    g_clear_pointer(&parts->hidden_names, g_regex_unref);
    g_free(parts->is_noted);
    g_hash_table_unref(parts->notes_by_text);
    g_ptr_array_unref(parts->notes);
    g_string_chunk_free(parts->texts);
    g_ptr_array_unref(parts->folders);
    g_array_unref(parts->all);
    g_free(parts);
}

// An ordinary recording seldom needs them, and may grow until it does.
static PartList *parts_of(const Recording *recording)
{
    Recording *own = (Recording *)recording;
    return own->parts ? own->parts : (own->parts = parts_read(own));
}

PartsKind recording_parts_kind(const Recording *recording)
{
    return parts_of(recording)->kind;
}

guint recording_part_count(const Recording *recording)
{
    return parts_of(recording)->all->len;
}

const Part *recording_part(const Recording *recording, guint index)
{
    return part_at(parts_of(recording), index);
}

const Part *recording_find_part(const Recording *recording, const char *name)
{
    ARRAY_FOR_EACH(const Part, part, parts_of(recording)->all)
        if (g_str_equal(part->name, name))
            return part;
    return NULL;
}

static void gather_notes(PartList *parts, int index, const Recording *opened)
{
    for (Id id = 1; !parts->is_noted[index] && id < recording_id_limit(opened, RECORD_NOTE); id++) {
        const char *text = keep(parts, recording_text(opened, recording_note(opened, id)->text));
        if (!text)
            continue;
        PartsNote *note = g_hash_table_lookup(parts->notes_by_text, text);
        if (!note) {
            *(note = g_new(PartsNote, 1)) = (PartsNote){ text, g_array_new(false, false, sizeof(int)) };
            g_hash_table_insert(parts->notes_by_text, (char *)text, note);
            g_ptr_array_add(parts->notes, note);
        }
        guint at = note->parts->len;
        while (at && g_array_index(note->parts, int, at - 1) > index)
            at--;
        if (!at || g_array_index(note->parts, int, at - 1) != index)
            g_array_insert_val(note->parts, at, index);
    }
    parts->is_noted[index] = true;
}

Recording *recording_open_part(Recording *recording, guint index, GError **error)
{
    if (!recording_has_parts(recording))
        return recording_ref(recording);
    PartList *parts = recording->parts;
    Part *part = part_at(parts, index);
    g_autoptr(GError) cause = NULL;
    Recording *opened = part->state == PART_MISSING
                            ? NULL
                            : recording_open_in(recording->store, parts->folders->pdata[index], &cause);
    if (cause && recording->is_redacted)
        lose_part(parts, part, &(GError){ .message = "it is damaged" });
    else if (cause)
        lose_part(parts, part, cause);
    if (!opened) {
        fail(error, "%s %s is missing%s%s", parts_kind_name(parts->kind), part->name,
             part->problem ? ": " : "", part->problem ? part->problem : "");
        return NULL;
    }
    if (recording->is_redacted) {
        redact_with(opened, parts->hidden_names);
        json_object_set_new(opened->session->machine, "host", document_text(part->host));
    }
    gather_notes(parts, (int)index, opened);
    return opened;
}

bool recording_each_part(Recording *recording, PartVisitor *visit, void *context, GError **error)
{
    for (guint index = 0; index < recording_part_count(recording); index++) {
        g_autoptr(Recording) opened = recording_open_part(recording, index, NULL);
        if (opened && !visit(recording_part(recording, index), opened, context, error))
            return false;
    }
    return true;
}

const GPtrArray *recording_parts_notes(const Recording *recording)
{
    return parts_of(recording)->notes;
}

// A destination may be written as in ssh://user@host:22.
static void add_destination(GPtrArray *names, const char *destination)
{
    const char *host = strrchr(destination, '@') ?: strrchr(destination, '/');
    host = host ? host + 1 : destination;
    g_ptr_array_add(names, g_strdup(destination));
    g_ptr_array_add(names, g_strndup(host, strcspn(host, ":")));
}

// What went wrong is in the words of ssh or of the system, which may name any host, address or user.
GRegex *parts_redact(Recording *recording)
{
    PartList *parts = recording->parts;
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) aliases = g_hash_table_new(NULL, NULL);
    g_ptr_array_add(names, g_strdup(document_string(recording->session->machine, "host") ?: ""));
    ARRAY_FOR_EACH(Part, part, parts->all) {
        if (part->host && !g_hash_table_contains(aliases, part->host)) {
            g_autofree char *alias = g_strdup_printf("host-%u", g_hash_table_size(aliases) + 1);
            g_hash_table_insert(aliases, (char *)part->host, (char *)keep(parts, alias));
            g_ptr_array_add(names, g_strdup(part->host));
        }
        part->host = g_hash_table_lookup(aliases, part->host);
        part->problem = part->problem ? "it failed, for a reason that was left out" : NULL;
        if (parts->kind == PARTS_OF_NODES) {
            g_autofree char *alias = g_strdup_printf("%u", part->index + 1);
            add_destination(names, part->name);
            part->name = keep(parts, alias);
            json_array_set_new(json_object_get(recording->session->parts, "nodes"), part->index,
                               json_pack("{ss ss*}", "name", part->name, "problem", part->problem));
        }
    }
    json_object_del(recording->session->parts, "job");
    g_ptr_array_add(names, NULL);
    g_clear_pointer(&parts->hidden_names, g_regex_unref);
    return parts->hidden_names = redact_pattern((const char *const *)names->pdata);
}
