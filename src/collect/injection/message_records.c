// The layouts are in the comments of <linux/perf_event.h>.
#include "collect/injection/message_records.h"

#include "base/files.h"
#include "base/int_map.h"
#include "collect/injection/injection.h"
#include "collect/perf_event.h"
#include "collect/proc.h"

#include <limits.h>
#include <sys/uio.h>

// Reading a process's mappings holds up its own changes to them, so it gets this small a part of the time.
enum { READING_PAUSE_FACTOR = 50 };

typedef struct {
    uint32_t pid;
    GHashTable *names;      // a thread's id to its name
    IntMap mappings;        // the start of each that was last seen to a hash of the rest, made odd
    uint64_t library_start; // tells the process's program from the next one
    uint64_t unmapped_ns;   // the time of its first sample since its mappings were read, or 0
    uint32_t sampled_tid;
    uint64_t next_reading_ns;
    bool is_gone;
} Sender;

struct MessageRecords {
    GHashTable *senders; // by pid
    GByteArray *batch;
    uint64_t earliest_ns;
    uint64_t latest_ns;
};

// Whom and when a record is of, as the layout has it.
typedef struct {
    uint32_t pid;
    uint32_t tid;
    uint64_t time_ns;
    uint64_t cpu;
} Stamp;

struct perf_event_attr message_records_layout(void)
{
    return (struct perf_event_attr){
        .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU |
                       PERF_SAMPLE_PERIOD | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
        .sample_regs_user = perf_register_mask(OWN_ARCHITECTURE),
        .sample_id_all = true,
    };
}

static void sender_free(void *pointer)
{
    Sender *sender = pointer;
    g_hash_table_unref(sender->names);
    int_map_clear(&sender->mappings);
    g_free(sender);
}

MessageRecords *message_records_new(void)
{
    MessageRecords *records = g_new0(MessageRecords, 1);
    records->senders = g_hash_table_new_full(NULL, NULL, NULL, sender_free);
    return records;
}

void message_records_free(MessageRecords *records)
{
    g_hash_table_unref(records->senders);
    g_free(records);
}

void message_records_begin(MessageRecords *records, GByteArray *batch, uint64_t earliest_ns,
                           uint64_t latest_ns)
{
    *records = (MessageRecords){ records->senders, batch, earliest_ns, latest_ns };
}

static Stamp stamp_of(const MessageRecords *records, uint32_t pid, uint32_t tid, uint64_t time_ns)
{
    return (Stamp){ pid, tid, CLAMP(time_ns, records->earliest_ns, records->latest_ns) };
}

// `parts` ends with an empty one. Each is padded to whole words.
static void put_record(MessageRecords *records, uint32_t type, uint16_t misc, const struct iovec *parts)
{
    static const uint8_t zeros[sizeof(uint64_t)];
    GByteArray *batch = records->batch;
    struct perf_event_header header = { type, misc | PERF_RECORD_MISC_USER };
    guint start = batch->len;
    g_byte_array_set_size(batch, start + sizeof header);
    for (; parts->iov_base; parts++) {
        g_byte_array_append(batch, parts->iov_base, (guint)parts->iov_len);
        g_byte_array_append(batch, zeros, -batch->len % sizeof zeros);
    }
    header.size = (uint16_t)(batch->len - start);
    memcpy(batch->data + start, &header, sizeof header);
}

#define PUT_RECORD(records, type, misc, ...) \
    put_record(records, type, misc, (struct iovec[]){ __VA_ARGS__, { 0 } })
#define PART(value)             \
    {                           \
        &(value), sizeof(value) \
    }

static void put_task(MessageRecords *records, uint32_t type, Stamp stamp, uint32_t parent)
{
    uint32_t ids[] = { stamp.pid, parent, stamp.tid, parent };
    PUT_RECORD(records, type, 0, PART(ids), PART(stamp.time_ns), PART(stamp));
}

static void put_name(MessageRecords *records, Sender *sender, const MessageHead *head, Stamp stamp)
{
    char name[sizeof head->thread_name] = "";
    memcpy(name, head->thread_name, sizeof name - 1);
    if (g_strcmp0(g_hash_table_lookup(sender->names, GUINT_TO_POINTER(stamp.tid)), name) == 0)
        return;
    g_hash_table_insert(sender->names, GUINT_TO_POINTER(stamp.tid), g_strdup(name));
    uint32_t ids[] = { stamp.pid, stamp.tid };
    uint16_t misc = head->kind == MESSAGE_EXEC ? PERF_RECORD_MISC_COMM_EXEC : 0;
    PUT_RECORD(records, PERF_RECORD_COMM, misc, PART(ids), PART(name), PART(stamp));
}

static void put_sample(MessageRecords *records, const MessageHead *head, const char *stack, Stamp stamp)
{
    G_STATIC_ASSERT(sizeof *head + MESSAGE_BODY_BYTES + 64 <= UINT16_MAX);
    uint64_t ip = head->registers[MESSAGE_PC], size = head->body_bytes / sizeof size * sizeof size;
    uint64_t period_and_abi[] = { head->value, PERF_SAMPLE_REGS_ABI_64 };
    size_t register_bytes = (size_t)__builtin_popcountll(perf_register_mask(OWN_ARCHITECTURE)) * sizeof ip;
    stamp.cpu = head->cpu;
    PUT_RECORD(records, PERF_RECORD_SAMPLE, 0, PART(ip), PART(stamp), PART(period_and_abi),
               { (void *)head->registers, register_bytes }, PART(size), { (void *)stack, size }, PART(size));
}

typedef struct {
    MessageRecords *records;
    Sender *sender;
    Stamp stamp;
    IntMap known;
} Reading;

