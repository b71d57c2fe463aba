#include "base/draft.h"

#include <fcntl.h>

Draft *draft_new(const char *path, mode_t mode, GError **error)
{
    g_autofree char *draft_path = g_strconcat(path, ".XXXXXX", NULL);
    int fd = g_mkstemp_full(draft_path, O_WRONLY | O_CLOEXEC, (int)mode);
    if (fd < 0) {
        fail_errno(error, "cannot write %s", path);
        return NULL;
    }
    Draft *draft = g_new(Draft, 1);
    *draft = (Draft){ g_strdup(path), g_steal_pointer(&draft_path), fdopen(fd, "w") };
    return draft;
}

static bool publish(Draft *draft, int (*place)(const char *draft_path, const char *path), GError **error)
{
    if (fflush(draft->out) != 0 || ferror(draft->out) || place(draft->draft_path, draft->path) != 0)
        return fail_errno(error, "cannot write %s", draft->path);
    g_clear_pointer(&draft->draft_path, g_free);
    return true;
}

bool draft_publish(Draft *draft, GError **error)
{
    return publish(draft, rename, error);
}

// NFS cannot rename without replacing, and some other file systems have no links.
static int place_unless_taken(const char *draft_path, const char *path)
{
    if (link(draft_path, path) == 0)
        return unlink(draft_path);
    return errno == EEXIST ? -1 : rename(draft_path, path);
}

bool draft_publish_first(Draft *draft, GError **error)
{
    return publish(draft, place_unless_taken, error);
}

void draft_free(Draft *draft)
{
    int cause = errno;
    fclose(draft->out);
    if (draft->draft_path)
        unlink(draft->draft_path);
    g_free(draft->draft_path);
    g_free(draft->path);
    g_free(draft);
    errno = cause;
}
