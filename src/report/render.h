// The outputs of a report. Each writes the same bytes in any locale; the caller checks `out` for errors.
#pragma once

#include "report/report.h"

// Those that any report has, as the choices of an option.
#define REPORT_FORMATS "text|json|csv|html|xlsx|xls"

typedef struct {
    int width; // of the terminal, in columns
    bool colour;
    bool long_names;       // never shorten a name, however long the line becomes
    guint intervals_shown; // the sub-reports that were printed as they came
    guint top;             // rows of each ranked table; 0 for the table's own choice
} TextStyle;

void render_text(const Report *report, const TextStyle *style, FILE *out);
void render_json(const Report *report, FILE *out);
void render_csv(const Report *report, FILE *out);
// One field of CSV, which a spreadsheet takes as text.
void csv_write_text(const char *text, FILE *out);
// These three need a report that stacks_are_in(). The first is an indented tree of shares and
// `function@module`.
void render_call_tree(const Report *report, FILE *out);
void render_folded(const Report *report, FILE *out);
void render_pprof(const Report *report, FILE *out);
// One page that needs no other file and no network.
void render_html(const Report *report, FILE *out);
