// Writes a recording. Records gather in memory until a flush appends them as checksummed chunks, so the
// file on disk is always readable up to the last flush. Any thread may call any function.
#pragma once

#include "recording/records.h"
#include "recording/session.h"

typedef struct Writer Writer;

// Starts a recording in `folder`, which must exist and hold none. `max_bytes` bounds all its files.
// The caller keeps `session`, and may change it and save it again.
Writer *writer_create(const char *folder, Session *session, uint64_t max_bytes, GError **error);
void writer_free(Writer *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Writer, writer_free)

// Adds a record of any kind but text, and returns its id. Streamed ones come in the order of their times.
Id writer_add(Writer *writer, RecordKind kind, const void *record);
// The same, unless an equal record was interned before.
Id writer_intern(Writer *writer, RecordKind kind, const void *record);

// 0 for NULL. Equal texts give the same id.
Id writer_text(Writer *writer, const char *text);
Id writer_bytes(Writer *writer, const void *bytes, size_t size);
// The stack of `frames`, which are innermost first; unless `whole`, it hangs under the truncated root.
Id writer_stack(Writer *writer, const Id *frames, size_t count, bool whole);

// A SeriesRecord with its texts spelt out. Only `name` is needed.
typedef struct {
    const char *name;
    const char *instance;
    const char *source;
    Id thread;
    bool has_cpu;
    int cpu;
    SeriesKind kind;
    uint32_t group;
    double scale; // 0 stands for 1
} SeriesName;

Id writer_series(Writer *writer, SeriesName name);

// A sentence for every report of this recording. Repeats are dropped.
void writer_note(Writer *writer, const char *format, ...) G_GNUC_PRINTF(2, 3);

// Whether so much has gathered that it should be flushed before its time.
bool writer_wants_flush(Writer *writer);

// Appends what has gathered, which covers the time until `until_ns`. False once the recording can take no
// more, and then writer_end_cause() tells why. What was flushed before stays whole.
bool writer_flush(Writer *writer, uint64_t until_ns);
// The same two for what is polled, which has a clock of its own.
bool writer_wants_readings_flushed(Writer *writer);
bool writer_flush_readings(Writer *writer, uint64_t until_ns);
// And for the records of MPI and OpenMP.
bool writer_flush_ranks(Writer *writer, uint64_t until_ns);
// "size limit", "disk full" or another failure to write; NULL while all is well.
const char *writer_end_cause(Writer *writer);

// Saves the session again: after collection has started, and at its end with `end_cause` set.
bool writer_save_session(Writer *writer, GError **error);
