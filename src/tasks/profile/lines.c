// A profile by source line: the hottest lines, and listings of functions.
#include "tasks/profile/source_text.h"
#include "tasks/profile/stack_tree.h"
#include "tasks/profile/tables.h"

enum { TOP_LINES = 5, CONTEXT_LINES = 3, GAP_LINES_MAX = 40 };

// Both are by a line's number. `unoptimised` may be NULL.
static void sum_self(const Profile *profile, Tallies *selves, IntMap *unoptimised)
{
    const Recording *recording = profile->recording;
    ARRAY_FOR_EACH(const Tally, stack, profile->stacks.all) {
        Level level = profile_innermost(profile, (Id)stack->id);
        if (!level.file || !level.line)
            continue;
        guint number = functions_number_line(profile->functions, level);
        tallies_add(selves, number, stack->weight, stack->samples);
        Id frame = recording_stack(recording, (Id)stack->id)->frame;
        if (unoptimised && recording_place_of(recording, frame)->flags & PLACE_UNOPTIMISED)
            int_map_set(unoptimised, number, true);
    }
}

void add_lines_table(const Profile *profile, const char *source_folder, Report *report)
{
    static const Column columns[] = {
        SELF_SHARE_COLUMN,
        SELF_TIME_COLUMN,
        SAMPLES_COLUMN,
        FUNCTION_COLUMNS(false, true),
        { "file", "File", UNIT_PATH, .key = true },
        { "line", "Line", UNIT_ID, .key = true },
        { "text", "Source", UNIT_CODE },
        { "unoptimised", "Unoptimised", UNIT_FLAG, .detail = true,
          .meaning = "Whether it is known to have been compiled without optimisation." },
        { 0 },
    };
    Table *table = report_add_table(report, "lines", "Lines", VIEW_TABLE, columns);
    table->meaning =
        "The source lines in which the samples fell. A slow instruction's samples fall just after it.";
    table->text_rows = TOP_LINES;

    g_auto(Tallies) selves = tallies_new();
    g_auto(IntMap) unoptimised_lines = { 0 };
    sum_self(profile, &selves, &unoptimised_lines);
    tallies_sort(&selves);
    g_autoptr(SourceText) source = source_text_new(profile->recording, source_folder);
    double unoptimised = 0;
    ARRAY_FOR_EACH(const Tally, self, selves.all) {
        Level level = functions_line(profile->functions, self->id);
        bool is_unoptimised = int_map_get(&unoptimised_lines, self->id);
        unoptimised += is_unoptimised ? self->weight : 0;
        TABLE_ADD_ROW(table, profile_share(profile, self->weight), profile_seconds(profile, self->weight),
                      cell_count(self->samples), FUNCTION_CELLS(level.function),
                      cell_text(recording_text(profile->recording, level.file)), cell_line(level.line),
                      cell_text(source_text_line(source, level)), cell_number(is_unoptimised));
    }
    report_add_fact(
        report, FACT_TRUST,
        (Column){ "unoptimised_share", "Unoptimised", UNIT_RATIO, METHOD_SAMPLED, .detail = true,
                  .meaning = "The share in code that is known to have been compiled without optimisation." },
        profile_share(profile, selves.all->len ? unoptimised : NAN));
}

typedef struct {
    const Profile *profile;
    const GPtrArray *chosen;
    Tallies *totals;
} Totalling;

static void add_to_totals(StackStep step, void *context)
{
    const Totalling *sums = context;
    Levels levels = functions_of_frame(sums->profile->functions, step.frame);
    for (const Level *level = levels.levels; level < levels.levels + levels.count; level++)
        if (level->file && level->line && is_chosen(sums->chosen, level->function))
            tallies_step(sums->totals, functions_number_line(sums->profile->functions, *level), step.total,
                         step.enters);
}

static int in_source_order(const void *first, const void *second, void *functions)
{
    Level a = functions_line(functions, ((const Tally *)first)->id),
          b = functions_line(functions, ((const Tally *)second)->id);
    if (a.function != b.function)
        return a.function->self != b.function->self ? COMPARE(b.function->self, a.function->self)
                                                    : COMPARE(a.function->index, b.function->index);
    return COMPARE(int_map_pair(a.file, a.line), int_map_pair(b.file, b.line));
}

typedef struct {
    const Profile *profile;
    SourceText *source;
    Table *table;
    Level last; // the line listed last
} Listing;

static void list_line(Listing *listing, Level level, double self, double total)
{
    const Profile *profile = listing->profile;
    const char *text = source_text_line(listing->source, level);
    if (text || total > 0)
        TABLE_ADD_ROW(listing->table, profile_share(profile, self),
                      profile_share(profile, profile->recording->session->stacks ? total : NAN),
                      FUNCTION_CELLS(level.function),
                      cell_text(recording_text(profile->recording, level.file)), cell_line(level.line),
                      cell_text(text));
    listing->last = level;
}

static void list_lines_after(Listing *listing, uint32_t count)
{
    for (Level level = listing->last; level.function && count-- && ++level.line;)
        list_line(listing, level, 0, 0);
}

// Up to a closing brace in the first column, where most functions end.
static void list_lead_out(Listing *listing)
{
    for (int count = 0; listing->last.function && count < CONTEXT_LINES; count++) {
        const char *text = source_text_line(listing->source, listing->last);
        if (text && *text == '}')
            return;
        list_lines_after(listing, 1);
    }
}

// Lists the lines with no samples that come between the last one and `next`.
static void list_lead_in(Listing *listing, Level next)
{
    bool continues =
        listing->last.function && listing->last.function == next.function && listing->last.file == next.file;
    if (continues && next.line - listing->last.line <= GAP_LINES_MAX) {
        list_lines_after(listing, next.line - listing->last.line - 1);
        return;
    }
    list_lead_out(listing);
    const Function *function = next.function;
    bool is_near_start = !continues && function->line && function->file == next.file &&
                         next.line - function->line <= GAP_LINES_MAX;
    uint32_t count = is_near_start ? next.line - function->line : MIN(CONTEXT_LINES, next.line - 1);
    listing->last = (Level){ next.function, next.file, next.line - count - 1, next.module };
    list_lines_after(listing, count);
}

void add_source_table(const Profile *profile, const GPtrArray *chosen, const char *source_folder,
                      Report *report)
{
    static const Column columns[] = {
        SELF_SHARE_COLUMN,
        TOTAL_SHARE_COLUMN,
        FUNCTION_COLUMNS(true, true),
        { "file", "File", UNIT_PATH, .key = true },
        { "line", "Line", UNIT_ID, .key = true },
        { "text", "Source", UNIT_CODE },
        { 0 },
    };
    g_autoptr(SourceText) source = source_text_new(profile->recording, source_folder);
    Listing listing = { profile, source,
                        report_add_table(report, "source", "Source", VIEW_LISTING, columns) };
    listing.table->meaning = "Each line's own time, and its time with what it calls.";
    listing.table->text_rows = chosen ? G_MAXUINT : 0;

    g_auto(Tallies) selves = tallies_new(), totals = tallies_new();
    sum_self(profile, &selves, NULL);
    stack_tree_walk(profile, add_to_totals, &(Totalling){ profile, chosen, &totals });
    g_array_sort_with_data(totals.all, in_source_order, profile->functions);
    ARRAY_FOR_EACH(const Tally, total, totals.all) {
        Level level = functions_line(profile->functions, total->id);
        const Tally *self = tallies_find(&selves, total->id);
        list_lead_in(&listing, level);
        list_line(&listing, level, self ? self->weight : 0, total->weight);
    }
    list_lead_out(&listing);
}
