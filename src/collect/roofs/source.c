#include "collect/roofs/source.h"

#include "base/parse.h"
#include "collect/affinity.h"
#include "collect/roofs/measure.h"

#include <fcntl.h>
#include <sys/file.h>

// The ranks of a job share even roofs that were disturbed, or else each would measure in its turn.
enum { JOB_START_S = 60 };
#define LOCK_PATIENCE_NS (20 * NS_PER_S)

// A rank is bound to its part of the node, and the roofs are those of all that the job may use there.
static GArray *cpus_to_measure(const Machine *machine, RoofsWish wish)
{
    g_autoptr(GArray) own = affinity_get(0);
    if (wish != ROOFS_OF_JOB || !affinity_set(0, machine->cpus))
        return g_steal_pointer(&own);
    GArray *widest = affinity_get(0);
    affinity_set(0, own);
    return widest;
}

// Several machines may share a home folder, and a virtual one may change its hardware and keep its name.
static char *cache_path(const Machine *machine, const GArray *cpus)
{
    g_autofree char *allowed = number_list_to_text(cpus), *online = number_list_to_text(machine->cpus);
    g_autofree char *identity =
        g_strdup_printf("%s\n%s\n%s %d %d %d\n%s of %s\n%ld GiB", SONDE_VERSION, machine->host,
                        machine->cpu_model, machine->family, machine->model, machine->revision, allowed,
                        online, sysconf(_SC_PHYS_PAGES) / ((long)GIB / sysconf(_SC_PAGESIZE)));
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, identity, -1);
    return g_strdup_printf("%s/sonde/roofs/%.16s.json", g_get_user_cache_dir(), digest);
}

static bool load(const char *path, Roofs *roofs)
{
    g_autoptr(json_t) json = json_load_file(path, 0, NULL);
    return roofs_from_json(json, roofs);
}

static bool load_usable(const char *path, RoofsWish wish, Roofs *roofs)
{
    if (wish == ROOFS_FRESH || !load(path, roofs))
        return false;
    return !roofs_were_disturbed(roofs) || (wish == ROOFS_OF_JOB && llabs(g_get_real_time() / G_USEC_PER_SEC -
                                                                          roofs->measured_s) < JOB_START_S);
}

// A cache that cannot be written only costs the next run its time.
static void keep(const char *path, RoofsWish wish, const Roofs *roofs)
{
    if (roofs_were_disturbed(roofs) && wish != ROOFS_OF_JOB)
        return;
    g_autoptr(json_t) json = roofs_to_json(roofs);
    g_autofree char *text = json_dumps(json, JSON_INDENT(1));
    g_file_set_contents(path, text, -1, NULL);
}

// Two that measure at once would disturb each other. Returns a descriptor that holds the turn, or -1.
static int wait_for_turn(const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path), *lock = g_strconcat(path, ".lock", NULL);
    g_mkdir_with_parents(folder, 0700);
    int fd = open(lock, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    uint64_t until_ns = monotonic_ns() + LOCK_PATIENCE_NS;
    while (flock(fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK && monotonic_ns() < until_ns)
        g_usleep(50000);
    return fd;
}

static bool obtain(const Machine *machine, RoofsWish wish, Roofs *roofs, GError **error)
{
    g_autoptr(GArray) cpus = cpus_to_measure(machine, wish);
    if (!cpus->len)
        return fail(error, "cannot tell which CPUs Sonde may run on");
    g_autofree char *path = cache_path(machine, cpus);
    if (load_usable(path, wish, roofs))
        return true;
    G_GNUC_UNUSED auto_close int turn = wait_for_turn(path);
    if (load_usable(path, wish, roofs))
        return true;
    if (!roofs_measure(machine, cpus, roofs, error))
        return false;
    keep(path, wish, roofs);
    return true;
}

static void poll_nothing(G_GNUC_UNUSED Source *source, G_GNUC_UNUSED const Tick *tick)
{
}

static void source_free(Source *source)
{
    g_free(source);
}

// A program's points are worth having even with no roofs over them.
Source *roofs_source_new(const SourceParts *parts, GError **error)
{
    Roofs roofs;
    g_autoptr(GError) failure = NULL;
    if (obtain(parts->machine, parts->plan->roofs, &roofs, &failure)) {
        json_object_set_new(parts->session->details, "roofs", roofs_to_json(&roofs));
    } else if (parts->plan->roofs == ROOFS_FRESH) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return NULL;
    } else {
        writer_note(parts->writer, "The roofs were not measured: %s.", failure->message);
    }
    Source *source = g_new(Source, 1);
    *source = (Source){ poll_nothing, source_free };
    return source;
}
