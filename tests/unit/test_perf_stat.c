#include "scratch.h"

#include "collect/perf_stat/import.h"
#include "recording/readings.h"

#include <math.h>

static Recording *import_text(const char *text, GError **error)
{
    g_autoptr(Scratch) folder = scratch_new();
    g_autoptr(FILE) file = fmemopen((char *)text, strlen(text), "r");
    return import_perf_stat(file, "in", &(ImportOptions){ folder, "counters" }, "zen4", error)
               ? recording_open(folder, error)
               : NULL;
}

// Each series as NAME[@CPU][(INSTANCE)]=VALUE[~COVERAGE], and a bar where the group changes.
static void describe(const Readings *readings, void *text)
{
    const Recording *recording = readings->recording;
    for (Id id = 1; id < recording_id_limit(recording, RECORD_SERIES); id++) {
        const SeriesRecord *series = recording_series(recording, id);
        const SeriesSum *sum = &readings->sums[id];
        if (id > 1)
            g_string_append(text, series->group == series[-1].group ? " " : " | ");
        g_string_append(text, recording_text(recording, series->name));
        if (series->cpu != SERIES_CPU_NONE)
            g_string_append_printf(text, "@%u", series->cpu);
        if (series->instance)
            g_string_append_printf(text, "(%s)", recording_text(recording, series->instance));
        double value = readings_value(readings, id);
        g_string_append_printf(text, isnan(value) ? "=?" : "=%.2f", value);
        if (g_str_has_suffix(((GString *)text)->str, ".00"))
            g_string_truncate(text, ((GString *)text)->len - 3);
        if (sum->running_ns < sum->enabled_ns)
            g_string_append_printf(text, "~%g", 100.0 * (double)sum->running_ns / (double)sum->enabled_ns);
    }
    g_string_append_printf(text, " in %.9g;", seconds_of(readings->span_ns));
}

static void assert_totals(const char *text, const char *expected)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Recording) recording = import_text(text, &error);
    g_assert_no_error(error);
    g_autoptr(Readings) readings = readings_sum(recording, 0, UINT64_MAX, NULL);
    g_autoptr(GString) found = g_string_new(NULL);
    describe(readings, found);
    g_assert_cmpstr(found->str, ==, expected);
}

static void assert_windows(const char *text, const char *expected)
{
    g_autoptr(Recording) recording = import_text(text, NULL);
    g_autoptr(GString) found = g_string_new(NULL);
    g_assert_true(
        readings_by_window(recording, 0, UINT64_MAX, recording->session->poll_ns, describe, found, NULL));
    g_assert_cmpstr(found->str, ==, expected);
}

static void assert_noted(const char *text, const char *part)
{
    g_autoptr(Recording) recording = import_text(text, NULL);
    g_assert_cmpuint(recording_id_limit(recording, RECORD_NOTE), ==, 2);
    g_assert_nonnull(strstr(recording_text(recording, recording_note(recording, 1)->text), part));
}

static void assert_refused(const char *text, const char *part)
{
    g_autoptr(GError) error = NULL;
    g_assert_null(import_text(text, &error));
    if (!strstr(error->message, part))
        g_assert_cmpstr(error->message, ==, part);
}

static char *replace(const char *text, const char *old, const char *new)
{
    g_auto(GStrv) parts = g_strsplit(text, old, -1);
    return g_strjoinv(new, parts);
}

static void test_dialects(void)
{
    // ^ is the separator, and * the decimal mark.
    static const char form[] = "# started on Mon Jan  4 14:03:11 2027\n\n"
                               "1250*38^msec^task-clock^4*45%^1250380000^100*00^0*770^CPUs utilized\n"
                               "7^^cpu/event=0xc2,umask=1/u^0*00%^330000^33*00^^\n"
                               "3922227771^^cycles:u^12*50%^330000^33*00^3*137^GHz\n"
                               "^^^^^0*30^stalled cycles per insn\n"
                               "<not counted>^^branches^0*00%^0^0*00^^\n"
                               "1500000000^ns^duration_time^0*00%^1500000000^100*00^^\n";
    static const char *const separators[] = { ",", ";", "\t", " ", "|", ":", "::", ", ", " | ", "@", "X" };
    for (size_t i = 0; i < 4 * G_N_ELEMENTS(separators); i++) {
        g_autofree char *separated = replace(form, "^", separators[i / 4]);
        g_autofree char *marked = replace(separated, "*", i & 1 ? "," : ".");
        g_autofree char *ended = replace(marked, "\n", i & 2 ? "\r\n" : "\n");
        g_autofree char *text = g_strconcat(i & 2 ? "\xef\xbb\xbf" : "", ended, NULL);
        g_test_message("%s", separators[i / 4]);
        assert_totals(text, "task-clock=1250380000 | cpu/event=0xc2,umask=1/u=7~33 cycles:u=3922227771~33 | "
                            "branches=? | duration_time=1500000000 in 1.5;");
    }
}

