// A recording of many parts: the ranks of a job, or the nodes of a cluster. Its folder holds a session file
// and a folder for each part, which is an ordinary recording, written by a Sonde of its own. The whole has no
// records.
//
// An ordinary recording reads as one part, itself, so that a task has one way through both.
#pragma once

#include "recording/recording.h"

// More than any job that could be reported, and a bound on what a session file can make us allocate.
enum { PARTS_MAX = 1 << 20 };

// No quartz is further off.
#define PART_DRIFT_MAX 0.001

// The end cause of a rank whose recording had to be whole for MPI to carry it to rank 0.
#define END_AT_FINALIZE "MPI finalised"

typedef enum { PARTS_OF_RANKS, PARTS_OF_NODES } PartsKind;

typedef enum {
    PART_WHOLE,
    PART_CUT_SHORT, // it reads up to its last whole chunk
    PART_MISSING,   // or damaged: nothing of it is reported
} PartState;

typedef struct {
    guint index;      // a rank's is its rank
    const char *name; // a rank's number, or a node's name
    const char *host; // NULL if it is not known; equal hosts have the same pointer
    PartState state;
    const char *problem;   // why it is missing or cut short, or NULL if that is not known
    int exit_status;       // its workload's, or -1
    uint64_t elapsed_ns;   // the time that it covers
    const char *end_cause; // NULL unless it is whole

    // The clock of the whole starts with the first part's collection. See part_time_ns().
    uint64_t offset_ns;
    double drift;
    bool is_clock_measured;  // or else the host's time of day was trusted
    uint64_t clock_error_ns; // of a measured one: how far off it may be from any other host's
} Part;

// A time of a part's records, on the clock of the whole.
static inline uint64_t part_time_ns(const Part *part, uint64_t own_ns)
{
    return part->offset_ns + own_ns + (uint64_t)(int64_t)(part->drift * (double)own_ns);
}

// The reverse, to choose a part's records by a query's times. 0 and UINT64_MAX stay what they are.
static inline uint64_t part_own_time_ns(const Part *part, uint64_t time_ns)
{
    uint64_t since_ns = time_ns - MIN(time_ns, part->offset_ns);
    return time_ns == UINT64_MAX ? time_ns : since_ns - (uint64_t)(int64_t)(part->drift * (double)since_ns);
}

static inline bool recording_has_parts(const Recording *recording)
{
    return recording->session->parts;
}

PartsKind recording_parts_kind(const Recording *recording);
// With those that are missing.
guint recording_part_count(const Recording *recording);
const Part *recording_part(const Recording *recording, guint index);
// NULL if none has that name.
const Part *recording_find_part(const Recording *recording, const char *name);

// Free it with recording_free(). Each takes a descriptor, so have few open. One that turns out to be damaged
// fails, and is PART_MISSING from then on.
Recording *recording_open_part(Recording *recording, guint index, GError **error);

// `opened` lasts for the call.
typedef bool PartVisitor(const Part *part, Recording *opened, void *context, GError **error);

// Visits the parts that can be read, in order and one at a time, until a visit fails.
bool recording_each_part(Recording *recording, PartVisitor *visit, void *context, GError **error);

typedef struct {
    const char *text;
    GArray *parts; // of int: the indexes of those that have it, in order
} PartsNote;

// Of PartsNote *: the notes of the parts that have been opened, each once.
const GPtrArray *recording_parts_notes(const Recording *recording);

// For those who write one.

// "rank" or "node".
const char *parts_kind_name(PartsKind kind);
// A part's folder within the whole's, as in "rank-3". It is one name, whatever a node is called.
char *part_folder_name(PartsKind kind, const char *name);
bool part_folder_is_named(const char *name);
// A longer name would not fit a package.
enum { PART_FOLDER_BYTES_MAX = TAR_NAME_MAX - sizeof "part" SESSION_SUFFIX };

// The name of this machine, which is reached with no ssh.
#define NODE_HERE "."

// Whether it is safe to give to ssh.
bool node_check_name(const char *name, GError **error);
// The names in the value of --nodes, each checked.
GStrv node_names_parse(const char *list, GError **error);

// Makes `session` that of a job. `count` is 0 while only the ranks know it. `job` tells it from other jobs.
void session_hold_ranks(Session *session, guint count, const char *job);
void session_hold_nodes(Session *session, const char *const *names);
void session_set_node_problem(Session *session, guint index, const char *problem);
const char *session_node_problem(const Session *session, guint index);
// What the session of a job was given; NULL for any other.
const char *session_job(const Session *session);

// When a part's collection started, by a clock that all parts share.
typedef struct {
    int64_t zero_ns; // since 1970
    double drift;    // what the shared clock gains on the part's, as a share
    bool is_measured;
    uint64_t error_ns;
} PartClock;

// Makes `session` that of one of `count` parts.
void session_set_part(Session *session, guint count, PartClock clock);
// Each is 0 until then.
guint session_part_count(const Session *session);
int64_t session_part_zero_ns(const Session *session);

// For recording.c and redact.c.
PartList *parts_read(Recording *recording);
void parts_free(PartList *parts);
// Gives nodes and hosts numbers for names. Parts that are opened later are redacted too. The result
// matches the names, and is the recording's.
GRegex *parts_redact(Recording *recording);
