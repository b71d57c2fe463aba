#include "collect/trace/tracefs.h"

#include "base/files.h"

#include <event-parse.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>

#define MOUNT_POINT "/sys/kernel/tracing"

typedef struct tep_handle Parser;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Parser, tep_free)

static int open_if_mounted(const char *path)
{
    auto_close int root = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    return root >= 0 && faccessat(root, "events", X_OK, AT_EACCESS) == 0 ? take_descriptor(&root) : -1;
}

// The namespace is this thread's alone and ends with it, while the descriptor keeps the mount. Unless /sys is
// private first, the mount would spread to the host.
static void *mount_privately(void *result)
{
    bool is_mounted = unshare(CLONE_NEWNS) == 0 &&
                      mount(NULL, "/sys", NULL, MS_REC | MS_PRIVATE, NULL) == 0 &&
                      mount("tracefs", MOUNT_POINT, "tracefs", 0, NULL) == 0;
    int root = is_mounted ? open_if_mounted(MOUNT_POINT) : -1;
    *(int *)result = root < 0 ? -errno : root;
    return NULL;
}

int tracefs_open(void)
{
    int root = open_if_mounted(MOUNT_POINT);
    if (root >= 0)
        return root;
    g_thread_join(g_thread_new("tracefs", mount_privately, &root));
    if (root < 0)
        errno = -root;
    return MAX(root, -1);
}

bool tracefs_read_format(int tracefs, const Tracepoint *point, TraceFormat *format, GError **error)
{
    g_autofree char *text = file_text("/proc/self/fd/%d/events/%s/format", tracefs, point->name);
    if (!text)
        return fail(error, "this kernel has no tracepoint %s", point->name);
    // How to print the event is of no use here, and the library complains of much that is said there.
    char *printing = strstr(text, "print fmt:");
    g_autofree char *plain =
        g_strdup_printf("%.*sprint fmt: \"\"\n", printing ? (int)(printing - text) : 0, text);
    g_autoptr(Parser) parser = tep_alloc();
    struct tep_event *event;
    if (tep_parse_format(parser, &event, plain, strlen(plain), "kernel") != 0)
        return fail(error, "cannot understand the format of the tracepoint %s", point->name);

    *format = (TraceFormat){ (uint64_t)event->id };
    for (size_t i = 0; i < TRACE_FIELDS_MAX && point->fields[i]; i++) {
        const struct tep_format_field *field = tep_find_any_field(event, point->fields[i]);
        if (!field || field->size < 1 || field->size > (int)sizeof(int64_t))
            return fail(error, "the tracepoint %s has no number '%s'", point->name, point->fields[i]);
        format->fields[i] = (TraceField){ (uint32_t)field->offset, (uint32_t)field->size,
                                          field->flags & TEP_FIELD_IS_SIGNED };
    }
    return true;
}

bool trace_format_decode(const TraceFormat *format, Cursor raw, int64_t values[TRACE_FIELDS_MAX])
{
    for (size_t i = 0; i < TRACE_FIELDS_MAX && format->fields[i].size; i++) {
        const TraceField *field = &format->fields[i];
        if ((size_t)field->offset + field->size > cursor_left(&raw))
            return false;
        uint64_t value = 0;
        memcpy(&value, raw.at + field->offset, field->size);
        uint32_t unused_bits = 64 - 8 * field->size;
        values[i] = field->is_signed ? (int64_t)(value << unused_bits) >> unused_bits : (int64_t)value;
    }
    return true;
}
