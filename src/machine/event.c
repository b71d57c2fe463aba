#include "machine/event.h"

#include "base/files.h"
#include "base/parse.h"

#include <linux/perf_event.h>
#include <string.h>

// On a machine with several types of core, the upper half of a generic event's config names the PMU.
enum { GENERIC_PMU_SHIFT = 32 };

static const struct {
    const char *name;
    const char *other_name;
    uint32_t type;
    uint64_t config;
} generic_events[] = {
    { "cycles", "cpu-cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES },
    { "instructions", NULL, PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS },
    { "cache-references", NULL, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_REFERENCES },
    { "cache-misses", NULL, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES },
    { "branches", "branch-instructions", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS },
    { "branch-misses", NULL, PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES },
    { "bus-cycles", NULL, PERF_TYPE_HARDWARE, PERF_COUNT_HW_BUS_CYCLES },
    { "stalled-cycles-frontend", "idle-cycles-frontend", PERF_TYPE_HARDWARE,
      PERF_COUNT_HW_STALLED_CYCLES_FRONTEND },
    { "stalled-cycles-backend", "idle-cycles-backend", PERF_TYPE_HARDWARE,
      PERF_COUNT_HW_STALLED_CYCLES_BACKEND },
    { "ref-cycles", NULL, PERF_TYPE_HARDWARE, PERF_COUNT_HW_REF_CPU_CYCLES },
    { "cpu-clock", NULL, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK },
    { "task-clock", NULL, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK },
    { "page-faults", "faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS },
    { "minor-faults", NULL, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MIN },
    { "major-faults", NULL, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MAJ },
    { "context-switches", "cs", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES },
    { "cpu-migrations", "migrations", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_MIGRATIONS },
    { "alignment-faults", NULL, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_ALIGNMENT_FAULTS },
    { "emulation-faults", NULL, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_EMULATION_FAULTS },
};

// A cache event's config is cache | operation << 8 | result << 16, each in the order of these names.
static const char *const caches[] = { "L1-dcache", "L1-icache", "LLC", "dTLB", "iTLB", "branch", "node" };
static const char *const cache_accesses[][2] = {
    { "loads", "load-misses" },
    { "stores", "store-misses" },
    { "prefetches", "prefetch-misses" },
};
enum { CACHE_EVENT_COUNT = G_N_ELEMENTS(caches) * G_N_ELEMENTS(cache_accesses) * 2 };

static uint64_t cache_event_config(uint64_t index)
{
    return index / 6 | (index / 2 % 3) << 8 | (index % 2) << 16;
}

char *event_generic_name(uint32_t type, uint64_t config)
{
    config = (uint32_t)config;
    for (size_t i = 0; i < G_N_ELEMENTS(generic_events); i++)
        if (generic_events[i].type == type && generic_events[i].config == config)
            return g_strdup(generic_events[i].name);

    uint64_t cache = config & 0xff, operation = config >> 8 & 0xff, result = config >> 16;
    if (type != PERF_TYPE_HW_CACHE || cache >= G_N_ELEMENTS(caches) || operation > 2 || result > 1)
        return NULL;
    return g_strdup_printf("%s-%s", caches[cache], cache_accesses[operation][result]);
}

static bool same_name(const char *a, const char *b)
{
    return a && g_ascii_strcasecmp(a, b) == 0;
}

bool event_find_generic(const char *name, EventCode *code)
{
    for (size_t i = 0; i < G_N_ELEMENTS(generic_events); i++) {
        *code = (EventCode){ .type = generic_events[i].type, .config = { generic_events[i].config } };
        if (same_name(generic_events[i].name, name) || same_name(generic_events[i].other_name, name))
            return true;
    }
    for (uint64_t i = 0; i < CACHE_EVENT_COUNT && strchr(name, '-'); i++) {
        *code = (EventCode){ .type = PERF_TYPE_HW_CACHE, .config = { cache_event_config(i) } };
        g_autofree char *cache_name = event_generic_name(code->type, code->config[0]);
        if (same_name(cache_name, name))
            return true;
    }
    return false;
}

bool event_parse_raw(const char *name, uint64_t *config)
{
    if (g_ascii_tolower(name[0]) != 'r')
        return false;
    const char *digits = g_ascii_strncasecmp(name + 1, "0x", 2) == 0 ? name + 3 : name + 1;
    return g_ascii_string_to_unsigned(digits, 16, 0, UINT64_MAX, config, NULL);
}

// A format such as "config:0-7,32-35" spreads a value's bits, lowest first, over those ranges.
static bool deposit_bits(const char *format, uint64_t value, EventCode *code)
{
    const char *colon = strchr(format, ':');
    g_autoptr(GArray) bits = colon ? parse_number_list(colon + 1) : NULL;
    if (!bits || !g_str_has_prefix(format, "config"))
        return false;
    size_t word = colon[-1] == 'g' ? 0 : (size_t)g_ascii_digit_value(colon[-1]);
    if (word >= G_N_ELEMENTS(code->config))
        return false;

    ARRAY_FOR_EACH(const int, bit, bits) {
        if (*bit >= 64)
            return false;
        code->config[word] = (code->config[word] & ~(UINT64_C(1) << *bit)) | (value & 1) << *bit;
        value >>= 1;
    }
    return value == 0;
}

static const char *format_of(const Pmu *pmu, const char *field)
{
    if (pmu->path && !json_object_get(pmu->format, field)) {
        g_autofree char *bits = strchr(field, '/') ? NULL : file_text("%s/format/%s", pmu->path, field);
        json_object_set_new(pmu->format, field, document_text(bits));
    }
    return document_string(pmu->format, field);
}

static bool apply_term(const Pmu *pmu, const char *term, EventCode *code, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(term, "=", 2);
    const char *field = g_strstrip(parts[0]);
    uint64_t value = 1;
    if (parts[1] && !parse_integer(g_strstrip(parts[1]), &value))
        return fail_usage(error, "'%s' needs a number", term);

    g_autofree char *format = g_strdup(format_of(pmu, field));
    if (!format && g_strv_contains((const char *const[]){ "config", "config1", "config2", NULL }, field))
        format = g_strconcat(field, ":0-63", NULL);
    if (!format && !parts[1] && event_parse_raw(field, &code->config[0]))
        return true;
    if (!format)
        return fail_usage(error, "the PMU %s has no event or field '%s'", code->pmu, field);
    return deposit_bits(format, value, code) || fail_usage(error, "'%s' does not fit in %s", term, format);
}

char *event_alias(const Pmu *pmu, const char *name)
{
    for (const char *const *alias = pmu->aliases; alias && *alias; alias += 2)
        if (same_name(*alias, name))
            return g_strdup(alias[1]);
    if (!pmu->path || strchr(name, '='))
        return NULL;
    g_autoptr(GPtrArray) aliases = folder_names("%s/events", pmu->path);
    POINTERS_FOR_EACH(const char, alias, aliases)
        if (same_name(alias, name))
            return file_text("%s/events/%s", pmu->path, alias);
    return NULL;
}

bool event_encode(const Pmu *pmu, const char *text, EventCode *code, GError **error)
{
    *code = (EventCode){ .pmu = pmu->name, .cpus = pmu->cpus, .type = pmu->type };
    g_auto(GStrv) words = g_strsplit(text, ",", -1);
    for (char **word = words; *word; word++) {
        g_autofree char *alias = event_alias(pmu, *word);
        g_auto(GStrv) terms = g_strsplit(alias ? alias : *word, ",", -1);
        for (char **term = terms; *term; term++)
            if (**term && !apply_term(pmu, *term, code, error))
                return false;
    }
    return true;
}

static bool add_pmu_code(Event *event, const Pmu *pmu, const char *text, GError **error)
{
    EventCode code;
    return event_encode(pmu, text, &code, error) && g_array_append_val(event->codes, code);
}

static bool add_explicit_code(Event *event, const Machine *machine, const char *pmu_name, const char *terms,
                              GError **error)
{
    const Pmu *pmu = machine_find_pmu(machine, pmu_name);
    if (!pmu)
        return fail(error, "this machine has no PMU named '%s'; 'sonde hotspot list' shows its events",
                    pmu_name);
    if (!terms[strspn(terms, ",")])
        return fail_usage(error, "'%s' names no event between its slashes", event->name);
    return add_pmu_code(event, pmu, terms, error);
}

static bool add_named_codes(Event *event, const Machine *machine, const char *name, GError **error)
{
    EventCode generic;
    bool is_generic = event_find_generic(name, &generic);
    if (is_generic && generic.type == PERF_TYPE_SOFTWARE) {
        generic.pmu = "software";
        generic.cpus = machine->cpus;
        g_array_append_val(event->codes, generic);
        return true;
    }

    uint64_t raw;
    bool is_raw = event_parse_raw(name, &raw);
    POINTERS_FOR_EACH(const Pmu, pmu, machine->pmus) {
        if (!pmu->is_core || !pmu->cpus->len)
            continue;
        g_autofree char *alias = event_alias(pmu, name);
        if (is_generic) {
            EventCode code = { .pmu = pmu->name, .cpus = pmu->cpus, .type = generic.type };
            bool is_hybrid = pmu->cpus->len < machine->cpus->len;
            code.config[0] = generic.config[0] | (is_hybrid ? (uint64_t)pmu->type << GENERIC_PMU_SHIFT : 0);
            g_array_append_val(event->codes, code);
        } else if ((alias || is_raw) && !add_pmu_code(event, pmu, name, error)) {
            return false;
        }
    }

    if (event->codes->len)
        return true;
    if (is_generic || is_raw)
        return fail(error, "'%s' needs hardware counters, and this machine has no PMU; see 'sonde doctor'",
                    name);
    return fail_usage(error, "unknown event '%s'; 'sonde hotspot list' shows this machine's events", name);
}

static bool apply_modifiers(Event *event, const char *modifiers, GError **error)
{
    for (const char *letter = modifiers + (*modifiers == ':'); *letter; letter++) {
        if (*letter == 'u')
            event->user = true;
        else if (*letter == 'k')
            event->kernel = true;
        else if (*letter == 'p' && event->precision < 3)
            event->precision++;
        else
            return fail_usage(error, "'%s' in the event '%s' is not known: modifiers are u, k and p",
                              modifiers, event->name);
    }
    return true;
}

static EventMeasure measure_of(const char *name)
{
    if (same_name("cpu-clock", name) || same_name("task-clock", name))
        return EVENT_MEASURES_NS;
    if (same_name("cycles", name) || same_name("cpu-cycles", name) || same_name("cpu_cycles", name) ||
        same_name("ref-cycles", name))
        return EVENT_MEASURES_CYCLES;
    return EVENT_MEASURES_COUNT;
}

Event *event_parse(const Machine *machine, const char *text, GError **error)
{
    g_autoptr(Event) event = g_new0(Event, 1);
    event->name = g_strdup(text);
    event->codes = g_array_new(false, false, sizeof(EventCode));

    bool parsed;
    g_auto(GStrv) parts = g_strsplit(text, "/", 3);
    if (g_strv_length(parts) == 3) {
        parsed = add_explicit_code(event, machine, parts[0], parts[1], error) &&
                 apply_modifiers(event, parts[2], error);
    } else {
        g_autofree char *name = g_strndup(text, strcspn(text, ":"));
        event->measure = measure_of(name);
        parsed = add_named_codes(event, machine, name, error) &&
                 apply_modifiers(event, text + strlen(name), error);
    }
    return parsed ? g_steal_pointer(&event) : NULL;
}

void event_free(Event *event)
{
    g_array_unref(event->codes);
    g_free(event->name);
    g_free(event);
}

const EventCode *event_code_for_cpu(const Event *event, int cpu)
{
    ARRAY_FOR_EACH(const EventCode, code, event->codes)
        if (number_list_contains(code->cpus, cpu))
            return code;
    return NULL;
}

GPtrArray *event_split_list(const char *text)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    bool between_slashes = false;
    for (const char *start = text, *at = text;; at++) {
        between_slashes ^= *at == '/';
        if (*at && (*at != ',' || between_slashes))
            continue;
        if (at > start)
            g_ptr_array_add(names, g_strstrip(g_strndup(start, (size_t)(at - start))));
        if (!*at)
            return names;
        start = at + 1;
    }
}

GPtrArray *event_known_names(const Machine *machine)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < G_N_ELEMENTS(generic_events); i++)
        g_ptr_array_add(names, g_strdup(generic_events[i].name));
    for (uint64_t i = 0; i < CACHE_EVENT_COUNT; i++)
        g_ptr_array_add(names, event_generic_name(PERF_TYPE_HW_CACHE, cache_event_config(i)));

    POINTERS_FOR_EACH(const Pmu, pmu, machine->pmus) {
        if (!pmu->is_core || !pmu->path)
            continue;
        g_autoptr(GPtrArray) aliases = folder_names("%s/events", pmu->path);
        POINTERS_FOR_EACH(const char, alias, aliases) {
            // NAME.scale and NAME.unit describe the event NAME.
            EventCode generic;
            if (!strchr(alias, '.') && !event_find_generic(alias, &generic) &&
                !g_ptr_array_find_with_equal_func(names, alias, g_str_equal, NULL))
                g_ptr_array_add(names, g_strdup(alias));
        }
    }
    return names;
}
