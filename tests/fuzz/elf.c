// Headers, symbol tables, PLT stubs, .eh_frame, Go's table, MiniDebugInfo and debug links.
#include "code_addresses.h"

void fuzz_one(const uint8_t *bytes, size_t size)
{
    g_autoptr(Binary) binary = binary_of_input(bytes, size);
    if (!binary)
        return;
    g_autoptr(GArray) addresses = code_addresses(binary);
    ARRAY_FOR_EACH(uint64_t, address, addresses) {
        Symbol symbol;
        uint64_t loaded;
        binary_address_of_offset(binary, *address, &loaded);
        if (!binary_find_symbol(binary, *address, &symbol))
            continue;
        g_assert_cmpuint(*address - symbol.start, <, symbol.size);
        fuzz_use_text(symbol.name);
        const volatile uint8_t *code = binary_code(binary, symbol.start, symbol.size);
        if (code)
            (void)code[symbol.size - 1];
    }
}

void fuzz_make_seeds(void)
{
    fuzz_seed_script("$ROOT/tests/fuzz/elf-seeds symbols");
}
