#include "tasks/numafast/flows.h"

#include "base/parse.h"

// With less of them placed, those that were say little of the rest.
#define PLACED_SHARE_LEAST 0.2

void reach_add(Reach *sum, const Reach *more)
{
    sum->all += more->all;
    sum->local += more->local;
    sum->other_die += more->other_die;
    sum->other_socket += more->other_socket;
    sum->distance += more->distance;
    sum->samples += more->samples;
}

int reach_poorer_first(const void *a, const void *b)
{
    const Reach *first = *(Reach *const *)a, *second = *(Reach *const *)b;
    double first_excess = first->local == first->all ? 0 : first->distance - first->all * NUMA_LOCAL_DISTANCE;
    double second_excess =
        second->local == second->all ? 0 : second->distance - second->all * NUMA_LOCAL_DISTANCE;
    return first_excess != second_excess ? COMPARE(second_excess, first_excess)
                                         : COMPARE(second->all, first->all);
}

double flows_score_of(const Flows *flows, double distance)
{
    if (isnan(distance))
        return NAN;
    int range = flows->most_distance - flows->least_distance;
    return range ? CLAMP((flows->most_distance - distance) / range, 0, 1) : 1;
}

static Reach reach_between(const Flows *flows, guint source, guint target, double weight, uint64_t samples)
{
    int package = numa_node(flows->numa, source)->package;
    bool is_local = source == target,
         is_near = package >= 0 && package == numa_node(flows->numa, target)->package;
    return (Reach){
        .all = weight,
        .local = is_local ? weight : 0,
        .other_die = !is_local && is_near ? weight : 0,
        .other_socket = !is_local && !is_near ? weight : 0,
        .distance = weight * numa_distance(flows->numa, source, target),
        .samples = samples,
    };
}

static void worker_free(void *pointer)
{
    Worker *worker = pointer;
    INT_MAP_FOR_EACH(slot, &worker->frames)
        g_free((Reach *)slot->value);
    int_map_clear(&worker->frames);
    g_free(worker);
}

static void owner_free(void *pointer)
{
    Owner *owner = pointer;
    g_ptr_array_unref(owner->workers);
    g_ptr_array_unref(owner->areas);
    g_free(owner->resident);
    g_free(owner->peak);
    g_free(owner->ran);
    g_free(owner);
}

static Owner *owner_of(Flows *flows, uint32_t pid)
{
    Owner *owner = (Owner *)int_map_get(&flows->by_pid, pid);
    if (owner)
        return owner;
    owner = g_new(Owner, 1);
    *owner = (Owner){
        .pid = pid,
        .subject.family = FAMILY_PROCESSES,
        .workers = g_ptr_array_new_with_free_func(worker_free),
        .areas = g_ptr_array_new_with_free_func(g_free),
        .resident = g_new0(double, flows->node_count),
        .peak = g_new0(double, flows->node_count),
        .ran = g_new0(double, flows->node_count),
    };
    g_ptr_array_add(flows->owners, owner);
    int_map_set(&flows->by_pid, pid, (uint64_t)owner);
    return owner;
}

// A thread goes by the last name that it was sampled under, and a process by that of its first thread.
static Worker *worker_of(Flows *flows, Id id)
{
    Worker *worker = (Worker *)int_map_get(&flows->by_thread, id);
    if (worker)
        return worker;
    const ThreadRecord *thread = recording_thread(flows->query->recording, id);
    uint64_t task = int_map_pair(thread->pid, thread->tid);
    if (!(worker = (Worker *)int_map_get(&flows->by_task, task))) {
        worker = g_malloc0(sizeof *worker + flows->node_count * sizeof(double));
        *worker = (Worker){ .tid = thread->tid,
                            .owner = owner_of(flows, thread->pid),
                            .subject.family = FAMILY_THREADS,
                            .last_node = -1 };
        g_ptr_array_add(worker->owner->workers, worker);
        int_map_set(&flows->by_task, task, (uint64_t)worker);
    }
    worker->name = recording_text(flows->query->recording, thread->name);
    if (thread->tid == thread->pid || !worker->owner->name)
        worker->owner->name = worker->name;
    int_map_set(&flows->by_thread, id, (uint64_t)worker);
    return worker;
}

static Area *area_of(Flows *flows, Owner *owner, const AccessRecord *access)
{
    enum { PID_BITS = 22 };
    uint64_t start = access->object ? 0 : access->address >> AREA_SHIFT << AREA_SHIFT;
    uint64_t what = access->object ? (uint64_t)access->object << 1 | 1 : start >> (AREA_SHIFT - 1);
    uint64_t key = what << PID_BITS ^ owner->pid;
    Area *area = (Area *)int_map_get(&flows->by_area, key);
    if (!area) {
        area = g_malloc0(sizeof *area + flows->node_count * sizeof(double));
        *area = (Area){ .object = access->object, .start = start };
        g_ptr_array_add(owner->areas, area);
        int_map_set(&flows->by_area, key, (uint64_t)area);
    }
    return area;
}

