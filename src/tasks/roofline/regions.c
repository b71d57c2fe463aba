#include "tasks/roofline/regions.h"

#include "tasks/roofline/threads.h"

// With fewer samples, taking the translator's out of a region's time would add more error than it removes.
enum { SAMPLES_TO_CORRECT = 20 };

typedef struct {
    const Profile *profile;
    Points *points;
    IntMap by_label; // to a Point *
    Attendance attendance;
    Tallies by_frame; // by (label, frame), of the counted samples
    Tallies by_kind;  // by (label, TimeKind)
} Regions;

static void regions_clear(Regions *regions)
{
    int_map_clear(&regions->by_label);
    attendance_clear(&regions->attendance);
    tallies_clear(&regions->by_frame);
    tallies_clear(&regions->by_kind);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Regions, regions_clear)

static Point *region_of(const Regions *regions, uint64_t label)
{
    return (Point *)int_map_get(&regions->by_label, label);
}

static void add_marked(const void *record, void *context)
{
    const MarkedRecord *marked = record;
    Regions *regions = context;
    const Recording *recording = regions->profile->recording;
    if (!marked->label || !filter_takes_thread(&regions->profile->filter, marked->thread))
        return;
    Point *region = region_of(regions, marked->label);
    if (!region) {
        const char *label = points_text(regions->points, recording_text(recording, marked->label));
        region = points_find(regions->points, POINTS_OF_REGIONS, label);
        region->label = label;
        int_map_set(&regions->by_label, marked->label, (uintptr_t)region);
    }
    work_add(&region->work, &g_array_index(recording->records[RECORD_WORK], WorkRecord, marked->work), 1);
    region->calls += marked->calls;
    region->time_ns[TIME_COUNTED] += marked->cpu_ns;
    attendance_add(&regions->attendance, region, marked->thread, (double)marked->cpu_ns);
}

static void add_sample(const void *record, void *context)
{
    const BlockTimeRecord *sample = record;
    Regions *regions = context;
    Point *region = region_of(regions, sample->label);
    if (!region || sample->kind >= TIME_KIND_COUNT ||
        !filter_takes_thread(&regions->profile->filter, sample->thread))
        return;
    region->samples++;
    tallies_add(&regions->by_kind, int_map_pair(sample->label, sample->kind), (double)sample->weight, 1);
    if (sample->kind == TIME_COUNTED)
        tallies_add(&regions->by_frame, int_map_pair(sample->label, sample->frame), (double)sample->weight,
                    1);
}

static uint64_t sampled_ns(const Regions *regions, Id label, TimeKind kind)
{
    const Tally *part = tallies_find(&regions->by_kind, int_map_pair(label, kind));
    return part ? (uint64_t)part->weight : 0;
}

// A region's time is that of its threads' clocks, with the kernel's part and without the translator's. In a
// burst much of the translator's is in the kernel: where that is not sampled, only samples can tell the rest.
static void divide_time(const Regions *regions)
{
    ARRAY_FOR_EACH(const Tally, part, regions->by_kind.all) {
        Id label = part->id >> 32;
        Point *region = region_of(regions, label);
        TimeKind kind = (TimeKind)(uint32_t)part->id;
        if (kind == TIME_TRANSLATOR && part->samples >= SAMPLES_TO_CORRECT &&
            !regions->profile->event->kernel)
            region->time_ns[TIME_COUNTED] =
                sampled_ns(regions, label, TIME_COUNTED) + sampled_ns(regions, label, TIME_NATIVE);
        else if (kind == TIME_TRANSLATOR && region->samples >= SAMPLES_TO_CORRECT)
            region->time_ns[TIME_COUNTED] -= MIN(region->time_ns[TIME_COUNTED], (uint64_t)part->weight);
        if (kind != TIME_COUNTED)
            region->time_ns[kind] += (uint64_t)part->weight;
    }
}

// A region has as much of a loop's traffic as it has of the loop's samples, and the company that the loop
// has. It also gets back its part of the time that the loop would have taken over the work that was traced.
static void borrow_from_code(const Regions *regions, CodeMap *map, Tallies *crowds)
{
    ARRAY_FOR_EACH(const Tally, part, regions->by_frame.all) {
        Point *region = region_of(regions, part->id >> 32);
        Home home = code_map_home(map, (Id)part->id);
        tallies_add(crowds, (uintptr_t)region,
                    point_threads(home.function, regions->points) * (double)part->samples, part->samples);
        const Point *code = home.loop ? home.loop : home.function;
        Traffic traffic = point_traffic(code);
        double share = (double)part->samples / (double)MAX(code->samples, part->samples);
        if (region->samples >= SAMPLES_TO_CORRECT)
            region->time_ns[TIME_COUNTED] +=
                (uint64_t)fdim(share * (double)code->time_ns[TIME_COUNTED], part->weight);
        region->accesses += part->weight;
        if (isnan(traffic.read[LEVEL_DRAM]))
            continue;
        region->traced_accesses += part->weight;
        traffic_add(&region->traffic, &traffic, share);
    }
}

bool regions_add(const Query *query, const Profile *profile, CodeMap *map, Points *points, GError **error)
{
    g_auto(Regions) regions = { profile, points, { 0 }, attendance_new(), tallies_new(), tallies_new() };
    Recording *recording = query->recording;
    if (!recording_read(recording, RECORD_MARKED, query->from_ns, query->to_ns, add_marked, &regions, error))
        return false;
    if (regions.by_label.count && !recording_read(recording, RECORD_BLOCK_TIME, query->from_ns, query->to_ns,
                                                  add_sample, &regions, error))
        return false;
    divide_time(&regions);
    g_auto(Tallies) crowds = tallies_new();
    borrow_from_code(&regions, map, &crowds);
    attendance_conclude(&regions.attendance, &crowds);
    return true;
}
