// Turns the timer library's messages, which the workload can forge, into the records that the kernel would
// have written. One thread uses it.
#pragma once

#include "base/common.h"
#include "collect/perf_record.h"
#include "inject/timer/channel.h"

// A mapping is found only after the samples in it, and is then dated back by up to this much.
#define TIMER_RECORDS_LAG_NS (150 * NS_PER_MS)

typedef struct TimerRecords TimerRecords;

struct perf_event_attr timer_records_layout(void);

TimerRecords *timer_records_new(void);
void timer_records_free(TimerRecords *records);

// What follows is appended to `batch`, with times that are kept between these two.
void timer_records_begin(TimerRecords *records, GByteArray *batch, uint64_t earliest_ns, uint64_t latest_ns);

void timer_records_add(TimerRecords *records, const MessageHead *head, const char *body);
void timer_records_add_lost(TimerRecords *records, uint64_t count);
// Adds what no message tells of, from /proc: new mappings of the sampled processes, and which have ended.
void timer_records_catch_up(TimerRecords *records);