static void test_places(void)
{
    assert_totals(
        "CPU0,5,,a,10,100.00,,\nCPU12,6,,a,11,100.00,,\nCPU0,7,,b,10,100.00,,\nCPU12,8,,b,11,100.00,,\n",
        "a@0=5 a@12=6 b@0=7 b@12=8 in 0;");
    assert_totals(
        "S0,2,45,,a,10,100.00\nS1,2,6,96,msec,a,10,100,00\nS1,0,<not counted>,ns,duration_time,0,100.00\n",
        "a(S0)=45 a(S1)=6960000 in 0;");
    assert_totals("S0-D0-C1,2,1,,a,10,100.00\nS0-D0-C1,2,,,,,,0.5,insn per cycle\nS0-D0-C2,3,,a,10,100.00\n"
                  "N1,8,4,,a,10,100.00\nS0-D0-L3-ID8,16,5,,a,10,100.00\nS0-D0-CLS4,4,6,,a,10,100.00\n",
                  "a(S0-D0-C1)=1 a(S0-D0-C2)=3 a(N1)=4 a(S0-D0-L3-ID8)=5 a(S0-D0-CLS4)=6 in 0;");
    assert_totals(
        "kworker/0:1-events-31,5,,a,10,100.00\nx,-1 y-32,6,,a,10,100.00\nidle-33,<not counted>,,a,0,100.00\n",
        "a(kworker/0:1-events-31)=5 a(x,-1 y-32)=6 a(idle-33)=0 in 0;");
    assert_totals(
        "1.00,MiB,cas_count_read [uncore_imc_0],10,100.00\n0.50,MiB,cas_count_read [uncore_imc_1],10,100.00\n"
        "12.25,Joules,power/energy-pkg/,20,100.00\n",
        "cas_count_read(uncore_imc_0)=16384 cas_count_read(uncore_imc_1)=8192 | power/energy-pkg/=12.25 in "
        "0;");
}

// As perf 7.2 prints them.
static void test_newer_perf(void)
{
    assert_totals("CPU0,8,,cs,0.00%,11670452,100.00,0.0,cs/sec  cs_per_second\n"
                  "CPU0,11671137,,tool/duration_time/,0.00%,2,100.00,,\n",
                  "cs@0=8 | tool/duration_time/@0=11671137 in 0.011671137;");
}

static void test_cgroups(void)
{
    assert_totals("5,,cpu/a=1,b=2/,web/a,1.00%,10,100.00\n6,,cpu/a=1,b=2/,web/ab,1.00%,10,100.00\n",
                  "cpu/a=1,b=2/(web/a)=5 cpu/a=1,b=2/(web/ab)=6 in 0;");
    static const char nested[] = "5,,a,web/a,10,100.00\n9,,a,/,10,100.00\n";
    assert_totals(nested, "a(/)=9 in 0;");
    assert_noted(nested, "web/a is left out");
}

static void test_groups(void)
{
    assert_totals("100,,cycles,500,50.00\n30,,stalls,500,50.00\n110,,cycles,499,49.00\n7,,misses,499,49.00\n",
                  "cycles=100~50 stalls=30~50 | cycles=110~49 misses=7~49 in 0;");
    assert_totals("count,unit,event\n100,,cycles\n30,,\"cpu/a=1,b=2/\"\n110,,cycles\n1,234,567,,misses",
                  "cycles=100 cpu/a=1,b=2/=30 | cycles=110 misses=1234567 in 0;");
    assert_totals("2,5;msec;task-clock\n3,9E+09;;cycles\n", "task-clock=2500000 cycles=3900000000 in 0;");
    assert_totals("2.000000,,task-clock\n7,,cpu-clock\n", "task-clock=2000000 cpu-clock=7 in 0;");
    assert_totals("800,,rare,4000,0.00\n", "rare=800~0.5 in 0;");
}

