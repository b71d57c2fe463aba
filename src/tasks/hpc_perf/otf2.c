#include "tasks/hpc_perf/otf2.h"

#if __has_include(<otf2/otf2.h>)
#include <otf2/otf2.h>
#endif

#if OTF2_VERSION_MAJOR == 3
#include "base/library.h"

// clang-format off
#define OTF2_FUNCTIONS(X)                                                                                       \
    X(OTF2_Error_RegisterCallback) X(OTF2_Error_GetDescription)                                                 \
    X(OTF2_Archive_Open) X(OTF2_Archive_Close) X(OTF2_Archive_SetCreator) X(OTF2_Archive_SetFlushCallbacks)     \
    X(OTF2_Archive_SetSerialCollectiveCallbacks) X(OTF2_Archive_GetGlobalDefWriter)                             \
    X(OTF2_Archive_OpenEvtFiles) X(OTF2_Archive_CloseEvtFiles) X(OTF2_Archive_GetEvtWriter)                     \
    X(OTF2_Archive_CloseEvtWriter) X(OTF2_Archive_OpenDefFiles) X(OTF2_Archive_CloseDefFiles)                   \
    X(OTF2_Archive_GetDefWriter) X(OTF2_Archive_CloseDefWriter)                                                 \
    X(OTF2_EvtWriter_GetNumberOfEvents) X(OTF2_EvtWriter_Enter) X(OTF2_EvtWriter_Leave)                         \
    X(OTF2_EvtWriter_MpiSend) X(OTF2_EvtWriter_MpiIsend) X(OTF2_EvtWriter_MpiIsendComplete)                     \
    X(OTF2_EvtWriter_MpiRecv) X(OTF2_EvtWriter_MpiIrecvRequest) X(OTF2_EvtWriter_MpiIrecv)                      \
    X(OTF2_EvtWriter_MpiCollectiveBegin) X(OTF2_EvtWriter_MpiCollectiveEnd)                                     \
    X(OTF2_GlobalDefWriter_WriteClockProperties) X(OTF2_GlobalDefWriter_WriteString)                            \
    X(OTF2_GlobalDefWriter_WriteSystemTreeNode) X(OTF2_GlobalDefWriter_WriteLocationGroup)                      \
    X(OTF2_GlobalDefWriter_WriteLocation) X(OTF2_GlobalDefWriter_WriteRegion)                                   \
    X(OTF2_GlobalDefWriter_WriteGroup) X(OTF2_GlobalDefWriter_WriteComm)
// clang-format on

typedef struct {
    OTF2_FUNCTIONS(LIBRARY_FUNCTION)
} Otf2;

// Locations are numbered as ranks are, with the thread above that.
static OTF2_LocationRef location_of(guint rank, guint thread)
{
    return int_map_pair(thread, rank);
}

typedef struct {
    Otf2 otf2;
    const Trace *trace;
    OTF2_Archive *archive;
    OTF2_GlobalDefWriter *definitions;
    IntMap event_counts; // by location: 1 more
    IntMap strings;      // by address: 1 more than a reference
    OTF2_ErrorCode failure;
} Export;

// The library reports every failure here, so its calls' results need no checks.
static OTF2_ErrorCode keep_failure(void *context, G_GNUC_UNUSED const char *file, G_GNUC_UNUSED uint64_t line,
                                   G_GNUC_UNUSED const char *function, OTF2_ErrorCode code,
                                   G_GNUC_UNUSED const char *format, G_GNUC_UNUSED va_list values)
{
    Export *export = context;
    if (code > OTF2_SUCCESS && !export->failure)
        export->failure = code;
    return code;
}

static OTF2_FlushType always_flush(G_GNUC_UNUSED void *context, G_GNUC_UNUSED OTF2_FileType type,
                                   G_GNUC_UNUSED OTF2_LocationRef location, G_GNUC_UNUSED void *caller,
                                   G_GNUC_UNUSED bool is_final)
{
    return OTF2_FLUSH;
}

