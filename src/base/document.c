#include "base/document.h"

#include <yaml.h>

// An alias can make a node contain itself, or a small text stand for a vast one.
enum { DEPTH_MAX = 64, NODES_MAX = 1000000 };

typedef struct {
    yaml_document_t document;
    GHashTable *lines;
    int nodes;
    const yaml_node_t *repeated, *first; // two keys of one mapping that are the same
} Converter;

static json_t *convert(Converter *converter, int index, int depth);

static bool repeats_a_key(Converter *converter, const yaml_node_t *mapping)
{
    g_autoptr(GHashTable) keys = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (yaml_node_pair_t *pair = mapping->data.mapping.pairs.start; pair < mapping->data.mapping.pairs.top;
         pair++) {
        yaml_node_t *key = yaml_document_get_node(&converter->document, pair->key);
        if (key->type != YAML_SCALAR_NODE)
            continue;
        char *lower = g_ascii_strdown((const char *)key->data.scalar.value, -1);
        converter->first = g_hash_table_lookup(keys, lower);
        if (!g_hash_table_insert(keys, lower, key)) {
            converter->repeated = key;
            return true;
        }
    }
    return false;
}

static json_t *convert_node(Converter *converter, const yaml_node_t *node, int depth)
{
    if (node->type == YAML_SCALAR_NODE)
        return json_stringn((const char *)node->data.scalar.value, node->data.scalar.length);

    if (node->type == YAML_SEQUENCE_NODE) {
        g_autoptr(json_t) array = json_array();
        for (yaml_node_item_t *item = node->data.sequence.items.start; item < node->data.sequence.items.top;
             item++)
            if (json_array_append_new(array, convert(converter, *item, depth)) != 0)
                return NULL;
        return g_steal_pointer(&array);
    }

    if (converter->lines && repeats_a_key(converter, node))
        return NULL;
    g_autoptr(json_t) object = json_object();
    for (yaml_node_pair_t *pair = node->data.mapping.pairs.start; pair < node->data.mapping.pairs.top;
         pair++) {
        const yaml_node_t *key = yaml_document_get_node(&converter->document, pair->key);
        if (key->type != YAML_SCALAR_NODE || json_object_set_new(object, (const char *)key->data.scalar.value,
                                                                 convert(converter, pair->value, depth)) != 0)
            return NULL;
    }
    return g_steal_pointer(&object);
}

static json_t *convert(Converter *converter, int index, int depth)
{
    const yaml_node_t *node = yaml_document_get_node(&converter->document, index);
    if (!node || depth > DEPTH_MAX || ++converter->nodes > NODES_MAX)
        return NULL;
    json_t *value = convert_node(converter, node, depth + 1);
    if (converter->lines)
        g_hash_table_insert(converter->lines, value, GSIZE_TO_POINTER(node->start_mark.line + 1));
    return value;
}

json_t *document_from_yaml_with_lines(const char *text, size_t size, const char *name, GHashTable *lines,
                                      GError **error)
{
    enum { ROOT = 1 };
    yaml_parser_t parser;
    yaml_parser_initialize(&parser);
    yaml_parser_set_input_string(&parser, (const unsigned char *)text, size);

    json_t *value = NULL;
    Converter converter = { .lines = lines };
    if (yaml_parser_load(&parser, &converter.document)) {
        value = convert(&converter, ROOT, 0);
        if (converter.repeated)
            fail(error, "%s:%zu: '%s' is also at line %zu: merge the two, or rename one", name,
                 converter.repeated->start_mark.line + 1, converter.repeated->data.scalar.value,
                 converter.first->start_mark.line + 1);
        else if (!value)
            fail(error, "%s is empty, nests over %d deep, has over %d values, or has a key that is not text",
                 name, DEPTH_MAX, NODES_MAX);
        yaml_document_delete(&converter.document);
    } else if (parser.error == YAML_READER_ERROR) {
        fail(error, "%s: %s at byte %zu: save it as UTF-8", name, parser.problem, parser.problem_offset + 1);
    } else {
        fail(error, "%s:%zu:%zu: %s", name, parser.problem_mark.line + 1, parser.problem_mark.column + 1,
             parser.problem);
    }
    yaml_parser_delete(&parser);
    return value;
}

json_t *document_from_yaml(const char *text, size_t size, const char *name, GError **error)
{
    return document_from_yaml_with_lines(text, size, name, NULL, error);
}

bool document_flag(const json_t *object, const char *key)
{
    const char *text = document_string(object, key);
    return text && (!g_ascii_strcasecmp(text, "true") || !g_ascii_strcasecmp(text, "yes") ||
                    !g_ascii_strcasecmp(text, "on"));
}

double document_number(const json_t *object, const char *key, double otherwise)
{
    const char *text = document_string(object, key);
    char *end = NULL;
    double number = text ? g_ascii_strtod(text, &end) : 0;
    return text && end != text && !*end ? number : otherwise;
}

json_t *document_text(const char *text)
{
    if (!text)
        return json_null();
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return json_string(valid);
}

GStrv document_names(const json_t *value)
{
    g_autoptr(GString) all = g_string_new(json_string_value(value));
    for (size_t i = 0; i < json_array_size(value); i++)
        if (json_is_string(json_array_get(value, i)))
            g_string_append_printf(all, "%s%s", i ? "," : "", json_string_value(json_array_get(value, i)));
    GStrv names = g_strsplit(all->str, ",", -1);
    for (char **name = names; *name; name++)
        g_strstrip(*name);
    return names;
}
