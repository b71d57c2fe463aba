// This process's end of shared.h, and its threads.
#pragma once

#include "inject/common/library.h"
#include "inject/translator/thread.h"

typedef struct {
    Directory *directory;
    Journal *journal; // NULL if this process is out of Sonde's reach, and so is not counted
    // As in the journal, which after a fork is still the parent's to change, or Sonde's to clear.
    uint32_t number;
    uint64_t written_bytes;
    bool traces;
    bool has_native_thread; // or has had one. Its system calls go unseen, so no late Mapping can be trusted
    uint64_t page_bytes;
    Thread *threads;
} Image;

extern Image image;

// These need the lock, or a process of one thread.

// False if it cannot be counted.
bool image_begin(void);
// In a child of fork(), whose only thread this is.
void image_begin_child(Thread *thread);
void image_write(const EntryHead *entry);
void image_note(Lapse lapse);

// NULL if there is no memory. Its `ended_tid` frees it.
Thread *image_add_thread(void);
bool image_has_translated_threads(void);
