#include "tasks/roofline/roofline.h"

#include "tasks/profile/sampling.h"
#include "tasks/profile/tables.h"
#include "tasks/profile/trust.h"
#include "tasks/target.h"

static Plan *roofline_plan(const Args *args, const Machine *machine, GError **error)
{
    g_autoptr(Plan) plan = target_plan(args, machine, error);
    if (!plan || !sampling_plan(args, machine, plan, error))
        return NULL;
    plan->stacks = false;
    return g_steal_pointer(&plan);
}

static bool roofline_report(const Query *query, Report *report, GError **error)
{
    g_autoptr(Profile) profile = profile_new(query, 0, error);
    if (!profile)
        return false;
    add_profile_facts(profile, report);
    add_functions_table(profile, true, NULL, report);
    return true;
}

const Task roofline_task = {
    .name = "roofline",
    .title = "Roofline",
    .summary = "Place each hot function and loop under the machine's compute and memory roofs",
    .examples = "  sonde roofline ./app --its-option   launch a program\n",
    .groups = (const ParamGroup *const[]){ &target_params, &time_params, &sampling_params, NULL },
    .features = (const Feature[]){ { 0 } },
    .plan = roofline_plan,
    .report = roofline_report,
};
