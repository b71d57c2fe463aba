#include "base/files.h"

#include <string.h>

char *file_text(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_autofree char *path = g_strdup_vprintf(format, values);
    va_end(values);

    char *text;
    return g_file_get_contents(path, &text, NULL, NULL) ? g_strchomp(text) : NULL;
}

static int compare_names(const void *a, const void *b)
{
    return strverscmp(*(char *const *)a, *(char *const *)b);
}

GPtrArray *folder_names(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_autofree char *path = g_strdup_vprintf(format, values);
    va_end(values);

    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));)
        g_ptr_array_add(names, g_strdup(name));
    g_ptr_array_sort(names, compare_names);
    return names;
}

char *text_field(const char *text, const char *key)
{
    size_t length = strlen(key);
    for (const char *line = text, *end; line && *line; line = *end ? end + 1 : end) {
        end = strchrnul(line, '\n');
        if (strncmp(line, key, length) != 0)
            continue;
        const char *colon = line + length + strspn(line + length, " \t");
        if (*colon == ':')
            return g_strstrip(g_strndup(colon + 1, (size_t)(end - colon - 1)));
    }
    return NULL;
}

bool write_all(int fd, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t written = write(fd, (const char *)bytes + done, size - done);
        if (written < 0 && errno != EINTR)
            return false;
        done += (size_t)MAX(written, 0);
    }
    return true;
}
