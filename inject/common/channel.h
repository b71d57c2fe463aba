// The memory through which a preloaded library reports to Sonde.
//
// A writer claims any free slot, fills it and marks it ready. It never waits: with no slot free, it counts a
// loss. A writer that stops or dies holds up no other. Sonde trusts none of it.
#pragma once

#include "inject/preload.h"

#include <stdatomic.h>

// How the name of the sealed memory file starts that holds a library, and then its ChannelSettings.
#define LIBRARY_FILE_PREFIX "sonde-"

enum {
    CHANNEL_SLOTS_MAX = 4096,
    MESSAGE_REGISTERS_MAX = 33,
    MESSAGE_DETAILS_MAX = 4,
    MESSAGE_BODY_BYTES = 65024, // with the registers, it fits a perf record
};

#ifdef __aarch64__
enum { MESSAGE_FP = 29, MESSAGE_SP = 31, MESSAGE_PC = 32 };
#else
enum { MESSAGE_FP = 6, MESSAGE_SP = 7, MESSAGE_PC = 8 };
#endif

// Any other state is the id of the process that is writing.
enum { SLOT_FREE = 0, SLOT_READY = -1 };

typedef enum { CHANNEL_WAITING, CHANNEL_SAMPLING, CHANNEL_CLOSED } ChannelPhase;

typedef enum {
    MESSAGE_SAMPLE,   // the body is the stack
    MESSAGE_EXEC,     // a program has started
    MESSAGE_FORK,     // `value` is the parent
    MESSAGE_MAPPINGS, // the body is whole lines of /proc/self/maps
    MESSAGE_THREAD_END,
    MESSAGE_UNSAMPLED, // the body names a program, and `value` is a PreloadVerdict
} MessageKind;

typedef struct {
    uint32_t kind;
    uint32_t pid;
    uint32_t tid;
    uint32_t cpu;
    uint64_t time_ns;
    uint64_t value; // of a sample: its weight
    uint64_t body_bytes;
    char thread_name[16];
    uint64_t registers[MESSAGE_REGISTERS_MAX]; // as a perf record has them
    uint64_t tail_caller; // of a sample: a return address in what may have jumped to the library, or 0
    uint64_t details[MESSAGE_DETAILS_MAX]; // of a sample: whatever its library wants to say
} MessageHead;

typedef struct {
    _Alignas(4096) MessageHead head;
    char body[MESSAGE_BODY_BYTES];
} Message;

// Enough of the registers to unwind from a place in the library.
typedef struct {
    uint64_t pc, sp, fp;
} StackMark;

static inline void message_mark(MessageHead *head, StackMark mark)
{
    head->registers[MESSAGE_PC] = mark.pc;
    head->registers[MESSAGE_SP] = mark.sp;
    head->registers[MESSAGE_FP] = mark.fp;
}

typedef struct {
    char channel_path[PRELOAD_PATH_BYTES];
    size_t slot_count;
    size_t table_bytes; // after the slots, for what the library keeps count of
    uint64_t stack_bytes;
    uint64_t period_ns;     // of the timers
    bool interrupts_sleeps; // see timer/sleeps.c
    FileId library;
    FileId loader;
    FileId pid_namespace;
} ChannelSettings;

typedef struct {
    _Atomic uint32_t phase;
    _Atomic uint64_t lost;
    _Atomic int32_t states[CHANNEL_SLOTS_MAX];
    Message slots[];
} Channel;

static inline size_t channel_bytes(const ChannelSettings *settings)
{
    return sizeof(Channel) + settings->slot_count * sizeof(Message) + settings->table_bytes;
}

static inline void *channel_table(Channel *channel, const ChannelSettings *settings)
{
    return &channel->slots[settings->slot_count];
}
