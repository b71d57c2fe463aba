#include "symbols/elf_file.h"

#include "base/common.h"
#include "base/error.h"

#include <sys/stat.h>

enum { BUILD_ID_MAX = 64, SEGMENTS_MAX = 4096, NOTES_MAX = 64 };

static Cursor bytes_in_file(const ElfFile *file, uint64_t offset, uint64_t size)
{
    Cursor rest = bytes_from(file->bytes, offset);
    return cursor_split(&rest, size);
}

char *build_id_text(Cursor bytes)
{
    GString *text = g_string_new(NULL);
    while (cursor_left(&bytes) && cursor_left(&bytes) <= BUILD_ID_MAX) {
        uint8_t byte = cursor_u8(&bytes);
        g_string_append_c(text, "0123456789abcdef"[byte >> 4]);
        g_string_append_c(text, "0123456789abcdef"[byte & 15]);
    }
    return g_string_free(text, FALSE);
}

static void find_build_id(ElfFile *file, Cursor notes, uint64_t alignment)
{
    const uint8_t *start = notes.at;
    size_t mask = alignment == 8 ? 7 : 3;
    for (int i = 0; i < NOTES_MAX && cursor_left(&notes) && !cursor_left(&file->stored_build_id); i++) {
        uint32_t name_size = cursor_u32(&notes);
        uint32_t size = cursor_u32(&notes);
        uint32_t type = cursor_u32(&notes);
        const uint8_t *name = cursor_take(&notes, name_size);
        cursor_take(&notes, (size_t)(start - notes.at) & mask);
        Cursor content = cursor_split(&notes, size);
        if (!notes.failed && type == NT_GNU_BUILD_ID && name_size == 4 && memcmp(name, "GNU", 4) == 0)
            file->stored_build_id = content;
        cursor_take(&notes, (size_t)(start - notes.at) & mask);
    }
}

static void read_segments(ElfFile *file, Elf *elf)
{
    GElf_Phdr segment;
    for (int i = 0; i < SEGMENTS_MAX && gelf_getphdr(elf, i, &segment); i++)
        g_array_append_val(file->segments, segment);
}

static void read_sections(ElfFile *file, Elf *elf)
{
    ElfSection section = { .name = "" };
    for (size_t i = 0; gelf_getshdr(elf_getscn(elf, i), &section.header); i++) {
        const GElf_Shdr *header = &section.header;
        section.bytes =
            bytes_in_file(file, header->sh_offset, header->sh_type == SHT_NOBITS ? 0 : header->sh_size);
        g_array_append_val(file->sections, section);
    }
    size_t index;
    const ElfSection *names = elf_getshdrstrndx(elf, &index) == 0 ? elf_file_section_at(file, index) : NULL;
    if (names)
        ARRAY_FOR_EACH(ElfSection, named, file->sections)
            named->name = string_at(names->bytes, named->header.sh_name);
}

// Of the bytes that another build would change, and of the last ones, which go if the file is cut short.
static uint64_t take_fingerprint(const ElfFile *file)
{
    Cursor parts[] = { bytes_in_file(file, 0, sizeof(Elf64_Ehdr)), file->stored_build_id,
                       bytes_from(file->bytes, cursor_left(&file->bytes) - sizeof(Elf64_Shdr)) };
    uint64_t sum = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        for (int words = 0; words < BUILD_ID_MAX / 4 && cursor_left(&parts[i]); words++)
            sum = (sum + cursor_u32(&parts[i])) * UINT64_C(0x9e3779b97f4a7c15);
    return sum;
}

// libelf allocates by the count of sections, which is in the first of them if the ELF header gives 0.
static bool has_too_many_sections(Cursor bytes)
{
    bool wide = bytes.at[EI_CLASS] == ELFCLASS64;
    size_t word = wide ? 8 : 4;
    Cursor table = bytes_from(bytes, wide ? offsetof(Elf64_Ehdr, e_shoff) : offsetof(Elf32_Ehdr, e_shoff));
    uint64_t offset = cursor_uint(&table, word);
    Cursor count = bytes_from(bytes_from(bytes, offset),
                              wide ? offsetof(Elf64_Shdr, sh_size) : offsetof(Elf32_Shdr, sh_size));
    return offset && cursor_uint(&count, word) > ELF_SECTIONS_MAX;
}

