#include "base/draft.h"

#include <fcntl.h>

Draft *draft_new(const char *path, GError **error)
{
    g_autofree char *draft_path = g_strconcat(path, ".XXXXXX", NULL);
    int fd = g_mkstemp_full(draft_path, O_WRONLY | O_CLOEXEC, 0666);
    if (fd < 0) {
        fail_errno(error, "cannot write %s", path);
        return NULL;
    }
    Draft *draft = g_new(Draft, 1);
    *draft = (Draft){ g_strdup(path), g_steal_pointer(&draft_path), fdopen(fd, "w") };
    return draft;
}

bool draft_publish(Draft *draft, GError **error)
{
    if (fflush(draft->out) != 0 || ferror(draft->out) || rename(draft->draft_path, draft->path) != 0)
        return fail_errno(error, "cannot write %s", draft->path);
    g_clear_pointer(&draft->draft_path, g_free);
    return true;
}

void draft_free(Draft *draft)
{
    fclose(draft->out);
    if (draft->draft_path)
        unlink(draft->draft_path);
    g_free(draft->draft_path);
    g_free(draft->path);
    g_free(draft);
}
