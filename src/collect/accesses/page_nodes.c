#include "collect/accesses/page_nodes.h"

#include "base/files.h"
#include "base/parse.h"
#include "recording/records.h"

#include <sys/syscall.h>

#define NODES_FOLDER "/sys/devices/system/node"
#define SHARED_BLOCK ((uint64_t)ACCESS_NODE_UNKNOWN + 1)

// User addresses have at most 52 bits, and process ids 22.
enum { PAGE_SHIFT = 12, PAGE_NUMBER_BITS = 40 };

struct PageNodes {
    const MemoryBlocks *recorded;
    MemoryBlocks live; // read when the first physical address comes
    bool has_read_blocks;
    GArray *numbers; // of int: the nodes that have memory
    IntMap answers;  // (process, page) to 1 more than its node
};

void memory_blocks_add(MemoryBlocks *blocks, uint64_t block, uint32_t node)
{
    int_map_set(&blocks->nodes, block,
                int_map_get(&blocks->nodes, block) ? SHARED_BLOCK : (uint64_t)node + 1);
}

static uint32_t node_of_block(const MemoryBlocks *blocks, uint64_t physical_address)
{
    return blocks->block_bytes
               ? (uint32_t)(int_map_get(&blocks->nodes, physical_address / blocks->block_bytes) - 1)
               : ACCESS_NODE_UNKNOWN;
}

// Only a kernel that can plug in memory lists them.
static void read_blocks(PageNodes *nodes)
{
    nodes->has_read_blocks = true;
    g_autofree char *size = file_text("/sys/devices/system/memory/block_size_bytes");
    nodes->live.block_bytes = size ? g_ascii_strtoull(size, NULL, 16) : 0;
    ARRAY_FOR_EACH(const int, node, nodes->numbers) {
        g_autoptr(GPtrArray) names = folder_names(NODES_FOLDER "/node%d", *node);
        uint64_t block;
        POINTERS_FOR_EACH(const char, name, names)
            if (g_str_has_prefix(name, "memory") && parse_integer(name + strlen("memory"), &block))
                memory_blocks_add(&nodes->live, block, (uint32_t)*node);
    }
}

PageNodes *page_nodes_new(const MemoryBlocks *recorded)
{
    PageNodes *nodes = g_new0(PageNodes, 1);
    nodes->recorded = recorded;
    g_autofree char *list = recorded ? NULL : file_text(NODES_FOLDER "/has_memory");
    nodes->numbers = list ? parse_number_list(list) : NULL;
    nodes->numbers = nodes->numbers ? nodes->numbers : parse_number_list("0");
    return nodes;
}

void page_nodes_free(PageNodes *nodes)
{
    int_map_clear(&nodes->live.nodes);
    int_map_clear(&nodes->answers);
    g_array_unref(nodes->numbers);
    g_free(nodes);
}

// Given no nodes to move to, move_pages() only reads the page tables.
static uint32_t ask_kernel(uint32_t pid, uint64_t address)
{
    void *page = (void *)address;
    int status = -1;
    return syscall(SYS_move_pages, pid, 1, &page, NULL, &status, 0) == 0 && status >= 0 ? (uint32_t)status
                                                                                        : ACCESS_NODE_UNKNOWN;
}

uint32_t page_nodes_find(PageNodes *nodes, uint32_t pid, uint64_t address, uint64_t physical_address)
{
    if (nodes->recorded)
        return physical_address ? node_of_block(nodes->recorded, physical_address) : ACCESS_NODE_UNKNOWN;
    if (nodes->numbers->len == 1)
        return (uint32_t)g_array_index(nodes->numbers, int, 0);
    if (physical_address && !nodes->has_read_blocks)
        read_blocks(nodes);
    uint32_t node = physical_address ? node_of_block(&nodes->live, physical_address) : ACCESS_NODE_UNKNOWN;
    uint64_t page = address >> PAGE_SHIFT;
    // Process 0 would be Sonde itself.
    if (node != ACCESS_NODE_UNKNOWN || !pid || !page || page >> PAGE_NUMBER_BITS)
        return node;

    uint64_t key = (uint64_t)pid << PAGE_NUMBER_BITS | page, answer = int_map_get(&nodes->answers, key);
    if (!answer)
        int_map_set(&nodes->answers, key, answer = (uint64_t)ask_kernel(pid, address) + 1);
    return (uint32_t)(answer - 1);
}

void page_nodes_forget(PageNodes *nodes)
{
    int_map_clear(&nodes->answers);
}
