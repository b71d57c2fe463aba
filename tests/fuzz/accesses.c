#include "fuzz.h"

#include "collect/accesses/levels.h"
#include "collect/accesses/spe.h"

static guint count_records(Cursor *bytes)
{
    guint count = 0;
    uint64_t damaged = 0;
    PerfRecord sample;
    for (SpeRecord record; spe_next(bytes, &record, &damaged); count++)
        for (SpeSources sources = SPE_SOURCES_UNKNOWN; sources <= SPE_SOURCES_HIP12; sources++)
            if (spe_to_sample(&record, sources, &sample))
                g_assert_cmpuint(sample.sample.access.served, <=, SERVED_DEVICE);
    return count;
}

// The same bytes are a trace of SPE, IBS's registers and a `data_src`.
void fuzz_one(const uint8_t *bytes, size_t size)
{
    // A trace that is read in two parts has the same records.
    Cursor whole = cursor_over(bytes, size), part = cursor_over(bytes, size / 2);
    guint count = count_records(&part);
    part = cursor_over(part.at, size - (size_t)(part.at - bytes));
    g_assert_cmpuint(count + count_records(&part), ==, count_records(&whole));

    PerfAccess access = { 0 };
    Cursor words = cursor_over(bytes, size);
    ibs_read_access(words, &access);
    g_assert_cmpuint(access.served, <=, SERVED_DEVICE);
    data_source_read_access(cursor_u64(&words), &access);
    g_assert_cmpuint(access.served, <=, SERVED_DEVICE);
}

void fuzz_make_seeds(void)
{
    fuzz_seed_script("python3 \"$ROOT/tests/memory_samples.py\" raw");
}
