#include "report/compare_names.h"

#include "base/text.h"
#include "report/compare_pairs.h"

#include <string.h>

char *compare_program_name(const Report *run)
{
    const char *target = report_fact(run, "target").text;
    g_auto(GStrv) words = NULL;
    return g_strdup(target && g_shell_parse_argv(target, NULL, &words, NULL) ? text_basename(*words) : "");
}

static const char *text_at(const Table *table, guint row, const char *id)
{
    return table_cell(table, row, id).text;
}

// Without the suffixes that GCC and LLVM give to a copy or a part of a function. An OpenMP region keeps its.
static void key_add_origin(GString *key, const char *function)
{
    static const char *const suffixes[] = { "constprop",  "isra", "part",        "cold",   "lto_priv",
                                            "localalias", "llvm", "specialized", "__uniq", NULL };
    g_auto(GStrv) parts = g_strsplit(function ? function : "", ".", -1);
    bool in_suffix = false;
    for (char **part = parts; *part; part++) {
        bool is_number = !(*part)[strspn(*part, G_CSET_DIGITS)];
        in_suffix = part > parts && (g_strv_contains(suffixes, *part) || (in_suffix && is_number));
        if (!in_suffix)
            key_add(key, cell_text(*part));
    }
}

// The modules of one side. A table, so that they pair as any rows do.
typedef struct {
    Table *table;
    GPtrArray *functions; // for each row, the set of its functions' origins
} Modules;

static Modules modules_of(const Table *functions, Report *scratch)
{
    static const Column columns[] = { { "module", "Module", UNIT_PATH },
                                      { "is_program", "Program", UNIT_FLAG },
                                      { 0 } };
    Modules modules = { report_add_table(scratch, "modules", "Modules", VIEW_TABLE, columns),
                        g_ptr_array_new_with_free_func((GDestroyNotify)g_hash_table_unref) };
    g_autofree char *program = compare_program_name(functions->report);

    g_autoptr(GHashTable) sets = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint row = 0; row < table_row_count(functions); row++) {
        const char *module = text_at(functions, row, "module");
        if (!module)
            continue;
        GHashTable *set = g_hash_table_lookup(sets, module);
        if (!set) {
            set = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
            g_hash_table_insert(sets, (char *)module, set);
            g_ptr_array_add(modules.functions, set);
            TABLE_ADD_ROW(modules.table, cell_text(module),
                          cell_number(g_str_equal(text_basename(module), program)));
        }
        GString *origin = g_string_new(NULL);
        key_add_origin(origin, text_at(functions, row, "function"));
        g_hash_table_add(set, g_string_free(origin, false));
    }
    return modules;
}

typedef enum { BY_PATH, BY_FILE_NAME, AS_THE_PROGRAM } ModuleRound;

static void module_key(const Table *table, guint row, GString *key, const void *context)
{
    ModuleRound round = *(const ModuleRound *)context;
    const char *path = text_at(table, row, "module");
    if (round != AS_THE_PROGRAM)
        g_string_append(key, round == BY_PATH ? path : text_basename(path));
    else if (table_cell(table, row, "is_program").number == 1)
        g_string_append(key, "program");
}

// How many functions two modules share, or 0 if that is under half of those that the smaller has.
static guint kinship(GHashTable *a, GHashTable *b)
{
    if (g_hash_table_size(a) > g_hash_table_size(b))
        return kinship(b, a);
    guint shared = 0;
    GHashTableIter all;
    g_hash_table_iter_init(&all, a);
    for (void *function; g_hash_table_iter_next(&all, &function, NULL);)
        shared += g_hash_table_contains(b, function);
    return 2 * shared >= g_hash_table_size(a) ? shared : 0;
}

static void pair_by_functions(Pairs *pairs, const Modules *before, const Modules *after)
{
    for (guint earlier = 0; earlier < before->functions->len; earlier++) {
        guint best = NO_ROW, most = 0;
        for (guint later = 0; later < after->functions->len && pairs->partners[BEFORE][earlier] == NO_ROW;
             later++) {
            guint shared = pairs->partners[AFTER][later] == NO_ROW
                               ? kinship(before->functions->pdata[earlier], after->functions->pdata[later])
                               : 0;
            best = shared > most ? later : best;
            most = MAX(most, shared);
        }
        if (best != NO_ROW)
            pairs_join(pairs, earlier, best);
    }
}

static void set_text(Table *table, guint row, const char *id, const char *text)
{
    int column = table_find_column(table, id);
    if (column >= 0)
        table_row(table, row)[column] = cell_text(report_intern(table->report, text));
}

// Code without symbols is named after its file, as in "app+0x1230" and "[app]".
static void rename_nameless(Table *table, guint row, const char *old_file, const char *new_file)
{
    const char *function = text_at(table, row, "function");
    bool is_rest = function && *function == '[';
    if (!function || !g_str_has_prefix(function + is_rest, old_file))
        return;
    const char *tail = function + is_rest + strlen(old_file);
    if (is_rest ? g_str_equal(tail, "]") : g_str_has_prefix(tail, "+0x"))
        set_text(table, row, "function",
                 report_printf(table->report, "%s%s%s", is_rest ? "[" : "", new_file, tail));
}

