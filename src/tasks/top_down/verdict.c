#include "tasks/top_down/verdict.h"

#include "report/format.h"

// docs/top-down.md gives the reasons for these.
#define BOTTLENECK_SHARE 0.2
#define SEVERE_SHARE 0.4
#define DOMINANT_PART (1.0 / 3)
#define WHOLE_COVERAGE 0.99
#define COVERAGE_MIN 0.03
#define COUNTED_S_MIN 0.1
#define ROUNDING_SHARE 0.02
#define SUM_ERROR_MAX 0.1

static bool is_well_covered(const Node *node, uint64_t span_ns)
{
    double coverage = node->figure.coverage;
    return coverage >= WHOLE_COVERAGE ||
           (coverage >= COVERAGE_MIN && (!span_ns || coverage * seconds_of(span_ns) >= COUNTED_S_MIN));
}

static const char *percent(Report *report, double share)
{
    g_autofree char *text = format_cell(UNIT_RATIO, cell_number(share));
    return report_intern(report, text);
}

// What a node and its siblings add up to.
typedef struct {
    Node *largest;      // of those that are lost slots
    Node *useful;       // that which is not
    double unexplained; // the part of their parent that those without a value may have
    const char *doubt;  // why they cannot be compared, as a clause; or NULL
} Siblings;

static Siblings weigh_siblings(const Tree *tree, const Node *first, uint64_t span_ns, Report *report)
{
    Siblings siblings = { 0 };
    double rest = first->parent ? first->parent->figure.value : 1;
    bool are_whole = true;
    POINTERS_FOR_EACH(Node, node, tree->nodes) {
        if (!node->is_chosen || !nodes_are_siblings(node, first) || node_flag(node, "overlaps"))
            continue;
        double share = node->figure.value;
        are_whole &= !isnan(share);
        if (isnan(share))
            continue;
        rest -= share;
        if (node->figure.is_impossible && (share < -ROUNDING_SHARE || share > ROUNDING_SHARE))
            siblings.doubt = report_printf(report, "%s came out as %s, which is impossible", node->name,
                                           percent(report, share));
        else if (!is_well_covered(node, span_ns))
            siblings.doubt = report_printf(
                report,
                "the counters took turns, and those of %s ran for only %s of the time. Run for longer, "
                "or count fewer events with -L",
                node->name, percent(report, node->figure.coverage));
        else if (node_flag(node, "useful"))
            siblings.useful = node;
        else if (!siblings.largest || share > siblings.largest->figure.value)
            siblings.largest = node;
    }
    siblings.unexplained = are_whole ? 0 : rest;
    if (!first->parent && !siblings.doubt && (are_whole ? fabs(rest) : -rest) > SUM_ERROR_MAX)
        siblings.doubt =
            report_printf(report, "level 1 adds up to %s, which is impossible", percent(report, 1 - rest));
    if (!first->parent && siblings.useful && siblings.useful->figure.value == 0)
        siblings.doubt = "nothing retired, which is impossible. A hypervisor may block the event";
    return siblings;
}

static Node *dominant_child(const Tree *tree, const Node *parent, uint64_t span_ns, Report *report)
{
    POINTERS_FOR_EACH(const Node, node, tree->nodes) {
        if (node->parent != parent)
            continue;
        Siblings children = weigh_siblings(tree, node, span_ns, report);
        double least = MAX(children.unexplained, DOMINANT_PART * parent->figure.value);
        return !children.doubt && children.largest && children.largest->figure.value >= least
                   ? children.largest
                   : NULL;
    }
    return NULL;
}

static Node *choose_root(Siblings *roots)
{
    double largest = roots->largest ? roots->largest->figure.value : 0;
    if (roots->doubt)
        return NULL;
    if (largest >= BOTTLENECK_SHARE && largest >= roots->unexplained)
        return roots->largest;
    if (roots->useful && roots->unexplained < BOTTLENECK_SHARE)
        return roots->useful;
    roots->doubt = "too much of level 1 is missing";
    return NULL;
}

static const Node *root_of(const Node *node)
{
    while (node->parent)
        node = node->parent;
    return node;
}

// As in "Backend Bound (61.0%) → Memory Bound (55.2%)".
static const char *describe_path(const Node *node, Report *report)
{
    return report_printf(report, "%s%s%s (%s)", node->parent ? describe_path(node->parent, report) : "",
                         node->parent ? CALL_PATH_SEPARATOR : "", node->name,
                         percent(report, node->figure.value));
}

static const char *describe_verdict(const Node *end, Report *report)
{
    const char *path = describe_path(end, report);
    return node_flag(root_of(end), "useful")
               ? report_printf(report, "No kind of stall takes %.0f%% of the slots. The largest part is %s.",
                               100 * BOTTLENECK_SHARE, path)
               : report_printf(report, "The bottleneck is %s.", path);
}

static void add_to_summary(Report *report, const char *core_type, const char *sentence)
{
    report->summary = report_printf(report, "%s%s%s%s%s", report->summary ? report->summary : "",
                                    report->summary ? " " : "", core_type ? core_type : "",
                                    core_type ? "s: " : "", sentence);
}

