#include "collect/perf_stat/sheet.h"

#include <math.h>

// A reading is what was counted before perf scaled it up, so it has a fraction. A power of 2 keeps it exact.
#define STEPS_PER_COUNT 0x1p16
#define FINE_COUNT_MAX 0x1p40
#define READING_MAX 0x1p62

enum { INTERVALS_HELD = 3, CELLS_MAX = 1 << 20 };

// One of perf's events, in all places. An event that perf was given twice has two.
typedef struct {
    char *name;
    uint32_t group;
    StatOutcome outcome; // the best that any row had
} Column;

// A place in a cgroup.
typedef struct {
    char *name, *cgroup; // or NULL
    int cpu;
    uint32_t tid;
    bool is_nested;      // in a cgroup that the file has too
    uint64_t enabled_ns; // the most of any event there, in the interval being written
    bool has_run;        // in that interval
} Place;

// A column in a place.
typedef struct {
    Column *column;
    Place *place;
    char *pmu; // or NULL
    Id series;
    double steps;
} Cell;

// The cells of the rows that have the same texts.
typedef struct {
    GPtrArray *cells;
    guint used;
    uint64_t used_in; // the number of an interval
} Repeats;

typedef struct {
    Cell *cell;
    StatRow row; // its texts are gone, and its count is in base units
} Entry;

typedef struct {
    uint64_t end_ns;
    GArray *entries;
} Interval;

struct Sheet {
    Writer *writer;
    Session *session;
    GHashTable *cells, *places, *columns; // by their texts
    GPtrArray *cell_list;
    GString *key;
    GQueue held; // of Interval *; rows go to the last
    uint64_t interval_number;
    bool has_times, has_started, has_runs;
    uint64_t origin_ns, written_ns; // by perf's clock
    uint64_t last_span_ns, least_span_ns;
    uint32_t groups;
};

static void column_free(void *column)
{
    g_free(((Column *)column)->name);
    g_free(column);
}

static void place_free(void *pointer)
{
    Place *place = pointer;
    g_free(place->name);
    g_free(place->cgroup);
    g_free(place);
}

static void cell_free(void *cell)
{
    g_free(((Cell *)cell)->pmu);
    g_free(cell);
}

static void repeats_free(void *repeats)
{
    g_ptr_array_unref(((Repeats *)repeats)->cells);
    g_free(repeats);
}

static void interval_free(void *interval)
{
    g_array_unref(((Interval *)interval)->entries);
    g_free(interval);
}

Sheet *sheet_new(Writer *writer, Session *session)
{
    Sheet *sheet = g_new(Sheet, 1);
    *sheet = (Sheet){
        writer,
        session,
        .cells = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, repeats_free),
        .places = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, place_free),
        .columns = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, column_free),
        .cell_list = g_ptr_array_new_with_free_func(cell_free),
        .key = g_string_new(NULL),
    };
    return sheet;
}

void sheet_free(Sheet *sheet)
{
    g_queue_clear_full(&sheet->held, interval_free);
    g_hash_table_unref(sheet->cells);
    g_hash_table_unref(sheet->places);
    g_hash_table_unref(sheet->columns);
    g_ptr_array_unref(sheet->cell_list);
    g_string_free(sheet->key, true);
    g_free(sheet);
}

static char *field_text(StatField field)
{
    return field.size ? g_utf8_make_valid(field.start, (gssize)field.size) : NULL;
}

static const char *make_key(Sheet *sheet, const StatRow *row, bool with_event)
{
    const StatField fields[] = { row->place, row->cgroup, row->event };
    g_string_truncate(sheet->key, 0);
    for (size_t i = 0; i < G_N_ELEMENTS(fields) - !with_event; i++)
        g_string_append_c(g_string_append_len(sheet->key, fields[i].start, (gssize)fields[i].size), '\n');
    return sheet->key->str;
}

