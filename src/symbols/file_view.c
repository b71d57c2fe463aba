#include "symbols/file_view.h"

#include "base/common.h"
#include "symbols/confined_path.h"
#include "symbols/credentials.h"

#include <fcntl.h>
#include <sys/stat.h>

// A root other than Sonde's. A container's processes share one, to spare descriptors.
typedef struct {
    int folder;
    int mounts; // the namespace, whose mounts would otherwise go with its last process
    struct stat folder_status;
    struct stat mounts_status;
    unsigned users;
} Root;

static struct {
    GMutex lock;
    GSList *all;
} roots;

struct FileView {
    Root *root; // NULL for Sonde's own
    char *working_folder;
    Credentials credentials;
    pid_t inner_pid;
    FileView *wider; // the view that this one narrows, and whose root and working folder it uses
};

static bool is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

// Whether an entry of a process's folder in /proc leads where Sonde's own does.
static bool shares_with_us(int process, const char *entry)
{
    g_autofree char *own_path = g_strconcat("/proc/self/", entry, NULL);
    struct stat own, theirs;
    if (stat(own_path, &own) != 0)
        return errno == ENOENT; // a kernel without such namespaces
    return fstatat(process, entry, &theirs, 0) == 0 && is_same_file(&own, &theirs);
}

static Root *root_acquire(int process)
{
    Root wanted = { 0 };
    auto_close int folder = openat(process, "root", O_PATH | O_CLOEXEC);
    auto_close int mounts = openat(process, "ns/mnt", O_RDONLY | O_CLOEXEC);
    if (folder < 0 || mounts < 0 || fstat(folder, &wanted.folder_status) != 0 ||
        fstat(mounts, &wanted.mounts_status) != 0)
        return NULL;

    g_mutex_lock(&roots.lock);
    Root *root = NULL;
    for (const GSList *link = roots.all; link && !root; link = link->next) {
        Root *known = link->data;
        if (is_same_file(&known->folder_status, &wanted.folder_status) &&
            is_same_file(&known->mounts_status, &wanted.mounts_status))
            root = known;
    }
    if (!root) {
        root = g_new(Root, 1);
        *root = wanted;
        root->folder = take_descriptor(&folder);
        root->mounts = take_descriptor(&mounts);
        roots.all = g_slist_prepend(roots.all, root);
    }
    root->users++;
    g_mutex_unlock(&roots.lock);
    return root;
}

static void root_release(Root *root)
{
    g_mutex_lock(&roots.lock);
    if (--root->users == 0) {
        roots.all = g_slist_remove(roots.all, root);
        close(root->folder);
        close(root->mounts);
        g_free(root);
    }
    g_mutex_unlock(&roots.lock);
}

static char *read_link(int folder, const char *name)
{
    char target[PATH_MAX];
    ssize_t length = readlinkat(folder, name, target, sizeof target);
    return length > 0 ? g_strndup(target, (size_t)length) : NULL;
}

// As the process would name it: after chroot(), the kernel shows us both paths with a prefix.
static char *read_working_folder(int process, bool has_own_root)
{
    g_autofree char *folder = read_link(process, "cwd");
    g_autofree char *root = has_own_root ? NULL : read_link(process, "root");
    if (folder && root && g_str_has_prefix(folder, root))
        return g_strconcat("/", folder + strlen(root), NULL);
    return g_steal_pointer(&folder);
}

static GString *read_up_to(int fd, size_t limit)
{
    g_autoptr(GString) text = g_string_new(NULL);
    char block[16 * KIB];
    for (ssize_t count; (count = read(fd, block, sizeof block)) != 0;) {
        if (count < 0 || (size_t)count > limit - text->len)
            return NULL;
        g_string_append_len(text, block, count);
    }
    return g_steal_pointer(&text);
}

// The numbers on one line of /proc/PID/status, as uint64_t.
static GArray *status_numbers(const char *status, const char *label, unsigned base)
{
    GArray *numbers = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    char *at = strstr(status, label);
    if (!at)
        return numbers;
    for (at += strlen(label); g_ascii_isdigit(*(at += strspn(at, " \t")));) {
        uint64_t number = g_ascii_strtoull(at, &at, base);
        g_array_append_val(numbers, number);
    }
    return numbers;
}

static uint64_t last_status_number(const char *status, const char *label, unsigned base, uint64_t otherwise)
{
    g_autoptr(GArray) numbers = status_numbers(status, label, base);
    return numbers->len ? g_array_index(numbers, uint64_t, numbers->len - 1) : otherwise;
}

