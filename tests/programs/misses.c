// Ways to use memory whose misses can be worked out by hand. `misses MODE [ROUNDS]`.
// The tests find the lines by the comments at their ends.
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define APART __attribute__((noinline))

enum { SIDE = 4000, ROWS = 3000, NODES = 1 << 18, FEW = 128, WORDS = 1 << 18 };

static long rounds;
static volatile long sink;

// With no rounds given, it goes on until there are samples enough.
static int goes_on(long round)
{
    return rounds ? round < rounds : clock() < CLOCKS_PER_SEC * 4 / 10;
}

APART static long by_column(long (*grid)[SIDE])
{
    long total = 0;
    for (int column = 0; column < SIDE / 8; column++)
        for (int row = 0; row < ROWS; row++)
            total += grid[row][column]; // down a column
    return total;
}

APART static long by_row(long (*grid)[SIDE])
{
    long total = 0;
    for (int row = 0; row < ROWS; row++)
#pragma GCC unroll 80
        for (int column = 0; column < SIDE; column++)
            total += grid[row][column]; // along a row
    return total;
}

APART static void *checked_malloc(size_t size)
{
    void *block = malloc(size);
    if (!block)
        abort();
    return block;
}

static void walk_grid(long (*walk)(long (*)[SIDE]), int advice)
{
    long(*grid)[SIDE] = checked_malloc(ROWS * sizeof *grid); // the grid
    madvise((void *)((size_t)grid & -(size_t)getpagesize()), ROWS * sizeof *grid, advice);
    for (int row = 0; row < ROWS; row++)
        memset(grid[row], 1, (walk == by_row ? SIDE : SIDE / 8) * sizeof(long));
    for (long round = 0; goes_on(round); round++) {
        grid[0][0]++;
        sink = walk(grid);
    }
    free(grid);
}

typedef struct Node {
    struct Node *next;
    long padding[6];
} Node;

APART static Node *chase(Node *node, long steps)
{
    while (steps--)
        node = node->next; // along the list
    return node;
}

// The links are those of a random number generator whose period is the count.
static Node *make_list(long count)
{
    static Node *nodes[NODES];
    for (long i = 0; i < count; i++)
        nodes[i] = malloc(sizeof(Node)); // a node
    for (long i = 0; i < count; i++)
        nodes[i]->next = nodes[(i * 100005 + 7) % count];
    return nodes[0];
}

static void walk_list(Node *node)
{
    for (long round = 0; goes_on(round); round++)
        sink = (long)(node = chase(node, NODES));
}

// For a twentieth of a second, so that each object has the same share.
APART static void *scatter(long *words)
{
    unsigned long state = 1, total = 0;
    for (clock_t end = clock() + CLOCKS_PER_SEC / 20; clock() < end;)
        for (int i = 0; i < 50000; i++) {
            state = state * 6364136223846793005 + 1442695040888963407;
            total += ((volatile long *)words)[(state + total) >> 46]++;
        }
    return words;
}

long table[WORDS];

static void *scatter_on_stack(void *unused)
{
    long words[WORDS];
    scatter(memset(words, 0, sizeof words));
    return unused;
}

static void visit_objects(void)
{
    scatter(table);
    pthread_t thread;
    pthread_create(&thread, NULL, scatter_on_stack, NULL);
    pthread_join(thread, NULL);
    // Each of these is likely to take the place of the one before.
    free(scatter(calloc(WORDS, sizeof(long)))); // the first block
    long *second = calloc(WORDS, sizeof(long)); // the second block
    if (fork() == 0)
        _exit(!scatter(second));
    wait(NULL);
    free(second);
    munmap(scatter(mmap(NULL, sizeof table, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)),
           sizeof table);
    FILE *file = fopen("words.bin", "w+");
    if (file && ftruncate(fileno(file), sizeof table) == 0)
        scatter(mmap(NULL, sizeof table, PROT_READ | PROT_WRITE, MAP_PRIVATE, fileno(file), 0));
}

typedef struct {
    long key, rest[15];
} Record;

APART static long sum_keys(const Record *records, long count)
{
    long total = 0;
    for (long i = 0; i < count; i++)
        total += records[i].key; // one field
    return total;
}

static void walk_records(void)
{
    static Record records[NODES];
    for (long round = 0; goes_on(round); round++) {
        records[round % NODES].key++;
        sink = sum_keys(records, NODES);
    }
}

// Its stride is that of a column, but it stays in L1.
APART static long small_column(long (*grid)[72])
{
    long total = 0;
    for (int turn = 0; turn < 20000; turn++)
        for (int row = 0; row < 32; row++)
            total += ((volatile long *)grid[row])[turn % 8];
    return total;
}

static void stay_in_l1(void)
{
    static long grid[32][72];
    Node *node = make_list(FEW);
    for (long round = 0; goes_on(round); round++) {
        sink = small_column(grid);
        sink = (long)(node = chase(node, NODES));
    }
}

_Alignas(128) _Atomic long counters[32];

static void *count(void *counter)
{
    for (long round = 0; goes_on(round); round++)
        for (int i = 0; i < 100000; i++)
            atomic_fetch_add((_Atomic long *)counter, 1); // the count
    return NULL;
}

static void count_in_two_threads(int distance)
{
    cpu_set_t allowed, one;
    sched_getaffinity(0, sizeof allowed, &allowed);
    pthread_t threads[2];
    for (int i = 0, cpu = 0; i < 2; i++, cpu++) {
        while (cpu < CPU_SETSIZE && !CPU_ISSET(cpu, &allowed))
            cpu++;
        CPU_ZERO(&one);
        CPU_SET(cpu, &one);
        pthread_create(&threads[i], NULL, count, &counters[i * distance]);
        pthread_setaffinity_np(threads[i], sizeof one, &one);
    }
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
}

int main(int count, char **words)
{
    const char *mode = count > 1 ? words[1] : "";
    rounds = count > 2 ? strtol(words[2], NULL, 10) : 0;
    if (!strcmp(mode, "column") || !strcmp(mode, "row"))
        walk_grid(*mode == 'c' ? by_column : by_row, MADV_NOHUGEPAGE);
    else if (!strcmp(mode, "huge"))
        walk_grid(by_column, MADV_HUGEPAGE);
    else if (!strcmp(mode, "list"))
        walk_list(make_list(NODES));
    else if (!strcmp(mode, "records"))
        walk_records();
    else if (!strcmp(mode, "small"))
        stay_in_l1();
    else if (!strcmp(mode, "objects"))
        visit_objects();
    else if (!strcmp(mode, "false") || !strcmp(mode, "true") || !strcmp(mode, "padded"))
        count_in_two_threads(*mode == 'f' ? 1 : *mode == 't' ? 0 : 16);
    else
        return 2;
    return 0;
}
