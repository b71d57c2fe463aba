#include "collect/translator/images.h"

#include "collect/proc.h"

#include <sys/mman.h>
#include <sys/resource.h>

#define LINGER_NS NS_PER_S
#define CLEARING_STEP_BYTES MIB

// An image or a mapping of one, which the kernel's records have yet to reach.
typedef struct {
    uint64_t time_ns;
    Image *image;
    CodeMapping *mapping;
} Awaited;

// The file takes only the memory that is touched, but counts whole against the limit on a file's size.
Images *images_new(Directory *directory, GError **error)
{
    struct rlimit limit = { RLIM_INFINITY };
    getrlimit(RLIMIT_FSIZE, &limit);
    uint32_t piece_count = (uint32_t)MIN(limit.rlim_cur / PIECE_BYTES, PIECES_MAX);
    int fd = injection_share("sonde-counts", piece_count * PIECE_BYTES, directory->path);
    if (fd < 0) {
        fail_errno(error, "cannot share memory with the workload");
        return NULL;
    }
    directory->piece_count = piece_count;
    Images *images = g_new(Images, 1);
    *images = (Images){ directory,
                        fd,
                        piece_count,
                        .all = g_ptr_array_new(),
                        .by_pid = g_hash_table_new(NULL, NULL),
                        .awaited = g_array_new(false, false, sizeof(Awaited)) };
    return images;
}

static void unmap(Image *image)
{
    ARRAY_FOR_EACH(const ImageThread, thread, image->threads)
        munmap(thread->shared, sizeof *thread->shared);
    munmap(image->journal, PIECE_BYTES);
    image_free(image);
}

void images_free(Images *images)
{
    POINTERS_FOR_EACH(Image, image, images->all)
        unmap(image);
    g_ptr_array_unref(images->all);
    g_hash_table_unref(images->by_pid);
    g_array_unref(images->awaited);
    g_free(images);
}

static void *map_piece(Images *images, uint32_t piece, size_t bytes)
{
    void *address =
        mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, images->fd, (off_t)(piece * PIECE_BYTES));
    images->is_taken[piece] = true;
    images->directory->lapses[LAPSE_NO_MEMORY] += address == MAP_FAILED;
    return address == MAP_FAILED ? NULL : address;
}

static void clear(const Images *images, uint32_t piece, size_t from, size_t bytes)
{
    fallocate(images->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)(piece * PIECE_BYTES + from),
              (off_t)bytes);
}

static void release(Images *images, uint32_t piece)
{
    clear(images, piece, 0, PIECE_BYTES);
    images->is_taken[piece] = false;
    images->directory->states[piece] = PIECE_FREE;
}

static Image *find(const Images *images, uint32_t number)
{
    for (guint i = images->all->len; i-- > 0;)
        if (((Image *)images->all->pdata[i])->number == number)
            return images->all->pdata[i];
    return NULL;
}

static void read_journal(Images *images, Image *image)
{
    guint known = image->mappings->len;
    image_read_journal(image);
    for (; known < image->mappings->len; known++) {
        CodeMapping *mapping = image->mappings->pdata[known];
        g_array_append_vals(images->awaited, &(Awaited){ mapping->entry.time_ns, image, mapping }, 1);
    }
    for (; image->cleared_bytes + CLEARING_STEP_BYTES <= image->read_bytes;
         image->cleared_bytes += CLEARING_STEP_BYTES)
        clear(images, image->piece, sizeof(Journal) + image->cleared_bytes, CLEARING_STEP_BYTES);
}

static void add_image(Images *images, Image *image)
{
    uint32_t parent_number = image->journal->parent;
    Image *parent = find(images, parent_number);
    if (parent)
        read_journal(images, parent);
    if (parent_number)
        image_inherit(image, parent, image->journal->parent_bytes);
    POINTERS_FOR_EACH(Image, earlier, images->all)
        if (earlier->pid == image->pid && !earlier->ended_ns)
            earlier->ended_ns = monotonic_ns();
    g_ptr_array_add(images->all, image);
    g_array_append_vals(images->awaited, &(Awaited){ image->time_ns, image }, 1);
}

static int compare_numbers(const void *a, const void *b)
{
    return COMPARE((*(Image *const *)a)->number, (*(Image *const *)b)->number);
}

static bool is_new(const Images *images, uint32_t piece, PieceState state)
{
    return !images->is_taken[piece] && images->directory->states[piece] == state;
}

// A parent's journal is there before its child's, so a second look finds any that the first passed too early.
static void find_images(Images *images)
{
    g_autoptr(GPtrArray) found = g_ptr_array_new();
    for (guint before = G_MAXUINT; before != found->len;) {
        before = found->len;
        for (uint32_t piece = 0; piece < MIN(images->directory->used_count, images->piece_count); piece++) {
            Journal *journal =
                is_new(images, piece, PIECE_JOURNAL) ? map_piece(images, piece, PIECE_BYTES) : NULL;
            if (journal)
                g_ptr_array_add(found, image_new(journal, piece));
        }
    }
    g_ptr_array_sort(found, compare_numbers);
    POINTERS_FOR_EACH(Image, image, found)
        add_image(images, image);
}

