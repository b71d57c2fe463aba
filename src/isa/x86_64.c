#include "isa/x86_64.h"

#include "isa/blank.h"
#include "isa/x86_64_arithmetic.h"

enum { RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, R8, R9, R10, R11 };

enum {
    ARITHMETIC_FLAGS = ZYDIS_CPUFLAG_CF | ZYDIS_CPUFLAG_PF | ZYDIS_CPUFLAG_AF | ZYDIS_CPUFLAG_ZF |
                       ZYDIS_CPUFLAG_SF | ZYDIS_CPUFLAG_OF,
};

#define REPEATS (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE)

static bool is_among(ZydisRegister one, ZydisRegister first, ZydisRegister last)
{
    return one >= first && one <= last;
}

Register x86_64_register(ZydisRegister part)
{
    // al to bl come first, then ah to bh, then spl to r15b.
    if (is_among(part, ZYDIS_REGISTER_AL, ZYDIS_REGISTER_R15B))
        return part - (part < ZYDIS_REGISTER_AH ? ZYDIS_REGISTER_AL : ZYDIS_REGISTER_AH);
    if (is_among(part, ZYDIS_REGISTER_AX, ZYDIS_REGISTER_R15))
        return (part - ZYDIS_REGISTER_AX) % 16;
    return REGISTER_NONE;
}

static unsigned vector_register_bytes(ZydisRegister one)
{
    if (is_among(one, ZYDIS_REGISTER_XMM0, ZYDIS_REGISTER_ZMM31))
        return 16U << (one - ZYDIS_REGISTER_XMM0) / 32;
    return is_among(one, ZYDIS_REGISTER_MM0, ZYDIS_REGISTER_MM7) ? 8 : 0;
}

static unsigned vector_operand_bytes(const ZydisDecodedOperand *operand)
{
    return operand->type == ZYDIS_OPERAND_TYPE_REGISTER ? vector_register_bytes(operand->reg.value) : 0;
}

static Register whole_register(const ZydisDecodedOperand *operand)
{
    bool is_whole = operand->type == ZYDIS_OPERAND_TYPE_REGISTER && operand->size >= 32;
    return is_whole ? x86_64_register(operand->reg.value) : REGISTER_NONE;
}

static Sum address_of(const ZydisDecodedInstruction *decoded, const ZydisDecodedOperand *operand,
                      uint64_t next)
{
    const ZydisDecodedOperandMem *memory = &operand->mem;
    Sum sum = sum_of(x86_64_register(memory->base), memory->disp.value);
    sum.index = x86_64_register(memory->index);
    sum.shift = memory->scale ? __builtin_ctz(memory->scale) : 0;
    sum.is_32_bit = decoded->address_width == 32 && memory->base != ZYDIS_REGISTER_RSP;
    sum.is_relative = memory->base == ZYDIS_REGISTER_RIP || memory->base == ZYDIS_REGISTER_EIP;
    if (sum.is_relative)
        sum.constant = (int64_t)(next + (uint64_t)sum.constant);
    if (memory->type != ZYDIS_MEMOP_TYPE_AGEN &&
        is_among(memory->segment, ZYDIS_REGISTER_FS, ZYDIS_REGISTER_GS))
        sum.segment = memory->segment == ZYDIS_REGISTER_FS ? REGISTER_FS : REGISTER_GS;
    return sum;
}

static Flow flow_of(const ZydisDecodedInstruction *decoded, bool is_direct)
{
    switch (decoded->mnemonic) {
    case ZYDIS_MNEMONIC_SYSCALL:
        return FLOW_SYSTEM_CALL;
    case ZYDIS_MNEMONIC_UD0:
    case ZYDIS_MNEMONIC_UD1:
    case ZYDIS_MNEMONIC_UD2:
    case ZYDIS_MNEMONIC_HLT:
    case ZYDIS_MNEMONIC_UIRET:
        return FLOW_TRAP;
    case ZYDIS_MNEMONIC_XABORT: // it goes where xbegin said
    case ZYDIS_MNEMONIC_XEND:
        return FLOW_NEXT;
    default:
        break;
    }
    bool is_near = decoded->meta.branch_type != ZYDIS_BRANCH_TYPE_FAR;
    switch (decoded->meta.category) {
    case ZYDIS_CATEGORY_COND_BR:
        return FLOW_BRANCH;
    case ZYDIS_CATEGORY_UNCOND_BR:
        return is_direct ? FLOW_JUMP : is_near ? FLOW_INDIRECT_JUMP : FLOW_TRAP;
    case ZYDIS_CATEGORY_CALL:
        return is_direct ? FLOW_CALL : is_near ? FLOW_INDIRECT_CALL : FLOW_TRAP;
    case ZYDIS_CATEGORY_RET:
        return decoded->mnemonic == ZYDIS_MNEMONIC_RET && is_near ? FLOW_RETURN : FLOW_TRAP;
    case ZYDIS_CATEGORY_INTERRUPT:
    case ZYDIS_CATEGORY_SYSCALL:
    case ZYDIS_CATEGORY_SYSRET:
        return FLOW_TRAP;
    default:
        return FLOW_NEXT;
    }
}

