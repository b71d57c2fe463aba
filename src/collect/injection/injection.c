#include "collect/injection/injection.h"

#include "base/files.h"
#include "collect/proc.h"
#include "isa/instruction.h"

#include <dlfcn.h>
#include <sys/auxv.h>
#include <sys/mman.h>

enum { NOTES_MAX = 8 };

static FileId own_loader(void)
{
    Dl_info loader;
    return raw_file_id(dladdr((void *)getauxval(AT_BASE), &loader) ? loader.dli_fname : "");
}

static int make_file(const char *name, char path[PRELOAD_PATH_BYTES])
{
    int fd = memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING);
    g_snprintf(path, PRELOAD_PATH_BYTES, "/proc/%d/fd/%d", getpid(), fd);
    return fd;
}

int injection_share(const char *name, size_t size, char path[PRELOAD_PATH_BYTES])
{
    auto_close int fd = make_file(name, path);
    return fd >= 0 && ftruncate(fd, (off_t)size) == 0 &&
                   fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_SEAL) == 0
               ? take_descriptor(&fd)
               : -1;
}

static bool make_shared(Injection *injection)
{
    size_t size = channel_bytes(&injection->settings);
    int fd = injection_share("sonde", size, injection->settings.channel_path);
    if (fd < 0)
        return false;
    void *shared = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    injection->shared = shared == MAP_FAILED ? NULL : shared;
    return injection->shared;
}

static const Resource *find_image(const char *file_name, size_t length)
{
    g_autofree char *name = g_strdup_printf("inject/lib%.*s.so", (int)length, file_name);
    return resource_find(name);
}

const Resource *injection_image_of(const char *module)
{
    return injection_owns(module) ? find_image(module + 1, strlen(module) - 2) : NULL;
}

char *injection_module_of(const char *path)
{
    const char *name = raw_after(path, "/memfd:");
    size_t length = name ? strcspn(name, " ") : 0;
    return name && find_image(name, length) ? g_strdup_printf("[%.*s]", (int)length, name) : NULL;
}

// The translator links Zydis, which may have come with Sonde and be unknown to the workload's loader. So its
// search path, which no other library has a part in, is set to the folder where Sonde found Zydis.
static bool point_to_decoder(int fd, const Resource *image)
{
    static const char room[] = "/dev/null/room-for-the-folder-of-a-decoder-";
    const char *place = memmem(image->text, image->size, room, sizeof room);
    const char *decoder = place ? decoder_library() : NULL;
    if (!decoder)
        return true;
    g_autofree char *folder = g_path_get_dirname(decoder);
    int folder_fd = open(folder, O_PATH | O_CLOEXEC);
    char path[sizeof room] = "";
    g_snprintf(path, sizeof path, "/proc/%d/fd/%d", getpid(), folder_fd);
    return folder_fd >= 0 && pwrite(fd, path, sizeof path, place - image->text) == sizeof path;
}

static bool make_library(Injection *injection)
{
    g_autofree char *name = g_strconcat(LIBRARY_FILE_PREFIX, injection->library->name, NULL);
    int fd = make_file(name, injection->library_path);
    if (fd < 0)
        return false;
    ChannelSettings *settings = &injection->settings;
    settings->library = raw_file_id(injection->library_path);
    settings->loader = own_loader();
    settings->pid_namespace = raw_file_id("/proc/self/ns/pid");
    const Resource *image = find_image(name, strlen(name));
    return write_all(fd, image->text, image->size) && write_all(fd, settings, sizeof *settings) &&
           point_to_decoder(fd, image) &&
           fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_WRITE) == 0 &&
           access(injection->library_path, R_OK) == 0;
}

Injection *injection_new(const InjectedLibrary *library, ChannelSettings settings, Writer *writer,
                         GError **error)
{
    Injection *injection = g_new(Injection, 1);
    *injection = (Injection){ library, writer, .settings = settings,
                              .noted = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL) };
    if (make_shared(injection) && make_library(injection))
        return injection;
    fail_errno(error, "cannot share memory with the workload through /proc");
    injection_free(injection);
    return NULL;
}

