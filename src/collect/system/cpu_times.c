#include "collect/system/cpu_times.h"

#include "base/files.h"
#include "collect/system/kernel_text.h"

void cpu_times_parse(const char *text, GArray *times)
{
    // A guest's time is in USER and NICE as well.
    enum { NUMBER, USER, NICE, SYSTEM, IDLE, IO_WAIT, HARD, SOFT, STOLEN, FIELDS };
    for (const char *line = text; line && strncmp(line, "cpu", 3) == 0; line = kernel_next_line(line)) {
        uint64_t ticks[FIELDS];
        if (!g_ascii_isdigit(line[3]) || kernel_numbers(line + 3, ticks, FIELDS) < FIELDS)
            continue;
        // The kernel may move time from IO_WAIT back to IDLE, so only their sum never falls.
        CpuTimes cpu = { (int)ticks[NUMBER],
                         {
                             [CPU_USER] = ticks[USER] + ticks[NICE],
                             [CPU_SYSTEM] = ticks[SYSTEM],
                             [CPU_INTERRUPTS] = ticks[HARD] + ticks[SOFT],
                             [CPU_STOLEN] = ticks[STOLEN],
                             [CPU_IDLE] = ticks[IDLE] + ticks[IO_WAIT],
                             [CPU_IO_WAIT] = ticks[IO_WAIT],
                         } };
        for (int figure = 0; figure < CPU_FIGURES; figure++)
            cpu.ns[figure] = ns_of_clock_ticks(cpu.ns[figure]);
        g_array_append_val(times, cpu);
    }
}

GArray *cpu_times_read(void)
{
    GArray *times = g_array_new(false, false, sizeof(CpuTimes));
    g_autofree char *text = file_text("/proc/stat");
    cpu_times_parse(text, times);
    return times;
}