static bool is_chosen(const Flows *flows, const SampleRecord *sample)
{
    Filter filter = flows->filter;
    filter.event = sample->event;
    return !filter_is_narrow(&filter) || filter_takes(&filter, sample);
}

// Of two nodes, the hardware's word that the data was remote names one. Arm's is only of the socket.
static int node_by_hardware(const Flows *flows, const AccessRecord *access, int source)
{
    if (flows->node_count != 2 || source < 0 ||
        (flows->origin.source == ACCESSES_SPE &&
         numa_node(flows->numa, 0)->package == numa_node(flows->numa, 1)->package))
        return -1;
    return access->served == SERVED_MEMORY ? source : access->served == SERVED_REMOTE_MEMORY ? !source : -1;
}

bool flows_judge(const Flows *flows, const AccessRecord *access, int *source, int *target)
{
    bool is_traffic = flows->origin.source == ACCESSES_DECODED ? !(access->flags & ACCESS_FIRST_TOUCH)
                                                               : access_is_wanted(access, WANT_TRAFFIC, 0);
    if (!is_traffic || !is_chosen(flows, &access->sample))
        return false;
    *source = flows->node_count == 1 ? 0 : numa_of_cpu(flows->numa, access->sample.cpu);
    *target = flows->node_count == 1 ? 0 : numa_numbered(flows->numa, access->node);
    *target = *target >= 0 ? *target : node_by_hardware(flows, access, *source);
    return true;
}

static void add_reach(Flows *flows, Worker *worker, guint source, guint target, const Reach *reach)
{
    reach_add(&flows->total, reach);
    reach_add(&flows->cells[source * flows->node_count + target], reach);
    reach_add(&worker->owner->reach, reach);
    reach_add(&worker->reach, reach);
}

static void take_access(const void *record, void *context)
{
    const AccessRecord *access = record;
    Flows *flows = context;
    int source, target;
    if (!flows_judge(flows, access, &source, &target))
        return;
    flows->wanted_samples++;
    if (source < 0 || target < 0)
        return;
    flows->placed_samples++;
    Reach reach = reach_between(flows, (guint)source, (guint)target, (double)access->sample.weight, 1);
    Worker *worker = worker_of(flows, access->sample.thread);
    add_reach(flows, worker, (guint)source, (guint)target, &reach);

    Id frame = recording_stack(flows->query->recording, access->sample.stack)->frame;
    Reach *of_frame = (Reach *)int_map_get(&worker->frames, frame);
    if (!of_frame)
        int_map_set(&worker->frames, frame, (uint64_t)(of_frame = g_new0(Reach, 1)));
    reach_add(of_frame, &reach);
    if (!access->address)
        return;
    Area *area = area_of(flows, worker->owner, access);
    reach_add(&area->reach, &reach);
    area->held[target] += reach.all;
}

static void take_time(const SampleRecord *sample, void *context)
{
    Flows *flows = context;
    int node = flows->node_count == 1 ? 0 : numa_of_cpu(flows->numa, sample->cpu);
    if (sample->event || node < 0 || !is_chosen(flows, sample))
        return;
    Worker *worker = worker_of(flows, sample->thread);
    worker->timer_samples++;
    worker->moves += worker->last_node >= 0 && node != worker->last_node;
    worker->last_node = node;
    worker->ran[node] += (double)sample->weight;
    worker->owner->ran[node] += (double)sample->weight;
}

static void find_subjects(Flows *flows)
{
    g_autoptr(Subjects) processes = subjects_find(flows->query->recording, FAMILY_PROCESSES);
    ARRAY_FOR_EACH(const Subject, subject, processes) {
        Owner *owner = (Owner *)int_map_get(&flows->by_pid, subject->pid);
        if (owner && !subject->is_remainder && subject_is_present(flows->readings, subject))
            owner->subject = *subject;
        // Its first thread may have done nothing.
        if (owner && !subject->is_remainder &&
            !int_map_get(&flows->by_task, int_map_pair(owner->pid, owner->pid)))
            owner->name = subject->name;
    }
    g_autoptr(Subjects) threads = subjects_find(flows->query->recording, FAMILY_THREADS);
    ARRAY_FOR_EACH(const Subject, subject, threads) {
        Worker *worker = (Worker *)int_map_get(&flows->by_task, int_map_pair(subject->pid, subject->tid));
        if (worker && !subject->is_remainder && subject_is_present(flows->readings, subject))
            worker->subject = *subject;
    }
}

