// Text on its way to a person: made safe for a terminal, measured in columns, quoted for a shell.
#pragma once

#include <glib.h>
#include <stdbool.h>

// Valid UTF-8 in which control characters are spelt out, as in "\x1b", so that they cannot act on a terminal.
char *text_printable(const char *text);

// The columns that printable text takes on a terminal.
int text_width(const char *text);

// The longest start, or end, of printable text that takes at most `width` columns.
char *text_head(const char *text, int width);
const char *text_tail(const char *text, int width);

// The words as one line that a shell reads back as the same words. `words` ends with NULL.
char *text_command_line(const char *const *words);

// What follows the last slash of a path.
const char *text_basename(const char *path);

// Whether any of the patterns, which have * and ? and end with NULL, matches. None matches a NULL text.
bool text_matches_any(const char *text, const char *const *patterns);

// A text file's bytes as valid UTF-8 with no byte order mark. Windows saves UTF-16 with one.
char *text_from_bytes(const char *bytes, size_t size);
