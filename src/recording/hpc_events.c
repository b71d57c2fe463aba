// Times are noise and all else repeats, so each has a run of bytes of its own, for zstd's sake.
#include "recording/hpc_events.h"

#include "base/cursor.h"
#include "base/varint.h"

enum { EVENT_NUMBERS = 3, TRANSFER_NUMBERS = 7 };

// Arrays grow in steps, and `*_bytes` of the packer says how much of each is used.
static inline uint8_t *room_in(GByteArray **array, size_t used, size_t numbers)
{
    size_t wanted = used + numbers * VARINT_BYTES_MAX;
    if (G_UNLIKELY(!*array || (*array)->len < wanted))
        *array = g_byte_array_set_size(*array ? *array : g_byte_array_new(), (guint)(2 * wanted));
    return (*array)->data + used;
}

static inline uint8_t *put(uint8_t *at, uint64_t value)
{
    if (G_LIKELY(value < 0x80)) {
        *at = (uint8_t)value;
        return at + 1;
    }
    return at + varint_encode(value, at);
}

static uint64_t request_code(uint64_t request, uint64_t *last)
{
    if (!request)
        return 0;
    uint64_t difference = request - *last;
    *last = request;
    return (difference << 1 ^ -(difference >> 63)) + 1;
}

static uint64_t request_of(uint64_t code, uint64_t *last)
{
    return code-- ? *last += code >> 1 ^ -(code & 1) : 0;
}

void event_packer_add(EventPacker *packer, const HpcEvent *event)
{
    uint64_t begin_ns = MAX(event->begin_ns, packer->last_ns), end_ns = MAX(event->end_ns, begin_ns);
    bool is_run = event->calls > 1;
    uint8_t *at = room_in(&packer->times, packer->time_bytes, 4);
    at = put(put(at, begin_ns - packer->last_ns), end_ns - begin_ns);
    if (is_run)
        at = put(put(at, event->calls), event->spent_ns);
    packer->time_bytes = (size_t)(at - packer->times->data);
    packer->last_ns = end_ns;

    at = room_in(&packer->shapes, packer->shape_bytes,
                 EVENT_NUMBERS + TRANSFER_NUMBERS * event->transfer_count);
    at = put(put(at, event->activity), event->transfer_count << 1 | is_run);
    for (size_t i = 0; i < event->transfer_count; i++) {
        const Transfer *transfer = &event->transfers[i];
        at = put(put(at, transfer->kind), request_code(transfer->request, &packer->last_request));
        if (transfer->kind >= TRANSFER_DONE)
            continue;
        at = put(put(at, transfer->communicator), (uint32_t)(transfer->peer + 1));
        at = put(put(at, transfer->kind == TRANSFER_COLLECTIVE ? transfer->received_bytes : transfer->tag),
                 transfer->bytes);
    }
    packer->shape_bytes = (size_t)(at - packer->shapes->data);
}

void event_packer_write(EventPacker *packer, Writer *writer, uint64_t time_ns)
{
    if (!packer->times)
        return;
    g_autoptr(GByteArray) packed = g_byte_array_new();
    append_varint(packed, packer->time_bytes);
    g_byte_array_append(packed, packer->times->data, (guint)packer->time_bytes);
    g_byte_array_append(packed, packer->shapes->data, (guint)packer->shape_bytes);
    writer_add(writer, RECORD_EVENTS,
               &(EventsRecord){ time_ns, { (const char *)packed->data, packed->len } });
    event_packer_clear(packer);
}

void event_packer_clear(EventPacker *packer)
{
    g_clear_pointer(&packer->times, g_byte_array_unref);
    g_clear_pointer(&packer->shapes, g_byte_array_unref);
    *packer = (EventPacker){ 0 };
}

typedef struct {
    const Recording *recording;
    HpcEventVisitor *visit;
    void *context;
    GArray *transfers;
    bool is_damaged;
} Unpacking;

static Id take_id(const Unpacking *unpacking, Cursor *cursor, RecordKind kind)
{
    uint64_t id = cursor_varint(cursor);
    if (id >= recording_id_limit(unpacking->recording, kind))
        cursor_fail(cursor);
    return (Id)id;
}