static bool read_status(FileView *view, int process, pid_t pid)
{
    auto_close int fd = openat(process, "status", O_RDONLY | O_CLOEXEC);
    g_autoptr(GString) status = fd < 0 ? NULL : read_up_to(fd, MIB);
    if (!status)
        return false;
    // The last id of each line is the one for files, and the last process id is the innermost.
    view->inner_pid = (pid_t)last_status_number(status->str, "\nNStgid:", 10, (uint64_t)pid);
    view->credentials = credentials_of_user((uid_t)last_status_number(status->str, "\nUid:", 10, UINT32_MAX));
    view->credentials.gid = (gid_t)last_status_number(status->str, "\nGid:", 10, UINT32_MAX);
    g_autoptr(GArray) groups = status_numbers(status->str, "\nGroups:", 10);
    ARRAY_FOR_EACH(uint64_t, number, groups) {
        gid_t group = (gid_t)*number;
        g_array_append_val(view->credentials.groups, group);
    }
    // Anyone can have every capability in a user namespace of their own.
    uint64_t capabilities = last_status_number(status->str, "\nCapEff:", 16, 0);
    view->credentials.capabilities = capabilities && shares_with_us(process, "ns/user") ? capabilities : 0;
    return true;
}

FileView *file_view_of_self(void)
{
    FileView *view = g_atomic_rc_box_new0(FileView);
    view->working_folder = read_link(AT_FDCWD, "/proc/self/cwd");
    view->credentials = credentials_of_thread();
    view->inner_pid = getpid();
    return view;
}

FileView *file_view_of_process(pid_t pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d", pid);
    auto_close int process = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    g_autoptr(FileView) view = g_atomic_rc_box_new0(FileView);
    if (process < 0 || !read_status(view, process, pid))
        return NULL;
    if (!shares_with_us(process, "ns/mnt") || !shares_with_us(process, "root")) {
        view->root = root_acquire(process);
        if (!view->root)
            return NULL;
    }
    view->working_folder = read_working_folder(process, !view->root);
    return g_steal_pointer(&view);
}

FileView *file_view_narrowed(FileView *view, uid_t owner)
{
    if (owner == 0 || owner == view->credentials.uid)
        return file_view_ref(view);
    FileView *narrowed = g_atomic_rc_box_new0(FileView);
    narrowed->wider = file_view_ref(view);
    narrowed->credentials = credentials_of_user(owner);
    narrowed->inner_pid = view->inner_pid;
    return narrowed;
}

FileView *file_view_ref(FileView *view)
{
    return g_atomic_rc_box_acquire(view);
}

static void file_view_clear(void *data)
{
    FileView *view = data;
    g_clear_pointer(&view->root, root_release);
    g_free(view->working_folder);
    credentials_clear(&view->credentials);
    file_view_unref(view->wider);
}

void file_view_unref(FileView *view)
{
    if (view)
        g_atomic_rc_box_release_full(view, file_view_clear);
}

static const FileView *widest(const FileView *view)
{
    while (view->wider)
        view = view->wider;
    return view;
}

typedef struct {
    int root;
    const char *path;
    GString *resolved;
} Request;

static int open_request(void *data)
{
    const Request *request = data;
    return confined_path_open(request->root, request->path, request->resolved);
}

// The same file must open with the rights of the view and of each that it narrows.
static int open_with_rights_of(const FileView *view, Request *request)
{
    auto_close int fd = credentials_run(&view->credentials, open_request, request);
    for (view = view->wider; view && fd >= 0; view = view->wider) {
        auto_close int again = credentials_run(&view->credentials, open_request, request);
        struct stat first, second;
        if (again < 0 || fstat(fd, &first) != 0 || fstat(again, &second) != 0 ||
            !is_same_file(&first, &second)) {
            errno = EACCES;
            return -1;
        }
    }
    return take_descriptor(&fd);
}

static int open_and_resolve(const FileView *view, const char *path, GString *resolved)
{
    const FileView *base = widest(view);
    // Bazel gives this as the folder of every compilation.
    if (g_str_has_prefix(path, "/proc/self/cwd/"))
        path += strlen("/proc/self/cwd/");
    const char *start = g_path_is_absolute(path) ? "" : base->working_folder;
    if (!start) {
        errno = ENOENT;
        return -1;
    }
    g_autofree char *absolute = g_strconcat(start, "/", path, NULL);
    auto_close int own_root = base->root ? -1 : open("/", O_PATH | O_CLOEXEC);
    Request request = { base->root ? base->root->folder : own_root, absolute, resolved };
    return request.root < 0 ? -1 : open_with_rights_of(view, &request);
}

int file_view_open(FileView *view, const char *path)
{
    g_autoptr(GString) resolved = g_string_new(NULL);
    return open_and_resolve(view, path, resolved);
}

char *file_view_resolve(FileView *view, const char *path)
{
    GString *resolved = g_string_new(NULL);
    auto_close int fd = open_and_resolve(view, path, resolved);
    return g_string_free(resolved, fd < 0);
}

GBytes *file_view_read(FileView *view, const char *path, size_t limit)
{
    auto_close int fd = file_view_open(view, path);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0 || (uint64_t)status.st_size > limit)
        return NULL;
    GString *text = read_up_to(fd, limit);
    return text ? g_string_free_to_bytes(text) : NULL;
}

pid_t file_view_inner_pid(const FileView *view)
{
    return view->inner_pid;
}

uid_t file_view_uid(const FileView *view)
{
    return view->credentials.uid;
}

bool file_view_has_own_root(const FileView *view)
{
    return !widest(view)->root;
}
