#include "recording/roofs.h"

#include <math.h>

const char *roof_name(RoofKind kind)
{
    static const char *const names[ROOF_COUNT] = {
        "fp64",     "fp64_vector", "fp64_scalar", "fp32", "fp32_vector", "fp32_scalar", "l1",
        "l1_mixed", "l2",          "l2_mixed",    "l3",   "l3_mixed",    "dram",        "dram_mixed",
    };
    return names[kind];
}

Roofs roofs_none(void)
{
    Roofs roofs = { .threads = 1 };
    for (RoofKind kind = 0; kind < ROOF_COUNT; kind++)
        roofs.one[kind].per_s = roofs.all[kind].per_s = NAN;
    return roofs;
}

static json_t *set_to_json(const Roof *set)
{
    json_t *json = json_object();
    for (RoofKind kind = 0; kind < ROOF_COUNT; kind++)
        if (set[kind].per_s > 0)
            json_object_set_new(json, roof_name(kind),
                                json_pack("{sf sI ss}", "per_s", set[kind].per_s, "bytes",
                                          (json_int_t)set[kind].bytes, "instructions",
                                          set[kind].instructions));
    return json;
}

json_t *roofs_to_json(const Roofs *roofs)
{
    const uint64_t *caches = roofs->cache_bytes;
    return json_pack("{si so so si sb s[III] sf sI}", "threads", (int)roofs->threads, "one",
                     set_to_json(roofs->one), "all", set_to_json(roofs->all), "vector_bytes",
                     (int)roofs->vector_bytes, "has_fma", roofs->has_fma, "cache_bytes",
                     (json_int_t)caches[0], (json_int_t)caches[1], (json_int_t)caches[2], "other_load",
                     roofs->other_load, "measured_s", (json_int_t)roofs->measured_s);
}

static uint64_t natural(const json_t *number)
{
    return (uint64_t)CLAMP(json_integer_value(number), 0, G_MAXUINT32 * (json_int_t)KIB);
}

static void set_from_json(const json_t *json, Roof *set)
{
    for (RoofKind kind = 0; kind < ROOF_COUNT; kind++) {
        const json_t *roof = json_object_get(json, roof_name(kind));
        double per_s = json_number_value(json_object_get(roof, "per_s"));
        const char *instructions = document_string(roof, "instructions");
        set[kind] = (Roof){ per_s > 0 ? per_s : NAN, natural(json_object_get(roof, "bytes")) };
        g_strlcpy(set[kind].instructions, instructions ? instructions : "", sizeof set[kind].instructions);
    }
}

bool roofs_from_json(const json_t *json, Roofs *roofs)
{
    *roofs = (Roofs){
        .threads = (guint)natural(json_object_get(json, "threads")),
        .vector_bytes = (guint)natural(json_object_get(json, "vector_bytes")),
        .has_fma = json_is_true(json_object_get(json, "has_fma")),
        .other_load = json_number_value(json_object_get(json, "other_load")),
        .measured_s = (int64_t)natural(json_object_get(json, "measured_s")),
    };
    set_from_json(json_object_get(json, "one"), roofs->one);
    set_from_json(json_object_get(json, "all"), roofs->all);
    for (size_t level = 0; level < CACHE_LEVELS; level++)
        roofs->cache_bytes[level] = natural(json_array_get(json_object_get(json, "cache_bytes"), level));
    if (roofs->threads && roofs->one[ROOF_FP64].per_s > 0)
        return true;
    *roofs = roofs_none();
    return false;
}
