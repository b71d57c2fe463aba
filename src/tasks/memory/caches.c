// Caches and TLBs: their misses in all, and their traffic by node and by CPU.
#include "tasks/memory/parts.h"

static const struct {
    const char *prefix;
    const char *name;
} caches[] = {
    { "l1d", "L1D" },         { "l1i", "L1I" },       { "l2", "L2" },           { "l2d", "L2D" },
    { "l2i", "L2I" },         { "llc", "L3" },        { "l3", "L3 (uncore)" },  { "l1_dtlb", "L1D TLB" },
    { "l1_itlb", "L1I TLB" }, { "l2_tlb", "L2 TLB" }, { "l2_dtlb", "L2D TLB" }, { "l2_itlb", "L2I TLB" },
};

enum { CACHE_COUNT = G_N_ELEMENTS(caches) };
enum { MISS_SHARE, MPKI, BANDWIDTH, SLOT_COUNT };
static const char *const suffixes[SLOT_COUNT] = { "miss_share", "mpki", "bandwidth" };

#define CACHE_COLUMN                                                                                      \
    {                                                                                                     \
        "cache", "Cache", UNIT_TEXT,                                                                      \
            .key = true,                                                                                  \
            .meaning =                                                                                    \
                "L3 is as the target's cores see it. L3 (uncore) is as the cache itself counts, for all " \
                "that uses it."                                                                           \
    }
#define MPKI_COLUMN                                                                             \
    {                                                                                           \
        "mpki", "MPKI", UNIT_FACTOR, METHOD_COUNTED, .meaning = "Misses per 1000 instructions." \
    }

bool is_cache_metric(const Metric *metric)
{
    for (size_t i = 0; i < CACHE_COUNT; i++)
        if (g_str_has_prefix(metric->name, caches[i].prefix) && metric->name[strlen(caches[i].prefix)] == '_')
            return true;
    return g_str_equal(metric->name, "data_bandwidth") || g_str_equal(metric->name, "instruction_bandwidth");
}

typedef struct {
    Spots *spots[CACHE_COUNT];
    guint count;
} CacheSpots;

