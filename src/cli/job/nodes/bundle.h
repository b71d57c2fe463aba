// This Sonde, as it is sent to a node that lacks it: start.sh asks for the program and, if that does not run
// by itself, for its libraries. Each is a line with a size, and a tar archive.
#pragma once

#include "base/common.h"
#include "base/error.h"

// What `sonde node --speaks` prints. Two Sondes work together if it is the same.
#define BUNDLE_VERSION SONDE_VERSION " 1"

// It starts as zeros, and keeps what was made for one node for the next.
typedef struct {
    GBytes *program, *libraries;
} Bundle;

void bundle_clear(Bundle *bundle);

// start.sh with its variables. The relay gives up after a silence of `patience_ns`.
GBytes *bundle_script(uint64_t patience_ns);

// They are the bundle's.
GBytes *bundle_program(Bundle *bundle, GError **error);
GBytes *bundle_libraries(Bundle *bundle, GError **error);