static OTF2_CollectiveOp collective_named(const char *name)
{
    static const char *const names[] = { "Barrier",
                                         "Bcast",
                                         "Gather",
                                         "Gatherv",
                                         "Scatter",
                                         "Scatterv",
                                         "Allgather",
                                         "Allgatherv",
                                         "Alltoall",
                                         "Alltoallv",
                                         "Alltoallw",
                                         "Allreduce",
                                         "Reduce",
                                         "Reduce_scatter",
                                         "Scan",
                                         "Exscan",
                                         "Reduce_scatter_block" };
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (g_str_has_prefix(name, "MPI_") && g_str_equal(name + strlen("MPI_"), names[i]))
            return (OTF2_CollectiveOp)i;
    return OTF2_UNDEFINED_TYPE;
}

// The posting of an operation, or its end.
typedef struct {
    StayId stay;
    bool is_end;
    const Operation *operation;
} Mark;

static int compare_marks(const void *first, const void *second)
{
    const Mark *a = first, *b = second;
    uint64_t one = int_map_pair(a->stay.track, a->stay.index),
             other = int_map_pair(b->stay.track, b->stay.index);
    return one != other             ? COMPARE(one, other)
           : a->is_end != b->is_end ? COMPARE(a->is_end, b->is_end)
                                    : COMPARE(a->operation->request, b->operation->request);
}

static GArray *marks_of(const Track *track)
{
    GArray *marks = g_array_new(false, false, sizeof(Mark));
    ARRAY_FOR_EACH(const Operation, operation, track->rank->trail->operations) {
        if (operation->posted.track == track->index)
            g_array_append_vals(marks, &(Mark){ operation->posted, false, operation }, 1);
        if (operation->ended.track == track->index)
            g_array_append_vals(marks, &(Mark){ operation->ended, true, operation }, 1);
    }
    g_array_sort(marks, compare_marks);
    return marks;
}

static void write_collective(const Export *export, OTF2_EvtWriter *writer, const Mark *mark, uint64_t time)
{
    const Operation *own = mark->operation;
    OTF2_CollectiveOp kind =
        collective_named(trace_site(export->trace, trace_stay(export->trace, own->posted))->name);
    if (own->request || kind == OTF2_UNDEFINED_TYPE)
        return;
    if (mark->is_end)
        export->otf2.OTF2_EvtWriter_MpiCollectiveEnd(writer, NULL, time, kind, own->communicator, own->peer,
                                                     own->bytes, own->received_bytes);
    else
        export->otf2.OTF2_EvtWriter_MpiCollectiveBegin(writer, NULL, time);
}

static void write_mark(const Export *export, OTF2_EvtWriter *writer, const Mark *mark, uint64_t time)
{
    const Otf2 *otf2 = &export->otf2;
    const Operation *own = mark->operation;
    if (own->kind == OPERATION_COLLECTIVE)
        write_collective(export, writer, mark, time);
    else if (own->kind == OPERATION_PROBE || own->peer >= export->trace->world->size)
        return;
    else if (own->kind == OPERATION_SEND && !own->request && !mark->is_end)
        otf2->OTF2_EvtWriter_MpiSend(writer, NULL, time, own->peer, own->communicator, own->tag, own->bytes);
    else if (own->kind == OPERATION_SEND && !mark->is_end)
        otf2->OTF2_EvtWriter_MpiIsend(writer, NULL, time, own->peer, own->communicator, own->tag, own->bytes,
                                      own->request);
    else if (own->kind == OPERATION_SEND && own->request)
        otf2->OTF2_EvtWriter_MpiIsendComplete(writer, NULL, time, own->request);
    else if (own->kind == OPERATION_RECEIVE && !own->request && mark->is_end)
        otf2->OTF2_EvtWriter_MpiRecv(writer, NULL, time, own->peer, own->communicator, own->tag, own->bytes);
    else if (own->kind == OPERATION_RECEIVE && mark->is_end)
        otf2->OTF2_EvtWriter_MpiIrecv(writer, NULL, time, own->peer, own->communicator, own->tag, own->bytes,
                                      own->request);
    else if (own->kind == OPERATION_RECEIVE && own->request)
        otf2->OTF2_EvtWriter_MpiIrecvRequest(writer, NULL, time, own->request);
}

