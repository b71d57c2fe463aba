// What the kernel says of its tracepoints.
#pragma once

#include "collect/trace/tracer.h"

// A descriptor of the tracing file system's root, or -1 with errno. If it is not mounted, it is mounted where
// no other process sees it.
int tracefs_open(void);

typedef struct {
    uint32_t offset;
    uint32_t size; // 0 past the last field
    bool is_signed;
} TraceField;

typedef struct {
    uint64_t id; // for perf_event_attr.config
    TraceField fields[TRACE_FIELDS_MAX];
} TraceFormat;

bool tracefs_read_format(int tracefs, const Tracepoint *point, TraceFormat *format, GError **error);

// False if `raw` is too short.
bool trace_format_decode(const TraceFormat *format, Cursor raw, int64_t values[TRACE_FIELDS_MAX]);
