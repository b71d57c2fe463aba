#include "inject/common/library.h"

#include <limits.h>

Message *message_claim(MessageKind kind)
{
    Channel *channel = library.channel;
    if (!library_is_active())
        return NULL;
    if (kind == MESSAGE_SAMPLE)
        library_introduce();
    // A storm of short threads must leave room for samples. The first free slot is likely to be in memory.
    size_t count = library.settings.slot_count / (kind == MESSAGE_THREAD_END ? 2 : 1);
    int32_t pid = (int32_t)RAW(getpid);
    for (size_t i = 0; i < count; i++) {
        int32_t state = channel->states[i];
        if (state != SLOT_FREE || !atomic_compare_exchange_strong(&channel->states[i], &state, pid))
            continue;
        MessageHead *head = &channel->slots[i].head;
        head->kind = kind;
        head->pid = (uint32_t)pid;
        head->tid = (uint32_t)RAW(gettid);
        head->time_ns = raw_clock_ns(CLOCK_MONOTONIC);
        head->body_bytes = head->tail_caller = 0;
        RAW(getcpu, &head->cpu);
        RAW(prctl, PR_GET_NAME, head->thread_name);
        return &channel->slots[i];
    }
    channel->lost += kind == MESSAGE_SAMPLE;
    return NULL;
}

void message_send(Message *message)
{
    library.channel->states[message - library.channel->slots] = SLOT_READY;
}

void send_event(MessageKind kind, uint64_t value, const char *text)
{
    Message *message = message_claim(kind);
    if (!message)
        return;
    message->head.value = value;
    message->head.body_bytes = (uint64_t)(raw_put_some(message->body, text, PATH_MAX) - message->body);
    message_send(message);
}

// The kernel gives whole lines to a read that has room for a page of them. False at the end of the file.
static bool fill(Message *message, long fd)
{
    size_t used = 0;
    long got = 1;
    while (got > 0 && used < MESSAGE_BODY_BYTES / 2) {
        got = RAW(read, fd, message->body + used, MESSAGE_BODY_BYTES - used);
        used += got > 0 ? (size_t)got : 0;
    }
    message->head.body_bytes = used;
    return got > 0;
}

void send_mappings(void)
{
    long fd = RAW(openat, AT_FDCWD, "/proc/self/maps", O_RDONLY | O_CLOEXEC);
    Message *message;
    for (bool has_more = fd >= 0; has_more && (message = message_claim(MESSAGE_MAPPINGS));) {
        has_more = fill(message, fd);
        message_send(message);
    }
    RAW(close, fd);
}

void library_introduce(void)
{
    if (LOAD(library.is_introduced) || atomic_exchange(&library.is_introduced, true))
        return;
    send_event(MESSAGE_EXEC, 0, "");
    send_mappings();
}
