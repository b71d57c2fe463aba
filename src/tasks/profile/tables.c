#include "tasks/profile/tables.h"

#include "tasks/profile/call_tree.h"

#include <string.h>

enum { TOP_FUNCTIONS = 10, TOP_MODULES = 3, TOP_THREADS = 3 };

// The C library's start of a process or thread is in every stack, and tells nothing.
static bool is_filler(const Function *function)
{
    static const char *const names[] = { "_start",
                                         "__libc_start_main",
                                         "__libc_start_call_main",
                                         "start_thread",
                                         "clone",
                                         "clone3",
                                         "__clone",
                                         "__clone3",
                                         "thread_start",
                                         NULL };
    return function->self == 0 && g_strv_contains(names, function->name);
}

static int hotter_first(const void *first, const void *second)
{
    const Function *a = *(Function *const *)first, *b = *(Function *const *)second;
    if (a->self != b->self)
        return COMPARE(b->self, a->self);
    if (is_filler(a) != is_filler(b))
        return is_filler(a) - is_filler(b);
    return a->total != b->total ? COMPARE(b->total, a->total) : strcmp(a->name, b->name);
}

// For each function, the one into whose code most of its own samples were inlined, as Function *.
static GPtrArray *find_hosts(const Profile *profile)
{
    g_auto(Tallies) pairs = tallies_new();
    ARRAY_FOR_EACH(const Tally, stack, profile->stacks.all) {
        Id frame = recording_stack(profile->recording, (Id)stack->id)->frame;
        Levels levels = functions_of_frame(profile->functions, frame);
        uint64_t pair =
            int_map_pair(levels.levels[levels.count - 1].function->index, levels.levels->function->index);
        tallies_add(&pairs, pair, stack->weight, 0);
    }
    tallies_sort(&pairs);

    const GPtrArray *all = functions_all(profile->functions);
    GPtrArray *hosts = g_ptr_array_new();
    g_ptr_array_set_size(hosts, (int)all->len);
    ARRAY_FOR_EACH(const Tally, pair, pairs.all)
        if (!hosts->pdata[pair->id >> 32])
            hosts->pdata[pair->id >> 32] = all->pdata[(guint)pair->id];
    return hosts;
}

static Table *start_functions_table(const Profile *profile, bool is_first, Report *report)
{
    const char *event = profile->event->name;
    const Column columns[] = {
        SELF_SHARE_COLUMN,
        TOTAL_SHARE_COLUMN,
        SELF_TIME_COLUMN,
        { "total_s", "Total time", UNIT_SECONDS, METHOD_SAMPLED, .detail = true,
          .meaning = "The CPU time spent here and in what is called from here." },
        { "count", event, UNIT_COUNT, METHOD_SAMPLED,
          .if_room = profile->event->measure != EVENT_MEASURES_COUNT,
          .meaning = "How often the event happened here." },
        SAMPLES_COLUMN,
        FUNCTION_COLUMNS(false, false),
        { "inlined", "Inlined", UNIT_FLAG, .detail = true,
          .meaning = "Whether it mostly ran as part of a caller." },
        { "inlined_in", "Inlined in", UNIT_FUNCTION,
          .meaning = "The function whose machine code holds most of its own time." },
        { "file", "Declared in", UNIT_PATH, .if_room = true },
        { "line", "Declared at", UNIT_ID },
        { 0 },
    };
    bool is_only = profile->recording->session->events->len == 1;
    Table *table = report_add_table(
        report, is_first ? "functions" : report_printf(report, "functions.%s", event),
        is_only ? "Functions" : report_printf(report, "Functions by %s", event), VIEW_TABLE, columns);
    table->meaning = "Where the samples fell. An inlined function has a row of its own.";
    table->text_rows = TOP_FUNCTIONS;
    return table;
}

void add_functions_table(const Profile *profile, bool is_first, const GPtrArray *chosen, Report *report)
{
    Table *table = start_functions_table(profile, is_first, report);
    g_autoptr(GPtrArray) hosts = find_hosts(profile), sorted = g_ptr_array_new();
    g_ptr_array_extend(sorted, chosen ? (GPtrArray *)chosen : functions_all(profile->functions), NULL, NULL);
    g_ptr_array_sort(sorted, hotter_first);

    while (table->text_rows > 1 &&
           (table->text_rows > sorted->len || is_filler(sorted->pdata[table->text_rows - 1])))
        table->text_rows--;

    POINTERS_FOR_EACH(const Function, function, sorted) {
        const Function *host = hosts->pdata[function->index];
        // Without stacks, nothing is known of what a function calls.
        double total = profile->recording->session->stacks ? function->total : NAN;
        bool has_count = profile->event->measure != EVENT_MEASURES_NS && function->module;
        TABLE_ADD_ROW(table, profile_share(profile, function->self), profile_share(profile, total),
                      profile_seconds(profile, function->self), profile_seconds(profile, total),
                      cell_number(has_count ? function->self : NAN), cell_count(function->samples),
                      FUNCTION_CELLS(function), cell_number(2 * function->inlined > function->total),
                      cell_text(host && host != function ? host->name : NULL),
                      cell_text(recording_text(profile->recording, function->file)),
                      cell_line(function->line));
    }
}

// The rows are in order, so that the unsampled time takes its place among them.
static Tallies with_unsampled(const Profile *profile)
{
    Tallies tallies = tallies_new();
    for (guint i = 0; i < profile->unsampled->len; i++)
        tallies_add(&tallies, ~(uint64_t)i, g_array_index(profile->unsampled, Unsampled, i).weight, 0);
    return tallies;
}

