#include "collect/injection/listener.h"

#include "collect/injection/message_records.h"
#include "collect/perf_event.h"
#include "collect/record_order.h"

struct Listener {
    Injection *injection;
    StackVisitor *visit;
    void *context;
    StackNamer *namer;
    MessageRecords *records;
    RecordOrder *order;
    GByteArray *batch;
    GArray *heads; // of MessageHead: the batch's samples
};

Listener *listener_new(Injection *injection, StackVisitor *visit, void *context)
{
    ConverterOptions options = { .architecture = OWN_ARCHITECTURE, .stacks = true };
    Listener *listener = g_new(Listener, 1);
    *listener = (Listener){
        injection,
        visit,
        context,
        .namer = stack_namer_new(converter_new(injection->writer, &options)),
        .records = message_records_new(),
        .order = record_order_new(),
        .batch = g_byte_array_new(),
        .heads = g_array_new(false, false, sizeof(MessageHead)),
    };
    return listener;
}

void listener_free(Listener *listener)
{
    g_array_unref(listener->heads);
    g_byte_array_unref(listener->batch);
    record_order_free(listener->order);
    message_records_free(listener->records);
    converter_free(listener->namer->converter);
    g_free(listener->namer);
    g_free(listener);
}

StackNamer *listener_namer(Listener *listener)
{
    return listener->namer;
}

// A sample's record finds its head again by its period.
static void take_message(const MessageHead *head, const char *body, void *context)
{
    Listener *listener = context;
    MessageHead numbered = *head;
    if (head->kind == MESSAGE_SAMPLE) {
        numbered.value = listener->heads->len;
        g_array_append_vals(listener->heads, head, 1);
    }
    message_records_add(listener->records, &numbered, body);
}

static void take_record(const PerfRecord *record, G_GNUC_UNUSED uint32_t tag, void *context)
{
    Listener *listener = context;
    if (record->type != PERF_RECORD_SAMPLE) {
        converter_take(listener->namer->converter, record, 0);
        return;
    }
    const MessageHead *head = &g_array_index(listener->heads, MessageHead, record->sample.period);
    listener->visit(head, stack_of_sample(listener->namer, record, head->tail_caller), listener->context);
}

guint listener_drain(Listener *listener, bool is_urgent)
{
    GByteArray *batch = g_byte_array_set_size(listener->batch, 0);
    g_array_set_size(listener->heads, 0);
    message_records_begin(listener->records, batch, 1,
                          monotonic_ns() + (is_urgent ? MESSAGE_RECORDS_LAG_NS : NS_PER_MS));
    injection_drain(listener->injection, take_message, listener);
    message_records_catch_up(listener->records);

    struct perf_event_attr layout = message_records_layout();
    for (guint at = 0; at < batch->len; at += ((struct perf_event_header *)(batch->data + at))->size) {
        PerfRecord record;
        if (perf_record_parse(&layout, batch->data + at, &record))
            record_order_add(listener->order, &record, 0);
    }
    record_order_release(listener->order, UINT64_MAX, take_record, listener);
    converter_resolve(listener->namer->converter);
    return listener->heads->len;
}
