// Snapshots of machines, as far as Sonde reads them.
#pragma once

#include "machine/machine.h"
#include "scratch.h"

#define ONLINE_CPUS "sys/devices/system/cpu/online"
#define PMUS "sys/bus/event_source/devices/"

// `files` is of paths and texts in turn, and ends with NULL.
static inline Machine *fake_machine(const char *root, const char *const *files)
{
    for (; *files; files += 2)
        scratch_write(root, files[0], files[1]);
    Machine *machine = machine_read(root, NULL);
    g_assert_nonnull(machine);
    return machine;
}

// Alder Lake, with one large core offline.
// clang-format off
static const char *const hybrid_files[] = {
    ONLINE_CPUS, "0-1,4-7\n",
    PMUS "cpu_core/type", "4\n",
    PMUS "cpu_core/cpus", "0-3\n",
    PMUS "cpu_core/format/event", "config:0-7\n",
    PMUS "cpu_core/format/umask", "config:8-15\n",
    PMUS "cpu_core/format/edge", "config:18\n",
    PMUS "cpu_core/format/ldlat", "config1:0-15\n",
    PMUS "cpu_core/events/mem-loads", "event=0xcd,umask=0x1,ldlat=3\n",
    PMUS "cpu_core/events/slots", "event=0x00,umask=0x4\n",
    PMUS "cpu_core/events/slots.scale", "1\n",
    PMUS "cpu_atom/type", "10\n",
    PMUS "cpu_atom/cpus", "4-7\n",
    PMUS "cpu_atom/format/event", "config:0-7\n",
    PMUS "cpu_atom/format/umask", "config:8-15\n",
    PMUS "cpu_atom/format/ldlat", "config1:0-15\n",
    PMUS "cpu_atom/events/mem-loads", "event=0xd0,umask=0x5,ldlat=3\n",
    PMUS "uncore_imc_0/type", "17\n",
    PMUS "uncore_imc_0/cpumask", "0\n",
    NULL,
};
// clang-format on
