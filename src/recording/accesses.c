#include "recording/accesses.h"

static const char *const source_names[] = { "none", "spe", "ibs", "pebs", "miss events", "decoded", NULL };
static const char *const want_names[] = { "llc", "tlb", "remote", "latency", "traffic", NULL };

const AccessEvent *access_plan_find(const AccessPlan *plan, AccessSource source)
{
    for (size_t i = 0; i < ACCESS_EVENTS_MAX; i++)
        if (plan->events[i].source == source)
            return &plan->events[i];
    return NULL;
}

AccessEvent *access_plan_add(AccessPlan *plan, AccessEvent event)
{
    AccessEvent *room = (AccessEvent *)access_plan_find(plan, ACCESSES_NONE);
    if (room)
        *room = event;
    return room;
}

void access_origin_save(AccessOrigin origin, json_t *details)
{
    json_object_set_new(details, "accesses",
                        json_pack("{ss ss sI si sb}", "source", source_names[origin.source], "want",
                                  want_names[origin.want], "period", (json_int_t)origin.period,
                                  "least_latency", (int)origin.least_latency, "lacks_decoder",
                                  origin.lacks_decoder));
}

// The first stands in for a name that is not there.
static guint index_of(const char *const *names, const char *name)
{
    for (guint i = 0; names[i]; i++)
        if (g_strcmp0(names[i], name) == 0)
            return i;
    return 0;
}

AccessOrigin access_origin_load(const json_t *details)
{
    const json_t *saved = json_object_get(details, "accesses");
    return (AccessOrigin){
        .source = index_of(source_names, document_string(saved, "source")),
        .want = index_of(want_names, document_string(saved, "want")),
        .period = (uint64_t)json_integer_value(json_object_get(saved, "period")),
        .least_latency = (uint32_t)json_integer_value(json_object_get(saved, "least_latency")),
        .lacks_decoder = json_is_true(json_object_get(saved, "lacks_decoder")),
    };
}

const char *access_source_title(AccessSource source)
{
    static const char *const titles[] = {
        [ACCESSES_NONE] = "none",
        [ACCESSES_SPE] = "Arm SPE",
        [ACCESSES_IBS] = "AMD IBS",
        [ACCESSES_PEBS] = "Intel PEBS",
        [ACCESSES_MISS_EVENTS] = "miss events",
        [ACCESSES_DECODED] = "decoding at timer samples",
        [ACCESSES_FAULTS] = "page faults",
    };
    return titles[source];
}

bool access_is_wanted(const AccessRecord *access, AccessWant want, uint32_t least_latency)
{
    switch (want) {
    case WANT_TLB_MISSES:
        return access->flags & ACCESS_TLB_MISS;
    case WANT_REMOTE:
        return access->flags & ACCESS_REMOTE;
    case WANT_SLOW_LOADS:
        return access->flags & ACCESS_LOAD && access->latency >= MAX(least_latency, 1);
    case WANT_TRAFFIC:
        return access_flags_are_traffic(access->flags);
    default:
        return access->flags & ACCESS_LLC_MISS;
    }
}