static void write_stays(const Export *export, OTF2_EvtWriter *writer, const Track *track)
{
    g_autoptr(GArray) marks = marks_of(track);
    guint next = 0;
    for (guint i = 0; i < track->stays->len; i++) {
        const Stay *stay = track_stay(track, i);
        export->otf2.OTF2_EvtWriter_Enter(writer, NULL, stay->begin_ns, stay->site);
        for (; next < marks->len && g_array_index(marks, Mark, next).stay.index == i; next++) {
            const Mark *mark = &g_array_index(marks, Mark, next);
            write_mark(export, writer, mark, mark->is_end ? stay->end_ns : stay->begin_ns);
        }
        export->otf2.OTF2_EvtWriter_Leave(writer, NULL, stay->end_ns, stay->site);
    }
}

// A missing rank has one thread, with no events.
static guint thread_count(const Rank *rank)
{
    return rank ? rank->trail->tracks->len : 1;
}

static void write_events(Export *export)
{
    const Otf2 *otf2 = &export->otf2;
    const World *world = export->trace->world;
    otf2->OTF2_Archive_OpenEvtFiles(export->archive);
    otf2->OTF2_Archive_OpenDefFiles(export->archive);
    for (guint number = 0; number < world->size && !export->failure; number++) {
        const Rank *rank = world_rank(world, number);
        for (guint thread = 0; thread < thread_count(rank); thread++) {
            OTF2_LocationRef location = location_of(number, thread);
            OTF2_EvtWriter *writer = otf2->OTF2_Archive_GetEvtWriter(export->archive, location);
            if (rank)
                write_stays(export, writer, rank->trail->tracks->pdata[thread]);
            uint64_t count = 0;
            otf2->OTF2_EvtWriter_GetNumberOfEvents(writer, &count);
            int_map_set(&export->event_counts, location, count + 1);
            otf2->OTF2_Archive_CloseEvtWriter(export->archive, writer);
            otf2->OTF2_Archive_CloseDefWriter(export->archive,
                                              otf2->OTF2_Archive_GetDefWriter(export->archive, location));
        }
    }
    otf2->OTF2_Archive_CloseDefFiles(export->archive);
    otf2->OTF2_Archive_CloseEvtFiles(export->archive);
}

static OTF2_StringRef string_of(Export *export, const char *given)
{
    const char *text = report_intern(export->trace->world->report, given ? given : "");
    uint64_t known = int_map_get(&export->strings, (uintptr_t)text);
    if (!known) {
        int_map_set(&export->strings, (uintptr_t)text, known = export->strings.count + 1);
        export->otf2.OTF2_GlobalDefWriter_WriteString(export->definitions, (OTF2_StringRef)known - 1, text);
    }
    return (OTF2_StringRef)known - 1;
}

static void define_locations(Export *export)
{
    const Otf2 *otf2 = &export->otf2;
    const World *world = export->trace->world;
    g_auto(IntMap) nodes = { 0 };
    otf2->OTF2_GlobalDefWriter_WriteSystemTreeNode(export->definitions, 0, string_of(export, "job"),
                                                   string_of(export, "machine"),
                                                   OTF2_UNDEFINED_SYSTEM_TREE_NODE);
    for (guint number = 0; number < world->size; number++) {
        const Rank *rank = world_rank(world, number);
        if (rank && !int_map_get(&nodes, rank->host_index)) {
            int_map_set(&nodes, rank->host_index, nodes.count + 1);
            otf2->OTF2_GlobalDefWriter_WriteSystemTreeNode(
                export->definitions, (OTF2_SystemTreeNodeRef)nodes.count, string_of(export, rank->host),
                string_of(export, "node"), 0);
        }
        otf2->OTF2_GlobalDefWriter_WriteLocationGroup(
            export->definitions, number,
            string_of(export, report_printf(world->report, "MPI Rank %u", number)),
            OTF2_LOCATION_GROUP_TYPE_PROCESS,
            rank ? (OTF2_SystemTreeNodeRef)int_map_get(&nodes, rank->host_index) : 0,
            OTF2_UNDEFINED_LOCATION_GROUP);
        for (guint thread = 0; thread < thread_count(rank); thread++)
            otf2->OTF2_GlobalDefWriter_WriteLocation(
                export->definitions, location_of(number, thread),
                string_of(export, report_printf(world->report, "Thread %u", thread)),
                OTF2_LOCATION_TYPE_CPU_THREAD,
                int_map_get(&export->event_counts, location_of(number, thread)) - 1, number);
    }
}

