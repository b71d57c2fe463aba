#include "metrics/event_spec.h"

#include "base/parse.h"
#include "recording/plan.h"

#include <inttypes.h>

// Of an event control register on x86. The kernel sets these bits itself, from the attributes.
enum {
    BIT_USER = 16,
    BIT_KERNEL = 17,
    BIT_PIN = 19,
    BIT_INTERRUPT = 20,
    BIT_ENABLE = 22,
    BIT_UMC_ENABLE = 31,
    BIT_GUEST = 40,
    BIT_HOST = 41
};

#define BIT(number) (UINT64_C(1) << (number))

// perf has more, which change nothing that is counted.
static const char modifiers[] = "ukhGHIpPSDWebR";

static char *cut_modes(const char *text, GString *modes)
{
    size_t length = strlen(text), start = length;
    while (start && strchr(modifiers, text[start - 1]))
        start--;
    if (!start || start == length || !strchr(":/@", text[start - 1]))
        return g_strdup(text);
    g_string_append(modes, text + start);
    return g_strndup(text, start - (text[start - 1] == ':'));
}

static void set_modes(EventSpec *spec, const char *letters)
{
    char *end = spec->modes;
    for (const char *pair = "ukGH"; *pair; pair += 2)
        if (!strchr(letters, pair[0]) != !strchr(letters, pair[1]))
            *end++ = pair[!strchr(letters, pair[0])];
}

static bool names_match(const json_t *pmu, const char *folder)
{
    const char *names = document_string(pmu, "names");
    g_auto(GStrv) patterns = g_strsplit(names ? names : "", ",", -1);
    // perf leaves out the number of a PMU to mean all that are like it.
    g_autofree char *numbered = g_strconcat(folder, "_0", NULL);
    for (char **pattern = patterns; *pattern; pattern++)
        if (g_pattern_match_simple(*pattern, folder) || g_pattern_match_simple(*pattern, numbered))
            return true;
    return false;
}

static const char *kind_of(const Catalogue *catalogue, const char *folder)
{
    if (catalogue_pmu(catalogue, folder))
        return folder;
    DOCUMENT_FOR_EACH(kind, pmu, catalogue_pmus(catalogue))
        if (names_match(pmu, folder))
            return kind;
    return g_str_equal(folder, "cpu") || g_str_has_prefix(folder, "armv8_pmuv3") ? KIND_CORE : folder;
}

static void set_terms(EventSpec *spec, const char *kind, char *terms)
{
    spec->kind = g_strdup(kind);
    spec->terms = terms;
}

static void read_register(EventSpec *spec, const char *set, uint64_t value, GString *modes)
{
    bool is_uncore = set && g_strv_contains((const char *const[]){ "l3", "df", "umc", NULL }, set);
    if (is_uncore) {
        value &= ~(BIT(BIT_ENABLE) | BIT(BIT_UMC_ENABLE));
    } else {
        static const struct {
            int bit;
            const char *mode;
        } controls[] = { { BIT_USER, "u" }, { BIT_KERNEL, "k" },   { BIT_GUEST, "G" }, { BIT_HOST, "H" },
                         { BIT_PIN, "" },   { BIT_INTERRUPT, "" }, { BIT_ENABLE, "" } };
        for (size_t i = 0; i < G_N_ELEMENTS(controls); i++) {
            g_string_append(modes, value & BIT(controls[i].bit) ? controls[i].mode : "");
            value &= ~BIT(controls[i].bit);
        }
    }
    set_terms(spec, is_uncore ? set : KIND_CORE, g_strdup_printf("config=0x%" PRIx64, value));
}

// False if `text` is just a name.
static bool read_code(EventSpec *spec, const Catalogue *catalogue, const char *set, const char *text,
                      GString *modes)
{
    g_auto(GStrv) parts = g_strsplit_set(text, "/@", 3);
    uint64_t value;
    EventCode generic;
    if (g_strv_length(parts) == 3 && !*parts[2]) {
        spec->folder = g_ascii_strdown(parts[0], -1);
        set_terms(spec, kind_of(catalogue, spec->folder), g_ascii_strdown(parts[1], -1));
    } else if (g_ascii_strncasecmp(text, "0x", 2) == 0 && parse_integer(text, &value)) {
        read_register(spec, set, value, modes);
    } else if (event_parse_raw(text, &value)) {
        set_terms(spec, KIND_CORE, g_strdup_printf("config=0x%" PRIx64, value));
    } else if (event_find_generic(text, &generic)) {
        set_terms(spec, KIND_KERNEL,
                  g_strdup_printf("type=%u,config=0x%" PRIx64, generic.type, generic.config[0]));
    } else {
        set_terms(spec, KIND_CORE, g_ascii_strdown(text, -1));
        return false;
    }
    return true;
}

