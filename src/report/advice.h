// Findings from rules, which are data: data/advice/README.md describes their form.
#pragma once

#include "base/document.h"
#include "report/report.h"

// Adds the findings of the report's task.
bool advice_apply(Report *report, GError **error);

// data/advice/NAME.yaml; an empty list if there is none.
json_t *advice_load(const char *name, GError **error);

// What a rule's names refer to: a row of its table, if it has one, and then the facts.
typedef struct {
    const Report *report;
    const Table *table;
    guint row;
    const Report *whole; // that `report` is a part of, whose facts come last; or NULL
} AdviceSubject;

// A value that depends on a missing one is NaN.
bool advice_evaluate(const AdviceSubject *subject, const char *text, double *value, GError **error);
// Puts values for the names in braces. NULL if `template` is. `is_whole` tells that none was missing.
char *advice_fill_in(const AdviceSubject *subject, const char *template, bool *is_whole);
