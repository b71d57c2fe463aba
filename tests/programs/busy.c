// busy MODE ROUNDS: a fixed amount of work, so that a slow emulator gives no fewer samples.
//
//   paths    three parts under `heavy` to one under `light`, all of it in `mix`, which is inlined in `work`
//   ticks    the same, and it prints a dot for each round
//   clock    reads the time, which the vDSO serves
//   kernel   reads /dev/zero
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define KEPT __attribute__((noinline))

static volatile uint64_t sink;

static inline __attribute__((always_inline)) uint64_t mix(uint64_t value, long steps)
{
    while (steps--)                                  // hot
        value = (value ^ (value >> 7)) * 0x9e3779b1; // hot
    return value;
}

KEPT static void work(long steps)
{
    sink = mix(sink | 1, steps);
}

// The store after each call keeps it from becoming a jump.
KEPT static void heavy(long steps)
{
    work(3 * steps);
    sink++;
}

KEPT static void light(long steps)
{
    work(steps);
    sink++;
}

KEPT static void read_clock(void)
{
    struct timespec now;
    for (int i = 0; i < 50000; i++)
        clock_gettime(CLOCK_MONOTONIC, &now);
}

KEPT static void read_zeros(void)
{
    static char buffer[1 << 20];
    int fd = open("/dev/zero", O_RDONLY);
    for (int i = 0; i < 10; i++)
        sink += (uint64_t)read(fd, buffer, sizeof buffer);
    close(fd);
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    for (long round = strtol(argv[2], NULL, 10); round > 0; round--) {
        if (strcmp(argv[1], "clock") == 0) {
            read_clock();
        } else if (strcmp(argv[1], "kernel") == 0) {
            read_zeros();
        } else {
            // Rounds differ in length, so that they cannot keep step with the sampling.
            long steps = 1000000 + round % 7 * 100000;
            heavy(steps);
            light(steps);
            if (strcmp(argv[1], "ticks") == 0)
                sink += (uint64_t)write(STDOUT_FILENO, ".", 1);
        }
    }
    return 0;
}
