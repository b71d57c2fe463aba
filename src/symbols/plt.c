#include "symbols/plt.h"

#include "base/common.h"
#include "symbols/symbol_table.h"

#define X86_ENDBR64 UINT32_C(0xfa1e0ff3)
#define X86_JUMP_THROUGH_SLOT 0x25ff
#define X86_MOVE_TO_R11D 0xbb41
#define X86_BND_PREFIX 0xf2
#define X86_PUSH 0x68

#define ARM_BTI_C UINT32_C(0xd503245f)

enum { RELOCATIONS_MAX = 1 << 20 };

static uint32_t word_at(const ElfSection *section, uint64_t offset)
{
    Cursor word = bytes_from(section->bytes, offset);
    return cursor_u32(&word);
}

static bool skip_if(Cursor *code, uint32_t opcode, size_t size)
{
    Cursor after = *code;
    if (cursor_uint(&after, size) != opcode)
        return false;
    *code = after;
    return true;
}

static uint64_t x86_stub_size(const ElfSection *plt)
{
    if (plt->header.sh_entsize == 8 || plt->header.sh_entsize == 16)
        return plt->header.sh_entsize;
    bool jumps_at_8 = (uint16_t)word_at(plt, 8) == X86_JUMP_THROUGH_SLOT;
    return (uint16_t)word_at(plt, 0) == X86_JUMP_THROUGH_SLOT && jumps_at_8 ? 8 : 16;
}

// Each decoder sets the stub's bounds and returns the address of its slot, or 0.
static uint64_t decode_x86(const ElfFile *file, const ElfSection *plt, uint64_t offset, PltStub *stub)
{
    stub->size = x86_stub_size(plt);
    offset -= offset % stub->size;
    stub->start = plt->header.sh_addr + offset;

    Cursor code = bytes_from(plt->bytes, offset);
    skip_if(&code, X86_ENDBR64, 4);
    if (skip_if(&code, X86_MOVE_TO_R11D, 2))
        cursor_u32(&code);
    skip_if(&code, X86_BND_PREFIX, 1);
    if (skip_if(&code, X86_JUMP_THROUGH_SLOT, 2)) {
        int32_t distance = (int32_t)cursor_u32(&code);
        return plt->header.sh_addr + (uint64_t)(code.at - plt->bytes.at) + (uint64_t)distance;
    }
    // Beside a .plt.sec, the stubs of .plt only push the index of their relocation.
    const ElfSection *relocations = elf_file_section(file, ".rela.plt");
    if (!relocations || !skip_if(&code, X86_PUSH, 1))
        return 0;
    Cursor relocation = bytes_from(relocations->bytes, cursor_u32(&code) * sizeof(Elf64_Rela));
    return cursor_u64(&relocation);
}

static bool is_adrp_x16(uint32_t instruction)
{
    return (instruction & 0x9f00001f) == 0x90000010;
}

static bool arm_stub_starts_at(const ElfSection *plt, uint64_t offset)
{
    uint32_t instruction = word_at(plt, offset);
    return instruction == ARM_BTI_C || (is_adrp_x16(instruction) && word_at(plt, offset - 4) != ARM_BTI_C);
}

// A stub is [bti c] adrp x16; ldr x17, [x16, N]; and so on, for 16 or 24 bytes.
static uint64_t decode_arm(const ElfSection *plt, uint64_t offset, PltStub *stub)
{
    enum { STUB_MAX = 32 };
    uint64_t start = offset & ~UINT64_C(3);
    while (start && offset - start < STUB_MAX && !arm_stub_starts_at(plt, start))
        start -= 4;
    uint64_t end = (offset & ~UINT64_C(3)) + 4;
    while (end < plt->header.sh_size && end - start < STUB_MAX && !arm_stub_starts_at(plt, end))
        end += 4;
    stub->start = plt->header.sh_addr + start;
    stub->size = end - start;

    uint64_t at = word_at(plt, start) == ARM_BTI_C ? start + 4 : start;
    uint32_t adrp = word_at(plt, at);
    uint32_t load = word_at(plt, at + 4);
    if (!is_adrp_x16(adrp) || (load & 0xffc003ff) != 0xf9400211)
        return 0;
    uint64_t pages = (adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3);
    uint64_t sign = 1 << 20;
    uint64_t page = ((plt->header.sh_addr + at) >> 12) + (pages ^ sign) - sign;
    return (page << 12) + (uint64_t)(load >> 10 & 0xfff) * 8;
}

// Backwards, since those that name a symbol follow the many that do not.
static bool find_relocation(const ElfSection *section, uint64_t slot, Elf64_Rela *relocation)
{
    size_t count = cursor_left(&section->bytes) / sizeof *relocation;
    for (size_t i = count; i > 0 && count - i < RELOCATIONS_MAX; i--) {
        memcpy(relocation, section->bytes.at + (i - 1) * sizeof *relocation, sizeof *relocation);
        if (relocation->r_offset == slot)
            return true;
    }
    return false;
}

static void find_target(const ElfFile *file, uint64_t slot, PltStub *stub)
{
    static const char *const names[] = { ".rela.plt", ".rela.iplt", ".rela.dyn" };
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        const ElfSection *section = elf_file_section(file, names[i]);
        Elf64_Rela relocation;
        if (!section || !find_relocation(section, slot, &relocation))
            continue;
        const ElfSection *symbols = elf_file_section_at(file, section->header.sh_link);
        uint32_t index = ELF64_R_SYM(relocation.r_info);
        if (!index)
            stub->resolver = (uint64_t)relocation.r_addend;
        else if (symbols)
            stub->target = symbol_section_name_at(file, symbols, index);
        return;
    }
}

bool plt_find_stub(const ElfFile *file, uint64_t address, PltStub *stub)
{
    bool is_x86 = file->header.e_machine == EM_X86_64;
    if (!elf_file_is_64_bit(file) || (!is_x86 && file->header.e_machine != EM_AARCH64))
        return false;
    ARRAY_FOR_EACH(ElfSection, section, file->sections) {
        uint64_t offset = address - section->header.sh_addr;
        if (offset >= cursor_left(&section->bytes) ||
            !(g_str_has_prefix(section->name, ".plt") || g_str_equal(section->name, ".iplt")))
            continue;
        *stub = (PltStub){ .target = "" };
        uint64_t slot = is_x86 ? decode_x86(file, section, offset, stub) : decode_arm(section, offset, stub);
        if (slot)
            find_target(file, slot, stub);
        return true;
    }
    return false;
}
