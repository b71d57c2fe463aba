#include "tasks/roofline/code_map.h"

#include "tasks/profile/source_text.h"

typedef struct {
    Level place;
    Point *point;
    bool has_inner_loop;
} Loop;

struct CodeMap {
    Points *points;
    const Profile *profile;
    const Counted *counted;
    IntMap function_points; // by a function's index
    IntMap loop_owners;     // the indexes of the functions that have loops
    Loop *loops;            // as in `counted`
    Point **homes;          // by frame, as they are asked for: the loop if there is one, or else the function
};

static const char *text_or_none(const char *text)
{
    return text ? text : "";
}

static Point *function_point(CodeMap *map, const Function *function)
{
    Point *point = (Point *)int_map_get(&map->function_points, function->index);
    if (point)
        return point;
    const char *file = recording_text(map->profile->recording, function->file);
    g_autofree char *key =
        g_strdup_printf("%s\n%s\n%s\n%x %" G_GINT64_MODIFIER "x",
                        function->linkage_name ? function->linkage_name : function->name,
                        text_or_none(function->module), text_or_none(file), function->line, function->start);
    point = points_find(map->points, POINTS_OF_FUNCTIONS, key);
    if (!point->function)
        *point = (Point){ .function = points_text(map->points, function->name),
                          .module = points_text(map->points, function->module),
                          .file = points_text(map->points, file),
                          .line = function->line };
    point->variant = point->variant ? point->variant : points_text(map->points, function->variant);
    int_map_set(&map->function_points, function->index, (uintptr_t)point);
    return point;
}

// The branch that closes a loop has the line of its statement, but may lie in an inlined iterator. The loop
// is written in the innermost function that holds its head too.
static Level place_of_loop(Functions *functions, const CountedLoop *loop)
{
    Levels levels = functions_of_frame(functions, loop->head);
    g_autoptr(GArray) heads = g_array_new(false, false, sizeof(Level));
    const Level *head = (const Level *)g_array_append_vals(heads, levels.levels, levels.count)->data;
    levels = functions_of_frame(functions, loop->latch);
    guint depth = 0;
    while (depth + 1 < MIN(heads->len, levels.count) && head[depth].line == levels.levels[depth].line &&
           head[depth + 1].function == levels.levels[depth + 1].function)
        depth++;
    Level place = levels.levels[depth];
    return place.line || head[depth].function != place.function ? place : head[depth];
}

static Point *loop_point(CodeMap *map, const CountedLoop *loop, Level place, SourceText *source)
{
    const Recording *recording = map->profile->recording;
    Point *outer = function_point(map, place.function);
    const char *file = recording_text(recording, place.file);
    g_autofree char *offset = place.line ? NULL
                                         : g_strdup_printf("+0x%" G_GINT64_MODIFIER "x",
                                                           recording_frame(recording, loop->head)->offset);
    g_autofree char *key =
        g_strdup_printf("%p %x %s\n%s", (void *)outer, place.line, text_or_none(offset), text_or_none(file));
    Point *point = points_find(map->points, POINTS_OF_LOOPS, key);
    if (!point->outer)
        *point = (Point){
            .file = points_text(map->points, file),
            .line = place.line,
            .last_line = place.line,
            .offset = points_text(map->points, offset),
            .outer = outer,
            .is_unoptimised = recording_place_of(recording, loop->latch)->flags & PLACE_UNOPTIMISED,
        };
    point->text = point->text ? point->text : points_text(map->points, source_text_line(source, place));
    return point;
}

static void map_loops(CodeMap *map, const char *source_folder)
{
    const GArray *loops = map->counted->loops;
    g_autoptr(SourceText) source = source_text_new(map->profile->recording, source_folder);
    map->loops = g_new0(Loop, loops->len);
    for (guint i = 0; i < loops->len; i++) {
        const CountedLoop *loop = &g_array_index(loops, CountedLoop, i);
        Level place = place_of_loop(map->profile->functions, loop);
        map->loops[i] = (Loop){ place, loop_point(map, loop, place, source) };
        int_map_set(&map->loop_owners, place.function->index, true);
        if (loop->parent == LOOP_NONE)
            continue;
        Loop *parent = &map->loops[loop->parent];
        parent->has_inner_loop = true;
        parent->point->has_inner_loop |= parent->point != map->loops[i].point;
    }
}

