// The files of /proc that give statistics.
#include "fuzz.h"

#include "collect/proc.h"
#include "collect/system/cpu_times.h"
#include "collect/system/interrupts.h"
#include "collect/system/kernel_text.h"

void fuzz_one(const uint8_t *bytes, size_t size)
{
    static const char *const keys[] = { "MemFree", "pgfault", "allocstall*", "ctxt" };
    g_autofree char *text = g_strndup((const char *)bytes, size);
    uint64_t values[G_N_ELEMENTS(keys)];
    kernel_numbers(text, values, G_N_ELEMENTS(values));
    kernel_keyed(text, keys, values, G_N_ELEMENTS(values));
    kernel_node_bytes(text, values, G_N_ELEMENTS(values));
    kernel_headed(text, "Tcp", "OutSegs");
    kernel_stall_ns(text, "full");

    ProcStatus status;
    if (proc_parse_status(text, &status))
        fuzz_use_text(status.name);
    g_autoptr(GArray) times = g_array_new(false, false, sizeof(CpuTimes));
    cpu_times_parse(text, times);
    json_decref(interrupts_between(text, text));
    json_decref(interrupts_between("CPU0 CPU1\n 1: 5 5 chip  disk\n", text));
}

void fuzz_make_seeds(void)
{
    const char *const seeds[] = {
        "cpu 1 2 3 4 5 6 7 8\ncpu0 1 2 3 4 5 6 7 8 0 0\nctxt 9\n",
        "Node 0 MemFree:  12 kB\nallocstall_dma 1\n",
        "Tcp: MaxConn OutSegs\nTcp: -1 34\n",
        "some avg10=0.07 total=45\nfull avg10=0.00 total=1\n",
        "7f00 default anon=3 N0=1 N1=2 kernelpagesize_kB=4\n",
        "12 (a) b) S 1 2 3 0 -1 4 101 0 0 0 5 6 7 8 20 0 1 0 9 10 11\n",
        " CPU0 CPU1\n 1: 7 5 chip  disk\nNMI: 0 0\n",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(seeds); i++)
        fuzz_seed_text(seeds[i]);
}
