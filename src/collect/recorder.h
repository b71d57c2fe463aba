// The end of the live pipeline: it passes records to the converter, and flushes the recording on time.
#pragma once

#include "collect/cpu_meter.h"
#include "collect/objects/heap.h"
#include "collect/sampler.h"
#include "collect/scope.h"

typedef struct Recorder Recorder;

// All must outlive the recorder.
typedef struct {
    const Plan *plan;
    const Scope *scope;
    Sampler *sampler;
    CpuMeter *meter;
    Writer *writer;
    uint64_t origin_ns; // the monotonic time at which sampling starts
    Heap *heap;         // or NULL
    bool may_repeat;    // a thread may be watched twice
} RecorderParts;

// `pids` are the processes to follow, as int: those attached to, or the workload.
Recorder *recorder_new(const RecorderParts *parts, const GArray *pids);
RecordSink recorder_sink(Recorder *recorder);
// It may be used only where the sink cannot run meanwhile.
Converter *recorder_converter(Recorder *recorder);

// Any thread may call these.
uint64_t recorder_samples(const Recorder *recorder);
// The time since the origin that the recording on disk covers.
uint64_t recorder_flushed_ns(const Recorder *recorder);
// Samples from this monotonic time on are dropped.
void recorder_end_at(Recorder *recorder, uint64_t end_ns);

// Once the sink has had every record: writes the rest, and frees the recorder. `lost` is the kernel's total.
void recorder_finish(Recorder *recorder, uint64_t lost);
