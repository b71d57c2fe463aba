// The CPUs' time, the scheduler's counts, and pressure.
#include "base/parse.h"
#include "collect/system/cpu_times.h"
#include "collect/system/file_source.h"
#include "collect/system/sources.h"

static void record_scheduler(FileSource *source, const Tick *tick, const char *text)
{
    static const char *const keys[SCHEDULER_FIGURES] = { "ctxt", "intr", "processes", "procs_running",
                                                         "procs_blocked" };
    uint64_t values[SCHEDULER_FIGURES];
    kernel_keyed(text, keys, values, SCHEDULER_FIGURES);
    if (values[SCHEDULER_RUNNABLE] && values[SCHEDULER_RUNNABLE] != ABSENT)
        values[SCHEDULER_RUNNABLE]--;
    subject_record(file_source_subject(source, FAMILY_SCHEDULER, NULL, "/proc/stat"), tick, 0, values,
                   SCHEDULER_FIGURES);
}

static void poll_cpu_times(Source *base, const Tick *tick)
{
    FileSource *source = (FileSource *)base;
    const char *text = file_source_need(source, "the CPUs' time", "/proc/stat");
    g_autoptr(GArray) times = g_array_new(false, false, sizeof(CpuTimes));
    cpu_times_parse(text, times);
    ARRAY_FOR_EACH(const CpuTimes, cpu, times) {
        if (!number_list_contains(source->parts->plan->cpus, cpu->cpu))
            continue;
        char number[16];
        g_snprintf(number, sizeof number, "%d", cpu->cpu);
        SubjectSeries *subject = file_source_subject(source, FAMILY_CPUS, number, NULL);
        subject->name = (SeriesName){ .source = "/proc/stat", .has_cpu = true, .cpu = cpu->cpu };
        subject_record(subject, tick, 0, cpu->ns, CPU_FIGURES);
    }
    record_scheduler(source, tick, text);
}

Source *cpu_times_source_new(const SourceParts *parts, G_GNUC_UNUSED GError **error)
{
    return file_source_new(sizeof(FileSource), parts, poll_cpu_times);
}

static void poll_pressure(Source *source, const Tick *tick)
{
    if (!file_source_record_stalls((FileSource *)source, tick, FAMILY_PRESSURE, "/proc/pressure", "") &&
        tick->is_first)
        writer_note(tick->writer, "This kernel gives no pressure figures: they need Linux 4.20, and on some "
                                  "systems psi=1 at boot.");
}

Source *pressure_source_new(const SourceParts *parts, G_GNUC_UNUSED GError **error)
{
    return file_source_new(sizeof(FileSource), parts, poll_pressure);
}
