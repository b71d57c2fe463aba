// A fuzz target is NAME.c, which defines the first two functions, and its name in meson.build.
//
// In a fuzz build, every path in a FileView opens the current input, so no input reaches another file.
#pragma once

#include "base/common.h"

void fuzz_one(const uint8_t *bytes, size_t size);
// Makes small, valid inputs to start from, with the three functions below.
void fuzz_make_seeds(void);

void fuzz_seed(const void *bytes, size_t size);
void fuzz_seed_text(const char *text);
// Runs a bash script in the folder of seeds. Each file left there is a seed. $ROOT is the repository.
void fuzz_seed_script(const char *script);

// Makes these bytes the current input, and returns the path of a file that holds them.
const char *fuzz_file(const uint8_t *bytes, size_t size);

// Reads all of a result, so that the sanitizers check it. It may be NULL.
void fuzz_use_text(const char *text);
