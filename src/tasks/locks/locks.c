#include "tasks/locks/locks.h"

#include "report/format.h"
#include "symbols/elf_file.h"
#include "tasks/locks/tables.h"
#include "tasks/target.h"

// clang-format off
static const ParamGroup locks_params = { "Locks", (const Param[]){
    { "method", 0, PARAM_CHOICE, "auto|library|futex",
      "A library inside a launched program, or the kernel's futex tracepoints", "auto", .only_recording = true },
    { "lock", 0, PARAM_TEXT, "NAME", "Report only the locks whose names contain this" },
    { 0 },
} };
// clang-format on

static const char go_program[] = "a Go program";

// Why the library would see none of the program's waits; NULL if it would.
static const char *why_out_of_sight(const char *program)
{
    g_autofree char *path = g_find_program_in_path(program),
                    *whole = path ? g_canonicalize_filename(path, NULL) : NULL;
    g_autoptr(FileView) view = file_view_of_self();
    g_autoptr(ElfFile) file = whole ? elf_file_find(view, whole) : NULL;
    if (!file)
        return NULL;
    if (elf_file_section(file, ".go.buildinfo"))
        return go_program;
    ARRAY_FOR_EACH(const GElf_Phdr, segment, file->segments)
        if (segment->p_type == PT_INTERP)
            return NULL;
    return "a static program";
}

static Plan *locks_plan(const Args *args, const Machine *machine, GError **error)
{
    g_autoptr(Plan) plan = target_plan(args, machine, error);
    if (!plan)
        return NULL;
    const char *hidden = plan->target == TARGET_COMMAND ? why_out_of_sight(plan->command[0])
                                                        : "programs that Sonde does not launch";
    if (args_is(args, "method", "library") && plan->target != TARGET_COMMAND) {
        fail_usage(error, "--method library needs a program to launch, and no other target");
        return NULL;
    }
    bool traces = args_is(args, "method", "futex") || (hidden && args_is(args, "method", "auto"));
    g_autofree char *what = g_strconcat("trace the futex calls of ", hidden ? hidden : "a program", NULL);
    if (traces && (!machine_require(machine, NEED_TRACEPOINTS, what, error) ||
                   !target_require_events(plan, machine, error)))
        return NULL;
    if (hidden == go_program)
        plan_add_note(plan, "A goroutine waits for a sync.Mutex without its thread, which does not show "
                            "here. Go's own mutex profile has those waits.");
    // The tracer's sums are by ticks too.
    plan_poll(plan, POLL_LOCKS);
    plan->polls[POLL_LOCKS] = !traces;
    plan->traces[TRACE_FUTEXES] = traces;
    json_object_set_new(plan->details, "locks",
                        json_pack("{sb si}", "traces", traces, "cpus", (int)machine->cpus->len));
    return g_steal_pointer(&plan);
}

static bool is_traced(const Recording *recording)
{
    return json_is_true(json_object_get(json_object_get(recording->session->details, "locks"), "traces"));
}

static void add_facts(const Recording *recording, const GPtrArray *groups, Report *report)
{
    uint64_t waited_ns[2] = { 0 }, waits = 0;
    POINTERS_FOR_EACH(const LockGroup, group, groups) {
        waited_ns[is_contended(group)] += group->sums.waited_ns;
        waits += is_contended(group) ? group->sums.waits : 0;
    }
    report_add_fact(
        report, FACT_HEADLINE,
        (Column){ "lock_wait_s", "Waited for locks", UNIT_SECONDS, METHOD_COUNTED,
                  .meaning = "The time that threads waited for a lock that another held, added up." },
        cell_duration(waited_ns[true]));
    report_add_fact(
        report, FACT_HEADLINE,
        (Column){ "lock_waits", "Waits", UNIT_COUNT, METHOD_COUNTED, .meaning = "How often they did." },
        cell_count(waits));
    report_add_fact(
        report, FACT_HEADLINE,
        (Column){ "idle_wait_s", "Idle", UNIT_SECONDS, METHOD_COUNTED,
                  .meaning = "The time that threads waited on conditions, barriers and sleeps, added up." },
        cell_duration(waited_ns[false]));
    report_add_fact(report, FACT_CONTEXT,
                    (Column){ "method", "Method", UNIT_TEXT,
                              .meaning = "Whether waits were timed by a library, or by futex tracepoints." },
                    cell_text(is_traced(recording) ? "futex" : "library"));
    const json_t *cpus = json_object_get(json_object_get(recording->session->details, "locks"), "cpus");
    report_add_fact(report, FACT_CONTEXT, (Column){ "cpu_count", "CPUs", UNIT_COUNT, .detail = true },
                    cell_number(cpus ? json_number_value(cpus) : NAN));
}

