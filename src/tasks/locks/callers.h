// Tells a program's own part of a stack from that of the library whose lock it uses.
#pragma once

#include "tasks/profile/functions.h"

typedef struct {
    const Recording *recording;
    Functions *functions;
    IntMap layers;  // by function, plus 1
    GArray *levels; // of Level: the last stack, innermost first
} Callers;

Callers callers_new(const Recording *recording);
void callers_clear(Callers *callers);

// The program's own call. The function is NULL for stack 0.
Level callers_site(Callers *callers, Id stack);
Level callers_site_of_frame(Callers *callers, Id frame);
// The functions that lead to it, as UNIT_CALL_PATH has them. Free with g_free().
char *callers_path(Callers *callers, Id stack);

// What a thread with this stack uses a futex for: LOCK_SIGNAL for any wake-up, and LOCK_FUTEX if it does not
// show.
LockKind callers_futex_use(Callers *callers, Id stack);
