// Small files of /proc and /sys, and writes that must not stop halfway unnoticed.
#pragma once

#include "base/common.h"

// The text of the file at the formatted path, without the white space at its end; NULL if it cannot be read.
char *file_text(const char *format, ...) G_GNUC_PRINTF(1, 2);

// The names in the folder at the formatted path, sorted; empty if it cannot be read.
GPtrArray *folder_names(const char *format, ...) G_GNUC_PRINTF(1, 2);

// In lines of the form "KEY: VALUE", a copy of the first value of `key`; NULL if there is none.
char *text_field(const char *text, const char *key);

// False with errno.
bool write_all(int fd, const void *bytes, size_t size);
