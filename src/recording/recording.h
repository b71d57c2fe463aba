// Reads a recording: its definitions into memory, the rest as streams.
//
// Every reference is checked as it is read, so an id from a record always leads to a record. Index 0 of each
// kind is a record of zeros. A recording that was cut short reads up to its last whole chunk.
#pragma once

#include "base/int_map.h"
#include "recording/records.h"
#include "recording/store.h"

typedef struct DataFile DataFile;
typedef struct PartList PartList;

typedef struct {
    Session *session;
    char *folder;                       // NULL if it lies in none
    GArray *records[RECORD_KIND_COUNT]; // the definitions, by kind
    uint64_t elapsed_ns;                // the time that its streams cover
    bool cut_short;                     // collection has not ended, or the end is missing
    bool is_in_progress;                // it was opened while a Sonde on this host was making it
    bool is_redacted;                   // see redact.h
    Store *store;
    DataFile *data;
    PartList *parts; // see parts.h
    GData *kept;     // by name: what a task saves itself making anew for each sub-report

    // For the look-ups below.
    Id indexed_places, indexed_lines;
    GArray *frame_places; // of Id, by frame
    IntMap symbol_functions;
    IntMap source_files; // (module, file) to a number of its own
    IntMap source_texts; // (that number, line) to a text
} Recording;

// `path` is the folder, its session file or its package.
Recording *recording_open(const char *path, GError **error);
// `part` is as in store_read().
Recording *recording_open_in(Store *store, const char *part, GError **error);
// Each reference is freed on its own.
Recording *recording_ref(Recording *recording);
void recording_free(Recording *recording);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Recording, recording_free)

// Reads what has been appended since, while collection goes on.
bool recording_refresh(Recording *recording, GError **error);

// Whether a recording has ended and is all there, and the time that it covers, from its chunks' headers
// alone.
bool recording_survey(const Stored *stored, uint64_t *elapsed_ns);

// `stream` is a ChunkKind.
bool recording_has_stream(const Recording *recording, int stream);

// The part of the data file that has been read.
FileSpan recording_data(const Recording *recording);

// Changes a text in memory only.
void recording_set_text(Recording *recording, Id id, const char *text);

typedef void RecordVisitor(const void *record, void *context);

// Visits the streamed records of a kind from `from_ns` until before `to_ns`, in order.
bool recording_read(Recording *recording, RecordKind kind, uint64_t from_ns, uint64_t to_ns,
                    RecordVisitor *visit, void *context, GError **error);

typedef void SampleVisitor(const SampleRecord *sample, void *context);

// The same for samples.
bool recording_read_samples(Recording *recording, uint64_t from_ns, uint64_t to_ns, SampleVisitor *visit,
                            void *context, GError **error);

// What the checkpoints' totals grew by between two times, interpolated.
CheckpointRecord recording_totals(const Recording *recording, uint64_t from_ns, uint64_t to_ns);

// How far off that CPU time may be for the interpolation; 0 for a whole recording.
uint64_t recording_cpu_doubt_ns(const Recording *recording, uint64_t from_ns, uint64_t to_ns);

// One more than the last id of a kind.
static inline Id recording_id_limit(const Recording *recording, RecordKind kind)
{
    return recording->records[kind]->len;
}

#define RECORDING_ACCESSOR(name, Type, kind)                                      \
    static inline const Type *recording_##name(const Recording *recording, Id id) \
    {                                                                             \
        return &g_array_index(recording->records[kind], Type, id);                \
    }

RECORDING_ACCESSOR(bytes, TextRecord, RECORD_TEXT)
RECORDING_ACCESSOR(module, ModuleRecord, RECORD_MODULE)
RECORDING_ACCESSOR(symbol, SymbolRecord, RECORD_SYMBOL)
RECORDING_ACCESSOR(frame, FrameRecord, RECORD_FRAME)
RECORDING_ACCESSOR(stack, StackRecord, RECORD_STACK)
RECORDING_ACCESSOR(function, FunctionRecord, RECORD_FUNCTION)
RECORDING_ACCESSOR(location, LocationRecord, RECORD_LOCATION)
RECORDING_ACCESSOR(place, PlaceRecord, RECORD_PLACE)
RECORDING_ACCESSOR(thread, ThreadRecord, RECORD_THREAD)
RECORDING_ACCESSOR(source_line, SourceLineRecord, RECORD_SOURCE_LINE)
RECORDING_ACCESSOR(code, CodeRecord, RECORD_CODE)
RECORDING_ACCESSOR(note, NoteRecord, RECORD_NOTE)
RECORDING_ACCESSOR(checkpoint, CheckpointRecord, RECORD_CHECKPOINT)
RECORDING_ACCESSOR(series, SeriesRecord, RECORD_SERIES)
RECORDING_ACCESSOR(object, ObjectRecord, RECORD_OBJECT)

// NULL for id 0.
static inline const char *recording_text(const Recording *recording, Id id)
{
    return recording_bytes(recording, id)->bytes;
}

// A record of zeros if the frame has none.
static inline const PlaceRecord *recording_place_of(const Recording *recording, Id frame)
{
    return recording_place(recording, g_array_index(recording->frame_places, Id, frame));
}

// The function that the debug information says a symbol is; 0 if it does not.
static inline Id recording_function_of(const Recording *recording, Id symbol)
{
    return (Id)int_map_get(&recording->symbol_functions, symbol);
}

// NULL if the line was not quoted.
static inline const char *recording_source_text(const Recording *recording, Id module, Id file, uint32_t line)
{
    uint32_t number = (uint32_t)int_map_get(&recording->source_files, int_map_pair(module, file));
    return recording_text(recording, (Id)int_map_get(&recording->source_texts, int_map_pair(number, line)));
}
