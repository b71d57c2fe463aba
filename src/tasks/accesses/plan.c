#include "tasks/accesses/plan.h"

#include "tasks/profile/sampling.h"

bool accesses_plan(const Args *args, const Machine *machine, AccessRequest request, Plan *plan,
                   GError **error)
{
    if (!sampling_plan(args, machine, plan, error))
        return false;
    plan->accesses = (AccessPlan){ { { 0, ACCESSES_DECODED } }, request.finds_nodes, request.finds_objects };
    access_origin_save((AccessOrigin){ ACCESSES_DECODED, request.want, 0, request.least_latency },
                       plan->details);
    return true;
}