Outline x86_64_outline(const ZydisDecodedInstruction *decoded, uint64_t address)
{
    bool is_direct = decoded->raw.imm[0].is_relative;
    return (Outline){ is_direct ? address + decoded->length + decoded->raw.imm[0].value.u : 0,
                      decoded->length, flow_of(decoded, is_direct) };
}

// Intel sorts instructions by the exceptions that they raise, and the scalar ones have classes of their own.
static bool works_on_one_element(const ZydisDecodedInstruction *decoded)
{
    switch (decoded->mnemonic) {
    case ZYDIS_MNEMONIC_MOVSS:
    case ZYDIS_MNEMONIC_MOVSD:
    case ZYDIS_MNEMONIC_MOVD:
    case ZYDIS_MNEMONIC_MOVQ:
    case ZYDIS_MNEMONIC_VMOVSH:
    case ZYDIS_MNEMONIC_VMOVSS:
    case ZYDIS_MNEMONIC_VMOVSD:
    case ZYDIS_MNEMONIC_VMOVD:
    case ZYDIS_MNEMONIC_VMOVQ:
        return true;
    case ZYDIS_MNEMONIC_CVTPS2PD:
    case ZYDIS_MNEMONIC_VCVTPS2PD:
        return false;
    default:
        break;
    }
    switch (decoded->meta.exception_class) {
    case ZYDIS_EXCEPTION_CLASS_SSE3:
    case ZYDIS_EXCEPTION_CLASS_AVX3:
    case ZYDIS_EXCEPTION_CLASS_E3:
    case ZYDIS_EXCEPTION_CLASS_E3NF:
    case ZYDIS_EXCEPTION_CLASS_E10:
    case ZYDIS_EXCEPTION_CLASS_E10NF:
        return true;
    default:
        return false;
    }
}

static void describe_arithmetic(const ZydisDecodedInstruction *decoded, const ZydisDecodedOperand *operands,
                                Instruction *instruction)
{
    Arithmetic arithmetic = x86_64_arithmetic[decoded->mnemonic];
    if (!(arithmetic.flops ? arithmetic.is_scalar : works_on_one_element(decoded)))
        for (unsigned i = 0; i < decoded->operand_count_visible; i++)
            if (vector_operand_bytes(&operands[i]) > instruction->vector_bytes)
                instruction->vector_bytes = vector_operand_bytes(&operands[i]);
    if (!arithmetic.flops)
        return;
    bool is_complex = arithmetic.flops >= 6;
    instruction->lane_bytes = 1U << (arithmetic.precision + is_complex);
    instruction->lanes = arithmetic.is_scalar ? 1 : instruction->vector_bytes / instruction->lane_bytes;
    instruction->flops = arithmetic.flops * instruction->lanes;
    instruction->precision = arithmetic.precision;
    instruction->is_fused = arithmetic.is_fused;
}

static const ZydisDecodedOperand *find_operand(const ZydisDecodedInstruction *decoded,
                                               const ZydisDecodedOperand *operands,
                                               ZydisOperandEncoding encoding)
{
    for (unsigned i = 0; i < decoded->operand_count; i++)
        if (operands[i].encoding == encoding)
            return &operands[i];
    return operands;
}

static bool is_masked_by_signs(const ZydisDecodedInstruction *decoded)
{
    return decoded->meta.category == ZYDIS_CATEGORY_AVX2GATHER ||
           decoded->mnemonic == ZYDIS_MNEMONIC_VMASKMOVPS || decoded->mnemonic == ZYDIS_MNEMONIC_VMASKMOVPD ||
           decoded->mnemonic == ZYDIS_MNEMONIC_VPMASKMOVD || decoded->mnemonic == ZYDIS_MNEMONIC_VPMASKMOVQ;
}

