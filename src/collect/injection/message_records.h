// Turns a preloaded library's messages, which the workload can forge, into the records that the kernel would
// have written. One thread uses it.
#pragma once

#include "base/common.h"
#include "collect/perf_record.h"
#include "inject/common/channel.h"

// A mapping is found only after the samples in it, and is then dated back by up to this much.
#define MESSAGE_RECORDS_LAG_NS (150 * NS_PER_MS)

typedef struct MessageRecords MessageRecords;

struct perf_event_attr message_records_layout(void);

MessageRecords *message_records_new(void);
void message_records_free(MessageRecords *records);

// What follows is appended to `batch`, with times that are kept between these two.
void message_records_begin(MessageRecords *records, GByteArray *batch, uint64_t earliest_ns,
                           uint64_t latest_ns);

void message_records_add(MessageRecords *records, const MessageHead *head, const char *body);
void message_records_add_lost(MessageRecords *records, uint64_t count);
// Adds what no message tells of, from /proc: new mappings of the sampled processes, and which have ended.
void message_records_catch_up(MessageRecords *records);
