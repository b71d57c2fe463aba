#include "recording/package.h"

#include "base/text.h"
#include "recording/folder.h"
#include "recording/layout.h"
#include "recording/parts.h"
#include "recording/writer.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

// The folder is named after the file, unless that could say too much or would not fit.
static char *folder_name(const char *path, bool is_redacted)
{
    const char *name = text_basename(path);
    size_t length = strlen(name) - (g_str_has_suffix(name, PACKAGE_SUFFIX) ? strlen(PACKAGE_SUFFIX) : 0);
    bool is_usable = !is_redacted && *name != '.' && length + strlen(SESSION_SUFFIX) <= TAR_NAME_MAX;
    return is_usable ? g_strndup(name, length) : g_strdup("recording");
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
        if (recording_has_stream(recording, CHUNK_RANKS))
            writer_flush_ranks(writer, MIN(to_ns, end_ns));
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

typedef struct {
    TarWriter tar;
    const char *path;
    PartsKind kind;
} Packer;

// The data file still holds what was redacted, so what is left is written anew.
static Recording *write_anew(Recording *recording, const char *beside, GError **error)
{
    g_autofree char *parent = g_path_get_dirname(beside),
                    *draft = g_build_filename(parent, ".sonde-XXXXXX", NULL);
    if (!g_mkdtemp(draft)) {
        fail_errno(error, "cannot write %s", beside);
        return NULL;
    }
    Recording *copy = copy_records(recording, draft, error) ? recording_open(draft, error) : NULL;
    folder_discard(draft, true, true);
    return copy;
}

static bool pack_files(const Packer *packer, Recording *recording, const char *session_name,
                       const char *data_name, GError **error)
{
    bool has_data = !recording_has_parts(recording);
    g_autoptr(Recording) packed = recording->is_redacted && has_data
                                      ? write_anew(recording, packer->path, error)
                                      : recording_ref(recording);
    if (!packed)
        return false;
    g_autofree char *text = session_to_text(packed->session);
    return (tar_add_text(&packer->tar, session_name, text) &&
            (!has_data || tar_add_span(&packer->tar, data_name, recording_data(packed)))) ||
           fail_errno(error, "cannot write %s", packer->path);
}

static bool pack_part(const Part *part, Recording *opened, void *pointer, GError **error)
{
    const Packer *packer = pointer;
    g_autofree char *folder = part_folder_name(packer->kind, part->name),
                    *session_name = g_strconcat(folder, "/part" SESSION_SUFFIX, NULL),
                    *data_name = g_strconcat(folder, "/" DATA_FILE_NAME, NULL);
    return pack_files(packer, opened, session_name, data_name, error);
}

static bool pack(Packer *packer, Recording *recording, GError **error)
{
    g_autofree char *name = g_strconcat(packer->tar.folder, SESSION_SUFFIX, NULL);
    return (tar_begin(&packer->tar) || fail_errno(error, "cannot write %s", packer->path)) &&
           pack_files(packer, recording, name, DATA_FILE_NAME, error) &&
           (!recording_has_parts(recording) || recording_each_part(recording, pack_part, packer, error)) &&
           (tar_end(&packer->tar) || fail_errno(error, "cannot write %s", packer->path));
}

bool package_write(Recording *recording, const char *path, GError **error)
{
    auto_close int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return fail_errno(error, "cannot write %s", path);
    g_autofree char *folder = folder_name(path, recording->is_redacted);
    Packer packer = { { fd, folder, (uint64_t)recording->session->started_us / G_USEC_PER_SEC },
                      path,
                      recording_parts_kind(recording) };
    if (pack(&packer, recording, error) &&
        (close(take_descriptor(&fd)) == 0 || fail_errno(error, "cannot write %s", path)))
        return true;
    unlink(path);
    return false;
}

static bool unpack_files(const Recording *recording, const char *folder, GError **error)
{
    g_autofree char *session_path = folder_session_path(folder),
                    *data_path = g_build_filename(folder, DATA_FILE_NAME, NULL);
    if (!recording_has_parts(recording)) {
        auto_close int fd = open(data_path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
        if (fd < 0 || !span_copy(recording_data(recording), fd))
            return fail_errno(error, "cannot write %s", data_path);
    }
    return session_save(recording->session, session_path, error);
}

static bool unpack_part(const Part *part, Recording *opened, void *pointer, GError **error)
{
    const Packer *packer = pointer;
    g_autofree char *name = part_folder_name(packer->kind, part->name),
                    *folder = g_build_filename(packer->path, name, NULL);
    return (mkdir(folder, 0700) == 0 || fail_errno(error, "cannot make the folder %s", folder)) &&
           unpack_files(opened, folder, error);
}

bool package_unpack(Recording *recording, const char *folder, GError **error)
{
    Packer packer = { .path = folder, .kind = recording_parts_kind(recording) };
    return (!recording_has_parts(recording) || recording_each_part(recording, unpack_part, &packer, error)) &&
           unpack_files(recording, folder, error);
}
