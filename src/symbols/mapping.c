#include "symbols/mapping.h"

#include "base/common.h"

#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>

struct Mapping {
    uint8_t *_Atomic bytes; // NULL while the record is spare
    _Atomic size_t span;    // in whole pages, the page of zeros included
    bool of_file;
    Mapping *next;
    Mapping *next_spare;
};

// A signal handler belongs to the whole process and can take no lock, so records are reused, never freed.
static struct {
    GMutex lock;
    Mapping *_Atomic all;
    Mapping *spare;
    size_t page_size;
    struct sigaction earlier_action;
} registry;

static void *map_private(void *address, size_t size, int flags, int fd)
{
    return mmap(address, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE | flags, fd, 0);
}

static void replace_lost_pages(int number, siginfo_t *info, G_GNUC_UNUSED void *context)
{
    int saved_errno = errno;
    for (Mapping *mapping = registry.all; mapping && info->si_code == BUS_ADRERR; mapping = mapping->next) {
        uint8_t *bytes = mapping->bytes;
        size_t span = mapping->span;
        size_t offset = ((uintptr_t)info->si_addr - (uintptr_t)bytes) & ~(registry.page_size - 1);
        if (bytes && offset < span && bytes == mapping->bytes &&
            map_private(bytes + offset, span - offset, MAP_ANONYMOUS | MAP_FIXED, -1) != MAP_FAILED) {
            errno = saved_errno;
            return;
        }
    }
    sigaction(number, &registry.earlier_action, NULL);
    (void)raise(number);
}

static Mapping *claim_record(void)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&registry.lock);
    (void)locker;
    if (!registry.all) {
        registry.page_size = (size_t)getpagesize();
        struct sigaction action = { .sa_sigaction = replace_lost_pages, .sa_flags = SA_SIGINFO };
        sigaction(SIGBUS, &action, &registry.earlier_action);
    }
    Mapping *mapping = registry.spare;
    if (mapping) {
        registry.spare = mapping->next_spare;
        return mapping;
    }
    mapping = g_new0(Mapping, 1);
    mapping->next = registry.all;
    registry.all = mapping;
    return mapping;
}

Mapping *mapping_of_zeros(size_t size)
{
    size_t page_size = (size_t)getpagesize();
    size_t span = (size / page_size + 2) * page_size;
    uint8_t *bytes = span > size ? map_private(NULL, span, MAP_ANONYMOUS, -1) : MAP_FAILED;
    if (bytes == MAP_FAILED)
        return NULL;
    Mapping *mapping = claim_record();
    mapping->of_file = false;
    mapping->span = span;
    mapping->bytes = bytes;
    return mapping;
}

Mapping *mapping_of_file(int fd, size_t size)
{
    g_autoptr(Mapping) mapping = mapping_of_zeros(size);
    if (!mapping || (size && map_private(mapping->bytes, size, MAP_FIXED, fd) == MAP_FAILED))
        return NULL;
    mapping->of_file = true;
    return g_steal_pointer(&mapping);
}

void mapping_free(Mapping *mapping)
{
    if (!mapping)
        return;
    munmap(atomic_exchange(&mapping->bytes, NULL), mapping->span);
    g_mutex_lock(&registry.lock);
    mapping->next_spare = registry.spare;
    registry.spare = mapping;
    g_mutex_unlock(&registry.lock);
}

uint8_t *mapping_bytes(const Mapping *mapping)
{
    return mapping->bytes;
}

void mapping_release(const Mapping *mapping, const uint8_t *bytes, size_t size)
{
    size_t mask = registry.page_size - 1;
    size_t offset = (size_t)(bytes - mapping->bytes);
    size_t start = (offset + mask) & ~mask;
    size_t end = (offset + size) & ~mask;
    if (mapping->of_file && start < end)
        madvise(mapping->bytes + start, end - start, MADV_DONTNEED);
}

void mapping_expect_sparse_use(const Mapping *mapping)
{
    madvise(mapping->bytes, mapping->span, MADV_NOHUGEPAGE);
}
