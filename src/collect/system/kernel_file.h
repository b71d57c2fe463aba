// A small file of /proc or /sys that is read again and again, through a descriptor that stays open.
#pragma once

#include "base/common.h"

// It starts as zeros.
typedef struct {
    int fd;
    bool is_open;
} KernelFile;

// Returns its text, which lies in `buffer`; NULL with errno if it cannot be read. The path is formatted only
// if it must be opened. It stays open if `keep` is set and descriptors are plentiful.
char *kernel_file_read(KernelFile *file, bool keep, GString *buffer, const char *format, ...)
    G_GNUC_PRINTF(4, 5);
void kernel_file_close(KernelFile *file);
