// Every event of an MPI or OpenMP program. They come by the million, so they are packed by code of their own.
//
// A message is matched as MPI does it: among those of one sender, receiver, communicator and tag, the nth
// that was sent goes to the nth receive that was posted. A blocking receive is posted when its call begins.
// The nth TRANSFER_COLLECTIVE on a communicator is the same operation in all its members.
#pragma once

#include "recording/hpc_records.h"
#include "recording/recording.h"
#include "recording/writer.h"

// These numbers are on disk, and inject/mpi/table.h has them too.
typedef enum {
    TRANSFER_SEND,       // blocking, unless it has a request
    TRANSFER_RECEIVE,    // has ended: with the true peer, tag and size. With a request, it was posted before
    TRANSFER_POSTED,     // a receive; has only the communicator and the request
    TRANSFER_PROBED,     // a message was found, and left for a receive
    TRANSFER_COLLECTIVE, // `peer` is the root or RANK_NONE. Blocking, unless it has a request
    TRANSFER_PUT,
    TRANSFER_GET,
    TRANSFER_DONE,      // the request of a send or a collective has ended; has only that
    TRANSFER_CANCELLED, // the same, with nothing sent or received
    TRANSFER_KIND_COUNT,
} TransferKind;

typedef struct {
    uint32_t kind;   // a TransferKind
    Id communicator; // a CommunicatorRecord; 0 if it is not known
    uint32_t peer;
    uint32_t tag;
    uint64_t bytes;          // of a collective: what this rank gave
    uint64_t received_bytes; // only of a collective
    uint64_t request;        // 0 for none; a process numbers them from 1, in the order of their posting
} Transfer;

// One stay of a thread in an activity. Those of a thread do not overlap, so work that is broken by other
// activities has an event for each piece.
typedef struct {
    Id activity;
    uint64_t begin_ns, end_ns;
    uint64_t calls;    // above 1 for a quick run of polls that found nothing
    uint64_t spent_ns; // inside those calls; end_ns - begin_ns for one
    const Transfer *transfers;
    size_t transfer_count;
} HpcEvent;

typedef void HpcEventVisitor(const HpcEvent *event, void *context);

// Visits all events: each thread's in order, but the threads' in any. The ids in them lead to records.
bool hpc_events_read(Recording *recording, HpcEventVisitor *visit, void *context, GError **error);

// Packs the events of one thread. A zeroed one is empty.
typedef struct {
    GByteArray *times, *shapes;
    size_t time_bytes, shape_bytes;
    uint64_t last_ns, last_request;
} EventPacker;

void event_packer_add(EventPacker *packer, const HpcEvent *event);
// Adds an EventsRecord, unless it is empty, and leaves it so. writer_flush_ranks() takes that to the disk.
void event_packer_write(EventPacker *packer, Writer *writer, uint64_t time_ns);
void event_packer_clear(EventPacker *packer);

// A communicator's members are world ranks in its own order, as in "4-7,0,?": the last is outside the world.
char *hpc_members_text(const uint32_t *ranks, size_t count);
// An array of uint32_t; NULL if the text is not such a list of at most `most`.
GArray *hpc_members_parse(const char *text, size_t most);

RECORDING_ACCESSOR(activity, ActivityRecord, RECORD_ACTIVITY)
RECORDING_ACCESSOR(communicator, CommunicatorRecord, RECORD_COMMUNICATOR)
