#include "tasks/profile/functions.h"

#include "base/demangle.h"
#include "base/text.h"

#include <inttypes.h>
#include <string.h>

struct Functions {
    const Recording *recording;
    bool inlines;
    GPtrArray *all;
    GHashTable *by_identity;
    IntMap by_symbol; // to Function *
    IntMap by_record; // (module, function record) to Function *
    IntMap by_site;   // to (first level, count)
    GArray *levels;
    GArray *lines;       // of Level, by number
    IntMap positions;    // (file, line) to a number of its own
    IntMap line_numbers; // (function, that number) to 1 more than a line's
};

static void function_free(void *pointer)
{
    Function *function = pointer;
    g_free(function->name);
    g_free(function->variant);
    g_free(function);
}

static guint hash_identity(const void *pointer)
{
    const Function *function = pointer;
    return g_str_hash(function->name) ^ function->line ^ (guint)function->start;
}

// Equal texts of a recording have one address.
static gboolean have_one_identity(const void *first, const void *second)
{
    const Function *a = first, *b = second;
    return a->module == b->module && a->file == b->file && a->line == b->line && a->start == b->start &&
           (a->line || a->linkage_name == b->linkage_name) && g_str_equal(a->name, b->name);
}

Functions *functions_new(const Recording *recording, bool inlines)
{
    Functions *functions = g_new(Functions, 1);
    *functions = (Functions){
        .recording = recording,
        .inlines = inlines,
        .all = g_ptr_array_new_with_free_func(function_free),
        .by_identity = g_hash_table_new(hash_identity, have_one_identity),
        .levels = g_array_new(false, false, sizeof(Level)),
        .lines = g_array_new(false, false, sizeof(Level)),
    };
    return functions;
}

void functions_free(Functions *functions)
{
    int_map_clear(&functions->line_numbers);
    int_map_clear(&functions->positions);
    g_array_unref(functions->lines);
    g_array_unref(functions->levels);
    int_map_clear(&functions->by_site);
    int_map_clear(&functions->by_record);
    int_map_clear(&functions->by_symbol);
    g_hash_table_unref(functions->by_identity);
    g_ptr_array_unref(functions->all);
    g_free(functions);
}

GPtrArray *functions_all(const Functions *functions)
{
    return functions->all;
}

// Takes the name.
static Function *intern(Functions *functions, Function wanted)
{
    Function *function = g_hash_table_lookup(functions->by_identity, &wanted);
    if (function) {
        g_free(wanted.name);
        return function;
    }
    function = g_new(Function, 1);
    *function = wanted;
    function->index = functions->all->len;
    g_ptr_array_add(functions->all, function);
    g_hash_table_add(functions->by_identity, function);
    return function;
}

Function *functions_stand_in(Functions *functions, const char *name)
{
    return intern(functions, (Function){ .name = g_strdup(name) });
}

static Function declared(const Recording *recording, Id module, Id record, const char *linkage_name)
{
    const FunctionRecord *declaration = recording_function(recording, record);
    Function function = {
        .module = recording_text(recording, recording_module(recording, module)->path),
        .linkage_name = linkage_name ? linkage_name : recording_text(recording, declaration->name),
        .file = declaration->file,
        .line = declaration->line,
    };
    function.name = function.linkage_name ? demangle_name(function.linkage_name) : NULL;
    return function;
}

static char *name_by_place(const char *module, const SymbolRecord *symbol)
{
    const char *file = text_basename(module ? module : "[unknown]");
    if (symbol->size)
        return g_strdup_printf("%s+0x%" PRIx64, file, symbol->start);
    return *file == '[' ? g_strdup(file) : g_strdup_printf("[%s]", file);
}

// A symbol's own name is preferred to its declaration's: it tells a clone or an OpenMP region from its
// origin.
static Function *function_of_symbol(Functions *functions, Id id)
{
    Function *known = (Function *)int_map_get(&functions->by_symbol, id);
    if (known)
        return known;
    const Recording *recording = functions->recording;
    const SymbolRecord *symbol = recording_symbol(recording, id);
    Function function = declared(recording, symbol->module, recording_function_of(recording, id),
                                 recording_text(recording, symbol->name));
    function.start = function.line ? 0 : symbol->start;
    if (!function.name)
        function.name = name_by_place(function.module, symbol);
    known = intern(functions, function);
    int_map_set(&functions->by_symbol, id, (uintptr_t)known);
    return known;
}

static Function *function_of_record(Functions *functions, Id module, Id record)
{
    Function *known = (Function *)int_map_get(&functions->by_record, int_map_pair(module, record));
    if (known)
        return known;
    Function function = declared(functions->recording, module, record, NULL);
    if (!function.name)
        function.name = g_strdup("[inlined]");
    known = intern(functions, function);
    int_map_set(&functions->by_record, int_map_pair(module, record), (uintptr_t)known);
    return known;
}

static void add_levels(Functions *functions, Id frame)
{
    const Recording *recording = functions->recording;
    const LocationRecord *chain[INLINE_DEPTH_MAX];
    guint depth = 0;
    Id id = recording_place_of(recording, frame)->location;
    do {
        chain[depth] = recording_location(recording, id);
        id = chain[depth++]->caller;
    } while (id && depth < INLINE_DEPTH_MAX);

    Id symbol_id = recording_frame(recording, frame)->symbol;
    const SymbolRecord *symbol = recording_symbol(recording, symbol_id);
    for (guint i = depth; i-- > (functions->inlines ? 0 : depth - 1);) {
        // Code outside every symbol may still have a name, from DWARF or from a JIT map that came late.
        bool is_named_here =
            i + 1 < depth || (!symbol->size && recording_function(recording, chain[i]->function)->name);
        Level level = { .file = chain[i]->file, .line = chain[i]->line, .module = symbol->module };
        if (!frame)
            level.function = functions_stand_in(functions, "[truncated]");
        else if (is_named_here)
            level.function = function_of_record(functions, symbol->module, chain[i]->function);
        else
            level.function = function_of_symbol(functions, symbol_id);
        g_array_append_val(functions->levels, level);
    }
}

