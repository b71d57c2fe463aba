#include "fuzz.h"

#include "symbols/jit_map.h"

// The map is read when half of it has been written, and again when it is whole.
void fuzz_one(const uint8_t *bytes, size_t size)
{
    g_autoptr(FileView) view = file_view_of_self();
    g_autoptr(JitMap) map = jit_map_new(view);
    const size_t sizes[] = { size / 2, size };
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
        fuzz_file(bytes, sizes[i]);
        jit_map_refresh(map);
        for (uint64_t address = 0xfc0; address < 0x1200; address += 0x10) {
            Symbol symbol;
            if (jit_map_find(map, address, &symbol))
                g_assert_true(*symbol.name && address - symbol.start < symbol.size);
        }
    }
}

void fuzz_make_seeds(void)
{
    fuzz_seed_text("1000 100 LazyCompile:*run app.js:1\n1040 20 inner\n0x0ff0 0x30 void Main.run(int[])\r\n");
}
