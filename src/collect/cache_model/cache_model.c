#include "collect/cache_model/cache_model.h"

#include "collect/cache_model/huge_pages.h"
#include "collect/cache_model/operand.h"

enum {
    // A program that reads 8 bytes at a time fills the last level in a burst.
    BURST_ACCESSES_PER_LINE = 8,
    BURST_MIN = 1 << 20,
    BURST_MAX = 32 << 20,
    // The caches are as the last burst left them, so the start of the next one only brings them up to date.
    WARM_UP_PARTS = 4,
    // A gap is a part of all that has run so far, until it is so many bursts long.
    GAP_PARTS = 3,
    GAP_BURSTS_MAX = 40,
    PROGRAMS_MAX = 2048,
    // No line and no page has bits from here on.
    SPACE_SHIFT = 50,
};

// What the model keeps of a process.
typedef struct {
    uint64_t space;    // the high bits of its lines
    uint64_t accesses; // that its bursts and gaps so far stand for
    uint64_t warm_up;  // the accesses of that which are still to come
    HugePages huge_pages;
} Program;

typedef struct {
    Core *core;
    uint32_t tid;
    uint32_t fed_in;
} Seat;

struct CacheModel {
    CacheGeometry geometry;
    Writer *writer;
    Objects *objects;
    GArray *operands;     // of Operand
    GHashTable *programs; // by pid
    uint64_t spaces;
    Seat *seats;  // one for each CPU
    Sets *shared; // as many; each serves the seats from its own on
    uint32_t feeds;
    uint64_t resident_bytes; // the most that a process has had
    Counts ignored;
    GRand *random;
};

static void program_free(void *program)
{
    huge_pages_clear(&((Program *)program)->huge_pages);
    g_free(program);
}

CacheModel *cache_model_new(const CacheGeometry *geometry, const Modules *modules)
{
    CacheModel *model = g_new(CacheModel, 1);
    *model = (CacheModel){
        .geometry = *geometry,
        .writer = modules->writer,
        .objects = objects_new(modules),
        .operands = g_array_set_size(g_array_new(false, true, sizeof(Operand)), 1),
        .programs = g_hash_table_new_full(NULL, NULL, NULL, program_free),
        .seats = g_new0(Seat, geometry->cpus),
        .shared = g_new0(Sets, geometry->cpus),
        .random = g_rand_new(),
    };
    return model;
}

void cache_model_free(CacheModel *model)
{
    for (uint32_t i = 0; i < model->geometry.cpus; i++) {
        g_clear_pointer(&model->seats[i].core, core_free);
        g_free(model->shared[i].entries);
    }
    ARRAY_FOR_EACH(Operand, operand, model->operands)
        operand_clear(operand);
    g_rand_free(model->random);
    g_free(model->shared);
    g_free(model->seats);
    g_hash_table_unref(model->programs);
    g_array_unref(model->operands);
    objects_free(model->objects);
    g_free(model);
}

uint32_t cache_model_add_operand(CacheModel *model, ModelledOperand operand)
{
    g_array_append_vals(model->operands, &(Operand){ .is = operand }, 1);
    return model->operands->len - 1;
}

static Program *program_of(CacheModel *model, const Process *process)
{
    Program *program = g_hash_table_lookup(model->programs, GUINT_TO_POINTER(process->pid));
    if (program)
        return program;
    if (g_hash_table_size(model->programs) == PROGRAMS_MAX)
        g_hash_table_remove_all(model->programs);
    program = g_new(Program, 1);
    *program =
        (Program){ (model->spaces++ % PROGRAMS_MAX + 1) << SPACE_SHIFT, .huge_pages = huge_pages_new() };
    g_hash_table_insert(model->programs, GUINT_TO_POINTER(process->pid), program);
    return program;
}

// 1 if the last level can hold all the memory of any process, down to 0 if it can hold at most half.
static double fit_of(const CacheModel *model)
{
    const CacheShape *last = &model->geometry.levels[model->geometry.level_count - 1];
    return model->resident_bytes ? CLAMP(2 - (double)model->resident_bytes / (double)last->bytes, 0, 1) : 0;
}