static void test_missing(void)
{
    g_autoptr(Recording) recording =
        import_text("<not supported>,,a,0,100.00,,\n<not counted>,,b,0,100.00,,\n"
                    "<not counted>,,c,0,0.00,,\n5,,c,10,100.00,,\n",
                    NULL);
    g_autofree char *details = json_dumps(recording->session->details, JSON_SORT_KEYS);
    g_assert_cmpstr(details, ==,
                    "{\"cpu_model\": \"zen4\", \"missing\": {\"a\": \"perf found it not supported\", "
                    "\"b\": \"perf did not count it\"}}");
    g_autoptr(Readings) readings = readings_sum(recording, 0, UINT64_MAX, NULL);
    for (Id id = 1; id <= 4; id++)
        g_assert_cmpuint(readings->sums[id].count, ==, id == 4);
}

static void test_intervals(void)
{
    static const char text[] =
        "     0.100200000,10,,a,100000,100.00,,\n     0.100200000,4,,b,100000,100.00,,\n"
        "     0.200500000,<not counted>,,a,0,100.00,,\n     0.200500000,<not counted>,,b,0,100.00,,\n"
        "     0.300900000,20,,a,100000,100.00,,\n     0.300900000,<not counted>,,b,0,0.00,,\n"
        "     0.350000000,30,,a,200000,100.00,,\n     0.350000000,8,,b,200000,100.00,,\n"
        "         summary,60,,a,400000,100.00,,\n60,,a,400000,100.00,,\n";
    assert_windows(text, "a=10 b=4 in 0.1002;a=0 b=0 in 0.1003;a=20 b=?~0 in 0.1004;a=30 b=8 in 0.0491;");
    assert_totals(text, "a=60 b=16~75 in 0.35;");
}

static void test_cut_ends(void)
{
    static const char headless[] =
        "500.0,9,,a,10,100.00\n501.0,1,,a,10,100.00\n502.0,2,,a,10,100.00\n502.5,7,,a";
    assert_totals(headless, "a=3 in 2;");
    assert_totals("1.0,<not counted>,,a,0,100.00\n2.0,5,,a,10,100.00\n", "a=5 in 1;");
}

static void test_foreign_lines(void)
{
    static const char text[] = "1,2,3\n2027-01-04,12,,x\nready in 3.5 s\n7,,stray\n"
                               "1.0;5;;a;10;100.00\nworking\n9,,a\n2.0;6;;a;10;100.00\n";
    assert_totals(text, "a=11 in 2;");
    assert_noted(text, "from line 1 on");
    assert_noted("# started on Monday\n1,,a,10,100.00\n# started on Tuesday\n1,,b,10,100.00\n",
                 "several runs");
    assert_noted("1,,a\n1000000000,ns,duration_time\n2,,a\n2000000000,ns,duration_time\n", "several runs");
}

static void test_refusals(void)
{
    assert_refused("hello\n", "has no counts");
    assert_refused("5;;a\n1,234;;cycles\n", "in:2: the count of cycles may have a decimal mark");
    assert_refused("2.0,5,,a,10,100.00\n1.0,5,,a,10,100.00\n", "in:2: the time goes back");
    assert_refused(" Performance counter stats for 'true':\n\n 51      page-faults\n", "run it with -x,");
    assert_refused("{\"counter-value\" : \"1.0\"}\n", "JSON");
    assert_refused("1e99,,a\n", "too large");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_set_nonfatal_assertions();
    g_test_add_func("/perf-stat/dialects", test_dialects);
    g_test_add_func("/perf-stat/places", test_places);
    g_test_add_func("/perf-stat/newer-perf", test_newer_perf);
    g_test_add_func("/perf-stat/cgroups", test_cgroups);
    g_test_add_func("/perf-stat/groups", test_groups);
    g_test_add_func("/perf-stat/missing", test_missing);
    g_test_add_func("/perf-stat/intervals", test_intervals);
    g_test_add_func("/perf-stat/cut-ends", test_cut_ends);
    g_test_add_func("/perf-stat/foreign-lines", test_foreign_lines);
    g_test_add_func("/perf-stat/refusals", test_refusals);
    return g_test_run();
}
