#include "fuzz.h"

#include "collect/injection/message_records.h"

#include <string.h>

// An input is messages one after another: a head, without its registers, and a body.
#define HEAD_BYTES offsetof(MessageHead, registers)

static void check_records(const GByteArray *batch)
{
    struct perf_event_attr layout = message_records_layout();
    for (guint at = 0; at < batch->len;) {
        const struct perf_event_header *header = (const void *)(batch->data + at);
        g_assert_true(header->size >= sizeof *header && header->size <= batch->len - at);
        PerfRecord record;
        g_assert_true(perf_record_parse(&layout, header, &record));
        g_assert_true(record.time_ns >= 10 && record.time_ns <= 1000);
        at += header->size;
    }
}

void fuzz_one(const uint8_t *bytes, size_t size)
{
    g_autoptr(GByteArray) batch = g_byte_array_new();
    MessageRecords *records = message_records_new();
    message_records_begin(records, batch, 10, 1000);
    for (Cursor input = cursor_over(bytes, size); cursor_left(&input) >= HEAD_BYTES;) {
        MessageHead head = { 0 };
        memcpy(&head, cursor_take(&input, HEAD_BYTES), HEAD_BYTES);
        head.body_bytes = MIN(head.body_bytes, MIN(cursor_left(&input), MESSAGE_BODY_BYTES));
        message_records_add(records, &head, (const char *)cursor_take(&input, head.body_bytes));
    }
    message_records_free(records);
    check_records(batch);
}

void fuzz_make_seeds(void)
{
    static const char maps[] = "1000-2000 r-xp 00001000 fe:01 18 /usr/bin/app\n"
                               "3000-4000 r-xp 00000000 00:01 7  /memfd:sonde-timer (deleted)\n";
    g_autoptr(GByteArray) seed = g_byte_array_new();
    for (uint32_t kind = 0; kind <= MESSAGE_UNSAMPLED; kind++) {
        MessageHead head = { kind, 7, 8, 0, 100 + kind, 7, sizeof maps, "app" };
        g_byte_array_append(g_byte_array_append(seed, (void *)&head, HEAD_BYTES), (void *)maps, sizeof maps);
    }
    fuzz_seed(seed->data, seed->len);
}