static void describe_mask(const ZydisDecodedInstruction *decoded, const ZydisDecodedOperand *operands,
                          Instruction *instruction)
{
    ZydisMaskMode mode = decoded->avx.mask.mode;
    if (mode == ZYDIS_MASK_MODE_MERGING || mode == ZYDIS_MASK_MODE_ZEROING) {
        instruction->mask_kind = MASK_BITS;
        instruction->mask = decoded->avx.mask.reg - ZYDIS_REGISTER_K0;
    } else if (is_masked_by_signs(decoded)) {
        const ZydisDecodedOperand *mask = find_operand(decoded, operands, ZYDIS_OPERAND_ENCODING_NDSNDD);
        instruction->mask_kind = MASK_SIGNS;
        instruction->mask = (mask->reg.value - ZYDIS_REGISTER_XMM0) % 32;
    }
    // The lanes are the result's, or the source's where that is a mask itself.
    for (unsigned i = 0; instruction->mask_kind && !instruction->lanes && i < decoded->operand_count; i++)
        if (vector_operand_bytes(&operands[i]) || operands[i].type == ZYDIS_OPERAND_TYPE_MEMORY) {
            instruction->lane_bytes = operands[i].element_size / 8;
            instruction->lanes = works_on_one_element(decoded) ? 1 : operands[i].element_count;
        }
}

static bool touches_memory(const ZydisDecodedInstruction *decoded, const ZydisDecodedOperand *operand)
{
    switch (decoded->meta.category) {
    case ZYDIS_CATEGORY_NOP:
    case ZYDIS_CATEGORY_WIDENOP:
    case ZYDIS_CATEGORY_PREFETCH:
    case ZYDIS_CATEGORY_PREFETCHWT1:
    case ZYDIS_CATEGORY_CLDEMOTE:
    case ZYDIS_CATEGORY_CLFLUSHOPT:
    case ZYDIS_CATEGORY_CLWB:
    case ZYDIS_CATEGORY_MPX:
        return false;
    default:
        return (operand->mem.type == ZYDIS_MEMOP_TYPE_MEM || operand->mem.type == ZYDIS_MEMOP_TYPE_VSIB) &&
               operand->size >= 8 && decoded->mnemonic != ZYDIS_MNEMONIC_CLFLUSH &&
               decoded->meta.isa_set != ZYDIS_ISA_SET_AVX512PF_512 &&
               !(decoded->attributes & ZYDIS_ATTRIB_HAS_MVEX);
    }
}

// Shuffles and the like read the whole operand, whatever the mask: their classes suppress no fault.
static bool reads_only_active_lanes(const ZydisDecodedInstruction *decoded)
{
    ZydisExceptionClass class = decoded->meta.exception_class;
    return class != ZYDIS_EXCEPTION_CLASS_E4NF && class != ZYDIS_EXCEPTION_CLASS_E5NF &&
           class != ZYDIS_EXCEPTION_CLASS_E6NF && class != ZYDIS_EXCEPTION_CLASS_E9NF &&
           class != ZYDIS_EXCEPTION_CLASS_E10NF;
}

static void describe_scattered(const ZydisDecodedInstruction *decoded, const ZydisDecodedOperand *operands,
                               const ZydisDecodedOperand *memory, Access *access, Instruction *instruction)
{
    unsigned index_bytes = decoded->opcode & 1 ? 8 : 4;
    unsigned indices = vector_register_bytes(memory->mem.index) / index_bytes;
    const ZydisDecodedOperand *data = find_operand(decoded, operands, ZYDIS_OPERAND_ENCODING_MODRM_REG);
    unsigned elements = vector_operand_bytes(data) / access->size;
    instruction->lanes = indices < elements ? indices : elements;
    instruction->lane_bytes = access->size;
    access->size *= instruction->lanes;
    access->form = ACCESS_SCATTERED;
    access->is_masked = true;
}

