// generated_job FOLDER RANKS LEVEL: the recording of a job whose every call is given on standard input.
//
// Times are in nanoseconds, kinds are the numbers of hpc_records.h and hpc_events.h, and a line is one of:
//   rank NUMBER HOST CPUS STAGE END    which starts a rank, whose run lasts from 0 to END
//   call THREAD NAME KIND FUNCTION LINE MEMBER COUNT BEGIN END [KIND PEER TAG BYTES REQUEST]...
//   samples FUNCTION LINE COUNT        of a millisecond each
//   cores COUNT                        of its host, each with two CPUs: n and n + COUNT
//   polls CALLS TIME                   the next call is a run of so many, with that time in them
//   killed                             its recording is cut short, and its later calls have no events
//   starved TIME                       that its threads waited for a CPU
// The calls of a team's MEMBER are in the region at line 1 of their FUNCTION. All code is in app.c.
#include "recording/hpc_events.h"
#include "recording/parts.h"
#include "tasks/hpc_perf/survey.h"

#include <stdlib.h>

enum { PID = 1000, THREADS_MAX = 16, TRANSFERS_MAX = 256 };

typedef struct {
    const char *folder;
    guint ranks;
    HpcLevel level;
    json_t *machine;

    Session *session;
    Writer *writer;
    RankRecord rank;
    Id communicator;
    EventPacker packers[THREADS_MAX];
    uint64_t polls, polls_ns;
    IntMap posted; // by request: the activity
} Job;

static const char *next_word(void)
{
    return strtok(NULL, " \n");
}

static uint64_t next_number(void)
{
    return strtoull(next_word(), NULL, 10);
}

static Session *session_of(const Job *job, const char *host)
{
    Session *session = session_new("hpc-perf");
    session->target = g_strdup("./app");
    session->end_cause = g_strdup("workload exited");
    session->exit_status = 0;
    json_decref(session->machine);
    session->machine = json_copy(job->machine);
    json_object_set_new(session->machine, "host", json_string(host));
    json_object_set_new(session->details, HPC_LEVEL_KEY, json_integer(job->level));
    return session;
}

static void end_rank(Job *job)
{
    if (!job->writer)
        return;
    for (int thread = 0; thread < THREADS_MAX; thread++)
        event_packer_write(&job->packers[thread], job->writer, 0);
    writer_add(job->writer, RECORD_RANK, &job->rank);
    if (!writer_flush(job->writer, job->rank.seen_ns) ||
        !writer_flush_ranks(job->writer, job->rank.seen_ns) || !writer_save_session(job->writer, NULL))
        exit(1);
    g_clear_pointer(&job->writer, writer_free);
    session_free(job->session);
    int_map_clear(&job->posted);
}

static void start_rank(Job *job)
{
    end_rank(job);
    uint32_t number = (uint32_t)next_number();
    job->session = session_of(job, next_word());
    session_set_part(job->session, job->ranks, (PartClock){ NS_PER_S, .is_measured = true });
    if (job->level >= HPC_DETAIL)
        session_add_event(job->session, (SessionEvent){ (char *)"cpu-clock", EVENT_MEASURES_NS, true, true });
    g_autofree char *folder = g_strdup_printf("%s/rank-%u", job->folder, number),
                    *members = g_strdup_printf("0-%u", job->ranks - 1);
    if (g_mkdir_with_parents(folder, 0755) != 0 ||
        !(job->writer = writer_create(folder, job->session, UINT64_MAX, NULL)))
        exit(1);
    job->rank = (RankRecord){
        0, PID, number, job->ranks, .cpus = writer_text(job->writer, next_word()), .peak_bytes = GIB
    };
    job->rank.stage = (uint32_t)next_number();
    job->rank.seen_ns = next_number();
    job->rank.finalising_ns = job->rank.stage == STAGE_FINALISED ? job->rank.seen_ns : 0;
    job->communicator =
        writer_add(job->writer, RECORD_COMMUNICATOR,
                   &(CommunicatorRecord){ PID, 1, job->ranks, number, writer_text(job->writer, members) });
}

static Id frame_at(Writer *writer, const char *function, uint32_t line)
{
    Id module = writer_intern(writer, RECORD_MODULE, &(ModuleRecord){ writer_text(writer, "/opt/app") });
    Id name = writer_text(writer, function), file = writer_text(writer, "/src/app.c");
    Id symbol =
        writer_intern(writer, RECORD_SYMBOL, &(SymbolRecord){ module, name, (uint64_t)name << 12, 1 << 12 });
    Id frame = writer_intern(writer, RECORD_FRAME, &(FrameRecord){ symbol, line });
    Id declared = writer_intern(writer, RECORD_FUNCTION, &(FunctionRecord){ name, file, 1 });
    Id location = writer_intern(writer, RECORD_LOCATION, &(LocationRecord){ 0, declared, file, line });
    writer_intern(writer, RECORD_PLACE, &(PlaceRecord){ frame, location });
    return frame;
}

static Id thread_at(Writer *writer, uint32_t number)
{
    return writer_intern(writer, RECORD_THREAD, &(ThreadRecord){ PID, PID + number });
}

