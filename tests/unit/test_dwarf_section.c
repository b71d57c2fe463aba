#include "base/common.h"
#include "symbols/dwarf/section.h"

#include <libdeflate.h>
#include <zstd.h>

typedef struct {
    uint32_t type;
    size_t size;
} Case;

enum { ZSTD_TYPE = 2 };

// Compressible, but never the same for long.
static uint8_t byte_at(size_t offset)
{
    return (uint8_t)(offset % 16 ? offset % 251 : (offset * 2654435761U) >> 19);
}

static GBytes *compressed_section(const Case *wanted)
{
    g_autofree uint8_t *plain = g_malloc(wanted->size);
    for (size_t i = 0; i < wanted->size; i++)
        plain[i] = byte_at(i);
    Elf64_Chdr *header = g_malloc(sizeof *header + wanted->size);
    *header = (Elf64_Chdr){ .ch_type = wanted->type, .ch_size = wanted->size };
    struct libdeflate_compressor *zlib = libdeflate_alloc_compressor(1);
    size_t size = wanted->type == ZSTD_TYPE
                      ? ZSTD_compress(header + 1, wanted->size, plain, wanted->size, 1)
                      : libdeflate_zlib_compress(zlib, plain, wanted->size, header + 1, wanted->size);
    libdeflate_free_compressor(zlib);
    return g_bytes_new_take(header, sizeof *header + size);
}

static void test_reads_in_any_order(const void *data)
{
    const Case *wanted = data;
    g_autoptr(GBytes) packed = compressed_section(wanted);
    g_autoptr(Mapping) mapping = mapping_of_zeros(g_bytes_get_size(packed));
    memcpy(mapping_bytes(mapping), g_bytes_get_data(packed, NULL), g_bytes_get_size(packed));
    ElfFile file = { .path = "file", .mapping = mapping, .header.e_ident[EI_CLASS] = ELFCLASS64 };
    ElfSection stored = { ".debug_info",
                          { .sh_flags = SHF_COMPRESSED },
                          cursor_over(mapping_bytes(mapping), g_bytes_get_size(packed)) };
    DwarfContext context;
    dwarf_context_init(&context, &file);
    DwarfSection section = dwarf_section_open(&file, &stored, &context);

    g_autoptr(GRand) numbers = g_rand_new_with_seed(1);
    for (int turn = 0; turn <= 60; turn++) {
        size_t offset =
            turn < 60 ? (size_t)g_rand_int_range(numbers, 0, (int)wanted->size) : wanted->size - 9;
        size_t size = (size_t)g_rand_int_range(numbers, 10, 100000);
        Cursor bytes = dwarf_section_read(&section, offset, size);
        g_assert_cmpuint(cursor_left(&bytes), ==, MIN(size, wanted->size - offset));
        while (cursor_left(&bytes))
            g_assert_cmpuint(cursor_u8(&bytes), ==, byte_at(offset++));
    }
    g_assert_true(dwarf_section_read(&section, wanted->size, 1).failed);
    g_assert_null(context.problem);
    dwarf_section_clear(&section);
    dwarf_context_clear(&context);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_data_func("/dwarf-section/zlib", &(Case){ ELFCOMPRESS_ZLIB, MIB + 1 },
                         test_reads_in_any_order);
    g_test_add_data_func("/dwarf-section/zlib-with-checkpoints", &(Case){ ELFCOMPRESS_ZLIB, 33 * MIB },
                         test_reads_in_any_order);
    g_test_add_data_func("/dwarf-section/zstd", &(Case){ ZSTD_TYPE, MIB + 1 }, test_reads_in_any_order);
    return g_test_run();
}
