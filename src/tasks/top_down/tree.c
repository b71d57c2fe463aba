#include "tasks/top_down/tree.h"

#include "base/resource.h"

#include <math.h>

static const char set[] = "top-down";
static const char *const total_names[] = { "cycle_count", "instruction_count", "ipc", NULL };

const char *node_text(const Node *node, const char *key)
{
    const char *text = document_string(node->metric->keys, key);
    for (size_t i = 0; !text && i < G_N_ELEMENTS(node->shared); i++)
        text = document_string(node->shared[i], key);
    return text;
}

bool node_flag(const Node *node, const char *key)
{
    const char *text = node_text(node, key);
    return text && g_ascii_strcasecmp(text, "true") == 0;
}

const char *node_inherited_text(const Node *node, const char *key)
{
    while (node && !node_text(node, key))
        node = node->parent;
    return node ? node_text(node, key) : NULL;
}

static bool node_is_within(const Node *node, const Node *ancestor)
{
    while (node && node != ancestor)
        node = node->parent;
    return node;
}

bool nodes_are_siblings(const Node *a, const Node *b)
{
    return a->parent == b->parent && g_strcmp0(a->core_type, b->core_type) == 0;
}

bool nodes_have_values(const GPtrArray *nodes)
{
    POINTERS_FOR_EACH(const Node, node, nodes)
        if (node->is_chosen && !isnan(node->figure.value))
            return true;
    return false;
}

static const char *core_type_of(const Catalogue *catalogue, const Metric *metric)
{
    const char *own = document_string(metric->keys, "core_type");
    return own ? own : document_string(catalogue_pmu(catalogue, "core"), "core_type");
}

static const json_t *glossary_entry(const Tree *tree, const char *section, const char *name)
{
    return name ? json_object_get(json_object_get(tree->glossary, section), name) : NULL;
}

static Node *add_node(GPtrArray *list, const Catalogue *catalogue, const Metric *metric, const char *name)
{
    Node *node = g_new(Node, 1);
    *node = (Node){ metric, name ? name : metric->name, core_type_of(catalogue, metric), .is_chosen = true };
    g_ptr_array_add(list, node);
    return node;
}

static bool is_child(const Catalogue *catalogue, const Metric *metric, const Node *parent)
{
    const char *parent_name = document_string(metric->keys, "parent");
    if (!parent || !parent_name)
        return !parent && !parent_name;
    return g_ascii_strcasecmp(parent_name, parent->name) == 0 &&
           g_strcmp0(core_type_of(catalogue, metric), parent->core_type) == 0;
}

// Takes the children of `parent` out of `unplaced`, so that a cycle of parents cannot go on for ever.
static void place_children(Tree *tree, const Catalogue *catalogue, GPtrArray *unplaced, const Node *parent)
{
    for (guint i = 0; i < unplaced->len; i++) {
        if (!is_child(catalogue, unplaced->pdata[i], parent))
            continue;
        const Metric *metric = g_ptr_array_steal_index(unplaced, i);
        Node *node = add_node(tree->nodes, catalogue, metric, document_string(metric->keys, "node"));
        node->parent = parent;
        node->depth = parent ? parent->depth + 1 : 0;
        node->shared[0] = glossary_entry(tree, "nodes", node->name);
        place_children(tree, catalogue, unplaced, node);
        i = G_MAXUINT;
    }
}

static void add_rate(Tree *tree, const Catalogue *catalogue, const Metric *metric)
{
    Node *rate = add_node(tree->rates, catalogue, metric, metric->title);
    rate->shared[0] = glossary_entry(tree, "rates", metric->name);
    rate->shared[1] = glossary_entry(tree, "nodes", node_text(rate, "like"));
}

