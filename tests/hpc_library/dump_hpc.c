// Prints the MPI and OpenMP records of one part of a recording as JSON lines, with ids spelt out.
#include "recording/hpc_events.h"

static void print(json_t *line)
{
    g_assert_nonnull(line);
    json_dumpf(line, stdout, JSON_COMPACT);
    putchar('\n');
    json_decref(line);
}

static json_t *place_of(const Recording *recording, Id frame)
{
    const LocationRecord *location =
        recording_location(recording, recording_place_of(recording, frame)->location);
    const char *function = recording_text(
        recording, recording_symbol(recording, recording_frame(recording, frame)->symbol)->name);
    return frame ? json_pack("[s? s? i]", function, recording_text(recording, location->file), location->line)
                 : json_null();
}

static void print_rank(const void *record, void *recording)
{
    const RankRecord *rank = record;
    print(json_pack("{ss si sI si si ss? ss? sI sI sI sI sI}", "is", "rank", "pid", rank->pid, "rank",
                    (json_int_t)rank->rank, "ranks", rank->ranks, "stage", rank->stage, "library",
                    recording_text(recording, rank->library), "cpus", recording_text(recording, rank->cpus),
                    "began_ns", rank->began_ns, "initialised_ns", rank->initialised_ns, "finalising_ns",
                    rank->finalising_ns, "seen_ns", rank->seen_ns, "peak_bytes", rank->peak_bytes));
}

static void print_activity(const Recording *recording, Id id)
{
    const ActivityRecord *activity = recording_activity(recording, id);
    const ThreadRecord *thread = recording_thread(recording, activity->thread);
    json_t *stack = json_array();
    for (Id at = activity->stack; at; at = recording_stack(recording, at)->parent)
        json_array_append_new(stack, place_of(recording, recording_stack(recording, at)->frame));
    print(json_pack("{ss si si si ss so so so si}", "is", "activity", "id", id, "pid", thread->pid, "tid",
                    thread->tid, "name", recording_text(recording, activity->name), "site",
                    place_of(recording, activity->site), "stack", stack, "region",
                    place_of(recording, activity->region), "member", activity->member));
}

static void print_use(const void *record, G_GNUC_UNUSED void *context)
{
    const ActivityUseRecord *use = record;
    print(json_pack("{ss si sI sI sI sb}", "is", "use", "activity", use->activity, "count", use->count,
                    "bytes", use->bytes, "spent_ns", use->spent_ns, "is_under_way", use->is_under_way));
}

static void print_size(const void *record, G_GNUC_UNUSED void *context)
{
    const MessageSizeRecord *size = record;
    print(json_pack("{ss si si sI sI}", "is", "size", "activity", size->activity, "bits", size->size_bits,
                    "messages", size->messages, "bytes", size->bytes));
}

static void print_pair(const void *record, G_GNUC_UNUSED void *context)
{
    const PairRecord *pair = record;
    print(json_pack("{ss si si si sI sI}", "is", "pair", "pid", pair->pid, "peer", pair->peer, "way",
                    pair->way, "messages", pair->messages, "bytes", pair->bytes));
}

static void print_event(const HpcEvent *event, void *recording)
{
    json_t *transfers = json_array();
    for (const Transfer *transfer = event->transfers; transfer < event->transfers + event->transfer_count;
         transfer++) {
        const CommunicatorRecord *communicator = recording_communicator(recording, transfer->communicator);
        json_array_append_new(
            transfers,
            json_pack("{si sI si ss? si si sI sI sI}", "kind", transfer->kind, "key", communicator->key,
                      "size", communicator->size, "members", recording_text(recording, communicator->members),
                      "peer", transfer->peer, "tag", transfer->tag, "bytes", transfer->bytes,
                      "received_bytes", transfer->received_bytes, "request", transfer->request));
    }
    print(json_pack("{ss si sI sI sI sI so}", "is", "event", "activity", event->activity, "begin_ns",
                    event->begin_ns, "end_ns", event->end_ns, "calls", event->calls, "spent_ns",
                    event->spent_ns, "transfers", transfers));
}

int main(int count, char **arguments)
{
    g_assert_cmpint(count, ==, 2);
    g_autoptr(GError) error = NULL;
    g_autoptr(Recording) recording = recording_open(arguments[1], &error);
    g_assert_no_error(error);
    for (Id id = 1; id < recording_id_limit(recording, RECORD_NOTE); id++)
        print(json_pack("{ss ss}", "is", "note", "text",
                        recording_text(recording, recording_note(recording, id)->text)));
    for (Id id = 1; id < recording_id_limit(recording, RECORD_ACTIVITY); id++)
        print_activity(recording, id);
    RecordVisitor *const visitors[RECORD_KIND_COUNT] = {
        [RECORD_RANK] = print_rank,
        [RECORD_ACTIVITY_USE] = print_use,
        [RECORD_MESSAGE_SIZE] = print_size,
        [RECORD_PAIR] = print_pair,
    };
    for (RecordKind kind = 0; kind < RECORD_KIND_COUNT; kind++)
        g_assert_true(!visitors[kind] ||
                      recording_read(recording, kind, 0, UINT64_MAX, visitors[kind], recording, NULL));
    return !hpc_events_read(recording, print_event, recording, NULL);
}
