#include "tasks/run/loops.h"

#include "recording/caches.h"
#include "tasks/c_library.h"
#include "tasks/profile/place.h"
#include "tasks/profile/profile.h"
#include "tasks/roofline/loop_bodies.h"
#include "tasks/target.h"

#define HOT_SHARE 0.02
enum { STRETCH_BYTES = 1 << 20 };

static const char cache_key[] = "last_level_bytes";

typedef struct {
    WorkRecord work; // of one turn
    double weight;
    uint64_t samples;
    Tally hottest;  // of its frames
    IntMap touched; // how many of its sampled accesses fell in each stretch of memory
    double touched_once, touched_twice;
} Loop;

typedef struct {
    const Profile *profile;
    GArray *loops;        // of Loop
    IntMap loop_of_frame; // 1 more than an index
} Survey;

static Plan *loops_plan(const Args *args, const Machine *machine, GError **error)
{
    Plan *plan = target_plan(args, machine, error);
    CacheGeometry caches = cache_geometry_of_machine(machine);
    if (plan && !caches.is_assumed)
        json_object_set_new(plan->details, cache_key,
                            json_integer((json_int_t)caches.levels[caches.level_count - 1].bytes));
    return plan;
}

static void place_frames(Survey *survey, const GArray *frames, const LoopBodies *bodies)
{
    g_auto(IntMap) numbers = { 0 };
    ARRAY_FOR_EACH(const Tally, tally, frames) {
        const LoopBody *body = loop_body_of_frame(bodies, (Id)tally->id);
        if (!body)
            continue;
        Loop *loop = int_map_element(&numbers, (uintptr_t)body, survey->loops, &(Loop){ body->work });
        int_map_set(&survey->loop_of_frame, tally->id, int_map_get(&numbers, (uintptr_t)body));
        loop->weight += tally->weight;
        loop->samples += tally->samples;
        loop->hottest = tally->weight > loop->hottest.weight ? *tally : loop->hottest;
    }
}

static void find_loops(Survey *survey)
{
    const Profile *profile = survey->profile;
    const Recording *recording = profile->recording;
    g_auto(Tallies) frames = tallies_new(), symbols = tallies_new();
    g_auto(IntMap) hot = { 0 };
    ARRAY_FOR_EACH(const Tally, stack, profile->stacks.all) {
        Id frame = recording_stack(recording, (Id)stack->id)->frame;
        Id symbol = recording_frame(recording, frame)->symbol;
        if (module_of_stack(recording, (Id)stack->id)->kind != MODULE_FILE)
            continue;
        tallies_add(&frames, frame, stack->weight, stack->samples);
        if (tallies_add(&symbols, symbol, stack->weight, 0)->weight >= HOT_SHARE * profile->weight)
            int_map_set(&hot, symbol, true);
    }
    g_autoptr(LoopBodies) bodies = loop_bodies_find(recording, &hot, false, 0);
    place_frames(survey, frames.all, bodies);
}

static void take_access(const void *record, void *context)
{
    const AccessRecord *access = record;
    Survey *survey = context;
    Id frame = recording_stack(survey->profile->recording, access->sample.stack)->frame;
    uint64_t number = int_map_get(&survey->loop_of_frame, frame);
    if (!number || !access->address || !filter_takes(&survey->profile->filter, &access->sample))
        return;
    Loop *loop = &g_array_index(survey->loops, Loop, number - 1);
    uint64_t stretch = access->address / STRETCH_BYTES, times = int_map_get(&loop->touched, stretch) + 1;
    int_map_set(&loop->touched, stretch, times);
    loop->touched_once += (times == 1) - (times == 2);
    loop->touched_twice += (times == 2) - (times == 3);
}

// Where most stretches were met only once, many were never met. This is Chao's estimate of all.
static Cell cell_reach(const Loop *loop)
{
    double unmet = loop->touched_once * (loop->touched_once - 1) / (2 * (loop->touched_twice + 1));
    return loop->touched.count ? cell_number(round((double)loop->touched.count + unmet) * STRETCH_BYTES)
                               : cell_missing();
}

static Cell cell_place(const Profile *profile, Id frame, Report *report)
{
    Level level = level_to_change(profile->recording, functions_of_frame(profile->functions, frame));
    return cell_text(level_describe(profile->recording, level, report));
}

static int heavier_first(const void *a, const void *b)
{
    return COMPARE(((const Loop *)b)->weight, ((const Loop *)a)->weight);
}

