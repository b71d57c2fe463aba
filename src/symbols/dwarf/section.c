#include "symbols/dwarf/section.h"

#include "symbols/dwarf/inflater.h"

#include <inttypes.h>

#define BLOCK_SIZE (32 * KIB)
#define SECTION_SIZE_MAX (16 * GIB)
#define RATIO_MAX 64
#define ANY_RATIO_MAX (64 * MIB)
// Reaching a block means unpacking all before it. In a larger section those are dropped, and the stream's
// state is saved at intervals to get back to them. zstd's state cannot be saved.
#define KEPT_WHOLE_MAX (32 * MIB)
#define CHECKPOINTS_MAX 256

enum { COMPRESSED_BY_ZSTD = 2 }; // ELFCOMPRESS_ZSTD, which glibc has only from 2.37

struct Unpacker {
    DwarfContext *context;
    const Mapping *source;
    Mapping *target;
    uint64_t size;
    bool *ready; // for each block

    Inflater *inflater; // NULL once the stream has proved damaged
    uint64_t next_block;
    const uint8_t *unreleased_input;

    GPtrArray *checkpoints; // of Inflater; NULL if every block is kept
    uint64_t blocks_per_checkpoint;
    uint8_t dropped[BLOCK_SIZE];
};

static Unpacker *unpacker_new(const ElfFile *file, Codec codec, Cursor input, uint64_t size,
                              DwarfContext *context)
{
    Mapping *target = mapping_of_zeros(size);
    if (!target)
        return NULL;
    Unpacker *unpacker = g_new0(Unpacker, 1);
    unpacker->context = context;
    unpacker->source = file->mapping;
    unpacker->target = target;
    unpacker->size = size;
    unpacker->ready = g_new0(bool, size / BLOCK_SIZE + 1);
    unpacker->inflater = inflater_new(codec, input);
    unpacker->unreleased_input = input.at;
    if (codec == CODEC_ZLIB && size > KEPT_WHOLE_MAX) {
        unpacker->checkpoints = g_ptr_array_new_with_free_func((GDestroyNotify)inflater_free);
        unpacker->blocks_per_checkpoint = MAX(MIB, size / CHECKPOINTS_MAX) / BLOCK_SIZE;
        mapping_expect_sparse_use(target);
    }
    return unpacker;
}

// Leaves `bytes` at the stream. GNU's old form is "ZLIB" and a big-endian size.
static bool read_header(const ElfFile *file, const ElfSection *stored, Cursor *bytes, Codec *codec,
                        uint64_t *size)
{
    if (!(stored->header.sh_flags & SHF_COMPRESSED)) {
        const uint8_t *magic = cursor_take(bytes, 4);
        *codec = CODEC_ZLIB;
        *size = __builtin_bswap64(cursor_u64(bytes));
        return !bytes->failed && memcmp(magic, "ZLIB", 4) == 0;
    }
    size_t word = elf_file_is_64_bit(file) ? 8 : 4;
    uint32_t type = (uint32_t)cursor_uint(bytes, word);
    *codec = type == COMPRESSED_BY_ZSTD ? CODEC_ZSTD : CODEC_ZLIB;
    *size = cursor_uint(bytes, word);
    cursor_take(bytes, word);
    return !bytes->failed && (type == ELFCOMPRESS_ZLIB || type == COMPRESSED_BY_ZSTD);
}

DwarfSection dwarf_section_open(const ElfFile *file, const ElfSection *stored, DwarfContext *context)
{
    Cursor bytes = stored->bytes;
    if (cursor_left(&bytes) > SECTION_SIZE_MAX) {
        dwarf_context_complain(context, "%s of %s is over 16 GiB, so it was not read.", stored->name,
                               file->path);
        return (DwarfSection){ 0 };
    }
    if (!(stored->header.sh_flags & SHF_COMPRESSED) && !g_str_has_prefix(stored->name, ".zdebug"))
        return (DwarfSection){ bytes };

    Codec codec;
    uint64_t size;
    if (!read_header(file, stored, &bytes, &codec, &size)) {
        dwarf_context_complain(context,
                               "%s of %s is compressed by neither zlib nor zstd, so it was not read.",
                               stored->name, file->path);
        return (DwarfSection){ 0 };
    }
    bool plausible = size <= SECTION_SIZE_MAX && size <= MAX(ANY_RATIO_MAX, RATIO_MAX * cursor_left(&bytes));
    Unpacker *unpacker = plausible ? unpacker_new(file, codec, bytes, size, context) : NULL;
    if (!unpacker) {
        dwarf_context_complain(context,
                               "%s of %s is too large to unpack: %zu bytes would become %" PRIu64 ".",
                               stored->name, file->path, cursor_left(&bytes), size);
        return (DwarfSection){ 0 };
    }
    return (DwarfSection){ cursor_over(mapping_bytes(unpacker->target), size), unpacker };
}

