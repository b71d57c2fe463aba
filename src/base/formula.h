// Arithmetic on named values, parsed once into a tree.
//
// From loosest to tightest: `or`; `and`; `not`; < <= > >= == !=; + -; * /; unary minus. Truth is 1 or 0.
// NaN stands for a value that is missing, and makes whatever depends on it missing too.
#pragma once

#include "base/error.h"

typedef struct Formula Formula;

// NaN if there is no such value.
typedef double FormulaLookup(const char *name, void *context);

Formula *formula_parse(const char *text, GError **error);
void formula_free(Formula *formula);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Formula, formula_free)

double formula_evaluate(const Formula *formula, FormulaLookup *lookup, void *context);
