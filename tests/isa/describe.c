// Prints what Sonde makes of instructions: describe x86-64|aarch64 SVE_BYTES
// Each line of the input is an address and bytes, in hexadecimal. Each line of the output is a JSON object.
#include "isa/instruction.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void print_sum(const Sum *sum)
{
    printf("[%" PRId64 ",%d,%d,%d,%d,%d,%d]", sum->constant, sum->segment, sum->base, sum->index, sum->shift,
           sum->extension, sum->is_32_bit);
}

#define PRINT(object, field) printf("\"" #field "\":%" PRIu64 ",", (uint64_t)(object)->field)

static void print_instruction(const Instruction *instruction)
{
    printf("{");
    PRINT(instruction, length);
    PRINT(instruction, flow);
    PRINT(instruction, target);
    PRINT(instruction, flops);
    PRINT(instruction, precision);
    PRINT(instruction, is_fused);
    PRINT(instruction, vector_bytes);
    PRINT(instruction, mask_kind);
    PRINT(instruction, mask);
    PRINT(instruction, lanes);
    PRINT(instruction, masks_written);
    PRINT(instruction, sets_first_lanes);
    PRINT(instruction, atomicity);
    PRINT(instruction, read);
    PRINT(instruction, written);
    PRINT(instruction, assigned);
    printf("\"value\":");
    print_sum(&instruction->value);
    printf(",\"accesses\":[");
    for (unsigned i = 0; i < instruction->access_count; i++) {
        const Access *access = &instruction->accesses[i];
        printf(i ? ",{" : "{");
        PRINT(access, size);
        PRINT(access, form);
        PRINT(access, reads);
        PRINT(access, writes);
        PRINT(access, is_masked);
        printf("\"address\":");
        print_sum(&access->address);
        printf("}");
    }
    printf("]}\n");
}

int main(int argc, char **argv)
{
    Decoder decoder;
    const char *problem = argc != 3 ? "usage: describe x86-64|aarch64 SVE_BYTES"
                                    : decoder_open(strcmp(argv[1], "aarch64") ? ISA_X86_64 : ISA_AARCH64,
                                                   strtoul(argv[2], NULL, 10), &decoder);
    if (problem) {
        fprintf(stderr, "%s\n", problem);
        return 2;
    }
    char line[256];
    while (fgets(line, sizeof line, stdin)) {
        char *at = line;
        uint64_t address = strtoull(at, &at, 16);
        uint8_t bytes[INSTRUCTION_MOST_BYTES];
        size_t size = 0;
        while (*at == ' ' && size < sizeof bytes)
            bytes[size++] = strtoul(at, &at, 16);
        Instruction instruction;
        if (decoder_decode(&decoder, bytes, size, address, &instruction))
            print_instruction(&instruction);
        else
            puts("null");
    }
    return 0;
}