void injection_free(Injection *injection)
{
    if (injection->shared) {
        injection->shared->phase = CHANNEL_CLOSED;
        munmap(injection->shared, channel_bytes(&injection->settings));
    }
    g_hash_table_unref(injection->noted);
    g_free(injection);
}

// By PreloadVerdict: why a program does not get the library.
static const char *const reasons[PRELOAD_VERDICT_COUNT] = {
    [PRELOAD_STATIC] = "it is linked statically",
    [PRELOAD_PRIVILEGED] = "it is setuid, or gains privileges in another way",
    [PRELOAD_FOREIGN] = "it cannot be read, or is no program for this system's C library",
    [PRELOAD_OUT_OF_REACH] = "it was started as another user, in another namespace or from a full stack",
    [PRELOAD_SANDBOXED] = "it set a seccomp filter of its own, which might have killed it for that",
};

static void note_omitted(Injection *injection, const char *program, uint64_t verdict)
{
    if (verdict >= G_N_ELEMENTS(reasons) || !reasons[verdict] ||
        g_hash_table_size(injection->noted) > NOTES_MAX)
        return;
    g_hash_table_add(injection->noted, g_strdup(program));
    if (g_hash_table_size(injection->noted) > NOTES_MAX)
        writer_note(injection->writer, "More programs than these were not %s.", injection->library->omitted);
    else
        writer_note(injection->writer, "Not %s: %s, and what it started. %s, and %s.",
                    injection->library->omitted, program, injection->library->need, reasons[verdict]);
}

static PreloadVerdict judge(const char *program)
{
    return preload_judge(program, preload_search_path(environ), own_loader());
}

Injection *injection_require(const InjectedLibrary *library, ChannelSettings settings, Writer *writer,
                             const char *program, const char **path, GError **error)
{
    PreloadVerdict verdict = judge(program);
    if (reasons[verdict]) {
        fail(error, "%s cannot be %s. %s, and %s", program, library->omitted, library->need,
             reasons[verdict]);
        return NULL;
    }
    Injection *injection = injection_new(library, settings, writer, error);
    *path = injection && verdict == PRELOAD_POSSIBLE ? injection->library_path : NULL;
    return injection;
}

const char *injection_path_for(Injection *injection, const char *program)
{
    PreloadVerdict verdict = judge(program);
    note_omitted(injection, program, verdict);
    return verdict == PRELOAD_POSSIBLE ? injection->library_path : NULL;
}

typedef struct {
    uint64_t time_ns;
    size_t slot;
} Ready;

static int compare_times(const void *a, const void *b)
{
    return COMPARE(((const Ready *)a)->time_ns, ((const Ready *)b)->time_ns);
}

// A message that is sent during the scan may follow one that the scan has missed, so it waits for the next.
static GArray *find_ready(const Injection *injection)
{
    Channel *shared = injection->shared;
    GArray *found = g_array_new(false, false, sizeof(Ready));
    uint64_t began_ns = monotonic_ns();
    for (size_t slot = 0; slot < injection->settings.slot_count; slot++) {
        int32_t state = shared->states[slot];
        if (state > 0 && proc_is_gone(state))
            atomic_compare_exchange_strong(&shared->states[slot], &state, SLOT_FREE);
        if (state != SLOT_READY)
            continue;
        Ready ready = { shared->slots[slot].head.time_ns, slot };
        if (ready.time_ns < began_ns || ready.time_ns > monotonic_ns())
            g_array_append_val(found, ready);
    }
    g_array_sort(found, compare_times);
    return found;
}

void injection_drain(Injection *injection, MessageVisitor *visit, void *context)
{
    g_autoptr(GArray) found = find_ready(injection);
    ARRAY_FOR_EACH(const Ready, ready, found) {
        const Message *message = &injection->shared->slots[ready->slot];
        MessageHead head = message->head;
        atomic_signal_fence(memory_order_seq_cst);
        head.body_bytes = MIN(head.body_bytes, sizeof message->body);
        if (head.kind == MESSAGE_UNSAMPLED) {
            g_autofree char *program = g_strndup(message->body, head.body_bytes);
            note_omitted(injection, program, head.value);
        }
        if (visit)
            visit(&head, message->body, context);
        injection->shared->states[ready->slot] = SLOT_FREE;
    }
}
