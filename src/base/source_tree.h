// A folder of source code that the user named, in which files are found by the paths they had when built.
#pragma once

#include "base/common.h"

// Larger source files are not quoted.
#define SOURCE_FILE_BYTES_MAX (64 * MIB)

typedef struct SourceTree SourceTree;

SourceTree *source_tree_new(const char *folder);
void source_tree_free(SourceTree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SourceTree, source_tree_free)

// The path of the one file in the tree that shares the longest end with `built_path`, owned by the tree.
// NULL if none has its name, or several are equally good. Symbolic links are not followed.
const char *source_tree_find(SourceTree *tree, const char *built_path);

// Splits text into lines in place, dropping a byte-order mark and any kind of line end. Line N is at N - 1.
GPtrArray *source_split_lines(char *text);