static void rename_module(Table *table, guint row, GHashTable *paths, GHashTable *threads)
{
    const char *module = text_at(table, row, "module");
    const char *path = module ? g_hash_table_lookup(paths, module) : NULL;
    if (path) {
        rename_nameless(table, row, text_basename(module), text_basename(path));
        set_text(table, row, "module", path);
    }
    const char *thread = table_find_column(table, "tid") >= 0 ? text_at(table, row, "name") : NULL;
    if (thread && g_hash_table_contains(threads, thread))
        set_text(table, row, "name", g_hash_table_lookup(threads, thread));
}

static void align_modules(const Table *old_functions, const Table *new_functions)
{
    g_autoptr(Report) scratch = report_new("", "");
    Modules before = modules_of(old_functions, scratch), after = modules_of(new_functions, scratch);
    g_auto(Pairs) pairs = pairs_new(before.table, after.table);
    pairs_match(&pairs, module_key, &(ModuleRound){ BY_PATH }, NULL);
    pairs_match(&pairs, module_key, &(ModuleRound){ BY_FILE_NAME }, NULL);
    pair_by_functions(&pairs, &before, &after);
    // Last, as what was launched may be only a launcher, such as `env`.
    pairs_match(&pairs, module_key, &(ModuleRound){ AS_THE_PROGRAM }, NULL);
    g_ptr_array_unref(before.functions);
    g_ptr_array_unref(after.functions);

    g_autoptr(GHashTable) paths = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) threads = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (guint row = 0; row < table_row_count(before.table); row++) {
        guint partner = pairs.partners[BEFORE][row];
        const char *earlier = text_at(before.table, row, "module");
        const char *later = partner == NO_ROW ? earlier : text_at(after.table, partner, "module");
        if (g_str_equal(earlier, later))
            continue;
        g_hash_table_insert(paths, (char *)earlier, (char *)later);
        g_hash_table_insert(threads, g_strndup(text_basename(earlier), THREAD_NAME_MAX),
                            g_strndup(text_basename(later), THREAD_NAME_MAX));
        report_add_note(old_functions->report, "%s is shown as %s.", earlier, later);
    }
    POINTERS_FOR_EACH(Table, table, old_functions->report->tables)
        for (guint row = 0; g_hash_table_size(paths) && row < table_row_count(table); row++)
            rename_module(table, row, paths, threads);
}

// A function has a variant only where a namesake was sampled too, and the variant may hold a line.
typedef enum { BY_IDENTITY, BY_VARIANT, BY_DECLARATION, BY_FILE, BY_ORIGIN, FUNCTION_ROUNDS } FunctionRound;

static void function_key(const Table *table, guint row, GString *key, const void *context)
{
    FunctionRound round = *(const FunctionRound *)context;
    key_add(key, table_cell(table, row, "module"));
    if (round == BY_IDENTITY)
        key_add(key, table_cell(table, row, "function"));
    else
        key_add_origin(key, text_at(table, row, "function"));
    if (round <= BY_VARIANT)
        key_add(key, table_cell(table, row, "variant"));
    const char *file = text_at(table, row, "file");
    if (round == BY_DECLARATION || round == BY_FILE)
        key_add(key, cell_text(file ? text_basename(file) : NULL));
    if (round == BY_DECLARATION)
        key_add(key, table_cell(table, row, "line"));
}

static const char *identity_of(const Table *table, guint row, GString *key)
{
    function_key(table, row, g_string_truncate(key, 0), &(FunctionRound){ BY_IDENTITY });
    return key->str;
}

static void align_functions(const Table *before, const Table *after)
{
    g_auto(Pairs) pairs = pairs_new(before, after);
    for (FunctionRound round = 0; round < FUNCTION_ROUNDS; round++)
        pairs_match(&pairs, function_key, &round, NULL);

    // An identity before to its row after, where the two differ.
    g_autoptr(GHashTable) renamed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GString) key = g_string_new(NULL), other_key = g_string_new(NULL);
    for (guint row = 0; row < table_row_count(before); row++) {
        guint *partner = &pairs.partners[BEFORE][row];
        if (*partner != NO_ROW &&
            !g_str_equal(identity_of(before, row, key), identity_of(after, *partner, other_key)))
            g_hash_table_insert(renamed, g_strdup(key->str), partner);
    }
    POINTERS_FOR_EACH(Table, table, before->report->tables) {
        for (guint row = 0; g_hash_table_size(renamed) && row < table_row_count(table); row++) {
            const guint *partner = g_hash_table_lookup(renamed, identity_of(table, row, key));
            if (!partner)
                continue;
            set_text(table, row, "function", text_at(after, *partner, "function"));
            set_text(table, row, "variant", text_at(after, *partner, "variant"));
        }
    }
}

void compare_align_names(Report *before, const Report *after)
{
    const Table *earlier = report_find_table(before, "functions"),
                *later = report_find_table(after, "functions");
    if (!earlier || !later)
        return;
    align_modules(earlier, later);
    align_functions(earlier, later);
}
