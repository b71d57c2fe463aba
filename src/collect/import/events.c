#include "collect/import/events.h"

// `defer_callchain` of Linux 6.19, which the headers may lack: the user's part comes in a later record.
static bool defers_callchain(const struct perf_event_attr *attribute)
{
    uint64_t flags;
    memcpy(&flags, (const char *)attribute + offsetof(struct perf_event_attr, read_format) + sizeof flags,
           sizeof flags);
    return flags >> 38 & 1;
}

static bool is_software(const struct perf_event_attr *attribute, uint64_t config)
{
    return attribute->type == PERF_TYPE_SOFTWARE && attribute->config == config;
}

static bool is_clock(const struct perf_event_attr *attribute)
{
    return is_software(attribute, PERF_COUNT_SW_CPU_CLOCK) ||
           is_software(attribute, PERF_COUNT_SW_TASK_CLOCK);
}

bool events_measures_time(const struct perf_event_attr *attribute)
{
    return is_clock(attribute) ||
           (attribute->type == PERF_TYPE_HARDWARE && (uint32_t)attribute->config == PERF_COUNT_HW_CPU_CYCLES);
}

// A file that was cut short does not name it, but only AArch64 has both registers 12 and 32 to give.
bool events_architecture(const PerfHeader *header, Architecture *architecture)
{
    uint64_t mask = 0, arm_mask = perf_register_mask(ARCHITECTURE_AARCH64),
             x86_mask = perf_register_mask(ARCHITECTURE_X86_64);
    ARRAY_FOR_EACH(const struct perf_event_attr, attribute, header->attributes)
        mask |= attribute->sample_regs_user;
    const char *name = header->architecture;
    bool is_arm =
        name ? g_str_equal(name, "aarch64") || g_str_equal(name, "arm64") : (mask & arm_mask) == arm_mask;
    *architecture = is_arm ? ARCHITECTURE_AARCH64 : ARCHITECTURE_X86_64;
    return is_arm ||
           (name ? g_str_equal(name, "x86_64") : (mask & x86_mask) == x86_mask && !(mask >> 12 & 1));
}

static StackKind stacks_of(const PerfHeader *header, const struct perf_event_attr *attribute)
{
    uint64_t type = attribute->sample_type;
    Architecture architecture;
    if (defers_callchain(attribute))
        return STACKS_UNREADABLE;
    if (type & PERF_SAMPLE_CALLCHAIN && (!attribute->exclude_callchain_user || attribute->exclude_user))
        return STACKS_BY_FRAME_POINTERS;
    if (type & PERF_SAMPLE_STACK_USER && type & PERF_SAMPLE_REGS_USER &&
        events_architecture(header, &architecture))
        return STACKS_COPIED;
    return type & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER) ? STACKS_UNREADABLE : STACKS_NONE;
}

// perf opens a generic event once for each type of core, whose PMU it puts in the upper half of `config`.
static bool differ_in_core_type(const struct perf_event_attr *a, const struct perf_event_attr *b)
{
    return (a->type == PERF_TYPE_HARDWARE || a->type == PERF_TYPE_HW_CACHE) && a->type == b->type &&
           (uint32_t)a->config == (uint32_t)b->config && a->config >> 32 && b->config >> 32 &&
           a->config != b->config && a->exclude_user == b->exclude_user &&
           a->exclude_kernel == b->exclude_kernel;
}

// Each attribute of the event must be for another type of core, or the event was asked for twice.
static bool can_join(const GArray *events, const PerfHeader *header, uint32_t event)
{
    const struct perf_event_attr *next = perf_header_attribute(header, events->len);
    for (guint i = 0; i < events->len; i++)
        if (g_array_index(events, ImportedEvent, i).event == event &&
            !differ_in_core_type(perf_header_attribute(header, i), next))
            return false;
    return true;
}

void events_update(GArray *events, const PerfHeader *header)
{
    while (events->len < header->attributes->len) {
        const struct perf_event_attr *attribute = perf_header_attribute(header, events->len);
        ImportedEvent added = { .stacks = stacks_of(header, attribute) };
        for (guint i = 0; i < events->len; i++) {
            uint32_t event = g_array_index(events, ImportedEvent, i).event;
            if (differ_in_core_type(perf_header_attribute(header, i), attribute) &&
                can_join(events, header, event)) {
                added.event = event;
                break;
            }
            added.event = MAX(added.event, event + 1);
        }
        g_array_append_val(events, added);
    }
}

