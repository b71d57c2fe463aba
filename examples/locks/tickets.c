// Four threads share out small jobs by drawing numbers from one counter. A mutex guards it or, with -DATOMIC,
// nothing needs to.
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

enum { THREADS = 4, JOBS = 5000000, ROUNDS = 40 };

#ifdef ATOMIC
static atomic_uint next_ticket;

static unsigned draw_ticket(void)
{
    return atomic_fetch_add_explicit(&next_ticket, 1, memory_order_relaxed);
}
#else
static pthread_mutex_t ticket_lock = PTHREAD_MUTEX_INITIALIZER;
static unsigned next_ticket;

static unsigned draw_ticket(void)
{
    pthread_mutex_lock(&ticket_lock);
    unsigned ticket = next_ticket++;
    pthread_mutex_unlock(&ticket_lock);
    return ticket;
}
#endif

static unsigned scramble(unsigned number)
{
    for (int round = 0; round < ROUNDS; round++)
        number = (number ^ number >> 15) * 0x2c1b3c6d;
    return number;
}

static void *work(void *result)
{
    unsigned sum = 0;
    for (unsigned ticket; (ticket = draw_ticket()) < JOBS;)
        sum += scramble(ticket);
    *(unsigned *)result = sum;
    return NULL;
}

int main(void)
{
    pthread_t threads[THREADS];
    unsigned sums[THREADS], total = 0;
    for (int i = 0; i < THREADS; i++)
        if (pthread_create(&threads[i], NULL, work, &sums[i]) != 0)
            return 1;
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        total += sums[i];
    }
    printf("checksum %u\n", total);
    return 0;
}