static Transfer take_transfer(const Unpacking *unpacking, Cursor *shapes, uint64_t *last_request)
{
    uint64_t kind = cursor_varint(shapes);
    Transfer transfer = { (uint32_t)kind, .peer = RANK_NONE,
                          .request = request_of(cursor_varint(shapes), last_request) };
    if (kind >= TRANSFER_KIND_COUNT)
        cursor_fail(shapes);
    if (kind >= TRANSFER_DONE)
        return transfer;
    transfer.communicator = take_id(unpacking, shapes, RECORD_COMMUNICATOR);
    transfer.peer = (uint32_t)cursor_varint(shapes) - 1;
    if (kind == TRANSFER_COLLECTIVE)
        transfer.received_bytes = cursor_varint(shapes);
    else
        transfer.tag = (uint32_t)cursor_varint(shapes);
    transfer.bytes = cursor_varint(shapes);
    return transfer;
}

static void unpack(const void *record, void *context)
{
    Unpacking *unpacking = context;
    TextRecord packed = ((const EventsRecord *)record)->packed;
    Cursor shapes = cursor_over(packed.bytes, packed.size);
    Cursor times = cursor_split(&shapes, cursor_varint(&shapes));
    uint64_t last_ns = 0, last_request = 0;
    while (!unpacking->is_damaged && (cursor_left(&shapes) || shapes.failed)) {
        HpcEvent event = { take_id(unpacking, &shapes, RECORD_ACTIVITY) };
        uint64_t form = cursor_varint(&shapes);
        event.begin_ns = last_ns + cursor_varint(&times);
        event.end_ns = event.begin_ns + cursor_varint(&times);
        event.calls = form & 1 ? cursor_varint(&times) : 1;
        event.spent_ns = form & 1 ? cursor_varint(&times) : event.end_ns - event.begin_ns;
        event.transfer_count = form >> 1;
        if (event.transfer_count > cursor_left(&shapes) || !event.activity || event.begin_ns < last_ns ||
            event.end_ns < event.begin_ns)
            cursor_fail(&shapes);
        else if (event.transfer_count > unpacking->transfers->len)
            g_array_set_size(unpacking->transfers, (guint)event.transfer_count);
        Transfer *transfers = (Transfer *)(void *)unpacking->transfers->data;
        for (size_t i = 0; i < event.transfer_count && !shapes.failed; i++)
            transfers[i] = take_transfer(unpacking, &shapes, &last_request);
        event.transfers = transfers;
        last_ns = event.end_ns;
        unpacking->is_damaged = shapes.failed || times.failed;
        if (!unpacking->is_damaged)
            unpacking->visit(&event, unpacking->context);
    }
}

bool hpc_events_read(Recording *recording, HpcEventVisitor *visit, void *context, GError **error)
{
    g_autoptr(GArray) transfers = g_array_new(false, false, sizeof(Transfer));
    Unpacking unpacking = { recording, visit, context, transfers };
    return recording_read(recording, RECORD_EVENTS, 0, UINT64_MAX, unpack, &unpacking, error) &&
           (!unpacking.is_damaged || fail(error, "the recording's MPI and OpenMP events are damaged"));
}

char *hpc_members_text(const uint32_t *ranks, size_t count)
{
    GString *text = g_string_new(NULL);
    for (size_t first = 0, last; first < count; first = last + 1) {
        last = first;
        g_string_append(text, first ? "," : "");
        if (ranks[first] == RANK_NONE) {
            g_string_append_c(text, '?');
            continue;
        }
        while (last + 1 < count && ranks[last + 1] == ranks[last] + 1 && ranks[last + 1] != RANK_NONE)
            last++;
        g_string_append_printf(text, "%u", ranks[first]);
        if (last > first)
            g_string_append_printf(text, "-%u", ranks[last]);
    }
    return g_string_free(text, false);
}

GArray *hpc_members_parse(const char *text, size_t most)
{
    g_autoptr(GArray) ranks = g_array_new(false, false, sizeof(uint32_t));
    for (char *end = (char *)text; text && *text; text = end + (*end == ',')) {
        uint64_t first =
            *text == '?' ? (end = (char *)text + 1, RANK_NONE) : g_ascii_strtoull(text, &end, 10);
        uint64_t last = *end == '-' ? g_ascii_strtoull(end + 1, &end, 10) : first;
        if (end == text || last < first || last > RANK_NONE || last - first >= most - ranks->len)
            return NULL;
        for (uint64_t rank = first; rank <= last; rank++)
            g_array_append_vals(ranks, &(uint32_t){ (uint32_t)rank }, 1);
    }
    return g_steal_pointer(&ranks);
}
