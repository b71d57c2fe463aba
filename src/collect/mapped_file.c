#include "collect/mapped_file.h"

#include "collect/injection/injection.h"

#include <fcntl.h>
#include <inttypes.h>
#include <linux/fs.h>
#include <sys/auxv.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

typedef struct {
    const PerfMapping *mapping;
    int64_t mapped_us; // since 1970
    char *path;
    FileView *view;
    bool is_own_view; // the process's, and not an ancestor's
    MappedFile found;
} Search;

char *mapped_file_path(const PerfMapping *mapping)
{
    static const char mark[] = " (deleted)";
    return g_strndup(mapping->path,
                     strlen(mapping->path) - g_str_has_suffix(mapping->path, mark) * strlen(mark));
}

FileView *lineage_view(const Lineage *lineage, bool *is_first)
{
    for (const pid_t *pid = lineage->pids; *pid; pid++) {
        FileView *view = file_view_of_process(*pid);
        *is_first = pid == lineage->pids;
        if (view)
            return view;
    }
    *is_first = false;
    return file_view_of_self();
}

// Opening a device can act on it, so look before opening.
static int open_if_regular(const char *path)
{
    auto_close int handle = open(path, O_PATH | O_CLOEXEC);
    struct stat status;
    if (handle < 0 || fstat(handle, &status) != 0 || !S_ISREG(status.st_mode))
        return -1;
    g_autofree char *again = g_strdup_printf("/proc/self/fd/%d", handle);
    return open(again, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

static int64_t microseconds_of(struct timespec time)
{
    return time.tv_sec * G_USEC_PER_SEC + time.tv_nsec / 1000;
}

// An inode's number is used again as soon as it is free, and `cp` keeps the inode that it overwrites.
static bool is_same_inode(const Search *search, int fd, const struct stat *status)
{
    // Overlayfs may put its layer's number in the upper bits.
    if (search->mapping->inode && (uint32_t)status->st_ino != (uint32_t)search->mapping->inode)
        return false;
    long generation = 0;
    if (search->mapping->generation && ioctl(fd, FS_IOC_GETVERSION, &generation) == 0 &&
        (uint32_t)generation != (uint32_t)search->mapping->generation)
        return false;

    // A file server's clock may be ahead, so only a change dated between then and now counts.
    int64_t now_us = g_get_real_time(), modified_us = microseconds_of(status->st_mtim);
    return modified_us <= search->mapped_us || modified_us > now_us;
}

// Takes `fd`.
static bool try_file(Search *search, int fd)
{
    auto_close int file = fd;
    struct stat status;
    if (file < 0 || fstat(file, &status) != 0)
        return false;
    search->found.problem = "another file has taken its place";
    g_autofree char *build_id = build_id_text(search->mapping->build_id);
    if (!*build_id && !is_same_inode(search, file, &status))
        return false;

    g_autoptr(FileView) view =
        search->is_own_view ? file_view_ref(search->view) : file_view_narrowed(search->view, status.st_uid);
    g_autoptr(Binary) binary = binary_open(take_descriptor(&file), search->path, view, NULL);
    if (*build_id && !(binary && g_str_equal(binary_build_id(binary), build_id)))
        return false;
    search->found = (MappedFile){ .binary = g_steal_pointer(&binary), .modified_s = status.st_mtime };
    return true;
}

// These reach a file that has no name any more. The first needs privilege.
static bool try_through_process(Search *search, pid_t pid)
{
    const PerfMapping *mapping = search->mapping;
    const char *problem = search->found.problem;
    g_autofree char *by_range = g_strdup_printf("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, pid,
                                                mapping->start, mapping->start + mapping->size);
    g_autofree char *program = g_strdup_printf("/proc/%d/exe", pid);
    if (try_file(search, open_if_regular(by_range)) || try_file(search, open_if_regular(program)))
        return true;
    search->found.problem = problem;
    return false;
}

MappedFile mapped_file_own_vdso(const PerfMapping *mapping)
{
    const Elf64_Ehdr *own = (const void *)getauxval(AT_SYSINFO_EHDR);
    if (!own || mapping->start <= UINT32_MAX)
        return (MappedFile){ .problem = "it is not Sonde's own kind" };
    size_t size = own->e_shoff + (size_t)own->e_shnum * own->e_shentsize;
    return (MappedFile){ .binary = binary_open_image(own, size, mapping->path, NULL) };
}

bool mapped_file_is_in_sonde(const char *path)
{
    return g_str_equal(path, "[vdso]") || injection_image_of(path);
}

MappedFile mapped_file_open(const PerfMapping *mapping, uint64_t mapped_ns, const Lineage *lineage)
{
    if (g_str_equal(mapping->path, "[vdso]"))
        return mapped_file_own_vdso(mapping);
    const Resource *library = injection_image_of(mapping->path);
    if (library)
        return (MappedFile){ .binary = binary_open_image(library->text, library->size, mapping->path, NULL) };
    g_autofree char *path = mapped_file_path(mapping);
    int64_t mapped_us = g_get_real_time() - (int64_t)((monotonic_ns() - mapped_ns) / NS_PER_US);
    Search search = { mapping, mapped_us, path };
    g_autoptr(FileView) view = search.view = lineage_view(lineage, &search.is_own_view);

    int fd = file_view_open(view, path);
    search.found.problem = fd < 0 && errno == EACCES ? "this user may not read it" : "it was gone too soon";
    if (!try_file(&search, fd))
        try_through_process(&search, lineage->pids[0]);
    return search.found;
}

MappedFile mapped_file_open_at(const PerfMapping *mapping, const char *place, int64_t mapped_us)
{
    g_autofree char *path = mapped_file_path(mapping);
    g_autoptr(FileView) view = file_view_of_self();
    Search search = { mapping, mapped_us, path, view };
    int fd = file_view_open(view, place);
    search.found.problem =
        fd < 0 && errno == EACCES ? "this user may not read it" : "it is not on this machine";
    try_file(&search, fd);
    return search.found;
}