static Place *find_place(Sheet *sheet, const StatRow *row)
{
    const char *key = make_key(sheet, row, false);
    Place *place = g_hash_table_lookup(sheet->places, key);
    if (!place) {
        place = g_new(Place, 1);
        *place = (Place){ field_text(row->place), field_text(row->cgroup), row->cpu, row->tid };
        g_hash_table_insert(sheet->places, g_strdup(key), place);
    }
    return place;
}

static Column *find_column(Sheet *sheet, const char *name, guint repeat)
{
    g_autofree char *key = g_strdup_printf("%u %s", repeat, name);
    Column *column = g_hash_table_lookup(sheet->columns, key);
    if (!column) {
        column = g_new(Column, 1);
        *column = (Column){ g_strdup(name), .outcome = STAT_NOT_SUPPORTED };
        g_hash_table_insert(sheet->columns, g_steal_pointer(&key), column);
    }
    return column;
}

// With --no-merge, perf names one PMU of several as in "EVENT [PMU]".
static Cell *add_cell(Sheet *sheet, const StatRow *row, guint repeat)
{
    Cell *cell = g_new0(Cell, 1);
    g_ptr_array_add(sheet->cell_list, cell);
    g_autofree char *name = field_text(row->event);
    char *bracket = g_str_has_suffix(name, "]") ? strstr(name, " [") : NULL;
    if (bracket) {
        cell->pmu = g_strndup(bracket + 2, strlen(bracket) - 3);
        *bracket = '\0';
    }
    cell->place = find_place(sheet, row);
    cell->column = find_column(sheet, name, repeat);
    if (stat_row_factor(row) == 0) {
        g_autofree char *unit = field_text(row->unit);
        writer_note(sheet->writer, "%s is in %s, as perf scaled it.", name, unit);
    }
    return cell;
}

static Cell *find_cell(Sheet *sheet, const StatRow *row)
{
    Repeats *repeats = g_hash_table_lookup(sheet->cells, make_key(sheet, row, true));
    if (!repeats) {
        repeats = g_new(Repeats, 1);
        *repeats = (Repeats){ g_ptr_array_new() };
        g_hash_table_insert(sheet->cells, g_strdup(sheet->key->str), repeats);
    }
    repeats->used = repeats->used_in == sheet->interval_number ? repeats->used : 0;
    repeats->used_in = sheet->interval_number;
    if (repeats->used == repeats->cells->len)
        g_ptr_array_add(repeats->cells, add_cell(sheet, row, repeats->used));
    return repeats->cells->pdata[repeats->used++];
}

// A newer perf may write "tool/duration_time/".
static bool is_tool_event(const Column *column, const char *name)
{
    size_t skipped = g_str_has_prefix(column->name, "tool/") ? strlen("tool/") : 0;
    return g_str_has_prefix(column->name + skipped, name);
}

// perf reads these from the clock, whether or not the target runs.
static bool is_clock(const Column *column)
{
    return is_tool_event(column, "duration_time") || is_tool_event(column, "user_time") ||
           is_tool_event(column, "system_time");
}

// A column joins the group of the one before it in the same place, if they ran for the same time.
static void assign_groups(Sheet *sheet, const Interval *interval, bool only_counted)
{
    g_autoptr(GHashTable) previous = g_hash_table_new(NULL, NULL); // a place's last entry
    g_autoptr(GHashTable) members = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    ARRAY_FOR_EACH(Entry, entry, interval->entries) {
        Column *column = entry->cell->column;
        if (only_counted && entry->row.outcome != STAT_COUNTED)
            continue;
        const Entry *before = g_hash_table_lookup(previous, entry->cell->place);
        g_hash_table_insert(previous, entry->cell->place, entry);
        if (column->group)
            continue;
        uint32_t group =
            before && before->row.running_ns == entry->row.running_ns ? before->cell->column->group : 0;
        if (!group || !g_hash_table_add(members, g_strdup_printf("%u %s", group, column->name))) {
            group = ++sheet->groups;
            g_hash_table_add(members, g_strdup_printf("%u %s", group, column->name));
        }
        column->group = group;
    }
}

