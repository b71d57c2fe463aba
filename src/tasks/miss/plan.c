#include "tasks/accesses/plan.h"
#include "machine/topology.h"
#include "recording/caches.h"
#include "tasks/miss/miss.h"
#include "tasks/profile/sampling.h"

AccessWant miss_want(const Args *args)
{
    G_STATIC_ASSERT(WANT_LLC_MISSES == 0 && WANT_TLB_MISSES == 1 && WANT_REMOTE == 2 && WANT_SLOW_LOADS == 3);
    static const char *const words[] = { "llc", "tlb", "remote", "latency" };
    for (AccessWant want = 0; want < G_N_ELEMENTS(words); want++)
        if (args_is(args, "metric", words[want]) || *args_text(args, "metric") == (char)('1' + want))
            return want;
    return WANT_LLC_MISSES;
}

// A clause; NULL if nothing is in the way.
static const char *why_no_model(const Plan *plan, AccessWant want)
{
    if (want > WANT_TLB_MISSES)
        return "it knows only of caches and the TLB, which are --metric 1 and 2";
    if (plan->target != TARGET_COMMAND)
        return "it needs a program that Sonde launches";
    return plan->source == SOURCE_PERF_EVENTS ? NULL : "it needs perf events";
}

static bool plan_model(const Args *args, const Machine *machine, Plan *plan, GError **error)
{
    CacheGeometry geometry = cache_geometry_of_machine(machine);
    if (args_given(args, "caches") && !cache_geometry_parse(args_text(args, "caches"), &geometry, error))
        return false;
    // The translator is steered by a timer, also where there are cycles to sample.
    Event *timer = event_parse(machine, "cpu-clock", error);
    if (!timer)
        return false;
    g_autoptr(Event) sampled = plan->events->pdata[0];
    timer->user = sampled->user;
    timer->kernel = sampled->kernel;
    plan->events->pdata[0] = timer;
    plan->translates = plan->stacks = true;
    cache_geometry_save(&geometry, plan->details);
    return true;
}

bool miss_plan(const Args *args, const Machine *machine, Plan *plan, GError **error)
{
    bool must_model = args_is(args, "source", "model") || args_given(args, "caches");
    if (must_model && !args_is(args, "source", "model") && !args_is(args, "source", "best"))
        return fail_usage(error, "--caches describes the model, which --source %s does not use",
                          args_text(args, "source"));
    AccessRequest request = {
        .want = miss_want(args),
        .period = args_integer(args, "period"),
        .least_latency = (uint32_t)args_integer(args, "latency"),
        .finds_nodes = miss_want(args) == WANT_REMOTE,
        .finds_objects = true,
        .needs_timer = must_model,
    };
    if (!accesses_plan(args, machine, request, plan, error))
        return false;
    if (request.finds_nodes)
        topology_describe(machine, plan->details);
    plan->follows_heap =
        plan->target == TARGET_COMMAND && plan->source == SOURCE_PERF_EVENTS && !args_given(args, "no-heap");

    // The hardware tells nothing of time or of loops, so the timer's samples are decoded beside its own.
    if (!access_plan_event(&plan->accesses, 0)) {
        access_plan_add(&plan->accesses, (AccessEvent){ 0, ACCESSES_DECODED });
        return true;
    }
    const char *obstacle = why_no_model(plan, request.want);
    if (obstacle && must_model)
        return fail_usage(error, "the caches cannot be modelled: %s", obstacle);
    return obstacle || args_is(args, "source", "timer") || plan_model(args, machine, plan, error);
}
