// long_recording FOLDER CPUS SECONDS: a recording of counters at 1 s intervals, on two packages.
//
// In second s, the counters of CPU c run half of the time, and see (1 + c % 4) * (1e9 + s) cycles and twice
// as many instructions.
#include "metrics/grouping.h"
#include "recording/writer.h"

#include <stdlib.h>

static const char config[] =
    "metrics: { core: { ipc: instructions / cycles, cycle_count: { formula: cycles, unit: count } } }";

static Session *session_of(int cpus)
{
    Session *session = session_new("counters");
    session->target = g_strdup(TARGET_SYSTEM_NAME);
    session->interval_ns = session->poll_ns = NS_PER_S;
    g_autoptr(Topology) topology = g_array_new(false, false, sizeof(CpuPlace));
    for (int cpu = 0; cpu < cpus; cpu++) {
        int package = cpu * 2 / cpus;
        g_array_append_vals(topology, &(CpuPlace){ cpu, cpu, cpu / 2, package, package, package }, 1);
    }
    json_object_set_new(session->details, "topology", topology_to_json(topology));
    json_object_set_new(session->details, "config",
                        document_from_yaml(config, strlen(config), "config", NULL));
    return session;
}

int main(int count, char **words)
{
    if (count != 4 || g_mkdir_with_parents(words[1], 0700) != 0)
        return 2;
    int cpus = (int)strtol(words[2], NULL, 10);
    uint64_t seconds = strtoull(words[3], NULL, 10);
    g_autoptr(Session) session = session_of(cpus);
    g_autoptr(Writer) writer = writer_create(words[1], session, UINT64_MAX, NULL);
    if (!writer)
        return 1;
    for (int cpu = 0; cpu < cpus; cpu++) {
        writer_series(writer, (SeriesName){ "cycles", .has_cpu = true, .cpu = cpu, .group = 1 });
        writer_series(writer, (SeriesName){ "instructions", .has_cpu = true, .cpu = cpu, .group = 1 });
    }
    for (uint64_t second = 0; second < seconds; second++) {
        for (Id index = 0; index < 2 * (Id)cpus; index++) {
            uint64_t value = (1 + index / 2 % 4) * (1000000000 + second) * (1 + index % 2);
            writer_add(writer, RECORD_READING,
                       &(ReadingRecord){ second * NS_PER_S, NS_PER_S, index + 1, (int64_t)value, NS_PER_S,
                                         NS_PER_S / 2 });
        }
        writer_flush_readings(writer, (second + 1) * NS_PER_S);
    }
    session->end_cause = g_strdup("time up");
    return !writer_save_session(writer, NULL);
}
