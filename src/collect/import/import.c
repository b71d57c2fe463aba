#include "collect/import/import.h"

#include "collect/converter.h"
#include "collect/import/accesses.h"
#include "collect/import/kernel_map.h"
#include "collect/import/rounds.h"
#include "collect/import/spe_trace.h"
#include "recording/folder.h"

#define FLUSH_PERIOD_NS NS_PER_S

enum {
    KERNEL_TYPE_LAST = 21,         // PERF_RECORD_AUX_OUTPUT_HW_ID
    MISC_LOST_BY_FILTER = 1 << 15, // dropped on purpose, by `perf record --filter`
    RECORDS_PER_RESOLVE = 256,
};

typedef struct {
    PerfFile *file;
    const ImportOptions *options;
    Session *session;
    Writer *writer;
    Leftovers *leftovers;
    GArray *events;       // of ImportedEvent
    Converter *converter; // from the first of the kernel's records on, when a pipe has told its header
    SpeTrace *trace;      // NULL unless the task wants memory samples
    ImportedAccesses accesses;
    uint64_t read_ns; // the latest time that has been read
    uint64_t start_ns;
    uint64_t latest_ns;
    uint64_t flushed_ns; // since the start
    uint64_t records;
    uint64_t lost_in_rings;
    uint64_t lost_by_perfs_count; // the same losses again, and those that no later record told of
    bool has_trace;
} Importer;

static int spe_attribute(const Importer *importer)
{
    return importer->trace ? spe_trace_attribute(importer->trace) : -1;
}

static void start_converter(Importer *importer)
{
    ConverterOptions options = {
        .origin = &importer->leftovers->origin,
        .stacks = true,
        .keeps_idle = true,
        .source_folder = importer->options->source_folder,
    };
    const PerfHeader *header = &importer->file->header;
    events_architecture(header, &options.architecture);
    events_update(importer->events, header);
    if (importer->trace)
        importer->accesses = imported_accesses_choose(importer->options->task, header, importer->events,
                                                      spe_attribute(importer));
    options.accesses = importer->accesses.origin.source ? &importer->accesses.plan : NULL;
    options.memory_blocks = &importer->accesses.blocks;
    importer->converter = converter_new(importer->writer, &options);
}

static void flush(Importer *importer, uint64_t extra_lost)
{
    CheckpointRecord totals = converter_totals(importer->converter);
    totals.time_ns = importer->flushed_ns = importer->latest_ns - importer->start_ns;
    totals.lost += extra_lost;
    writer_add(importer->writer, RECORD_CHECKPOINT, &totals);
    converter_settle(importer->converter, importer->latest_ns, 0);
    writer_flush(importer->writer, totals.time_ns);
}

static void advance(Importer *importer, uint64_t time_ns)
{
    if (!importer->start_ns && time_ns)
        converter_start_at(importer->converter, importer->start_ns = time_ns);
    importer->latest_ns = MAX(importer->latest_ns, time_ns);
}

static bool is_mapping(const PerfRecord *record)
{
    return record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2;
}

// False if the converter has no use for it.
static bool prepare(Importer *importer, PerfRecord *record, guint attribute)
{
    const PerfHeader *header = &importer->file->header;
    uint16_t mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
    if (record->type == PERF_RECORD_SAMPLE) {
        ImportedEvent *event = &g_array_index(importer->events, ImportedEvent, attribute);
        event->samples++;
        events_prepare_sample(event, perf_header_attribute(header, attribute), &record->sample);
        // An event of user mode that skids into the kernel happened at no known place, and perf says so too.
        if (mode == PERF_RECORD_MISC_KERNEL && perf_header_attribute(header, attribute)->exclude_kernel &&
            !importer->leftovers->has_met_kernel)
            record->misc ^= PERF_RECORD_MISC_KERNEL ^ PERF_RECORD_MISC_USER;
    } else if (is_mapping(record)) {
        if (!cursor_left(&record->mapping.build_id))
            record->mapping.build_id = perf_header_build_id(header, record->mapping.path);
        if (mode == PERF_RECORD_MISC_KERNEL)
            kernel_map_add(converter_modules(importer->converter), importer->leftovers, &record->mapping);
        return mode == PERF_RECORD_MISC_USER || mode == PERF_RECORD_MISC_CPUMODE_UNKNOWN;
    } else if (record->type == PERF_RECORD_LOST) {
        importer->lost_in_rings += record->lost;
    } else if (record->type == PERF_RECORD_LOST_SAMPLES && !record->time_ns) {
        importer->lost_by_perfs_count += record->misc & MISC_LOST_BY_FILTER ? 0 : record->lost;
        return false;
    }
    return true;
}

static void take_record(const PerfRecord *parsed, uint32_t attribute, void *context)
{
    Importer *importer = context;
    PerfRecord record = *parsed;
    advance(importer, record.time_ns);
    if (!prepare(importer, &record, attribute))
        return;
    converter_take(importer->converter, &record,
                   g_array_index(importer->events, ImportedEvent, attribute).event);
    bool is_resolve_due = ++importer->records % RECORDS_PER_RESOLVE == 0;
    if (is_resolve_due)
        converter_resolve(importer->converter);
    if (importer->latest_ns - importer->start_ns - importer->flushed_ns >= FLUSH_PERIOD_NS ||
        (is_resolve_due && writer_wants_flush(importer->writer)))
        flush(importer, 0);
}

