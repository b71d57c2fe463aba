// Puts records from several CPUs into the order of their times. Those with equal times keep their order.
#pragma once

#include "collect/perf_record.h"

typedef struct RecordOrder RecordOrder;

// `tag` is what was added with the record.
typedef void RecordVisitor(const PerfRecord *record, uint32_t tag, void *context);

RecordOrder *record_order_new(void);
void record_order_free(RecordOrder *order);

// The bytes that the record points into must last until it is released.
void record_order_add(RecordOrder *order, const PerfRecord *record, uint32_t tag);

// Visits and drops those no later than `time_ns`.
void record_order_release(RecordOrder *order, uint64_t time_ns, RecordVisitor *visit, void *context);
