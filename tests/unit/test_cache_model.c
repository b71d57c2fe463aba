// The model against arithmetic, and against the plainest simulation there is.
#include "scratch.h"

#include "collect/cache_model/cache_model.h"
#include "collect/converter.h"
#include "recording/recording.h"

enum { LINE = 64, L1_LINES = 48, L2_LINES = 256, L3_LINES = 1536, OPERANDS = 3 };

// Its last level has 96 sets, which is no power of two.
#define LEVELS "3K:3,16K:4,96K:16"
// Nothing is mapped there, and no process has this id.
#define BASE (UINT64_C(1) << 40)
#define PID 0x7ffffff0

typedef struct {
    Scratch *folder;
    Session *session;
    Writer *writer;
    Converter *converter;
    Process *process;
    CacheGeometry geometry;
    CacheModel *model;
    uint32_t load, store, other;
    MissesRecord sums[OPERANDS + 1]; // by frame
    uint64_t unknown;
} Rig;

static uint32_t add_operand(Rig *rig, bool writes)
{
    Id frame = writer_add(rig->writer, RECORD_FRAME, &(FrameRecord){ 0 });
    return cache_model_add_operand(rig->model, (ModelledOperand){ frame, .bytes = 8, .writes = writes });
}

static void set_up(Rig *rig, const void *levels)
{
    *rig = (Rig){ scratch_new(), session_new("miss") };
    rig->session->target = g_strdup("./app");
    rig->writer = writer_create(rig->folder, rig->session, GIB, NULL);
    rig->converter = converter_new(rig->writer, &(ConverterOptions){ 0 });
    rig->process = processes_meet(converter_processes(rig->converter), PID, 1);
    rig->geometry =
        (CacheGeometry){ LINE, .cpus = 2, .last_level_cpus = 2, .tlb_entries = 64, .page_bytes = 4096 };
    g_assert_true(cache_geometry_parse(levels ? levels : LEVELS, &rig->geometry, NULL));
    rig->model = cache_model_new(&rig->geometry, converter_modules(rig->converter));
    rig->load = add_operand(rig, false);
    rig->store = add_operand(rig, true);
    rig->other = add_operand(rig, false);
    cache_model_begin_burst(rig->model, rig->process);
}

static void tear_down(Rig *rig, G_GNUC_UNUSED const void *data)
{
    cache_model_free(rig->model);
    converter_free(rig->converter);
    writer_free(rig->writer);
    session_free(rig->session);
    scratch_free(rig->folder);
}

static void run(Rig *rig, uint32_t tid, TracedAccess access)
{
    cache_model_feed(rig->model, rig->process, tid, 1, &access, 1);
    cache_model_count(rig->model, access.operand, 1);
}

static void sweep(Rig *rig, uint32_t tid, uint32_t operand, uint64_t count, uint64_t stride)
{
    for (uint64_t i = 0; i < count; i++)
        run(rig, tid, (TracedAccess){ BASE + i * stride, operand });
}

static void add_record(const void *record, void *context)
{
    Rig *rig = context;
    const MissesRecord *misses = record;
    MissesRecord *sum = &rig->sums[misses->frame];
    *(misses->traced ? &sum->accesses : &rig->unknown) += misses->accesses;
    for (int level = 0; level < CACHE_LEVELS_MAX; level++) {
        sum->misses[level] += misses->misses[level];
        sum->written_back[level] += misses->written_back[level];
    }
    sum->tlb_misses += misses->tlb_misses;
    sum->unused_bytes += misses->unused_bytes;
    sum->stride = misses->stride;
}

// Operands and their frames have the same numbers.
static const MissesRecord *finish(Rig *rig, uint32_t operand)
{
    cache_model_write(rig->model, 0, true);
    g_assert_true(writer_flush(rig->writer, 1) && writer_save_session(rig->writer, NULL));
    g_autoptr(Recording) recording = recording_open(rig->folder, NULL);
    g_assert_true(recording &&
                  recording_read(recording, RECORD_MISSES, 0, UINT64_MAX, add_record, rig, NULL));
    return &rig->sums[operand];
}

static void assert_levels(const uint64_t found[CACHE_LEVELS_MAX], uint64_t l1, uint64_t l2, uint64_t l3)
{
    g_assert_cmpuint(found[0], ==, l1);
    g_assert_cmpuint(found[1], ==, l2);
    g_assert_cmpuint(found[2], ==, l3);
}

static void test_stream(Rig *rig, G_GNUC_UNUSED const void *data)
{
    enum { LINES = 2 * L2_LINES, PASSES = 3 };
    for (int pass = 0; pass < PASSES; pass++)
        sweep(rig, PID, rig->store, LINES * LINE / 8, 8);
    const MissesRecord *sum = finish(rig, rig->store);
    assert_levels(sum->misses, PASSES * LINES, PASSES * LINES, LINES);
    assert_levels(sum->written_back, PASSES * LINES, PASSES * LINES, LINES);
    g_assert_cmpuint(sum->tlb_misses, ==, LINES * LINE / 4096);
    g_assert_cmpuint(sum->unused_bytes, ==, 0);
    g_assert_cmpint(sum->stride, ==, 8);
}

