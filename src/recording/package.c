#include "recording/package.h"

#include "base/text.h"
#include "recording/folder.h"
#include "recording/layout.h"
#include "recording/writer.h"

#include <fcntl.h>
#include <string.h>

// macOS keeps a file's attributes in a member whose name is the file's after "._".
static bool is_session(const TarMember *member)
{
    return g_str_has_suffix(member->path, SESSION_SUFFIX) &&
           !g_str_has_prefix(text_basename(member->path), "._");
}

// Of two members with one path, the later is the newer.
static const TarMember *find_session(const GArray *members, const char *name, GError **error)
{
    const TarMember *found = NULL;
    ARRAY_FOR_EACH(const TarMember, member, members) {
        if (is_session(member) && found && !g_str_equal(found->path, member->path)) {
            fail(error, "%s holds several recordings: unpack it, and name one of them", name);
            return NULL;
        }
        found = is_session(member) ? member : found;
    }
    if (!found)
        fail(error, "%s is not a recording made by Sonde: it holds no " SESSION_SUFFIX " file", name);
    return found;
}

static bool find_data(const GArray *members, const TarMember *session, const char *name, FileSpan *data,
                      GError **error)
{
    int folder_length = (int)(text_basename(session->path) - session->path);
    g_autofree char *path = g_strdup_printf("%.*s" DATA_FILE_NAME, folder_length, session->path);
    const TarMember *found = NULL;
    ARRAY_FOR_EACH(const TarMember, member, members)
        found = g_str_equal(member->path, path) ? member : found;
    if (found)
        *data = found->bytes;
    return found || fail(error, "%s lacks the file %s", name, path);
}

Session *package_read(int fd, const char *name, FileSpan *data, GError **error)
{
    g_autoptr(GArray) members = tar_list(fd, name, error);
    const TarMember *session = members ? find_session(members, name, error) : NULL;
    if (!session || !find_data(members, session, name, data, error))
        return NULL;
    size_t size = session->bytes.size <= SESSION_BYTES_MAX ? session->bytes.size : 0;
    g_autofree char *text = g_malloc0(size + 1);
    if (pread(fd, text, size, (off_t)session->bytes.offset) < 0) {
        fail_errno(error, "cannot read %s", name);
        return NULL;
    }
    return session_parse(text, name, error);
}

// The folder is named after the file, unless that could say too much or would not fit.
static char *folder_name(const char *path, bool is_redacted)
{
    const char *name = text_basename(path);
    size_t length = strlen(name) - (g_str_has_suffix(name, PACKAGE_SUFFIX) ? strlen(PACKAGE_SUFFIX) : 0);
    bool is_usable = !is_redacted && *name != '.' && length + strlen(SESSION_SUFFIX) <= TAR_NAME_MAX;
    return is_usable ? g_strndup(name, length) : g_strdup("recording");
}

static bool write_archive(const Recording *recording, const char *path, const char *folder, GError **error)
{
    auto_close int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return fail_errno(error, "cannot write %s", path);
    TarWriter tar = { fd, folder, (uint64_t)recording->session->started_us / G_USEC_PER_SEC };
    g_autofree char *name = g_strconcat(folder, SESSION_SUFFIX, NULL),
                    *text = session_to_text(recording->session);
    if (tar_begin(&tar) && tar_add_text(&tar, name, text) &&
        tar_add_span(&tar, DATA_FILE_NAME, recording_data(recording)) && tar_end(&tar) &&
        close(take_descriptor(&fd)) == 0)
        return true;
    fail_errno(error, "cannot write %s", path);
    unlink(path);
    return false;
}

typedef struct {
    Writer *writer;
    RecordKind kind;
} Copier;

static void copy_record(const void *record, void *pointer)
{
    const Copier *copier = pointer;
    writer_add(copier->writer, copier->kind, record);
}

// A moment at a time, so that the kinds that share a chunk stay in step.
static bool copy_streams(Recording *recording, Writer *writer, GError **error)
{
    enum { MOMENTS_MAX = 100000 };
    uint64_t end_ns = recording->elapsed_ns, moment_ns = MAX(NS_PER_S, end_ns / MOMENTS_MAX);
    for (uint64_t from_ns = 0, to_ns = 0; to_ns != UINT64_MAX; from_ns = to_ns) {
        to_ns = end_ns - from_ns > moment_ns ? from_ns + moment_ns : UINT64_MAX;
        for (RecordKind kind = 0; kind < RECORD_KIND_COUNT; kind++)
            if (layouts[kind].stream && !recording_read(recording, kind, from_ns, to_ns, copy_record,
                                                        &(Copier){ writer, kind }, error))
                return false;
        writer_flush(writer, MIN(to_ns, end_ns));
        if (recording->session->poll_ns)
            writer_flush_readings(writer, MIN(to_ns, end_ns));
    }
    return true;
}

// Records keep their ids, as they are added in their order.
static bool copy_records(Recording *recording, const char *folder, GError **error)
{
    g_autofree char *text = session_to_text(recording->session);
    g_autoptr(Session) session = session_parse(text, folder, error);
    if (session && recording->cut_short)
        g_clear_pointer(&session->end_cause, g_free);
    g_autoptr(Writer) writer = session ? writer_create(folder, session, UINT64_MAX, error) : NULL;
    if (!writer)
        return false;
    for (RecordKind kind = 0; kind < RECORD_KIND_COUNT; kind++) {
        for (Id id = 1; id < recording_id_limit(recording, kind); id++) {
            writer_add(writer, kind, recording->records[kind]->data + id * layouts[kind].size);
            if (writer_wants_flush(writer))
                writer_flush(writer, 0);
        }
    }
    return copy_streams(recording, writer, error) &&
           (!writer_end_cause(writer) ||
            fail(error, "cannot write %s: %s", folder, writer_end_cause(writer))) &&
           writer_save_session(writer, error);
}

bool package_write(Recording *recording, const char *path, GError **error)
{
    g_autofree char *folder = folder_name(path, recording->is_redacted);
    if (!recording->is_redacted)
        return write_archive(recording, path, folder, error);

    // The data file still holds what was redacted, so what is left is written anew.
    g_autofree char *parent = g_path_get_dirname(path),
                    *draft = g_build_filename(parent, ".sonde-XXXXXX", NULL);
    if (!g_mkdtemp(draft))
        return fail_errno(error, "cannot write %s", path);
    g_autoptr(Recording) copy = copy_records(recording, draft, error) ? recording_open(draft, error) : NULL;
    folder_discard(draft, true, true);
    return copy && write_archive(copy, path, folder, error);
}
