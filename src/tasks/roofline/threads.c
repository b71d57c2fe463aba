// A function has no more threads in it than took part in it, which leaves out those that spin elsewhere; and
// no more than were running at the time, which leaves out those that came one after another.
#include "tasks/roofline/threads.h"

#define STRETCH_NS (20 * NS_PER_MS)

Attendance attendance_new(void)
{
    return (Attendance){ tallies_new(), .points = g_ptr_array_new() };
}

void attendance_clear(Attendance *attendance)
{
    tallies_clear(&attendance->times);
    int_map_clear(&attendance->numbers);
    g_ptr_array_unref(attendance->points);
}

void attendance_add(Attendance *attendance, Point *point, Id thread, double time_ns)
{
    if (!int_map_get(&attendance->numbers, (uintptr_t)point)) {
        g_ptr_array_add(attendance->points, point);
        int_map_set(&attendance->numbers, (uintptr_t)point, attendance->points->len);
    }
    uint32_t index = (uint32_t)int_map_get(&attendance->numbers, (uintptr_t)point) - 1;
    tallies_add(&attendance->times, int_map_pair(index, thread), time_ns, 1);
}

// The square of a sum over the sum of its squares is n for n equal parts, and less for unequal ones.
void attendance_conclude(const Attendance *attendance, const Tallies *crowds)
{
    g_auto(Tallies) sums = tallies_new(), squares = tallies_new();
    ARRAY_FOR_EACH(const Tally, part, attendance->times.all) {
        tallies_add(&sums, part->id >> 32, part->weight, 0);
        tallies_add(&squares, part->id >> 32, part->weight * part->weight, 0);
    }
    ARRAY_FOR_EACH(const Tally, sum, sums.all) {
        Point *point = attendance->points->pdata[sum->id];
        const Tally *crowd = tallies_find(crowds, (uintptr_t)point);
        double takers = sum->weight * sum->weight / tallies_find(&squares, sum->id)->weight;
        point_add_busy_time(point, sum->weight,
                            fmin(takers, crowd ? crowd->weight / (double)crowd->samples : 1));
    }
}

typedef struct {
    const Profile *profile;
    CodeMap *map;
    Attendance attendance;
    Tallies crowds;
    Tallies recent; // by Point *, in this stretch
    uint64_t stretch;
} Census;

static void census_clear(Census *census)
{
    attendance_clear(&census->attendance);
    tallies_clear(&census->crowds);
    tallies_clear(&census->recent);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Census, census_clear)

static void end_stretch(Census *census)
{
    double running = 0;
    ARRAY_FOR_EACH(const Tally, part, census->recent.all)
        running += part->weight / STRETCH_NS;
    ARRAY_FOR_EACH(const Tally, part, census->recent.all)
        tallies_add(&census->crowds, part->id, running * (double)part->samples, part->samples);
    tallies_clear(&census->recent);
    census->recent = tallies_new();
}

static void add_sample(const SampleRecord *sample, void *context)
{
    Census *census = context;
    if (!filter_takes(&census->profile->filter, sample))
        return;
    if (sample->time_ns / STRETCH_NS != census->stretch)
        end_stretch(census);
    census->stretch = sample->time_ns / STRETCH_NS;

    Point *point =
        code_map_home(census->map, recording_stack(census->profile->recording, sample->stack)->frame)
            .function;
    tallies_add(&census->recent, (uintptr_t)point, (double)sample->weight, 1);
    attendance_add(&census->attendance, point, sample->thread, (double)sample->weight);
}

bool threads_estimate(const Query *query, const Profile *profile, CodeMap *map, GError **error)
{
    g_auto(Census) census = { profile, map, attendance_new(), tallies_new(), tallies_new() };
    if (!recording_read_samples(query->recording, query->from_ns, query->to_ns, add_sample, &census, error))
        return false;
    end_stretch(&census);
    attendance_conclude(&census.attendance, &census.crowds);
    return true;
}
