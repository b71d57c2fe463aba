#include "base/formula.h"

#include <math.h>
#include <string.h>

// Bounds the depth of the tree, and so of every recursion over it.
enum { NODES_MAX = 2000 };

typedef enum {
    NUMBER,
    NAME,
    CHOOSE,
    OR,
    EITHER,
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
    REMAINDER,
    NEGATE,
    LEAST,
    MOST,
    RATIO,
} Operation;

typedef struct {
    const char *spelling;
    Operation operation;
    int precedence;
} Operator;

static const Operator prefixes[] = { { "not", NOT, 4 }, { "-", NEGATE, 8 }, { 0 } };
static const Operator functions[] = { { "min", LEAST }, { "max", MOST }, { "d_ratio", RATIO }, { 0 } };
// clang-format off
static const Operator infixes[] = {
    { "or", OR, 1 }, { "|", OR, 1 },
    { "^", EITHER, 2 },
    { "and", AND, 3 }, { "&", AND, 3 },
    { "<=", AT_MOST, 5 }, { ">=", AT_LEAST, 5 }, { "==", EQUAL, 5 }, { "!=", UNEQUAL, 5 },
    { "<", LESS, 5 }, { ">", GREATER, 5 },
    { "+", ADD, 6 }, { "-", SUBTRACT, 6 },
    { "*", MULTIPLY, 7 }, { "/", DIVIDE, 7 }, { "%", REMAINDER, 7 },
    { 0 },
};
// clang-format on

struct Formula {
    Operation operation;
    double number;
    char *name;
    int column;
    Formula *left, *right, *condition;
};

typedef struct {
    const char *text;
    const char *at;
    int nodes;
    FormulaKnows *knows;
    void *context;
    GError **error;
} Parser;

static const char name_characters[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_.:#";

static Formula *parse_expression(Parser *parser, int min_precedence);
static Formula *parse_choice(Parser *parser);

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
    if (g_ascii_strncasecmp(parser->at, token, length) != 0 ||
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

// Between two @, anything goes.
static const char *read_word(const char *at, GString *name)
{
    for (bool is_within = false; *at; at++) {
        bool is_escape = *at == '\\' && at[1];
        is_within ^= *at == '@';
        if (!is_escape && !is_within && *at != '@' && !strchr(name_characters, *at))
            break;
        at += is_escape;
        g_string_append_c(name, *at);
    }
    return at;
}

static char *read_name(Parser *parser)
{
    enum { DASHES_MAX = 8 };
    GString *name = g_string_new(NULL);
    const char *at = parser->at = read_word(parser->at, name);
    size_t length = name->len;
    for (int dashes = 0; parser->knows && length && *at == '-' && dashes < DASHES_MAX; dashes++) {
        at = read_word(at + 1, g_string_append_c(name, '-'));
        if (parser->knows(name->str, parser->context)) {
            parser->at = at;
            length = name->len;
        }
    }
    return g_string_free(g_string_truncate(name, length), false);
}

static Formula *parse_name(Parser *parser)
{
    int column = (int)(parser->at - parser->text) + 1;
    g_autofree char *name = read_name(parser);
    if (!*name)
        return syntax_error(parser, "a number or a name");
    if (!parser->knows || !accept(parser, "("))
        return node_new((Formula){ NAME, .name = g_steal_pointer(&name), .column = column });
    accept(parser, "");
    g_autofree char *subject = read_name(parser);
    if (!accept(parser, ")"))
        return syntax_error(parser, "')'");
    return node_new((Formula){ NAME, .name = g_strdup_printf("%s(%s)", name, subject), .column = column });
}

static Formula *parse_call(Parser *parser, Operation operation)
{
    g_autoptr(Formula) call = node_new((Formula){ operation });
    if (!(call->left = parse_choice(parser)))
        return NULL;
    if (!accept(parser, ","))
        return syntax_error(parser, "','");
    if (!(call->right = parse_choice(parser)))
        return NULL;
    return accept(parser, ")") ? g_steal_pointer(&call) : syntax_error(parser, "')'");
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
        g_autoptr(Formula) inner = parse_choice(parser);
        return !inner || accept(parser, ")") ? g_steal_pointer(&inner) : syntax_error(parser, "')'");
    }
    const char *start = parser->at;
    const Operator *function = accept_operator(parser, functions, 0);
    if (function && accept(parser, "("))
        return parse_call(parser, function->operation);

    // What is hexadecimal, or goes on in letters, is an event.
    char *end;
    double number = g_ascii_strtod(parser->at = start, &end);
    bool is_number = g_ascii_isdigit(start[*start == '.']) && g_ascii_strncasecmp(start, "0x", 2) != 0 &&
                     *end != '_' && !g_ascii_isalpha(*end);
    if (!is_number)
        return parse_name(parser);
    parser->at = end;
    return node_new((Formula){ .number = number });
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

static Formula *parse_choice(Parser *parser)
{
    Formula *first = parse_expression(parser, 0);
    if (!first || !accept(parser, "if"))
        return first;
    g_autoptr(Formula) choice = node_new((Formula){ CHOOSE, .left = first });
    if (!(choice->condition = parse_expression(parser, 0)))
        return NULL;
    if (!accept(parser, "else"))
        return syntax_error(parser, "'else'");
    choice->right = parse_choice(parser);
    return choice->right ? g_steal_pointer(&choice) : NULL;
}

Formula *formula_parse(const char *text, GError **error)
{
    return formula_parse_knowing(text, NULL, NULL, error);
}

Formula *formula_parse_knowing(const char *text, FormulaKnows *knows, void *context, GError **error)
{
    Parser parser = { .text = text, .at = text, .knows = knows, .context = context, .error = error };
    g_autoptr(Formula) formula = parse_choice(&parser);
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
    formula_free(formula->condition);
    g_free(formula->name);
    g_free(formula);
}

double formula_evaluate(const Formula *formula, FormulaLookup *lookup, void *context)
{
    double condition = formula->condition ? formula_evaluate(formula->condition, lookup, context) : NAN;
    if (!isnan(condition))
        return formula_evaluate(condition != 0 ? formula->left : formula->right, lookup, context);
    double left = formula->left ? formula_evaluate(formula->left, lookup, context) : 0;
    double right = formula->right ? formula_evaluate(formula->right, lookup, context) : 0;
    if (isnan(left) || isnan(right))
        return NAN;

    // clang-format off
    switch (formula->operation) {
    case NUMBER:   return formula->number;
    case NAME:     return lookup(formula->name, context);
    case CHOOSE:   return NAN;
    case EITHER:   return (left != 0) != (right != 0);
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
    case REMAINDER: return fmod(trunc(left), trunc(right));
    case NEGATE:   return -left;
    case LEAST:    return MIN(left, right);
    case MOST:     return MAX(left, right);
    case RATIO:    return right != 0 ? left / right : 0;
    }
    // clang-format on
    g_assert_not_reached();
}

int formula_column(const Formula *formula, const char *name)
{
    if (!formula || formula->name == name)
        return formula ? formula->column : 0;
    return formula_column(formula->left, name) + formula_column(formula->right, name) +
           formula_column(formula->condition, name);
}
