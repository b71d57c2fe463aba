// Sonde on other machines, through ssh.
#pragma once

#include "cli/record.h"

// `sonde TASK --nodes a,b`.
int nodes_record(const Request *request, GError **error);

// For the Sonde on a node: its share of --max-size, or 0 with an error.
uint64_t nodes_share_of_size(const Request *request, GError **error);
