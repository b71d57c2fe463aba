#include "inject/heap/heap.h"

#include <sys/mman.h>

static void *new_room(void)
{
    long room = RAW(mmap, NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    return room < 0 ? NULL : (void *)room;
}

static void free_room(void *room)
{
    RAW(munmap, room, 1);
}

static void begin_child(void)
{
    blocks_begin(library_is_active() ? channel_table(library.channel, &library.settings) : NULL);
}

static void begin_program(void)
{
    wrappers_begin();
    begin_child();
}

const Hooks hooks = {
    .new_room = new_room,
    .free_room = free_room,
    .thread_began = free_room,
    .process_began = begin_program,
    .forked = begin_child,
};
