#include "recording/redact.h"

#include "recording/layout.h"

#include <string.h>

#define HOST_MARK "[host]"

static const char note[] = "Source text, machine code, arguments and the host's name were left out.";

// In rising order of what may happen to a text. One that no record refers to is dropped.
typedef enum { USE_NONE, USE_FUNCTION_NAME, USE_OTHER } Use;

static Use *find_uses(const Recording *recording)
{
    Use *uses = g_new0(Use, recording_id_limit(recording, RECORD_TEXT));
    for (RecordKind kind = 0; kind < RECORD_KIND_COUNT; kind++) {
        for (const Field *field = layouts[kind].fields; field->size; field++) {
            if (!field->is_reference || field->refers_to != RECORD_TEXT)
                continue;
            bool names_function =
                kind == RECORD_SYMBOL ||
                (kind == RECORD_SERIES && field->offset == offsetof(SeriesRecord, name)) ||
                (kind == RECORD_FUNCTION && field->offset == offsetof(FunctionRecord, name));
            for (Id id = 1; id < recording_id_limit(recording, kind); id++) {
                Id text;
                memcpy(&text, recording->records[kind]->data + id * layouts[kind].size + field->offset,
                       sizeof text);
                uses[text] = MAX(uses[text], names_function ? USE_FUNCTION_NAME : USE_OTHER);
            }
        }
    }
    return uses;
}

// Matches the name as a word of its own, with its domain or without. NULL if it is not known.
static GRegex *host_pattern(const char *host)
{
    if (!host || !g_ascii_isalnum(*host))
        return NULL;
    g_autofree char *whole = g_regex_escape_string(host, -1);
    g_autofree char *first = g_regex_escape_string(host, (int)strcspn(host, "."));
    g_autofree char *pattern = g_strdup_printf("(?<![[:alnum:]])(%s|%s)(?![[:alnum:]])", whole, first);
    return g_regex_new(pattern, G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL);
}

static char *without_host(const GRegex *host, const char *text)
{
    return host ? g_regex_replace_literal(host, text, -1, 0, HOST_MARK, 0, NULL) : g_strdup(text);
}

static void redact_texts(Recording *recording, const GRegex *host)
{
    g_autofree Use *uses = find_uses(recording);
    for (Id id = 1; id < recording_id_limit(recording, RECORD_TEXT); id++) {
        const char *text = recording_text(recording, id);
        // A function or an event may be called as a host is. Only a JIT's names, which hold paths, can give
        // one away.
        if (uses[id] == USE_FUNCTION_NAME && !strchr(text, '/'))
            continue;
        g_autofree char *kept = uses[id] == USE_NONE ? NULL : without_host(host, text);
        if (g_strcmp0(kept, text) != 0 || uses[id] == USE_NONE)
            recording_set_text(recording, id, kept ? kept : "");
    }
}

static void redact_json(json_t *json, const GRegex *host)
{
    g_autofree char *kept = json_is_string(json) ? without_host(host, json_string_value(json)) : NULL;
    if (kept)
        json_string_set(json, kept);
    for (size_t i = 0; i < json_array_size(json); i++)
        redact_json(json_array_get(json, i), host);
    for (void *member = json_object_iter(json); member; member = json_object_iter_next(json, member))
        redact_json(json_object_iter_value(member), host);
}

static void redact_session(Session *session, const GRegex *host)
{
    g_clear_pointer(&session->command_line, g_free);
    if (!g_str_has_prefix(session->target, TARGET_SYSTEM_NAME)) {
        int length = (int)strcspn(session->target, " ");
        g_autofree char *whole = session->target,
                        *program = g_strdup_printf("%.*s%s", length, whole, whole[length] ? " […]" : "");
        session->target = without_host(host, program);
    }
    json_object_del(session->machine, "host");
    redact_json(session->machine, host);
    redact_json(session->details, host);
}

static void add_note(Recording *recording)
{
    Id text = recording_id_limit(recording, RECORD_TEXT);
    g_array_set_size(recording->records[RECORD_TEXT], text + 1);
    recording_set_text(recording, text, note);
    g_array_append_vals(recording->records[RECORD_NOTE], &(NoteRecord){ text }, 1);
}

void recording_redact(Recording *recording)
{
    g_array_set_size(recording->records[RECORD_SOURCE_LINE], 1);
    g_array_set_size(recording->records[RECORD_CODE], 1);
    int_map_clear(&recording->source_texts);

    g_autoptr(GRegex) host = host_pattern(document_string(recording->session->machine, "host"));
    redact_texts(recording, host);
    redact_session(recording->session, host);
    add_note(recording);
    recording->is_redacted = true;
}
