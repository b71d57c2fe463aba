#include "tasks/counting/counting.h"

#include "base/resource.h"
#include "metrics/counter_plan.h"
#include "metrics/models.h"
#include "metrics/user_config.h"
#include "metrics/vendor/vendor.h"

// clang-format off
const ParamGroup counting_params = { "Counting", (const Param[]){
    { "config", 0, PARAM_TEXT_LIST, "LIST", "Files of events and metrics to add: Sonde's, perf's, Intel's or Arm's" },
    { "cpu-model", 0, PARAM_TEXT, "NAME", "Use this CPU's metrics, as in zen4 or kunpeng920: for perf's counts, or for a plan" },
    { "use-linux-perf", 0, PARAM_FLAG, NULL, "Count through the installed perf stat", .only_recording = true },
    { "mux-interval", 0, PARAM_TIME, "MS", "How often groups of counters take turns. It needs root",
      .least = NS_PER_MS, .most = 10 * NS_PER_S, .in_ms = true, .only_recording = true },
    { 0 },
} };
// clang-format on

// A file may be called as a set is, and a core dump is.
bool counting_names_file(const Catalogue *catalogue, const char *word)
{
    g_autoptr(GPtrArray) metrics = catalogue_metrics(catalogue, word);
    return strpbrk(word, "./") ||
           (!metrics->len && !set_is_usual(word) && g_file_test(word, G_FILE_TEST_EXISTS));
}

static GPtrArray *files_of(const Catalogue *catalogue, const Args *args)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    g_auto(GStrv) words = g_strsplit(args_given(args, "config") ? args_text(args, "config") : "", ",", -1);
    for (char **word = words; *word; word++)
        if (counting_names_file(catalogue, g_strstrip(*word)))
            g_ptr_array_add(paths, g_strdup(*word));
    // In a report, --input-file is the recording.
    static const char *const options[] = { "ini", "collect-raw", "input-file" };
    for (size_t i = 0; i < G_N_ELEMENTS(options) - (args_kind(args) == ARGS_OF_REPORT); i++)
        if (args_given(args, options[i]))
            g_ptr_array_add(paths, g_strdup(args_text(args, options[i])));
    return paths;
}

bool counting_has_files(const Catalogue *catalogue, const Args *args)
{
    g_autoptr(GPtrArray) paths = files_of(catalogue, args);
    return paths->len;
}

static bool add_files(Catalogue *catalogue, const Args *args, GError **error)
{
    g_autoptr(GPtrArray) paths = files_of(catalogue, args);
    POINTERS_FOR_EACH(const char, path, paths)
        if (!user_config_add_file(catalogue, path, error))
            return false;
    return true;
}

Catalogue *counting_catalogue(const Args *args, const Machine *machine, GError **error)
{
    g_autoptr(Catalogue) catalogue = catalogue_new();
    bool has_model = args_given(args, "cpu-model")
                         ? models_add_named(catalogue, args_text(args, "cpu-model"), error)
                         : models_add_for_machine(catalogue, machine, error);
    return has_model && add_files(catalogue, args, error) ? g_steal_pointer(&catalogue) : NULL;
}

bool counting_imagine_machine(const Args *args, Machine *machine, GError **error)
{
    g_autoptr(Catalogue) catalogue = counting_catalogue(args, machine, error);
    if (args_given(args, "cpu")) {
        g_array_unref(machine->cpus);
        machine->cpus = g_array_copy(args_numbers(args, "cpu"));
        // One more, so that they are not taken for all.
        g_array_append_vals(machine->cpus,
                            &(int){ g_array_index(machine->cpus, int, machine->cpus->len - 1) + 1 }, 1);
        POINTERS_FOR_EACH(Pmu, pmu, machine->pmus) {
            g_array_unref(pmu->cpus);
            pmu->cpus = g_array_copy(machine->cpus);
        }
    }
    if (catalogue)
        models_imagine(catalogue, machine);
    return catalogue;
}

// A CPU's config vouches for none of the user's own metrics.
static void disown(const Catalogue *catalogue, const GPtrArray *metrics, json_t *config)
{
    const char *origin = catalogue_text(catalogue, "title_origin");
    POINTERS_FOR_EACH(const Metric, metric, metrics)
        if (!metric_is_users(metric) || !origin || !resource_find(origin))
            return;
    json_object_del(config, "title");
    json_object_del(config, "checked");
}

