// Disks and the network.
#include "base/files.h"
#include "collect/system/file_source.h"
#include "collect/system/sources.h"

#include <stdlib.h>
#include <sys/stat.h>

enum { SECTOR_BYTES = 512, DEVICE_NAME_BYTES = 64, BYTES_PER_MEGABIT = 125000 };

// Copies the name that starts the text and ends at one of `ends`. Returns what follows that.
static const char *take_name(const char *text, const char *ends, char name[DEVICE_NAME_BYTES])
{
    text += strspn(text, " ");
    size_t length = strcspn(text, ends);
    g_strlcpy(name, "", DEVICE_NAME_BYTES);
    strncat(name, text, MIN(length, DEVICE_NAME_BYTES - 1));
    return text + length + (text[length] && text[length] != '\n');
}

// A line is "MAJOR MINOR NAME" and the fields of the kernel's Documentation/admin-guide/iostats.rst.
static void record_disk(FileSource *source, const Tick *tick, const char *line)
{
    enum {
        READS,
        READ_SECTORS = 2,
        READ_MS,
        WRITES,
        WRITTEN_SECTORS = 6,
        WRITE_MS,
        BUSY_MS = 9,
        QUEUE_MS,
        FIELDS
    };
    char name[DEVICE_NAME_BYTES];
    uint64_t fields[FIELDS];
    if (kernel_numbers(take_name(line + strspn(line, "0123456789 "), " \n", name), fields, FIELDS) < FIELDS)
        return;
    SubjectSeries *subject = file_source_subject(source, FAMILY_DISKS, name, "/proc/diskstats");
    g_strdelimit(name, "/", '!');
    // A partition's requests are its disk's too.
    if (!subject->figures[DISK_READS].series &&
        file_source_read(source, "/sys/class/block/%s/partition", name))
        return;
    const char *errors = file_source_read(source, "/sys/block/%s/device/ioerr_cnt", name);
    uint64_t values[DISK_FIGURES] = {
        [DISK_READS] = fields[READS],
        [DISK_READ_BYTES] = fields[READ_SECTORS] * SECTOR_BYTES,
        [DISK_READ_TIME] = fields[READ_MS] * NS_PER_MS,
        [DISK_WRITES] = fields[WRITES],
        [DISK_WRITTEN_BYTES] = fields[WRITTEN_SECTORS] * SECTOR_BYTES,
        [DISK_WRITE_TIME] = fields[WRITE_MS] * NS_PER_MS,
        [DISK_BUSY] = fields[BUSY_MS] * NS_PER_MS,
        [DISK_QUEUE_TIME] = fields[QUEUE_MS] * NS_PER_MS,
        [DISK_ERRORS] = errors ? strtoull(errors, NULL, 16) : ABSENT,
    };
    subject_record(subject, tick, 0, values, DISK_FIGURES);
}

static void poll_disks(Source *base, const Tick *tick)
{
    FileSource *source = (FileSource *)base;
    g_autofree char *text = g_strdup(file_source_need(source, "disks", "/proc/diskstats"));
    for (const char *line = text; line; line = kernel_next_line(line))
        record_disk(source, tick, line);
}

Source *disks_source_new(const SourceParts *parts, G_GNUC_UNUSED GError **error)
{
    return file_source_new(sizeof(FileSource), parts, poll_disks);
}

typedef struct {
    FileSource files;
    char folder[32]; // in /proc. Its files, once open, outlast the process
    bool is_own;     // the namespace is Sonde's, which /sys describes
    uint64_t segments, listen_drops;
} NetworkSource;

// Asking a driver for its speed may be slow, so that is done once.
static uint64_t link_speed(const NetworkSource *source, SubjectSeries *subject)
{
    RunningTotal *speed = &subject->figures[LINK_SPEED];
    if (!speed->has_last) {
        g_autofree char *text =
            source->is_own ? file_text("/sys/class/net/%s/speed", subject->name.instance) : NULL;
        g_autofree char *device = g_strdup_printf("/sys/class/net/%s/device", subject->name.instance);
        // A virtual link claims a speed that does not bind it.
        bool is_real = kernel_number(text) && g_file_test(device, G_FILE_TEST_EXISTS);
        speed->last = is_real ? known_times(kernel_number(text), BYTES_PER_MEGABIT) : ABSENT;
        speed->has_last = true;
    }
    return speed->last;
}

