// The input is also its own .dwo, .dwp and dwz file.
#include "code_addresses.h"

#include "symbols/debug_info.h"

void fuzz_one(const uint8_t *bytes, size_t size)
{
    g_autoptr(Binary) binary = binary_of_input(bytes, size);
    if (!binary)
        return;
    g_autoptr(DebugInfo) info = debug_info_open(binary, NULL);
    g_autoptr(GArray) addresses = code_addresses(binary);
    ARRAY_FOR_EACH(uint64_t, address, addresses) {
        SourcePlace place;
        if (!debug_info_locate(info, *address, &place))
            continue;
        g_assert_true(place.level_count >= 1 && place.level_count <= SOURCE_LEVELS_MAX);
        for (size_t i = 0; i < place.level_count; i++) {
            fuzz_use_text(place.levels[i].function);
            fuzz_use_text(place.levels[i].declared_file);
            fuzz_use_text(place.levels[i].file);
        }
    }
    fuzz_use_text(debug_info_problem(info));
}

void fuzz_make_seeds(void)
{
    fuzz_seed_script("$ROOT/tests/fuzz/elf-seeds dwarf");
}
