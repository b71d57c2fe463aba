#include "collect/translator/image.h"

static void unit_clear(void *known)
{
    g_rc_box_release(((KnownUnit *)known)->mapping);
    g_free(((KnownUnit *)known)->block_ids);
}

static void unit_release(void *known)
{
    g_rc_box_release_full(known, unit_clear);
}

static void thread_clear(void *thread)
{
    g_array_unref(((ImageThread *)thread)->labels);
}

Image *image_new(Journal *journal, uint32_t piece)
{
    Image *image = g_new(Image, 1);
    *image = (Image){
        journal->image,
        journal->pid,
        piece,
        MIN(journal->time_ns, monotonic_ns()),
        journal->own_address,
        journal->call_address,
        .journal = journal,
        .mappings = g_ptr_array_new_with_free_func(g_rc_box_release),
        .units = g_ptr_array_new_with_free_func(unit_release),
        .arenas = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref),
        .threads = g_array_new(false, false, sizeof(ImageThread)),
        .counts = g_array_new(false, true, sizeof(uint64_t)),
        .written = g_array_new(false, true, sizeof(uint64_t)),
        .operands = g_array_new(false, true, sizeof(uint32_t)),
    };
    g_array_set_clear_func(image->threads, thread_clear);
    return image;
}

void image_free(Image *image)
{
    g_ptr_array_unref(image->arenas);
    g_ptr_array_unref(image->units);
    g_ptr_array_unref(image->mappings);
    g_array_unref(image->threads);
    g_array_unref(image->counts);
    g_array_unref(image->written);
    g_array_unref(image->operands);
    int_map_clear(&image->operands_by_frame);
    g_free(image);
}

static void add_unit(Image *image, KnownUnit *known)
{
    g_ptr_array_add(image->units, known);
    image->counter_count += known->unit.block_count;
    image->operand_count += known->unit.operand_count;
}

void image_inherit(Image *image, const Image *parent, uint64_t parent_bytes)
{
    image->is_damaged = !parent || parent->read_bytes < parent_bytes;
    if (image->is_damaged)
        return;
    POINTERS_FOR_EACH(CodeMapping, mapping, parent->mappings)
        if (image->inherited_mappings < parent->inherited_mappings || mapping->journal_end <= parent_bytes) {
            g_ptr_array_add(image->mappings, g_rc_box_acquire(mapping));
            image->inherited_mappings++;
        }
    POINTERS_FOR_EACH(KnownUnit, known, parent->units)
        if (image->inherited_units < parent->inherited_units || known->journal_end <= parent_bytes) {
            add_unit(image, g_rc_box_acquire(known));
            image->inherited_units++;
        }
}

static bool read_mapping(Image *image, const uint8_t *bytes, size_t size)
{
    if (size != sizeof(MappingEntry))
        return false;
    CodeMapping *mapping = g_rc_box_new0(CodeMapping);
    memcpy(&mapping->entry, bytes, size);
    mapping->entry.time_ns = MIN(mapping->entry.time_ns, monotonic_ns());
    mapping->journal_end = image->read_bytes + size;
    g_ptr_array_add(image->mappings, mapping);
    return true;
}

static bool unit_is_sound(const Image *image, const Unit *unit, size_t size)
{
    if (unit_bytes(unit) != size || !unit->mark_count || unit->mapping >= image->mappings->len ||
        unit->first_counter != image->counter_count || unit->first_operand != image->operand_count ||
        image->counter_count + unit->block_count > COUNTERS_MAX)
        return false;
    uint64_t operands = 0;
    for (const Block *block = unit_blocks(unit); block < unit_blocks(unit) + unit->block_count; block++) {
        operands += block->operand_count;
        if (!block_step(block) || block->induction.stepped > REGISTER_NONE)
            return false;
    }
    for (const Mark *mark = unit_marks(unit); mark < unit_marks(unit) + unit->mark_count; mark++)
        if (mark->loop > unit->block_count)
            return false;
    return operands == unit->operand_count;
}

