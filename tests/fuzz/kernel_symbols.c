#include "fuzz.h"

#include "symbols/kernel_symbols.h"

void fuzz_one(const uint8_t *bytes, size_t size)
{
    g_autoptr(KernelSymbols) symbols = kernel_symbols_new(fuzz_file(bytes, size));
    for (uint64_t address = UINT64_C(0xfffffffffffff000); address; address += 0x40) {
        Symbol symbol;
        const char *module;
        if (kernel_symbols_find(symbols, address, &symbol, &module)) {
            g_assert_true(*symbol.name && address - symbol.start < symbol.size);
            fuzz_use_text(module);
        }
    }
}

void fuzz_make_seeds(void)
{
    fuzz_seed_text("0000000000000000 A fixed_percpu_data\nfffffffffffff000 T _stext\n"
                   "fffffffffffff000 T startup_64\nfffffffffffff100 t __pfx_read\nfffffffffffff110 W read\n"
                   "fffffffffffff200 T _etext\nfffffffffffff300 D jiffies\n"
                   "fffffffffffff900 t ext4_sync\t[ext4]\nfffffffffffff800 t bpf_prog_1\t[bpf]\n");
}
