#include "symbols/binary.h"

#include "base/common.h"
#include "symbols/debug_file.h"
#include "symbols/frame_bounds.h"
#include "symbols/go_table.h"
#include "symbols/plt.h"
#include "symbols/symbol_table.h"

// In the order of search. Each is read only when those before it have failed a look-up.
typedef enum { TABLE_OWN, TABLE_DYNAMIC, TABLE_DEBUG_FILE, TABLE_MINI_DEBUG, TABLE_COUNT } TableKind;

struct Binary {
    ElfFile *file;

    GMutex debug_file_lock;
    bool debug_file_sought;
    ElfFile *debug_file;
    char *mismatched_debug_file;

    // These belong to the thread that looks up symbols.
    Elf *elf;
    ElfFile *mini_debug_file;
    SymbolTable *tables[SYMBOL_CLASS_COUNT][TABLE_COUNT];
    bool frames_read;
    RangeIndex frames;
    GStringChunk *names; // copies, which outlast a change to the file
};

static Binary *binary_of_file(ElfFile *file)
{
    if (!file)
        return NULL;
    Binary *binary = g_atomic_rc_box_new0(Binary);
    binary->file = file;
    binary->names = g_string_chunk_new(4 * KIB);
    g_mutex_init(&binary->debug_file_lock);
    return binary;
}

Binary *binary_open(int fd, const char *path, FileView *view, GError **error)
{
    Binary *binary = binary_of_file(elf_file_open(fd, path, view, error));
    close_descriptor(&fd);
    return binary;
}

Binary *binary_open_image(const void *bytes, size_t size, const char *name, GError **error)
{
    return binary_of_file(elf_file_of_image(bytes, size, name, error));
}

Binary *binary_ref(Binary *binary)
{
    return g_atomic_rc_box_acquire(binary);
}

static void binary_clear(void *data)
{
    Binary *binary = data;
    g_string_chunk_free(binary->names);
    range_index_clear(&binary->frames);
    for (SymbolClass class = 0; class < SYMBOL_CLASS_COUNT; class ++)
        for (TableKind kind = 0; kind < TABLE_COUNT; kind++)
            symbol_table_free(binary->tables[class][kind]);
    elf_file_free(binary->mini_debug_file);
    elf_end(binary->elf);
    g_free(binary->mismatched_debug_file);
    elf_file_free(binary->debug_file);
    g_mutex_clear(&binary->debug_file_lock);
    elf_file_free(binary->file);
}

void binary_unref(Binary *binary)
{
    if (binary)
        g_atomic_rc_box_release_full(binary, binary_clear);
}

const char *binary_build_id(const Binary *binary)
{
    return binary->file->build_id;
}

Elf *binary_elf(Binary *binary)
{
    if (!binary->elf && elf_file_is_intact(binary->file))
        binary->elf = elf_file_begin(binary->file);
    return binary->elf;
}

const ElfFile *binary_file(const Binary *binary)
{
    return binary->file;
}

const ElfFile *binary_debug_file(Binary *binary, const char **mismatch)
{
    g_mutex_lock(&binary->debug_file_lock);
    if (!binary->debug_file_sought)
        binary->debug_file = debug_file_find(binary->file, &binary->mismatched_debug_file);
    binary->debug_file_sought = true;
    g_mutex_unlock(&binary->debug_file_lock);
    if (mismatch)
        *mismatch = binary->mismatched_debug_file;
    return binary->debug_file;
}

bool binary_address_of_offset(const Binary *binary, uint64_t offset, uint64_t *address)
{
    ARRAY_FOR_EACH(GElf_Phdr, segment, binary->file->segments) {
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_X &&
            offset - segment->p_offset < segment->p_filesz) {
            *address = segment->p_vaddr + (offset - segment->p_offset);
            return true;
        }
    }
    return false;
}

bool binary_offset_of_address(const Binary *binary, uint64_t address, uint64_t *offset)
{
    Cursor code = elf_file_loaded_bytes(binary->file, address, PF_X);
    if (!cursor_left(&code))
        return false;
    *offset = (uint64_t)(code.at - binary->file->bytes.at);
    return true;
}

bool binary_load_bias(const Binary *binary, uint64_t start, uint64_t size, uint64_t offset, uint64_t *bias)
{
    ARRAY_FOR_EACH(GElf_Phdr, segment, binary->file->segments) {
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_X && segment->p_offset < offset + size &&
            offset < segment->p_offset + segment->p_filesz) {
            *bias = start - offset + segment->p_offset - segment->p_vaddr;
            return true;
        }
    }
    return false;
}

const uint8_t *binary_code(const Binary *binary, uint64_t address, uint64_t size)
{
    Cursor code = elf_file_loaded_bytes(binary->file, address, PF_X);
    return elf_file_is_intact(binary->file) ? cursor_take(&code, size) : NULL;
}

