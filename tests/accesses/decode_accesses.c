// Prints what the decoders make of the hardware's bytes, a line of JSON each:
//
//     decode_accesses spe FILE [PART]   PART is that of one of Arm's cores, in hexadecimal
//     decode_accesses ibs FILE
//     decode_accesses source FILE       words of the kernel's `data_src`
#include "collect/accesses/levels.h"
#include "collect/accesses/spe.h"

#include <inttypes.h>

static void print_access(const PerfAccess *access)
{
    printf("{\"address\": %" PRIu64 ", \"physical\": %" PRIu64
           ", \"latency\": %u, \"flags\": %u, \"served\": %u, \"size\": %u}",
           access->address, access->physical_address, access->latency, access->flags, access->served,
           access->size);
}

static void print_spe(Cursor bytes, SpeSources sources)
{
    uint64_t damaged = 0;
    for (SpeRecord record; spe_next(&bytes, &record, &damaged); puts("}")) {
        printf("{\"pc\": %" PRIu64 ", \"el\": %u, \"class\": %u, \"events\": %" PRIu64
               ", \"latency\": %u, \"address\": %" PRIu64 ", \"physical\": %" PRIu64
               ", \"context\": %u, \"source\": %u, \"ticks\": %" PRIu64,
               record.pc, record.exception_level, record.class, record.events, record.latency, record.address,
               record.physical_address, record.context, record.source, record.ticks);
        PerfRecord sample;
        if (spe_to_sample(&record, sources, &sample)) {
            printf(", \"access\": ");
            print_access(&sample.sample.access);
        }
    }
}

int main(int count, char **words)
{
    g_autofree char *contents = NULL;
    size_t size;
    if (count < 3 || !g_file_get_contents(words[2], &contents, &size, NULL))
        return 2;
    Cursor bytes = cursor_over(contents, size);
    if (g_str_equal(words[1], "spe")) {
        print_spe(bytes,
                  spe_sources_of_core(0x41, count > 3 ? (uint32_t)g_ascii_strtoull(words[3], NULL, 16) : 0));
        return 0;
    }
    bool is_ibs = g_str_equal(words[1], "ibs");
    for (; cursor_left(&bytes); puts("")) {
        PerfAccess access = { 0 };
        if (is_ibs ? ibs_read_access(cursor_split(&bytes, cursor_left(&bytes)), &access)
                   : data_source_read_access(cursor_u64(&bytes), &access))
            print_access(&access);
        else
            printf("null");
    }
    return 0;
}
