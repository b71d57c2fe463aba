#include "collect/proc.h"

#include "base/files.h"

#include <stdlib.h>

bool proc_read_status(pid_t pid, ProcStatus *status)
{
    // Fields by their numbers in proc(5). The name before them may hold anything, a bracket too.
    enum { STATE = 3, PARENT, USER = 14, SYSTEM, CHILDREN_USER, CHILDREN_SYSTEM, THREADS = 20 };
    g_autofree char *text = file_text("/proc/%d/stat", pid);
    char *at = text ? strrchr(text, ')') : NULL;
    if (!at || strlen(at) < strlen(") S"))
        return false;
    bool is_zombie = at[2] == 'Z' || at[2] == 'X';
    uint64_t fields[THREADS + 1];
    at += strlen(") S");
    for (int number = STATE + 1; number <= THREADS; number++)
        fields[number] = strtoull(at, &at, 10);

    *status = (ProcStatus){
        .has_ended = is_zombie && fields[THREADS] <= 1,
        .parent = (pid_t)fields[PARENT],
        .user_ticks = fields[USER] + fields[CHILDREN_USER],
        .system_ticks = fields[SYSTEM] + fields[CHILDREN_SYSTEM],
        .children_ticks = fields[CHILDREN_USER] + fields[CHILDREN_SYSTEM],
    };
    return true;
}

bool proc_is_running(pid_t pid)
{
    ProcStatus status;
    return proc_read_status(pid, &status) && !status.has_ended;
}

static void append_numbers(GArray *numbers, char *text)
{
    for (int number; text && (number = (int)strtol(text, &text, 10)) > 0;)
        g_array_append_val(numbers, number);
}

GArray *proc_threads(pid_t pid)
{
    GArray *tids = g_array_new(false, false, sizeof(int));
    g_autoptr(GPtrArray) names = folder_names("/proc/%d/task", pid);
    POINTERS_FOR_EACH(char, name, names)
        append_numbers(tids, name);
    return tids;
}

GArray *proc_children(pid_t pid)
{
    GArray *children = g_array_new(false, false, sizeof(int));
    g_autoptr(GArray) tids = proc_threads(pid);
    ARRAY_FOR_EACH(const int, tid, tids) {
        g_autofree char *list = file_text("/proc/%d/task/%d/children", pid, *tid);
        append_numbers(children, list);
    }
    return children;
}

uint64_t proc_runnable_ns(pid_t pid)
{
    enum { THREADS_MAX = 64 };
    uint64_t total_ns = 0;
    g_autoptr(GArray) tids = proc_threads(pid);
    for (guint i = 0; i < MIN(tids->len, THREADS_MAX); i++) {
        // "RUNNING RUNNABLE SLICES"
        g_autofree char *times = file_text("/proc/%d/task/%d/schedstat", pid, g_array_index(tids, int, i));
        total_ns += times ? strtoull(strchrnul(times, ' '), NULL, 10) : 0;
    }
    return total_ns;
}

// As in "7f3c1000-7f3c5000 r-xp 00026000 fe:01 1835   /usr/lib/libc.so.6".
static bool parse_code_mapping(char *line, PerfMapping *mapping)
{
    *mapping = (PerfMapping){ .start = strtoull(line, &line, 16), .is_executable = true };
    if (*line != '-')
        return false;
    mapping->size = strtoull(line + 1, &line, 16) - mapping->start;
    if (strlen(line) < strlen(" r-xp 0") || line[3] != 'x')
        return false;
    mapping->file_offset = strtoull(line + strlen(" r-xp"), &line, 16);
    mapping->inode = strtoull(strchrnul(line + (*line == ' '), ' '), &line, 10);
    mapping->path = line + strspn(line, " ");
    return true;
}

void proc_visit_code_in(char *text, MappingVisitor *visit, void *context)
{
    PerfMapping mapping;
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
        if (parse_code_mapping(line, &mapping))
            visit(&mapping, context);
}

bool proc_visit_code(pid_t tid, MappingVisitor *visit, void *context)
{
    g_autofree char *text = file_text("/proc/%d/maps", tid);
    bool is_read = text && *text;
    proc_visit_code_in(text, visit, context);
    return is_read;
}
