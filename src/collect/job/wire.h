// The standard input and output of ssh, between the Sonde that the user started and the one on a node. Each
// message is a line "sonde KIND SIZE" and so many bytes. Nothing here ever waits.
#pragma once

#include "base/common.h"

#include <poll.h>

enum { MESSAGE_BYTES_MAX = 16 << 20 };

typedef struct {
    int in, out; // -1 once closed
    GByteArray *received;
    size_t taken;    // of those bytes
    GQueue outgoing; // of GBytes
    size_t sent;     // of the first of them
    uint64_t heard_ns;
} Wire;

typedef struct {
    char kind[16];
    const char *bytes; // until the wire is next used
    size_t size;
} WireMessage;

// Takes the descriptors.
Wire wire_over(int in, int out);
void wire_clear(Wire *wire);

void wire_send(Wire *wire, const char *kind, const void *bytes, size_t size);
void wire_send_number(Wire *wire, const char *kind, int64_t number);
// Bytes that are no message, for the shell that comes before Sonde.
void wire_send_plain(Wire *wire, GBytes *bytes);

void wire_watch(const Wire *wire, struct pollfd watched[2]);
// Reads and writes what it can. True if it wrote.
bool wire_move(Wire *wire);

// Lines that start no message are skipped: login scripts print what they like.
bool wire_next(Wire *wire, WireMessage *message);
// `otherwise` if it holds none.
int64_t wire_number(const WireMessage *message, int64_t otherwise);

static inline bool message_is(const WireMessage *message, const char *kind)
{
    return g_str_equal(message->kind, kind);
}
