// A recording's accesses and misses, summed by their site in the source and their data object.
#pragma once

#include "recording/accesses.h"
#include "recording/caches.h"
#include "tasks/profile/profile.h"

// Where a report's main figure comes from.
typedef enum {
    BASIS_HARDWARE = 1, // misses, as it sampled them
    BASIS_MODEL = 2,    // misses, in the model of the caches
    BASIS_TIME = 4,     // the time of the timer samples that followed an access
} Basis;

typedef struct {
    double weight;  // the main figure
    double samples; // that it rests on, unless it is modelled

    // Of the timer's samples.
    double time, chased_time;

    double latency, latencies; // their sum and their number

    double accesses; // those whose misses are known
    double untraced;
    double misses[CACHE_LEVELS_MAX], tlb_misses, unused_bytes;
} Sums;

// The accesses of one site to one object.
typedef struct {
    Sums sums;
    Id frame;     // one of that site's
    guint object; // an index into the study's
} Use;

// How one instruction walks memory.
typedef struct {
    Id frame;
    double weight;  // its misses in L1 if they are modelled, and otherwise its time
    int64_t stride; // the winner of a majority vote
    double stride_votes;
    double addresses, repeats; // its timer samples with an address, and the pairs of them in one cache line
} Pattern;

// The objects of one name.
typedef struct {
    char *name;
    Id largest;
} NamedObject;

typedef struct Sharing Sharing;

enum { LATENCY_BUCKETS = 33 };
// Fewer modelled misses, such as the loader's, cost no time that could be measured.
enum { FEW_MISSES = 1000 };

typedef struct {
    const Query *query;
    const Recording *recording;
    Filter filter;
    AccessOrigin origin;
    AccessWant want;
    uint32_t least_latency;
    Basis basis;
    CacheGeometry geometry; // unless a model ran, only `line_bytes`
    bool has_model;
    GArray *topology;

    Profile *time;          // of all the timer's samples; NULL for an import of the hardware's
    double own_time;        // the weight of those that are not of the translator
    double uncounted_share; // of the time, in code that the translator left to run natively; or NAN
    bool is_mostly_native;
    Profile *stacks; // of the main figure or, if that is modelled, of the time after accesses
    Sums total;
    GArray *uses;           // of Use
    IntMap use_numbers;     // (a site's frame, object) to 1 more than an index
    IntMap site_frames;     // a site to 1 more than its first frame
    GArray *patterns;       // of Pattern
    guint *pattern_numbers; // by frame: 1 more than an index, or 0
    struct {
        uint64_t site;
        Id object;
        Use *use;
    } last;                // neighbouring instructions mostly add to one use
    GArray *objects;       // of NamedObject; the first is for accesses whose data is unknown
    IntMap object_indexes; // by id, plus 1
    GHashTable *object_names;
    IntMap seen_lines; // an instruction and a cache line, hashed, to their samples

    uint64_t hardware_samples; // wanted or not
    double hardware_weight;
    double served[SERVED_COUNT];       // the weight of those
    double latencies[LATENCY_BUCKETS]; // the weight of the wanted ones, by the bits that their latency needs
    Sharing *sharing;
    uint64_t bin_ns;
    Tallies bins; // the main figure by the start of a time
} Study;

Study *study_new(const Query *query, GError **error);
void study_free(Study *study);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Study, study_free)

void sums_add(Sums *sum, const Sums *more);

// Whether the report is of this sample's process, thread and CPU.
bool study_takes(const Study *study, const AccessRecord *access);

static inline bool study_is_of_timer(const Study *study, const AccessRecord *access)
{
    return study->time && access->sample.event == 0;
}

// The index in `objects` of the object's name.
guint study_object(Study *study, Id object);

static inline const NamedObject *study_named(const Study *study, guint index)
{
    return &g_array_index(study->objects, NamedObject, index);
}

static inline Level study_level(const Study *study, Id frame)
{
    return levels_innermost(functions_of_frame(study->stacks->functions, frame));
}

static inline double study_last_level_misses(const Study *study, const Sums *sums)
{
    return sums->misses[study->geometry.level_count - 1];
}

// What the main figure is, as in "LLC misses", for a title and inside a sentence.
const char *study_title(const Study *study);
const char *study_noun(const Study *study);

static inline Method study_method(const Study *study)
{
    return study->basis == BASIS_MODEL ? METHOD_MODELLED : METHOD_SAMPLED;
}

// The line that the user can change, as in "multiply at matrix.c:41". It lives as long as the report.
const char *study_place(const Study *study, Id frame, Report *report);

// facts.c
void add_miss_facts(const Study *study, Report *report);
// These follow the tables.
void add_miss_summary_and_notes(const Study *study, Report *report);

// tables.c
void add_miss_functions_table(const Study *study, Report *report);
void add_miss_lines_table(const Study *study, Report *report);
void add_miss_objects_table(const Study *study, Report *report);

// spread.c: over levels, latencies, call paths and time.
void add_miss_spread_tables(const Study *study, Report *report);

// sharing.c
Sharing *sharing_new(Study *study);
void sharing_free(Sharing *sharing);
void sharing_watch(Sharing *sharing, const AccessRecord *access);
bool add_sharing_tables(Sharing *sharing, Report *report, GError **error);
