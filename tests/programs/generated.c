// generated [late]: runs x86-64 code that it generates, under two names in turn at one address, and names it
// in a perf map. With "late" it writes one name only as it ends. It prints the map's path.
#include "burn.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

// push %rbp; mov %rsp,%rbp; 1: dec %rdi; jnz 1b; pop %rbp; ret; and then padding
static const unsigned char countdown[32] = {
    0x55, 0x48, 0x89, 0xe5, 0x48, 0xff, 0xcf, 0x75, 0xfb, 0x5d, 0xc3
};

KEPT static void interpret(void *code, double ms)
{
    UNTIL_USED(ms)
    ((void (*)(long))code)(1000000);
}

static void name(const char *path, void *code, const char *text)
{
    FILE *map = fopen(path, "a");
    fprintf(map, "%lx %zx %s\n", (unsigned long)code, sizeof countdown, text);
    fclose(map);
}

int main(int argc, char **argv)
{
    char path[64];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    unlink(path);
    puts(path);
    void *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(code, countdown, sizeof countdown);
    if (argc > 1 && strcmp(argv[1], "late") == 0) {
        interpret(code, 400);
        name(path, code, "named late");
        return 0;
    }
    name(path, code, "first method");
    interpret(code, 400);
    name(path, code, "second method");
    interpret(code, 400);
    return 0;
}