// Where the last level need not be filled, more and shorter bursts meet more of the program's phases.
// Gaps vary, or a program with a period of its own might always be met in the same phase.
Burst cache_model_begin_burst(CacheModel *model, const Process *process)
{
    const CacheGeometry *geometry = &model->geometry;
    Program *program = program_of(model, process);
    uint64_t lines = geometry->levels[geometry->level_count - 1].bytes / geometry->line_bytes;
    bool is_short = program->accesses && fit_of(model) == 1;
    Burst burst = { is_short ? BURST_MIN : CLAMP(lines * BURST_ACCESSES_PER_LINE, BURST_MIN, BURST_MAX) };
    for (uint32_t i = 0; program->accesses && i < geometry->cpus; i++)
        sets_make_stale(&model->shared[i], UINT64_MAX << SPACE_SHIFT, program->space);
    program->warm_up = program->accesses ? burst.accesses / WARM_UP_PARTS : 0;
    program->accesses += burst.accesses;
    double gap = (double)MIN(program->accesses / GAP_PARTS, burst.accesses * GAP_BURSTS_MAX);
    burst.gap_accesses = (uint64_t)(gap * g_rand_double_range(model->random, 0.5, 1.5));
    program->accesses += burst.gap_accesses;
    return burst;
}

// It counts nothing until the last level holds what it would have held with no gap.
Burst cache_model_begin_lone_burst(CacheModel *model, const Process *process)
{
    Burst burst = cache_model_begin_burst(model, process);
    program_of(model, process)->warm_up = burst.accesses;
    burst.accesses += burst.accesses / WARM_UP_PARTS;
    return burst;
}

// A thread keeps its core until there are more threads than cores. Then the one idle longest gives way.
static Core *core_of(CacheModel *model, uint32_t tid)
{
    const CacheGeometry *geometry = &model->geometry;
    Seat *seat = model->seats;
    for (Seat *other = seat + 1; other < model->seats + geometry->cpus && seat->tid != tid; other++)
        seat = other->tid == tid || other->fed_in < seat->fed_in ? other : seat;
    if (!seat->core) {
        size_t index = (size_t)(seat - model->seats);
        Sets *shared = &model->shared[index - index % geometry->last_level_cpus];
        CacheShape last = geometry->levels[geometry->level_count - 1];
        if (!shared->entries)
            *shared = sets_new(last.bytes / geometry->line_bytes, last.ways);
        seat->core = core_new(geometry, shared);
    }
    seat->tid = tid;
    seat->fed_in = model->feeds;
    return seat->core;
}

typedef struct {
    CacheModel *model;
    const Program *program;
    Core *core;
    DataUse use;
    bool is_warm;
} Feed;

static void find_object(Feed *feed, Operand *operand, uint64_t address)
{
    CacheModel *model = feed->model;
    feed->use.address = address;
    operand->found = objects_find(model->objects, &feed->use);
    operand->found_in = model->feeds;
    uint64_t huge_bytes = huge_pages_at(&feed->program->huge_pages, address);
    operand->page_shift = (uint32_t)__builtin_ctzll(huge_bytes ? huge_bytes : model->geometry.page_bytes);
    if (!operand->portion || operand->portion->object != operand->found.object)
        operand_turn_to(operand, operand->found.object);
}

static Counts *counts_of(Feed *feed, Operand *operand, uint64_t address)
{
    if (!operand->portion)
        find_object(feed, operand, address);
    return feed->is_warm ? &operand->portion->counts : &feed->model->ignored;
}