static void put_mapping(const PerfMapping *mapping, void *context)
{
    Reading *reading = context;
    g_autofree char *library = injection_module_of(mapping->path);
    const char *path = mapping->path;
    if (!mapping->start || strlen(path) >= PATH_MAX)
        return;
    if (library)
        reading->sender->library_start = mapping->start;
    uint64_t hash =
        ((mapping->size * 31 + mapping->file_offset) * 31 + mapping->inode + g_str_hash(path)) << 1 | 1;
    int_map_set(&reading->sender->mappings, mapping->start, hash);
    if (int_map_get(&reading->known, mapping->start) == hash)
        return;
    uint32_t ids[] = { reading->stamp.pid, reading->stamp.tid };
    uint64_t fields[] = { mapping->start, mapping->size, mapping->file_offset, 0, mapping->inode, 0, 0 };
    PUT_RECORD(reading->records, PERF_RECORD_MMAP2, 0, PART(ids), PART(fields),
               { (void *)path, strlen(path) + 1 }, PART(reading->stamp));
}

// New mappings are dated before the samples that may have fallen in them.
static void put_mappings(MessageRecords *records, Sender *sender, char *text, uint64_t time_ns)
{
    Stamp stamp =
        stamp_of(records, sender->pid, sender->pid, sender->unmapped_ns ? sender->unmapped_ns - 1 : time_ns);
    Reading reading = { records, sender, stamp, sender->mappings };
    sender->mappings = (IntMap){ 0 };
    proc_visit_code_in(text, put_mapping, &reading);
    int_map_clear(&reading.known);
}

static Sender *find_sender(const MessageRecords *records, uint32_t pid)
{
    return g_hash_table_lookup(records->senders, GUINT_TO_POINTER(pid));
}

static Sender *sender_of(MessageRecords *records, const MessageHead *head)
{
    Sender *sender = find_sender(records, head->pid);
    if (sender && head->kind != MESSAGE_EXEC && head->kind != MESSAGE_FORK)
        return sender;
    const Sender *parent = head->kind == MESSAGE_FORK ? find_sender(records, (uint32_t)head->value) : NULL;
    sender = g_new(Sender, 1);
    *sender = (Sender){ head->pid, g_hash_table_new_full(NULL, NULL, NULL, g_free),
                        .library_start = parent ? parent->library_start : 0 };
    g_hash_table_insert(records->senders, GUINT_TO_POINTER(head->pid), sender);
    return sender;
}

void message_records_add(MessageRecords *records, const MessageHead *head, const char *body)
{
    if ((pid_t)head->pid <= 0 || (pid_t)head->tid <= 0)
        return;
    Sender *sender = sender_of(records, head);
    Stamp stamp = stamp_of(records, head->pid, head->tid, head->time_ns);
    if (head->kind == MESSAGE_SAMPLE) {
        put_name(records, sender, head, stamp);
        put_sample(records, head, body, stamp);
        sender->unmapped_ns = sender->unmapped_ns ? sender->unmapped_ns : stamp.time_ns;
        sender->sampled_tid = head->tid;
    } else if (head->kind == MESSAGE_EXEC) {
        put_name(records, sender, head, stamp);
    } else if (head->kind == MESSAGE_FORK) {
        put_task(records, PERF_RECORD_FORK, stamp, (uint32_t)head->value);
    } else if (head->kind == MESSAGE_MAPPINGS) {
        g_autofree char *text = g_strndup(body, head->body_bytes);
        put_mappings(records, sender, text, stamp.time_ns);
    } else if (head->kind == MESSAGE_THREAD_END) {
        put_task(records, PERF_RECORD_EXIT, stamp, head->pid);
        g_hash_table_remove(sender->names, GUINT_TO_POINTER(head->tid));
    }
}

void message_records_add_lost(MessageRecords *records, uint64_t count)
{
    Stamp stamp = stamp_of(records, 0, 0, 0);
    PUT_RECORD(records, PERF_RECORD_LOST_SAMPLES, 0, PART(count), PART(stamp));
}

// By now the process may be another program, which has the library elsewhere or not at all.
static void read_mappings(MessageRecords *records, Sender *sender)
{
    uint64_t began_ns = monotonic_ns();
    g_autofree char *text = file_text("/proc/%u/maps", sender->sampled_tid);
    if (!text || !*text) {
        g_free(text);
        text = file_text("/proc/%u/maps", sender->pid);
    }
    g_autofree char *library_line = g_strdup_printf("%" G_GINT64_MODIFIER "x-", sender->library_start);
    if (!text || !strstr(text, library_line))
        return;
    put_mappings(records, sender, text, 0);
    sender->unmapped_ns = 0;
    uint64_t pause_ns = (monotonic_ns() - began_ns) * READING_PAUSE_FACTOR;
    sender->next_reading_ns = began_ns + MIN(pause_ns, MESSAGE_RECORDS_LAG_NS / 2);
}

static gboolean catch_up_or_drop(G_GNUC_UNUSED void *pid, void *value, void *context)
{
    MessageRecords *records = context;
    Sender *sender = value;
    if (sender->is_gone) {
        put_task(records, PERF_RECORD_EXIT, stamp_of(records, sender->pid, sender->pid, UINT64_MAX), 0);
        return true;
    }
    // Its last messages may be still to come.
    sender->is_gone = proc_is_gone((pid_t)sender->pid);
    if (!sender->is_gone && sender->unmapped_ns && sender->next_reading_ns <= records->latest_ns)
        read_mappings(records, sender);
    return false;
}

void message_records_catch_up(MessageRecords *records)
{
    g_hash_table_foreach_remove(records->senders, catch_up_or_drop, records);
}
