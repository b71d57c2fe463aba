#include "twin.h"

#include <sys/mman.h>
#include <unistd.h>

int main(int count, char **words)
{
    static char text[1 << 16];
    size_t piece = count > 1 ? sizeof text : 16;
    int file = memfd_create("log", 0);
    FOR_SECONDS(BRIEFLY) {
        work(100000);
        for (size_t at = 0; at < sizeof text; at += piece)
            KEEP(pwrite(file, text + at, piece, (off_t)at)); // FAULT
    }
    return !words;
}
