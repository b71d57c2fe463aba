#include "collect/proc.h"

#include "base/files.h"

#include <signal.h>
#include <stdlib.h>

bool proc_parse_status(const char *text, ProcStatus *status)
{
    // Fields by their numbers in proc(5). The name before them may hold anything, a bracket too.
    // clang-format off
    enum {
        STATE = 3, PARENT, MINOR = 10, CHILDREN_MINOR, MAJOR, CHILDREN_MAJOR, USER, SYSTEM, CHILDREN_USER,
        CHILDREN_SYSTEM, THREADS = 20, START = 22, VIRTUAL, RESIDENT, IGNORED = 33, PROCESSOR = 39,
        IO_DELAY = 42,
    };
    // clang-format on
    const char *name = text ? strchr(text, '(') : NULL;
    char *at = name ? strrchr(name, ')') : NULL;
    if (!at || strlen(at) < strlen(") S"))
        return false;
    size_t name_length = (size_t)(at - ++name);
    bool is_zombie = at[2] == 'Z' || at[2] == 'X', is_runnable = at[2] == 'R';
    uint64_t fields[IO_DELAY + 1];
    at += strlen(") S");
    for (int number = STATE + 1; number <= IO_DELAY; number++)
        fields[number] = strtoull(at, &at, 10);

    *status = (ProcStatus){
        .is_zombie = is_zombie,
        .is_runnable = is_runnable,
        .cpu = (int)fields[PROCESSOR],
        .has_ended = is_zombie && fields[THREADS] <= 1,
        .parent = (pid_t)fields[PARENT],
        .user_ticks = fields[USER] + fields[CHILDREN_USER],
        .system_ticks = fields[SYSTEM] + fields[CHILDREN_SYSTEM],
        .children_ticks = fields[CHILDREN_USER] + fields[CHILDREN_SYSTEM],
        .own = { fields[USER], fields[SYSTEM], fields[MINOR], fields[MAJOR] },
        .children = { fields[CHILDREN_USER], fields[CHILDREN_SYSTEM], fields[CHILDREN_MINOR],
                      fields[CHILDREN_MAJOR] },
        .threads = fields[THREADS],
        .start_ticks = fields[START],
        .virtual_bytes = fields[VIRTUAL],
        .resident_pages = fields[RESIDENT],
        .ignored_signals = fields[IGNORED],
        .io_delay_ticks = fields[IO_DELAY],
    };
    memcpy(status->name, name, MIN(name_length, sizeof status->name - 1));
    return true;
}

bool proc_read_status(pid_t pid, ProcStatus *status)
{
    g_autofree char *text = file_text("/proc/%d/stat", pid);
    return proc_parse_status(text, status);
}

bool proc_is_running(pid_t pid)
{
    ProcStatus status;
    return proc_read_status(pid, &status) && !status.has_ended;
}

bool proc_is_gone(pid_t pid)
{
    return kill(pid, 0) != 0 && errno == ESRCH;
}

static void append_numbers(GArray *numbers, char *text)
{
    for (int number; text && (number = (int)strtol(text, &text, 10)) > 0;)
        g_array_append_val(numbers, number);
}

static GArray *numbered_names(const char *path)
{
    GArray *numbers = g_array_new(false, false, sizeof(int));
    g_autoptr(GPtrArray) names = folder_names("%s", path);
    POINTERS_FOR_EACH(char, name, names)
        append_numbers(numbers, name);
    return numbers;
}

GArray *proc_processes(void)
{
    return numbered_names("/proc");
}

GArray *proc_threads(pid_t pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/task", pid);
    return numbered_names(path);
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
static bool parse_mapping(char *line, PerfMapping *mapping)
{
    *mapping = (PerfMapping){ .start = strtoull(line, &line, 16) };
    if (*line != '-')
        return false;
    mapping->size = strtoull(line + 1, &line, 16) - mapping->start;
    if (strlen(line) < strlen(" r-xp 0"))
        return false;
    mapping->is_executable = line[3] == 'x';
    mapping->file_offset = strtoull(line + strlen(" r-xp"), &line, 16);
    mapping->inode = strtoull(strchrnul(line + (*line == ' '), ' '), &line, 10);
    mapping->path = line + strspn(line, " ");
    return true;
}

static void visit_mappings(char *text, bool only_code, MappingVisitor *visit, void *context)
{
    PerfMapping mapping;
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
        if (parse_mapping(line, &mapping) && (mapping.is_executable || !only_code))
            visit(&mapping, context);
}

void proc_visit_code_in(char *text, MappingVisitor *visit, void *context)
{
    visit_mappings(text, true, visit, context);
}

void proc_visit_mappings(pid_t tid, MappingVisitor *visit, void *context)
{
    g_autofree char *text = file_text("/proc/%d/maps", tid);
    visit_mappings(text, false, visit, context);
}

bool proc_visit_code(pid_t tid, MappingVisitor *visit, void *context)
{
    g_autofree char *text = file_text("/proc/%d/maps", tid);
    bool is_read = text && *text;
    proc_visit_code_in(text, visit, context);
    return is_read;
}
