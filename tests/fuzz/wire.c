#include "fuzz.h"

#include "collect/job/wire.h"

#include <fcntl.h>

void fuzz_one(const uint8_t *bytes, size_t size)
{
    Wire wire = wire_over(open(fuzz_file(bytes, size), O_RDONLY | O_CLOEXEC), -1);
    size_t passed = 0;
    while (wire.in >= 0) {
        wire_move(&wire);
        for (WireMessage message; wire_next(&wire, &message); passed += message.size) {
            fuzz_use_text(message.kind);
            g_assert_nonnull(memmem(bytes, size, message.bytes, message.size));
            g_assert_true(wire_number(&message, 0) >= 0);
        }
    }
    g_assert_true(passed <= size);
    wire_clear(&wire);
}

void fuzz_make_seeds(void)
{
    fuzz_seed_text("Welcome\nsonde ready 0\nsonde time 4\n1234sonde output 3\nhi\nsonde status 1\n0");
}