// As in cpu/ex_ret_ops,cmask=1/, where a config's event stands for its own terms.
static void expand_first_term(EventSpec *spec, const Catalogue *catalogue)
{
    size_t length = strcspn(spec->terms, ",");
    g_autofree char *label = g_strdup_printf("%s/%.*s", spec->kind, (int)length, spec->terms);
    const json_t *keys = catalogue_event(catalogue, label);
    g_auto(GStrv) parts = keys ? g_strsplit(document_string(keys, "code"), "/", 3) : NULL;
    if (!parts || g_strv_length(parts) != 3)
        return;
    g_autofree char *named = spec->terms, *own = g_ascii_strdown(parts[1], -1);
    spec->terms = g_strconcat(own, named + length, NULL);
    spec->keys = keys;
    spec->label = g_steal_pointer(&label);
}

static char *identity_of(const EventSpec *spec, const Catalogue *catalogue)
{
    Pmu described = { .name = spec->kind,
                      .format = json_object_get(catalogue_pmu(catalogue, spec->kind), "format") };
    EventCode code;
    if (!event_encode(&described, spec->terms, &code, NULL))
        return g_strdup_printf("%s/%s/", spec->kind, spec->terms);
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%s/config=0x%" PRIx64, spec->kind, code.config[0]);
    for (size_t word = 1; word < G_N_ELEMENTS(code.config); word++)
        if (code.config[word])
            g_string_append_printf(text, ",config%zu=0x%" PRIx64, word, code.config[word]);
    return g_string_free(g_string_append_c(text, '/'), false);
}

static EventSpec *spec_of(const Catalogue *catalogue, const char *set, const char *text, bool may_be_name,
                          bool *is_guess)
{
    EventSpec *spec = g_new0(EventSpec, 1);
    g_autoptr(GString) modes = g_string_new(NULL), own_modes = g_string_new(NULL);
    g_autofree char *bare =
        may_be_name && catalogue_event(catalogue, text) ? g_strdup(text) : cut_modes(text, modes);
    spec->keys = may_be_name ? catalogue_event(catalogue, bare) : NULL;
    spec->label = spec->keys ? g_strdup(bare) : NULL;
    g_autofree char *code =
        spec->keys ? cut_modes(document_string(spec->keys, "code"), own_modes) : g_strdup(bare);
    *is_guess = !read_code(spec, catalogue, set, code, own_modes) && !spec->keys;
    if (spec->folder && may_be_name && !spec->keys)
        expand_first_term(spec, catalogue);
    set_modes(spec, modes->len ? modes->str : own_modes->str);

    spec->name = g_strdup(text);
    spec->identity = identity_of(spec, catalogue);
    g_autofree char *generic = spec->folder ? NULL : event_spec_generic_name(spec);
    spec->code = generic ? g_strconcat(generic, *spec->modes ? ":" : "", spec->modes, NULL)
                         : g_strdup_printf("%s/%s/%s", spec->folder ? spec->folder : spec->kind, spec->terms,
                                           spec->modes);
    return spec;
}

EventSpec *event_spec_new(const Catalogue *catalogue, const char *set, const char *text, bool *is_guess)
{
    return spec_of(catalogue, set, text, true, is_guess);
}

EventSpec *event_spec_of_code(const Catalogue *catalogue, const char *code)
{
    bool is_guess;
    return spec_of(catalogue, NULL, code, false, &is_guess);
}

void event_spec_free(EventSpec *spec)
{
    g_free(spec->name);
    g_free(spec->code);
    g_free(spec->kind);
    g_free(spec->folder);
    g_free(spec->terms);
    g_free(spec->label);
    g_free(spec->identity);
    g_free(spec);
}

bool event_spec_is_for(const EventSpec *spec, const Catalogue *catalogue, const Pmu *pmu)
{
    const char *name = spec->folder ? spec->folder : spec->kind;
    const json_t *kind = catalogue_pmu(catalogue, name);
    if (document_string(kind, "names"))
        return names_match(kind, pmu->name);
    if (g_str_equal(name, KIND_CORE) || g_str_equal(name, "cpu"))
        return pmu->is_core;
    const char *rest = pmu->name + strlen(name);
    return g_str_has_prefix(pmu->name, name) && (!*rest || (*rest == '_' && g_ascii_isdigit(rest[1])));
}

bool event_spec_is_software(const EventSpec *spec)
{
    return g_str_has_prefix(spec->identity, KIND_KERNEL "/type=1,") || g_str_equal(spec->code, CPU_TIME_CODE);
}

char *event_spec_generic_name(const EventSpec *spec)
{
    g_auto(GStrv) words = g_strsplit_set(spec->terms, "=,", -1);
    uint64_t type, config;
    bool is_generic = g_str_equal(spec->kind, KIND_KERNEL) && g_strv_length(words) == 4 &&
                      parse_integer(words[1], &type) && parse_integer(words[3], &config);
    return is_generic ? event_generic_name((uint32_t)type, config) : NULL;
}