static const char *unsampled_name(const Profile *profile, const Tally *tally)
{
    return ~tally->id < profile->unsampled->len
               ? g_array_index(profile->unsampled, Unsampled, ~tally->id).name
               : NULL;
}

void add_modules_table(const Profile *profile, Report *report)
{
    static const Column columns[] = {
        SELF_SHARE_COLUMN,
        SELF_TIME_COLUMN,
        SAMPLES_COLUMN,
        { "module", "Module", UNIT_PATH, .key = true },
        { "no_lines_share", "Without lines", UNIT_RATIO, METHOD_SAMPLED, .detail = true,
          .meaning = "The share of the profile that is in this file's code for which there is no debug "
                     "information." },
        { 0 },
    };
    Table *table = report_add_table(report, "modules", "Modules", VIEW_TABLE, columns);
    table->meaning = "The programs and libraries in which the samples fell.";
    table->text_rows = TOP_MODULES;

    const Recording *recording = profile->recording;
    g_auto(Tallies) modules = with_unsampled(profile), without_lines = tallies_new();
    ARRAY_FOR_EACH(const Tally, stack, profile->stacks.all) {
        const ModuleRecord *module = module_of_stack(recording, (Id)stack->id);
        tallies_add(&modules, module->path, stack->weight, stack->samples);
        const char *path = recording_text(recording, module->path);
        Id frame = recording_stack(recording, (Id)stack->id)->frame;
        bool has_place = recording_place_of(recording, frame)->location;
        // A file that an import could not find has no functions, whatever it was built with.
        if (recording->session->is_imported &&
            !recording_symbol(recording, recording_frame(recording, frame)->symbol)->size)
            continue;
        // In a recording that was cut short, the lines may just not have come yet.
        if (module->kind == MODULE_FILE && path && *path == '/' && !recording->cut_short)
            tallies_add(&without_lines, module->path, has_place ? 0 : stack->weight, 0);
    }
    tallies_sort(&modules);
    ARRAY_FOR_EACH(const Tally, module, modules.all) {
        const char *unsampled = unsampled_name(profile, module);
        const Tally *bare = tallies_find(&without_lines, module->id);
        TABLE_ADD_ROW(table, profile_share(profile, module->weight), profile_seconds(profile, module->weight),
                      cell_count(module->samples),
                      cell_text(unsampled ? unsampled : recording_text(recording, (Id)module->id)),
                      profile_share(profile, bare ? bare->weight : NAN));
    }
}

void add_threads_table(const Profile *profile, Report *report)
{
    static const Column columns[] = {
        SELF_SHARE_COLUMN,
        SELF_TIME_COLUMN,
        SAMPLES_COLUMN,
        { "name", "Thread", UNIT_TEXT, .key = true },
        { "pid", "PID", UNIT_ID, .key = true },
        { "tid", "TID", UNIT_ID, .key = true },
        { 0 },
    };
    Table *table = report_add_table(report, "threads", "Threads", VIEW_TABLE, columns);
    table->meaning = "The threads that were sampled. One that changed its name has a row for each.";
    table->text_rows = TOP_THREADS;

    g_auto(Tallies) threads = with_unsampled(profile);
    ARRAY_FOR_EACH(const Tally, thread, profile->threads.all)
        tallies_add(&threads, thread->id, thread->weight, thread->samples);
    tallies_sort(&threads);
    ARRAY_FOR_EACH(const Tally, tally, threads.all) {
        const char *unsampled = unsampled_name(profile, tally);
        const ThreadRecord *thread = recording_thread(profile->recording, unsampled ? 0 : (Id)tally->id);
        bool has_ids = !unsampled && thread->tid != UINT32_MAX;
        TABLE_ADD_ROW(table, profile_share(profile, tally->weight), profile_seconds(profile, tally->weight),
                      cell_count(tally->samples),
                      cell_text(unsampled ? unsampled : recording_text(profile->recording, thread->name)),
                      cell_number(has_ids ? thread->pid : NAN), cell_number(has_ids ? thread->tid : NAN));
    }
}

void add_stacks_table(const Profile *profile, Report *report)
{
    static const Column columns[] = {
        TOTAL_SHARE_COLUMN,
        SELF_SHARE_COLUMN,
        { "total_s", "Total time", UNIT_SECONDS, METHOD_SAMPLED,
          .meaning = "The CPU time spent here and in what is called from here." },
        { "total_count", "Total events", UNIT_COUNT, METHOD_SAMPLED, .detail = true,
          .meaning = "How often the event happened here and in what is called from here." },
        SAMPLES_COLUMN,
        { "depth", "Depth", UNIT_ID },
        FUNCTION_COLUMNS(false, false),
        { 0 },
    };
    Table *table = report_add_table(report, "stacks", "Flame graph", VIEW_FLAME, columns);
    table->meaning = "Every path of calls that was sampled, from the outermost function in.";
    table->text_rows = 0;
    int depth = -1;
    for (guint index = 0; (index = call_tree_next(profile, index, &depth));) {
        const CallNode *node = profile_node(profile, index);
        TABLE_ADD_ROW(table, profile_share(profile, node->total), profile_share(profile, node->self),
                      profile_seconds(profile, node->total),
                      cell_number(profile->event->measure != EVENT_MEASURES_NS ? node->total : NAN),
                      cell_count(node->samples), cell_number(depth), FUNCTION_CELLS(node->function));
    }
}
