// Point-to-point messages, one-sided transfers and files.
#include "inject/mpi/rules.h"

static Communicator communicator_if_wanted(const Call *call)
{
    return measured.level ? communicator_of(call) : (Communicator){ 0 };
}

__attribute__((always_inline)) static inline int run_message(Call *call, uint64_t partitions)
{
    call_want_status(call);
    int result = call_run(call);
    if (result)
        return result;
    bool sends = call_has(call, 'd') && call_int(call, 'd') != abi.no_process;
    bool receives = call_has(call, 's') && call_int(call, 's') != abi.no_process;
    Operation operation = {
        communicator_if_wanted(call),
        (sends ? SENDS : 0) | (receives ? RECEIVES : 0),
        .source = call_int(call, 's'),
        .receive_tag = call_int(call, 'G'),
    };
    if (sends) {
        operation.peer = communicator_peer(operation.communicator, call_int(call, 'd'));
        operation.tag = (uint32_t)call_int(call, 'g');
        operation.bytes = partitions * call_bytes(call, 'n', 't');
    }
    operation_begin(call, &operation);
    return 0;
}

int rule_message(Call *call)
{
    return run_message(call, 1);
}

// All the partitions are one message.
int rule_partitioned(Call *call)
{
    call->has_large_counts = true;
    return run_message(call, (uint64_t)call_int(call, 'q'));
}

int rule_probe(Call *call)
{
    call_want_status(call);
    int result = call_run(call);
    if (result || (call_has(call, 'F') && !call_result(call, 'F')) || call_int(call, 's') == abi.no_process)
        return result;
    Arrival found = abi_arrival(call_word(call, 'S'), 0);
    Communicator communicator = communicator_if_wanted(call);
    if (call->thread->ring)
        ring_add(call->thread, (Entry){ entry_head(ENTRY_PROBED, communicator.number),
                                        .peer = communicator_peer(communicator, found.source),
                                        .tag = (uint32_t)found.tag, .bytes = found.bytes });
    if (call_has(call, 'm'))
        operation_await_message(
            call, &(Operation){ communicator, RECEIVES, .source = found.source, .receive_tag = found.tag });
    return 0;
}

int rule_file(Call *call)
{
    call_want_status(call);
    int result = call_run(call);
    if (!result)
        operation_begin(call, &(Operation){ .does = USES_FILE });
    return result;
}

static void count_one_sided(Call *call, Way way, uint64_t bytes)
{
    if (!measured.level)
        return;
    Communicator window = communicator_of(call);
    uint32_t peer = communicator_peer(window, call_int(call, 'd'));
    count_pair(call->thread, way, peer, bytes);
    if (call->thread->ring)
        ring_add(call->thread, (Entry){ entry_head(way == PAIR_PUT ? ENTRY_PUT : ENTRY_GET, window.number),
                                        .peer = peer, .bytes = bytes });
}

// The atomic operations have no counts, and move one element.
static int run_one_sided(Call *call, bool puts, bool gets)
{
    int result = call_run(call);
    if (result || call_int(call, 'd') == abi.no_process)
        return result;
    uint64_t one = call_has(call, 'n') || call_has(call, 'N') ? 0 : abi_bytes(1, call_handle(call, 't'));
    uint64_t put = puts ? one + call_bytes(call, 'n', 't') : 0,
             got = gets ? one + call_bytes(call, 'N', 'T') : 0;
    tally_add(&call->tally->bytes, puts ? put : got);
    if (puts)
        count_one_sided(call, PAIR_PUT, put);
    if (gets)
        count_one_sided(call, PAIR_GOT, got);
    return 0;
}

int rule_put(Call *call)
{
    return run_one_sided(call, true, false);
}

int rule_get(Call *call)
{
    return run_one_sided(call, false, true);
}

int rule_fetch(Call *call)
{
    return run_one_sided(call, call_handle(call, 'O') != (uint64_t)abi.no_operation, true);
}
