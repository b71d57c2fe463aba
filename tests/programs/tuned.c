// A program in two versions, which -DTUNED chooses between. Any arguments are ignored.
#include "burn.h"

#include <pthread.h>
#include <stddef.h>

// As if the compiler had cloned it, and differently each time.
#ifdef TUNED
#define MULTIPLY_MS 50
static void multiply(void) __asm__("multiply.isra.0");
#else
#define MULTIPLY_MS 250
static void multiply(void) __asm__("multiply.constprop.1");
#endif

KEPT static void multiply(void)
{
    BURN(MULTIPLY_MS); // the secret recipe
}

KEPT static void *steady(void *unused)
{
    BURN(80);
    return unused;
}

#ifndef TUNED
KEPT static void removed(void)
{
    BURN(60);
}
#endif

int main(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, steady, NULL);
    pthread_join(thread, NULL);
    multiply();
#ifndef TUNED
    removed();
#endif
    return 0;
}
