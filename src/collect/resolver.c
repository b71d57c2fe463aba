#include "collect/resolver.h"

#include "base/int_map.h"
#include "base/worker.h"
#include "collect/source_quoter.h"

// How long a request may give way to the workload. It bounds the backlog, and the lines that a crash loses.
#define DELAY_MAX_NS (20 * NS_PER_S)

struct ResolvedBinary {
    Binary *binary;
    QuoterSetup quoting;
    SourceQuoter *quoter;  // made at the first request
    DebugInfo *debug_info; // opened at the first request
    IntMap texts;          // the address of one of its strings to the id of that text
};

typedef struct {
    ResolvedBinary *binary;
    uint64_t address;
    Id frame;
    bool quote;
    bool forget;
} Request;

typedef struct {
    GArray *requests;
    uint64_t due_ns;
} Job;

struct Resolver {
    Writer *writer;
    Courtesy *courtesy;
    uint64_t delay_max_ns;
    SourceTree *tree;
    GArray *gathered; // of Request
    GThreadPool *worker;
    GAsyncQueue *receipts; // one for each job that is done
    guint unfinished;
};

static Id text_id(Resolver *resolver, ResolvedBinary *binary, const char *text)
{
    Id id = (Id)int_map_get(&binary->texts, (uintptr_t)text);
    if (!id && text)
        int_map_set(&binary->texts, (uintptr_t)text, id = writer_text(resolver->writer, text));
    return id;
}

static Id write_location(Resolver *resolver, ResolvedBinary *binary, const SourceLevel *level, Id caller)
{
    FunctionRecord function = {
        .name = text_id(resolver, binary, level->function),
        .file = text_id(resolver, binary, level->declared_file),
        .line = level->declared_line,
    };
    LocationRecord location = {
        .caller = caller,
        .function = writer_intern(resolver->writer, RECORD_FUNCTION, &function),
        .file = text_id(resolver, binary, level->file),
        .line = level->line,
    };
    return writer_intern(resolver->writer, RECORD_LOCATION, &location);
}

static void locate(Resolver *resolver, const Request *request)
{
    ResolvedBinary *binary = request->binary;
    if (!binary->debug_info) {
        binary->debug_info = debug_info_open(binary->binary, resolver->courtesy);
        binary->quoter = source_quoter_new(binary->quoting);
    }
    SourcePlace place;
    if (!debug_info_locate(binary->debug_info, request->address, &place))
        return;

    Id location = 0;
    for (size_t i = place.level_count; i-- > 0;) {
        if (request->frame)
            location = write_location(resolver, binary, &place.levels[i], location);
        if (request->quote)
            source_quoter_quote(binary->quoter, &place.levels[i]);
    }
    if (location)
        writer_add(resolver->writer, RECORD_PLACE,
                   &(PlaceRecord){ request->frame, location, place.unoptimised ? PLACE_UNOPTIMISED : 0 });
}

static void forget(Resolver *resolver, ResolvedBinary *binary)
{
    if (binary->debug_info) {
        const char *problem = debug_info_problem(binary->debug_info);
        if (problem)
            writer_note(resolver->writer, "%s", problem);
        debug_info_free(binary->debug_info);
        source_quoter_free(binary->quoter);
    }
    int_map_clear(&binary->texts);
    binary_unref(binary->binary);
    g_free(binary);
}

static void serve(void *pushed, void *context)
{
    Resolver *resolver = context;
    g_autofree Job *job = pushed;
    g_autoptr(GArray) requests = job->requests;
    courtesy_begin(resolver->courtesy, job->due_ns);
    ARRAY_FOR_EACH(const Request, request, requests) {
        courtesy_give_way(resolver->courtesy);
        if (request->forget)
            forget(resolver, request->binary);
        else
            locate(resolver, request);
    }
    g_async_queue_push(resolver->receipts, resolver);
}

Resolver *resolver_new(Writer *writer, const char *source_folder, bool gives_way)
{
    Resolver *resolver = g_new0(Resolver, 1);
    resolver->writer = writer;
    resolver->courtesy = courtesy_new();
    resolver->delay_max_ns = gives_way ? DELAY_MAX_NS : 0;
    resolver->tree = source_folder ? source_tree_new(source_folder) : NULL;
    resolver->gathered = g_array_new(false, false, sizeof(Request));
    resolver->receipts = g_async_queue_new();
    resolver->worker = worker_new(serve, resolver);
    return resolver;
}

void resolver_free(Resolver *resolver)
{
    resolver_submit(resolver);
    courtesy_hurry(resolver->courtesy, true);
    g_thread_pool_free(resolver->worker, false, true);
    courtesy_free(resolver->courtesy);
    g_async_queue_unref(resolver->receipts);
    g_array_unref(resolver->gathered);
    g_clear_pointer(&resolver->tree, source_tree_free);
    g_free(resolver);
}

ResolvedBinary *resolver_add_binary(Resolver *resolver, Binary *binary, Id module, int64_t built_s)
{
    ResolvedBinary *resolved = g_new(ResolvedBinary, 1);
    *resolved =
        (ResolvedBinary){ binary_ref(binary),
                          { resolver->writer, resolver->tree, binary_file(binary)->view, module, built_s } };
    return resolved;
}

void resolver_forget_binary(Resolver *resolver, ResolvedBinary *binary)
{
    Request request = { binary, .forget = true };
    g_array_append_val(resolver->gathered, request);
}

void resolver_locate(Resolver *resolver, ResolvedBinary *binary, uint64_t address, Id frame, bool quote)
{
    Request request = { binary, address, frame, quote };
    g_array_append_val(resolver->gathered, request);
}

void resolver_submit(Resolver *resolver)
{
    while (g_async_queue_try_pop(resolver->receipts))
        resolver->unfinished--;
    if (!resolver->gathered->len)
        return;
    resolver->unfinished++;
    Job *job = g_new(Job, 1);
    *job = (Job){ resolver->gathered, monotonic_ns() + resolver->delay_max_ns };
    g_thread_pool_push(resolver->worker, job, NULL);
    resolver->gathered = g_array_new(false, false, sizeof(Request));
}

void resolver_wait(Resolver *resolver, uint64_t timeout_ns)
{
    resolver_submit(resolver);
    if (!timeout_ns)
        return;
    courtesy_hurry(resolver->courtesy, true);
    while (resolver->unfinished && g_async_queue_timeout_pop(resolver->receipts, timeout_ns / NS_PER_US))
        resolver->unfinished--;
    courtesy_hurry(resolver->courtesy, false);
}
