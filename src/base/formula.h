// Arithmetic on named values, parsed once into a tree.
//
// docs/configs.md has the language, which takes perf's and AMD's formulas as they are. Truth is 1 or 0.
// NaN stands for a value that is missing, and makes whatever depends on it missing too.
#pragma once

#include "base/error.h"

typedef struct Formula Formula;

// NaN if there is no such value.
typedef double FormulaLookup(const char *name, void *context);

typedef bool FormulaKnows(const char *name, void *context);

Formula *formula_parse(const char *text, GError **error);
// Words with dashes between them are one name where `knows` says so. What is written as in f(name), with a
// function that formulas lack, is one name too.
Formula *formula_parse_knowing(const char *text, FormulaKnows *knows, void *context, GError **error);
void formula_free(Formula *formula);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Formula, formula_free)

// Looks up every name, but for those in a branch that is known not to be taken. Each mention of a name has a
// pointer of its own, which lasts.
double formula_evaluate(const Formula *formula, FormulaLookup *lookup, void *context);

// Where in the text the mention is, counted from 1.
int formula_column(const Formula *formula, const char *name);
