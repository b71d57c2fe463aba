#include "collect/heat.h"

// Hot is a share of all samples, or a larger one of the latest: a short phase of a long run matters too.
#define SOURCE_SHARE 0.002
#define CODE_SHARE 0.005
#define INSTRUCTION_SHARE 0.002
#define RECENT_SHARE 0.05

enum {
    HITS_MIN = 3,
    // Code would outweigh the samples, so they earn its bytes. A large function starts with its hot spots.
    FREE_CODE_BYTES = 1536,
    CODE_BYTES_PER_SAMPLE = 1,
    SMALL_FUNCTION_BYTES = 1024,
    FUNCTION_BYTES_MAX = 1 << 20,
    SPOT_BYTES = 40, // either side
};

void heat_add(Heat *heat, const Walk *walk)
{
    heat->samples++;
    heat->recent_samples++;
    Site *innermost = walk->sites[0];
    innermost->hits += innermost->hits < UINT16_MAX;
    innermost->routine->self_hits++;
    for (size_t i = 0; i < walk->depth; i++) {
        Routine *routine = walk->sites[i]->routine;
        if (routine->last_sample == heat->samples || !routine->module->resolved)
            continue;
        routine->last_sample = heat->samples;
        routine->total_hits++;
        if (!routine->recent_hits++)
            g_ptr_array_add(heat->recent, routine);
    }
}

static bool has_share(uint64_t hits, double share, uint64_t samples)
{
    return hits >= MIN(HITS_MIN, samples) && (double)hits >= share * (double)samples;
}

static void quote_source(Routine *routine)
{
    Module *module = routine->module;
    routine->source_quoted = true;
    for (const Site *site = routine->sites; site; site = site->next)
        resolver_locate(module->resolver, module->resolved, site->address, 0, true);
}

static void quote_code(Heat *heat, const Routine *routine, uint64_t start, uint64_t end)
{
    Writer *writer = routine->module->writer;
    const uint8_t *code = binary_code(routine->module->file.binary, start, end - start);
    if (!code)
        return;
    heat->code_bytes += end - start;
    Id bytes = writer_bytes(writer, code, end - start);
    writer_add(writer, RECORD_CODE, &(CodeRecord){ routine->symbol, start - routine->start, bytes });
}

// Instructions vary in length, so a piece of code can start only where a sample has shown one to.
static void quote_spot(Heat *heat, const Routine *routine, const Site *hot)
{
    uint64_t start = hot->address, end = MIN(hot->address + SPOT_BYTES, routine->start + routine->size);
    for (Site *site = routine->sites; site; site = site->next) {
        if (!site->hits || hot->address - site->address > SPOT_BYTES)
            continue;
        start = MIN(start, site->address);
        site->code_quoted = true;
    }
    quote_code(heat, routine, start, end);
}

static bool can_afford(const Heat *heat, uint64_t bytes)
{
    return heat->code_bytes + bytes <= FREE_CODE_BYTES + heat->samples * CODE_BYTES_PER_SAMPLE;
}

static void quote_hot_code(Heat *heat, Routine *routine)
{
    uint64_t earned = SMALL_FUNCTION_BYTES + routine->self_hits * CODE_BYTES_PER_SAMPLE;
    if (routine->size <= MIN(earned, FUNCTION_BYTES_MAX) && can_afford(heat, routine->size)) {
        routine->code_quoted = true;
        quote_code(heat, routine, routine->start, routine->start + routine->size);
        return;
    }
    for (const Site *site = routine->sites; site && can_afford(heat, 2 * SPOT_BYTES); site = site->next)
        if (!site->code_quoted && has_share(site->hits, INSTRUCTION_SHARE, heat->samples))
            quote_spot(heat, routine, site);
}

static int hotter_first(const void *a, const void *b)
{
    return COMPARE((*(Routine *const *)b)->self_hits, (*(Routine *const *)a)->self_hits);
}

void heat_quote(Heat *heat)
{
    g_ptr_array_sort(heat->recent, hotter_first);
    POINTERS_FOR_EACH(Routine, routine, heat->recent) {
        bool is_hot_now = has_share(routine->recent_hits, RECENT_SHARE, heat->recent_samples);
        if (!routine->source_quoted &&
            (is_hot_now || has_share(routine->total_hits, SOURCE_SHARE, heat->samples)))
            quote_source(routine);
        if (!routine->code_quoted && routine->size &&
            has_share(routine->self_hits, CODE_SHARE, heat->samples))
            quote_hot_code(heat, routine);
        routine->recent_hits = 0;
    }
    g_ptr_array_set_size(heat->recent, 0);
    heat->recent_samples = 0;
}
