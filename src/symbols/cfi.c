#include "symbols/cfi.h"

#include <dwarf.h>
#include <stdlib.h>

// The dynamic loader's entry has no unwind table, and neither has that of some C libraries.
enum { ENTRY_CODE_BYTES = 128 };

struct Cfi {
    Binary *binary;
    Dwarf_CFI *eh_frame;
    bool debug_frame_sought;
    Elf *debug_elf;
    Dwarf *dwarf;      // owns .debug_frame
    GHashTable *rules; // of GBytes: a large program has only a few hundred that differ
    GPtrArray *kept;   // what the rules' expressions point into
};

static const UnwindRule root_rule = { .is_root = true };

Cfi *cfi_new(Binary *binary)
{
    Cfi *cfi = g_new0(Cfi, 1);
    cfi->binary = binary;
    cfi->eh_frame = dwarf_getcfi_elf(binary_elf(binary));
    cfi->rules = g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    cfi->kept = g_ptr_array_new_with_free_func(g_free);
    return cfi;
}

void cfi_free(Cfi *cfi)
{
    g_ptr_array_unref(cfi->kept);
    g_hash_table_unref(cfi->rules);
    dwarf_end(cfi->dwarf);
    elf_end(cfi->debug_elf);
    dwarf_cfi_end(cfi->eh_frame);
    g_free(cfi);
}

static bool has_debug_frame(const ElfFile *file)
{
    return file && (elf_file_section(file, ".debug_frame") || elf_file_section(file, ".zdebug_frame"));
}

// Opened late and seldom, as libdw inflates every debug section to get at this one.
static Dwarf_CFI *debug_frame_of(Cfi *cfi)
{
    if (!cfi->debug_frame_sought) {
        cfi->debug_frame_sought = true;
        const ElfFile *file = binary_file(cfi->binary);
        if (!has_debug_frame(file))
            file = binary_debug_file(cfi->binary, NULL);
        cfi->debug_elf = has_debug_frame(file) ? elf_file_begin(file) : NULL;
        cfi->dwarf = cfi->debug_elf ? dwarf_begin_elf(cfi->debug_elf, DWARF_C_READ, NULL) : NULL;
    }
    return dwarf_getcfi(cfi->dwarf);
}

static Expression keep_expression(Cfi *cfi, const Dwarf_Op *ops, size_t count, UnwindRule *rule)
{
    Dwarf_Op *copy = g_new(Dwarf_Op, count);
    g_ptr_array_add(cfi->kept, memcpy(copy, ops, count * sizeof *ops));
    rule->has_expressions = true;
    return (Expression){ copy, count };
}

static bool read_frame_address(Cfi *cfi, Dwarf_Frame *frame, UnwindRule *rule)
{
    Dwarf_Op *ops;
    size_t count;
    if (dwarf_frame_cfa(frame, &ops, &count) != 0 || !count)
        return false;
    if (count == 1 && ops->atom == DW_OP_bregx && ops->number < REGISTER_COUNT)
        rule->frame_address = (Recovery){ (uint32_t)ops->number, (int32_t)ops->number2 };
    else
        rule->frame_address.expression = keep_expression(cfi, ops, count, rule);
    return true;
}

static bool read_recovery(Cfi *cfi, Dwarf_Frame *frame, uint32_t number, UnwindRule *rule)
{
    Dwarf_Op simple[3], *ops;
    size_t count;
    if (dwarf_frame_register(frame, (int)number, simple, &ops, &count) != 0)
        return false;
    // Any other register that is "undefined" is taken to be unchanged: libdw's defaults say that of rbx.
    if (!count) {
        rule->is_root |= ops && number == rule->return_register;
        return true;
    }

    Recovery recovery = { .number = number };
    bool is_from_frame = ops == simple && ops->atom == DW_OP_call_frame_cfa;
    bool is_value = ops[count - 1].atom == DW_OP_stack_value;
    if (is_from_frame && is_value && count == 2)
        return true; // the stack pointer, which becomes the frame address in any case
    if (is_from_frame && !is_value)
        recovery.offset = count > 1 ? (int32_t)ops[1].number : 0;
    else
        recovery.expression = keep_expression(cfi, ops, count, rule);
    rule->recoveries[rule->recovery_count++] = recovery;
    return true;
}

static const UnwindRule *intern_rule(Cfi *cfi, const UnwindRule *rule)
{
    size_t size = sizeof *rule + rule->recovery_count * sizeof *rule->recoveries;
    g_autoptr(GBytes) wanted = g_bytes_new_static(rule, size);
    GBytes *known = g_hash_table_lookup(cfi->rules, wanted);
    if (!known)
        g_hash_table_add(cfi->rules, known = g_bytes_new(rule, size));
    return g_bytes_get_data(known, NULL);
}

static const UnwindRule *rule_of_frame(Cfi *cfi, Dwarf_Frame *frame)
{
    g_autofree UnwindRule *rule = g_malloc0(sizeof *rule + REGISTER_COUNT * sizeof *rule->recoveries);
    int return_register = dwarf_frame_info(frame, NULL, NULL, &rule->is_signal);
    if (return_register < 0 || return_register >= REGISTER_COUNT || !read_frame_address(cfi, frame, rule))
        return NULL;
    rule->return_register = (uint8_t)return_register;

    // Older AArch64 kernels describe their signal frame as a frame record, which leaves out the function that
    // was interrupted. unwind_guess() knows the frame's layout.
    bool is_x86 = binary_file(cfi->binary)->header.e_machine == EM_X86_64;
    if (rule->is_signal && !is_x86)
        return NULL;

    // Past x86-64's return address come its vector registers.
    for (uint32_t number = 0; number <= (is_x86 ? X86_RETURN : ARM_SP); number++)
        if (!read_recovery(cfi, frame, number, rule))
            return NULL;
    return intern_rule(cfi, rule);
}

// An entry that has a table says for itself that it is the root, and what follows it is something else.
static bool is_entry_code(Cfi *cfi, uint64_t address)
{
    uint64_t entry = binary_file(cfi->binary)->header.e_entry;
    if (!entry || address - entry >= ENTRY_CODE_BYTES)
        return false;
    Dwarf_Frame *frame = NULL;
    bool has_table = dwarf_cfi_addrframe(cfi->eh_frame, entry, &frame) == 0;
    free(frame);
    return !has_table;
}

const UnwindRule *cfi_find_rule(Cfi *cfi, uint64_t address)
{
    if (!elf_file_is_intact(binary_file(cfi->binary)))
        return NULL;
    Dwarf_Frame *frame;
    if (dwarf_cfi_addrframe(cfi->eh_frame, address, &frame) != 0 &&
        dwarf_cfi_addrframe(debug_frame_of(cfi), address, &frame) != 0) {
        return is_entry_code(cfi, address) ? &root_rule : NULL;
    }
    const UnwindRule *rule = rule_of_frame(cfi, frame);
    free(frame);
    return rule;
}
