#include "collect/decoding/loop.h"

static void mark_optional(Loop *loop, int first, int past)
{
    for (int line = first; line < past; line++)
        loop->is_optional[line - loop->head] = true;
}

bool loop_around(const Listing *listing, int line, Loop *loop)
{
    int past = MIN(line + LOOP_LINES_MAX, (int)listing->lines->len), tail = line, head = -1;
    while (tail < past && ((head = listing_line(listing, tail)->target) < 0 || head > line))
        tail++;
    if (tail == past || tail - head >= LOOP_LINES_MAX)
        return false;

    *loop = (Loop){ listing, head, tail };
    for (int from = head; from < tail; from++) {
        int to = listing_line(listing, from)->target;
        if (to > from && to <= tail)
            mark_optional(loop, from + 1, to);
        else if (to == head)
            mark_optional(loop, from + 1, tail);
        else if (to > head && to <= from)
            mark_optional(loop, to, from);
    }
    return true;
}

static int line_after(const Loop *loop, int line)
{
    return line == loop->tail ? loop->head : line + 1;
}

static bool calls(const Instruction *instruction)
{
    return instruction->flow == FLOW_CALL || instruction->flow == FLOW_INDIRECT_CALL;
}

void loop_advance(const Loop *loop, int from, int to, uint64_t bias, RegisterFile *registers)
{
    do {
        Instruction instruction = listing_at_run_time(loop->listing, from, bias);
        if (calls(&instruction))
            registers->known = 0;
        else if (loop->is_optional[from - loop->head])
            registers->known &= ~instruction.written;
        else
            registers_advance(registers, &instruction);
    } while ((from = line_after(loop, from)) != to);
}

static bool returns_through_memory(const Loop *loop, int start, RegisterSet origin)
{
    RegisterSet derived = origin, loaded = 0;
    int line = start;
    do {
        const Instruction *instruction = listing_instruction(loop->listing, line);
        if (calls(instruction))
            continue;
        RegisterSet results = instruction->written & ~register_set_of(instruction->assigned);
        RegisterSet assigned = register_set_of(instruction->assigned);
        RegisterSet terms = assigned ? sum_registers(&instruction->value) : 0;
        const Access *access = &instruction->accesses[0];
        bool loads = instruction->access_count && access->reads && sum_registers(&access->address) & derived;

        loaded = (loaded & ~instruction->written) | (loads || instruction->read & loaded ? results : 0) |
                 (terms & loaded ? assigned : 0);
        derived = (derived & ~instruction->written) | (loads || instruction->read & derived ? results : 0) |
                  (terms & derived ? assigned : 0);
    } while ((line = line_after(loop, line)) != start);
    return loaded & origin;
}

bool loop_chases(const Loop *loop, int line, const Sum *address)
{
    return returns_through_memory(loop, line, register_set_of(address->base)) ||
           returns_through_memory(loop, line, register_set_of(address->index));
}

uint64_t loop_bytes_through(const Loop *loop, const Sum *address)
{
    uint64_t bytes = 0;
    for (int line = loop->head; line <= loop->tail; line++) {
        const Instruction *instruction = listing_instruction(loop->listing, line);
        for (int i = 0; i < instruction->access_count; i++)
            if (sum_registers(&instruction->accesses[i].address) & sum_registers(address))
                bytes += instruction->accesses[i].size;
    }
    return bytes;
}
