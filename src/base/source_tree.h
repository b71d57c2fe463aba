// A folder of source code that the user named, in which files are found by the paths they had when built.
#pragma once

#include "base/common.h"

// Larger source files are not quoted.
#define SOURCE_FILE_BYTES_MAX (64 * MIB)

typedef struct SourceTree SourceTree;

SourceTree *source_tree_new(const char *folder);
void source_tree_free(SourceTree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SourceTree, source_tree_free)

// The one file in the tree that shares the longest end with `built_path`, with a NUL after it. NULL if none
// has its name, or several are equally good. Symbolic links are not followed.
GBytes *source_tree_read(SourceTree *tree, const char *built_path);

// A source file's lines, without a byte-order mark or any kind of line end.
typedef struct SourceLines SourceLines;

// Takes `bytes`, which have a NUL after them. Each function takes NULL for a file that could not be read.
SourceLines *source_lines_new(GBytes *bytes);
void source_lines_free(SourceLines *lines);
// Counted from 1. NULL if there is no such line.
const char *source_lines_get(const SourceLines *lines, uint32_t number);
