// What the sources of recording/statistics.h share that read the same few files at each tick.
#pragma once

#include "collect/source.h"
#include "collect/system/kernel_text.h"
#include "recording/statistics.h"

// The series of one subject, each defined when it first has a value.
typedef struct {
    Family family;
    SeriesName name; // all but what the figure gives
    RunningTotal figures[FIGURES_MAX];
} SubjectSeries;

Id subject_define(const SubjectSeries *subject, Writer *writer, int figure);
// Records `count` figures from `first` on: states, and totals by what they have grown. Skips those ABSENT.
void subject_record(SubjectSeries *subject, const Tick *tick, int first, const uint64_t *values, int count);

typedef struct {
    Source source;
    const SourceParts *parts;
    GHashTable *files, *subjects;
    GString *buffer;
} FileSource;

// `size` is that of a struct that starts with a FileSource. The rest of it is zeros.
void *file_source_new(size_t size, const SourceParts *parts, void (*poll)(Source *, const Tick *));
void file_source_free(Source *base);

// The text lasts until the next call. NULL if it cannot be read; if it never could, it is not tried again.
const char *file_source_read(FileSource *source, const char *format, ...) G_GNUC_PRINTF(2, 3);
// The same, with a note that `what` is missing.
const char *file_source_need(FileSource *source, const char *what, const char *path);

// `instance` may be NULL. `origin` names the files, and must outlive the source.
SubjectSeries *file_source_subject(FileSource *source, Family family, const char *instance,
                                   const char *origin);

// Records the files FOLDER/{cpu,memory,io}SUFFIX. False if there are none.
bool file_source_record_stalls(FileSource *source, const Tick *tick, Family family, const char *folder,
                               const char *suffix);
