#include "symbols/credentials.h"

#include <errno.h>
#include <linux/capability.h>
#include <string.h>
#include <sys/fsuid.h>
#include <sys/syscall.h>
#include <unistd.h>

#define CAPABILITY(number) (UINT64_C(1) << (number))
#define READ_ANY_FILE (CAPABILITY(CAP_DAC_OVERRIDE) | CAPABILITY(CAP_DAC_READ_SEARCH))

enum { NO_GROUP = 65534 };

typedef struct {
    struct __user_cap_header_struct header;
    struct __user_cap_data_struct halves[_LINUX_CAPABILITY_U32S_3];
} Capabilities;

static Capabilities get_capabilities(void)
{
    Capabilities sets = { .header.version = _LINUX_CAPABILITY_VERSION_3 };
    syscall(SYS_capget, &sets.header, sets.halves);
    return sets;
}

static bool set_effective_capabilities(uint64_t effective)
{
    Capabilities sets = get_capabilities();
    sets.halves[0].effective = (uint32_t)effective;
    sets.halves[1].effective = (uint32_t)(effective >> 32);
    return syscall(SYS_capset, &sets.header, sets.halves) == 0;
}

Credentials credentials_of_user(uid_t uid)
{
    return (Credentials){ .uid = uid, .gid = NO_GROUP, .groups = g_array_new(FALSE, TRUE, sizeof(gid_t)) };
}

Credentials credentials_of_thread(void)
{
    Credentials own = credentials_of_user(geteuid());
    own.gid = getegid();
    int count = getgroups(0, NULL);
    g_array_set_size(own.groups, (guint)MAX(count, 0));
    if (count > 0 && getgroups(count, (void *)own.groups->data) < 0)
        g_array_set_size(own.groups, 0);
    Capabilities sets = get_capabilities();
    own.capabilities = (uint64_t)sets.halves[1].effective << 32 | sets.halves[0].effective;
    return own;
}

void credentials_clear(Credentials *credentials)
{
    g_clear_pointer(&credentials->groups, g_array_unref);
}

static bool have_same_groups(const Credentials *a, const Credentials *b)
{
    size_t size = a->groups->len * sizeof(gid_t);
    return a->groups->len == b->groups->len && (!size || memcmp(a->groups->data, b->groups->data, size) == 0);
}

// The C library's setgroups() would change every thread.
static bool set_groups(const Credentials *credentials)
{
    return syscall(SYS_setgroups, credentials->groups->len, credentials->groups->data) == 0;
}

// These calls report no failure, but an invalid id makes them return the one in force.
static bool set_ids(const Credentials *credentials)
{
    setfsgid(credentials->gid);
    setfsuid(credentials->uid);
    return (gid_t)setfsgid((gid_t)-1) == credentials->gid && (uid_t)setfsuid((uid_t)-1) == credentials->uid;
}

int credentials_run(const Credentials *other, int (*action)(void *data), void *data)
{
    g_auto(Credentials) own = credentials_of_thread();
    bool may_change_user = own.uid == 0 || own.capabilities & CAPABILITY(CAP_SETUID);
    bool change_ids = may_change_user && (other->uid != own.uid || other->gid != own.gid);
    bool change_groups = may_change_user && !have_same_groups(other, &own);
    uint64_t capabilities = own.capabilities & other->capabilities & READ_ANY_FILE;
    if (!change_ids && !change_groups && capabilities == (own.capabilities & READ_ANY_FILE))
        return action(data);

    bool groups_changed = change_groups && set_groups(other);
    bool ready = groups_changed == change_groups && (!change_ids || set_ids(other)) &&
                 set_effective_capabilities(capabilities);
    int result = ready ? action(data) : -1;
    int number = ready ? errno : EPERM;

    // A change of the user to root raises capabilities, so they are set once more after it.
    if (!set_effective_capabilities(own.capabilities) || !set_ids(&own) ||
        (groups_changed && !set_groups(&own)) || !set_effective_capabilities(own.capabilities))
        g_error("cannot take back Sonde's own rights");
    errno = number;
    return result;
}