void dwarf_section_clear(DwarfSection *section)
{
    Unpacker *unpacker = section->unpacker;
    if (!unpacker)
        return;
    g_clear_pointer(&unpacker->checkpoints, g_ptr_array_unref);
    inflater_free(unpacker->inflater);
    g_free(unpacker->ready);
    mapping_free(unpacker->target);
    g_free(unpacker);
}

static void release_input(Unpacker *unpacker, size_t at_least)
{
    const uint8_t *input = inflater_input(unpacker->inflater);
    size_t size = (size_t)(input - unpacker->unreleased_input);
    if (size >= at_least) {
        mapping_release(unpacker->source, unpacker->unreleased_input, size);
        unpacker->unreleased_input = input;
    }
}

static void go_to_checkpoint_before(Unpacker *unpacker, uint64_t block)
{
    uint64_t index = MIN(block / unpacker->blocks_per_checkpoint, unpacker->checkpoints->len - 1);
    uint64_t start = index * unpacker->blocks_per_checkpoint;
    if (unpacker->next_block >= start && unpacker->next_block <= block)
        return;
    release_input(unpacker, 0);
    inflater_free(unpacker->inflater);
    unpacker->inflater = inflater_copy(unpacker->checkpoints->pdata[index]);
    unpacker->unreleased_input = inflater_input(unpacker->inflater);
    unpacker->next_block = start;
}

static bool unpack_next_block(Unpacker *unpacker, bool keep)
{
    courtesy_give_way(unpacker->context->courtesy);
    uint64_t block = unpacker->next_block++;
    GPtrArray *checkpoints = unpacker->checkpoints;
    if (checkpoints && block == checkpoints->len * unpacker->blocks_per_checkpoint)
        g_ptr_array_add(checkpoints, inflater_copy(unpacker->inflater));

    uint64_t offset = block * BLOCK_SIZE;
    uint8_t *output = keep ? mapping_bytes(unpacker->target) + offset : unpacker->dropped;
    if (!inflater_read(unpacker->inflater, output, (uint32_t)MIN(BLOCK_SIZE, unpacker->size - offset))) {
        g_clear_pointer(&unpacker->inflater, inflater_free);
        return dwarf_context_damaged(unpacker->context);
    }
    unpacker->ready[block] |= keep;
    release_input(unpacker, MIB);
    return true;
}

static bool unpack_block(Unpacker *unpacker, uint64_t block)
{
    if (!unpacker->inflater)
        return false;
    if (unpacker->checkpoints && unpacker->checkpoints->len)
        go_to_checkpoint_before(unpacker, block);
    while (!unpacker->ready[block])
        if (!unpack_next_block(unpacker, !unpacker->checkpoints || unpacker->next_block == block))
            return false;
    return true;
}

Cursor dwarf_section_read(DwarfSection *section, uint64_t offset, uint64_t size)
{
    if (offset >= dwarf_section_size(section) || !size)
        return (Cursor){ .failed = true };
    size = MIN(size, dwarf_section_size(section) - offset);
    if (section->unpacker)
        for (uint64_t block = offset / BLOCK_SIZE; block * BLOCK_SIZE < offset + size; block++)
            if (!section->unpacker->ready[block] && !unpack_block(section->unpacker, block))
                return (Cursor){ .failed = true };
    return cursor_over(section->bytes.at + offset, size);
}

bool dwarf_section_item(DwarfSection *section, uint64_t base, uint64_t index, size_t size, uint64_t *item)
{
    Cursor bytes = dwarf_section_read(section, base + index * size, size);
    *item = cursor_uint(&bytes, size);
    return !bytes.failed;
}

const char *dwarf_section_string(DwarfSection *section, uint64_t offset)
{
    for (uint64_t window = 256; window <= ELF_NAME_MAX; window *= 16) {
        Cursor bytes = dwarf_section_read(section, offset, window);
        const char *text = cursor_string(&bytes);
        if (!bytes.failed)
            return text;
    }
    return NULL;
}

uint64_t dwarf_read_length(Cursor *cursor, uint8_t *offset_size)
{
    uint64_t length = cursor_u32(cursor);
    *offset_size = length == UINT32_MAX ? 8 : 4;
    return length == UINT32_MAX ? cursor_u64(cursor) : length;
}

int64_t dwarf_read_signed(Cursor *cursor)
{
    size_t left = cursor_left(cursor);
    uint64_t value = cursor_varint(cursor);
    size_t bits = 7 * (left - cursor_left(cursor));
    uint64_t sign = bits && bits < 64 ? UINT64_C(1) << (bits - 1) : 0;
    return (int64_t)((value ^ sign) - sign);
}