bool counting_plan(const Args *args, const Machine *machine, const Catalogue *catalogue,
                   const GPtrArray *metrics, Plan *plan, guint *measurable, GError **error)
{
    if (plan->target == TARGET_PROCESSES && plan->cpus->len < machine->cpus->len)
        return fail_usage(error, "a process is counted wherever it runs: give --pid or --cpu, and not both");

    Venue venue = { catalogue, machine, plan, !args_is(args, "collection-range", "kernel"),
                    !args_is(args, "collection-range", "user") };
    if (!plan_counters(&venue, metrics, plan, measurable, error))
        return false;
    disown(catalogue, metrics, json_object_get(plan->details, "config"));
    POINTERS_FOR_EACH(CounterGroup, group, plan->counter_groups)
        group->multiplex_ns = args_integer(args, "mux-interval");
    if (args_given(args, "use-linux-perf") && plan->polls[POLL_COUNTERS]) {
        plan->polls[POLL_COUNTERS] = false;
        plan_poll(plan, POLL_PERF_STAT);
        if (args_given(args, "mux-interval"))
            plan_add_note(plan, "--mux-interval has no effect with --use-linux-perf.");
    }
    if (catalogue_text(catalogue, VENDOR_DROPPED_KEY))
        plan_add_note(plan, "%s", catalogue_text(catalogue, VENDOR_DROPPED_KEY));
    return true;
}

const char *counting_obstacle(const Plan *plan)
{
    return json_string_value(
        json_object_iter_value(json_object_iter(json_object_get(plan->details, "missing"))));
}

Event *counting_event(const Catalogue *catalogue, const Machine *machine, const char *name, GError **error)
{
    g_autoptr(Plan) plan = plan_new();
    plan->target = TARGET_COMMAND;
    bool is_guess;
    g_autoptr(EventSpec) spec = event_spec_new(catalogue, NULL, name, &is_guess);
    g_autoptr(Placement) placement = placement_new(spec, &(Venue){ catalogue, machine, plan, .user = true });
    if (!placement->seats->len) {
        fail(error, "%s", placement->obstacle ? placement->obstacle : "it is no event of a PMU");
        return NULL;
    }
    Event *event = g_new(Event, 1);
    *event = (Event){ g_strdup(name), .codes = g_array_new(false, false, sizeof(EventCode)),
                      .user = strchr(spec->modes, 'u'), .kernel = strchr(spec->modes, 'k') };
    ARRAY_FOR_EACH(const Seat, seat, placement->seats) {
        const uint64_t *config = seat->counter.config;
        EventCode code = { seat->pmu->name,
                           seat->pmu->cpus ? seat->pmu->cpus : machine->cpus,
                           seat->counter.type,
                           { config[0], config[1], config[2] } };
        g_array_append_val(event->codes, code);
    }
    return event;
}

Catalogue *counting_recorded_catalogue(const Query *query, GError **error)
{
    const Args *args = query->args;
    const json_t *details = query->recording->session->details, *config = json_object_get(details, "config");
    bool is_later = args_kind(args) == ARGS_OF_REPORT;
    bool is_raw = json_is_true(json_object_get(details, "obfuscated"));
    if (config && !is_raw) {
        g_autoptr(Catalogue) catalogue = catalogue_new_empty();
        return catalogue_add(catalogue, config, RECORDING_ORIGIN, error) &&
                       (!is_later || add_files(catalogue, args, error))
                   ? g_steal_pointer(&catalogue)
                   : NULL;
    }
    const char *model =
        args_given(args, "cpu-model") ? args_text(args, "cpu-model") : document_string(details, "cpu_model");
    g_autoptr(Catalogue) catalogue = catalogue_new();
    return models_add_named(catalogue, model ? model : "generic", error) && add_files(catalogue, args, error)
               ? g_steal_pointer(&catalogue)
               : NULL;
}

Panel *counting_panel(const Query *query, GError **error)
{
    Catalogue *catalogue = counting_recorded_catalogue(query, error);
    return catalogue ? panel_new(query->recording, catalogue) : NULL;
}

Panel *counting_kept_panel(const Query *query, GError **error)
{
    Panel *panel = g_datalist_get_data(&query->recording->kept, "panel");
    if (panel && query->extent == EXTENT_BRIEF)
        return panel;
    panel = counting_panel(query, error);
    g_datalist_set_data_full(&query->recording->kept, "panel", panel,
                             panel ? (GDestroyNotify)panel_free : NULL);
    return panel;
}