static const Node *mark_path(Tree *tree, const Node *first_root, uint64_t span_ns, Report *report)
{
    Siblings roots = weigh_siblings(tree, first_root, span_ns, report);
    if (!roots.largest && !roots.useful && !roots.doubt)
        return NULL;
    if (tree->doubt)
        roots.doubt = tree->doubt;
    const Node *end = NULL;
    for (Node *node = choose_root(&roots); node; node = dominant_child(tree, node, span_ns, report)) {
        node->is_on_path = true;
        end = node;
    }
    add_to_summary(report, first_root->core_type,
                   end ? describe_verdict(end, report)
                       : report_printf(report, "No bottleneck is named, as %s.", roots.doubt));
    return end;
}

// How many times its threshold a rate is; NaN if it has none or cannot be trusted.
static double excess(const Node *rate, uint64_t span_ns)
{
    const char *high = node_text(rate, "high");
    return high && !rate->figure.is_impossible && is_well_covered(rate, span_ns)
               ? rate->figure.value / g_ascii_strtod(high, NULL)
               : NAN;
}

// With a `finding`, only among the rates that give that one. NULL if none is high.
static const Node *highest_rate(const Tree *tree, const char *finding, uint64_t span_ns)
{
    if (tree->doubt)
        return NULL;
    const Node *highest = NULL;
    POINTERS_FOR_EACH(const Node, rate, tree->rates)
        if ((!finding || g_strcmp0(node_text(rate, "finding"), finding) == 0) &&
            excess(rate, span_ns) > (highest ? excess(highest, span_ns) : 1))
            highest = rate;
    return highest;
}

const Node *verdict_reach(Tree *tree, uint64_t span_ns, Report *report)
{
    const Node *verdict = NULL, *last_root = NULL;
    POINTERS_FOR_EACH(const Node, node, tree->nodes) {
        if (node->parent || (last_root && nodes_are_siblings(node, last_root)))
            continue;
        const Node *end = mark_path(tree, last_root = node, span_ns, report);
        verdict = verdict ? verdict : end;
    }
    return verdict ? verdict : highest_rate(tree, NULL, span_ns);
}

static bool ends_path(const Tree *tree, const Node *node)
{
    POINTERS_FOR_EACH(const Node, other, tree->nodes)
        if (other->parent == node && other->is_on_path)
            return false;
    return node->is_on_path;
}

static Finding node_finding(const Node *node, guint row, Report *report)
{
    const Node *root = root_of(node);
    const char *meaning = node_text(node, "meaning");
    return (Finding){
        .severity = node_flag(root, "useful")            ? SEVERITY_LOW
                    : root->figure.value >= SEVERE_SHARE ? SEVERITY_HIGH
                                                         : SEVERITY_MEDIUM,
        .evidence = report_printf(report, "%s takes %s of the %s%sslots. %s", node->name,
                                  percent(report, node->figure.value), node->core_type ? node->core_type : "",
                                  node->core_type ? "s' " : "", meaning ? meaning : ""),
        .table = "tree",
        .row = row,
    };
}

static Finding rate_finding(const Node *rate, guint row, Report *report)
{
    Unit unit = unit_named(rate->metric->unit);
    g_autofree char *value = format_cell(unit, cell_number(rate->figure.value));
    g_autofree char *high = format_cell(unit, cell_number(g_ascii_strtod(node_text(rate, "high"), NULL)));
    return (Finding){
        .severity = SEVERITY_MEDIUM,
        .evidence =
            report_printf(report, "%s: %s. By a rule of thumb, over %s is high.", rate->name, value, high),
        .table = "rates",
        .row = row,
    };
}

static void add_finding(const Node *node, Finding finding, const char *place, const char *hint,
                        Report *report)
{
    const char *id = node_inherited_text(node, "finding"), *advice = node_inherited_text(node, "advice");
    if (!advice)
        return;
    finding.id = id ? id : "bottleneck";
    finding.where = place;
    finding.advice = hint ? report_printf(report, "%s %s", advice, hint) : advice;
    report_add_finding(report, finding);
}

void verdict_add_findings(const Tree *tree, uint64_t span_ns, const Node *verdict, const char *place,
                          const char *hint, Report *report)
{
    guint row = 0;
    POINTERS_FOR_EACH(const Node, node, tree->nodes) {
        if (ends_path(tree, node))
            add_finding(node, node_finding(node, row, report), node == verdict ? place : NULL,
                        node == verdict ? hint : NULL, report);
        row += node->is_chosen;
    }
    row = 0;
    POINTERS_FOR_EACH(const Node, rate, tree->rates) {
        const char *id = node_text(rate, "finding");
        bool is_said =
            verdict && verdict->is_on_path && g_strcmp0(node_inherited_text(verdict, "finding"), id) == 0;
        if (id && !is_said && highest_rate(tree, id, span_ns) == rate)
            add_finding(rate, rate_finding(rate, row, report), rate == verdict ? place : NULL,
                        rate == verdict ? hint : NULL, report);
        row++;
    }
}
