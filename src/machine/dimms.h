// The memory modules that the firmware lists in its SMBIOS table, which only root may read.
#pragma once

#include "machine/machine.h"

// All are 0 if no module states its speed.
typedef struct {
    guint count;
    guint channels; // the most that they can fill: each has its own, unless their labels say otherwise
    guint megatransfers_per_s; // of the slowest
    double channel_bytes_per_s;
} Dimms;

Dimms dimms_read(const Machine *machine);
Dimms dimms_parse(const void *bytes, size_t size);
