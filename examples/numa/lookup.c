// Follows a chain through a table, as a cache or an index does: lookup [MIB [MILLIONS_OF_STEPS]]
// Each step waits for memory, so the time is the distance to the table.
#include <stdio.h>
#include <stdlib.h>

typedef struct Entry {
    struct Entry *next;
    char value[56];
} Entry;

// Sattolo's shuffle leaves one cycle through all the entries.
static void link_at_random(Entry *table, long count)
{
    for (long i = 0; i < count; i++)
        table[i].next = &table[i];
    for (long i = count - 1; i > 0; i--) {
        Entry *other = &table[lrand48() % i], *next = other->next;
        other->next = table[i].next;
        table[i].next = next;
    }
}

__attribute__((noinline)) static const Entry *follow(const Entry *entry, long steps)
{
    while (steps--)
        entry = entry->next;
    return entry;
}

int main(int count, char **words)
{
    long mib = count > 1 ? strtol(words[1], NULL, 10) : 1024;
    long millions = count > 2 ? strtol(words[2], NULL, 10) : 50;
    Entry *table = mib > 0 && millions >= 0 ? calloc((size_t)mib, 1 << 20) : NULL;
    if (!table) {
        fputs("usage: lookup [MIB [MILLIONS_OF_STEPS]], with a table that fits the memory\n", stderr);
        return 2;
    }
    link_at_random(table, (mib << 20) / (long)sizeof *table);
    printf("ended at entry %td\n", follow(table, millions * 1000000) - table);
    free(table);
    return 0;
}
