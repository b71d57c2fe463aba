#include "tasks/profile/machine_code.h"

#include "report/disassembly.h"
#include "symbols/binary.h"

#define FUNCTION_BYTES_MAX MIB

static CodePiece *add_piece(GArray *pieces, GArray *symbols, Id symbol, uint64_t address)
{
    g_array_append_vals(pieces, &(CodePiece){ address, g_byte_array_new() }, 1);
    g_array_append_val(symbols, symbol);
    return &g_array_index(pieces, CodePiece, pieces->len - 1);
}

static bool add_from_binary(const Recording *recording, Id id, GArray *pieces, GArray *symbols)
{
    const SymbolRecord *symbol = recording_symbol(recording, id);
    const ModuleRecord *module = recording_module(recording, symbol->module);
    if (recording->is_redacted || module->kind != MODULE_FILE || !module->path || !module->build_id ||
        symbol->size - 1 >= FUNCTION_BYTES_MAX)
        return false;
    const char *path = recording_text(recording, module->path);
    g_autoptr(FileView) view = file_view_of_self();
    int fd = file_view_open(view, path);
    g_autoptr(Binary) binary = fd < 0 ? NULL : binary_open(fd, path, view, NULL);
    bool is_same =
        binary && g_str_equal(binary_build_id(binary), recording_text(recording, module->build_id));
    const uint8_t *code = is_same ? binary_code(binary, symbol->start, symbol->size) : NULL;
    if (code)
        g_byte_array_append(add_piece(pieces, symbols, id, symbol->start)->bytes, code, (guint)symbol->size);
    return code;
}

static int in_address_order(const void *first, const void *second)
{
    const CodeRecord *a = first, *b = second;
    return a->symbol != b->symbol ? COMPARE(a->symbol, b->symbol) : COMPARE(a->offset, b->offset);
}

// Records that touch are joined.
static void add_recorded(const Recording *recording, const IntMap *wanted, GArray *pieces, GArray *symbols)
{
    g_autoptr(GArray) records = g_array_copy(recording->records[RECORD_CODE]);
    g_array_sort(records, in_address_order);
    CodePiece *piece = NULL;
    ARRAY_FOR_EACH(const CodeRecord, record, records) {
        const TextRecord *code = recording_bytes(recording, record->bytes);
        if (!code->size || !int_map_get(wanted, record->symbol))
            continue;
        uint64_t address = recording_symbol(recording, record->symbol)->start + record->offset;
        if (!piece || g_array_index(symbols, Id, symbols->len - 1) != record->symbol ||
            address - piece->address > piece->bytes->len)
            piece = add_piece(pieces, symbols, record->symbol, address);
        uint64_t known = piece->bytes->len - (address - piece->address);
        if (code->size > known)
            g_byte_array_append(piece->bytes, (const uint8_t *)code->bytes + known,
                                code->size - (guint)known);
    }
}

GArray *machine_code_gather(const Recording *recording, const IntMap *wanted, bool from_disk, GArray *symbols)
{
    GArray *pieces = g_array_new(false, false, sizeof(CodePiece));
    g_array_set_clear_func(pieces, code_piece_clear);
    g_auto(IntMap) remaining = { 0 };
    INT_MAP_FOR_EACH(slot, wanted)
        if (!from_disk || !add_from_binary(recording, (Id)slot->key, pieces, symbols))
            int_map_set(&remaining, slot->key, true);
    add_recorded(recording, &remaining, pieces, symbols);
    return pieces;
}
