// Reports of miss and roofline, on records that a real run gives only by chance.
#include "scratch.h"

#include "recording/accesses.h"
#include "recording/caches.h"
#include "recording/writer.h"
#include "tasks/task.h"

// `frame` is the one instruction of the recording, which is in a block.
typedef void Fill(Writer *writer, Id frame);

static Report *report_of(const char *task_name, Fill *fill)
{
    g_autoptr(Scratch) folder = scratch_new();
    g_autoptr(Session) session = session_new(task_name);
    session->target = g_strdup("./app");
    session->end_cause = g_strdup("workload exited");
    session_add_event(session, (SessionEvent){ (char *)"cpu-clock", EVENT_MEASURES_NS, true, true });
    access_origin_save((AccessOrigin){ ACCESSES_DECODED }, session->details);
    const CacheGeometry caches = { .line_bytes = 64,
                                   .cpus = 1,
                                   .last_level_cpus = 1,
                                   .tlb_entries = 2048,
                                   .page_bytes = 4096,
                                   .level_count = 2,
                                   .levels = { { 32 * KIB, 8 }, { MIB, 16 } } };
    cache_geometry_save(&caches, session->details);

    g_autoptr(Writer) writer = writer_create(folder, session, GIB, NULL);
    Id symbol =
        writer_add(writer, RECORD_SYMBOL, &(SymbolRecord){ .name = writer_text(writer, "main"), .size = 1 });
    Id frame = writer_add(writer, RECORD_FRAME, &(FrameRecord){ symbol });
    writer_add(writer, RECORD_BLOCK, &(BlockRecord){ frame, frame, 1 });
    fill(writer, frame);
    g_assert_true(writer_flush(writer, NS_PER_S) && writer_save_session(writer, NULL));

    const Task *task = task_find(task_name);
    g_autoptr(GPtrArray) groups = task_params(task, ARGS_OF_REPORT, NULL);
    g_autoptr(Args) args = args_parse(groups, ARGS_OF_REPORT, (char *[]){ NULL }, NULL);
    g_autoptr(Recording) recording = recording_open(folder, NULL);
    GError *error = NULL;
    Report *report = task_report(task, recording, args, false, &error);
    g_assert_no_error(error);
    return report;
}

static void add_misses(Writer *writer, Id frame, const char *mapping, uint64_t in_l1, uint64_t in_last)
{
    Id object = writer_add(writer, RECORD_OBJECT,
                           &(ObjectRecord){ .kind = OBJECT_MAPPING, .name = writer_text(writer, mapping) });
    writer_add(writer, RECORD_MISSES, &(MissesRecord){ 0, frame, 0, object, 100, 100, { in_l1, in_last } });
}

static void hit_and_then_miss(Writer *writer, Id frame)
{
    add_misses(writer, frame, "hit", 0, 0);
    add_misses(writer, frame, "missed", 5, 0);
}

static void test_few_misses_name_their_data(void)
{
    g_autoptr(Report) report = report_of("miss", hit_and_then_miss);
    g_assert_cmpstr(table_cell(report_find_table(report, "lines"), 0, "object").text, ==, "missed");
}

static void miss_a_little(Writer *writer, Id frame)
{
    add_misses(writer, frame, "missed", 50, 1);
}

static void test_few_misses_blame_no_line(void)
{
    g_autoptr(Report) report = report_of("miss", miss_a_little);
    g_assert_cmpstr(report->summary, ==,
                    "In the model, no line has many LLC misses, and 50.0% of the accesses miss L1.");
}

static void sample_an_unknown_kind(Writer *writer, Id frame)
{
    Id label = writer_text(writer, "solve");
    writer_add(writer, RECORD_MARKED, &(MarkedRecord){ .label = label, .calls = 1, .cpu_ns = NS_PER_S });
    writer_add(writer, RECORD_BLOCK_TIME, &(BlockTimeRecord){ 0, NS_PER_MS, 0, frame, INT32_MAX, label });
}

static void test_an_unknown_kind_of_time_is_left_out(void)
{
    g_autoptr(Report) report = report_of("roofline", sample_an_unknown_kind);
    const Table *regions = report_find_table(report, "regions");
    g_assert_cmpfloat(table_cell(regions, 0, "time_s").number, ==, 1);
    g_assert_cmpfloat(table_cell(regions, 0, "samples").number, ==, 0);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/miss/few-misses-name-their-data", test_few_misses_name_their_data);
    g_test_add_func("/miss/few-misses-blame-no-line", test_few_misses_blame_no_line);
    g_test_add_func("/roofline/unknown-kind-of-time", test_an_unknown_kind_of_time_is_left_out);
    return g_test_run();
}