static bool add_metrics(Tree *tree, const Catalogue *catalogue, GError **error)
{
    g_autoptr(GPtrArray) metrics = catalogue_metrics(catalogue, set), unplaced = g_ptr_array_new();
    POINTERS_FOR_EACH(const Metric, metric, metrics) {
        if (document_string(metric->keys, "node"))
            g_ptr_array_add(unplaced, (void *)metric);
        else if (g_strv_contains(total_names, metric->name))
            add_node(tree->totals, catalogue, metric, metric->title);
        else
            add_rate(tree, catalogue, metric);
    }
    place_children(tree, catalogue, unplaced, NULL);
    const Metric *orphan = unplaced->len ? unplaced->pdata[0] : NULL;
    return !orphan || fail_usage(error, "%s: the parent of '%s', '%s', is no node of the tree",
                                 orphan->origin, orphan->name, document_string(orphan->keys, "parent"));
}

// They say what a tree of one level cannot.
static void add_usual_rates(Tree *tree, const Catalogue *catalogue)
{
    POINTERS_FOR_EACH(const Node, node, tree->nodes)
        if (node->parent)
            return;
    DOCUMENT_FOR_EACH(name, keys, json_object_get(tree->glossary, "rates")) {
        const Metric *metric = catalogue_metric(catalogue, "core", name);
        bool is_needed = !tree->nodes->len || !document_flag(keys, "only_without_tree");
        if (metric && is_needed && !g_str_equal(catalogue_metric(catalogue, set, name)->set, set))
            add_rate(tree, catalogue, metric);
    }
}

// "memory", "Memory Bound" and "memory_bound" are one name.
static char *plain_name(const char *name)
{
    GString *plain = g_string_new(NULL);
    for (; *name; name++)
        if (g_ascii_isalnum(*name))
            g_string_append_c(plain, g_ascii_tolower(*name));
    if (g_str_has_suffix(plain->str, "bound"))
        g_string_truncate(plain, plain->len - strlen("bound"));
    return g_string_free(plain, false);
}

static bool is_named(const Node *node, const char *name)
{
    g_autofree char *wanted = plain_name(name), *shown = plain_name(node->name);
    return g_str_equal(wanted, shown) || g_ascii_strcasecmp(name, node->metric->name) == 0;
}

static const Node *find_named(const GPtrArray *nodes, const char *name)
{
    POINTERS_FOR_EACH(const Node, node, nodes)
        if (is_named(node, name))
            return node;
    return NULL;
}

const Node *tree_find(const Tree *tree, const char *name, GError **error)
{
    const Node *found = find_named(tree->nodes, name);
    if (found || (found = find_named(tree->rates, name)))
        return found;
    g_autoptr(GString) names = g_string_new(NULL);
    POINTERS_FOR_EACH(const Node, node, tree->nodes)
        if (node->depth < 2 && find_named(tree->nodes, node->name) == node)
            g_string_append_printf(names, ", %s", node->name);
    POINTERS_FOR_EACH(const Node, rate, tree->rates)
        g_string_append_printf(names, ", %s", rate->metric->name);
    fail_usage(error, "this CPU's tree has no node '%s'%s%s", name,
               names->len ? "; it has, among others" : "", names->str);
    return NULL;
}

// Level 1, the way to the named node with the siblings along it, and all that is under it.
static void choose_branch(Tree *tree, const char *name)
{
    POINTERS_FOR_EACH(Node, node, tree->nodes) {
        node->is_chosen = !node->parent;
        POINTERS_FOR_EACH(const Node, focus, tree->nodes)
            node->is_chosen |= name && is_named(focus, name) &&
                               (node_is_within(node, focus) || node_is_within(focus->parent, node->parent));
    }
}

static bool choose_level(Tree *tree, const Catalogue *catalogue, const char *level, GError **error)
{
    // DevKit's numbers.
    static const char *const branches[] = {
        [2] = "Core Bound", "Memory Bound", "Resource Bound", "Bad Speculation", "Frontend Bound",
    };
    guint64 number = G_MAXUINT64;
    bool is_number = g_ascii_string_to_unsigned(level, 10, 0, G_MAXUINT64, &number, NULL);
    if (is_number && number >= G_N_ELEMENTS(branches))
        return fail_usage(error, "--profile-level takes a number from 0 to %zu, or the name of a node",
                          G_N_ELEMENTS(branches) - 1);
    if (number != 1 || !tree->nodes->len)
        add_usual_rates(tree, catalogue);
    if (!is_number && !tree_find(tree, level, error))
        return false;

    const char *name = is_number ? branches[number] : level;
    if (number != 0)
        choose_branch(tree, name);
    tree->is_narrowed = name && find_named(tree->nodes, name);
    tree->unmatched = is_number && !tree->is_narrowed ? name : NULL;
    return true;
}