// Pages are counted only now and then, so a window may have to go by the counts before it.
static bool find_pages(Flows *flows, GError **error)
{
    const Query *query = flows->query;
    g_autoptr(Subjects) parts = subjects_find(query->recording, FAMILY_PLACEMENT);
    g_autoptr(Readings) earlier = NULL;
    ARRAY_FOR_EACH(const Subject, part, parts) {
        Owner *owner = (Owner *)int_map_get(&flows->by_pid, part->pid);
        int node = numa_numbered(flows->numa, (uint32_t)subject_node(part));
        if (!owner || node < 0)
            continue;
        double mean = subject_value(flows->readings, part, PLACEMENT_RESIDENT);
        if (isnan(mean) && query->from_ns) {
            if (!earlier && !(earlier = readings_sum(query->recording, 0, query->from_ns, error)))
                return false;
            mean = (double)earlier->sums[part->series[PLACEMENT_RESIDENT]].last;
        }
        owner->resident[node] += fmax(mean, 0);
        owner->peak[node] += fmax(fmax(subject_most(flows->readings, part, PLACEMENT_RESIDENT), mean), 0);
    }
    return true;
}

static double resident_bytes(const Flows *flows, const Owner *owner)
{
    double bytes = 0;
    for (guint node = 0; node < flows->node_count; node++)
        bytes += owner->resident[node];
    return bytes;
}

static bool needs_model(const Flows *flows)
{
    if (flows->placed_samples >= SAMPLES_LEAST &&
        (double)flows->placed_samples >= PLACED_SHARE_LEAST * (double)flows->wanted_samples)
        return false;
    POINTERS_FOR_EACH(const Owner, owner, flows->owners)
        POINTERS_FOR_EACH(const Worker, worker, owner->workers)
            if (worker->timer_samples && resident_bytes(flows, owner) > 0)
                return true;
    return false;
}

// Each thread is taken to use all its process's pages alike, for as long as it runs.
static void model_owner(Flows *flows, Owner *owner)
{
    double bytes = resident_bytes(flows, owner);
    owner->reach = (Reach){ 0 };
    g_ptr_array_set_size(owner->areas, 0);
    POINTERS_FOR_EACH(Worker, worker, owner->workers) {
        worker->reach = (Reach){ 0 };
        for (guint source = 0; source < flows->node_count && bytes > 0; source++) {
            for (guint target = 0; target < flows->node_count && worker->ran[source] > 0; target++) {
                Reach reach = reach_between(flows, source, target,
                                            worker->ran[source] * owner->resident[target] / bytes, 0);
                add_reach(flows, worker, source, target, &reach);
            }
        }
        worker->reach.samples = bytes > 0 ? worker->timer_samples : 0;
        owner->reach.samples += worker->reach.samples;
    }
    flows->total.samples += owner->reach.samples;
}

static void model(Flows *flows)
{
    flows->method = METHOD_MODELLED;
    flows->total = (Reach){ 0 };
    memset(flows->cells, 0, (size_t)flows->node_count * flows->node_count * sizeof(Reach));
    int_map_clear(&flows->by_area);
    POINTERS_FOR_EACH(Owner, owner, flows->owners)
        model_owner(flows, owner);
}

static void measure_distances(Flows *flows)
{
    flows->least_distance = flows->node_count ? G_MAXINT : 0;
    for (guint i = 0; i < flows->node_count * flows->node_count; i++) {
        flows->least_distance = MIN(flows->least_distance, flows->numa->distances[i]);
        flows->most_distance = MAX(flows->most_distance, flows->numa->distances[i]);
    }
}

Flows *flows_new(const Query *query, GError **error)
{
    Recording *recording = query->recording;
    Numa *numa = numa_from_json(json_object_get(recording->session->details, "numa"));
    g_autoptr(Flows) flows = g_new(Flows, 1);
    *flows = (Flows){
        .query = query,
        .filter = filter_of_query(query, 0),
        .numa = numa,
        .node_count = numa->nodes->len,
        .origin = access_origin_load(recording->session->details),
        .readings = readings_sum(recording, query->from_ns, query->to_ns, error),
        .method = METHOD_SAMPLED,
        .cells = g_new0(Reach, (size_t)numa->nodes->len * numa->nodes->len + 1),
        .owners = g_ptr_array_new_with_free_func(owner_free),
    };
    measure_distances(flows);
    if (!flows->readings ||
        (!recording->session->is_imported &&
         !recording_read_samples(recording, query->from_ns, query->to_ns, take_time, flows, error)) ||
        !recording_read(recording, RECORD_ACCESS, query->from_ns, query->to_ns, take_access, flows, error) ||
        !find_pages(flows, error))
        return NULL;
    find_subjects(flows);
    if (needs_model(flows))
        model(flows);

    g_ptr_array_sort(flows->owners, reach_poorer_first);
    POINTERS_FOR_EACH(Owner, owner, flows->owners) {
        g_ptr_array_sort(owner->workers, reach_poorer_first);
        g_ptr_array_sort(owner->areas, reach_poorer_first);
    }
    return g_steal_pointer(&flows);
}

void flows_free(Flows *flows)
{
    int_map_clear(&flows->by_pid);
    int_map_clear(&flows->by_task);
    int_map_clear(&flows->by_thread);
    int_map_clear(&flows->by_area);
    g_ptr_array_unref(flows->owners);
    g_free(flows->cells);
    g_clear_pointer(&flows->readings, readings_free);
    numa_free(flows->numa);
    g_free(flows);
}
