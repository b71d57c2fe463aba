// The way to Sonde, through the library's own file.
#include "inject/common/library.h"

#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

Library library;

// Those that root has after execve().
static uint64_t root_capabilities(void)
{
    uint64_t set = 0;
    for (long number = 0, has; number < 64 && (has = RAW(prctl, PR_CAPBSET_READ, number)) >= 0; number++)
        set |= (uint64_t)has << number;
    return set;
}

// Sonde's descriptors are open only to its own user, with no fewer capabilities, and only while it lives.
static bool is_in_reach(void)
{
    return RAW(getuid) == library.user &&
           (library.user != 0 || root_capabilities() == library.capabilities) &&
           raw_is_file(library.path, library.settings.library);
}

// Another Sonde may be being profiled.
bool library_passes_to(const char *program, const char *search_path, char *const *environment, bool has_room)
{
    if (!library_is_active() || !program || preload_is_anothers(environment, library.path))
        return false;
    PreloadVerdict verdict =
        has_room ? preload_judge(program, search_path, library.settings.loader) : PRELOAD_OUT_OF_REACH;
    if (verdict == PRELOAD_POSSIBLE && !is_in_reach())
        verdict = PRELOAD_OUT_OF_REACH;
    if (verdict != PRELOAD_POSSIBLE && verdict != PRELOAD_NO_PROGRAM)
        send_event(MESSAGE_UNSAMPLED, verdict, program);
    return verdict == PRELOAD_POSSIBLE;
}

static void open_channel(void)
{
    ChannelSettings *settings = &library.settings;
    long fd = RAW(openat, AT_FDCWD, library.path, O_RDONLY | O_CLOEXEC);
    RAW(lseek, fd, -sizeof *settings, SEEK_END);
    RAW(read, fd, settings, sizeof *settings);
    RAW(close, fd);
    size_t size = channel_bytes(settings);
    fd = RAW(openat, AT_FDCWD, settings->channel_path, O_RDWR | O_CLOEXEC);
    long address = RAW(mmap, NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd);
    RAW(close, fd);
    if (address < 0)
        return;
    RAW(madvise, address, size, MADV_DONTDUMP);
    library.channel = (Channel *)address;
    library.user = RAW(getuid);
    library.capabilities = library.user == 0 ? root_capabilities() : 0;
}

bool library_open(char **environment)
{
    Dl_info own;
    if (dladdr(&library, &own))
        raw_put_some(library.path, own.dli_fname, sizeof library.path - 1);
    if (preload_remove(environment, library.path))
        open_channel();
    return library.channel;
}
