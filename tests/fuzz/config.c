#include "fuzz.h"

#include "machine/machine.h"
#include "metrics/counter_plan.h"
#include "metrics/models.h"
#include "metrics/raw_config.h"
#include "metrics/user_config.h"

static void plan_all(const Catalogue *catalogue)
{
    static Machine *machine;
    if (!machine) {
        machine = machine_read(NULL, NULL);
        machine->cpus = g_array_set_size(machine->cpus, 1);
    }
    models_imagine(catalogue, machine);
    g_autoptr(Plan) plan = plan_new();
    plan->cpus = g_array_ref(machine->cpus);
    g_autoptr(GPtrArray) metrics = catalogue_metrics(catalogue, NULL);
    guint measurable;
    if (!plan_counters(&(Venue){ catalogue, machine, plan, true, true }, metrics, plan, &measurable, NULL))
        return;
    json_decref(raw_config_of(catalogue, metrics, NULL));
    // What a recording keeps of a config is one too.
    g_autoptr(Catalogue) kept = catalogue_new_empty();
    g_assert_true(catalogue_add(kept, json_object_get(plan->details, "config"), "kept", NULL));
}

// As a file, unless it would include others, and as the words of --metrics.
void fuzz_one(const uint8_t *bytes, size_t size)
{
    g_autoptr(Catalogue) catalogue = catalogue_new();
    g_autofree char *text = g_strndup((const char *)bytes, size), *lower = g_ascii_strdown(text, -1);
    g_autoptr(GPtrArray) named = g_ptr_array_new();
    bool is_plain = strlen(text) == size && !strstr(lower, "include") && !strchr(text, '\\');
    if ((is_plain && user_config_add_file(catalogue, fuzz_file(bytes, size), NULL)) ||
        user_config_add_metrics(catalogue, text, named, NULL))
        plan_all(catalogue);
}

void fuzz_make_seeds(void)
{
    fuzz_seed_text(
        "pmus: {core: {counters: 2, format: {event: 'config:0-7'}}, l3: {names: amd_l3, scope: ccx}}\n"
        "events: {a: {code: core/event=1/, counters: 0, also: b}, c: {code: core/event=2/u, leader: a, fits: "
        "1}}\n"
        "metrics: {'core, x': {m: a / c if #smt_on else 0x4300C2, n: {formula: 'min(m, l3@config=4@)', unit: "
        "ratio}}}\n"
        "groups: ['a, c']\n");
    fuzz_seed_text("[l3]\nMisses = 0x400104 ; all\n0x40FF04\n");
    fuzz_seed_text("os/A=\"page-faults/(task-clock/1e6)\",core/B=has_event(cycles)*source_count(r11:u)-A");
}
