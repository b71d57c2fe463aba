// Cells as people read them.
#pragma once

#include "report/report.h"

// As in "12.5%", "340 ms" or "1,024"; "-" if it is missing. Text is as it is. Free with g_free().
char *format_cell(Unit unit, Cell cell);

// The same with its sign, as in "+340 ms".
char *format_change(Unit unit, Cell cell);

// A number for another program to read: exact if it is whole, and otherwise to nine digits.
void format_plain_number(double number, FILE *out);

// The same to so many decimals, at most 15.
void format_fixed_number(double number, int decimals, FILE *out);

// Printable text in at most `width` columns, losing what matters least for its unit. Free with g_free().
char *format_to_fit(Unit unit, const char *text, int width);
