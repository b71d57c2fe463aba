#include "cli/inherited.h"

#include "base/files.h"

#include <fcntl.h>
#include <sys/stat.h>

GArray *inherited_find(const char *kept_path)
{
    struct stat kept = { 0 }, status;
    if (kept_path)
        stat(kept_path, &kept);
    GArray *descriptors = g_array_new(false, false, sizeof(int));
    g_autoptr(GPtrArray) names = folder_names("/proc/self/fd");
    POINTERS_FOR_EACH(const char, name, names) {
        int fd = (int)g_ascii_strtoll(name, NULL, 10);
        if (fd == STDOUT_FILENO || fd == STDERR_FILENO || fcntl(fd, F_GETFD) != 0 || fstat(fd, &status) != 0)
            continue;
        if (status.st_dev != kept.st_dev || status.st_ino != kept.st_ino)
            g_array_append_val(descriptors, fd);
    }
    return descriptors;
}

// The numbers stay taken, so that no file of Sonde's becomes its standard input.
void inherited_release(const GArray *descriptors)
{
    auto_close int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    ARRAY_FOR_EACH(const int, fd, descriptors)
        dup3(nothing, *fd, O_CLOEXEC);
}
