#include "fuzz.h"

#include "inject/preload.h"

#include <string.h>

// The input is a program, a command for the shell, and lines of an environment.
void fuzz_one(const uint8_t *bytes, size_t size)
{
    // A script names another file, and the input is to reach none.
    const char *path = fuzz_file(bytes, size);
    if (chmod(path, 0700) == 0 && !(size >= 2 && memcmp(bytes, "#!", 2) == 0 && memchr(bytes, '/', size)))
        g_assert_true(preload_judge(path, NULL, (FileId){ 1, 1 }) < PRELOAD_VERDICT_COUNT);

    static const char library[] = "/proc/1234567/fd/1234567";
    g_autofree char *text = g_strndup((const char *)bytes, size);
    g_autofree char *command = g_malloc(preload_command_bytes(text));
    fuzz_use_text(preload_command(library, text, command));
    g_auto(GStrv) environment = g_strsplit(text, "\n", -1);
    g_autofree void *room = g_malloc(preload_environment_bytes(environment));
    g_assert_true(preload_is_anothers(preload_environment(library, environment, room), "/proc/1/fd/1"));
}

void fuzz_make_seeds(void)
{
    fuzz_seed_text("#! sh -e\nLD_PRELOAD=a:b\nASAN_OPTIONS=\nIT='s'\n");
    fuzz_seed_script("head -c 1024 /bin/true >program");
}