static OTF2_RegionRole role_of(ActivityKind kind)
{
    static const OTF2_RegionRole roles[ACTIVITY_KIND_COUNT] = {
        [ACTIVITY_INIT... ACTIVITY_SETUP] = OTF2_REGION_ROLE_FUNCTION,
        [ACTIVITY_SEND... ACTIVITY_POLL] = OTF2_REGION_ROLE_POINT2POINT,
        [ACTIVITY_BARRIER] = OTF2_REGION_ROLE_BARRIER,
        [ACTIVITY_ONE_TO_ALL] = OTF2_REGION_ROLE_COLL_ONE2ALL,
        [ACTIVITY_ALL_TO_ONE] = OTF2_REGION_ROLE_COLL_ALL2ONE,
        [ACTIVITY_ALL_TO_ALL] = OTF2_REGION_ROLE_COLL_ALL2ALL,
        [ACTIVITY_SOME_TO_SOME] = OTF2_REGION_ROLE_COLL_OTHER,
        [ACTIVITY_ONE_SIDED... ACTIVITY_WINDOW_SYNC] = OTF2_REGION_ROLE_RMA,
        [ACTIVITY_FILE] = OTF2_REGION_ROLE_FILE_IO,
        [ACTIVITY_OMP_FORK] = OTF2_REGION_ROLE_THREAD_CREATE,
        [ACTIVITY_OMP_WORK] = OTF2_REGION_ROLE_PARALLEL,
        [ACTIVITY_OMP_TASK] = OTF2_REGION_ROLE_TASK,
        [ACTIVITY_OMP_JOIN] = OTF2_REGION_ROLE_IMPLICIT_BARRIER,
        [ACTIVITY_OMP_BARRIER] = OTF2_REGION_ROLE_BARRIER,
        [ACTIVITY_OMP_TASK_WAIT] = OTF2_REGION_ROLE_TASK_WAIT,
        [ACTIVITY_OMP_LOCK] = OTF2_REGION_ROLE_CRITICAL,
    };
    return roles[kind];
}

// There is one for each site, with the site's line.
static void define_regions(Export *export)
{
    POINTERS_FOR_EACH(const Site, site, export->trace->world->sites) {
        OTF2_StringRef name = string_of(export, site->name),
                       description = string_of(export, site->place.words);
        export->otf2.OTF2_GlobalDefWriter_WriteRegion(
            export->definitions, site->index, name, name, description, role_of(site->kind),
            activity_is_mpi(site->kind) ? OTF2_PARADIGM_MPI : OTF2_PARADIGM_OPENMP, OTF2_REGION_FLAG_NONE,
            string_of(export, site->place.file), site->place.line, site->place.line);
    }
}

static void add_members(const World *world, const char *text, GArray *members)
{
    g_autoptr(GArray) ranks = text ? hpc_members_parse(text, world->size) : NULL;
    for (guint i = 0; ranks && i < ranks->len; i++)
        if (g_array_index(ranks, uint32_t, i) < world->size)
            g_array_append_vals(members, &(uint64_t){ g_array_index(ranks, uint32_t, i) }, 1);
}

// Events have world ranks, as each group's flag says. An inter-communicator is one of both its groups.
static void define_communicators(Export *export)
{
    const Otf2 *otf2 = &export->otf2;
    const Trace *trace = export->trace;
    g_autoptr(GArray) all = g_array_new(false, false, sizeof(uint64_t));
    for (uint64_t number = 0; number < trace->world->size; number++)
        g_array_append_val(all, number);
    otf2->OTF2_GlobalDefWriter_WriteGroup(export->definitions, 0, string_of(export, NULL),
                                          OTF2_GROUP_TYPE_COMM_LOCATIONS, OTF2_PARADIGM_MPI,
                                          OTF2_GROUP_FLAG_NONE, all->len, (uint64_t *)all->data);
    for (guint i = 0; i < trace->communicators->len; i++) {
        const Communicator *communicator = &g_array_index(trace->communicators, Communicator, i);
        g_autoptr(GArray) known = g_array_new(false, false, sizeof(uint64_t));
        add_members(trace->world, communicator->members, known);
        add_members(trace->world, communicator->remote_group, known);
        const GArray *members = known->len ? known : all;
        otf2->OTF2_GlobalDefWriter_WriteGroup(
            export->definitions, i + 1, string_of(export, NULL), OTF2_GROUP_TYPE_COMM_GROUP,
            OTF2_PARADIGM_MPI, OTF2_GROUP_FLAG_GLOBAL_MEMBERS, members->len, (uint64_t *)members->data);
        const char *name =
            i ? report_printf(trace->world->report, "communicator %u", i) : "unknown communicator";
        otf2->OTF2_GlobalDefWriter_WriteComm(export->definitions, i, string_of(export, name), i + 1,
                                             OTF2_UNDEFINED_COMM, OTF2_COMM_FLAG_NONE);
    }
}

