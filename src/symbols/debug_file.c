#include "symbols/debug_file.h"

#include "base/library.h"

#include <libdeflate.h>
#include <lzma.h>

#define DEBUG_FOLDER "/usr/lib/debug"
#define MINI_DEBUG_MAX (256 * MIB)
#define CHECKSUMMED_MAX (16 * GIB)

static ElfFile *keep_if_built_as(ElfFile *file, const char *build_id)
{
    if (file && !g_str_equal(file->build_id, build_id))
        g_clear_pointer(&file, elf_file_free);
    return file;
}

// In the view, and then on the host: a container's debug packages are often installed outside it.
static ElfFile *find_by_build_id(FileView *view, const char *build_id)
{
    if (strlen(build_id) < 4)
        return NULL;
    g_autofree char *path = g_strdup_printf(DEBUG_FOLDER "/.build-id/%.2s/%s.debug", build_id, build_id + 2);
    ElfFile *file = keep_if_built_as(elf_file_find(view, path), build_id);
    if (file || (view && file_view_has_own_root(view)))
        return file;
    g_autoptr(FileView) self = file_view_of_self();
    g_autoptr(FileView) host = file_view_narrowed(self, file_view_uid(view ? view : self));
    return keep_if_built_as(elf_file_find(host, path), build_id);
}

static uint32_t checksum_of(const ElfFile *file)
{
    uint32_t checksum = 0;
    for (Cursor rest = file->bytes; cursor_left(&rest);) {
        size_t size = MIN(cursor_left(&rest), 4 * MIB);
        const uint8_t *bytes = cursor_take(&rest, size);
        checksum = libdeflate_crc32(checksum, bytes, size);
        mapping_release(file->mapping, bytes, size);
    }
    return checksum;
}

static bool is_same_build(const ElfFile *binary, const ElfFile *candidate, uint32_t checksum)
{
    if (*binary->build_id && *candidate->build_id)
        return g_str_equal(binary->build_id, candidate->build_id);
    return cursor_left(&candidate->bytes) <= CHECKSUMMED_MAX && checksum_of(candidate) == checksum;
}

static ElfFile *find_by_link(const ElfFile *binary, char **mismatch)
{
    const ElfSection *section = elf_file_section(binary, ".gnu_debuglink");
    if (!section)
        return NULL;
    Cursor link = section->bytes;
    const char *name = cursor_string(&link);
    cursor_take(&link, (size_t)(section->bytes.at - link.at) & 3);
    uint32_t checksum = cursor_u32(&link);
    if (link.failed)
        return NULL;

    g_autofree char *folder = g_path_get_dirname(binary->path);
    const char *const places[][2] = { { folder, "" }, { folder, ".debug" }, { DEBUG_FOLDER, folder } };
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        g_autofree char *path = g_build_filename(places[i][0], places[i][1], name, NULL);
        g_autoptr(ElfFile) file = g_str_equal(path, binary->path) ? NULL : elf_file_find(binary->view, path);
        if (file && is_same_build(binary, file, checksum)) {
            g_clear_pointer(mismatch, g_free);
            return g_steal_pointer(&file);
        }
        if (file && !*mismatch)
            *mismatch = g_steal_pointer(&path);
    }
    return NULL;
}

ElfFile *debug_file_find(const ElfFile *binary, char **mismatch)
{
    *mismatch = NULL;
    ElfFile *file = find_by_build_id(binary->view, binary->build_id);
    return file ? file : find_by_link(binary, mismatch);
}

// DWARF 5's form of the link has a checksum that the shared file repeats, where GNU's has its build ID.
static char *read_supplement_link(const ElfFile *file, const char **path)
{
    const ElfSection *section = elf_file_section(file, ".debug_sup");
    Cursor link = section ? bytes_from(section->bytes, 3) : (Cursor){ 0 };
    *path = cursor_string(&link);
    return build_id_text(cursor_split(&link, cursor_varint(&link)));
}

static bool is_shared_file(const ElfFile *file, const char *id)
{
    const char *path;
    g_autofree char *checksum = read_supplement_link(file, &path);
    return g_str_equal(*checksum ? checksum : file->build_id, id);
}

ElfFile *debug_file_find_shared(const ElfFile *file, const char **link)
{
    g_autofree char *id = NULL;
    const ElfSection *section = elf_file_section(file, ".gnu_debugaltlink");
    if (section) {
        Cursor rest = section->bytes;
        *link = cursor_string(&rest);
        id = build_id_text(rest);
    } else {
        id = read_supplement_link(file, link);
    }
    if (!**link) {
        *link = NULL;
        return NULL;
    }

    // A relative link starts from where the file really is, and those in .build-id are often symbolic links.
    g_autofree char *real_path = file->view ? file_view_resolve(file->view, file->path) : NULL;
    g_autofree char *folder = g_path_get_dirname(real_path ? real_path : file->path);
    g_autofree char *path = g_build_filename(g_path_is_absolute(*link) ? "/" : folder, *link, NULL);
    g_autoptr(ElfFile) linked = elf_file_find(file->view, path);
    if (linked && is_shared_file(linked, id))
        return g_steal_pointer(&linked);
    ElfFile *by_id = find_by_build_id(file->view, id);
    return by_id ? by_id : debug_file_download(id);
}

ElfFile *debug_file_download(const char *build_id)
{
    const char *servers = g_getenv("DEBUGINFOD_URLS");
    if (!servers || !*servers || !*build_id)
        return NULL;
    // It brings in libcurl and TLS, which would slow every start of Sonde if it were linked.
    static const char *const names[] = { "debuginfod_begin", "debuginfod_find_debuginfo", "debuginfod_end",
                                         NULL };
    struct {
        void *(*begin)(void);
        int (*find)(void *client, const char *build_id, int size, char **path);
        void (*end)(void *client);
    } library;
    void *client = library_load("libdebuginfod.so.1", names, &library, NULL) ? library.begin() : NULL;
    if (!client)
        return NULL;
    g_autofree char *path = NULL;
    auto_close int fd = library.find(client, build_id, 0, &path);
    library.end(client);
    // It gets no view, so that no path in it is followed with Sonde's own rights.
    ElfFile *file = fd < 0 ? NULL : elf_file_open(fd, path, NULL, NULL);
    return keep_if_built_as(file, build_id);
}

ElfFile *debug_file_unpack_mini(const ElfFile *binary)
{
    const ElfSection *section = elf_file_section(binary, ".gnu_debugdata");
    g_autoptr(Mapping) image = section ? mapping_of_zeros(MINI_DEBUG_MAX) : NULL;
    if (!image)
        return NULL;
    uint64_t memory_limit = MINI_DEBUG_MAX;
    size_t consumed = 0;
    size_t size = 0;
    if (lzma_stream_buffer_decode(&memory_limit, 0, NULL, section->bytes.at, &consumed,
                                  cursor_left(&section->bytes), mapping_bytes(image), &size,
                                  MINI_DEBUG_MAX) != LZMA_OK)
        return NULL;
    return elf_file_of_image(mapping_bytes(image), size, binary->path, NULL);
}
