#include "tasks/hpc_perf/links.h"

#include "recording/statistics.h"
#include "tasks/hpc_perf/tables.h"

typedef struct {
    const char *host, *name;
    bool is_rdma;
    double values[LINK_FIGURES], span_s;
} Link;

Links *links_new(void)
{
    return g_array_new(false, false, sizeof(Link));
}

static void add_family(Links *links, const RankPart *part, const Readings *readings, Family family,
                       Report *report)
{
    g_autoptr(Subjects) subjects = subjects_find(part->recording, family);
    ARRAY_FOR_EACH(const Subject, subject, subjects) {
        Link link = { part->host, report_intern(report, subject->instance), family == FAMILY_RDMA,
                      .span_s = seconds_of(readings->span_ns) };
        for (int figure = 0; figure < LINK_FIGURES; figure++)
            link.values[figure] = subject_value(readings, subject, figure);
        // That the fast network was not used is worth a row.
        if (link.is_rdma || link.values[LINK_SENT_BYTES] + link.values[LINK_RECEIVED_BYTES] > 0)
            g_array_append_val(links, link);
    }
}

void links_add_host(Links *links, const RankPart *part, const Readings *readings, Report *report)
{
    add_family(links, part, readings, FAMILY_RDMA, report);
    add_family(links, part, readings, FAMILY_LINKS, report);
}

static int more_traffic_first(const void *a, const void *b)
{
    const Link *first = a, *second = b;
    return COMPARE(fmax(second->values[LINK_SENT_BYTES] + second->values[LINK_RECEIVED_BYTES], 0),
                   fmax(first->values[LINK_SENT_BYTES] + first->values[LINK_RECEIVED_BYTES], 0));
}

void links_add_table(Links *links, Report *report)
{
    static const Column columns[] = {
        { "host", "Host", UNIT_TEXT, .key = true },
        { "link", "Link", UNIT_TEXT, .key = true },
        { "kind", "Kind", UNIT_TEXT },
        { "sent_bytes", "Sent", UNIT_BYTES, METHOD_COUNTED },
        { "received_bytes", "Received", UNIT_BYTES, METHOD_COUNTED },
        { "use_share", "Use", UNIT_RATIO, METHOD_COUNTED,
          .meaning = "The busier direction's mean rate, over the link's speed." },
        { "faults", "Errors and drops", UNIT_COUNT, METHOD_COUNTED, .if_room = true },
        { "sent_packets", "Packets sent", UNIT_COUNT, METHOD_COUNTED, .detail = true },
        { "received_packets", "Packets received", UNIT_COUNT, METHOD_COUNTED, .detail = true },
        { 0 },
    };
    Table *table = report_add_table(report, "links", "Traffic of the whole hosts", VIEW_TABLE, columns);
    table->meaning =
        "From the kernel's counters, whoever caused it. Ranks of one host mostly talk through memory.";
    table->text_rows = TEXT_ROWS / 2;
    g_array_sort(links, more_traffic_first);
    ARRAY_FOR_EACH(const Link, link, links) {
        const double *values = link->values;
        double faults = isnan(values[LINK_ERRORS]) ? values[LINK_DROPS]
                                                   : values[LINK_ERRORS] + fmax(values[LINK_DROPS], 0);
        TABLE_ADD_ROW(table, cell_text(link->host), cell_text(link->name),
                      cell_text(link->is_rdma ? "RDMA" : "network"), cell_number(values[LINK_SENT_BYTES]),
                      cell_number(values[LINK_RECEIVED_BYTES]),
                      cell_number(fmax(values[LINK_SENT_BYTES], values[LINK_RECEIVED_BYTES]) / link->span_s /
                                  values[LINK_SPEED]),
                      cell_number(faults), cell_number(values[LINK_SENT_PACKETS]),
                      cell_number(values[LINK_RECEIVED_PACKETS]));
    }
}
