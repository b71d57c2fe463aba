#include "tasks/parts/context.h"

#include "base/parse.h"
#include "report/format.h"

enum { NAMES_MAX = 12, NOTES_MAX = 24, PROBLEMS_MAX = 4 };

static bool is_of_nodes(const Recording *recording)
{
    return recording_parts_kind(recording) == PARTS_OF_NODES;
}

char *parts_describe(const Recording *recording, const GArray *indexes)
{
    GString *text = g_string_new(parts_kind_name(recording_parts_kind(recording)));
    g_string_append(text, indexes->len > 1 ? "s " : " ");
    if (!is_of_nodes(recording)) {
        g_autofree char *numbers = number_list_to_text(indexes);
        return g_string_free(g_string_append(text, numbers), false);
    }
    for (guint i = 0; i < MIN(indexes->len, NAMES_MAX); i++)
        g_string_append_printf(text, "%s%s", i ? ", " : "",
                               recording_part(recording, g_array_index(indexes, int, i))->name);
    if (indexes->len > NAMES_MAX)
        g_string_append_printf(text, " and %u more", indexes->len - NAMES_MAX);
    return g_string_free(text, false);
}

static GArray *parts_that_are(const Recording *recording, PartState state)
{
    GArray *indexes = g_array_new(false, false, sizeof(int));
    for (int i = 0; i < (int)recording_part_count(recording); i++)
        if (recording_part(recording, i)->state == state)
            g_array_append_val(indexes, i);
    return indexes;
}

static void add_count(Report *report, FactGroup group, Column column, guint count)
{
    if (!report_find_fact(report, column.id))
        report_add_fact(report, group, column, cell_count(count));
}

// A task that reports jobs may have said as much in its own words.
static void add_list(const Recording *recording, Report *report, Column column, const GArray *indexes)
{
    if (report_find_fact(report, column.id))
        return;
    g_autoptr(GString) list = g_string_new(NULL);
    ARRAY_FOR_EACH(const int, index, indexes)
        g_string_append_printf(list, "%s%s", list->len ? "," : "", recording_part(recording, *index)->name);
    column.unit = is_of_nodes(recording) ? UNIT_TEXT : UNIT_ID_LIST;
    column.detail = true;
    report_add_fact(report, FACT_TRUST, column, cell_text(list->str));
}

static void add_missing(const Recording *recording, Report *report)
{
    bool nodes = is_of_nodes(recording);
    g_autoptr(GArray) missing = parts_that_are(recording, PART_MISSING);
    add_list(recording, report,
             (Column){ nodes ? "missing_nodes" : "missing_ranks", nodes ? "Missing nodes" : "Missing ranks",
                       .meaning = "Those that left no data." },
             missing);
    g_autofree char *names = parts_describe(recording, missing);
    // A few nodes have a note each, with the cause.
    if (nodes && missing->len > PROBLEMS_MAX)
        report_add_note(report, "Nothing is known of %s.", names);
    if (!nodes && missing->len)
        report_add_note(
            report,
            "Missing: %s. If a folder rank-N stayed on a host that shares no file system, copy it "
            "into this recording's, and report again.",
            names);
}

static void add_unfinished(const Recording *recording, Report *report)
{
    bool nodes = is_of_nodes(recording);
    g_autoptr(GArray) cut = parts_that_are(recording, PART_CUT_SHORT);
    add_list(recording, report,
             (Column){ nodes ? "cut_short_nodes" : "cut_short_ranks",
                       nodes ? "Nodes cut short" : "Ranks cut short",
                       .meaning = "Those whose recordings lack their ends." },
             cut);
    g_autofree char *names = parts_describe(recording, cut);
    if (cut->len)
        report_add_note(report, "%s: %s. The report has what %s had written by then.",
                        recording->is_in_progress ? "Still recording" : "Cut short", names,
                        cut->len > 1 ? "they" : "it");
}

static void add_problems(const Recording *recording, Report *report)
{
    guint said = 0;
    for (guint i = 0; i < recording_part_count(recording) && said < PROBLEMS_MAX; i++) {
        const Part *part = recording_part(recording, i);
        if (part->problem && ++said)
            report_add_note(report, "%s %s: %s%s", is_of_nodes(recording) ? "Node" : "Rank", part->name,
                            part->problem, g_str_has_suffix(part->problem, ".") ? "" : ".");
    }
}

static void add_hosts(const Recording *recording, Report *report)
{
    g_autoptr(GHashTable) hosts = g_hash_table_new(NULL, NULL);
    uint64_t worst_ns = 0;
    bool is_measured = true;
    for (guint i = 0; i < recording_part_count(recording); i++) {
        const Part *part = recording_part(recording, i);
        if (part->state == PART_MISSING)
            continue;
        g_hash_table_add(hosts, (void *)part->host);
        is_measured &= part->is_clock_measured;
        worst_ns = MAX(worst_ns, part->clock_error_ns);
    }
    guint count = g_hash_table_size(hosts);
    add_count(report, FACT_CONTEXT,
              (Column){ "hosts", "Hosts", UNIT_COUNT, .detail = count < 2 || is_of_nodes(recording) }, count);
    report_add_fact(report, FACT_TRUST,
                    (Column){ "clock_error_s", "Clocks agree within", UNIT_SECONDS, METHOD_COUNTED,
                              .detail = count < 2 || !is_measured || is_of_nodes(recording),
                              .meaning = "How far any host's times may be off the common clock." },
                    is_measured && count ? cell_duration(worst_ns) : cell_missing());
    if (count > 1 && !is_measured)
        report_add_note(report,
                        "The hosts' clocks were not compared, so times of different hosts agree only as "
                        "well as their times of day do.");
}

static void add_notes(const Recording *recording, Report *report)
{
    const GPtrArray *notes = recording_parts_notes(recording);
    g_autoptr(GArray) missing = parts_that_are(recording, PART_MISSING);
    for (guint i = 0; i < MIN(notes->len, NOTES_MAX); i++) {
        const PartsNote *note = notes->pdata[i];
        g_autofree char *names = parts_describe(recording, note->parts);
        if (note->parts->len + missing->len >= recording_part_count(recording))
            report_add_note(report, "%s", note->text);
        else
            report_add_note(report, "On %s: %s", names, note->text);
    }
    if (notes->len > NOTES_MAX)
        report_add_note(report, "%u more notes are in the reports that --part gives.",
                        notes->len - NOTES_MAX);
}

void parts_add_context(const Recording *recording, Report *report)
{
    if (!recording_has_parts(recording))
        return;
    bool nodes = is_of_nodes(recording);
    add_count(report, FACT_HEADLINE,
              (Column){ nodes ? "node_count" : "rank_count", nodes ? "Nodes" : "Ranks", UNIT_COUNT },
              recording_part_count(recording));
    add_missing(recording, report);
    add_unfinished(recording, report);
    add_problems(recording, report);
    add_hosts(recording, report);
    add_notes(recording, report);
}
