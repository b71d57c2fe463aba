#include "base/document.h"

#include <yaml.h>

// An alias can make a node contain itself.
enum { DEPTH_MAX = 64 };

static json_t *convert_node(yaml_document_t *document, const yaml_node_t *node, int depth);

static json_t *convert_child(yaml_document_t *document, int index, int depth)
{
    return convert_node(document, yaml_document_get_node(document, index), depth + 1);
}

static json_t *convert_node(yaml_document_t *document, const yaml_node_t *node, int depth)
{
    if (!node || depth > DEPTH_MAX)
        return NULL;
    if (node->type == YAML_SCALAR_NODE)
        return json_stringn((const char *)node->data.scalar.value, node->data.scalar.length);

    if (node->type == YAML_SEQUENCE_NODE) {
        g_autoptr(json_t) array = json_array();
        for (yaml_node_item_t *item = node->data.sequence.items.start; item < node->data.sequence.items.top;
             item++)
            if (json_array_append_new(array, convert_child(document, *item, depth)) != 0)
                return NULL;
        return g_steal_pointer(&array);
    }

    g_autoptr(json_t) object = json_object();
    for (yaml_node_pair_t *pair = node->data.mapping.pairs.start; pair < node->data.mapping.pairs.top;
         pair++) {
        g_autoptr(json_t) key = convert_child(document, pair->key, depth);
        if (json_object_set_new(object, json_string_value(key),
                                convert_child(document, pair->value, depth)) != 0)
            return NULL;
    }
    return g_steal_pointer(&object);
}

json_t *document_from_yaml(const char *text, size_t size, const char *name, GError **error)
{
    yaml_parser_t parser;
    yaml_parser_initialize(&parser);
    yaml_parser_set_input_string(&parser, (const unsigned char *)text, size);

    json_t *value = NULL;
    yaml_document_t document;
    if (yaml_parser_load(&parser, &document)) {
        value = convert_node(&document, yaml_document_get_root_node(&document), 0);
        if (!value)
            fail(error, "%s is empty, nests over %d deep, or has a key that is not text", name, DEPTH_MAX);
        yaml_document_delete(&document);
    } else {
        fail(error, "%s:%zu: %s", name, parser.problem_mark.line + 1, parser.problem);
    }
    yaml_parser_delete(&parser);
    return value;
}

json_t *document_text(const char *text)
{
    if (!text)
        return json_null();
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return json_string(valid);
}