static void add_summary(Report *report)
{
    const Table *locks = report_find_table(report, "locks");
    if (!table_row_count(locks)) {
        report->summary = "No thread was seen to wait for a lock.";
        return;
    }
    g_autofree char *waited = format_cell(UNIT_SECONDS, table_cell(locks, 0, "wait_s")),
                    *share = format_cell(UNIT_RATIO, table_cell(locks, 0, "holder_share"));
    const char *holder = table_cell(locks, 0, "holder").text;
    report->summary =
        report_printf(report, "Threads waited %s for the %s %s%s.", waited, table_cell(locks, 0, "kind").text,
                      table_cell(locks, 0, "lock").text,
                      holder ? report_printf(report, ", %s of that while %s held it", share, holder) : "");
}

static void add_notes(const Recording *recording, const GPtrArray *groups, Report *report)
{
    if (is_traced(recording))
        report_add_note(report, "Futex tracepoints show the waits that enter the kernel. They do not show "
                                "spinning, sleeps or how long a lock is held.");
    else
        report_add_note(report, "A lock's holds are timed only from its first wait on. Locks inside the C "
                                "library and OpenMP, such as malloc's, need --method futex.");
    const LockSite *site = groups->len ? top_site(groups->pdata[0], ROLE_WAITER) : NULL;
    if (site && site->place.function->module && !site->place.function->linkage_name)
        report_add_note(report,
                        "%s has no symbols, so its locks and functions go by address. Install its debug "
                        "symbols, or build it with -g.",
                        site->place.function->module);
    POINTERS_FOR_EACH(const LockGroup, group, groups) {
        if (group->kind != LOCK_FUTEX)
            continue;
        report_add_note(report, "Nothing tells what a wait of the kind 'futex' is for. It counts as idle, "
                                "but may be for a lock.");
        break;
    }
}

static bool locks_report(const Query *query, Report *report, GError **error)
{
    if (args_kind(query->args) == ARGS_OF_REPORT && args_given(query->args, "cpu"))
        return fail_usage(error, "a recording of locks does not say on which CPU a thread waited");
    g_autoptr(Waits) waits = waits_new(query, error);
    if (!waits)
        return false;
    const char *wanted = args_text(query->args, "lock");
    g_autoptr(GPtrArray) groups = g_ptr_array_new();
    POINTERS_FOR_EACH(LockGroup, group, waits->groups)
        if (!wanted || strstr(group->name, wanted))
            g_ptr_array_add(groups, group);
    bool is_brief = query->extent == EXTENT_BRIEF;
    if (wanted && !groups->len && !is_brief)
        return fail_usage(error, "no thread waited for anything called '%s'", wanted);

    add_facts(query->recording, groups, report);
    add_locks_table(waits, groups, report);
    add_lock_sites_table(waits, groups, report);
    if (!is_brief)
        add_lock_paths_table(waits, groups, report);
    add_idle_table(waits, groups, report);
    if (is_brief)
        return true;
    add_summary(report);
    add_notes(query->recording, groups, report);
    if (query->extent != EXTENT_FULL)
        return true;
    add_lock_flame_graphs(waits, groups, report);
    return add_lock_time_table(waits, groups, report, error);
}

const Task locks_task = {
    .name = "locks",
    .title = "Locks",
    .summary = "Find the locks that threads wait for, and who holds them",
    .examples = "  sonde locks ./app --its-option      launch a program\n"
                "  sonde locks -p 1234 -d 10           attach to a process, as root\n"
                "  sonde locks --lock cache ./app      only the locks with 'cache' in their names\n",
    .groups = (const ParamGroup *const[]){ &target_params, &time_params, &locks_params, NULL },
    .features =
        (const Feature[]){
            { "Attached, static and Go programs", NEED_TRACEPOINTS, "only programs that Sonde launches" },
            { 0 },
        },
    .plan = locks_plan,
    .report = locks_report,
};
