// Numbers, times, sizes and lists as users and the kernel write them. The locale plays no part.
#pragma once

#include "base/common.h"

// Decimal, or hexadecimal after "0x". The whole text must be the number.
bool parse_integer(const char *text, uint64_t *value);

// "500ms", "2s", "1.5m", "1h". A bare number counts in `bare_unit_ns`.
bool parse_time(const char *text, uint64_t bare_unit_ns, uint64_t *ns);

// "4096", "64K", "10MB", "2GiB": all are powers of 1024.
bool parse_size(const char *text, uint64_t *bytes);

// "5%" or "5", both 0.05.
bool parse_percent(const char *text, double *share);

// "0,2,8-11" as a sorted array of distinct int; NULL if it is not such a list.
GArray *parse_number_list(const char *text);
char *number_list_to_text(const GArray *numbers);
// The order of such a list.
int compare_ints(const void *a, const void *b);
bool number_list_contains(const GArray *numbers, int number);