static bool is_within(const char *cgroup, const char *outer)
{
    cgroup += *cgroup == '/';
    outer += *outer == '/';
    size_t size = strlen(outer);
    return size ? strncmp(cgroup, outer, size) == 0 && cgroup[size] == '/' && cgroup[size + 1] : *cgroup;
}

// Places are summed, and a cgroup's counts hold those of the cgroups within it.
static void leave_out_nested_cgroups(Sheet *sheet)
{
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    POINTERS_FOR_EACH(const Cell, cell, sheet->cell_list)
        if (cell->place->cgroup)
            g_hash_table_add(names, cell->place->cgroup);
    g_autofree const char **cgroups = (const char **)g_hash_table_get_keys_as_array(names, NULL);
    g_autoptr(GList) places = g_hash_table_get_values(sheet->places);
    for (GList *link = places; link; link = link->next) {
        Place *place = link->data;
        for (const char **outer = cgroups; place->cgroup && *outer && !place->is_nested; outer++)
            if ((place->is_nested = is_within(place->cgroup, *outer)))
                writer_note(sheet->writer, "The cgroup %s is left out, as the counts of %s include it.",
                            place->cgroup, *outer);
    }
}

static void define_series(Sheet *sheet, Cell *cell, double count)
{
    const Place *place = cell->place;
    const char *parts[] = { place->cpu < 0 ? place->name : NULL, cell->pmu, place->cgroup };
    g_autoptr(GString) instance = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        if (parts[i])
            g_string_append_printf(instance, "%s%s", instance->len ? " " : "", parts[i]);
    Id thread = 0;
    const char *dash = place->tid && place->name ? strrchr(place->name, '-') : NULL;
    if (dash) {
        g_autofree char *name = g_strndup(place->name, (size_t)(dash - place->name));
        thread = writer_intern(sheet->writer, RECORD_THREAD,
                               &(ThreadRecord){ place->tid, place->tid, writer_text(sheet->writer, name) });
    }
    cell->steps = count < FINE_COUNT_MAX ? STEPS_PER_COUNT : 1;
    cell->series = writer_series(sheet->writer, (SeriesName){
                                                    .name = cell->column->name,
                                                    .instance = instance->len ? instance->str : NULL,
                                                    .source = "perf stat",
                                                    .thread = thread,
                                                    .has_cpu = place->cpu >= 0,
                                                    .cpu = place->cpu,
                                                    .group = cell->column->group,
                                                    .scale = 1 / cell->steps,
                                                });
}

static void survey_places(const Interval *interval)
{
    ARRAY_FOR_EACH(const Entry, entry, interval->entries) {
        entry->cell->place->has_run = false;
        entry->cell->place->enabled_ns = 0;
    }
    ARRAY_FOR_EACH(const Entry, entry, interval->entries) {
        Place *place = entry->cell->place;
        if (entry->row.outcome == STAT_COUNTED && !is_clock(entry->cell->column)) {
            place->has_run = true;
            place->enabled_ns = MAX(place->enabled_ns, stat_row_reading(&entry->row, 0).enabled_ns);
        }
    }
}

// An event that counts elsewhere in the file. Either the target never ran, which perf shows as 100% of no
// time, and the count is 0; or the event never got its turn.
static ReadingRecord read_uncounted(const Entry *entry, uint64_t span_ns)
{
    const Place *place = entry->cell->place;
    if (!place->has_run && entry->row.has_running && entry->row.percent >= 100)
        return (ReadingRecord){ 0 };
    return (ReadingRecord){ .enabled_ns = MAX(place->enabled_ns ? place->enabled_ns : span_ns, 1) };
}

