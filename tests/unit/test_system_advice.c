// Each rule of `sonde system`, on figures that should raise it and on near ones that should not.
#include "report/advice.h"

enum { FIGURES_MAX = 12 };

typedef struct {
    const char *id;
    const char *table;   // that holds the figures, or NULL if they are facts
    const char *figures; // of a second's recording
    const char *changes; // any one of which makes them healthy
} Case;

// clang-format off
static const Case cases[] = {
    { "out-of-memory", "memory", "oom_kills=1", "oom_kills=0 oom_kills=nan" },
    { "swapping", "memory", "swap_in_bytes_per_s=2e6 swap_out_bytes_per_s=2e6", "swap_in_bytes_per_s=0 swap_out_bytes_per_s=0" },
    { "memory-pressure", NULL, "memory_stalled_share=0.2", "memory_stalled_share=0.05 elapsed_s=0.1" },
    { "near-memory-limit", "limits", "peak_memory_bytes=95e6 memory_limit_bytes=1e8", "peak_memory_bytes=8e7 memory_limit_bytes=nan" },
    { "cpu-throttled", "limits", "throttled_share=0.2 quota_cpus=1 throttled_s=0.1", "throttled_share=0.05" },
    { "oversubscribed", NULL, "shows_all_cpus=1 busy_share=0.8 stolen_share=0.15 runnable_threads=8 cpu_count=4",
      "shows_all_cpus=0 stolen_share=0 runnable_threads=5" },
    { "stolen-time", NULL, "stolen_share=0.2", "stolen_share=0.05" },
    { "one-busy-thread", "threads", "shows_all_cpus=1 name=1 pid=7 tid=7 cpu_share=0.99 cpu_count=4 busy_share=0.26",
      "shows_all_cpus=0 tid=nan cpu_share=0.5 cpu_count=1 busy_share=0.5" },
    { "mostly-waiting", NULL, "is_program=1 cpu_s=0.1 runnable_s=0 ended_cpu_s=0", "is_program=0 cpu_s=0.5 runnable_s=0.5 ended_cpu_s=0.1" },
    { "mostly-waiting", NULL, "is_program=1 cpu_s=0", "is_program=0 cpu_s=nan" },
    { "many-page-faults", "processes", "command=1 pid=7 threads=1 cpu_s=1 cpu_share=1 system_s=0.7 faults=3e5",
      "faults=5e4 system_s=0.1 threads=nan" },
    { "mostly-kernel", "processes", "command=1 pid=7 peak_resident_bytes=1e6 cpu_s=1 cpu_share=1 system_s=0.7 faults=10",
      "faults=3e5 system_s=0.5 peak_resident_bytes=nan" },
    { "short-lived-processes", NULL, "forks_per_s=500 ended_children_cpu_s=0.8 cpu_s=1", "forks_per_s=20 cpu_s=2" },
    { "interrupt-load", "cpus", "cpu=0 interrupts_share=0.4", "interrupts_share=0.2" },
    { "disk-saturated", "disks", "disk=1 busy_share=0.99 queue_depth=32 latency_s=0.01", "busy_share=0.5 queue_depth=1 latency_s=1e-4" },
    { "serial-io", "disks", "disk=1 busy_share=0.8 queue_depth=0.8 request_bytes=4096 requests_per_s=5000",
      "busy_share=0.2 queue_depth=4 request_bytes=1e6 requests_per_s=20" },
    { "disk-errors", "disks", "disk=1 errors=1 requests_per_s=5", "errors=0 errors=nan requests_per_s=0" },
    { "link-saturated", "links", "link=1 used_share=0.9 received_bytes_per_s=1e8 sent_bytes_per_s=1e6", "used_share=0.5 used_share=nan" },
    { "packet-loss", "links", "link=1 errors=0 drops=30 received_packets_per_s=10 sent_packets_per_s=10",
      "drops=5 received_packets_per_s=1e5 elapsed_s=60" },
    { "packet-loss", "links", "link=1 errors=30 drops=0 received_packets_per_s=10 sent_packets_per_s=10 elapsed_s=60", "errors=5" },
    { "tcp-resends", "protocols", "resent_share=0.05 segments_per_s=1e4", "resent_share=0.01 segments_per_s=100" },
    { "listen-overflow", "protocols", "listen_drops=1", "listen_drops=0" },
    { "udp-overflow", "protocols", "udp_drops=50", "udp_drops=2" },
    { "small-pages", "memory", "huge_pages_off=1 peak_resident_bytes=8e9 anonymous_bytes=9e9 huge_bytes=0",
      "huge_pages_off=0 peak_resident_bytes=1e9 huge_bytes=5e9" },
    { "numa-balancing", "memory", "numa_migrated_bytes_per_s=1e8", "numa_migrated_bytes_per_s=1e6" },
};
// clang-format on

// Of two figures with one name, the first counts.
static void check(const Case *rule, const char *change)
{
    g_autofree char *text = g_strjoin(" ", change ? change : "unused=0", rule->figures, "elapsed_s=1", NULL);
    g_auto(GStrv) words = g_strsplit_set(text, " =", -1);
    g_autoptr(Report) report = report_new("system", "System");
    Column columns[FIGURES_MAX + 1] = { 0 };
    Cell cells[FIGURES_MAX];
    guint count = g_strv_length(words) / 2;
    g_assert_cmpuint(count, <=, FIGURES_MAX);
    for (size_t i = 0; i < count; i++) {
        columns[i] = (Column){ words[2 * i], "", UNIT_FACTOR };
        cells[i] = cell_number(g_ascii_strtod(words[2 * i + 1], NULL));
        if (!rule->table)
            report_add_fact(report, FACT_HEADLINE, columns[i], cells[i]);
    }
    if (rule->table)
        table_add_row(report_add_table(report, rule->table, "", VIEW_TABLE, columns), cells, count);
    g_assert_true(advice_apply(report, NULL));

    bool is_raised = false;
    ARRAY_FOR_EACH(const Finding, finding, report->findings)
        is_raised |= g_str_equal(finding->id, rule->id);
    if (is_raised == (change != NULL)) {
        g_test_message("%s is %s by %s", rule->id, is_raised ? "raised" : "not raised", text);
        g_test_fail();
    }
}

static void test_rules(void)
{
    for (const Case *rule = cases; rule < cases + G_N_ELEMENTS(cases); rule++) {
        check(rule, NULL);
        g_auto(GStrv) changes = g_strsplit(rule->changes, " ", -1);
        for (char **change = changes; *change; change++)
            check(rule, *change);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/system_advice/rules", test_rules);
    return g_test_run();
}