// A line is "NAME:", eight numbers for receiving, and eight for sending.
static void record_link(NetworkSource *source, const Tick *tick, const char *line)
{
    enum { BYTES, PACKETS, ERRORS, DROPS, SENT = 8, FIELDS = 16 };
    char name[DEVICE_NAME_BYTES];
    uint64_t fields[FIELDS];
    if (kernel_numbers(take_name(line, ":\n", name), fields, FIELDS) < FIELDS)
        return;
    SubjectSeries *subject = file_source_subject(&source->files, FAMILY_LINKS, name, "/proc/net/dev");
    uint64_t values[LINK_FIGURES] = {
        [LINK_RECEIVED_BYTES] = fields[BYTES],
        [LINK_RECEIVED_PACKETS] = fields[PACKETS],
        [LINK_SENT_BYTES] = fields[SENT + BYTES],
        [LINK_SENT_PACKETS] = fields[SENT + PACKETS],
        [LINK_ERRORS] = fields[ERRORS] + fields[SENT + ERRORS],
        [LINK_DROPS] = fields[DROPS] + fields[SENT + DROPS],
        [LINK_SPEED] = link_speed(source, subject),
    };
    subject_record(subject, tick, 0, values, LINK_FIGURES);
}

static void poll_network(Source *base, const Tick *tick)
{
    NetworkSource *source = (NetworkSource *)base;
    FileSource *files = &source->files;
    g_autofree char *path = g_strconcat(source->folder, "/dev", NULL);
    for (const char *line = file_source_need(files, "the network", path); line; line = kernel_next_line(line))
        record_link(source, tick, line);

    const char *text = file_source_read(files, "%s/snmp", source->folder);
    uint64_t values[PROTOCOL_FIGURES] = {
        [PROTOCOL_TCP_SENT] = kernel_headed(text, "Tcp", "OutSegs"),
        [PROTOCOL_TCP_RESENT] = kernel_headed(text, "Tcp", "RetransSegs"),
        [PROTOCOL_TCP_CONNECTS] = kernel_headed(text, "Tcp", "ActiveOpens"),
        [PROTOCOL_TCP_ACCEPTS] = kernel_headed(text, "Tcp", "PassiveOpens"),
        [PROTOCOL_UDP_DROPS] = kernel_headed(text, "Udp", "RcvbufErrors"),
    };
    // This long file has news only if a segment has come in.
    uint64_t segments = kernel_headed(text, "Tcp", "InSegs");
    if (tick->is_first || segments != source->segments)
        source->listen_drops =
            kernel_headed(file_source_read(files, "%s/netstat", source->folder), "TcpExt", "ListenDrops");
    source->segments = segments;
    values[PROTOCOL_TCP_LISTEN_DROPS] = source->listen_drops;
    subject_record(file_source_subject(files, FAMILY_PROTOCOLS, NULL, "/proc/net"), tick, 0, values,
                   PROTOCOL_FIGURES);
}

Source *network_source_new(const SourceParts *parts, G_GNUC_UNUSED GError **error)
{
    NetworkSource *source = file_source_new(sizeof *source, parts, poll_network);
    g_autoptr(GArray) members =
        parts->plan->target == TARGET_CGROUP ? cgroup_processes(parts->scope->folder) : NULL;
    const GArray *pids = members ? members : parts->pids;
    bool is_attached = pids->len && parts->plan->target != TARGET_COMMAND;
    g_snprintf(source->folder, sizeof source->folder, "/proc/%d/net",
               is_attached ? g_array_index(pids, int, 0) : getpid());

    // Each namespace has files of its own there, and any user may ask for their numbers.
    struct stat own, theirs;
    g_autofree char *path = g_strconcat(source->folder, "/dev", NULL);
    source->is_own =
        stat("/proc/self/net/dev", &own) == 0 && stat(path, &theirs) == 0 && own.st_ino == theirs.st_ino;
    return &source->files.source;
}
