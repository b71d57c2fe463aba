// A file, or a copy of some bytes, in memory that is safe to read whatever becomes of the file.
//
// Where a file has been cut short, reading gives zeros instead of SIGBUS, provided that the thread does not
// block that signal. A page of zeros follows the bytes, so a string in them always ends.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct Mapping Mapping;

// NULL with errno on failure. The mapping does not need `fd` to stay open.
Mapping *mapping_of_file(int fd, size_t size);
// Zeros, which take no memory until they are written.
Mapping *mapping_of_zeros(size_t size);
void mapping_free(Mapping *mapping);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Mapping, mapping_free)

// Writes never reach the file.
uint8_t *mapping_bytes(const Mapping *mapping);

// Gives back the memory of a file's pages that lie wholly in a range. They are read again when next used.
void mapping_release(const Mapping *mapping, const uint8_t *bytes, size_t size);

// Keeps the kernel from backing each page that is written with a huge one.
void mapping_expect_sparse_use(const Mapping *mapping);