static void write_archive(Export *export)
{
    static const OTF2_FlushCallbacks flushing = { always_flush };
    const Otf2 *otf2 = &export->otf2;
    otf2->OTF2_Archive_SetFlushCallbacks(export->archive, &flushing, NULL);
    otf2->OTF2_Archive_SetSerialCollectiveCallbacks(export->archive);
    otf2->OTF2_Archive_SetCreator(export->archive, "Sonde " SONDE_VERSION);
    write_events(export);
    export->definitions = export->failure ? NULL : otf2->OTF2_Archive_GetGlobalDefWriter(export->archive);
    if (!export->definitions)
        return;
    uint64_t end_ns = export->trace->world->to_ns;
    POINTERS_FOR_EACH(const Track, track, export->trace->tracks)
        end_ns = track->stays->len ? MAX(end_ns, track_stay(track, track->stays->len - 1)->end_ns) : end_ns;
    otf2->OTF2_GlobalDefWriter_WriteClockProperties(export->definitions, NS_PER_S, 0, end_ns,
                                                    OTF2_UNDEFINED_TIMESTAMP);
    define_locations(export);
    define_regions(export);
    if (export->trace->world->has_mpi)
        define_communicators(export);
}

bool otf2_write(const Trace *trace, const char *folder, GError **error)
{
    Export export = { .trace = trace };
    if (!library_load("libopen-trace-format2.so.10",
                      (const char *const[]){ OTF2_FUNCTIONS(LIBRARY_NAME) NULL }, &export.otf2, NULL) &&
        !library_load("libotf2.so.10", (const char *const[]){ OTF2_FUNCTIONS(LIBRARY_NAME) NULL },
                      &export.otf2, error))
        return false;
    static const char *const files[] = { "traces", "traces.otf2", "traces.def" };
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        g_autofree char *path = g_build_filename(folder, files[i], NULL);
        if (g_file_test(path, G_FILE_TEST_EXISTS))
            return fail_usage(error, "%s exists: give --otf2 another folder", path);
    }
    if (g_mkdir_with_parents(folder, 0700) != 0)
        return fail_errno(error, "cannot make the folder %s", folder);

    export.otf2.OTF2_Error_RegisterCallback(keep_failure, &export);
    // A group of all ranks must fit in a chunk of definitions.
    uint64_t definition_bytes =
        CLAMP(16 * (uint64_t)trace->world->size, OTF2_CHUNK_SIZE_MIN, OTF2_CHUNK_SIZE_MAX);
    export.archive =
        export.otf2.OTF2_Archive_Open(folder, "traces", OTF2_FILEMODE_WRITE, OTF2_CHUNK_SIZE_MIN,
                                      definition_bytes, OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
    if (export.archive) {
        write_archive(&export);
        export.otf2.OTF2_Archive_Close(export.archive);
    }
    export.otf2.OTF2_Error_RegisterCallback(NULL, NULL);
    int_map_clear(&export.event_counts);
    int_map_clear(&export.strings);
    return (export.archive && !export.failure) || fail(error, "cannot write the trace in %s: %s", folder,
                                                       export.otf2.OTF2_Error_GetDescription(export.failure));
}

#else

bool otf2_write(G_GNUC_UNUSED const Trace *trace, G_GNUC_UNUSED const char *folder, GError **error)
{
    return fail(error,
                "this Sonde was built without the headers of OTF2 3: install them, and build it again");
}

#endif