static void describe_access(const ZydisDecodedInstruction *decoded, const ZydisDecodedOperand *operands,
                            const ZydisDecodedOperand *memory, Sum address, Instruction *instruction)
{
    Access *access = &instruction->accesses[instruction->access_count++];
    *access = (Access){
        .address = address,
        .size = memory->size / 8,
        .reads = memory->actions & ZYDIS_OPERAND_ACTION_MASK_READ,
        .writes = memory->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE,
    };
    if (instruction->mask_kind && access->writes)
        access->reads = false; // Zydis takes the lanes that are kept for read
    if (memory->mem.type == ZYDIS_MEMOP_TYPE_VSIB) {
        describe_scattered(decoded, operands, memory, access, instruction);
    } else if (decoded->attributes & REPEATS) {
        access->form = ACCESS_REPEATED;
    } else if (memory->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN &&
               (address.base == RSP || address.base == RBP)) {
        access->form = ACCESS_STACK;
        access->address = sum_of(address.base, access->writes ? -access->size : 0);
    } else if (instruction->mask_kind && instruction->lanes) {
        access->is_masked = !decoded->avx.broadcast.mode && access->size % instruction->lanes == 0 &&
                            (access->writes || reads_only_active_lanes(decoded));
    } else if (decoded->mnemonic == ZYDIS_MNEMONIC_POP && address.base == RSP) {
        access->address.constant += access->size;
    }
    if (decoded->attributes & ZYDIS_ATTRIB_HAS_LOCK || decoded->mnemonic == ZYDIS_MNEMONIC_XCHG)
        instruction->atomicity = ATOMIC_UPDATE;
}

static void describe_operands(const ZydisDecodedInstruction *decoded, const ZydisDecodedOperand *operands,
                              Instruction *instruction)
{
    uint64_t next = instruction->address + instruction->length;
    for (const ZydisDecodedOperand *operand = operands; operand < operands + decoded->operand_count;
         operand++) {
        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER) {
            RegisterSet used = register_set_of(x86_64_register(operand->reg.value));
            if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) {
                instruction->written |= used;
                if (is_among(operand->reg.value, ZYDIS_REGISTER_K0, ZYDIS_REGISTER_K7))
                    instruction->masks_written |= 1U << (operand->reg.value - ZYDIS_REGISTER_K0);
            }
            if (operand->actions != ZYDIS_OPERAND_ACTION_WRITE || operand->size < 32)
                instruction->read |= used;
        } else if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
            Sum address = address_of(decoded, operand, next);
            instruction->read |= sum_registers(&address);
            if (touches_memory(decoded, operand) && instruction->access_count < INSTRUCTION_MOST_ACCESSES)
                describe_access(decoded, operands, operand, address, instruction);
        }
    }
}

// A shift or a repetition by a count of zero leaves the flags as they were.
static bool may_keep_flags(const ZydisDecodedInstruction *decoded)
{
    ZydisInstructionCategory category = decoded->meta.category;
    if (category != ZYDIS_CATEGORY_SHIFT && category != ZYDIS_CATEGORY_ROTATE)
        return decoded->attributes & REPEATS;
    bool by_one = decoded->opcode == 0xd0 || decoded->opcode == 0xd1;
    return !by_one && !(decoded->raw.imm[0].value.u & (decoded->operand_width == 64 ? 63 : 31));
}

// What Zydis's operands leave out.
static void describe_hidden_registers(const ZydisDecodedInstruction *decoded,
                                      const ZydisDecodedOperand *operands, Instruction *instruction)
{
    const ZydisAccessedFlags *flags = decoded->cpu_flags;
    uint32_t changed = (flags->modified | flags->set_0 | flags->set_1 | flags->undefined) & ARITHMETIC_FLAGS;
    if (changed)
        instruction->written |= register_set_of(REGISTER_FLAGS);
    if (flags->tested & ARITHMETIC_FLAGS ||
        (changed && (changed != ARITHMETIC_FLAGS || may_keep_flags(decoded))))
        instruction->read |= register_set_of(REGISTER_FLAGS);

    if (decoded->meta.category == ZYDIS_CATEGORY_STRINGOP)
        for (unsigned i = 0; i < instruction->access_count; i++)
            instruction->written |= register_set_of(instruction->accesses[i].address.base);
    switch (decoded->mnemonic) {
    case ZYDIS_MNEMONIC_SYSCALL: // Linux's convention
        instruction->read |= 1 << RAX | 1 << RDI | 1 << RSI | 1 << RDX | 1 << R10 | 1 << R8 | 1 << R9 |
                             register_set_of(REGISTER_FLAGS);
        instruction->written |= 1 << RAX | 1 << RCX | 1 << R11;
        break;
    case ZYDIS_MNEMONIC_BSF: // a source of zero leaves the result as it was
    case ZYDIS_MNEMONIC_BSR:
        instruction->read |= register_set_of(x86_64_register(operands[0].reg.value));
        break;
    case ZYDIS_MNEMONIC_XLAT:
        instruction->read |= 1 << RAX;
        break;
    case ZYDIS_MNEMONIC_WRFSBASE:
    case ZYDIS_MNEMONIC_WRGSBASE:
        instruction->written |= register_set_of(REGISTER_FS) | register_set_of(REGISTER_GS);
        break;
    default:
        break;
    }
}

