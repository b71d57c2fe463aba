#include "tasks/parts/params.h"

// clang-format off
const ParamGroup cluster_params = { "Clusters", (const Param[]){
    { "job", 0, PARAM_FLAG, NULL,
      "Make one recording of all the ranks of mpirun or srun, as run, hpc-perf and roofline always do" },
    { "nodes", 0, PARAM_TEXT_LIST, "LIST", "Record on these OpenSSH destinations, as in a,user@b, and compare them" },
    NODE_TIMEOUT_PARAM,
    { 0 },
} };
// clang-format on
