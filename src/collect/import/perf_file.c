#include "collect/import/perf_file.h"

#include "base/files.h"

#include <fcntl.h>
#include <sys/stat.h>

#define SECTION_BYTES_MAX (64 * MIB)

enum { MAGIC_BYTES = 8, FEATURE_SPREAD_OVER_FILES = 24 };

static const char magic[] = "PERFILE2", big_endian_magic[] = "2ELIFREP", first_magic[] = "PERFFILE";

typedef struct {
    uint64_t offset;
    uint64_t size;
} Section;

typedef struct {
    char magic[MAGIC_BYTES];
    uint64_t size; // in the form for pipes, it ends here
    uint64_t attribute_bytes;
    Section attributes;
    Section data;
    Section unused;
    uint64_t features; // the first 64 bits of them
} FileHeader;

#define PIPE_HEADER_BYTES offsetof(FileHeader, attribute_bytes)

static bool has_magic(const char *start, const char *wanted)
{
    return memcmp(start, wanted, MAGIC_BYTES) == 0;
}

bool perf_file_is_at(const char *path)
{
    auto_close int fd = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    char start[MAGIC_BYTES] = { 0 };
    read_up_to(fd, start, sizeof start);
    return has_magic(start, magic) || has_magic(start, big_endian_magic) || has_magic(start, first_magic);
}

static bool read_at(const PerfFile *file, void *bytes, size_t size, uint64_t offset)
{
    return pread(file->fd, bytes, size, (off_t)offset) == (ssize_t)size;
}

// NULL if the file lacks any of it.
static uint8_t *read_section(const PerfFile *file, Section section)
{
    if (section.size > SECTION_BYTES_MAX)
        return NULL;
    g_autofree uint8_t *bytes = g_malloc(section.size + 1);
    return read_at(file, bytes, section.size, section.offset) ? g_steal_pointer(&bytes) : NULL;
}

// Each attribute is followed by the section of its ids.
static bool read_attributes(PerfFile *file, const FileHeader *header)
{
    g_autofree uint8_t *bytes = read_section(file, header->attributes);
    uint64_t ids_bytes = 0;
    for (Cursor all = cursor_over(bytes, bytes ? header->attributes.size : 0); cursor_left(&all);) {
        Cursor attribute = cursor_split(&all, header->attribute_bytes - sizeof(Section));
        Section section = { .offset = cursor_u64(&all) };
        section.size = cursor_u64(&all);
        g_autofree uint8_t *ids = read_section(file, section);
        if (!ids || all.failed || (ids_bytes += section.size) > SECTION_BYTES_MAX ||
            !perf_header_add_attribute(&file->header, attribute, cursor_over(ids, section.size)))
            return false;
    }
    return file->header.attributes->len;
}

// The data is followed by a section for each feature. A file that was cut short has lost them.
static void read_features(PerfFile *file, const FileHeader *header)
{
    uint64_t offset = header->data.offset + header->data.size;
    for (uint64_t bits = header->features; bits; bits &= bits - 1, offset += sizeof(Section)) {
        uint64_t feature = (uint64_t)__builtin_ctzll(bits);
        Section section;
        if (!perf_header_wants_feature(feature) || !read_at(file, &section, sizeof section, offset))
            continue;
        g_autofree uint8_t *bytes = read_section(file, section);
        if (bytes)
            perf_header_add_feature(&file->header, feature, cursor_over(bytes, section.size));
    }
}

int perf_file_make_spool(void)
{
    g_autofree char *path = g_build_filename(g_get_tmp_dir(), "sonde-XXXXXX", NULL);
    auto_close int fd = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600);
    return fd >= 0 && unlink(path) == 0 ? take_descriptor(&fd) : -1;
}

// What comes last in a file is needed first, so one that comes through a pipe is put on disk.
static bool spool(PerfFile *file, const FileHeader *header, GError **error)
{
    auto_close int copy = perf_file_make_spool();
    bool is_well = copy >= 0 && write_all(copy, header, PIPE_HEADER_BYTES);
    g_autofree uint8_t *block = g_malloc(RECORD_BLOCK_BYTES);
    for (size_t size; is_well && (size = read_up_to(file->fd, block, RECORD_BLOCK_BYTES));)
        is_well = write_all(copy, block, size);
    if (!is_well)
        return fail_errno(error, "cannot copy %s into %s", file->name, g_get_tmp_dir());
    close_descriptor(&file->fd);
    file->fd = take_descriptor(&copy);
    return true;
}

static bool open_file_form(PerfFile *file, GError **error)
{
    FileHeader header;
    if (!read_at(file, &header, sizeof header, 0) || !read_attributes(file, &header) ||
        lseek(file->fd, (off_t)header.data.offset, SEEK_SET) < 0)
        return fail(error, "%s is damaged: its header does not say what was recorded", file->name);
    if (header.size < sizeof header)
        header.features = 0;
    if (header.features >> FEATURE_SPREAD_OVER_FILES & 1)
        return fail(
            error, "%s is from 'perf record --threads', whose folders Sonde does not read: record without it",
            file->name);
    file->is_unfinished = !header.data.size;
    if (!file->is_unfinished)
        read_features(file, &header);
    file->records = record_stream_new(file->fd, file->is_unfinished ? UINT64_MAX : header.data.size);
    return true;
}

static bool check_magic(const PerfFile *file, const FileHeader *header, size_t size, GError **error)
{
    if (!size)
        return fail(error, "%s is empty", file->name);
    if (has_magic(header->magic, big_endian_magic))
        return fail(error,
                    "%s was recorded on a big-endian machine, and Sonde reads only little-endian files",
                    file->name);
    if (has_magic(header->magic, first_magic))
        return fail(error, "%s has the format of perf before Linux 3.4, which Sonde does not read",
                    file->name);
    return has_magic(header->magic, magic) || fail(error, "%s is not in the format of perf.data", file->name);
}

PerfFile *perf_file_open(int fd, const char *name, GError **error)
{
    g_autoptr(PerfFile) file = g_new(PerfFile, 1);
    *file = (PerfFile){ .name = g_strdup(name), .written_us = INT64_MAX, .fd = fd };
    perf_header_init(&file->header);
    struct stat status;
    bool is_regular = fstat(fd, &status) == 0 && S_ISREG(status.st_mode);
    if (is_regular)
        file->written_us = status.st_mtim.tv_sec * G_USEC_PER_SEC + status.st_mtim.tv_nsec / 1000;

    FileHeader header = { 0 };
    if (!check_magic(file, &header, read_up_to(fd, &header, PIPE_HEADER_BYTES), error))
        return NULL;
    file->is_stream = !is_regular && header.size == PIPE_HEADER_BYTES;
    if (header.size == PIPE_HEADER_BYTES)
        file->records = record_stream_new(fd, UINT64_MAX);
    else if ((!is_regular && !spool(file, &header, error)) || !open_file_form(file, error))
        return NULL;
    return g_steal_pointer(&file);
}

void perf_file_free(PerfFile *file)
{
    g_clear_pointer(&file->records, record_stream_free);
    perf_header_clear(&file->header);
    close_descriptor(&file->fd);
    g_free(file->name);
    g_free(file);
}
