#include "recording/caches.h"

#include "base/parse.h"
#include "machine/caches.h"

// The kernel does not tell the size of the TLB. Server cores of the last decade have 1,024 to 4,096 entries.
enum { TLB_ENTRIES = 2048, USUAL_LINE_BYTES = 64, USUAL_WAYS = 8, WAYS_MAX = 64 };

static bool is_valid(const CacheGeometry *geometry)
{
    uint32_t line = geometry->line_bytes;
    bool is_sound = geometry->level_count >= 2 && geometry->level_count <= CACHE_LEVELS_MAX && line >= 16 &&
                    line <= 256 && !(line & (line - 1));
    for (uint32_t i = 0; is_sound && i < geometry->level_count; i++) {
        CacheShape level = geometry->levels[i];
        is_sound = level.ways && level.ways <= WAYS_MAX && level.bytes >= (uint64_t)level.ways * line &&
                   level.bytes <= (i ? 2 * GIB : MIB);
    }
    return is_sound;
}

CacheGeometry cache_geometry_of_machine(const Machine *machine)
{
    Caches caches = caches_read(machine, g_array_index(machine->cpus, int, 0), machine->cpus);
    CacheGeometry geometry = {
        .line_bytes = caches.levels[0].line_bytes ? caches.levels[0].line_bytes : USUAL_LINE_BYTES,
        .cpus = machine->cpus->len,
        .tlb_entries = TLB_ENTRIES,
        .page_bytes = (uint32_t)getpagesize(),
    };
    for (const Cache *cache = caches.levels; cache < caches.levels + CACHE_LEVELS && cache->bytes; cache++) {
        geometry.levels[geometry.level_count++] =
            (CacheShape){ cache->bytes, cache->ways ? MIN(cache->ways, WAYS_MAX) : USUAL_WAYS };
        geometry.last_level_cpus = cache->sharers;
    }
    if (is_valid(&geometry))
        return geometry;
    geometry.line_bytes = USUAL_LINE_BYTES;
    geometry.last_level_cpus = geometry.cpus;
    cache_geometry_parse("64K:4,1M:8,32M:16", &geometry, NULL);
    geometry.is_assumed = true;
    return geometry;
}

bool cache_geometry_parse(const char *text, CacheGeometry *geometry, GError **error)
{
    g_auto(GStrv) levels = g_strsplit(text, ",", -1);
    geometry->level_count = g_strv_length(levels);
    geometry->is_assumed = false;
    for (uint32_t i = 0; i < MIN(geometry->level_count, CACHE_LEVELS_MAX); i++) {
        g_auto(GStrv) parts = g_strsplit(levels[i], ":", 2);
        uint64_t bytes = 0, ways = USUAL_WAYS;
        bool is_read = parts[0] && parse_size(g_strstrip(parts[0]), &bytes) &&
                       (!parts[1] || parse_integer(g_strstrip(parts[1]), &ways));
        geometry->levels[i] = (CacheShape){ is_read ? bytes : 0, (uint32_t)MIN(ways, UINT32_MAX) };
    }
    return is_valid(geometry) ||
           fail_usage(
               error,
               "--caches takes the size and the ways of two or three levels, as in 48K:12,1M:16,32M:16: "
               "at most %d ways, 1M for the first level and 2G for the others",
               WAYS_MAX);
}

#define GEOMETRY_FORMAT "{si si si si si sb so}"

void cache_geometry_save(const CacheGeometry *geometry, json_t *details)
{
    json_t *levels = json_array();
    for (uint32_t i = 0; i < geometry->level_count; i++)
        json_array_append_new(levels, json_pack("{sI si}", "bytes", (json_int_t)geometry->levels[i].bytes,
                                                "ways", geometry->levels[i].ways));
    json_object_set_new(details, "caches",
                        json_pack(GEOMETRY_FORMAT, "line_bytes", geometry->line_bytes, "cpus", geometry->cpus,
                                  "last_level_cpus", geometry->last_level_cpus, "tlb_entries",
                                  geometry->tlb_entries, "page_bytes", geometry->page_bytes, "assumed",
                                  geometry->is_assumed, "levels", levels));
}

bool cache_geometry_load(const json_t *details, CacheGeometry *geometry)
{
    *geometry = (CacheGeometry){ 0 };
    json_t *levels;
    int is_assumed;
    if (json_unpack(json_object_get(details, "caches"), GEOMETRY_FORMAT, "line_bytes", &geometry->line_bytes,
                    "cpus", &geometry->cpus, "last_level_cpus", &geometry->last_level_cpus, "tlb_entries",
                    &geometry->tlb_entries, "page_bytes", &geometry->page_bytes, "assumed", &is_assumed,
                    "levels", &levels) != 0)
        return false;
    geometry->is_assumed = is_assumed;
    geometry->level_count = (uint32_t)json_array_size(levels);
    for (uint32_t i = 0; i < MIN(geometry->level_count, CACHE_LEVELS_MAX); i++)
        json_unpack(json_array_get(levels, i), "{sI si}", "bytes", &geometry->levels[i].bytes, "ways",
                    &geometry->levels[i].ways);
    return is_valid(geometry);
}
