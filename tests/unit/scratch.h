// Folders and files that a test makes.
#pragma once

#include "base/files.h"

#include <ftw.h>

// The path of a new folder, which is removed with all that it holds at the end of a g_autoptr's scope.
typedef char Scratch;

static inline Scratch *scratch_new(void)
{
    char *folder = g_dir_make_tmp("sonde-test-XXXXXX", NULL);
    g_assert_nonnull(folder);
    return folder;
}

static inline int scratch_remove(const char *path, G_GNUC_UNUSED const struct stat *status,
                                 G_GNUC_UNUSED int type, G_GNUC_UNUSED struct FTW *place)
{
    return remove(path);
}

static inline void scratch_free(Scratch *folder)
{
    g_assert_cmpint(nftw(folder, scratch_remove, 16, FTW_DEPTH | FTW_PHYS), ==, 0);
    g_free(folder);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scratch, scratch_free)

static inline void scratch_write_bytes(const char *folder, const char *name, const void *bytes, size_t size)
{
    g_autofree char *path = g_build_filename(folder, name, NULL), *parent = g_path_get_dirname(path);
    g_assert_cmpint(g_mkdir_with_parents(parent, 0700), ==, 0);
    // A file that is overwritten makes some file systems wait for the disk.
    unlink(path);
    g_autoptr(FILE) file = fopen(path, "we");
    g_assert_true(file && write_all(fileno(file), bytes, size));
}

static inline void scratch_write(const char *folder, const char *name, const char *text)
{
    scratch_write_bytes(folder, name, text, strlen(text));
}

static inline GByteArray *scratch_read(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    char *bytes = NULL;
    gsize size = 0;
    g_assert_true(g_file_get_contents(path, &bytes, &size, NULL));
    return g_byte_array_new_take((uint8_t *)bytes, size);
}