static void find_threads(Images *images)
{
    for (uint32_t piece = 0; piece < MIN(images->directory->used_count, images->piece_count); piece++) {
        uint32_t number;
        if (!is_new(images, piece, PIECE_TALLY) ||
            pread(images->fd, &number, sizeof number, (off_t)(piece * PIECE_BYTES + offsetof(Tally, image))) <
                0)
            continue;
        Image *image = find(images, number);
        ImageThread thread = { image ? map_piece(images, piece, sizeof(Tally)) : NULL, piece };
        if (!thread.shared)
            continue;
        thread.labels = g_array_new(false, true, sizeof(Label));
        g_array_append_val(image->threads, thread);
    }
}

void images_read(Images *images)
{
    images->read_ns = monotonic_ns();
    if (!images->is_closed)
        find_images(images);
    find_threads(images);
    POINTERS_FOR_EACH(Image, image, images->all)
        read_journal(images, image);
}

Process *images_process(Images *images, uint32_t pid)
{
    return processes_of_sample(images->processes,
                               &(PerfRecord){ .pid = pid, .tid = pid, .time_ns = images->caught_up_ns });
}

static void resolve(Images *images, const Awaited *awaited)
{
    Image *image = awaited->image;
    Process *process = images_process(images, image->pid);
    CodeMapping *mapping = awaited->mapping;
    if (!mapping) {
        g_hash_table_insert(images->by_pid, GUINT_TO_POINTER(image->pid), image);
        image->first_thread = process ? processes_thread_id(images->processes, process, image->pid) : 0;
        return;
    }
    const Region *region = process ? address_space_find(process->regions, mapping->entry.address) : NULL;
    mapping->is_resolved = true;
    mapping->is_lost = !region || region->module->kind == MODULE_JIT;
    if (!mapping->is_lost && !injection_owns(region->module->path))
        mapping->region = *region;
}

// A module that no process maps any more is freed after a while, and a library's last counts may come later.
static void hold_modules(Images *images)
{
    images->held_ns = images->caught_up_ns;
    POINTERS_FOR_EACH(const Image, image, images->all)
        POINTERS_FOR_EACH(const CodeMapping, mapping, image->mappings)
            if (mapping->region.module)
                mapping->region.module->used_ns = MAX(mapping->region.module->used_ns, images->held_ns);
}

// A child runs in its parent's cache until it has a journal of its own or, after vfork(), until it execs.
static void follow_process(Images *images, const PerfRecord *record)
{
    void *pid = GUINT_TO_POINTER(record->pid);
    if (record->type == PERF_RECORD_FORK && record->pid != record->parent.pid)
        g_hash_table_insert(images->by_pid, pid,
                            g_hash_table_lookup(images->by_pid, GUINT_TO_POINTER(record->parent.pid)));
    else if (record->type == PERF_RECORD_COMM && record->misc & PERF_RECORD_MISC_COMM_EXEC)
        g_hash_table_remove(images->by_pid, pid);
}

void images_catch_up(Images *images, uint64_t time_ns, const PerfRecord *record)
{
    if (time_ns >= images->read_ns)
        images_read(images);
    images->caught_up_ns = MAX(images->caught_up_ns, MIN(time_ns, images->read_ns));
    guint kept = 0;
    ARRAY_FOR_EACH(const Awaited, awaited, images->awaited) {
        if (awaited->time_ns <= images->caught_up_ns)
            resolve(images, awaited);
        else
            g_array_index(images->awaited, Awaited, kept++) = *awaited;
    }
    g_array_set_size(images->awaited, kept);
    if (images->caught_up_ns > images->held_ns + NS_PER_S)
        hold_modules(images);
    if (record)
        follow_process(images, record);
}

bool images_is_over(const Images *images, Image *image)
{
    if (!image->ended_ns && proc_is_gone((pid_t)image->pid))
        image->ended_ns = monotonic_ns();
    if (!image->ended_ns || image->ended_ns + LINGER_NS >= images->caught_up_ns)
        return false;
    ARRAY_FOR_EACH(const Awaited, awaited, images->awaited)
        if (awaited->image == image)
            return false;
    return true;
}

static gboolean leads_to(G_GNUC_UNUSED void *pid, void *value, void *image)
{
    return value == image || !value;
}

void images_remove(Images *images, Image *image)
{
    g_hash_table_foreach_remove(images->by_pid, leads_to, image);
    g_ptr_array_remove(images->all, image);
    release(images, image->piece);
    ARRAY_FOR_EACH(const ImageThread, thread, image->threads)
        release(images, thread->piece);
    unmap(image);
}
