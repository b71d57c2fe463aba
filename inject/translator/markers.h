// How a program marks a region whose work the translator is to sum.
#pragma once

#include <stdbool.h>
#include <sys/prctl.h>

// An option of prctl() that no kernel has: "Sond".
enum { TRANSLATOR_MARKER = 0x536f6e64 };

// Starts or stops the calling thread's region. Regions of different labels may nest and overlap. False, with
// errno set, if the thread is not translated or has too many labels.
static inline bool translator_mark(const char *label, bool starts)
{
    return prctl(TRANSLATOR_MARKER, label, (unsigned long)starts, 0UL, 0UL) == 0;
}
