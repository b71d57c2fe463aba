#include "collect/system/host.h"

#include "base/files.h"
#include "base/parse.h"
#include "collect/system/sources.h"

#include <sys/stat.h>

bool host_is_first_pid_namespace(void)
{
    const ino_t first = 0xeffffffc; // PROC_PID_INIT_INO
    struct stat status;
    return stat("/proc/self/ns/pid", &status) != 0 || status.st_ino == first;
}

GArray *host_nodes(void)
{
    g_autofree char *online = file_text("/sys/devices/system/node/online");
    return online ? parse_number_list(online) : NULL;
}

uint64_t host_spare_bytes(void)
{
    g_autofree char *memory = file_text("/proc/meminfo"), *available_kib = text_field(memory, "MemAvailable");
    uint64_t available = available_kib ? g_ascii_strtoull(available_kib, NULL, 10) * KIB : 0;
    uint64_t limit = cgroup_own_memory_limit();
    return MIN(available, limit) / 2;
}
