// Makes a recording of what `perf stat -x` printed. docs/importing.md says what is read, and how.
#pragma once

#include "collect/import/import.h"

// `name` is for messages, and `cpu_model` may be NULL. A failure leaves no files.
bool import_perf_stat(FILE *file, const char *name, const ImportOptions *options, const char *cpu_model,
                      GError **error);