static void cache_spots_clear(CacheSpots *all)
{
    for (size_t i = 0; i < CACHE_COUNT; i++)
        g_array_unref(all->spots[i]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CacheSpots, cache_spots_clear)

static CacheSpots find_spots(const Study *study, Grouping by)
{
    CacheSpots all = { 0 };
    for (size_t i = 0; i < CACHE_COUNT; i++) {
        all.spots[i] = spots_new();
        for (int slot = 0; slot < SLOT_COUNT; slot++)
            spots_add(all.spots[i], study, study_metric(study, caches[i].prefix, suffixes[slot]), by, slot);
        all.count += all.spots[i]->len;
    }
    return all;
}

static void add_misses(const Study *study, const CacheSpots *all)
{
    static const Column columns[] = {
        CACHE_COLUMN,
        { "miss_share", "Misses", UNIT_RATIO, METHOD_COUNTED,
          .meaning = "The share of its accesses that missed." },
        MPKI_COLUMN,
        COVERAGE_COLUMN,
        { 0 },
    };
    Table *table = report_add_table(study->report, "misses", "Cache and TLB misses", VIEW_TABLE, columns);
    for (size_t i = 0; i < CACHE_COUNT; i++) {
        ARRAY_FOR_EACH(const Spot, spot, all->spots[i]) {
            double coverage = NAN;
            double share = spot_read(spot, MISS_SHARE, study->readings, &coverage);
            double mpki = spot_read(spot, MPKI, study->readings, &coverage);
            TABLE_ADD_ROW(table, cell_text(caches[i].name), cell_number(share), cell_number(mpki),
                          cell_number(coverage));
        }
    }
}

static void fill_accesses(Table *table, const Readings *readings, const void *data)
{
    const CacheSpots *all = data;
    for (size_t i = 0; i < CACHE_COUNT; i++) {
        ARRAY_FOR_EACH(const Spot, spot, all->spots[i]) {
            double coverage = NAN;
            double bandwidth = spot_read(spot, BANDWIDTH, readings, &coverage);
            double hit_share = 1 - spot_read(spot, MISS_SHARE, readings, &coverage);
            double mpki = spot_read(spot, MPKI, readings, &coverage);
            STUDY_ADD_ROW(table, readings, cell_text(caches[i].name), cell_text(spot->scope),
                          cell_number(bandwidth), cell_number(hit_share), cell_number(bandwidth * hit_share),
                          cell_number(mpki), cell_number(coverage));
        }
    }
}

static bool add_accesses(const Study *study, const CacheSpots *all, const char *id, const char *title,
                         bool in_text, GError **error)
{
    static const Column columns[] = {
        CACHE_COLUMN,
        { "scope", "Where", UNIT_TEXT, .key = true },
        { "bytes_per_s", "Bandwidth", UNIT_BYTES_PER_SECOND, METHOD_COUNTED,
          .meaning =
              "Each access counts as a whole line, so for L1 it is more than the program reads and writes." },
        { "hit_share", "Hit rate", UNIT_RATIO, METHOD_COUNTED,
          .meaning = "The share of its accesses that hit." },
        { "hit_bytes_per_s", "Hit bandwidth", UNIT_BYTES_PER_SECOND, METHOD_COUNTED,
          .meaning = "The bandwidth times the hit rate." },
        MPKI_COLUMN,
        COVERAGE_COLUMN,
        { 0 },
    };
    Table *table = report_add_table(study->report, id, title, VIEW_TABLE, columns);
    if (!in_text)
        table->text_rows = 0;
    fill_accesses(table, study->readings, all);
    return study_add_series(study, table, fill_accesses, all, error);
}

static void add_facts(const Study *study)
{
    study_add_fact(study,
                   (Column){ "instruction_bytes_per_s", "Instruction bandwidth", UNIT_BYTES_PER_SECOND,
                             METHOD_COUNTED, .meaning = "What was brought into the L1 instruction caches." },
                   study_total(study, study_metric(study, "instruction", "bandwidth")));
    study_add_fact(study,
                   (Column){ "data_bytes_per_s", "Data bandwidth", UNIT_BYTES_PER_SECOND, METHOD_COUNTED,
                             .meaning = "What was brought into the L1 data caches." },
                   study_total(study, study_metric(study, "data", "bandwidth")));

    study_add_fact(study, (Column){ "l3_mpki", "L3 MPKI", UNIT_FACTOR, METHOD_COUNTED, .detail = true },
                   study_total(study, study_metric(study, "llc", suffixes[MPKI])));
    study_add_fact(study,
                   (Column){ "page_walk_mpki", "Page walks per 1000 instructions", UNIT_FACTOR,
                             METHOD_COUNTED, .detail = true },
                   fmax(study_total(study, study_metric(study, "l2_dtlb", suffixes[MPKI])),
                        study_total(study, study_metric(study, "l2_tlb", suffixes[MPKI]))));

    bool has_uncore = !isnan(study_total(study, study_metric(study, "l3", suffixes[BANDWIDTH])));
    const char *l3 = has_uncore ? "l3" : "llc";
    const char *whose =
        has_uncore ? "As the cache counts, for the whole machine." : "As the target's cores see it.";
    study_add_fact(study,
                   (Column){ "l3_hit_share", "L3 hit rate", UNIT_RATIO, METHOD_COUNTED, .meaning = whose },
                   1 - study_total(study, study_metric(study, l3, suffixes[MISS_SHARE])));
    study_add_fact(
        study,
        (Column){ "l3_bytes_per_s", "L3 bandwidth", UNIT_BYTES_PER_SECOND, METHOD_COUNTED, .meaning = whose },
        study_total(study, study_metric(study, l3, suffixes[BANDWIDTH])));
}

bool memory_add_caches(const Study *study, GError **error)
{
    g_auto(CacheSpots) whole = find_spots(study, BY_SYSTEM);
    if (!whole.count)
        return true;
    add_facts(study);
    add_misses(study, &whole);

    g_auto(CacheSpots) nodes = find_spots(study, BY_NODE), cpus = find_spots(study, BY_CPU);
    bool wants_cpus = args_given(study->query->args, "cpu") || args_given(study->query->args, "per-cpu");
    return add_accesses(study, &nodes, "caches", "Cache access", true, error) &&
           ((cpus.count == nodes.count && !wants_cpus) ||
            add_accesses(study, &cpus, "cpu_caches", "Cache access by CPU", wants_cpus, error));
}
