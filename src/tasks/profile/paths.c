// How the hot functions are reached.
#include "tasks/profile/call_tree.h"
#include "tasks/profile/tables.h"

enum { TOP_PATHS = 4, TOP_NEIGHBOURS = 10, PATH_LENGTH_MAX = 64, PATH_ENDS_MAX = 30 };

// A path goes on to each caller that has this share of its end's time, if those together have most of its
// own.
#define BRANCH_SHARE_MIN 0.15
#define FOLLOWED_SHARE_MIN 0.7

// A stack that ends in the path so far, and the node of that path's outermost function.
typedef struct {
    guint node;
    double weight;
} Climber;

typedef struct {
    char *text;
    double weight;
} Path;

typedef struct {
    const Profile *profile;
    double branch_weight_min;
    GArray *paths;
} Search;

// Direct recursion is shown as one call.
static guint caller_of(const Profile *profile, guint index)
{
    const Function *function = profile_node(profile, index)->function;
    while (profile_node(profile, index)->function == function)
        index = profile_node(profile, index)->parent;
    return index;
}

// Above these is only the C library's start-up.
static bool starts_program(const Function *function)
{
    return g_str_equal(function->name, "main") || g_str_equal(function->name, "start_thread");
}

static void climb(Search *search, const GArray *climbers, const Function *top, const char *text, int length)
{
    const Profile *profile = search->profile;
    g_auto(Tallies) callers = tallies_new();
    double weight = 0, followed = 0;
    ARRAY_FOR_EACH(const Climber, climber, climbers) {
        const Function *caller = profile_node(profile, caller_of(profile, climber->node))->function;
        weight += climber->weight;
        if (caller && !starts_program(top))
            tallies_add(&callers, (uintptr_t)caller, climber->weight, 0);
    }
    ARRAY_FOR_EACH(const Tally, caller, callers.all)
        followed += caller->weight >= search->branch_weight_min ? caller->weight : 0;
    if (followed < FOLLOWED_SHARE_MIN * weight || length == PATH_LENGTH_MAX) {
        Path path = { g_strconcat(callers.all->len ? "…" CALL_PATH_SEPARATOR : "", text, NULL), weight };
        g_array_append_val(search->paths, path);
        return;
    }

    ARRAY_FOR_EACH(const Tally, branch, callers.all) {
        if (branch->weight < search->branch_weight_min)
            continue;
        const Function *caller = (const Function *)branch->id;
        g_autoptr(GArray) further = g_array_new(false, false, sizeof(Climber));
        ARRAY_FOR_EACH(const Climber, climber, climbers) {
            Climber next = { caller_of(profile, climber->node), climber->weight };
            if (profile_node(profile, next.node)->function == caller)
                g_array_append_val(further, next);
        }
        g_autofree char *longer = g_strconcat(caller->name, CALL_PATH_SEPARATOR, text, NULL);
        climb(search, further, caller, longer, length + 1);
    }
}

static void find_paths_to(Search *search, const Function *end)
{
    g_autoptr(GArray) climbers = g_array_new(false, false, sizeof(Climber));
    for (guint index = 1; index < search->profile->nodes->len; index++) {
        const CallNode *node = profile_node(search->profile, index);
        if (node->function == end && node->self > 0)
            g_array_append_vals(climbers, &(Climber){ index, node->self }, 1);
    }
    search->branch_weight_min = BRANCH_SHARE_MIN * end->self;
    climb(search, climbers, end, end->name, 1);
}

static int heavier_first(const void *a, const void *b)
{
    return COMPARE(((const Path *)b)->weight, ((const Path *)a)->weight);
}

void add_paths_table(const Profile *profile, Report *report)
{
    static const Column columns[] = {
        { "share", "Self", UNIT_RATIO, METHOD_SAMPLED,
          .meaning = "The share of the profile spent in the last function when it was reached this way." },
        { "path", "Callers", UNIT_CALL_PATH, .key = true },
        { 0 },
    };
    Table *table = report_add_table(report, "paths", "Main call paths", VIEW_TABLE, columns);
    table->meaning = "How the hottest functions are reached, as far back as their callers mostly agree.";
    table->text_rows = TOP_PATHS;

    g_auto(Tallies) ends = tallies_new();
    POINTERS_FOR_EACH(const Function, function, functions_all(profile->functions))
        if (function->module && function->self > 0)
            tallies_add(&ends, (uintptr_t)function, function->self, 0);
    tallies_sort(&ends);
    g_autoptr(GArray) paths = g_array_new(false, false, sizeof(Path));
    for (guint i = 0; i < MIN(ends.all->len, PATH_ENDS_MAX); i++)
        find_paths_to(&(Search){ profile, .paths = paths },
                      (const Function *)g_array_index(ends.all, Tally, i).id);

    g_array_sort(paths, heavier_first);
    ARRAY_FOR_EACH(Path, path, paths) {
        TABLE_ADD_ROW(table, profile_share(profile, path->weight), cell_text(path->text));
        g_free(path->text);
    }
}

static void add_neighbours_table(const Profile *profile, Tallies *neighbours, const char *id,
                                 const char *title, Report *report)
{
    static const Column columns[] = {
        { "total_share", "Total", UNIT_RATIO, METHOD_SAMPLED,
          .meaning = "The share of the profile spent in this call and under it." },
        { "total_s", "Time", UNIT_SECONDS, METHOD_SAMPLED,
          .meaning = "The CPU time spent in this call and under it." },
        FUNCTION_COLUMNS(false, false),
        { 0 },
    };
    Table *table = report_add_table(report, id, title, VIEW_TABLE, columns);
    table->text_rows = TOP_NEIGHBOURS;
    tallies_sort(neighbours);
    ARRAY_FOR_EACH(const Tally, neighbour, neighbours->all)
        TABLE_ADD_ROW(table, profile_share(profile, neighbour->weight),
                      profile_seconds(profile, neighbour->weight),
                      FUNCTION_CELLS((const Function *)neighbour->id));
}

typedef struct {
    const Profile *profile;
    const GPtrArray *chosen;
    Tallies *callers, *callees; // by Function *
} Neighbours;

static void add_call(const CallNode *node, bool enters, void *context)
{
    const Neighbours *sums = context;
    const Function *caller = profile_node(sums->profile, node->parent)->function;
    if (caller && is_chosen(sums->chosen, node->function))
        tallies_step(sums->callers, (uintptr_t)caller, node->total, enters);
    if (caller && is_chosen(sums->chosen, caller))
        tallies_step(sums->callees, (uintptr_t)node->function, node->total, enters);
}

void add_callers_and_callees(const Profile *profile, const GPtrArray *chosen, const char *name,
                             Report *report)
{
    g_auto(Tallies) callers = tallies_new(), callees = tallies_new();
    call_tree_walk(profile, add_call, &(Neighbours){ profile, chosen, &callers, &callees });
    add_neighbours_table(profile, &callers, "callers", report_printf(report, "Callers of %s", name), report);
    add_neighbours_table(profile, &callees, "callees", report_printf(report, "Called by %s", name), report);
}
