// The first thread ends the program while the others wait for the critical section and the lock that it
// holds.
#include <omp.h>
#include <stdatomic.h>
#include <unistd.h>

int main(void)
{
    omp_lock_t lock;
    atomic_int arrived = 0;
    omp_init_lock(&lock);
#pragma omp parallel num_threads(3)
    {
        int thread = omp_get_thread_num();
        while (thread && !arrived)
            usleep(1000);
        arrived += thread > 0;
        if (thread != 1)
            omp_set_lock(&lock);
#pragma omp critical
        {
            for (arrived++; arrived < 3;)
                usleep(1000);
            // A try that fails is no wait.
            omp_test_lock(&lock);
            usleep(250000);
            _exit(3);
        }
    }
}
