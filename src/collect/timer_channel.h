// Sonde's end of inject/timer/channel.h: two files in memory, which the workload opens through /proc.
// They leave nothing behind, and need no folder that can be written or executed.
#pragma once

#include "base/common.h"
#include "base/error.h"
#include "inject/timer/channel.h"

typedef struct {
    Channel *shared;
    ChannelSettings settings;
    char library_path[PRELOAD_PATH_BYTES];
} TimerChannel;

// The caller gives `slot_count`, `period_ns` and `stack_bytes`.
TimerChannel *timer_channel_new(ChannelSettings settings, GError **error);
// The files stay open for as long as Sonde runs: a program may just be starting with their names.
void timer_channel_free(TimerChannel *channel);

// `head` is a copy, whose `body_bytes` is in bounds. The workload can change `body` at any time.
typedef void MessageVisitor(const MessageHead *head, const char *body, void *context);

// Visits the messages that are ready, in the order of their times, and frees their slots.
void timer_channel_drain(TimerChannel *channel, MessageVisitor *visit, void *context);
