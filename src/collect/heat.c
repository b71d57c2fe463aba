#include "collect/heat.h"

// Hot is a share of all samples, or a larger one of the latest: a short phase of a long run matters too.
#define SOURCE_SHARE 0.002
#define CODE_SHARE 0.005
#define INSTRUCTION_SHARE 0.001
#define RECENT_SHARE 0.05

enum {
    HITS_MIN = 3,
    // Code would outweigh the samples. A large function must earn its bytes, and until then gives its hot
    // spots.
    SMALL_FUNCTION_BYTES = 1024,
    BYTES_PER_HIT = 2,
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

static void quote_code(const Routine *routine, uint64_t start, uint64_t end)
{
    Writer *writer = routine->module->writer;
    const uint8_t *code = binary_code(routine->module->file.binary, start, end - start);
    if (!code)
        return;
    Id bytes = writer_bytes(writer, code, end - start);
    writer_add(writer, RECORD_CODE, &(CodeRecord){ routine->symbol, start - routine->start, bytes });
}

// Instructions vary in length, so a piece of code can start only where a sample has shown one to.
static void quote_spot(const Routine *routine, const Site *hot)
{
    uint64_t start = hot->address, end = MIN(hot->address + SPOT_BYTES, routine->start + routine->size);
    for (Site *site = routine->sites; site; site = site->next) {
        if (!site->hits || hot->address - site->address > SPOT_BYTES)
            continue;
        start = MIN(start, site->address);
        site->code_quoted = true;
    }
    quote_code(routine, start, end);
}

static void quote_hot_code(const Heat *heat, Routine *routine)
{
    if (routine->size <= MIN(SMALL_FUNCTION_BYTES + routine->self_hits * BYTES_PER_HIT, FUNCTION_BYTES_MAX)) {
        routine->code_quoted = true;
        quote_code(routine, routine->start, routine->start + routine->size);
        return;
    }
    for (const Site *site = routine->sites; site; site = site->next)
        if (!site->code_quoted && has_share(site->hits, INSTRUCTION_SHARE, heat->samples))
            quote_spot(routine, site);
}

void heat_quote(Heat *heat)
{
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
