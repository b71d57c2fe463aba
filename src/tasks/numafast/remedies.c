// For each process that would gain by it, the command that binds it to nodes that have room.
#include "base/parse.h"
#include "base/text.h"
#include "tasks/numafast/binding.h"
#include "tasks/numafast/tables.h"

#define SHARE_LEAST 0.02
#define REMOTE_SHARE_LEAST 0.2
#define GAIN_LEAST 0.05
// A running process's threads or pages are left alone if no more than this is out of place.
#define STRAY_SHARE 0.05
enum { NAME_BYTES_MAX = 15 };

static char *list_nodes(const Numa *numa, const GArray *nodes, bool as_cpus)
{
    g_autoptr(GArray) numbers = g_array_new(false, false, sizeof(int));
    ARRAY_FOR_EACH(const guint, index, nodes) {
        const NumaNode *node = numa_node(numa, *index);
        g_array_append_vals(numbers, as_cpus ? (void *)node->cpus->data : &node->number,
                            as_cpus ? node->cpus->len : 1);
    }
    g_array_sort(numbers, compare_ints);
    return number_list_to_text(numbers);
}

// The launched command from the word that names the process, which drops a numactl or taskset before it. NULL
// if no word does, or if several processes bear the name, as MPI's ranks do.
static char *command_of(const Flows *flows, const Owner *owner)
{
    POINTERS_FOR_EACH(const Owner, other, flows->owners)
        if (other != owner && other->reach.all > 0 && g_strcmp0(other->name, owner->name) == 0)
            return NULL;
    g_auto(GStrv) words = NULL;
    const char *target = flows->query->recording->session->target;
    if (!owner->name || !target || !g_shell_parse_argv(target, NULL, &words, NULL))
        return NULL;
    for (char **word = words; *word; word++)
        if (strncmp(text_basename(*word), owner->name, NAME_BYTES_MAX) == 0)
            return text_command_line((const char *const *)word);
    return g_strconcat(owner->name, " …", NULL);
}

// numactl refuses to name a node that has no memory, even for its CPUs.
static char *launching_command(const Flows *flows, const Owner *owner, const Binding *binding)
{
    g_autofree char *command = command_of(flows, owner);
    bool by_cpus = false;
    ARRAY_FOR_EACH(const guint, node, binding->cpu_nodes)
        by_cpus |= !numa_node(flows->numa, *node)->memory_bytes;
    g_autofree char *cpus = list_nodes(flows->numa, binding->cpu_nodes, by_cpus);
    g_autofree char *memory = list_nodes(flows->numa, binding->memory_nodes, false);
    return command ? g_strdup_printf("numactl --%s=%s --membind=%s %s",
                                     by_cpus ? "physcpubind" : "cpunodebind", cpus, memory, command)
                   : NULL;
}

static char *moving_command(const Flows *flows, const Owner *owner, const Binding *binding, double cpus,
                            double bytes)
{
    g_autoptr(GArray) left = g_array_new(false, false, sizeof(guint));
    for (guint node = 0; node < flows->node_count; node++) {
        bool stays = false;
        ARRAY_FOR_EACH(const guint, kept, binding->memory_nodes)
            stays |= *kept == node;
        if (!stays && owner->peak[node] > 0)
            g_array_append_val(left, node);
    }
    g_autofree char *cpu_list = list_nodes(flows->numa, binding->cpu_nodes, true),
                    *from = list_nodes(flows->numa, left, false);
    g_autofree char *to = list_nodes(flows->numa, binding->memory_nodes, false);
    GString *command = g_string_new(NULL);
    bool moves_pages = binding->moved_bytes > STRAY_SHARE * bytes;
    if (binding->moved_cpus > STRAY_SHARE * cpus || !moves_pages)
        g_string_printf(command, "taskset -a -c -p %s %u%s", cpu_list, owner->pid, moves_pages ? " && " : "");
    if (moves_pages)
        g_string_append_printf(command, "migratepages %u %s %s", owner->pid, from, to);
    return g_string_free(command, false);
}

// A mean hides phases in which all its threads work at once.
static double cpus_wanted(const Flows *flows, const Owner *owner, double mean_cpus)
{
    uint64_t most = 0, busy = 0;
    POINTERS_FOR_EACH(const Worker, worker, owner->workers)
        most = MAX(most, worker->timer_samples);
    POINTERS_FOR_EACH(const Worker, worker, owner->workers)
        busy += 2 * worker->timer_samples >= most;
    double serial = flows->query->recording->session->is_program ? 4 : 2;
    return fmax(mean_cpus, fmin((double)busy, serial * mean_cpus));
}

