// Records a census.
#include "collect/system/census.h"
#include "collect/system/file_source.h"
#include "collect/system/sources.h"

typedef struct {
    Source source;
    Census *census;
    const Tick *tick;
    uint32_t last_group;
} ProcessesSource;

// What is kept with an account.
typedef struct {
    SubjectSeries subject;
    char name[ACCOUNT_NAME_BYTES];
    guint node_count;
    Id node_series[];
} Entry;

static Entry *entry_of(ProcessesSource *source, Account *account)
{
    Writer *writer = source->tick->writer;
    Entry *entry = account->kept;
    bool is_new = !entry;
    if (is_new) {
        entry = account->kept = g_new0(Entry, 1);
        entry->subject =
            (SubjectSeries){ account->family, { .source = "/proc", .group = ++source->last_group } };
    }
    if (is_new || !g_str_equal(entry->name, account->name)) {
        g_strlcpy(entry->name, account->name, sizeof entry->name);
        ThreadRecord thread = { (uint32_t)account->pid, (uint32_t)account->tid,
                                writer_text(writer, account->name) };
        entry->subject.name.thread = writer_intern(writer, RECORD_THREAD, &thread);
        if (!is_new)
            subject_define(&entry->subject, writer, TASK_CPU);
    }
    return entry;
}

static void record_placement(const Tick *tick, Account *account)
{
    const GArray *bytes = account->node_bytes;
    Entry *entry = account->kept;
    if (!entry->node_count) {
        entry = account->kept = g_realloc(entry, sizeof *entry + bytes->len * sizeof(Id));
        for (; entry->node_count < bytes->len; entry->node_count++) {
            g_autofree char *node = g_strdup_printf("%u", entry->node_count);
            SubjectSeries placement = { FAMILY_PLACEMENT, entry->subject.name };
            placement.name.instance = node;
            entry->node_series[entry->node_count] =
                subject_define(&placement, tick->writer, PLACEMENT_RESIDENT);
        }
    }
    for (guint node = 0; node < bytes->len; node++)
        tick_add(tick, entry->node_series[node], (int64_t)g_array_index(bytes, uint64_t, node));
}

static void record_account(Account *account, void *context)
{
    ProcessesSource *source = context;
    SubjectSeries *subject = &entry_of(source, account)->subject;
    for (int figure = 0; figure < TASK_FIGURES; figure++) {
        uint64_t value = account->figures[figure];
        Id *series = &subject->figures[figure].series;
        if (value != ABSENT && !*series)
            *series = subject_define(subject, source->tick->writer, figure);
        if (value != ABSENT && (value || figure >= TASK_RESIDENT))
            tick_add(source->tick, *series, (int64_t)value);
    }
    if (account->node_bytes)
        record_placement(source->tick, account);
}

static void poll_processes(Source *base, const Tick *tick)
{
    ProcessesSource *source = (ProcessesSource *)base;
    source->tick = tick;
    census_take(source->census, tick, record_account, source);
}

static void processes_source_free(Source *source)
{
    census_free(((ProcessesSource *)source)->census);
    g_free(source);
}

Source *processes_source_new(const SourceParts *parts, G_GNUC_UNUSED GError **error)
{
    ProcessesSource *source = g_new(ProcessesSource, 1);
    *source = (ProcessesSource){ { poll_processes, processes_source_free },
                                 census_new(parts, parts->plan->process_details) };
    return &source->source;
}
