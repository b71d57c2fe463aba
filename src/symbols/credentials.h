// What decides which files a thread may read, and a way for one thread to act with another's.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

typedef struct {
    uid_t uid;
    gid_t gid;
    GArray *groups;        // of gid_t
    uint64_t capabilities; // the effective ones
} Credentials;

Credentials credentials_of_thread(void);
// A user with no groups and no capabilities.
Credentials credentials_of_user(uid_t uid);
void credentials_clear(Credentials *credentials);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Credentials, credentials_clear)

// Returns action(data), run with no more rights to files than `other` has; or -1 with errno if those cannot
// be taken on. Other threads keep theirs. An ordinary user's thread runs it with its own rights.
int credentials_run(const Credentials *other, int (*action)(void *data), void *data);
