#include "tasks/roofline/position.h"

#include "tasks/profile/profile.h"

// The rest of a point's FLOPs are taken to be like those whose instructions are known.
#define SEEN_SHARE_LEAST 0.8
// A point that far above a level's roof shows the estimate of its traffic to be wrong.
#define REFUTING_EXCESS 1.5

double roof_per_thread(const Roofs *roofs, RoofKind kind, double threads)
{
    return fmin(roofs->one[kind].per_s, roofs->all[kind].per_s / fmin(threads, roofs->threads));
}

static void describe_mix(const WorkRecord *work, double scale, Position *position)
{
    double flops = (double)work_flops(work), bytes = (double)(work->loaded_bytes + work->stored_bytes);
    double known = isnan(scale) ? NAN : 1;
    uint64_t vectors = work->flops_128 + work->flops_256 + work->flops_512;
    uint64_t most = MAX(work->flops_128, MAX(work->flops_256, work->flops_512));
    position->bytes[0] = scale * bytes;
    position->stored_share = bytes > 0 ? (double)work->stored_bytes / bytes : 0;
    position->flops_per_instruction = known * flops / (double)work->instructions;
    position->single_share = known * (double)(work->single_flops + work->half_flops) / flops;
    position->vector_share = known * (double)vectors / flops;
    position->fused_share = known * (double)work->fused_flops / flops;
    position->vector_bits = known * (!most                     ? NAN
                                     : most == work->flops_512 ? 512
                                     : most == work->flops_256 ? 256
                                                               : 128);
}

// Reads alone cannot pass the one roof, nor reads and writes together the other.
static double least_seconds_at(const Roofs *roofs, int level, double threads, double read, double written)
{
    RoofKind kind = roof_of_level(level);
    return fmax(read / roof_per_thread(roofs, kind, threads),
                (read + written) / roof_per_thread(roofs, kind + 1, threads));
}

static void find_bound(const Roofs *roofs, const Traffic *traffic, Position *position)
{
    double singles = position->flops > 0 ? position->flops * position->single_share : 0;
    double longest_s = (position->flops - singles) / roof_per_thread(roofs, ROOF_FP64, position->threads) +
                       singles / roof_per_thread(roofs, ROOF_FP32, position->threads);
    position->bound = position->single_share > 0.5 ? ROOF_FP32 : ROOF_FP64;
    for (int level = 0; level < MEMORY_LEVELS; level++) {
        double seconds =
            least_seconds_at(roofs, level, position->threads, traffic->read[level], traffic->written[level]);
        if (seconds > longest_s && (!level || seconds < REFUTING_EXCESS * position->time_s)) {
            longest_s = seconds;
            position->bound = roof_of_level(level);
            position->level = level;
        }
    }
    position->is_bounded = longest_s > 0;
    position->headroom = position->is_bounded ? position->time_s / longest_s : NAN;
}

Position position_of(const Point *point, const Points *points, const Roofs *roofs)
{
    const WorkRecord *work = &point->work;
    bool is_known = work->instructions || points->is_estimated;
    Position position = {
        .time_s = seconds_of(point_time_ns(point)),
        .flops = is_known ? (double)point_flops(point) : NAN,
        .threads = point_threads(point, points),
        .level = -1,
        .headroom = NAN,
    };
    double seen_share = !work->instructions   ? 0
                        : point->unseen_flops ? (double)work_flops(work) / position.flops
                                              : 1;
    describe_mix(work, seen_share >= SEEN_SHARE_LEAST ? 1 / seen_share : NAN, &position);

    Traffic traffic = point_traffic(point);
    traffic.written[0] = position.bytes[0] * position.stored_share;
    traffic.read[0] = position.bytes[0] - traffic.written[0];
    for (int level = 1; level < MEMORY_LEVELS; level++)
        position.bytes[level] = traffic.read[level] + traffic.written[level];

    bool is_timed = point->label ? position.time_s > 0 : point->samples >= SAMPLES_FOR_A_FIGURE;
    position.flops_per_s = is_timed ? position.flops / position.time_s : NAN;
    if (is_timed && !isnan(position.bytes[0]))
        find_bound(roofs, &traffic, &position);
    position.intensity = position.flops / position.bytes[MAX(position.level, 0)];
    return position;
}