static Resident *find_or_fetch(Feed *feed, Operand *operand, uint64_t line, uint64_t address)
{
    Resident *victim, *resident = core_search(feed->core, line, &victim);
    if (resident)
        return resident;
    const FoundObject *found = &operand->found;
    if (operand->found_in != feed->model->feeds || address - found->start >= found->end - found->start)
        find_object(feed, operand, address);
    bool streams = operand_vote(operand, (int64_t)(address - operand->last_address));
    uint64_t page = address >> operand->page_shift | feed->program->space;
    core_fetch(feed->core, line, page, victim, streams ? &operand->evictions : NULL,
               counts_of(feed, operand, address));
    return victim;
}

// The bytes lie in one line.
static inline void touch(Feed *feed, Core *core, Operand *operand, uint64_t address, uint64_t bytes,
                         int line_shift)
{
    uint64_t line = address >> line_shift | feed->program->space;
    Resident *resident = core->residents + *core_guess(core, line);
    if (G_UNLIKELY(resident->line != line))
        resident = find_or_fetch(feed, operand, line, address);
    int part_shift = line_shift - __builtin_ctz(LINE_PARTS);
    uint32_t first = (address >> part_shift) % LINE_PARTS,
             last = ((address + bytes - 1) >> part_shift) % LINE_PARTS;
    resident->used_parts |= (2U << last) - (1U << first);
    resident->used_at = ++core->clock;
    if (G_UNLIKELY(operand->is.writes > resident->is_changed))
        core_change(core, resident, counts_of(feed, operand, address));
    operand->last_address = address;
}

static void touch_lines(Feed *feed, Operand *operand, const TracedAccess *access, int line_shift)
{
    uint64_t address = access->address, left = access->bytes ? access->bytes : operand->is.bytes;
    for (uint64_t line_bytes = UINT64_C(1) << line_shift, bytes; left; left -= bytes, address += bytes) {
        bytes = MIN(left, line_bytes - address % line_bytes);
        touch(feed, feed->core, operand, address, bytes, line_shift);
        counts_of(feed, operand, address)->of[COUNT_FURTHER_LINES] += access->bytes && bytes < left;
    }
}

static void run(Feed *feed, const TracedAccess *accesses, size_t count)
{
    Operand *operands = (Operand *)feed->model->operands->data;
    Core *core = feed->core;
    const uint64_t line_bytes = feed->model->geometry.line_bytes, weight = feed->is_warm;
    const int line_shift = __builtin_ctzll(line_bytes);
    for (const TracedAccess *access = accesses; access < accesses + count; access++) {
        Operand *operand = &operands[access->operand];
        uint64_t bytes = operand->is.bytes;
        if (G_LIKELY(!access->bytes && (access->address & (line_bytes - 1)) + bytes <= line_bytes))
            touch(feed, core, operand, access->address, bytes, line_shift);
        else
            touch_lines(feed, operand, access, line_shift);
        operand->traced += weight;
    }
}

void cache_model_feed(CacheModel *model, Process *process, uint32_t tid, uint64_t time_ns,
                      const TracedAccess *accesses, size_t count)
{
    model->feeds++;
    Program *program = program_of(model, process);
    huge_pages_update(&program->huge_pages, tid);
    model->resident_bytes = MAX(model->resident_bytes, program->huge_pages.resident_bytes);
    Feed feed = { model, program, core_of(model, tid), { process, tid, time_ns } };
    size_t cold = MIN(count, program->warm_up);
    program->warm_up -= cold;
    run(&feed, accesses, cold);
    feed.is_warm = true;
    run(&feed, accesses + cold, count - cold);
}

bool cache_model_has_met(const CacheModel *model, uint32_t operand)
{
    const Operand *known = &g_array_index(model->operands, Operand, operand);
    return known->was_traced || known->traced;
}

void cache_model_count(CacheModel *model, uint32_t operand, uint64_t executions)
{
    g_array_index(model->operands, Operand, operand).executions += executions;
}

void cache_model_write(CacheModel *model, uint64_t time_ns, bool is_last)
{
    Writing writing = { model->writer, time_ns, model->geometry.level_count - 1, fit_of(model), is_last };
    ARRAY_FOR_EACH(Operand, operand, model->operands)
        operand_write(operand, &writing);
}