// Compilers mix the instructions of several functions in an innermost loop. Around it they keep them more
// apart, and what they peel off it is still its function's.
static Home home_of(CodeMap *map, Id frame, uint32_t loop_index)
{
    const Loop *loop = loop_index == LOOP_NONE ? NULL : &map->loops[loop_index];
    if (loop && !loop->has_inner_loop)
        return (Home){ loop->point->outer, loop->point };
    Levels levels = functions_of_frame(map->profile->functions, frame);
    guint depth = levels.count - 1;
    while (depth && !int_map_get(&map->loop_owners, levels.levels[depth].function->index))
        depth--;
    Point *function = function_point(map, levels.levels[depth].function);
    return (Home){ function, loop && loop->point->outer == function ? loop->point : NULL };
}

// A loop's lines include those of the loops inside it.
static void stretch_loops_to(CodeMap *map, Id frame, uint32_t loop_index)
{
    if (loop_index == LOOP_NONE)
        return;
    Levels levels = functions_of_frame(map->profile->functions, frame);
    for (; loop_index != LOOP_NONE;
         loop_index = g_array_index(map->counted->loops, CountedLoop, loop_index).parent) {
        const Loop *loop = &map->loops[loop_index];
        for (const Level *level = levels.levels; level < levels.levels + levels.count; level++)
            if (level->function == loop->place.function && level->file == loop->place.file)
                loop->point->last_line = MAX(loop->point->last_line, level->line);
    }
}

// `point` is the program, the function and any loop in turn.
#define HOME_FOR_EACH(point, map, home)                                                           \
    for (Point * point##_all[] = { &(map)->points->program, (home).function, (home).loop, NULL }, \
                 **point##_at = point##_all, *point;                                              \
         (point = *point##_at); point##_at++)

static void add_block(CodeMap *map, const CountedBlock *block)
{
    Home home = home_of(map, block->frame, block->loop);
    map->homes[block->frame] = home.loop ? home.loop : home.function;
    HOME_FOR_EACH(point, map, home)
    {
        if (block->work.instructions)
            work_add(&point->work, &block->work, 1);
        else
            point->unseen_flops += work_flops(&block->work);
    }
    stretch_loops_to(map, block->frame, block->loop);
}

static void add_time(CodeMap *map, const CountedTime *time)
{
    Home home = time->frame ? code_map_home(map, time->frame) : (Home){ 0 };
    home.loop = time->loop == LOOP_NONE ? NULL : home.loop;
    HOME_FOR_EACH(point, map, home)
    {
        point->time_ns[time->kind] += time->time_ns;
        point->samples += time->kind == TIME_COUNTED ? time->samples : 0;
    }
    if (home.loop && time->kind == TIME_COUNTED) {
        home.function->looped_ns += time->time_ns;
        stretch_loops_to(map, time->frame, time->loop);
    }
}

CodeMap *code_map_new(Points *points, const Profile *profile, const Counted *counted,
                      const char *source_folder)
{
    // Code that no sample fell in may have a namesake that one did.
    ARRAY_FOR_EACH(const CountedBlock, block, counted->blocks)
        functions_of_frame(profile->functions, block->frame);
    functions_name_variants(profile->functions);

    CodeMap *map = g_new(CodeMap, 1);
    *map = (CodeMap){ points, profile, counted,
                      .homes = g_new0(Point *, recording_id_limit(profile->recording, RECORD_FRAME)) };
    map_loops(map, source_folder);
    ARRAY_FOR_EACH(const CountedBlock, block, counted->blocks)
        add_block(map, block);
    ARRAY_FOR_EACH(const CountedTime, time, counted->times)
        add_time(map, time);
    return map;
}

void code_map_free(CodeMap *map)
{
    int_map_clear(&map->function_points);
    int_map_clear(&map->loop_owners);
    g_free(map->loops);
    g_free(map->homes);
    g_free(map);
}

// A block's work is not divided among the functions inlined in it, so neither is its time.
Home code_map_home(CodeMap *map, Id frame)
{
    Point **point = &map->homes[frame];
    if (!*point) {
        const CountedBlock *block = counted_block_at(map->counted, map->profile->recording, frame);
        *point = block ? map->homes[block->frame] : home_of(map, frame, LOOP_NONE).function;
    }
    return (*point)->outer ? (Home){ (*point)->outer, *point } : (Home){ *point };
}

void code_map_add_traffic(CodeMap *map, Id frame, double accesses, const Traffic *traffic)
{
    Home home = code_map_home(map, frame);
    HOME_FOR_EACH(point, map, home)
    {
        point->accesses += accesses;
        point->traced_accesses += traffic ? accesses : 0;
        if (traffic)
            traffic_add(&point->traffic, traffic, 1);
    }
}
