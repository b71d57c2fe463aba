#include "fuzz.h"

#include "collect/import/import.h"
#include "recording/folder.h"
#include "recording/recording.h"

#include <fcntl.h>

static void ignore_sample(G_GNUC_UNUSED const SampleRecord *sample, G_GNUC_UNUSED void *context)
{
}

// Whatever is imported must read back.
void fuzz_one(const uint8_t *bytes, size_t size)
{
    g_autoptr(PerfFile) file =
        perf_file_open(open(fuzz_file(bytes, size), O_RDONLY | O_CLOEXEC), "input", NULL);
    if (!file)
        return;
    g_autofree char *folder = g_dir_make_tmp("sonde-fuzz-XXXXXX", NULL);
    if (import_perf_file(file, &(ImportOptions){ folder, "hotspot" }, NULL)) {
        g_autoptr(Recording) recording = recording_open(folder, NULL);
        g_assert_true(recording &&
                      recording_read_samples(recording, 0, UINT64_MAX, ignore_sample, NULL, NULL));
    }
    folder_discard(folder, true, true);
}

void fuzz_make_seeds(void)
{
    fuzz_seed_script("python3 \"$ROOT/tests/perf_data.py\"");
    fuzz_seed_script("python3 \"$ROOT/tests/memory_samples.py\" files");
}
