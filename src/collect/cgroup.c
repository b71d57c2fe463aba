#include "collect/cgroup.h"

#include "base/files.h"
#include "base/parse.h"
#include "collect/proc.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static const char own_prefix[] = "sonde-workload-";

static bool list_has(const char *list, const char *separator, const char *word)
{
    g_auto(GStrv) words = g_strsplit(list, separator, -1);
    return g_strv_contains((const char *const *)words, word);
}

// A line is "ID PARENT DEVICE ROOT MOUNT OPTIONS... - TYPE SOURCE OPTIONS".
bool hierarchy_find_for(Hierarchy *hierarchy, const char *controller)
{
    *hierarchy = (Hierarchy){ 0 };
    g_autofree char *mounts = file_text("/proc/self/mountinfo");
    for (char *rest = mounts, *line; !hierarchy->is_v1 && (line = strsep(&rest, "\n"));) {
        bool is_v1 =
            controller && strstr(line, " - cgroup ") && list_has(strrchr(line, ' ') + 1, ",", controller);
        if (!is_v1 && (hierarchy->mount || !strstr(line, " - cgroup2 ")))
            continue;
        g_auto(GStrv) fields = g_strsplit(line, " ", 6);
        hierarchy_clear(hierarchy);
        *hierarchy = (Hierarchy){ g_strcompress(fields[4]), g_strcompress(fields[3]), is_v1, controller };
    }
    return hierarchy->mount;
}

bool hierarchy_find(Hierarchy *hierarchy)
{
    return hierarchy_find_for(hierarchy, "perf_event");
}

void hierarchy_clear(Hierarchy *hierarchy)
{
    g_clear_pointer(&hierarchy->mount, g_free);
    g_clear_pointer(&hierarchy->visible, g_free);
}

// A line is "ID:CONTROLLERS:PATH".
char *cgroup_of_process(const Hierarchy *hierarchy, pid_t pid)
{
    g_autofree char *groups = file_text("/proc/%d/cgroup", pid);
    for (char *rest = groups, *line; (line = strsep(&rest, "\n"));) {
        g_auto(GStrv) fields = g_strsplit(line, ":", 3);
        if (g_strv_length(fields) < 3 ||
            (hierarchy->is_v1 ? !list_has(fields[1], ",", hierarchy->controller) : *fields[1]))
            continue;
        if (!g_str_has_prefix(fields[2], hierarchy->visible) || g_str_has_prefix(fields[2], "/.."))
            return NULL;
        g_autofree char *path =
            g_build_filename(hierarchy->mount, fields[2] + strlen(hierarchy->visible), NULL);
        return g_canonicalize_filename(path, NULL);
    }
    return NULL;
}

char *cgroup_find(const Hierarchy *hierarchy, const char *name, GError **error)
{
    g_autofree char *folder = g_str_has_prefix(name, hierarchy->mount)
                                  ? g_strdup(name)
                                  : g_build_filename(hierarchy->mount, name, NULL);
    if (g_file_test(folder, G_FILE_TEST_IS_DIR))
        return g_steal_pointer(&folder);
    fail(error, "there is no cgroup '%s' in %s, the hierarchy that perf events watch", name,
         hierarchy->mount);
    return NULL;
}

static void append_processes(const char *folder, GArray *pids)
{
    g_autofree char *list = file_text("%s/cgroup.procs", folder);
    pid_t pid;
    for (char *at = list; at && *at;)
        if ((pid = (pid_t)strtol(strsep(&at, "\n"), NULL, 10)) > 0) // 0 is one of another PID namespace
            g_array_append_val(pids, pid);
    DIR *entries = opendir(folder);
    for (const struct dirent *entry; entries && (entry = readdir(entries));) {
        if (entry->d_type != DT_DIR || g_str_equal(entry->d_name, ".") || g_str_equal(entry->d_name, ".."))
            continue;
        g_autofree char *inner = g_build_filename(folder, entry->d_name, NULL);
        append_processes(inner, pids);
    }
    if (entries)
        closedir(entries);
}

GArray *cgroup_processes(const char *folder)
{
    GArray *pids = g_array_new(false, false, sizeof(int));
    append_processes(folder, pids);
    g_array_sort(pids, compare_ints);
    return pids;
}

bool cgroup_is_root(const Hierarchy *hierarchy, const char *folder)
{
    g_autofree char *mark =
        g_build_filename(folder, hierarchy->is_v1 ? "release_agent" : "cgroup.events", NULL);
    return g_file_test(mark, G_FILE_TEST_EXISTS) == hierarchy->is_v1;
}

static void remove_abandoned(const char *parent)
{
    g_autoptr(GPtrArray) names = folder_names("%s", parent);
    POINTERS_FOR_EACH(const char, name, names) {
        if (!g_str_has_prefix(name, own_prefix))
            continue;
        pid_t maker = (pid_t)strtol(name + strlen(own_prefix), NULL, 10);
        g_autofree char *folder = g_build_filename(parent, name, NULL);
        if (maker > 0 && proc_is_gone(maker))
            rmdir(folder);
    }
}

char *cgroup_make(const Hierarchy *hierarchy, const char *parent)
{
    // Under the cpu controller, a group's threads would share the weight of one.
    g_autofree char *inherited = file_text("%s/cgroup.subtree_control", parent);
    g_autofree char *shares = hierarchy->is_v1 ? file_text("%s/cpu.shares", parent) : NULL;
    if (shares || (inherited && list_has(inherited, " ", "cpu")))
        return NULL;

    remove_abandoned(parent);
    g_autofree char *folder = g_strdup_printf("%s/%s%d", parent, own_prefix, getpid());
    return mkdir(folder, 0755) == 0 ? g_steal_pointer(&folder) : NULL;
}

bool cgroup_add_process(const char *folder, pid_t pid)
{
    g_autofree char *path = g_build_filename(folder, "cgroup.procs", NULL);
    auto_close int fd = open(path, O_WRONLY | O_CLOEXEC);
    return fd >= 0 && dprintf(fd, "%d\n", pid) > 0;
}

void cgroup_remove(const char *folder)
{
    // Its processes may fork while they are being moved, or take a moment to finish dying.
    enum { ATTEMPTS = 20 };
    g_autofree char *parent = g_path_get_dirname(folder);
    for (int attempt = 0; attempt < ATTEMPTS && rmdir(folder) != 0 && errno == EBUSY; attempt++) {
        g_usleep((gulong)attempt * 200);
        g_autofree char *pids = file_text("%s/cgroup.procs", folder);
        pid_t pid;
        for (char *at = pids; at && (pid = (pid_t)strtol(at, &at, 10)) > 0;)
            cgroup_add_process(parent, pid);
    }
}
