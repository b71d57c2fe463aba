#include "symbols/confined_path.h"

#include "base/common.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>

enum { LINKS_MAX = 40, DEPTH_MAX = 128 };

// ".." goes back along this stack, so that moving a folder meanwhile cannot lead out of the root.
typedef struct {
    int steps[DEPTH_MAX + 1]; // O_PATH descriptors; the first is the root, which is not ours to close
    int depth;
    int links;
    struct stat status; // of the last step taken
    GString *resolved;
} Walk;

static bool refuse(int number)
{
    errno = number;
    return false;
}

static void go_back_to(Walk *walk, int depth)
{
    for (; walk->depth > MAX(depth, 0); walk->depth--) {
        close_descriptor(&walk->steps[walk->depth]);
        g_string_truncate(walk->resolved, (size_t)(strrchr(walk->resolved->str, '/') - walk->resolved->str));
    }
    walk->status.st_mode = S_IFDIR;
}

// Puts the link's text before what is left of the path. Links in /proc are mere text here too.
static bool follow_link(Walk *walk, int link, GString *rest)
{
    char target[PATH_MAX];
    ssize_t length = readlinkat(link, "", target, sizeof target);
    if (length <= 0)
        return refuse(ENOENT);
    if (++walk->links > LINKS_MAX)
        return refuse(ELOOP);
    go_back_to(walk, target[0] == '/' ? 0 : walk->depth);
    g_string_prepend_len(rest, target, length);
    return true;
}

static bool take_step(Walk *walk, const char *name, GString *rest)
{
    if (!S_ISDIR(walk->status.st_mode))
        return refuse(ENOTDIR);
    if (!*name || g_str_equal(name, "."))
        return true;
    if (g_str_equal(name, "..")) {
        go_back_to(walk, walk->depth - 1);
        return true;
    }
    if (walk->depth == DEPTH_MAX)
        return refuse(ENAMETOOLONG);
    auto_close int fd = openat(walk->steps[walk->depth], name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0 || fstat(fd, &walk->status) != 0)
        return false;
    if (S_ISLNK(walk->status.st_mode))
        return follow_link(walk, fd, rest);
    walk->steps[++walk->depth] = take_descriptor(&fd);
    g_string_append(g_string_append_c(walk->resolved, '/'), name);
    return true;
}

static bool is_made_up_by_kernel(int fd)
{
    static const uint32_t kinds[] = { PROC_SUPER_MAGIC,   SYSFS_MAGIC,         DEBUGFS_MAGIC,
                                      TRACEFS_MAGIC,      SECURITYFS_MAGIC,    SELINUX_MAGIC,
                                      CGROUP_SUPER_MAGIC, CGROUP2_SUPER_MAGIC, BPF_FS_MAGIC,
                                      EFIVARFS_MAGIC,     PSTOREFS_MAGIC,      NSFS_MAGIC };
    struct statfs file_system;
    if (fstatfs(fd, &file_system) != 0)
        return true;
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        if ((uint32_t)file_system.f_type == kinds[i])
            return true;
    return false;
}

static bool walk_to_file(Walk *walk, const char *path)
{
    if (strlen(path) >= PATH_MAX)
        return refuse(ENAMETOOLONG);
    g_autoptr(GString) rest = g_string_new(path);
    while (rest->len) {
        size_t slashes = strspn(rest->str, "/");
        size_t length = strcspn(rest->str + slashes, "/");
        g_autofree char *name = g_strndup(rest->str + slashes, length);
        g_string_erase(rest, 0, (gssize)(slashes + length));
        if (!take_step(walk, name, rest))
            return false;
    }
    if (!S_ISREG(walk->status.st_mode) || is_made_up_by_kernel(walk->steps[walk->depth]))
        return refuse(S_ISDIR(walk->status.st_mode) ? EISDIR : EINVAL);
    return true;
}

int confined_path_open(int root, const char *path, GString *resolved)
{
    Walk walk = { .steps = { root }, .status.st_mode = S_IFDIR, .resolved = g_string_truncate(resolved, 0) };
    int fd = -1;
    if (walk_to_file(&walk, path)) {
        // This opens the very file that was checked. O_NONBLOCK keeps a lease on it from holding us up.
        g_autofree char *checked = g_strdup_printf("/proc/self/fd/%d", walk.steps[walk.depth]);
        fd = open(checked, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    }
    for (; walk.depth; walk.depth--)
        close_descriptor(&walk.steps[walk.depth]);
    return fd;
}
