#include "tasks/miss/study.h"

#include "machine/topology.h"
#include "tasks/miss/miss.h"
#include "tasks/profile/objects.h"
#include "tasks/profile/periods.h"
#include "tasks/profile/place.h"

enum { USUAL_LINE_BYTES = 64, BINS = 100 };
#define BIN_MIN_NS (20 * NS_PER_MS)
// The dynamic loader, which runs natively, may take so long.
#define LOADING_NS (50.0 * NS_PER_MS)

void sums_add(Sums *sum, const Sums *more)
{
    for (size_t i = 0; i < sizeof *sum / sizeof(double); i++)
        ((double *)sum)[i] += ((const double *)more)[i];
}

guint study_object(Study *study, Id object)
{
    guint number = (guint)int_map_get(&study->object_indexes, object);
    if (number)
        return number - 1;
    g_autofree char *name = object_name(study->recording, study->stacks->functions, object);
    number = GPOINTER_TO_UINT(g_hash_table_lookup(study->object_names, name));
    if (!number) {
        g_array_append_vals(study->objects, &(NamedObject){ name, object }, 1);
        number = study->objects->len;
        g_hash_table_insert(study->object_names, g_steal_pointer(&name), GUINT_TO_POINTER(number));
    }
    Id *largest = &g_array_index(study->objects, NamedObject, number - 1).largest;
    if (recording_object(study->recording, object)->size > recording_object(study->recording, *largest)->size)
        *largest = object;
    int_map_set(&study->object_indexes, object, number);
    return number - 1;
}

static Use *use_of(Study *study, Id frame, Id object)
{
    uint64_t site = site_of_frame(study->recording, frame);
    if (study->last.use && site == study->last.site && object == study->last.object)
        return study->last.use;
    uint64_t first = int_map_get(&study->site_frames, site);
    if (!first)
        int_map_set(&study->site_frames, site, first = frame + UINT64_C(1));
    Use blank = { .frame = (Id)(first - 1), .object = study_object(study, object) };
    study->last.site = site;
    study->last.object = object;
    return study->last.use = int_map_element(&study->use_numbers, int_map_pair(blank.frame, blank.object),
                                             study->uses, &blank);
}

static void add_to_course(Study *study, uint64_t time_ns, double weight)
{
    uint64_t start_ns = time_ns - time_ns % study->bin_ns;
    GArray *bins = study->bins.all;
    Tally *last = bins->len ? &g_array_index(bins, Tally, bins->len - 1) : NULL;
    if (last && last->id == start_ns)
        last->weight += weight;
    else
        tallies_add(&study->bins, start_ns, weight, 0);
}

static Pattern *pattern_of(Study *study, Id frame)
{
    guint *number = &study->pattern_numbers[frame];
    if (!*number)
        *number = g_array_append_vals(study->patterns, &(Pattern){ frame }, 1)->len;
    return &g_array_index(study->patterns, Pattern, *number - 1);
}

static void vote(Pattern *pattern, int64_t stride, double votes)
{
    pattern->stride_votes += stride == pattern->stride ? votes : -votes;
    if (pattern->stride_votes < 0) {
        pattern->stride = stride;
        pattern->stride_votes = -pattern->stride_votes;
    }
}

bool study_takes(const Study *study, const AccessRecord *access)
{
    SampleRecord sample = access->sample;
    sample.event = study->filter.event;
    return !(access->flags & ACCESS_FIRST_TOUCH) && filter_takes(&study->filter, &sample);
}

// A timer's sample knows nothing of misses, so all are wanted but for what they can tell apart.
static bool is_wanted_time(const Study *study, const AccessRecord *access)
{
    if (study->want != WANT_REMOTE)
        return study->want != WANT_SLOW_LOADS || access->flags & ACCESS_LOAD;
    int node = topology_place(study->topology, (int)access->sample.cpu).node;
    return access->node != ACCESS_NODE_UNKNOWN && node >= 0 && access->node != (uint32_t)node;
}

static void note_pattern(Study *study, const AccessRecord *access, Id frame)
{
    Pattern *pattern = pattern_of(study, frame);
    pattern->weight += (double)access->sample.weight;
    vote(pattern, access->stride, 1);
    if (!access->address)
        return;
    uint64_t key = access->address / study->geometry.line_bytes ^ (uint64_t)frame << 42;
    pattern->addresses++;
    pattern->repeats += (double)int_map_get(&study->seen_lines, key);
    int_map_add(&study->seen_lines, key, 1);
}

static void note_hardware(Study *study, const AccessRecord *access, bool is_wanted)
{
    double weight = (double)access->sample.weight;
    study->hardware_samples++;
    study->hardware_weight += weight;
    study->served[access->served < SERVED_COUNT ? access->served : SERVED_UNKNOWN] += weight;
    if (is_wanted && access->latency)
        study->latencies[g_bit_storage(access->latency)] += weight;
}