void events_prepare_sample(const ImportedEvent *event, const struct perf_event_attr *attribute,
                           PerfSample *sample)
{
    // The kernel turns a timer's frequency into a fixed period.
    if (!(attribute->sample_type & PERF_SAMPLE_PERIOD) && is_clock(attribute) && attribute->freq)
        sample->period = NS_PER_S / MAX(attribute->sample_freq, 1);
    if (event->stacks != STACKS_COPIED)
        sample->register_mask = 0;
    if (event->stacks == STACKS_UNREADABLE)
        sample->callchain = (Cursor){ 0 };
}

static char *generic_name(const struct perf_event_attr *attribute)
{
    g_autofree char *name = event_generic_name(attribute->type, attribute->config);
    const char *modifier = attribute->exclude_kernel ? ":u" : attribute->exclude_user ? ":k" : "";
    return name ? g_strconcat(name, modifier, NULL)
                : g_strdup_printf("%u/0x%llx/%s", attribute->type, attribute->config, modifier + !!*modifier);
}

char *events_name(const PerfHeader *header, guint index)
{
    const char *given = index < header->names->len ? header->names->pdata[index] : NULL;
    return given ? g_strdup(given) : generic_name(perf_header_attribute(header, index));
}

// Cycles stay a count: the file does not say how long they took.
static SessionEvent *session_event(Session *session, const PerfHeader *header, guint index, uint32_t event,
                                   Writer *writer)
{
    const struct perf_event_attr *attribute = perf_header_attribute(header, index);
    if (event == session->events->len) {
        g_autofree char *name = events_name(header, index);
        session_add_event(
            session,
            (SessionEvent){ name, is_clock(attribute) ? EVENT_MEASURES_NS : EVENT_MEASURES_COUNT,
                            !attribute->exclude_user, !attribute->exclude_kernel, .is_empty = true });
        return &g_array_index(session->events, SessionEvent, event);
    }
    SessionEvent *joined = &g_array_index(session->events, SessionEvent, event);
    g_free(joined->name);
    joined->name = generic_name(attribute);
    writer_note(writer, "%s is the sum of that event on all types of core.", joined->name);
    return joined;
}

static void note_stacks(StackKind stacks, Writer *writer)
{
    if (stacks == STACKS_BY_FRAME_POINTERS)
        writer_note(writer,
                    "The stacks follow frame pointers. Code built without them hides its callers, whose "
                    "totals are then too low, and nothing shows where. 'perf record --call-graph dwarf' "
                    "needs none.");
    else if (stacks == STACKS_UNREADABLE)
        writer_note(writer,
                    "The file's stacks were left out: Sonde reads those of plain 'perf record -g' and, "
                    "from x86-64 and AArch64, of '--call-graph dwarf'.");
}

static void note_empty_events(const GArray *events, const PerfHeader *header, const Session *session,
                              Writer *writer)
{
    g_autoptr(GString) names = g_string_new(NULL);
    uint32_t listed = 0;
    for (guint i = 0; i < events->len; i++) {
        uint32_t index = g_array_index(events, ImportedEvent, i).event;
        const SessionEvent *event = &g_array_index(session->events, SessionEvent, index);
        if (index >= listed && event->is_empty &&
            !is_software(perf_header_attribute(header, i), PERF_COUNT_SW_DUMMY))
            g_string_append_printf(names, "%s%s", names->len ? ", " : "", event->name);
        listed = MAX(listed, index + 1);
    }
    if (names->len && session->events->len > 1)
        writer_note(writer, "The file has no samples of %s.", names->str);
}

void events_describe(const GArray *events, const PerfHeader *header, Session *session, Writer *writer)
{
    bool is_first = true;
    for (guint i = 0; i < events->len; i++) {
        const ImportedEvent *imported = &g_array_index(events, ImportedEvent, i);
        SessionEvent *event = session_event(session, header, i, imported->event, writer);
        if (!imported->samples)
            continue;
        const struct perf_event_attr *attribute = perf_header_attribute(header, i);
        guint frequency_hz = attribute->freq ? (guint)MIN(attribute->sample_freq, G_MAXINT) : 0;
        session->frequency_hz = is_first || frequency_hz == session->frequency_hz ? frequency_hz : 0;
        is_first = false;
        session->stacks |= imported->stacks == STACKS_COPIED || imported->stacks == STACKS_BY_FRAME_POINTERS;
        event->is_empty = false;
        event->hides_stack_ends |= imported->stacks != STACKS_COPIED;
        note_stacks(imported->stacks, writer);
    }
    note_empty_events(events, header, session, writer);
}
