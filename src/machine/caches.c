#include "machine/caches.h"

#include "base/files.h"
#include "base/parse.h"

static uint64_t read_size(const char *folder, const char *name)
{
    g_autofree char *text = file_text("%s/%s", folder, name);
    uint64_t size;
    return text && parse_size(text, &size) ? size : 0;
}

static guint count_sharers(const char *folder, const GArray *among)
{
    g_autofree char *text = file_text("%s/shared_cpu_list", folder);
    g_autoptr(GArray) cpus = text ? parse_number_list(text) : NULL;
    guint count = 0;
    for (guint i = 0; cpus && i < cpus->len; i++)
        count += number_list_contains(among, g_array_index(cpus, int, i));
    return MAX(count, 1);
}

Caches caches_read(const Machine *machine, int cpu, const GArray *among)
{
    Caches caches = { { { .sharers = 1 }, { .sharers = 1 }, { .sharers = 1 } } };
    for (int index = 0;; index++) {
        g_autofree char *folder =
            g_strdup_printf("%s/sys/devices/system/cpu/cpu%d/cache/index%d", machine->root, cpu, index);
        g_autofree char *type = file_text("%s/type", folder);
        if (!type)
            return caches;
        uint64_t level = read_size(folder, "level");
        if (level >= 1 && level <= CACHE_LEVELS && !g_str_equal(type, "Instruction"))
            caches.levels[level - 1] =
                (Cache){ read_size(folder, "size"), (guint)read_size(folder, "coherency_line_size"),
                         (guint)read_size(folder, "ways_of_associativity"), count_sharers(folder, among) };
    }
}
