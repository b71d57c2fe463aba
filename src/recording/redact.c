#include "recording/redact.h"

#include "recording/layout.h"
#include "recording/parts.h"

#include <string.h>

#define HOST_MARK "[host]"

static const char note[] = "Source text, machine code, arguments and the host's name were left out.";

// In rising order of what may happen to a text. One that no record refers to is dropped.
typedef enum { USE_NONE, USE_FUNCTION_NAME, USE_OTHER } Use;

typedef struct {
    Use *uses;
    Use use;
    size_t offset; // of the reference in a record
} UseMarker;

static void mark_use(const void *record, void *pointer)
{
    const UseMarker *marker = pointer;
    Id text;
    memcpy(&text, (const char *)record + marker->offset, sizeof text);
    marker->uses[text] = MAX(marker->uses[text], marker->use);
}

static Use *find_uses(Recording *recording)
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
            UseMarker marker = { uses, names_function ? USE_FUNCTION_NAME : USE_OTHER, field->offset };
            for (Id id = 1; id < recording_id_limit(recording, kind); id++)
                mark_use(recording->records[kind]->data + id * layouts[kind].size, &marker);
            // Damage fails the report or the package, which read the same chunks.
            if (layouts[kind].stream)
                recording_read(recording, kind, 0, UINT64_MAX, mark_use, &marker, NULL);
        }
    }
    return uses;
}

// A name matches as a word of its own, with its domain or without.
GRegex *redact_pattern(const char *const *hosts)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (; *hosts; hosts++) {
        if (!g_ascii_isalnum(**hosts))
            continue;
        g_autofree char *whole = g_regex_escape_string(*hosts, -1);
        g_autofree char *first = g_regex_escape_string(*hosts, (int)strcspn(*hosts, "."));
        g_string_append_printf(names, "|%s|%s", whole, g_hostname_is_ip_address(*hosts) ? whole : first);
    }
    g_autofree char *pattern =
        g_strdup_printf("(?<![[:alnum:]])(%s)(?![[:alnum:]])", names->str + !!names->len);
    return names->len ? g_regex_new(pattern, G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL) : NULL;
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
    g_clear_pointer(&session->launch, g_free);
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

void redact_with(Recording *recording, const GRegex *hosts)
{
    g_array_set_size(recording->records[RECORD_SOURCE_LINE], 1);
    g_array_set_size(recording->records[RECORD_CODE], 1);
    int_map_clear(&recording->source_texts);

    redact_texts(recording, hosts);
    redact_session(recording->session, hosts);
    if (!recording_has_parts(recording))
        add_note(recording);
    recording->is_redacted = true;
}

void recording_redact(Recording *recording)
{
    if (recording_has_parts(recording)) {
        redact_with(recording, parts_redact(recording));
        return;
    }
    g_autoptr(GRegex) host =
        redact_pattern((const char *const[]){ document_string(recording->session->machine, "host"), NULL });
    redact_with(recording, host);
    g_clear_pointer(&recording->parts, parts_free);
}
