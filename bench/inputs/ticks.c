// ticks SECONDS: wakes every 10 ms and does nothing else. No tool that counts so often can cost less.
#include <stdlib.h>
#include <unistd.h>

int main(int count, char **words)
{
    for (long ticks = count > 1 ? (long)(100 * strtod(words[1], NULL)) : 0; ticks > 0; ticks--)
        usleep(10000);
    return 0;
}
