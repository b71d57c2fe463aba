#include "symbols/dwarf/path.h"

#include <string.h>

static bool go_up(GString *path)
{
    const char *slash = memrchr(path->str, '/', path->len);
    const char *last = slash ? slash + 1 : path->str;
    if (!*last || g_str_equal(last, ".."))
        return false;
    g_string_truncate(path, slash == path->str ? 1 : (size_t)((slash ? slash : last) - path->str));
    return true;
}

static void extend(GString *path, const char *part, bool cancel_dots)
{
    if (part && *part == '/')
        g_string_assign(path, "/");
    for (size_t length; part && *part; part += length + (part[length] == '/')) {
        length = strcspn(part, "/");
        bool is_dots = length <= 2 && strspn(part, ".") == length;
        if (is_dots && (length < 2 || (cancel_dots && go_up(path))))
            continue;
        if (path->len && path->str[path->len - 1] != '/')
            g_string_append_c(path, '/');
        g_string_append_len(path, part, (gssize)length);
    }
}

// ".." does not cancel a symbolic link, as in Clang's "/bin/../lib" where /bin leads to /usr/bin.
static const char *without_dots(DwarfContext *context, const char *path)
{
    g_autoptr(GString) plain = g_string_new(NULL);
    extend(plain, path, true);
    g_autofree char *real = *path == '/' && context->view ? file_view_resolve(context->view, path) : NULL;
    g_autofree char *real_of_plain = real ? file_view_resolve(context->view, plain->str) : NULL;
    return dwarf_context_keep(context, g_strcmp0(real, real_of_plain) == 0 ? plain->str : real);
}

const char *dwarf_path_join(DwarfContext *context, const char *base, const char *folder, const char *name)
{
    g_autoptr(GString) joined = g_string_new(NULL);
    extend(joined, base, false);
    extend(joined, folder, false);
    extend(joined, name, false);
    const char *path = dwarf_context_keep(context, joined->str);
    if (!strstr(path, "/../"))
        return path;
    const char *plain = g_hash_table_lookup(context->plain_paths, path);
    if (!plain) {
        plain = without_dots(context, path);
        g_hash_table_insert(context->plain_paths, (char *)path, (char *)plain);
    }
    return plain;
}
