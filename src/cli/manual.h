// Manual pages, in the language of man(7).
#pragma once

#include "cli/help.h"

// sonde(1). `topics` is of Topic.
char *manual_of_sonde(const GArray *topics);
// sonde-NAME(1).
char *manual_of_topic(const Topic *topic);
