#include "inject/translator/image.h"

#include "inject/translator/memory.h"
#include "inject/translator/syscalls.h"

#include <errno.h>
#include <sys/auxv.h>
#include <sys/mman.h>

enum { STACK_BYTES = 512 << 10, THREAD_BYTES = STACK_BYTES + sizeof(Thread) };

Image image;

void image_note(Lapse lapse)
{
    image.directory->lapses[lapse]++;
}

static bool claim(uint32_t *piece)
{
    Directory *directory = image.directory;
    for (*piece = 0; *piece < directory->piece_count; ++*piece) {
        uint8_t state = directory->states[*piece];
        if (state != PIECE_FREE ||
            !atomic_compare_exchange_strong(&directory->states[*piece], &state, PIECE_CLAIMED))
            continue;
        raise_to(&directory->used_count, *piece + 1);
        return true;
    }
    return false;
}

// At `address`, unless that is NULL. The caller gives the piece its state once it has filled in the head.
static void *map_piece(void *address, size_t bytes, uint32_t *piece)
{
    if (!library_is_active() || !raw_is_file(library.path, library.settings.library))
        return NULL;
    long fd = RAW(openat, AT_FDCWD, image.directory->path, O_RDWR | O_CLOEXEC), mapped = -1;
    if (fd >= 0 && claim(piece))
        mapped = RAW(mmap, address, bytes, PROT_READ | PROT_WRITE,
                     MAP_SHARED | MAP_NORESERVE | (address ? MAP_FIXED : 0), fd, *piece * PIECE_BYTES);
    RAW(close, fd);
    if (mapped < 0) {
        image_note(LAPSE_NO_MEMORY);
        return NULL;
    }
    RAW(madvise, mapped, bytes, MADV_DONTDUMP);
    return (void *)mapped;
}

// In another PID namespace, its ids would mean other processes to Sonde.
static bool begin_journal(uint32_t parent, uint64_t parent_bytes)
{
    uint32_t piece;
    Journal *journal = image.journal = raw_is_file("/proc/self/ns/pid", library.settings.pid_namespace)
                                           ? map_piece(NULL, PIECE_BYTES, &piece)
                                           : NULL;
    if (!journal)
        return false;
    image.written_bytes = 0;
    journal->image = image.number = ++image.directory->images;
    journal->pid = (uint32_t)RAW(getpid);
    journal->time_ns = raw_clock_ns(CLOCK_MONOTONIC);
    journal->parent = parent;
    journal->parent_bytes = parent_bytes;
    journal->own_address = (uint64_t)dispatch;
    journal->call_address = (uint64_t)syscall_for_program;
    journal->wants_trace = image.traces;
    image.directory->states[piece] = PIECE_JOURNAL;
    return true;
}

bool image_begin(void)
{
    image.directory = library_table();
    image.traces = image.directory->traces;
    image.page_bytes = getauxval(AT_PAGESZ);
    return begin_journal(0, 0);
}

void image_write(const EntryHead *entry)
{
    Journal *journal = image.journal;
    if (!journal)
        return;
    if (sizeof *journal + image.written_bytes + entry->size > PIECE_BYTES) {
        image_note(LAPSE_NO_MEMORY);
        image.journal = NULL;
        return;
    }
    memory_copy(journal->entries + image.written_bytes, entry, entry->size);
    journal->bytes = image.written_bytes += entry->size;
}

// False if the thread's counts will reach no one.
static bool share_tally(Thread *thread)
{
    uint32_t piece;
    Tally *tally = image.journal ? map_piece(&thread->tally, sizeof *tally, &piece) : NULL;
    if (!tally)
        return false;
    tally->image = image.number;
    tally->stack_low = thread->stack - STACK_BYTES;
    tally->stack_high = thread->stack + 1;
    image.directory->states[piece] = PIECE_TALLY;
    return true;
}

static void follow_bursts(Thread *thread)
{
    thread->traced = 0;
    thread->tally.wants_trace = thread->tally.image && image.journal && image.journal->wants_trace;
}

// The parent goes on writing to what is shared, so the child must let go of all that before it counts.
void image_begin_child(Thread *thread)
{
    for (Thread *other = image.threads, *later; other; other = later) {
        later = other->later;
        if (other != thread)
            RAW(munmap, other->stack - STACK_BYTES, THREAD_BYTES);
    }
    image.threads = thread;
    thread->later = NULL;
    Journal *parent = image.journal;
    if (parent) {
        begin_journal(image.number, image.written_bytes);
        RAW(munmap, parent, PIECE_BYTES);
    }
    if (!share_tally(thread))
        RAW(mmap, &thread->tally, sizeof thread->tally, PROT_READ | PROT_WRITE,
            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1);
    follow_bursts(thread);
}

// A thread that has asked to exit is on the translator's stack until the kernel has ended it.
static bool is_free(const Thread *thread)
{
    return thread->ended_tid < 0 || (thread->ended_tid && RAW(tkill, thread->ended_tid, 0) == -ESRCH);
}

static Thread *new_thread(void)
{
    uint8_t *stack = raw_map(THREAD_BYTES);
    if (!stack)
        return NULL;
    Thread *thread = (Thread *)(stack + STACK_BYTES);
    thread->stack = (uint64_t)thread;
    share_tally(thread);
    thread->later = image.threads;
    return image.threads = thread;
}

Thread *image_add_thread(void)
{
    Thread *thread = image.threads;
    while (thread && !is_free(thread))
        thread = thread->later;
    if (!thread && !(thread = new_thread()))
        return NULL;
    thread->ended_tid = 0;
    thread->tally.native_ns = 0;
    for (size_t i = 0; i < thread->tally.label_count && i < LABELS_MAX; i++)
        thread->label_starts[i].calls = 0;
    follow_bursts(thread);
    return thread;
}

bool image_has_translated_threads(void)
{
    for (const Thread *thread = image.threads; thread; thread = thread->later)
        if (!thread->is_native && !thread->ended_tid)
            return true;
    return false;
}
