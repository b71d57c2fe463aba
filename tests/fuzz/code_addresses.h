// Addresses spread over the code of an ELF file, for a fuzz target to look up.
#pragma once

#include "fuzz.h"
#include "symbols/binary.h"

#include <fcntl.h>

static inline Binary *binary_of_input(const uint8_t *bytes, size_t size)
{
    g_autoptr(FileView) view = file_view_of_self();
    return binary_open(open(fuzz_file(bytes, size), O_RDONLY | O_CLOEXEC), "input", view, NULL);
}

static inline GArray *code_addresses(const Binary *binary)
{
    enum { PER_SECTION = 16, ADDRESSES_MAX = 4 * PER_SECTION };
    GArray *addresses = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    ARRAY_FOR_EACH(ElfSection, section, binary_file(binary)->sections) {
        if (!(section->header.sh_flags & SHF_EXECINSTR) || addresses->len >= ADDRESSES_MAX)
            continue;
        for (uint64_t i = 0; i <= PER_SECTION; i++) {
            uint64_t address = section->header.sh_addr + section->header.sh_size * i / PER_SECTION;
            g_array_append_val(addresses, address);
        }
    }
    return addresses;
}