static bool write_entry(Sheet *sheet, const Entry *entry, uint64_t span_ns, GError **error)
{
    Cell *cell = entry->cell;
    if (cell->place->is_nested)
        return true;
    if (!cell->series)
        define_series(sheet, cell, entry->row.count);
    if (cell->column->outcome != STAT_COUNTED || entry->row.outcome == STAT_NOT_SUPPORTED)
        return true;
    double count = entry->row.count * cell->steps;
    if (!(count < READING_MAX))
        return fail(error, "a count of %s is too large: %g", cell->column->name, entry->row.count);
    ReadingRecord reading = entry->row.outcome == STAT_COUNTED ? stat_row_reading(&entry->row, count)
                                                               : read_uncounted(entry, span_ns);
    reading.time_ns = sheet->written_ns - sheet->origin_ns;
    reading.span_ns = span_ns;
    reading.series = cell->series;
    writer_add(sheet->writer, RECORD_READING, &reading);
    return true;
}

static bool lacks_groups(const Interval *interval)
{
    ARRAY_FOR_EACH(const Entry, entry, interval->entries)
        if (!entry->cell->column->group)
            return true;
    return false;
}

static bool write_interval(Sheet *sheet, const Interval *interval, GError **error)
{
    uint64_t span_ns = interval->end_ns - sheet->written_ns;
    if (lacks_groups(interval))
        assign_groups(sheet, interval, false);
    survey_places(interval);
    ARRAY_FOR_EACH(const Entry, entry, interval->entries)
        if (!write_entry(sheet, entry, span_ns, error))
            return false;
    // The last interval ends with the workload, and tells nothing of the rest.
    if (sheet->last_span_ns)
        sheet->least_span_ns =
            MIN(sheet->least_span_ns ? sheet->least_span_ns : UINT64_MAX, sheet->last_span_ns);
    sheet->last_span_ns = span_ns;
    sheet->written_ns = interval->end_ns;
    if (writer_wants_readings_flushed(sheet->writer))
        writer_flush_readings(sheet->writer, sheet->written_ns - sheet->origin_ns);
    return true;
}

static uint64_t held_end_ns(Sheet *sheet, guint index)
{
    return ((const Interval *)g_queue_peek_nth(&sheet->held, index))->end_ns;
}

// Of a file that has lost its head, nothing tells when the first interval began.
static void drop_interval_of_unknown_length(Sheet *sheet)
{
    if (sheet->held.length < INTERVALS_HELD)
        return;
    uint64_t end_ns = held_end_ns(sheet, 0);
    if (sheet->written_ns || end_ns < 2 * (held_end_ns(sheet, 1) - end_ns) + NS_PER_S / 2)
        return;
    sheet->origin_ns = sheet->written_ns = end_ns;
    interval_free(g_queue_pop_head(&sheet->held));
    writer_note(
        sheet->writer,
        "The file starts %.1f s into perf's run. Its first interval, whose length is unknown, is left "
        "out, and times count from there.",
        seconds_of(end_ns));
}

static bool write_held(Sheet *sheet, GError **error)
{
    if (!sheet->has_started) {
        drop_interval_of_unknown_length(sheet);
        leave_out_nested_cgroups(sheet);
        for (GList *link = sheet->held.head; link; link = link->next)
            assign_groups(sheet, link->data, true);
    }
    sheet->has_started = true;
    bool is_well = true;
    for (Interval *interval; is_well && (interval = g_queue_pop_head(&sheet->held)); interval_free(interval))
        is_well = write_interval(sheet, interval, error);
    return is_well;
}

static bool has_counts(const Interval *interval)
{
    ARRAY_FOR_EACH(const Entry, entry, interval->entries)
        if (entry->row.outcome == STAT_COUNTED)
            return true;
    return false;
}