Tree *tree_new(const Catalogue *catalogue, const char *level, GError **error)
{
    const Resource *glossary = resource_find("advice/top-down-nodes.yaml");
    g_autoptr(Tree) tree = g_new(Tree, 1);
    *tree = (Tree){
        .nodes = g_ptr_array_new_with_free_func(g_free),
        .rates = g_ptr_array_new_with_free_func(g_free),
        .totals = g_ptr_array_new_with_free_func(g_free),
        .glossary = document_from_yaml(glossary->text, glossary->size, glossary->name, error),
    };
    return tree->glossary && add_metrics(tree, catalogue, error) &&
                   choose_level(tree, catalogue, level, error)
               ? g_steal_pointer(&tree)
               : NULL;
}

void tree_free(Tree *tree)
{
    g_ptr_array_unref(tree->nodes);
    g_ptr_array_unref(tree->rates);
    g_ptr_array_unref(tree->totals);
    json_decref(tree->glossary);
    g_free(tree);
}

GPtrArray *tree_chosen(const Tree *tree)
{
    GPtrArray *chosen = g_ptr_array_new();
    POINTERS_FOR_EACH(Node, node, tree->nodes)
        if (node->is_chosen)
            g_ptr_array_add(chosen, node);
    g_ptr_array_extend(chosen, tree->totals, NULL, NULL);
    g_ptr_array_extend(chosen, tree->rates, NULL, NULL);
    return chosen;
}

// The key `approximate` is true, or names a metric that is not 0 where it holds.
static const Metric *approximation_test(const Node *node, const Catalogue *catalogue)
{
    const char *name = node_text(node, "approximate");
    return name ? catalogue_metric(catalogue, set, name) : NULL;
}

GPtrArray *tree_metrics(const Tree *tree, const Catalogue *catalogue)
{
    g_autoptr(GPtrArray) chosen = tree_chosen(tree);
    GPtrArray *metrics = g_ptr_array_new();
    POINTERS_FOR_EACH(const Node, node, chosen) {
        const Metric *test = approximation_test(node, catalogue);
        g_ptr_array_add(metrics, (void *)node->metric);
        if (test && !g_ptr_array_find(metrics, test, NULL))
            g_ptr_array_add(metrics, (void *)test);
    }
    return metrics;
}

static bool is_approximate(const Node *node, Panel *panel, const Readings *readings)
{
    const Metric *test = approximation_test(node, panel_catalogue(panel));
    return test ? panel_read_total(panel, test, readings).value > 0 : node_flag(node, "approximate");
}

static Figure part_of(Figure whole, Figure part)
{
    return (Figure){
        .value = whole.value * part.value,
        .coverage = isnan(whole.value * part.value) ? NAN : MIN(whole.coverage, part.coverage),
        .is_impossible = (whole.is_impossible || part.is_impossible) && !isnan(whole.value * part.value),
        .missing = part.missing ? part.missing : whole.missing,
    };
}

bool tree_read(Tree *tree, Panel *panel, const Readings *readings)
{
    g_autoptr(GPtrArray) chosen = tree_chosen(tree);
    POINTERS_FOR_EACH(Node, node, chosen) {
        node->figure = panel_read_total(panel, node->metric, readings);
        if (node->parent && node_flag(node, "of_parent"))
            node->figure = part_of(node->parent->figure, node->figure);
        node->is_approximate = is_approximate(node, panel, readings);
        node->is_on_path = false;
    }
    return nodes_have_values(tree->nodes);
}

const Node *tree_find_sampler(const Tree *tree, const char *event)
{
    g_autoptr(GPtrArray) chosen = tree_chosen(tree);
    POINTERS_FOR_EACH(const Node, node, chosen)
        if (g_strcmp0(node_text(node, "sample"), event) == 0)
            return node;
    return NULL;
}
