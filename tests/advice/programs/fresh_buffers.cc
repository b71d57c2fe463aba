#include "twin.h"

#include <sys/mman.h>

constexpr size_t size = 1 << 20;

int main(int count, char **)
{
    char *buffer = nullptr;
    FOR_SECONDS(0.4) {
        if (!buffer || count == 1) {
            munmap(buffer, buffer ? size : 0);
            buffer = static_cast<char *>(
                mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
        }
        for (size_t at = 0; at < size; at += 4096) {
            buffer[at] = 1; // FAULT
            work(100);
        }
    }
}