static const SymbolTable *table_of(Binary *binary, SymbolClass class, TableKind kind)
{
    SymbolTable **table = &binary->tables[class][kind];
    if (*table)
        return *table;
    if (kind == TABLE_MINI_DEBUG && !binary->mini_debug_file)
        binary->mini_debug_file = debug_file_unpack_mini(binary->file);
    const ElfFile *file = kind == TABLE_DEBUG_FILE   ? binary_debug_file(binary, NULL)
                          : kind == TABLE_MINI_DEBUG ? binary->mini_debug_file
                                                     : binary->file;
    return *table = symbol_table_new(file, kind == TABLE_DYNAMIC ? SHT_DYNSYM : SHT_SYMTAB, class);
}

static const RangeIndex *frames_of(Binary *binary)
{
    if (!binary->frames_read)
        frame_bounds_read(binary->file, &binary->frames);
    binary->frames_read = true;
    return &binary->frames;
}

// Without glibc's prefix for its internal aliases, and without a version.
static const char *keep_elf_name(Binary *binary, const char *name, const char *suffix)
{
    if (g_str_has_prefix(name, "__GI_"))
        name += strlen("__GI_");
    size_t length = strcspn(name, "@");
    // Go's names hold the versions of modules, as in "gopkg.in/a@v2.F".
    if (!length || (name[length] == '@' && name[length + 1] == 'v'))
        length = strlen(name);
    g_autofree char *kept = g_strdup_printf("%.*s%s", (int)MIN(length, ELF_NAME_MAX), name, suffix);
    return g_string_chunk_insert_const(binary->names, kept);
}

static bool find_sized(Binary *binary, SymbolClass class, uint64_t address, Symbol *symbol)
{
    for (TableKind kind = 0; kind < TABLE_COUNT; kind++)
        if (symbol_table_find(table_of(binary, class, kind), address, symbol))
            return true;
    return false;
}

// A label reaches no further than the unwind tables let it: the functions after it may have lost their names.
static bool find_label(Binary *binary, uint64_t address, Symbol *symbol)
{
    Symbol nearest = { 0 };
    for (TableKind kind = 0; kind < TABLE_COUNT; kind++) {
        Symbol label;
        if (symbol_table_find_label(table_of(binary, SYMBOLS_OF_CODE, kind), address, &label) &&
            label.start > nearest.start)
            nearest = label;
        // The other tables hold only some symbols, so their labels seem to reach further than they do.
        if (kind == TABLE_OWN && elf_file_section_of_type(binary->file, SHT_SYMTAB))
            break;
    }
    if (!nearest.name)
        return false;
    const Range *frame = range_index_find(frames_of(binary), nearest.start);
    uint64_t end = frame ? frame->end : range_index_next_start(frames_of(binary), nearest.start);
    nearest.size = MIN(nearest.size, end - nearest.start);
    *symbol = nearest;
    return address - nearest.start < nearest.size;
}

static bool find_stub(Binary *binary, uint64_t address, Symbol *symbol)
{
    PltStub stub;
    if (!plt_find_stub(binary->file, address, &stub))
        return false;
    Symbol resolver;
    if (stub.resolver && find_sized(binary, SYMBOLS_OF_CODE, stub.resolver, &resolver) &&
        resolver.start == stub.resolver)
        stub.target = resolver.name;
    *symbol =
        (Symbol){ *stub.target ? keep_elf_name(binary, stub.target, "@plt") : NULL, stub.start, stub.size };
    return true;
}

bool binary_find_symbol(Binary *binary, uint64_t address, Symbol *symbol)
{
    if (!elf_file_is_intact(binary->file))
        return false;
    if (find_stub(binary, address, symbol))
        return true;
    if (find_sized(binary, SYMBOLS_OF_CODE, address, symbol) ||
        go_table_find(binary->file, address, symbol) || find_label(binary, address, symbol)) {
        symbol->name = keep_elf_name(binary, symbol->name, "");
        return true;
    }
    const Range *frame = range_index_find(frames_of(binary), address);
    if (frame)
        *symbol = (Symbol){ .start = frame->start, .size = frame->end - frame->start };
    return frame;
}

bool binary_find_variable(Binary *binary, uint64_t address, Symbol *symbol)
{
    bool is_loaded = false;
    ARRAY_FOR_EACH(GElf_Phdr, segment, binary->file->segments)
        is_loaded |= segment->p_type == PT_LOAD && address - segment->p_vaddr < segment->p_memsz;
    *symbol = (Symbol){ 0 };
    if (is_loaded && elf_file_is_intact(binary->file) && find_sized(binary, SYMBOLS_OF_DATA, address, symbol))
        symbol->name = keep_elf_name(binary, symbol->name, "");
    return is_loaded;
}
