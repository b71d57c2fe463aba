// The options that make one recording of many parts. Every task takes them.
#pragma once

#include "tasks/args.h"

#define NODE_TIMEOUT_PARAM                                                                           \
    {                                                                                                \
        "node-timeout", 0, PARAM_TIME, "TIME", "Give up a node that is silent for this long", "20s", \
            .least = 100 * NS_PER_MS, .most = NS_PER_S * 24 * 3600                                   \
    }

extern const ParamGroup cluster_params;
