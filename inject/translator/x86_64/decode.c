#include "inject/translator/x86_64/assemble.h"

#include "inject/translator/memory.h"
#include "isa/x86_64.h"

#include <Zydis/Zydis.h>
#include <cpuid.h>

enum { TRAMPOLINE_STEPS_MAX = 6, PAGE_BYTES = 4096 };

static ZydisDecoder decoder;

// A shadow stack would refuse the first return that the translator left to native code.
static bool machine_is_fit(void)
{
    unsigned a, b, c = 0, d;
    __cpuid(1, a, b, c, d);
    uint64_t shadow_stack = 0;
    __asm__ volatile("rdsspq %0" : "+r"(shadow_stack));
    return c & bit_OSXSAVE && !shadow_stack;
}

bool backend_start(void)
{
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    return machine_is_fit() && tables_map();
}

static bool uses_gs(const ZydisDecodedInstruction *decoded, const ZydisDecodedOperand *operands)
{
    return decoded->attributes & ZYDIS_ATTRIB_HAS_SEGMENT_GS ||
           decoded->mnemonic == ZYDIS_MNEMONIC_RDGSBASE || decoded->mnemonic == ZYDIS_MNEMONIC_WRGSBASE ||
           decoded->mnemonic == ZYDIS_MNEMONIC_LGS ||
           (decoded->operand_count && operands->type == ZYDIS_OPERAND_TYPE_REGISTER &&
            operands->reg.value == ZYDIS_REGISTER_GS);
}

// Far branches and the 32-bit system calls are left to native code.
static bool only_raises_signal(ZydisMnemonic mnemonic)
{
    return mnemonic == ZYDIS_MNEMONIC_UD0 || mnemonic == ZYDIS_MNEMONIC_UD1 ||
           mnemonic == ZYDIS_MNEMONIC_UD2 || mnemonic == ZYDIS_MNEMONIC_HLT ||
           mnemonic == ZYDIS_MNEMONIC_INT3 || mnemonic == ZYDIS_MNEMONIC_INT1;
}

static bool extends_base(const ZydisDecodedInstruction *decoded)
{
    switch (decoded->encoding) {
    case ZYDIS_INSTRUCTION_ENCODING_XOP:
        return !decoded->raw.xop.B;
    case ZYDIS_INSTRUCTION_ENCODING_VEX:
        return !decoded->raw.vex.B;
    case ZYDIS_INSTRUCTION_ENCODING_EVEX:
        return !decoded->raw.evex.B;
    default:
        return decoded->attributes & ZYDIS_ATTRIB_HAS_REX && decoded->raw.rex.B;
    }
}

static void find_indices(const ZydisDecodedInstruction *decoded, const ZydisDecodedOperand *operands,
                         MachineStep *step)
{
    for (const ZydisDecodedOperand *operand = operands; operand < operands + decoded->operand_count;
         operand++) {
        if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY || operand->mem.type != ZYDIS_MEMOP_TYPE_VSIB)
            continue;
        step->indices.vector = (operand->mem.index - ZYDIS_REGISTER_XMM0) % 32;
        step->indices.bytes = decoded->opcode & 1 ? 8 : 4;
        step->indices.is_evex = decoded->encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX;
    }
}

bool backend_decode(uint64_t pc, size_t available, Step *step)
{
    ZydisDecoderContext context;
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    if (ZYAN_FAILED(
            ZydisDecoderDecodeInstruction(&decoder, &context, (const void *)pc, available, &decoded)) ||
        ZYAN_FAILED(
            ZydisDecoderDecodeOperands(&decoder, &context, &decoded, operands, decoded.operand_count)))
        return false;
    x86_64_describe(&decoded, operands, pc, &step->instruction);
    bool is_relative = decoded.attributes & ZYDIS_ATTRIB_HAS_MODRM && decoded.raw.modrm.mod == 0 &&
                       decoded.raw.modrm.rm == RBP;
    step->machine = (MachineStep){
        .opcode = decoded.opcode,
        .modrm_offset = is_relative ? decoded.raw.modrm.offset : 0,
        .extends_base = extends_base(&decoded),
        .target = decoded.operand_count && operands->type == ZYDIS_OPERAND_TYPE_REGISTER
                      ? x86_64_register(operands->reg.value)
                      : REGISTER_NONE,
        .popped = (uint16_t)decoded.raw.imm[0].value.u,
    };
    find_indices(&decoded, operands, &step->machine);
    return !uses_gs(&decoded, operands) && !(is_relative && decoded.address_width != 64) &&
           (step->instruction.flow != FLOW_TRAP || only_raises_signal(decoded.mnemonic));
}

static bool is_end_branch(const Instruction *instruction)
{
    return instruction->length == 4 && *(const Unaligned32 *)instruction->address == 0xfa1e0ff3;
}

static bool find_target(const Step *step, const RegisterFile *registers, uint64_t *target)
{
    const Instruction *instruction = &step->instruction;
    if (instruction->flow == FLOW_JUMP)
        *target = instruction->target;
    else if (step->machine.target != REGISTER_NONE)
        *target = registers->values[step->machine.target];
    else if (access_address(instruction->accesses, registers, target) && memory_is_readable(*target, 8))
        *target = *(const Unaligned64 *)*target;
    else
        return false;
    return true;
}

bool backend_follow_trampoline(Thread *thread)
{
    RegisterFile registers = { .known = UINT16_MAX };
    memory_copy(registers.values, thread->registers, REGISTER_FLAGS * sizeof(uint64_t));
    uint64_t pc = thread->pc;
    Step step;
    const Instruction *instruction = &step.instruction;
    for (int i = 0; i < TRAMPOLINE_STEPS_MAX && memory_is_readable(pc, 1); i++, pc += instruction->length) {
        bool is_whole = memory_is_readable(pc, INSTRUCTION_MOST_BYTES);
        if (!backend_decode(pc, is_whole ? INSTRUCTION_MOST_BYTES : PAGE_BYTES - pc % PAGE_BYTES, &step))
            return false;
        if (instruction->flow == FLOW_JUMP || instruction->flow == FLOW_INDIRECT_JUMP) {
            if (!find_target(&step, &registers, &pc))
                return false;
            memory_copy(thread->registers, registers.values, REGISTER_FLAGS * sizeof(uint64_t));
            thread->pc = pc;
            return true;
        }
        bool only_loads = instruction->flow == FLOW_NEXT && instruction->assigned != REGISTER_NONE &&
                          !instruction->access_count &&
                          instruction->written == register_set_of(instruction->assigned);
        if (only_loads
                ? !sum_evaluate(&instruction->value, &registers, &registers.values[instruction->assigned])
                : !is_end_branch(instruction))
            return false;
    }
    return false;
}
