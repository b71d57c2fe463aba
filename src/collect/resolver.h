// Gives frames their lines and inlined calls, on a thread of its own: reading DWARF can take seconds, and
// sampling must not wait for it. One thread calls these functions.
#pragma once

#include "recording/writer.h"
#include "symbols/binary.h"

typedef struct Resolver Resolver;
typedef struct ResolvedBinary ResolvedBinary;

// `source_folder` may be NULL. With `gives_way`, requests wait for a while if no CPU is idle.
Resolver *resolver_new(Writer *writer, const char *source_folder, bool gives_way);
// Finishes all that was asked first.
void resolver_free(Resolver *resolver);

ResolvedBinary *resolver_add_binary(Resolver *resolver, Binary *binary, Id module, int64_t built_s);
// Every binary that was added must be forgotten.
void resolver_forget_binary(Resolver *resolver, ResolvedBinary *binary);

// Writes the Place of `frame`, unless that is 0. With `quote`, also the source around the address's lines.
void resolver_locate(Resolver *resolver, ResolvedBinary *binary, uint64_t address, Id frame, bool quote);

// Requests gather until one of these, so that the thread is not woken for each.
void resolver_submit(Resolver *resolver);
void resolver_wait(Resolver *resolver, uint64_t timeout_ns);
