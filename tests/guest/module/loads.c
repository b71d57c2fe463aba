// SPDX-License-Identifier: GPL-2.0-only
// An emulator has no caches. So a program marks a load by two registers, as tests/programs/far_memory.c does,
// and that load is taken to miss them all. Its addresses and its node are real.
#include "lab.h"

#include <linux/mm.h>
#include <linux/perf_event.h>

#define MARK 0x736f6e64656c6162

// These are in the order of the kernel's IBS driver.
enum { IBS_CONTROL, IBS_INSTRUCTION, IBS_DATA, IBS_DATA2, IBS_DATA3, IBS_ADDRESS, IBS_PHYSICAL };

bool lab_find_load(struct pt_regs *registers, struct lab_load *load)
{
    if (!registers || !user_mode(registers))
        return false;
#ifdef CONFIG_ARM64
    u64 mark = registers->regs[27], address = registers->regs[28];
#else
    u64 mark = registers->r14, address = registers->r15;
#endif
    struct page *page;
    if (mark != MARK || get_user_pages_fast_only(address, 1, 0, &page) != 1)
        return false;
    int node = page_to_nid(page), distance = node_distance(numa_node_id(), node);
    *load = (struct lab_load){
        .instruction = instruction_pointer(registers),
        .address = address,
        .physical = PFN_PHYS(page_to_pfn(page)) + offset_in_page(address),
        .cycles = 20 * distance,
        .is_other_node = node != numa_node_id(),
        .is_other_socket = distance > REMOTE_DISTANCE,
    };
    put_page(page);
    return true;
}

// A Zen 4's registers. Any other operation is sampled too, with none of these bits.
void lab_describe_as_ibs(const struct lab_load *load, struct lab_ibs *ibs)
{
    enum {
        FROM_DRAM = 3,
        REMOTE = 0x10,
        LOAD = 1,
        MISSES = 0x100080,
        HAS_ADDRESSES = 0x60000,
        WIDTH_8 = 4 << 22
    };
    *ibs = (struct lab_ibs){ .caps = 0xbff };
    if (!load)
        return;
    ibs->registers[IBS_INSTRUCTION] = load->instruction;
    ibs->registers[IBS_DATA2] = FROM_DRAM | (load->is_other_node ? REMOTE : 0);
    ibs->registers[IBS_DATA3] = LOAD | MISSES | HAS_ADDRESSES | WIDTH_8 | (u64)load->cycles << 32;
    ibs->registers[IBS_ADDRESS] = load->address;
    ibs->registers[IBS_PHYSICAL] = load->physical;
}

// As the driver does for a Skylake server. The perf core finds the physical address.
void lab_describe_as_pebs(const struct lab_load *load, struct perf_sample_data *data)
{
    data->addr = load->address;
    data->weight.full = load->cycles;
    data->data_src.val = PERF_MEM_S(OP, LOAD) | PERF_MEM_S(LVL, HIT) | PERF_MEM_S(LVLNUM, RAM) |
                         (load->is_other_node ? PERF_MEM_S(REMOTE, REMOTE) : PERF_MEM_S(LVL, LOC_RAM));
    data->sample_flags |= PERF_SAMPLE_ADDR | PERF_SAMPLE_WEIGHT_TYPE | PERF_SAMPLE_DATA_SRC;
}