static void take_access(const void *record, void *context)
{
    Study *study = context;
    const AccessRecord *access = record;
    if (!study_takes(study, access))
        return;
    sharing_watch(study->sharing, access);
    Id frame = recording_stack(study->recording, access->sample.stack)->frame;
    bool is_of_timer = study_is_of_timer(study, access);
    bool is_wanted = is_of_timer ? study->basis != BASIS_HARDWARE && is_wanted_time(study, access)
                                 : access_is_wanted(access, study->want, study->least_latency);
    if (!is_of_timer)
        note_hardware(study, access, is_wanted);
    if (!is_of_timer && !is_wanted)
        return;

    Sums *sums = &use_of(study, frame, access->object)->sums;
    double weight = (double)access->sample.weight;
    if (is_of_timer) {
        sums->time += weight;
        sums->chased_time += access->flags & ACCESS_CHASED ? weight : 0;
    } else {
        sums->latency += access->latency;
        sums->latencies += access->latency > 0;
    }
    if (is_wanted)
        profile_add(study->stacks, &access->sample);
    if (study->basis == BASIS_MODEL)
        return;
    if (is_of_timer)
        note_pattern(study, access, frame);
    if (is_wanted) {
        sums->weight += weight;
        sums->samples++;
        add_to_course(study, access->sample.time_ns, weight);
    }
}

static void take_misses(const void *record, void *context)
{
    Study *study = context;
    const MissesRecord *misses = record;
    if (!filter_takes_thread(&study->filter, misses->process))
        return;
    Sums *sums = &use_of(study, misses->frame, misses->object)->sums;
    if (!misses->traced) {
        sums->untraced += (double)misses->accesses;
        return;
    }
    double weight =
        (double)(study->want == WANT_TLB_MISSES ? misses->tlb_misses
                                                : misses->misses[study->geometry.level_count - 1]);
    sums->weight += weight;
    sums->accesses += (double)misses->accesses;
    sums->tlb_misses += (double)misses->tlb_misses;
    sums->unused_bytes += (double)misses->unused_bytes;
    for (size_t level = 0; level < CACHE_LEVELS_MAX; level++)
        sums->misses[level] += (double)misses->misses[level];
    add_to_course(study, misses->time_ns, weight);
    if (misses->misses[0]) {
        Pattern *pattern = pattern_of(study, misses->frame);
        pattern->weight += (double)misses->misses[0];
        vote(pattern, misses->stride, (double)misses->misses[0]);
    }
}

static double weigh_own_time(const Profile *time)
{
    double weight = time->weight;
    ARRAY_FOR_EACH(const Tally, stack, time->stacks.all) {
        const char *path =
            recording_text(time->recording, module_of_stack(time->recording, (Id)stack->id)->path);
        weight -= g_strcmp0(path, "[sonde-translator]") == 0 ? stack->weight : 0;
    }
    return weight;
}

typedef struct {
    const Filter *filter;
    double ns[TIME_KIND_COUNT];
    uint64_t samples; // in user mode
} KindTimes;

static void take_block_time(const void *record, void *context)
{
    const BlockTimeRecord *sample = record;
    KindTimes *times = context;
    if (sample->kind >= TIME_KIND_COUNT || !filter_takes_thread(times->filter, sample->thread))
        return;
    times->ns[sample->kind] += (double)sample->weight;
    times->samples += sample->kind != TIME_KERNEL;
}

static bool weigh_uncounted(Study *study, GError **error)
{
    const Query *query = study->query;
    KindTimes times = { &study->filter };
    if (!recording_read(query->recording, RECORD_BLOCK_TIME, query->from_ns, query->to_ns, take_block_time,
                        &times, error))
        return false;
    // A burst's time is the translator's, but is spent on code that the model sees.
    double native_ns = times.ns[TIME_NATIVE], counted_ns = times.ns[TIME_COUNTED] + times.ns[TIME_TRANSLATOR];
    study->uncounted_share =
        times.samples >= SAMPLES_FOR_A_FIGURE ? native_ns / (native_ns + counted_ns) : NAN;
    study->is_mostly_native = native_ns > fmax(counted_ns, LOADING_NS);
    return true;
}

// The model sums over a process's threads, and sees nothing of the kernel or of what ran natively.
static Basis choose_basis(Study *study)
{
    const Filter *filter = &study->filter;
    study->has_model = cache_geometry_load(study->recording->session->details, &study->geometry) &&
                       recording_is_translated(study->recording);
    if (!study->has_model)
        study->geometry = (CacheGeometry){ USUAL_LINE_BYTES };
    if (access_source_is_hardware(study->origin.source))
        return BASIS_HARDWARE;
    bool can_filter = !filter->tids && !filter->cpus && filter->mode != MODE_KERNEL;
    bool can_model = study->has_model && !study->is_mostly_native && study->want <= WANT_TLB_MISSES;
    return can_model && can_filter ? BASIS_MODEL : BASIS_TIME;
}