static bool read_headers(ElfFile *file, GError **error)
{
    if (cursor_left(&file->bytes) < sizeof(Elf64_Ehdr) || memcmp(file->bytes.at, ELFMAG, SELFMAG) != 0)
        return fail(error, "%s is not an ELF file", file->path);
    if (file->bytes.at[EI_DATA] != ELFDATA2LSB)
        return fail(error, "%s is not a little-endian ELF file", file->path);
    if (has_too_many_sections(file->bytes))
        return fail(error, "%s has over %d sections", file->path, ELF_SECTIONS_MAX);

    Elf *elf = elf_file_begin(file);
    if (!gelf_getehdr(elf, &file->header)) {
        elf_end(elf);
        return fail(error, "%s has a damaged ELF header", file->path);
    }
    read_segments(file, elf);
    read_sections(file, elf);
    elf_end(elf);

    // Sections come first, as a debug file keeps the segments of its executable without their bytes.
    ARRAY_FOR_EACH(ElfSection, section, file->sections)
        if (section->header.sh_type == SHT_NOTE)
            find_build_id(file, section->bytes, section->header.sh_addralign);
    ARRAY_FOR_EACH(GElf_Phdr, segment, file->segments)
        if (segment->p_type == PT_NOTE)
            find_build_id(file, bytes_in_file(file, segment->p_offset, segment->p_filesz), segment->p_align);
    file->build_id = build_id_text(file->stored_build_id);
    file->fingerprint = take_fingerprint(file);
    return true;
}

static ElfFile *of_mapping(Mapping *mapping, size_t size, const char *path, FileView *view, GError **error)
{
    if (!mapping) {
        fail_errno(error, "cannot map %s", path);
        return NULL;
    }
    g_autoptr(ElfFile) file = g_new0(ElfFile, 1);
    file->path = g_strdup(path);
    file->view = view ? file_view_ref(view) : NULL;
    file->mapping = mapping;
    file->bytes = cursor_over(mapping_bytes(mapping), size);
    file->segments = g_array_new(FALSE, FALSE, sizeof(GElf_Phdr));
    file->sections = g_array_new(FALSE, FALSE, sizeof(ElfSection));
    return read_headers(file, error) ? g_steal_pointer(&file) : NULL;
}

ElfFile *elf_file_open(int fd, const char *path, FileView *view, GError **error)
{
    struct stat status;
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode)) {
        fail(error, "%s is not a regular file", path);
        return NULL;
    }
    size_t size = (size_t)status.st_size;
    return of_mapping(mapping_of_file(fd, size), size, path, view, error);
}

ElfFile *elf_file_find(FileView *view, const char *path)
{
    auto_close int fd = view ? file_view_open(view, path) : -1;
    return fd < 0 ? NULL : elf_file_open(fd, path, view, NULL);
}

ElfFile *elf_file_of_image(const void *bytes, size_t size, const char *name, GError **error)
{
    Mapping *mapping = mapping_of_zeros(size);
    if (mapping && size)
        memcpy(mapping_bytes(mapping), bytes, size);
    return of_mapping(mapping, size, name, NULL, error);
}

void elf_file_free(ElfFile *file)
{
    if (!file)
        return;
    g_free(file->build_id);
    g_array_unref(file->sections);
    g_array_unref(file->segments);
    mapping_free(file->mapping);
    g_clear_pointer(&file->view, file_view_unref);
    g_free(file->path);
    g_free(file);
}

Elf *elf_file_begin(const ElfFile *file)
{
    elf_version(EV_CURRENT);
    return elf_memory((char *)mapping_bytes(file->mapping), cursor_left(&file->bytes));
}

bool elf_file_is_intact(const ElfFile *file)
{
    return take_fingerprint(file) == file->fingerprint;
}

const ElfSection *elf_file_section(const ElfFile *file, const char *name)
{
    ARRAY_FOR_EACH(ElfSection, section, file->sections)
        if (cursor_left(&section->bytes) && strcmp(section->name, name) == 0)
            return section;
    return NULL;
}

const ElfSection *elf_file_section_of_type(const ElfFile *file, uint32_t type)
{
    ARRAY_FOR_EACH(ElfSection, section, file->sections)
        if (cursor_left(&section->bytes) && section->header.sh_type == type)
            return section;
    return NULL;
}

const ElfSection *elf_file_section_at(const ElfFile *file, uint64_t index)
{
    return index < file->sections->len ? &g_array_index(file->sections, ElfSection, index) : NULL;
}

Cursor elf_file_loaded_bytes(const ElfFile *file, uint64_t address, uint32_t flags)
{
    ARRAY_FOR_EACH(GElf_Phdr, segment, file->segments) {
        uint64_t into = address - segment->p_vaddr;
        if (segment->p_type == PT_LOAD && (segment->p_flags & flags) == flags && into < segment->p_filesz)
            return bytes_from(bytes_in_file(file, segment->p_offset, segment->p_filesz), into);
    }
    return (Cursor){ .failed = true };
}
