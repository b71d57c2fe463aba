// A binary's call frame information, from .eh_frame or .debug_frame, as rules for unwind_step().
#pragma once

#include "symbols/binary.h"
#include "symbols/unwind.h"

typedef struct Cfi Cfi;

// It belongs to the thread that looks up the binary's symbols. The binary must outlive it.
Cfi *cfi_new(Binary *binary);
void cfi_free(Cfi *cfi);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Cfi, cfi_free)

// NULL if nothing covers `address`. A look-up takes microseconds, so keep the rule: it lives as long as
// `cfi`.
const UnwindRule *cfi_find_rule(Cfi *cfi, uint64_t address);