static bool read_unit(Image *image, const uint8_t *bytes, size_t size)
{
    if (size < sizeof(Unit))
        return false;
    KnownUnit *known = g_rc_box_alloc(offsetof(KnownUnit, unit) + size);
    memcpy((uint8_t *)known + offsetof(KnownUnit, unit), bytes, size);
    if (!unit_is_sound(image, &known->unit, size)) {
        g_rc_box_release(known);
        return false;
    }
    known->mapping = g_rc_box_acquire(image->mappings->pdata[known->unit.mapping]);
    known->journal_end = image->read_bytes + size;
    known->block_ids = g_new0(Id, known->unit.block_count);
    add_unit(image, known);
    return true;
}

void image_read_journal(Image *image)
{
    uint64_t end = image->journal->bytes;
    image->is_damaged |= end > PIECE_BYTES - sizeof(Journal);
    while (!image->is_damaged && image->read_bytes + sizeof(EntryHead) <= end) {
        const uint8_t *bytes = image->journal->entries + image->read_bytes;
        EntryHead head;
        memcpy(&head, bytes, sizeof head);
        image->is_damaged = head.size > end - image->read_bytes ||
                            !(head.kind == ENTRY_UNIT ? read_unit : read_mapping)(image, bytes, head.size);
        image->read_bytes += image->is_damaged ? 0 : head.size;
    }
}

void image_read_counters(Image *image)
{
    if (image->is_frozen)
        return;
    g_array_set_size(image->written, image->counter_count);
    g_array_set_size(image->counts, 0);
    uint64_t *counts = (uint64_t *)g_array_set_size(image->counts, image->counter_count)->data;
    ARRAY_FOR_EACH(const ImageThread, thread, image->threads) {
        const volatile uint64_t *counters = thread->shared->counters;
        for (uint32_t i = 0; i < image->counter_count; i++)
            counts[i] += counters[i];
        // The start is read first: it changes only after the counter has.
        const OpenLoop *loop = &thread->loop;
        uint64_t start = *(const volatile uint64_t *)&thread->shared->loop_start;
        if (loop->has_position && counters[loop->counter] == loop->count)
            counts[loop->counter] += induction_distance(&loop->block->induction, start, loop->position);
    }
}

void image_freeze(Image *image)
{
    image_read_counters(image);
    image->is_frozen = true;
}

static void index_units(Image *image)
{
    for (; image->indexed_units < image->units->len; image->indexed_units++) {
        KnownUnit *known = image->units->pdata[image->indexed_units];
        GPtrArray *home = NULL;
        POINTERS_FOR_EACH(GPtrArray, arena, image->arenas) {
            const Unit *last = &((KnownUnit *)arena->pdata[arena->len - 1])->unit;
            home = last->code + last->code_size == known->unit.code ? arena : home;
        }
        if (!home)
            g_ptr_array_add(image->arenas, home = g_ptr_array_new());
        g_ptr_array_add(home, known);
    }
}

// The last of the units whose key is no more than `most`, or else the first.
static const KnownUnit *search(const GPtrArray *units, bool by_code, uint64_t most)
{
    guint low = 0;
    for (guint high = units->len; high - low > 1;) {
        guint middle = low + (high - low) / 2;
        const Unit *unit = &((const KnownUnit *)units->pdata[middle])->unit;
        *((by_code ? unit->code : unit->first_operand) <= most ? &low : &high) = middle;
    }
    return units->pdata[low];
}

const KnownUnit *image_unit_at(Image *image, uint64_t address)
{
    index_units(image);
    POINTERS_FOR_EACH(const GPtrArray, arena, image->arenas) {
        const KnownUnit *known = search(arena, true, address);
        if (address - known->unit.code < known->unit.code_size)
            return known;
    }
    return NULL;
}

const KnownUnit *image_unit_of_operand(const Image *image, uint32_t operand)
{
    return operand < image->operand_count ? search(image->units, false, operand) : NULL;
}

Id unit_frame(const KnownUnit *known, int64_t place)
{
    const Region *region = &known->mapping->region;
    uint64_t offset = unit_address(&known->unit, place) - region->start + region->file_offset;
    return region->module ? module_site(region->module, offset)->frame : 0;
}
