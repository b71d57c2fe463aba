#include "collect/scope.h"

#include <fcntl.h>

static bool watch_cgroup(Scope *scope)
{
    int fd = open(scope->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd >= 0)
        scope->watch = (Watch){ WATCH_CGROUP, fd };
    return fd >= 0;
}

// A kernel may have been built without cgroup events. And it offers them in version 2 only once some
// controller has been enabled there, as systemd does.
static bool can_watch(const Scope *scope, const Machine *machine)
{
    auto_close int trial = perf_open(perf_software_attribute(PERF_COUNT_SW_DUMMY), scope->watch,
                                     g_array_index(machine->cpus, int, 0));
    return trial >= 0;
}

static char *shared_cgroup(const Hierarchy *hierarchy, const GArray *pids)
{
    g_autofree char *shared = cgroup_of_process(hierarchy, g_array_index(pids, int, 0));
    ARRAY_FOR_EACH(const int, pid, pids) {
        g_autofree char *folder = cgroup_of_process(hierarchy, *pid);
        if (g_strcmp0(folder, shared) != 0)
            return NULL;
    }
    return g_steal_pointer(&shared);
}

// A process stays in the cgroup that it is in, whose limits are its own. Only the root would be too wide: all
// the machine's processes would be interrupted for the sake of one.
static void widen(Scope *scope, const Plan *plan, const Machine *machine)
{
    bool is_launched = plan->target == TARGET_COMMAND;
    const Hierarchy *hierarchy = &scope->hierarchy;
    scope->folder =
        is_launched ? cgroup_of_process(hierarchy, getpid()) : shared_cgroup(hierarchy, plan->pids);
    if (scope->folder && cgroup_is_root(hierarchy, scope->folder)) {
        g_autofree char *root = g_steal_pointer(&scope->folder);
        if (!is_launched)
            return;
        scope->folder = cgroup_make(hierarchy, root);
        scope->is_own = scope->folder;
        if (!scope->is_own)
            scope->folder = g_steal_pointer(&root);
    }
    // Even Sonde's own cgroup: a counter's interrupt may come just after a switch to another process.
    scope->is_wider = true;
    if (!scope->folder || !watch_cgroup(scope) || !can_watch(scope, machine))
        scope_fall_back_to_tasks(scope);
}

static bool find_cgroup(Scope *scope, const Plan *plan, const Machine *machine, GError **error)
{
    const char *name = plan->cgroup;
    if (!hierarchy_find(&scope->hierarchy))
        return fail(error, "cannot watch the cgroup '%s': no cgroup file system is mounted", name);
    scope->folder = cgroup_find(&scope->hierarchy, name, error);
    if (!scope->folder)
        return false;
    if (!watch_cgroup(scope))
        return fail_errno(error, "cannot open %s", scope->folder);
    // Without the privilege or the need, only its files are read.
    bool opens_events = plan_samples(plan) || plan->polls[POLL_COUNTERS] || plan->polls[POLL_ACCOUNTS];
    if (!machine->can.cpu_wide || !opens_events || can_watch(scope, machine))
        return true;
    if (errno == ENOENT && !scope->hierarchy.is_v1)
        return fail(error,
                    "cannot watch the cgroup '%s' until some controller is enabled, as with: "
                    "echo +pids >%s/cgroup.subtree_control",
                    name, scope->hierarchy.mount);
    return fail_errno(error, "this kernel cannot watch the cgroup '%s'", name);
}

Scope *scope_new(const Plan *plan, const Machine *machine, GError **error)
{
    Scope *scope = g_new0(Scope, 1);
    if (plan->target == TARGET_SYSTEM) {
        scope->watch.kind = WATCH_CPU;
    } else if (plan->target == TARGET_CGROUP) {
        if (!find_cgroup(scope, plan, machine, error))
            g_clear_pointer(&scope, scope_free);
    } else if (plan_samples(plan) && !plan->polls[POLL_COUNTERS] && machine->can.cpu_wide &&
               hierarchy_find(&scope->hierarchy)) {
        // Not beside a task's counters: a cgroup's events go before them, and would never give them a turn.
        widen(scope, plan, machine);
    }
    return scope;
}

void scope_fall_back_to_tasks(Scope *scope)
{
    if (scope->watch.kind == WATCH_CGROUP)
        close(scope->watch.id);
    if (scope->is_own)
        cgroup_remove(scope->folder);
    g_free(scope->folder);
    *scope = (Scope){ .hierarchy = scope->hierarchy };
}

void scope_free(Scope *scope)
{
    scope_fall_back_to_tasks(scope);
    hierarchy_clear(&scope->hierarchy);
    g_free(scope);
}

bool scope_has_lost(const Scope *scope, pid_t pid)
{
    g_autofree char *folder = scope->folder ? cgroup_of_process(&scope->hierarchy, pid) : NULL;
    if (!folder)
        return false;
    size_t length = strlen(scope->folder);
    return strncmp(folder, scope->folder, length) != 0 || (folder[length] && folder[length] != '/');
}
