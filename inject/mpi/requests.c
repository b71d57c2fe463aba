// Counts operations, and follows those with requests to their ends: only there is a receive's size known.
#include "inject/mpi/handles.h"
#include "inject/mpi/rules.h"

typedef struct {
    uint64_t handle;
    uint64_t number; // 0 for a persistent one at rest
    Tally *tally;    // of the call that posted it
    bool is_persistent;
    Operation operation;
} Request;

static Handles requests, messages;
static _Atomic uint64_t last_number;

static uint64_t next_number(void)
{
    if (abi.has_threads)
        return ++last_number;
    tally_add(&last_number, 1);
    return LOAD(last_number);
}

static void count_message(Call *call, const Operation *operation)
{
    uint16_t bits = operation->bytes ? (uint16_t)(64 - __builtin_clzll(operation->bytes)) : 0;
    Tally *size = tally_of(call->thread, (TallyKey){ tally_number(call->tally), .what = WHAT_SIZE, bits });
    tally_add(&size->count, 1);
    tally_add(&size->bytes, operation->bytes);
    count_pair(call->thread, PAIR_SENT, operation->peer, operation->bytes);
}

static inline void start(Call *call, const Operation *operation, uint64_t number)
{
    unsigned does = operation->does;
    tally_add(&call->tally->bytes, does & MEETS && !operation->bytes ? operation->tag : operation->bytes);
    if (!measured.level)
        return;
    if (does & SENDS)
        count_message(call, operation);
    Thread *thread = call->thread;
    if (!thread->ring)
        return;
    size_t communicator = operation->communicator.number;
    if (does & RECEIVES && number)
        ring_add(thread, (Entry){ entry_head(ENTRY_POSTED, communicator), PEER_NONE, .request = number });
    if (does & (SENDS | MEETS))
        ring_add(thread,
                 (Entry){ entry_head(does & SENDS ? ENTRY_SEND : ENTRY_COLLECTIVE, communicator),
                          operation->peer, operation->tag, operation->bytes, does & RECEIVES ? 0 : number });
}

static inline bool needs_status(const Operation *operation)
{
    return operation->does & (RECEIVES | USES_FILE);
}

// `tally` may be another thread's. Only a request for a message can be cancelled.
__attribute__((always_inline)) static inline void
finish(Thread *thread, Tally *tally, const Operation *operation, uint64_t number, Arrival arrival)
{
    unsigned does = operation->does;
    if (UNLIKELY(thread->lane != &measured.table->lanes[tally->lane]))
        tally = tally_of(thread, tally->key);
    bool is_cancelled = arrival.is_cancelled && number && does & (SENDS | RECEIVES);
    if (needs_status(operation) && !(does & SENDS) && !is_cancelled)
        tally_add(&tally->bytes, arrival.bytes);
    if (!thread->ring)
        return;
    if (does & RECEIVES && !is_cancelled) {
        Communicator communicator = operation->communicator;
        int source = operation->source == abi.any_source ? arrival.source : operation->source;
        int tag = operation->receive_tag < 0 ? arrival.tag : operation->receive_tag;
        ring_add(thread,
                 (Entry){ entry_head(ENTRY_RECEIVE, communicator.number),
                          communicator_peer(communicator, source), (uint32_t)tag, arrival.bytes, number });
    } else if (number && !(does & USES_FILE)) {
        ring_add(thread, (Entry){ is_cancelled ? ENTRY_CANCELLED : ENTRY_DONE, .request = number });
    }
}

// Field by field, as in ring_add().
static inline void remember(Handles *handles, uint64_t handle, uint64_t number, Tally *tally,
                            const Operation *operation)
{
    handles_lock(handles);
    Request *request = handles_put(handles, handle, sizeof *request);
    if (request) {
        request->number = number;
        request->tally = tally;
        request->is_persistent = !number;
        request->operation = (Operation){ { operation->communicator.group, operation->communicator.number },
                                          operation->does,
                                          operation->source,
                                          operation->receive_tag,
                                          operation->peer,
                                          operation->tag,
                                          operation->bytes };
    } else {
        process_fall_short(SHORT_OF_ROOM);
    }
    handles_unlock(handles);
}

// Its handle is 0 if there was none.
static Request take(Handles *handles, uint64_t handle)
{
    handles_lock(handles);
    Request *slot = handles_find(handles, handle, sizeof *slot), request = slot ? *slot : (Request){ 0 };
    if (slot)
        handles_remove(handles, slot, sizeof *slot);
    handles_unlock(handles);
    return request;
}

// What follows the start of an operation: its end, or a request.
static inline void go_on(Call *call, const Operation *operation, uint64_t number)
{
    uint64_t handle = call_handle_at(call, 'r');
    if (handle && !abi_request_has_ended(handle))
        remember(&requests, handle, number, call->tally, operation);
    else
        finish(call->thread, call->tally, operation, number,
               call_has(call, 'S') ? abi_arrival(call_word(call, 'S'), 0) : (Arrival){ 0 });
}

static inline bool is_followed(const Call *call, const Operation *operation)
{
    return needs_status(operation) || (call->thread->ring && operation->does);
}

