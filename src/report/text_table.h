// One table of a text report, fitted to the terminal.
#pragma once

#include "report/render.h"

typedef enum { INK_BOLD, INK_DIM, INK_RED, INK_YELLOW } Ink;

void text_print_in(Ink ink, const char *text, const TextStyle *style, FILE *out);

// Prints nothing if the table has no rows to show.
void text_print_table(const Table *table, const TextStyle *style, FILE *out);
