#include "base/formula.h"

#include <math.h>
#include <string.h>

// Bounds the depth of the tree, and so of every recursion over it.
enum { NODES_MAX = 2000 };

typedef enum {
    NUMBER,
    NAME,
    OR,
    AND,
    NOT,
    AT_MOST,
    AT_LEAST,
    EQUAL,
    UNEQUAL,
    LESS,
    GREATER,
    ADD,
    SUBTRACT,
    MULTIPLY,
    DIVIDE,
    NEGATE,
} Operation;

typedef struct {
    const char *spelling;
    Operation operation;
    int precedence;
} Operator;

static const Operator prefixes[] = { { "not", NOT, 3 }, { "-", NEGATE, 7 }, { 0 } };
static const Operator infixes[] = {
    { "or", OR, 1 },
    { "and", AND, 2 },
    { "<=", AT_MOST, 4 },
    { ">=", AT_LEAST, 4 },
    { "==", EQUAL, 4 },
    { "!=", UNEQUAL, 4 },
    { "<", LESS, 4 },
    { ">", GREATER, 4 },
    { "+", ADD, 5 },
    { "-", SUBTRACT, 5 },
    { "*", MULTIPLY, 6 },
    { "/", DIVIDE, 6 },
    { 0 },
};

struct Formula {
    Operation operation;
    double number;
    char *name;
    Formula *left, *right;
};

typedef struct {
    const char *text;
    const char *at;
    int nodes;
    GError **error;
} Parser;

static const char name_characters[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_.";

static Formula *parse_expression(Parser *parser, int min_precedence);

static Formula *syntax_error(const Parser *parser, const char *expected)
{
    fail(parser->error, "expected %s at column %d of '%s'", expected, (int)(parser->at - parser->text) + 1,
         parser->text);
    return NULL;
}

static bool accept(Parser *parser, const char *token)
{
    parser->at += strspn(parser->at, " \t\r\n");
    size_t length = strlen(token);
    if (strncmp(parser->at, token, length) != 0 ||
        (g_ascii_isalpha(*token) && strspn(parser->at, name_characters) != length))
        return false;
    parser->at += length;
    return true;
}

static const Operator *accept_operator(Parser *parser, const Operator *operators, int min_precedence)
{
    for (const Operator *candidate = operators; candidate->spelling; candidate++)
        if (candidate->precedence >= min_precedence && accept(parser, candidate->spelling))
            return candidate;
    return NULL;
}

static Formula *node_new(Formula node)
{
    Formula *copy = g_new(Formula, 1);
    *copy = node;
    return copy;
}

static Formula *parse_operand(Parser *parser)
{
    if (++parser->nodes > NODES_MAX)
        return syntax_error(parser, "a formula of at most 2000 terms to end");

    const Operator *prefix = accept_operator(parser, prefixes, 0);
    if (prefix) {
        Formula *operand = parse_expression(parser, prefix->precedence);
        return operand ? node_new((Formula){ .operation = prefix->operation, .left = operand }) : NULL;
    }
    if (accept(parser, "(")) {
        g_autoptr(Formula) inner = parse_expression(parser, 0);
        return !inner || accept(parser, ")") ? g_steal_pointer(&inner) : syntax_error(parser, "')'");
    }
    if (g_ascii_isdigit(parser->at[*parser->at == '.']))
        return node_new((Formula){ .number = g_ascii_strtod(parser->at, (char **)&parser->at) });

    size_t length = strspn(parser->at, name_characters);
    if (!length)
        return syntax_error(parser, "a number or a name");
    parser->at += length;
    return node_new((Formula){ .operation = NAME, .name = g_strndup(parser->at - length, length) });
}

static Formula *parse_expression(Parser *parser, int min_precedence)
{
    Formula *tree = parse_operand(parser);
    const Operator *infix;
    while (tree && (infix = accept_operator(parser, infixes, min_precedence))) {
        tree = node_new((Formula){ .operation = infix->operation, .left = tree });
        tree->right = parse_expression(parser, infix->precedence + 1);
        if (!tree->right)
            g_clear_pointer(&tree, formula_free);
    }
    return tree;
}

Formula *formula_parse(const char *text, GError **error)
{
    Parser parser = { .text = text, .at = text, .error = error };
    g_autoptr(Formula) formula = parse_expression(&parser, 0);
    if (formula && *parser.at)
        return syntax_error(&parser, "an operator");
    return g_steal_pointer(&formula);
}

void formula_free(Formula *formula)
{
    if (!formula)
        return;
    formula_free(formula->left);
    formula_free(formula->right);
    g_free(formula->name);
    g_free(formula);
}

double formula_evaluate(const Formula *formula, FormulaLookup *lookup, void *context)
{
    double left = formula->left ? formula_evaluate(formula->left, lookup, context) : 0;
    double right = formula->right ? formula_evaluate(formula->right, lookup, context) : 0;
    if (isnan(left) || isnan(right))
        return NAN;

    // clang-format off
    switch (formula->operation) {
    case NUMBER:   return formula->number;
    case NAME:     return lookup(formula->name, context);
    case OR:       return left != 0 || right != 0;
    case AND:      return left != 0 && right != 0;
    case NOT:      return left == 0;
    case AT_MOST:  return left <= right;
    case AT_LEAST: return left >= right;
    case EQUAL:    return left == right;
    case UNEQUAL:  return left != right;
    case LESS:     return left < right;
    case GREATER:  return left > right;
    case ADD:      return left + right;
    case SUBTRACT: return left - right;
    case MULTIPLY: return left * right;
    case DIVIDE:   return right != 0 ? left / right : NAN;
    case NEGATE:   return -left;
    }
    // clang-format on
    g_assert_not_reached();
}
