#include "fuzz.h"

#include "collect/translator/image.h"

#include <stdlib.h>
#include <string.h>

// An input is the entries of a translator's journal.
static void check_unit(Image *image, const Unit *unit)
{
    const Mark *mark = unit_mark_at(unit, unit->code + unit->code_size - 1);
    g_assert_true(mark < unit_marks(unit) + unit->mark_count && mark->loop <= unit->block_count);
    const KnownUnit *found = image_unit_at(image, unit->code);
    g_assert_true(!found || unit->code - found->unit.code < found->unit.code_size);
    for (uint32_t i = 0; i < unit->operand_count; i++)
        g_assert_true(&image_unit_of_operand(image, unit->first_operand + i)->unit == unit);
}

void fuzz_one(const uint8_t *bytes, size_t size)
{
    Journal *journal = memset(aligned_alloc(sizeof *journal, (size / sizeof *journal + 2) * sizeof *journal),
                              0, sizeof *journal);
    memcpy(journal->entries, bytes, size);
    journal->bytes = size;
    Image *parent = image_new(journal, 0), *child = image_new(journal, 1);
    image_read_journal(parent);
    image_read_counters(parent);
    POINTERS_FOR_EACH(const KnownUnit, known, parent->units)
        check_unit(parent, &known->unit);
    image_inherit(child, parent, size / 2);
    image_free(parent);
    POINTERS_FOR_EACH(const KnownUnit, known, child->units)
        check_unit(child, &known->unit);
    image_free(child);
    free(journal);
}

void fuzz_make_seeds(void)
{
    g_autoptr(GByteArray) seed = g_byte_array_new();
    MappingEntry mapping = { { ENTRY_MAPPING, sizeof mapping }, 1, 0x1000 };
    g_byte_array_append(seed, (void *)&mapping, sizeof mapping);
    for (uint32_t i = 0; i < 4; i++) {
        struct {
            Unit unit;
            Block block;
            Mark mark;
            Operand operand;
        } entry = {
            { { ENTRY_UNIT, sizeof entry }, 0x1000 + i, 0x9000 + 16 * i, 16, 0, i, i, 1, 1, 1 },
            { .size = 8, .operand_count = 1, .induction = { 1, .step = 8 } },
            { .loop = 1 },
        };
        g_assert_cmpuint(unit_bytes(&entry.unit), ==, sizeof entry);
        g_byte_array_append(seed, (void *)&entry, sizeof entry);
    }
    fuzz_seed(seed->data, seed->len);
}