static void test_column(Rig *rig, G_GNUC_UNUSED const void *data)
{
    enum { ROWS = 200, STRIDE = 4096 + LINE };
    for (int pass = 0; pass < 2; pass++)
        sweep(rig, PID, rig->load, ROWS, STRIDE);
    const MissesRecord *sum = finish(rig, rig->load);
    assert_levels(sum->misses, 2 * ROWS, ROWS, ROWS);
    assert_levels(sum->written_back, 0, 0, 0);
    g_assert_cmpuint(sum->tlb_misses, ==, 2 * ROWS);
    g_assert_cmpuint(sum->unused_bytes, ==, (2 * ROWS - L1_LINES) * (LINE - 8));
    g_assert_cmpint(sum->stride, ==, STRIDE);
}

static void test_threads_share_only_the_last_level(Rig *rig, G_GNUC_UNUSED const void *data)
{
    sweep(rig, PID, rig->other, L1_LINES, LINE);
    sweep(rig, PID + 1, rig->load, L1_LINES, LINE);
    sweep(rig, PID, rig->load, L1_LINES, LINE);
    assert_levels(finish(rig, rig->load)->misses, L1_LINES, L1_LINES, 0);
}

static void test_wide_accesses(Rig *rig, G_GNUC_UNUSED const void *data)
{
    run(rig, PID, (TracedAccess){ BASE + LINE - 4, rig->load });
    run(rig, PID, (TracedAccess){ 2 * BASE + 1, rig->store, 10 * LINE });
    const MissesRecord *straddling = finish(rig, rig->load), *string = &rig->sums[rig->store];
    g_assert_cmpuint(straddling->accesses, ==, 1);
    assert_levels(straddling->misses, 2, 2, 2);
    g_assert_cmpuint(string->accesses, ==, 11);
    assert_levels(string->misses, 11, 11, 11);
}

static void test_scaling(Rig *rig, G_GNUC_UNUSED const void *data)
{
    sweep(rig, PID, rig->load, 800, 8);
    cache_model_count(rig->model, rig->load, 9 * 800);
    run(rig, PID, (TracedAccess){ 2 * BASE, rig->store });
    cache_model_count(rig->model, rig->store, 99999);
    cache_model_count(rig->model, rig->other, 7);
    cache_model_write(rig->model, 0, false);
    cache_model_count(rig->model, rig->load, 10 * 800);

    assert_levels(finish(rig, rig->load)->misses, 2000, 2000, 2000);
    // One traced access says nothing of so many.
    g_assert_cmpuint(rig->sums[rig->store].misses[0], ==, 0);
    g_assert_cmpuint(rig->unknown, ==, 100000 + 7);
}

static void test_a_later_burst_warms_up(Rig *rig, G_GNUC_UNUSED const void *data)
{
    cache_model_begin_burst(rig->model, rig->process);
    sweep(rig, PID, rig->load, 1000, LINE);
    g_assert_cmpuint(finish(rig, rig->load)->accesses, ==, 0);
    g_assert_cmpuint(rig->unknown, ==, 1000);
}

// Leaves the caches as they are.
static void resume_after_a_gap(Rig *rig)
{
    uint64_t warm_up = cache_model_begin_burst(rig->model, rig->process).accesses / 4;
    while (warm_up--)
        cache_model_feed(rig->model, rig->process, PID, 1, &(TracedAccess){ 2 * BASE, rig->other }, 1);
}

static void sweep_lines(Rig *rig, uint32_t operand, uint64_t first, uint64_t end)
{
    for (uint64_t line = first; line < end; line++)
        run(rig, PID, (TracedAccess){ BASE + line * LINE, operand });
}

// Each pass over the array misses every line, though the second is met where the first was left.
static void test_a_stream_misses_what_it_left_before_a_gap(Rig *rig, G_GNUC_UNUSED const void *data)
{
    enum { LINES = 4 * L3_LINES, AGAIN = L3_LINES / 2 };
    sweep_lines(rig, rig->store, 0, LINES);
    resume_after_a_gap(rig);
    sweep_lines(rig, rig->store, LINES - AGAIN, LINES);
    const MissesRecord *sum = finish(rig, rig->store);
    // The jump back is no step of the stream.
    g_assert_cmpuint(sum->misses[2], ==, LINES + AGAIN - 1);
    g_assert_cmpuint(sum->written_back[2], ==, LINES + AGAIN - 1);
}