void operation_begin(Call *call, const Operation *operation)
{
    if (UNLIKELY(call_has(call, 'p'))) {
        remember(&requests, call_handle_at(call, 'p'), 0, call->tally, operation);
        return;
    }
    bool follows = is_followed(call, operation);
    uint64_t number = follows && call_has(call, 'r') ? next_number() : 0;
    start(call, operation, number);
    if (number || needs_status(operation))
        go_on(call, operation, number);
}

void operation_await_message(Call *call, const Operation *operation)
{
    uint64_t number = next_number();
    start(call, operation, number);
    remember(&messages, call_handle_at(call, 'm'), number, call->tally, operation);
}

int rule_matched(Call *call)
{
    Request message = take(&messages, call_handle_at(call, 'm'));
    call_want_status(call);
    int result = call_run(call);
    if (!result && message.handle)
        go_on(call, &message.operation, message.number);
    return result;
}

static void *scratch_of(Thread *thread, size_t bytes)
{
    if (UNLIKELY(bytes > thread->scratch_bytes)) {
        free(thread->scratch);
        thread->scratch = malloc(2 * bytes);
        thread->scratch_bytes = thread->scratch ? 2 * bytes : 0;
    }
    return thread->scratch;
}

static size_t count_requests(const Call *call)
{
    int count = call_has(call, 'k') ? call_int(call, 'k') : 1;
    return count > 0 && call_word(call, 'R') ? (size_t)count : 0;
}

// Open MPI gives a request another handle if its last message is still on its way.
static Request *find_started(uint64_t before, uint64_t after)
{
    Request *request = handles_find(&requests, before, sizeof *request);
    if (!request || before == after)
        return request;
    Request moved = *request;
    moved.handle = after;
    handles_remove(&requests, request, sizeof *request);
    if ((request = handles_put(&requests, after, sizeof *request)))
        *request = moved;
    return request;
}

int rule_start(Call *call)
{
    size_t count = count_requests(call);
    uint64_t *before = count ? scratch_of(call->thread, count * sizeof *before) : NULL;
    for (size_t i = 0; before && i < count; i++)
        before[i] = abi_handle_at(call_word(call, 'R'), i);
    int result = call_run(call);
    handles_lock(&requests);
    for (size_t i = 0; before && !result && i < count; i++) {
        Request *request = find_started(before[i], abi_handle_at(call_word(call, 'R'), i));
        if (!request)
            continue;
        request->number = is_followed(call, &request->operation) ? next_number() : 0;
        request->tally = call->tally;
        start(call, &request->operation, request->number);
    }
    handles_unlock(&requests);
    return result;
}

int rule_forget(Call *call)
{
    Request request = take(&requests, call_handle_at(call, 'R'));
    if (request.number && !needs_status(&request.operation))
        finish(call->thread, request.tally, &request.operation, request.number, (Arrival){ 0 });
    return call_run(call);
}

// Copies, since a handle that a call frees may at once be given to another thread. False if none is followed.
static bool copy_requests(const Call *call, Request *copies, size_t count)
{
    bool has_any = false;
    handles_lock(&requests);
    for (size_t i = 0; i < count; i++) {
        const Request *request =
            handles_find(&requests, abi_handle_at(call_word(call, 'R'), i), sizeof *request);
        copies[i].number = 0;
        if (request && request->number) {
            copies[i] = *request;
            has_any = true;
        }
    }
    handles_unlock(&requests);
    return has_any;
}

static inline void retire(const Request *copy)
{
    handles_lock(&requests);
    Request *request = handles_find(&requests, copy->handle, sizeof *request);
    if (request && request->number == copy->number && request->is_persistent)
        request->number = 0;
    else if (request && request->number == copy->number)
        handles_remove(&requests, request, sizeof *request);
    handles_unlock(&requests);
}

// How many of a call's requests have ended. For none, an index or a number is MPI_UNDEFINED, which is
// negative.
static size_t count_ended(const Call *call, size_t count)
{
    if (call_has(call, 'F') && !call_result(call, 'F'))
        return 0;
    if (call_has(call, 'i'))
        return call_result(call, 'i') >= 0;
    if (call_has(call, 'K'))
        return call_result(call, 'K') > 0 ? (size_t)call_result(call, 'K') : 0;
    return count;
}

int rule_complete(Call *call)
{
    size_t count = count_requests(call);
    Request *copies = count ? scratch_of(call->thread, count * (sizeof(Request) + sizeof(Status))) : NULL;
    if (!copies || !copy_requests(call, copies, count))
        return call_run(call);
    long *statuses = &call->arguments[call->places[call_has(call, 'A') ? 'A' : 'S']];
    *statuses = *statuses == abi.ignored_status ? (long)&copies[count] : *statuses;

    int result = call_run(call);
    const int *indices = (const int *)call_word(call, call_has(call, 'i') ? 'i' : 'I');
    for (size_t i = 0, ended = result ? 0 : count_ended(call, count); i < ended; i++) {
        const Request *copy = &copies[indices ? (size_t)indices[i] : i];
        if (!copy->number)
            continue;
        retire(copy);
        finish(call->thread, copy->tally, &copy->operation, copy->number, abi_arrival(*statuses, i));
    }
    for (size_t i = 0; result && i < count; i++)
        if (copies[i].number && copies[i].handle != abi_handle_at(call_word(call, 'R'), i))
            retire(&copies[i]);
    return result;
}
