#include "collect/system/kernel_file.h"

#include <fcntl.h>
#include <sys/resource.h>

enum {
    PAGE_BYTES = 4096,
    // Each holds a page of the kernel's memory.
    KEPT_MAX = 16384,
};

static bool is_plentiful(int fd)
{
    struct rlimit limit;
    return fd < KEPT_MAX && getrlimit(RLIMIT_NOFILE, &limit) == 0 && (rlim_t)fd < limit.rlim_cur / 2;
}

// The kernel gives as many whole lines as fit a page, so a read of under half a page is the last.
static bool read_whole(int fd, GString *buffer)
{
    for (size_t size = 0;;) {
        g_string_set_size(buffer, size + 2 * PAGE_BYTES);
        ssize_t got = pread(fd, buffer->str + size, 2 * PAGE_BYTES, (off_t)size);
        size += (size_t)MAX(got, 0);
        g_string_truncate(buffer, size);
        if (got < PAGE_BYTES / 2)
            return got >= 0;
    }
}

char *kernel_file_read(KernelFile *file, bool keep, GString *buffer, const char *format, ...)
{
    if (file->is_open)
        return read_whole(file->fd, buffer) ? buffer->str : NULL;

    va_list values;
    va_start(values, format);
    g_string_vprintf(buffer, format, values);
    va_end(values);
    auto_close int fd = open(buffer->str, O_RDONLY | O_CLOEXEC);
    if (fd < 0 || !read_whole(fd, buffer))
        return NULL;
    if (keep && is_plentiful(fd))
        *file = (KernelFile){ take_descriptor(&fd), true };
    return buffer->str;
}

void kernel_file_close(KernelFile *file)
{
    if (file->is_open)
        close(file->fd);
    file->is_open = false;
}
