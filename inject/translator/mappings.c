#include "inject/translator/cache.h"
#include "inject/translator/image.h"

#include <sys/mman.h>

enum { PATCHING_VISITS = 32 };

static Vector mappings;

static Mapping *mapping_at(size_t index)
{
    return (Mapping *)mappings.items + index;
}

// With no memory to note it, the code is unknown and runs natively.
static void add(uint64_t start, uint64_t end, bool is_fixed, bool is_late)
{
    if (start < end && vector_reserve(&mappings, 1, sizeof(Mapping)))
        *mapping_at(mappings.count++) =
            (Mapping){ start, end, is_fixed, .is_late = is_late, .number = MAPPING_UNUSED };
}

static bool is_fixed_by(int protection)
{
    return (protection & (PROT_READ | PROT_WRITE | PROT_EXEC)) == (PROT_READ | PROT_EXEC);
}

// What is left of a mapping on either side is translated anew, as its copies may lead into the range.
static void change(uint64_t start, uint64_t end, bool stays, bool is_fixed)
{
    bool was_used = false;
    for (size_t i = mappings.count; i-- > 0;) {
        Mapping old = *mapping_at(i);
        if (old.end <= start || old.start >= end || (stays && old.is_fixed == is_fixed))
            continue;
        was_used |= old.number != MAPPING_UNUSED;
        *mapping_at(i) = *mapping_at(--mappings.count);
        add(old.start, start, old.is_fixed, old.is_late);
        add(end, old.end, old.is_fixed, old.is_late);
        if (stays)
            add(old.start > start ? old.start : start, old.end < end ? old.end : end, is_fixed, old.is_late);
    }
    if (was_used)
        cache_cut_ways();
}

void mappings_add(uint64_t start, uint64_t end, int protection, bool is_late)
{
    add(start, end, is_fixed_by(protection), is_late);
}

void mappings_protect(uint64_t start, uint64_t end, int protection)
{
    change(start, end, true, is_fixed_by(protection));
}

void mappings_remove(uint64_t start, uint64_t end)
{
    change(start, end, false, false);
}

static Mapping *find(uint64_t start, uint64_t end)
{
    for (size_t i = 0; i < mappings.count; i++)
        if (mapping_at(i)->end > start && mapping_at(i)->start < end)
            return mapping_at(i);
    return NULL;
}

bool mappings_overlap(uint64_t start, uint64_t end)
{
    return find(start, end);
}

void mappings_allow_patching(uint64_t pc)
{
    Mapping *mapping = find(pc, pc + 1);
    if (mapping)
        mapping->visits_left = PATCHING_VISITS;
}

const Mapping *mappings_use(uint64_t pc)
{
    static uint32_t used_count;
    Mapping *mapping = find(pc, pc + 1);
    if (!mapping || !(mapping->is_fixed || mapping->visits_left) ||
        (mapping->is_late && image.has_native_thread))
        return NULL;
    mapping->visits_left -= !mapping->is_fixed;
    if (mapping->number == MAPPING_UNUSED || !mapping->is_fixed) {
        mapping->number = used_count++;
        image_write(
            &(MappingEntry){ { ENTRY_MAPPING, sizeof(MappingEntry) }, raw_clock_ns(CLOCK_MONOTONIC), pc }
                 .head);
    }
    return mapping;
}
