// For code that needs Zydis's own view of an instruction too, and so decodes it itself. x86-64 builds only.
#pragma once

#include "isa/instruction.h"

#include <Zydis/DecoderTypes.h>

// Takes what ZydisDecoderDecodeFull() gave, and calls nothing of Zydis.
void x86_64_describe(const ZydisDecodedInstruction *decoded, const ZydisDecodedOperand *operands,
                     uint64_t address, Instruction *instruction);

// This needs no operands.
Outline x86_64_outline(const ZydisDecodedInstruction *decoded, uint64_t address);

// The general register that holds `part`, as rax holds ah. REGISTER_NONE for other kinds.
Register x86_64_register(ZydisRegister part);