static void add_totals(Job *job, const HpcEvent *event, uint64_t count)
{
    uint64_t bytes = 0;
    for (const Transfer *transfer = event->transfers; transfer < event->transfers + event->transfer_count;
         transfer++) {
        Id poster = (Id)int_map_get(&job->posted, transfer->request);
        if (transfer->kind == TRANSFER_POSTED)
            int_map_set(&job->posted, transfer->request, event->activity);
        else if (poster)
            writer_add(job->writer, RECORD_ACTIVITY_USE,
                       &(ActivityUseRecord){ 0, poster, .bytes = transfer->bytes });
        else
            bytes += count * transfer->bytes;
        if (transfer->kind != TRANSFER_SEND || job->level < HPC_DETAIL)
            continue;
        writer_add(job->writer, RECORD_PAIR,
                   &(PairRecord){ 0, PID, transfer->peer, WAY_SENT, count, count * transfer->bytes });
        writer_add(job->writer, RECORD_MESSAGE_SIZE,
                   &(MessageSizeRecord){ 0, event->activity,
                                         transfer->bytes ? g_bit_storage(transfer->bytes) : 0, count,
                                         count * transfer->bytes });
    }
    writer_add(job->writer, RECORD_ACTIVITY_USE,
               &(ActivityUseRecord){ 0, event->activity, count, bytes, event->spent_ns,
                                     event->end_ns == job->rank.seen_ns });
}

static void add_call(Job *job)
{
    Writer *writer = job->writer;
    uint32_t thread = next_number() % THREADS_MAX;
    ActivityRecord activity = { thread_at(writer, thread), writer_text(writer, next_word()) };
    activity.kind = (uint32_t)next_number();
    const char *function = next_word();
    uint32_t line = (uint32_t)next_number();
    activity.member = (uint32_t)next_number();
    activity.site = job->level >= HPC_DETAIL ? frame_at(writer, function, line) : 0;
    activity.region = activity.site && activity.member ? frame_at(writer, function, 1) : 0;

    uint64_t count = next_number();
    Transfer transfers[TRANSFERS_MAX];
    HpcEvent event = { writer_intern(writer, RECORD_ACTIVITY, &activity), next_number(), .calls = 1,
                       .transfers = transfers };
    event.end_ns = next_number();
    event.spent_ns = event.end_ns - event.begin_ns;
    if (job->polls) {
        event.calls = count = job->polls;
        event.spent_ns = job->polls_ns;
        job->polls = 0;
    }
    for (const char *kind; event.transfer_count < TRANSFERS_MAX && (kind = next_word());) {
        Transfer *transfer = &transfers[event.transfer_count++];
        *transfer =
            (Transfer){ (uint32_t)strtoul(kind, NULL, 10), job->communicator, (uint32_t)next_number() };
        transfer->tag = (uint32_t)next_number();
        transfer->bytes = next_number();
        transfer->request = next_number();
    }
    add_totals(job, &event, count);
    if (job->level == HPC_GRAPHIC && job->session->end_cause)
        event_packer_add(&job->packers[thread], &event);
}

static void add_samples(const Job *job)
{
    const char *function = next_word();
    Id frame = frame_at(job->writer, function, (uint32_t)next_number());
    SampleRecord sample = { 0, NS_PER_MS, writer_stack(job->writer, &frame, 1, true),
                            thread_at(job->writer, 0) };
    for (uint64_t left = next_number(); left && job->level >= HPC_DETAIL; left--)
        writer_add(job->writer, RECORD_SAMPLE, &sample);
}

static void add_starving(const Job *job)
{
    job->session->cpu_counted = true;
    writer_add(job->writer, RECORD_CHECKPOINT,
               &(CheckpointRecord){ job->rank.seen_ns, .runnable_ns = next_number() });
}

static void add_cores(const Job *job)
{
    g_autoptr(Topology) topology = g_array_new(false, false, sizeof(CpuPlace));
    int cores = (int)next_number();
    for (int cpu = 0; cpu < 2 * cores; cpu++)
        g_array_append_vals(topology, &(CpuPlace){ cpu, cpu % cores }, 1);
    json_object_set_new(job->session->details, "topology", topology_to_json(topology));
}

static void begin_polls(Job *job)
{
    job->polls = next_number();
    job->polls_ns = next_number();
}

int main(int count, char **words)
{
    g_autoptr(Machine) machine = machine_read(NULL, NULL);
    if (count != 4 || !machine || g_mkdir_with_parents(words[1], 0755) != 0)
        return 2;
    g_autoptr(json_t) description = machine_to_json(machine);
    Job job = { words[1], (guint)strtoul(words[2], NULL, 10), (HpcLevel)strtoul(words[3], NULL, 10),
                description };
    g_autofree char *line = NULL;
    for (size_t size = 0; getline(&line, &size, stdin) > 0;) {
        const char *what = strtok(line, " \n");
        if (g_strcmp0(what, "rank") == 0)
            start_rank(&job);
        else if (!job.session)
            return 2;
        else if (g_strcmp0(what, "call") == 0)
            add_call(&job);
        else if (g_strcmp0(what, "samples") == 0)
            add_samples(&job);
        else if (g_strcmp0(what, "starved") == 0)
            add_starving(&job);
        else if (g_strcmp0(what, "cores") == 0)
            add_cores(&job);
        else if (g_strcmp0(what, "polls") == 0)
            begin_polls(&job);
        else if (g_strcmp0(what, "killed") == 0)
            g_clear_pointer(&job.session->end_cause, g_free);
    }
    end_rank(&job);
    for (int thread = 0; thread < THREADS_MAX; thread++)
        event_packer_clear(&job.packers[thread]);

    g_autoptr(Session) session = session_of(&job, "login");
    session_hold_ranks(session, job.ranks, "generated");
    g_autofree char *path = g_build_filename(job.folder, "job" SESSION_SUFFIX, NULL);
    return !session_save(session, path, NULL);
}
