// idle_recording FOLDER BUSY_PERCENT [DETAIL]: a second of `top-down` on four CPUs, each busy for so long.
//
// A quarter of their slots retire, and the rest are Backend Bound. DETAIL is a key to set in the details.
#include "recording/writer.h"

#include <stdlib.h>

enum { CPUS = 4 };

static const char config[] =
    "metrics: { top-down: {"
    " retiring: { node: Retiring, unit: ratio, formula: instructions / (4 * cycles) },"
    " backend: { node: Backend Bound, unit: ratio, formula: 1 - instructions / (4 * cycles) } } }";

static void add(Writer *writer, SeriesName name, int64_t value)
{
    Id id = writer_series(writer, name);
    writer_add(writer, RECORD_READING, &(ReadingRecord){ 0, NS_PER_S, id, value, NS_PER_S, NS_PER_S });
}

int main(int count, char **words)
{
    if (count < 3 || g_mkdir_with_parents(words[1], 0700) != 0)
        return 2;
    int64_t busy = strtol(words[2], NULL, 10);
    g_autoptr(Session) session = session_new("top-down");
    session->target = g_strdup(TARGET_SYSTEM_NAME);
    session->poll_ns = NS_PER_S;
    json_object_set_new(session->details, "config",
                        document_from_yaml(config, strlen(config), "config", NULL));
    if (count > 3)
        json_object_set_new(session->details, words[3], json_true());
    g_autoptr(Writer) writer = writer_create(words[1], session, UINT64_MAX, NULL);
    if (!writer)
        return 1;
    const struct {
        const char *name;
        int64_t percent;
    } times[] = { { "cpu.user", busy }, { "cpu.system" },           { "cpu.interrupts" },
                  { "cpu.stolen" },     { "cpu.idle", 100 - busy }, { "cpu.io_wait" } };
    for (int cpu = 0; cpu < CPUS; cpu++) {
        add(writer, (SeriesName){ "cycles", .has_cpu = true, .cpu = cpu, .group = 1 }, busy * 10000000);
        add(writer, (SeriesName){ "instructions", .has_cpu = true, .cpu = cpu, .group = 1 }, busy * 10000000);
        for (size_t i = 0; i < G_N_ELEMENTS(times); i++)
            add(writer, (SeriesName){ times[i].name, .has_cpu = true, .cpu = cpu, .scale = 0.01 },
                times[i].percent);
    }
    writer_flush_readings(writer, NS_PER_S);
    session->end_cause = g_strdup("time up");
    return !writer_save_session(writer, NULL);
}
