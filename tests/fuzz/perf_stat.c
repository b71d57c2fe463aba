#include "fuzz.h"

#include "collect/perf_stat/import.h"
#include "recording/folder.h"
#include "recording/readings.h"

// Whatever is imported must read back.
void fuzz_one(const uint8_t *bytes, size_t size)
{
    g_autoptr(FILE) file = fopen(fuzz_file(bytes, size), "re");
    g_autofree char *folder = g_dir_make_tmp("sonde-fuzz-XXXXXX", NULL);
    if (import_perf_stat(file, "input", &(ImportOptions){ folder, "counters" }, NULL, NULL)) {
        g_autoptr(Recording) recording = recording_open(folder, NULL);
        g_assert_nonnull(recording);
        g_autoptr(Readings) readings = readings_sum(recording, 0, UINT64_MAX, NULL);
        g_assert_nonnull(readings);
    }
    folder_discard(folder, true, true);
}

void fuzz_make_seeds(void)
{
    fuzz_seed_text("# started on Monday\n1,38,msec,task-clock,4,45%,1377995,100,00,0,770,CPUs utilized\n"
                   "<not supported>,,cpu/event=1,umask=2/u,0,00%,0,100,00,,\n9,ns,duration_time,9,100,00\n");
    fuzz_seed_text("1.0;CPU0;5;;a [b];10;33.00\n2.0;CPU0;<not counted>;;a "
                   "[b];0;0.00\n3.0;S0-D0;2;7;MiB;c;web/a;10;100.00\n"
                   "4.0;x-12;7;;c;/;10;100.00\nsummary;CPU0;5;;a;10;100.00\n");
    fuzz_seed_text("1,234,567,,cycles\n5,,cycles\n");
}