static bool choose_want(Study *study, GError **error)
{
    const Args *args = study->query->args;
    const AccessOrigin *origin = &study->origin;
    if (!origin->source || origin->source == ACCESSES_FAULTS)
        return fail(error, "the recording has no samples of memory accesses: record with 'sonde miss', "
                           "'perf mem record' or an event of SPE or IBS");
    bool was_chosen = !study->recording->session->is_imported || origin->source == ACCESSES_MISS_EVENTS;
    bool is_inherited = !args_given(args, "metric") && was_chosen && origin->want != WANT_TRAFFIC;
    study->want = is_inherited ? origin->want : miss_want(args);
    study->least_latency = args_given(args, "latency") || !origin->least_latency
                               ? (uint32_t)args_integer(args, "latency")
                               : origin->least_latency;
    if (study->want != origin->want && origin->source == ACCESSES_MISS_EVENTS)
        return fail_usage(error, "the recording's event is of --metric %d alone", origin->want + 1);
    return study->want != WANT_REMOTE || origin->source != ACCESSES_DECODED || origin->want == WANT_REMOTE ||
           fail_usage(error, "the recording does not say where its data lay: record with --metric 3");
}

static bool read_records(Study *study, GError **error)
{
    const Query *query = study->query;
    Recording *recording = query->recording;
    bool has_timer = !recording->session->is_imported || study->origin.source == ACCESSES_DECODED;
    if (has_timer && !(study->time = profile_new(query, 0, error)))
        return false;
    study->own_time = study->time && !study->origin.lacks_decoder ? weigh_own_time(study->time) : NAN;
    if (!recording_read(recording, RECORD_ACCESS, query->from_ns, query->to_ns, take_access, study, error))
        return false;
    return study->basis != BASIS_MODEL ||
           recording_read(recording, RECORD_MISSES, query->from_ns, query->to_ns, take_misses, study, error);
}

Study *study_new(const Query *query, GError **error)
{
    const Recording *recording = query->recording;
    g_autoptr(Study) study = g_new(Study, 1);
    *study = (Study){
        query,
        recording,
        filter_of_query(query, 0),
        access_origin_load(recording->session->details),
        .topology = topology_of_details(recording->session->details),
        .uses = g_array_new(false, false, sizeof(Use)),
        .patterns = g_array_new(false, false, sizeof(Pattern)),
        .pattern_numbers = g_new0(guint, recording_id_limit(recording, RECORD_FRAME)),
        .objects = g_array_new(false, false, sizeof(NamedObject)),
        .object_names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .bins = tallies_new(),
    };
    study->sharing = sharing_new(study);
    if (!choose_want(study, error))
        return NULL;
    if (!recording->session->events->len) {
        fail(error, "the recording has no sampled events");
        return NULL;
    }
    if (!weigh_uncounted(study, error))
        return NULL;
    study->basis = choose_basis(study);
    uint64_t span_ns = MIN(query->to_ns, recording->elapsed_ns) - MIN(query->from_ns, recording->elapsed_ns);
    study->bin_ns = study->basis == BASIS_MODEL ? 1 : MAX(span_ns / BINS, BIN_MIN_NS);
    study->stacks = profile_begin(query, 0);
    study_object(study, 0);
    if (!read_records(study, error))
        return NULL;

    if (study->basis != BASIS_HARDWARE && study->time)
        study->stacks->seconds_per_weight = study->time->seconds_per_weight;
    profile_finish(study->stacks);
    ARRAY_FOR_EACH(const Use, use, study->uses) {
        sums_add(&study->total, &use->sums);
        // Code that no sample fell in may have a namesake that one did.
        study_level(study, use->frame);
    }
    functions_name_variants(study->stacks->functions);
    return g_steal_pointer(&study);
}

void study_free(Study *study)
{
    sharing_free(study->sharing);
    tallies_clear(&study->bins);
    int_map_clear(&study->seen_lines);
    g_hash_table_unref(study->object_names);
    int_map_clear(&study->object_indexes);
    g_array_unref(study->objects);
    g_free(study->pattern_numbers);
    g_array_unref(study->patterns);
    int_map_clear(&study->site_frames);
    int_map_clear(&study->use_numbers);
    g_array_unref(study->uses);
    g_clear_pointer(&study->stacks, profile_free);
    g_clear_pointer(&study->time, profile_free);
    g_array_unref(study->topology);
    g_free(study);
}

static const struct {
    const char *title, *noun, *of_time;
} names[] = {
    [WANT_LLC_MISSES] = { "LLC misses", "LLC misses", "time after accesses" },
    [WANT_TLB_MISSES] = { "TLB misses", "TLB misses", "time after accesses" },
    [WANT_REMOTE] = { "Remote accesses", "remote accesses", "time after remote accesses" },
    [WANT_SLOW_LOADS] = { "Slow loads", "slow loads", "time after loads" },
};

const char *study_title(const Study *study)
{
    return study->basis == BASIS_TIME ? "Stall time" : names[study->want].title;
}

const char *study_noun(const Study *study)
{
    return study->basis == BASIS_TIME ? names[study->want].of_time : names[study->want].noun;
}

const char *study_place(const Study *study, Id frame, Report *report)
{
    Levels levels = functions_of_frame(study->stacks->functions, frame);
    return level_describe(study->recording, level_to_change(study->recording, levels), report);
}
