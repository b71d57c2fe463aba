// Where the accesses to each node's memory came from.
#include "tasks/memory/parts.h"

enum { LOCAL, CROSS_DIE, CROSS_CHIP, ORIGIN_COUNT };
enum { ALL, READS, WRITES, KIND_COUNT };
G_STATIC_ASSERT(ORIGIN_COUNT *KIND_COUNT <= SPOT_SLOTS);

static const char *const origins[ORIGIN_COUNT] = { "local", "cross_die", "cross_chip" };
static const char *const suffixes[KIND_COUNT] = { "accesses", "reads", "writes" };
static const char *const kind_names[KIND_COUNT] = { "all", "read", "write" };

typedef struct {
    Spots *spots;
    bool tells_origin[ORIGIN_COUNT];
    bool tells_kinds;
} Locality;

typedef struct {
    double from[ORIGIN_COUNT], total, coverage;
} Accesses;

static Accesses accesses_at(const Locality *locality, const Spot *spot, int kind, const Readings *readings)
{
    Accesses found = { .coverage = NAN };
    for (int origin = 0; origin < ORIGIN_COUNT; origin++) {
        int slot = origin * KIND_COUNT;
        found.from[origin] = kind == ALL && !spot->slots[slot + ALL]
                                 ? spot_read(spot, slot + READS, readings, &found.coverage) +
                                       spot_read(spot, slot + WRITES, readings, &found.coverage)
                                 : spot_read(spot, slot + kind, readings, &found.coverage);
        found.total += locality->tells_origin[origin] ? found.from[origin] : 0;
    }
    return found;
}

static void fill_locality(Table *table, const Readings *readings, const void *data)
{
    const Locality *locality = data;
    ARRAY_FOR_EACH(const Spot, spot, locality->spots) {
        for (int kind = ALL; kind < (locality->tells_kinds ? KIND_COUNT : READS); kind++) {
            Accesses found = accesses_at(locality, spot, kind, readings);
            STUDY_ADD_ROW(table, readings, cell_id(spot->package), cell_id(spot->node),
                          cell_text(kind_names[kind]), cell_number(found.total),
                          cell_number(found.from[LOCAL]), cell_number(found.from[CROSS_DIE]),
                          cell_number(found.from[CROSS_CHIP]), cell_number(found.from[LOCAL] / found.total),
                          cell_number(found.from[CROSS_DIE] / found.total),
                          cell_number(found.from[CROSS_CHIP] / found.total), cell_number(found.coverage));
        }
    }
}

static void add_facts(const Study *study, const Locality *locality)
{
    double total = 0, local = 0;
    ARRAY_FOR_EACH(const Spot, spot, locality->spots) {
        Accesses found = accesses_at(locality, spot, ALL, study->readings);
        total += found.total;
        local += found.from[LOCAL];
    }
    study_add_fact(
        study,
        (Column){ "accesses_per_s", "Memory accesses", UNIT_PER_SECOND, METHOD_COUNTED, .detail = true },
        total);
    study_add_fact(study,
                   (Column){ "remote_share", "Remote accesses", UNIT_RATIO, METHOD_COUNTED,
                             .meaning = locality->tells_origin[CROSS_DIE]
                                            ? "The share that came from another die or socket."
                                            : "The share that came from another socket." },
                   1 - local / total);
}

bool memory_add_locality(const Study *study, GError **error)
{
    // clang-format off
    static const Column columns[] = {
        SOCKET_COLUMN,
        NODE_COLUMN,
        { "access", "Access", UNIT_TEXT, .key = true },
        { "total_per_s", "Total", UNIT_PER_SECOND, METHOD_COUNTED, .meaning = "The accesses that arrived at this memory." },
        { "local_per_s", "Local", UNIT_PER_SECOND, METHOD_COUNTED,
          .meaning = "From its own die or, where the hardware does not tell dies apart, its own socket." },
        { "cross_die_per_s", "Cross-die", UNIT_PER_SECOND, METHOD_COUNTED, .meaning = "From another die of its socket." },
        { "cross_chip_per_s", "Cross-chip", UNIT_PER_SECOND, METHOD_COUNTED, .meaning = "From another socket." },
        { "local_share", "Local share", UNIT_RATIO, METHOD_COUNTED },
        { "cross_die_share", "Cross-die share", UNIT_RATIO, METHOD_COUNTED, .if_room = true },
        { "cross_chip_share", "Cross-chip share", UNIT_RATIO, METHOD_COUNTED, .if_room = true },
        COVERAGE_COLUMN,
        { 0 },
    };
    // clang-format on
    g_autoptr(Spots) spots = spots_new();
    Locality locality = { spots };
    for (int origin = 0; origin < ORIGIN_COUNT; origin++) {
        for (int kind = 0; kind < KIND_COUNT; kind++) {
            const Metric *metric = study_metric(study, origins[origin], suffixes[kind]);
            spots_add(spots, study, metric, BY_NODE, origin * KIND_COUNT + kind);
            locality.tells_origin[origin] |= metric != NULL;
            locality.tells_kinds |= metric && kind != ALL;
        }
    }
    if (!spots->len)
        return true;
    add_facts(study, &locality);
    Table *table =
        report_add_table(study->report, "locality", "Local and remote access", VIEW_TABLE, columns);
    fill_locality(table, study->readings, &locality);
    return study_add_series(study, table, fill_locality, &locality, error);
}
