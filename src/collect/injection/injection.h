// Sonde's end of inject/common/channel.h: two files in memory, which the workload opens through /proc.
// They leave nothing behind, and need no folder that can be written or executed.
#pragma once

#include "base/resource.h"
#include "inject/common/channel.h"
#include "recording/writer.h"

// One of the libraries in inject/.
typedef struct {
    const char *name;
    const char *omitted; // what a note calls a program that it cannot get into, as in "sampled"
    const char *need;    // and the clause that says why it must
} InjectedLibrary;

typedef struct {
    const InjectedLibrary *library;
    Writer *writer;
    Channel *shared;
    ChannelSettings settings;
    char library_path[PRELOAD_PATH_BYTES];
    GHashTable *noted; // the names of the programs that it could not get into
} Injection;

// The caller gives the settings but for paths and files.
Injection *injection_new(const InjectedLibrary *library, ChannelSettings settings, Writer *writer,
                         GError **error);
// The same, but it is an error if the library would not get into `program`. It gives the path to preload, or
// NULL if the program cannot be started at all.
Injection *injection_require(const InjectedLibrary *library, ChannelSettings settings, Writer *writer,
                             const char *program, const char **path, GError **error);
// The files stay open for as long as Sonde runs: a program may just be starting with their names.
void injection_free(Injection *injection);

// The path to preload into `program`; NULL, with a note, if that would not work.
const char *injection_path_for(Injection *injection, const char *program);

// What a count in shared memory has grown by since it was `known`, which is raised to it. It may have fallen.
static inline uint64_t take_growth(uint64_t *known, uint64_t count)
{
    uint64_t growth = count - MIN(count, *known);
    *known += growth;
    return growth;
}

// `head` is a copy, whose `body_bytes` is in bounds. The workload can change `body` at any time.
typedef void MessageVisitor(const MessageHead *head, const char *body, void *context);

// Visits the messages that are ready, in the order of their times, and frees their slots. `visit` may be
// NULL.
void injection_drain(Injection *injection, MessageVisitor *visit, void *context);

// A file in memory that cannot shrink under Sonde's mapping, and the path by which the workload opens it. -1
// with errno.
int injection_share(const char *name, size_t size, char path[PRELOAD_PATH_BYTES]);

static inline bool injection_owns(const char *module)
{
    return g_str_has_prefix(module, "[" LIBRARY_FILE_PREFIX);
}

// What Sonde calls a library's mapping, as in "[sonde-timer]"; NULL if `path` is any other file's.
char *injection_module_of(const char *path);
// The library that is so called; NULL if there is none.
const Resource *injection_image_of(const char *module);
