#include "symbols/dwarf/line_header.h"

#include "symbols/dwarf/path.h"

#include <dwarf.h>

enum { START_SIZE_MAX = 24 };

// A file or a folder.
typedef struct {
    DwarfValue name;
    uint64_t folder;
    const char *path; // once it has been asked for
} Item;

static void append(DwarfUnit *unit, Cursor *bytes, GArray *items, Item item)
{
    if (!dwarf_context_spend(unit->file->context, sizeof item))
        cursor_fail(bytes);
    if (!bytes->failed)
        g_array_append_val(items, item);
}

static void read_items(DwarfUnit *unit, Cursor *bytes, DwarfFormat format, GArray *items)
{
    struct {
        uint64_t content, form;
    } fields[UINT8_MAX];
    uint8_t field_count = cursor_u8(bytes);
    for (uint8_t i = 0; i < field_count; i++) {
        fields[i].content = cursor_varint(bytes);
        fields[i].form = cursor_varint(bytes);
    }
    uint64_t count = cursor_varint(bytes);
    if (count > cursor_left(bytes))
        cursor_fail(bytes);
    while (items->len < count && !bytes->failed) {
        Item item = { 0 };
        for (uint8_t i = 0; i < field_count; i++) {
            DwarfValue value = dwarf_form_read(bytes, fields[i].form, format);
            if (fields[i].content == DW_LNCT_path)
                item.name = value;
            else if (fields[i].content == DW_LNCT_directory_index)
                item.folder = value.number;
        }
        append(unit, bytes, items, item);
    }
}

// Before DWARF 5, the lists count from 1 and end with an empty name.
static void read_old_items(DwarfUnit *unit, Cursor *bytes, bool are_files, GArray *items)
{
    append(unit, bytes, items, (Item){ 0 });
    for (;;) {
        Item item = { .name = dwarf_form_read(bytes, DW_FORM_string, unit->format) };
        if (!*item.name.bytes)
            return;
        if (are_files) {
            item.folder = cursor_varint(bytes);
            cursor_varint(bytes); // time
            cursor_varint(bytes); // size
        }
        append(unit, bytes, items, item);
    }
}

static bool read_fields(DwarfUnit *unit, Cursor bytes, DwarfFormat format, LineHeader *header)
{
    header->instruction_size = cursor_u8(&bytes);
    if (format.version >= 4)
        cursor_u8(&bytes); // operations in an instruction
    cursor_u8(&bytes);     // whether rows start as statements
    header->line_base = (int8_t)cursor_u8(&bytes);
    header->line_range = cursor_u8(&bytes);
    header->opcode_base = cursor_u8(&bytes);
    header->operand_counts = cursor_split(&bytes, header->opcode_base - UINT64_C(1));
    if (format.version >= 5) {
        read_items(unit, &bytes, format, header->folders);
        read_items(unit, &bytes, format, header->files);
    } else {
        read_old_items(unit, &bytes, false, header->folders);
        read_old_items(unit, &bytes, true, header->files);
    }
    return !bytes.failed && header->line_range;
}

void line_header_read(DwarfUnit *unit, LineHeader *header)
{
    *header = (LineHeader){ .folders = g_array_new(FALSE, FALSE, sizeof(Item)),
                            .files = g_array_new(FALSE, FALSE, sizeof(Item)) };
    if (!unit->stmt_list.form)
        return;
    DwarfSection *section = &unit->file->sections[SECTION_LINE];
    Cursor start = dwarf_section_read(section, unit->stmt_list.number, START_SIZE_MAX);
    uint64_t start_end = unit->stmt_list.number + cursor_left(&start);
    DwarfFormat format = unit->format;
    uint64_t length = dwarf_read_length(&start, &format.offset_size);
    uint64_t end = start_end - cursor_left(&start) + length;
    uint16_t version = cursor_u16(&start);
    format.version = (uint8_t)version;
    if (version >= 5)
        cursor_u16(&start); // the sizes of an address and a segment selector
    uint64_t fields_size = cursor_uint(&start, format.offset_size);
    uint64_t fields = start_end - cursor_left(&start);

    if (start.failed || version < 2 || version > 5 || length > DWARF_TABLE_SIZE_MAX ||
        end > dwarf_section_size(section) || fields > end || fields_size > end - fields ||
        !dwarf_context_spend(unit->file->context, fields_size) ||
        !read_fields(unit, dwarf_section_read(section, fields, fields_size), format, header)) {
        dwarf_context_damaged(unit->file->context);
        return;
    }
    header->program_offset = fields + fields_size;
    header->program_size = end - header->program_offset;
}

void line_header_clear(LineHeader *header)
{
    g_array_unref(header->folders);
    g_array_unref(header->files);
}

static const char *folder_name(const LineHeader *header, DwarfUnit *unit, uint64_t index)
{
    return index < header->folders->len
               ? dwarf_unit_string(unit, g_array_index(header->folders, Item, index).name)
               : NULL;
}

const char *line_header_path(LineHeader *header, DwarfUnit *unit, uint64_t index)
{
    if (index >= header->files->len)
        return NULL;
    Item *file = &g_array_index(header->files, Item, index);
    const char *name = file->path ? NULL : dwarf_unit_string(unit, file->name);
    if (name) {
        const char *compiled_in = dwarf_unit_string(unit, unit->comp_dir);
        const char *folder = folder_name(header, unit, file->folder);
        const char *base = compiled_in ? compiled_in : folder_name(header, unit, 0);
        // The first folder repeats that of the compilation, which is relative in Debian's builds.
        file->path = dwarf_path_join(unit->file->context, base, folder == base ? NULL : folder, name);
    }
    return file->path;
}