Levels functions_of_frame(Functions *functions, Id frame)
{
    uint64_t site = site_of_frame(functions->recording, frame);
    uint64_t found = int_map_get(&functions->by_site, site);
    if (!found) {
        guint first = functions->levels->len;
        add_levels(functions, frame);
        int_map_set(&functions->by_site, site, found = int_map_pair(first, functions->levels->len - first));
    }
    return (Levels){ &g_array_index(functions->levels, Level, found >> 32), (guint)found };
}

guint functions_number_line(Functions *functions, Level level)
{
    uint64_t place = int_map_pair(level.file, level.line),
             position = int_map_get(&functions->positions, place);
    if (!position)
        int_map_set(&functions->positions, place, position = functions->positions.count + 1);
    uint64_t key = int_map_pair(level.function->index, (uint32_t)position);
    uint64_t number = int_map_get(&functions->line_numbers, key);
    if (!number)
        int_map_set(&functions->line_numbers, key, number = g_array_append_val(functions->lines, level)->len);
    return (guint)number - 1;
}

Level functions_line(const Functions *functions, uint64_t number)
{
    return g_array_index(functions->lines, Level, number);
}

typedef enum { BY_SIGNATURE, BY_FILE_NAME, BY_PATH, BY_ADDRESS, DISTINCTION_COUNT } Distinction;

static char *describe(const Recording *recording, const Function *function, Distinction distinction)
{
    const char *path = recording_text(recording, function->file);
    if (distinction == BY_SIGNATURE && function->linkage_name) {
        g_autofree char *signature = demangle_signature(function->linkage_name);
        const char *name = strstr(signature, function->name);
        return name && name[strlen(function->name)] ? g_strdup(name + strlen(function->name)) : NULL;
    }
    if ((distinction == BY_FILE_NAME || distinction == BY_PATH) && path)
        return g_strdup_printf("%s:%u", distinction == BY_PATH ? path : text_basename(path), function->line);
    return distinction == BY_ADDRESS ? g_strdup_printf("0x%" PRIx64 " #%u", function->start, function->index)
                                     : NULL;
}

// Gives each the first description that no other has.
static void tell_apart(const Recording *recording, Function **namesakes, guint count)
{
    for (Distinction distinction = 0; distinction < DISTINCTION_COUNT; distinction++) {
        g_autoptr(GHashTable) owners = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        for (guint i = 0; i < count; i++) {
            char *text = describe(recording, namesakes[i], distinction);
            if (text)
                g_hash_table_insert(owners, text, g_hash_table_contains(owners, text) ? NULL : namesakes[i]);
        }
        GHashTableIter all;
        g_hash_table_iter_init(&all, owners);
        char *text;
        for (Function *owner; g_hash_table_iter_next(&all, (void **)&text, (void **)&owner);)
            if (owner && !owner->variant)
                owner->variant = g_strdup(text);
    }
}

static int compare_names(const void *first, const void *second)
{
    const Function *a = *(Function *const *)first, *b = *(Function *const *)second;
    return a->module != b->module ? COMPARE(a->module, b->module) : strcmp(a->name, b->name);
}

void functions_name_variants(Functions *functions)
{
    g_autoptr(GPtrArray) sorted = g_ptr_array_new();
    g_ptr_array_extend(sorted, functions->all, NULL, NULL);
    g_ptr_array_sort(sorted, compare_names);
    for (guint first = 0, past = 1; first < sorted->len; first = past++) {
        while (past < sorted->len && compare_names(&sorted->pdata[first], &sorted->pdata[past]) == 0)
            past++;
        if (past - first > 1)
            tell_apart(functions->recording, (Function **)&sorted->pdata[first], past - first);
    }
}

// As "push_back" and "vector::push_back" are of "std::vector<int>::push_back", and "f" is of "f.constprop.0".
static bool is_short_for(const char *name, const char *whole)
{
    g_autoptr(GString) bare = g_string_new("::");
    for (int depth = 0; *whole && (depth || *whole != '.'); whole++) {
        depth += *whole == '<';
        if (!depth)
            g_string_append_c(bare, *whole);
        depth -= *whole == '>' && depth;
    }
    g_autofree char *ending = g_strconcat("::", name, NULL);
    return g_str_has_suffix(bare->str, ending);
}

GPtrArray *functions_named(const Functions *functions, const char *name, GError **error)
{
    g_autoptr(GPtrArray) exact = g_ptr_array_new(), shortened = g_ptr_array_new();
    const Function *similar = NULL;
    POINTERS_FOR_EACH(Function, function, functions->all) {
        if (g_str_equal(function->name, name) || g_strcmp0(function->linkage_name, name) == 0)
            g_ptr_array_add(exact, function);
        else if (is_short_for(name, function->name))
            g_ptr_array_add(shortened, function);
        else if (strcasestr(function->name, name) && (!similar || function->total > similar->total))
            similar = function;
    }
    if (exact->len || shortened->len)
        return exact->len ? g_steal_pointer(&exact) : g_steal_pointer(&shortened);
    if (similar)
        fail_usage(error, "no sample is in or under a function '%s'; did you mean '%s'?", name,
                   similar->name);
    else
        fail_usage(error, "no sample is in or under a function '%s'", name);
    return NULL;
}