// The new value of the first operand, which is the whole register `target`. False if it is not a sum.
static bool find_sum(const ZydisDecodedInstruction *decoded, const ZydisDecodedOperand *operands,
                     Register target, uint64_t next, Sum *sum)
{
    const ZydisDecodedOperand *source = &operands[1];
    bool is_constant = source->type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
    int64_t constant = is_constant ? source->imm.value.s : 0;
    Register other = whole_register(source);
    *sum = sum_of(REGISTER_NONE, 0);
    switch (decoded->mnemonic) {
    case ZYDIS_MNEMONIC_LEA:
        *sum = address_of(decoded, source, next);
        return true;
    case ZYDIS_MNEMONIC_MOV:
        *sum = sum_of(other, constant);
        return is_constant || other != REGISTER_NONE;
    case ZYDIS_MNEMONIC_MOVSXD:
    case ZYDIS_MNEMONIC_CDQE:
        sum->index = other;
        sum->extension = EXTEND_SIGNED_32;
        return other != REGISTER_NONE;
    case ZYDIS_MNEMONIC_ADD:
        *sum = sum_of(target, constant);
        sum->index = other;
        return is_constant || other != REGISTER_NONE;
    case ZYDIS_MNEMONIC_SUB:
        if (is_constant)
            *sum = sum_of(target, -constant);
        return is_constant || other == target;
    case ZYDIS_MNEMONIC_XOR:
        return other == target;
    case ZYDIS_MNEMONIC_INC:
    case ZYDIS_MNEMONIC_DEC:
        *sum = sum_of(target, decoded->mnemonic == ZYDIS_MNEMONIC_INC ? 1 : -1);
        return true;
    case ZYDIS_MNEMONIC_SHL:
        sum->index = target;
        sum->shift = constant & (decoded->operand_width - 1);
        return is_constant;
    default:
        return false;
    }
}

static void describe_assignment(const ZydisDecodedInstruction *decoded, const ZydisDecodedOperand *operands,
                                Instruction *instruction)
{
    Register target = decoded->operand_count ? whole_register(operands) : REGISTER_NONE;
    Sum sum;
    if (target != REGISTER_NONE && decoded->operand_count > 1 &&
        find_sum(decoded, operands, target, instruction->address + instruction->length, &sum)) {
        sum.is_32_bit |= operands->size == 32;
        instruction->read &= ~register_set_of(target); // `xor eax, eax` reads nothing
        instruction_assign(instruction, target, sum);
        return;
    }
    int64_t size = decoded->operand_width / 8;
    ZydisInstructionCategory category = decoded->meta.category;
    if (category == ZYDIS_CATEGORY_PUSH)
        instruction_assign(instruction, RSP, sum_of(RSP, -size));
    else if (instruction->flow == FLOW_CALL || instruction->flow == FLOW_INDIRECT_CALL)
        instruction_assign(instruction, RSP, sum_of(RSP, -8));
    else if (instruction->flow == FLOW_RETURN)
        instruction_assign(instruction, RSP, sum_of(RSP, 8 + (int64_t)decoded->raw.imm[0].value.u));
    else if (category == ZYDIS_CATEGORY_POP && (target != RSP || !decoded->operand_count_visible))
        instruction_assign(instruction, RSP, sum_of(RSP, size));
    else if (decoded->mnemonic == ZYDIS_MNEMONIC_LEAVE)
        instruction_assign(instruction, RSP, sum_of(RBP, size));
}

void x86_64_describe(const ZydisDecodedInstruction *decoded, const ZydisDecodedOperand *operands,
                     uint64_t address, Instruction *instruction)
{
    *instruction = instruction_blank(address, decoded->length);
    Outline outline = x86_64_outline(decoded, address);
    instruction->flow = outline.flow;
    instruction->target = outline.target;
    describe_arithmetic(decoded, operands, instruction);
    describe_mask(decoded, operands, instruction);
    describe_operands(decoded, operands, instruction);
    describe_hidden_registers(decoded, operands, instruction);
    describe_assignment(decoded, operands, instruction);
}
