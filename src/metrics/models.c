#include "metrics/models.h"

#include "base/parse.h"
#include "base/resource.h"

#include <linux/perf_event.h>

static const char generic[] = "generic";

static json_t *all_models(void)
{
    json_t *all = json_array();
    for (const Resource *resource = resources; resource->name; resource++) {
        if (!g_str_has_suffix(resource->name, "/models.yaml"))
            continue;
        g_autoptr(json_t) models = document_from_yaml(resource->text, resource->size, resource->name, NULL);
        json_array_extend(all, models);
    }
    return all;
}

static bool add_model(Catalogue *catalogue, const char *name, GError **error)
{
    catalogue_set_text(catalogue, "model", name);
    return catalogue_add_builtin(catalogue, name, error);
}

static bool allows(const json_t *model, const char *key, int number)
{
    const char *text = document_string(model, key);
    g_autoptr(GArray) numbers = text ? parse_number_list(text) : NULL;
    return !numbers || number_list_contains(numbers, number);
}

static bool fits(const json_t *model, const Machine *machine)
{
    return machine->vendor && g_strcmp0(document_string(model, "vendor"), machine->vendor) == 0 &&
           allows(model, "family", machine->family) && allows(model, "models", machine->model) &&
           allows(model, "revisions", machine->revision);
}

bool models_add_for_machine(Catalogue *catalogue, const Machine *machine, GError **error)
{
    g_autoptr(json_t) models = all_models();
    size_t index = 0;
    while (index < json_array_size(models) && !fits(json_array_get(models, index), machine))
        index++;
    const json_t *model = json_array_get(models, index);
    if (!add_model(catalogue, model ? document_string(model, "name") : generic, error))
        return false;
    const char *lacks = document_string(model, "lacks");
    g_auto(GStrv) kinds = g_strsplit(lacks ? lacks : "", ",", -1);
    for (char **kind = kinds; *kind; kind++)
        catalogue_set_lacking(catalogue, g_strstrip(*kind));
    return true;
}

bool models_add_generic(Catalogue *catalogue, GError **error)
{
    return add_model(catalogue, generic, error);
}

bool models_add_named(Catalogue *catalogue, const char *name, GError **error)
{
    g_autoptr(json_t) models = all_models(), names = json_object();
    for (size_t i = 0; i < json_array_size(models); i++)
        json_object_set(names, document_string(json_array_get(models, i), "name"), json_true());
    json_object_set(names, generic, json_true());

    g_autoptr(GString) list = g_string_new(NULL);
    DOCUMENT_FOR_EACH(known, unused, names) {
        if (g_ascii_strcasecmp(known, name) == 0)
            return add_model(catalogue, known, error);
        g_string_append_printf(list, "%s%s", list->len ? ", " : "", known);
    }
    return fail_usage(error, "there is no CPU model '%s', only %s", name, list->str);
}

static Pmu *imagine_pmu(Machine *machine, const char *name, bool is_core, bool is_uncore)
{
    Pmu *pmu = g_new(Pmu, 1);
    *pmu = (Pmu){ g_strdup(name), is_core ? PERF_TYPE_RAW : PERF_TYPE_MAX + machine->pmus->len,
                  g_array_copy(machine->cpus), .is_core = is_core, .has_cpumask = is_uncore };
    if (is_uncore)
        g_array_set_size(pmu->cpus, 1);
    g_ptr_array_add(machine->pmus, pmu);
    return pmu;
}

// perf takes the wildcards in a PMU's name too. Most servers have the watchdog on.
void models_imagine(const Catalogue *catalogue, Machine *machine)
{
    for (guint i = machine->pmus->len; i-- > 0;) {
        const Pmu *pmu = machine->pmus->pdata[i];
        if (pmu->is_core || pmu->has_cpumask || g_str_equal(pmu->name, "msr"))
            g_ptr_array_remove_index(machine->pmus, i);
    }
    DOCUMENT_FOR_EACH(kind, keys, catalogue_pmus(catalogue)) {
        const char *names = document_string(keys, "names");
        g_autofree char *name = names ? g_strndup(names, strcspn(names, ",")) : NULL;
        bool is_core = g_str_has_suffix(kind, "core");
        if (name && !g_str_equal(kind, "msr"))
            imagine_pmu(machine, name, is_core, !is_core);
    }
    if (!machine_has_core_pmu(machine))
        imagine_pmu(machine, "cpu", true, false);
    static const char *const clocks[] = { "tsc",      "config=0", "aperf",    "config=1", "mperf",
                                          "config=2", "irperf",   "config=6", NULL };
    // Arm has no clock registers of this kind, and no counter mask.
    if (json_object_get(json_object_get(catalogue_pmu(catalogue, "core"), "format"), "cmask"))
        imagine_pmu(machine, "msr", false, false)->aliases = clocks;
    machine->can.cycles_errno = 0;
    machine->is_virtual = false;
    machine->has_watchdog = true;
    g_free(machine->cpu_model);
    machine->cpu_model = g_strdup(catalogue_text(catalogue, "title"));
}