static void add_loops_table(const Survey *survey, Report *report)
{
    // clang-format off
    static const Column columns[] = {
        { "share", "Share", UNIT_RATIO, METHOD_SAMPLED, .meaning = "Of the CPU time, without the loops inside it." },
        { "samples", "Samples", UNIT_COUNT, METHOD_SAMPLED, .detail = true },
        { "where", "Loop", UNIT_TEXT, .key = true, .meaning = "Its hottest line." },
        { "vector_share", "In vectors", UNIT_RATIO, METHOD_MODELLED,
          .meaning = "Of the floating-point operations in its machine code." },
        { "flops_per_instruction", "FLOPs an instruction", UNIT_FACTOR, METHOD_MODELLED,
          .meaning = "If each of its instructions runs once a turn." },
        { "intensity", "FLOPs a byte", UNIT_FACTOR, METHOD_MODELLED, .meaning = "Over the bytes that they load and store." },
        { "reach_bytes", "Reaches", UNIT_BYTES, METHOD_SAMPLED,
          .meaning = "The stretches of 1 MiB that its sampled accesses fell in, and an estimate of those that they missed." },
        { 0 },
    };
    // clang-format on
    Table *table = report_add_table(report, "loops", "Hot loops", VIEW_TABLE, columns);
    table->meaning = "From their machine code, and not from counts: 'sonde roofline' has those.";
    const Profile *profile = survey->profile;
    ARRAY_FOR_EACH(const Loop, loop, survey->loops) {
        const WorkRecord *work = &loop->work;
        double flops = (double)(work->double_flops + work->single_flops + work->half_flops);
        if (loop->weight >= HOT_SHARE * profile->weight)
            TABLE_ADD_ROW(table, profile_share(profile, loop->weight), cell_count(loop->samples),
                          cell_place(profile, (Id)loop->hottest.id, report),
                          cell_number((double)(work->flops_128 + work->flops_256 + work->flops_512) / flops),
                          cell_number(flops / (double)work->instructions),
                          cell_number(flops / (double)(work->loaded_bytes + work->stored_bytes)),
                          cell_reach(loop));
    }
}

// The innermost caller that has a line and is not the C library's; 0 if there is none.
static Id own_caller(const Profile *profile, Id stack)
{
    const Recording *recording = profile->recording;
    for (; stack; stack = recording_stack(recording, stack)->parent) {
        const ModuleRecord *module = module_of_stack(recording, stack);
        const char *path = recording_text(recording, module->path);
        if (module->kind == MODULE_FILE && path && !is_c_library(path) &&
            profile_innermost(profile, stack).line)
            return recording_stack(recording, stack)->frame;
    }
    return 0;
}

static void add_kernel_place(const Profile *profile, Report *report)
{
    g_auto(Tallies) callers = tallies_new();
    double all = 0;
    ARRAY_FOR_EACH(const Tally, stack, profile->stacks.all) {
        if (module_of_stack(profile->recording, (Id)stack->id)->kind != MODULE_KERNEL)
            continue;
        tallies_add(&callers, own_caller(profile, (Id)stack->id), stack->weight, 0);
        all += stack->weight;
    }
    tallies_sort(&callers);
    const Tally *top = callers.all->len ? &g_array_index(callers.all, Tally, 0) : NULL;
    if (!top || !top->id || top->weight < all / 3)
        return;
    report_add_fact(report, FACT_CONTEXT, (Column){ "kernel_place", "Enters the kernel", UNIT_TEXT },
                    cell_place(profile, (Id)top->id, report));
}

static void loop_clear(void *loop)
{
    int_map_clear(&((Loop *)loop)->touched);
}

static bool loops_report(const Query *query, Report *report, GError **error)
{
    g_autoptr(Profile) profile = query->extent == EXTENT_BRIEF ? NULL : profile_new(query, 0, error);
    if (!profile)
        return query->extent == EXTENT_BRIEF;
    g_autoptr(GArray) loops = g_array_new(false, false, sizeof(Loop));
    g_array_set_clear_func(loops, loop_clear);
    Survey survey = { profile, loops };
    find_loops(&survey);
    bool is_read = recording_read(query->recording, RECORD_ACCESS, query->from_ns, query->to_ns, take_access,
                                  &survey, error);
    int_map_clear(&survey.loop_of_frame);
    g_array_sort(loops, heavier_first);
    add_loops_table(&survey, report);
    add_kernel_place(profile, report);
    const json_t *cache = json_object_get(query->recording->session->details, cache_key);
    report_add_fact(report, FACT_CONTEXT, (Column){ cache_key, "Last-level cache", UNIT_BYTES },
                    cell_number(cache ? json_number_value(cache) : NAN));
    return is_read;
}

const Task loops_task = {
    .name = "code",
    .title = "Code",
    .groups = (const ParamGroup *const[]){ &target_params, &time_params, NULL },
    .plan = loops_plan,
    .report = loops_report,
};
