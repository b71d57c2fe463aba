// librfevents: the markers that a program links with.
#include "inject/translator/markers.h"
#include "inject/regions/roofline_events.h"

#include <errno.h>
#include <string.h>

enum { FORTRAN_LABEL_BYTES = 256 };

static void mark(const char *label, bool starts)
{
    int number = errno;
    if (label)
        translator_mark(label, starts);
    errno = number;
}

void init_perf_roofline_events(void)
{
}

void start_perf_roofline_events(const char *label)
{
    mark(label, true);
}

void stop_perf_roofline_events(const char *label)
{
    mark(label, false);
}

void finalize_perf_roofline_events(void)
{
}

// Fortran passes a text's length after it, and pads it with blanks. Some compilers set only 32 bits of that.
static void mark_from_fortran(const char *text, unsigned length, bool starts)
{
    char label[FORTRAN_LABEL_BYTES];
    size_t size = strnlen(text, length < sizeof label ? length : sizeof label - 1);
    while (size && text[size - 1] == ' ')
        size--;
    *(char *)mempcpy(label, text, size) = '\0';
    mark(label, starts);
}

void init_perf_roofline_events_(void) __attribute__((alias("init_perf_roofline_events")));
void start_perf_roofline_events_(const char *text, unsigned length);
void stop_perf_roofline_events_(const char *text, unsigned length);
void finalize_perf_roofline_events_(void) __attribute__((alias("finalize_perf_roofline_events")));

void start_perf_roofline_events_(const char *text, unsigned length)
{
    mark_from_fortran(text, length, true);
}

void stop_perf_roofline_events_(const char *text, unsigned length)
{
    mark_from_fortran(text, length, false);
}