static void test_a_stream_that_fits_hits_after_a_gap(Rig *rig, G_GNUC_UNUSED const void *data)
{
    sweep_lines(rig, rig->load, 0, L3_LINES / 2);
    resume_after_a_gap(rig);
    sweep_lines(rig, rig->load, 0, L3_LINES / 2);
    assert_levels(finish(rig, rig->load)->misses, L3_LINES, L3_LINES, L3_LINES / 2);
}

// All this process's memory fits the last level, and one pass of ten over the array is traced.
static void test_first_misses_are_not_scaled(Rig *rig, G_GNUC_UNUSED const void *data)
{
    enum { LINES = 2 * L2_LINES };
    sweep(rig, (uint32_t)getpid(), rig->store, LINES, LINE);
    cache_model_count(rig->model, rig->store, 9 * LINES);
    const MissesRecord *sum = finish(rig, rig->store);
    assert_levels(sum->misses, 10 * LINES, 10 * LINES, LINES);
    assert_levels(sum->written_back, 10 * LINES, 10 * LINES, LINES);
}

// A line is in its set if fewer than `ways` others of that set have been used since.
static bool plainly_hits(GArray *history, CacheShape shape, uint64_t line)
{
    uint64_t sets = shape.bytes / LINE / shape.ways, others = 0;
    guint at = history->len;
    while (at > 0 && g_array_index(history, uint64_t, at - 1) != line)
        others += g_array_index(history, uint64_t, --at) % sets == line % sets;
    if (at)
        g_array_remove_index(history, at - 1);
    g_array_append_val(history, line);
    return at && others < shape.ways;
}

static void test_random_accesses(Rig *rig, G_GNUC_UNUSED const void *data)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    GArray *histories[CACHE_LEVELS_MAX];
    uint64_t misses[CACHE_LEVELS_MAX] = { 0 };
    for (int level = 0; level < CACHE_LEVELS_MAX; level++)
        histories[level] = g_array_new(false, false, sizeof(uint64_t));
    for (int i = 0; i < 20000; i++) {
        static const int reaches[] = { L1_LINES, L2_LINES, 2 * L3_LINES };
        uint64_t line = (uint64_t)g_rand_int_range(random, 0, reaches[i % 3]);
        run(rig, PID, (TracedAccess){ BASE + line * LINE, rig->load });
        for (int level = 0;
             level < CACHE_LEVELS_MAX && !plainly_hits(histories[level], rig->geometry.levels[level], line);
             level++)
            misses[level]++;
    }
    assert_levels(finish(rig, rig->load)->misses, misses[0], misses[1], misses[2]);
    g_assert_cmpint(rig->sums[rig->load].stride, ==, 0);
    for (int level = 0; level < CACHE_LEVELS_MAX; level++)
        g_array_unref(histories[level]);
}

static void test_geometry_texts(void)
{
    CacheGeometry geometry = { LINE };
    g_assert_true(cache_geometry_parse(" 32KiB:8, 8M ", &geometry, NULL));
    g_assert_cmpuint(geometry.level_count, ==, 2);
    g_assert_cmpuint(geometry.levels[0].bytes, ==, 32 * KIB);
    g_assert_cmpuint(geometry.levels[1].bytes, ==, 8 * MIB);
    static const char *const wrong[] = { "",          "32K",   "32K,",        "32K:0,1M",   "64:8,1M",
                                         "32K,1M:65", "2M,8M", "1K,2K,4K,8K", "32K:8:64,1M" };
    for (size_t i = 0; i < G_N_ELEMENTS(wrong); i++)
        g_assert_false(cache_geometry_parse(wrong[i], &geometry, NULL));
}

int main(int count, char **words)
{
    g_test_init(&count, &words, NULL);
    g_test_add("/cache_model/stream", Rig, NULL, set_up, test_stream, tear_down);
    g_test_add("/cache_model/column", Rig, NULL, set_up, test_column, tear_down);
    g_test_add("/cache_model/threads", Rig, NULL, set_up, test_threads_share_only_the_last_level, tear_down);
    g_test_add("/cache_model/wide", Rig, NULL, set_up, test_wide_accesses, tear_down);
    g_test_add("/cache_model/scaling", Rig, NULL, set_up, test_scaling, tear_down);
    g_test_add("/cache_model/warm-up", Rig, NULL, set_up, test_a_later_burst_warms_up, tear_down);
    g_test_add("/cache_model/stale", Rig, NULL, set_up, test_a_stream_misses_what_it_left_before_a_gap,
               tear_down);
    g_test_add("/cache_model/kept", Rig, NULL, set_up, test_a_stream_that_fits_hits_after_a_gap, tear_down);
    g_test_add("/cache_model/first", Rig, "3K:3,16K:4,1G:16", set_up, test_first_misses_are_not_scaled,
               tear_down);
    g_test_add("/cache_model/random", Rig, NULL, set_up, test_random_accesses, tear_down);
    g_test_add_func("/cache_model/geometry", test_geometry_texts);
    return g_test_run();
}
