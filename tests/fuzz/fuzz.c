#include "fuzz.h"

#include "symbols/file_view.h"

#include <fcntl.h>
#include <sys/mman.h>

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);
int __wrap_file_view_open(FileView *view, const char *path);
char *__wrap_file_view_resolve(FileView *view, const char *path);

static int input;
static char input_path[32];

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    input = memfd_create("input", MFD_CLOEXEC);
    g_snprintf(input_path, sizeof input_path, "/proc/self/fd/%d", input);
    if (*argc == 3 && g_str_equal((*argv)[1], "--make-seeds")) {
        g_assert_cmpint(chdir((*argv)[2]), ==, 0);
        fuzz_make_seeds();
        exit(0);
    }
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    fuzz_one(bytes, size);
    return 0;
}

void fuzz_seed(const void *bytes, size_t size)
{
    g_autofree char *name = g_compute_checksum_for_data(G_CHECKSUM_SHA1, bytes, size);
    g_assert_true(g_file_set_contents(name, bytes, (gssize)size, NULL));
}

void fuzz_seed_text(const char *text)
{
    fuzz_seed(text, strlen(text));
}

void fuzz_seed_script(const char *script)
{
    const char *command[] = { "bash", "-euc", script, NULL };
    int status = -1;
    g_spawn_sync(NULL, (char **)command, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, NULL, &status, NULL);
    g_assert_cmpint(status, ==, 0);
}

const char *fuzz_file(const uint8_t *bytes, size_t size)
{
    g_assert_cmpint(pwrite(input, bytes, size, 0), ==, (ssize_t)size);
    g_assert_cmpint(ftruncate(input, (off_t)size), ==, 0);
    return input_path;
}

void fuzz_use_text(const char *text)
{
    volatile size_t length = text ? strlen(text) : 0;
    (void)length;
}

int __wrap_file_view_open(G_GNUC_UNUSED FileView *view, G_GNUC_UNUSED const char *path)
{
    return open(input_path, O_RDONLY | O_CLOEXEC);
}

char *__wrap_file_view_resolve(G_GNUC_UNUSED FileView *view, const char *path)
{
    return g_strdup(path);
}
