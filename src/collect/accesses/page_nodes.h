// Finds the node that holds a sampled address. It only asks: no page is touched, faulted in or moved.
#pragma once

#include "base/common.h"
#include "base/int_map.h"

// Which node each block of physical memory belongs to. A zeroed one knows of none.
typedef struct {
    uint64_t block_bytes;
    IntMap nodes; // a block's number to 1 more than its node
} MemoryBlocks;

// A block that several nodes share belongs to none.
void memory_blocks_add(MemoryBlocks *blocks, uint64_t block, uint32_t node);

typedef struct PageNodes PageNodes;

// With `recorded`, which must outlive it, only physical addresses tell. NULL is for this machine, now.
PageNodes *page_nodes_new(const MemoryBlocks *recorded);
void page_nodes_free(PageNodes *nodes);

// Either address may be 0. ACCESS_NODE_UNKNOWN if the page or its process is gone, or is not the user's to
// see.
uint32_t page_nodes_find(PageNodes *nodes, uint32_t pid, uint64_t address, uint64_t physical_address);

// Pages move, so call it at least once a second.
void page_nodes_forget(PageNodes *nodes);
