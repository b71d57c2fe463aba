#include "tasks/hpc_perf/hpc_perf.h"

#include "tasks/profile/sampling.h"
#include "tasks/target.h"

// clang-format off
static const ParamGroup hpc_params = { "MPI and OpenMP", (const Param[]){
    { "profile-level", 'L', PARAM_CHOICE, "summary|detail|graphic",
      "Totals; also functions, call sites, pairs and regions; or also every call, for the timeline and wait states", "summary" },
    { "mpi-only", 0, PARAM_FLAG, NULL, "Leave out OpenMP, counters and samples", .only_recording = true },
    { "call-stack", 0, PARAM_FLAG, NULL, "Record the whole stack of each call site", .only_recording = true },
    { "frequency", 'f', PARAM_INTEGER, "HZ", "Samples a second on each busy CPU, from detail on", "199",
      .least = 1, .most = G_MAXINT, .only_recording = true },
    { "collection-range", 'r', PARAM_CHOICE, "user|kernel|all", "The modes to sample and count", "all", .only_recording = true },
    { 0 },
} };
// clang-format on

static Plan *hpc_plan(const Args *args, const Machine *machine, GError **error)
{
    g_autoptr(Plan) plan = target_plan(args, machine, error);
    if (!plan)
        return NULL;
    if (plan->target != TARGET_COMMAND) {
        fail_usage(error, "hpc-perf needs a program to launch, as in: mpirun -n 4 sonde hpc-perf ./app");
        return NULL;
    }
    plan_poll(plan, POLL_NETWORK);
    if (!args_is(args, "profile-level", "summary") && !args_given(args, "mpi-only") &&
        !sampling_plan(args, machine, plan, error))
        return NULL;
    return g_steal_pointer(&plan);
}

static bool hpc_report(G_GNUC_UNUSED const Query *query, G_GNUC_UNUSED Report *report,
                       G_GNUC_UNUSED GError **error)
{
    return true;
}

const Task hpc_perf_task = {
    .name = "hpc-perf",
    .title = "HPC",
    .summary = "Find where MPI ranks and OpenMP threads wait, and for whom",
    .examples = "  mpirun -n 4 sonde hpc-perf ./app\n",
    .groups = (const ParamGroup *const[]){ &time_params, &hpc_params, NULL },
    .features = (const Feature[]){ { 0 } },
    .plan = hpc_plan,
    .report = hpc_report,
};