static void take_in_order(const PerfRecord *record, uint32_t attribute, void *context)
{
    Importer *importer = context;
    if (importer->trace)
        spe_trace_release(importer->trace, record->time_ns);
    take_record(record, attribute, importer);
}

// False if it is not understood.
static bool take_raw(Importer *importer, const RawRecord *raw, Rounds *rounds)
{
    PerfHeader *header = &importer->file->header;
    if (raw->type >= PERF_TOOL_ATTRIBUTE) {
        // A round does not wait for the trace of its time.
        if (raw->type == PERF_TOOL_FINISHED_ROUND && spe_attribute(importer) < 0)
            rounds_finish_one(rounds);
        if (importer->trace)
            spe_trace_take(importer->trace, raw, importer->read_ns);
        importer->has_trace |= raw->type == PERF_TOOL_AUXTRACE;
        perf_header_take(header, raw);
        return raw->type <= PERF_TOOL_LAST;
    }
    int attribute = perf_header_attribute_of(header, raw);
    PerfRecord record;
    if (!raw->type || raw->type > KERNEL_TYPE_LAST || attribute < 0 ||
        !perf_record_parse(perf_header_attribute(header, (guint)attribute), raw->bytes, &record))
        return false;
    if (!importer->converter)
        start_converter(importer);
    events_update(importer->events, header);
    // perf leaves the time out of some records that it makes up by setting every bit.
    record.time_ns = record.time_ns == UINT64_MAX ? 0 : record.time_ns;
    importer->read_ns = MAX(importer->read_ns, record.time_ns);
    rounds_add(rounds, &record, (uint32_t)attribute, raw->block);
    return true;
}

static void convert(Importer *importer)
{
    Rounds *rounds = rounds_new(take_in_order, importer);
    for (RawRecord raw; record_stream_next(importer->file->records, &raw);)
        importer->session->skipped_records += !take_raw(importer, &raw, rounds);
    rounds_free(rounds);
    if (!importer->converter)
        start_converter(importer);
    if (importer->trace) {
        spe_trace_release(importer->trace, UINT64_MAX);
        importer->session->skipped_records += spe_trace_damaged(importer->trace);
        imported_accesses_describe(&importer->accesses, &importer->file->header, importer->session->details);
    }
    flush(importer,
          importer->lost_by_perfs_count - MIN(importer->lost_by_perfs_count, importer->lost_in_rings));
    kernel_map_note_missed(converter_modules(importer->converter), importer->writer);
    converter_free(importer->converter);
    leftovers_note_missed(importer->leftovers, importer->writer);
}

static void describe(Importer *importer)
{
    const PerfFile *file = importer->file;
    const PerfHeader *header = &file->header;
    Session *session = importer->session;
    session->command_line = g_strdup(header->command_line);
    session->machine = json_pack(
        "{so so so so}", "host", document_text(header->host), "kernel", document_text(header->kernel),
        "architecture", document_text(header->architecture), "cpu_model", document_text(header->cpu_model));
    events_update(importer->events, header);
    events_describe(importer->events, header, session, importer->writer);

    const char *problem =
        file->is_unfinished ? "perf was killed, or is still running" : record_stream_problem(file->records);
    session->end_cause = g_strdup(problem ? "cut short" : "end of file");
    if (problem)
        writer_note(importer->writer, "The file was cut short: %s. This is what it holds, the first %.1f s.",
                    problem, seconds_of(importer->flushed_ns));
    if (importer->has_trace && importer->accesses.origin.source != ACCESSES_SPE)
        writer_note(importer->writer,
                    "The file's hardware trace was left out. '--task miss' and '--task numafast' read "
                    "that of Arm SPE, and 'perf inject --itrace' turns any into samples.");
}

static bool finish(Importer *importer, GError **error)
{
    const char *name = importer->file->name;
    if (!importer->session->events->len)
        return fail(error, "%s ends before it says what was recorded", name);
    if (!writer_flush(importer->writer, importer->flushed_ns))
        return fail(error, "cannot convert %s into %s: %s", name, importer->options->folder,
                    writer_end_cause(importer->writer));
    return writer_save_session(importer->writer, error);
}

bool import_perf_file(PerfFile *file, const ImportOptions *options, GError **error)
{
    g_autoptr(Session) session = session_new(options->task);
    session->target = g_strdup(file->name);
    session->is_imported = true;
    g_autoptr(Writer) writer = writer_create(options->folder, session, UINT64_MAX, error);
    if (!writer)
        return false;
    g_autoptr(GArray) events = g_array_new(false, false, sizeof(ImportedEvent));
    Importer importer = { file, options, session, writer, leftovers_new(file), events };
    importer.trace =
        imported_accesses_serve(options->task) ? spe_trace_new(file, take_record, &importer) : NULL;
    convert(&importer);
    describe(&importer);
    g_clear_pointer(&importer.trace, spe_trace_free);
    imported_accesses_clear(&importer.accesses);
    leftovers_free(importer.leftovers);
    if (finish(&importer, error))
        return true;
    folder_discard(options->folder, true, false);
    return false;
}
