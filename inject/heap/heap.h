// The library that tells which call allocated each heap block. It leaves the blocks where they would be.
#pragma once

#include "inject/common/library.h"
#include "inject/heap/table.h"

// blocks.c. Until the first call, blocks are passed over. A child calls it again.
void blocks_begin(void);
void block_allocated(uintptr_t start, size_t size, uintptr_t caller);
// Before the allocator can hand it out again.
void block_freed(uintptr_t start);
