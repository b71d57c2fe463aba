#include "symbols/dwarf/context.h"

#include "base/common.h"

#define BUDGET_AT_LEAST (16 * MIB)
#define BUDGET_PER_BYTE 32

void dwarf_context_init(DwarfContext *context, const ElfFile *binary)
{
    *context = (DwarfContext){
        .binary_path = binary->path,
        .view = binary->view,
        .strings = g_string_chunk_new(16 * KIB),
        .plain_paths = g_hash_table_new(NULL, NULL),
        .budget = BUDGET_AT_LEAST,
    };
}

void dwarf_context_clear(DwarfContext *context)
{
    g_hash_table_unref(context->plain_paths);
    g_string_chunk_free(context->strings);
    g_free(context->problem);
}

const char *dwarf_context_keep(DwarfContext *context, const char *text)
{
    return text ? g_string_chunk_insert_const(context->strings, text) : NULL;
}

bool dwarf_context_complain(DwarfContext *context, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (!context->problem)
        context->problem = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return false;
}

bool dwarf_context_damaged(DwarfContext *context)
{
    return dwarf_context_complain(context,
                                  "Some of the debug information of %s is damaged or of an unknown kind, so "
                                  "lines and inlined functions may be missing.",
                                  context->binary_path);
}

void dwarf_context_allow(DwarfContext *context, uint64_t size)
{
    context->budget += BUDGET_PER_BYTE * size;
}

bool dwarf_context_spend(DwarfContext *context, uint64_t cost)
{
    bool affordable = cost <= context->budget;
    context->budget = affordable ? context->budget - cost : 0;
    return affordable || dwarf_context_complain(context,
                                                "The debug information of %s takes far more work than its "
                                                "size warrants, so some of it was not read.",
                                                context->binary_path);
}