static void add_remedy(const Flows *flows, const Owner *owner, Room *rooms, Table *table)
{
    double cpus = subject_rate(flows->readings, &owner->subject, TASK_CPU), time = 0, bytes = 0;
    for (guint node = 0; node < flows->node_count; node++) {
        time += owner->ran[node];
        bytes += owner->peak[node];
    }
    g_autofree double *cpus_used = g_new(double, flows->node_count);
    for (guint node = 0; node < flows->node_count; node++)
        cpus_used[node] = cpus * owner->ran[node] / time;
    bool is_known = cpus > 0 && time > 0 && bytes > 0;
    Demand demand = { cpus_wanted(flows, owner, cpus), cpus_used, owner->peak };
    g_autoptr(Binding) binding = is_known ? binding_find(flows->numa, rooms, &demand) : NULL;

    double score = flows_score(flows, &owner->reach),
           hoped = binding ? flows_score_of(flows, binding->distance) : NAN;
    // Threads on a node with no memory are remote at best.
    if (binding && binding->cpu_nodes->len == 1 && binding->memory_nodes->len == 1 &&
        hoped < score + GAIN_LEAST)
        return;
    bool is_launched = json_is_true(json_object_get(flows->query->recording->session->details, "launched"));
    g_autofree char *command = !binding || hoped < score + GAIN_LEAST ? NULL
                               : is_launched ? launching_command(flows, owner, binding)
                                             : moving_command(flows, owner, binding, cpus, bytes);
    if (command)
        binding_reserve(binding, flows->numa, &demand, rooms);
    TABLE_ADD_ROW(table, cell_number(score), command ? cell_number(hoped) : cell_missing(),
                  SHARE_CELL(flows, &owner->reach), cell_number(reach_remote_share(&owner->reach)),
                  is_known ? cell_number(demand.cpus_wanted) : cell_missing(),
                  is_known ? cell_number(bytes) : cell_missing(), cell_number(command != NULL),
                  cell_count(owner->pid), cell_text(owner->name), cell_text(command));
}

void add_remedies_table(const Flows *flows, Report *report)
{
    // clang-format off
    static const Column columns[] = {
        { "score", "Score", UNIT_FACTOR, METHOD_SAMPLED, .detail = true },
        { "expected_score", "Then", UNIT_FACTOR, METHOD_MODELLED,
          .meaning = "The score if its threads and pages spread evenly over those nodes." },
        { "share", "Accesses", UNIT_RATIO, METHOD_SAMPLED, .detail = true },
        { "remote_share", "Remote", UNIT_RATIO, METHOD_SAMPLED, .detail = true },
        { "cpus_needed", "CPUs needed", UNIT_FACTOR, METHOD_MODELLED, .detail = true },
        { "bytes_needed", "Memory needed", UNIT_BYTES, METHOD_COUNTED, .detail = true },
        { "fits", "Has a remedy", UNIT_FLAG, .detail = true },
        PID_COLUMN,
        { "command", "Command", UNIT_TEXT, .key = true, .if_room = true },
        { "remedy", "Run", UNIT_TEXT, .meaning = "Each leaves the room that those above it take." },
        { 0 },
    };
    // clang-format on
    g_autofree NodeUse *uses = node_uses(flows);
    g_autofree Room *rooms = g_new(Room, flows->node_count + 1);
    for (guint node = 0; node < flows->node_count; node++)
        rooms[node] = (Room){ fmax(uses[node].idle_share * numa_node(flows->numa, node)->cpus->len, 0),
                              fmax(subject_least(flows->readings, &uses[node].memory, NODE_FREE), 0) };
    Table *table = flows_add_table(flows, report, "remedies", "Where each would fit", VIEW_TABLE, columns);
    POINTERS_FOR_EACH(const Owner, owner, flows->owners)
        if (owner->pid && owner->reach.samples >= SAMPLES_LEAST / 2 &&
            owner->reach.all >= SHARE_LEAST * flows->total.all &&
            reach_remote_share(&owner->reach) >= REMOTE_SHARE_LEAST)
            add_remedy(flows, owner, rooms, table);
    // A finding gives the first.
    bool says_more = table_row_count(table) > 1 && table_has_values(table, "remedy");
    table->text_rows = says_more ? table_row_count(table) : 0;
}
