// Two processes on one CPU pass a byte back and forth, and print their CPU time a switch, in nanoseconds.
#define _GNU_SOURCE
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static void pass(int from, int to, long rounds)
{
    for (char byte; rounds--;)
        if (read(from, &byte, 1) != 1 || write(to, &byte, 1) != 1)
            exit(1);
}

static void add_usage(int whose, double *cpu_ns, long *switches)
{
    struct rusage usage;
    getrusage(whose, &usage);
    *cpu_ns += (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1e9 +
               (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * 1e3;
    *switches += usage.ru_nvcsw + usage.ru_nivcsw;
}

int main(int count, char **words)
{
    cpu_set_t here;
    CPU_ZERO(&here);
    CPU_SET(sched_getcpu(), &here);
    int there[2], back[2];
    if (count != 2 || sched_setaffinity(0, sizeof here, &here) != 0 || pipe(there) != 0 || pipe(back) != 0 ||
        write(back[1], "x", 1) != 1)
        return 2;
    long rounds = strtol(words[1], NULL, 10), switches = 0;
    if (fork() == 0) {
        pass(there[0], back[1], rounds);
        return 0;
    }
    pass(back[0], there[1], rounds);
    wait(NULL);

    double cpu_ns = 0;
    add_usage(RUSAGE_SELF, &cpu_ns, &switches);
    add_usage(RUSAGE_CHILDREN, &cpu_ns, &switches);
    printf("%f %ld\n", cpu_ns / (double)switches, switches);
    return 0;
}
