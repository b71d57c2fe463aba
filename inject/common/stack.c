#include "inject/common/library.h"

#include <sys/uio.h>

__thread StackBounds stack_bounds;

// Nothing tells where a coroutine's stack ends, so the kernel copies that. Some policies forbid it to.
static size_t copy_stack(uint32_t tid, uintptr_t sp, char *body)
{
    size_t size = library.settings.stack_bytes;
    if (size && (sp < stack_bounds.low || sp >= stack_bounds.high)) {
        struct iovec to = { body, size }, from = { (void *)sp, size };
        long copied = RAW(process_vm_readv, tid, &to, 1, &from, 1);
        return copied > 0 ? (size_t)copied : 0;
    }
    size_t words = (size < stack_bounds.high - sp ? size : stack_bounds.high - sp) / sizeof(uint64_t);
    for (size_t i = 0; i < words; i++)
        ((uint64_t *)body)[i] = ((const volatile uint64_t *)sp)[i];
    return words * sizeof(uint64_t);
}

void message_send_with_stack(Message *message)
{
    MessageHead *head = &message->head;
    head->body_bytes = copy_stack(head->tid, head->registers[MESSAGE_SP], message->body);
    message_send(message);
    library.was_sampled = true;
}