static bool start_interval(Sheet *sheet, uint64_t end_ns, GError **error)
{
    const Interval *last = g_queue_peek_tail(&sheet->held);
    if (last && end_ns < last->end_ns)
        return fail(error, "the time goes back to %.3f s, so another run of perf starts: give each a file",
                    seconds_of(end_ns));
    // Until something is counted, perf may be waiting out its --delay.
    if (last && !sheet->has_started && sheet->held.length == 1 && !has_counts(last)) {
        sheet->written_ns = last->end_ns;
        g_queue_clear_full(&sheet->held, interval_free);
    }
    if ((sheet->has_started || sheet->held.length == INTERVALS_HELD) && !write_held(sheet, error))
        return false;
    Interval *interval = g_new(Interval, 1);
    *interval = (Interval){ end_ns, g_array_new(false, false, sizeof(Entry)) };
    g_queue_push_tail(&sheet->held, interval);
    sheet->interval_number++;
    return true;
}

bool sheet_add(Sheet *sheet, const StatRow *row, GError **error)
{
    // Beside intervals, rows with no time are their summary.
    if (sheet->has_times && !row->has_time)
        return true;
    if (row->has_time && !sheet->has_times)
        g_queue_clear_full(&sheet->held, interval_free);
    sheet->has_times = row->has_time;
    const Interval *last = g_queue_peek_tail(&sheet->held);
    if ((!last || last->end_ns != row->time_ns) && !start_interval(sheet, row->time_ns, error))
        return false;
    if (sheet->cell_list->len >= CELLS_MAX)
        return fail(error, "it has over %d events, counting each place's", CELLS_MAX);

    Entry entry = { find_cell(sheet, row), *row };
    double factor = stat_row_factor(row);
    entry.row.count *= factor != 0 ? factor : 1;
    entry.cell->column->outcome = MIN(entry.cell->column->outcome, row->outcome);
    g_array_append_val(((Interval *)g_queue_peek_tail(&sheet->held))->entries, entry);
    return true;
}

void sheet_start_run(Sheet *sheet)
{
    sheet->has_runs |= sheet->held.length > 0;
}

// One run may read the clock several times, a moment apart.
static void time_totals(Sheet *sheet, Interval *totals)
{
    double least_ns = INFINITY, most_ns = 0;
    ARRAY_FOR_EACH(const Entry, entry, totals->entries) {
        double ns = entry->row.count;
        if (is_tool_event(entry->cell->column, "duration_time") && ns > 0 && ns < READING_MAX) {
            least_ns = MIN(least_ns, ns);
            most_ns = MAX(most_ns, ns);
        }
    }
    if (sheet->has_runs || most_ns > 1.02 * least_ns + NS_PER_MS)
        writer_note(sheet->writer, "The file holds several runs of perf. A metric may take its events from "
                                   "different ones, and the elapsed time is unknown.");
    else
        totals->end_ns = (uint64_t)most_ns;
}

// perf sleeps for the interval and then reads, so each is a little longer than was asked for.
static uint64_t round_down_to_two_digits(uint64_t ns)
{
    uint64_t unit = 1;
    while (ns / unit >= 100)
        unit *= 10;
    return ns - ns % unit;
}

static json_t *list_missing(const Sheet *sheet)
{
    json_t *missing = json_object();
    POINTERS_FOR_EACH(const Cell, cell, sheet->cell_list)
        json_object_set_new(missing, cell->column->name,
                            json_string(stat_outcome_reason(cell->column->outcome)));
    POINTERS_FOR_EACH(const Cell, cell, sheet->cell_list)
        if (cell->column->outcome == STAT_COUNTED)
            json_object_del(missing, cell->column->name);
    return missing;
}

bool sheet_finish(Sheet *sheet, GError **error)
{
    if (!sheet->has_times && sheet->held.length)
        time_totals(sheet, g_queue_peek_head(&sheet->held));
    if (!write_held(sheet, error))
        return false;
    sheet->session->poll_ns =
        sheet->least_span_ns ? round_down_to_two_digits(sheet->least_span_ns) : sheet->last_span_ns;
    json_object_set_new(sheet->session->details, "missing", list_missing(sheet));
    return writer_flush_readings(sheet->writer, sheet->written_ns - sheet->origin_ns) ||
           fail(error, "cannot write its recording: %s", writer_end_cause(sheet->writer));
}
