// Machine code as text, through objdump.
#pragma once

#include "base/common.h"
#include "base/error.h"

typedef struct {
    uint64_t address;
    char *text;
} ListedInstruction;

typedef struct {
    uint64_t address; // of an instruction
    GByteArray *bytes;
    GArray *instructions; // of ListedInstruction; NULL until disassemble() sets it
} CodePiece;

void code_piece_clear(void *pointer);

// `pieces` is of CodePiece, which may overlap. `architecture` is as uname gives it.
bool disassemble(const char *architecture, GArray *pieces, GError **error);
