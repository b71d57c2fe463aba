// Cache lines that threads on different CPUs keep taking from each other.
#include "tasks/miss/study.h"
#include "tasks/profile/tables.h"

enum {
    // Chance brings two threads to one line of an array, but not so often.
    HANDOVERS_MIN = 8,
    LINE_BYTES = 64,
    TOP_LINES = 3,
    TOP_USERS = 6,
};

// Samples further apart say nothing of whether the threads used the line at the same time.
#define TOGETHER_NS (50 * NS_PER_MS)
#define OF_WRITERS (ACCESS_STORE | ACCESS_MODIFIED)

// What one thread's one instruction does at one offset.
typedef struct {
    Id thread, frame;
    uint32_t offset, size, flags;
    Id object;
    uint64_t samples;
} User;

typedef struct {
    uint64_t address;
    uint32_t pid;
    uint64_t samples;
    double weight;
    GArray *users;  // of User
    IntMap numbers; // of those
} SharedLine;

// What is kept of every line that was seen to be written.
typedef struct {
    uint64_t seen_ns, written_ns; // each 1 more than the time, so that 0 is never
    uint32_t tid, cpu;
    uint32_t handovers;
    uint32_t shared; // 1 more than its index among the shared ones
} Watched;

struct Sharing {
    Study *study;
    bool has_shared;
    IntMap numbers; // a process's line to 1 more than its index
    GArray *watched;
    GArray *shared;
};

static void shared_line_clear(void *line)
{
    g_array_unref(((SharedLine *)line)->users);
    int_map_clear(&((SharedLine *)line)->numbers);
}

Sharing *sharing_new(Study *study)
{
    Sharing *sharing = g_new(Sharing, 1);
    *sharing = (Sharing){ study, .watched = g_array_new(false, true, sizeof(Watched)),
                          .shared = g_array_new(false, false, sizeof(SharedLine)) };
    g_array_set_clear_func(sharing->shared, shared_line_clear);
    return sharing;
}

void sharing_free(Sharing *sharing)
{
    g_array_unref(sharing->shared);
    g_array_unref(sharing->watched);
    int_map_clear(&sharing->numbers);
    g_free(sharing);
}

static uint64_t key_of(const Sharing *sharing, const AccessRecord *access)
{
    const ThreadRecord *thread = recording_thread(sharing->study->recording, access->sample.thread);
    return access->address / LINE_BYTES ^ (uint64_t)thread->pid << 42;
}

void sharing_watch(Sharing *sharing, const AccessRecord *access)
{
    uint64_t key = key_of(sharing, access), number = int_map_get(&sharing->numbers, key);
    if (!access->address || (!number && !(access->flags & OF_WRITERS)))
        return;
    if (!number)
        int_map_set(&sharing->numbers, key,
                    number = g_array_set_size(sharing->watched, sharing->watched->len + 1)->len);
    Watched *line = &g_array_index(sharing->watched, Watched, number - 1);
    uint64_t now_ns = access->sample.time_ns + 1, recent_ns = now_ns - MIN(now_ns, TOGETHER_NS);
    uint32_t tid = recording_thread(sharing->study->recording, access->sample.thread)->tid;
    bool has_moved = access->sample.cpu != line->cpu || access->sample.cpu == SAMPLE_CPU_UNKNOWN;
    line->written_ns = access->flags & OF_WRITERS ? now_ns : line->written_ns;
    line->handovers +=
        tid != line->tid && has_moved && line->seen_ns > recent_ns && line->written_ns > recent_ns;
    sharing->has_shared |= line->handovers >= HANDOVERS_MIN;
    line->seen_ns = now_ns;
    line->tid = tid;
    line->cpu = access->sample.cpu;
}

static void add_user(SharedLine *line, User user)
{
    uint64_t key = int_map_pair(user.frame, user.thread * LINE_BYTES + user.offset);
    User *known = int_map_element(&line->numbers, key, line->users, &user);
    known->samples++;
    known->flags |= user.flags;
    known->size = MAX(known->size, user.size);
}

static void gather(const void *record, void *context)
{
    Sharing *sharing = context;
    const Study *study = sharing->study;
    const AccessRecord *access = record;
    uint64_t number = access->address ? int_map_get(&sharing->numbers, key_of(sharing, access)) : 0;
    Watched *watched = number ? &g_array_index(sharing->watched, Watched, number - 1) : NULL;
    if (!watched || watched->handovers < HANDOVERS_MIN || !study_takes(study, access))
        return;
    uint32_t offset = access->address % LINE_BYTES;
    if (!watched->shared) {
        SharedLine line = { access->address - offset,
                            recording_thread(study->recording, access->sample.thread)->pid,
                            .users = g_array_new(false, false, sizeof(User)) };
        watched->shared = g_array_append_val(sharing->shared, line)->len;
    }
    SharedLine *line = &g_array_index(sharing->shared, SharedLine, watched->shared - 1);
    line->samples++;
    line->weight += !study->time || study_is_of_timer(study, access) ? (double)access->sample.weight : 0;
    Id frame = recording_stack(study->recording, access->sample.stack)->frame;
    add_user(line,
             (User){ access->sample.thread, frame, offset, access->size, access->flags, access->object });
}

static uint64_t bytes_of(const User *user)
{
    return UINT64_MAX >> (LINE_BYTES - CLAMP(user->size, 1, LINE_BYTES)) << user->offset;
}

typedef struct {
    uint32_t tid;
    uint64_t touched, written; // a bit for each byte
} ThreadBytes;

static ThreadBytes *bytes_of_thread(GArray *threads, uint32_t tid)
{
    ARRAY_FOR_EACH(ThreadBytes, thread, threads)
        if (thread->tid == tid)
            return thread;
    g_array_append_vals(threads, &(ThreadBytes){ tid }, 1);
    return &g_array_index(threads, ThreadBytes, threads->len - 1);
}

// The sharing is true if most samples are of bytes that one thread writes and another uses. Where only loads
// were sampled, any byte may be one that is written.
static bool is_true_sharing(const Recording *recording, const SharedLine *line, GArray *threads)
{
    ARRAY_FOR_EACH(const User, user, line->users) {
        ThreadBytes *thread = bytes_of_thread(threads, recording_thread(recording, user->thread)->tid);
        thread->touched |= bytes_of(user);
        thread->written |= user->flags & ACCESS_STORE ? bytes_of(user) : 0;
    }
    uint64_t once = 0, twice = 0, written = 0, samples = 0;
    ARRAY_FOR_EACH(const ThreadBytes, thread, threads) {
        twice |= once & thread->touched;
        once |= thread->touched;
        written |= thread->written;
    }
    ARRAY_FOR_EACH(const User, user, line->users)
        samples += bytes_of(user) & twice & (written ? written : UINT64_MAX) ? user->samples : 0;
    return 2 * samples > line->samples;
}

static int busier_first(const void *a, const void *b)
{
    return COMPARE(((const User *)b)->samples, ((const User *)a)->samples);
}

static int heavier_first(const void *first, const void *second)
{
    const SharedLine *a = first, *b = second;
    return a->weight != b->weight ? COMPARE(b->weight, a->weight) : COMPARE(b->samples, a->samples);
}

static const char *list_offsets(const SharedLine *line, Report *report)
{
    uint64_t offsets = 0;
    ARRAY_FOR_EACH(const User, user, line->users)
        offsets |= UINT64_C(1) << user->offset;
    g_autoptr(GString) text = g_string_new(NULL);
    for (; offsets; offsets &= offsets - 1)
        g_string_append_printf(text, "%s%d", text->len ? "," : "", __builtin_ctzll(offsets));
    return report_intern(report, text->str);
}

static int by_text(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

// Neighbours in memory share a line as well as the parts of one object do.
static const char *list_objects(Study *study, const SharedLine *line, Report *report)
{
    g_auto(IntMap) listed = { 0 };
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    ARRAY_FOR_EACH(const User, user, line->users) {
        guint index = study_object(study, user->object);
        if (!int_map_get(&listed, index))
            g_ptr_array_add(names, study_named(study, index)->name);
        int_map_set(&listed, index, true);
    }
    g_ptr_array_sort(names, by_text);
    g_ptr_array_add(names, NULL);
    g_autofree char *text = g_strjoinv(" + ", (char **)names->pdata);
    return report_intern(report, text);
}

static void add_rows(Study *study, const SharedLine *line, Table *lines, Table *users)
{
    Report *report = lines->report;
    const Recording *recording = study->recording;
    g_autoptr(GArray) threads = g_array_new(false, false, sizeof(ThreadBytes));
    bool is_true = is_true_sharing(recording, line, threads);
    g_array_sort(line->users, busier_first);
    Cell address = cell_text(report_printf(report, "0x%" G_GINT64_MODIFIER "x", line->address));
    Id busiest = g_array_index(line->users, User, 0).frame;
    TABLE_ADD_ROW(lines, cell_number(line->weight / (study->time ? study->own_time : study->hardware_weight)),
                  cell_count(line->samples), cell_text(is_true ? "true" : "false"), cell_number(!is_true),
                  cell_text(list_objects(study, line, report)), address, cell_count(line->pid),
                  cell_count(threads->len), cell_text(list_offsets(line, report)),
                  cell_text(study_place(study, busiest, report)));
    ARRAY_FOR_EACH(const User, user, line->users) {
        const ThreadRecord *thread = recording_thread(recording, user->thread);
        Level level = study_level(study, user->frame);
        const char *use = user->flags & ACCESS_ATOMIC  ? "atomic"
                          : user->flags & ACCESS_STORE ? "write"
                                                       : "read";
        TABLE_ADD_ROW(users, cell_count(user->samples), address, cell_count(user->offset),
                      user->size ? cell_count(user->size) : cell_missing(), cell_text(use),
                      cell_text(study_named(study, study_object(study, user->object))->name),
                      cell_count(thread->tid), cell_text(recording_text(recording, thread->name)),
                      cell_text(level.function->name), cell_text(recording_text(recording, level.file)),
                      cell_line(level.line));
    }
}

static void add_tables(const Sharing *sharing, Report *report)
{
    const Column of_lines[] = {
        { "share", sharing->study->time ? "Of CPU time" : "Of accesses", UNIT_RATIO, METHOD_SAMPLED,
          .meaning = "The share of all the samples that are of this line." },
        SAMPLES_COLUMN,
        { "kind", "Kind", UNIT_TEXT, .key = true,
          .meaning = "true if the threads use the same bytes; false if they only share the line." },
        { "is_false", "False", UNIT_FLAG, .detail = true },
        { "object", "Object", UNIT_TEXT, .key = true },
        { "address", "Cache line", UNIT_TEXT, .if_room = true },
        { "pid", "PID", UNIT_ID, .detail = true },
        { "threads", "Threads", UNIT_COUNT },
        { "offsets", "Offsets", UNIT_ID_LIST, .meaning = "Where in the line the accesses start." },
        { "where", "Mostly by", UNIT_TEXT, .if_room = true },
        { 0 },
    };
    static const Column of_users[] = {
        { "samples", "Samples", UNIT_COUNT, METHOD_SAMPLED, .meaning = "How often this access was sampled." },
        { "address", "Cache line", UNIT_TEXT, .key = true, .if_room = true },
        { "offset", "Offset", UNIT_ID, .key = true },
        { "bytes", "Bytes", UNIT_COUNT, .detail = true },
        { "use", "Use", UNIT_TEXT },
        { "object", "Object", UNIT_TEXT, .if_room = true },
        { "tid", "TID", UNIT_ID, .key = true },
        { "name", "Thread", UNIT_TEXT, .detail = true },
        { "function", "Function", UNIT_FUNCTION, .key = true },
        { "file", "File", UNIT_PATH, .key = true },
        { "line", "Line", UNIT_ID, .key = true },
        { 0 },
    };
    Table *lines = report_add_table(report, "sharing", "Shared cache lines", VIEW_TABLE, of_lines);
    lines->meaning = "Lines that threads on different CPUs used at the same time, while one of them wrote.";
    lines->text_rows = sharing->shared->len ? TOP_LINES : 0;
    Table *users = report_add_table(report, "sharers", "Who shares them", VIEW_TABLE, of_users);
    users->meaning = "Each thread's accesses to those lines.";
    users->text_rows = sharing->shared->len ? TOP_USERS : 0;
    g_array_sort(sharing->shared, heavier_first);
    ARRAY_FOR_EACH(const SharedLine, line, sharing->shared)
        add_rows(sharing->study, line, lines, users);
}

bool add_sharing_tables(Sharing *sharing, Report *report, GError **error)
{
    const Query *query = sharing->study->query;
    if (sharing->has_shared && !recording_read(query->recording, RECORD_ACCESS, query->from_ns, query->to_ns,
                                               gather, sharing, error))
        return false;
    add_tables(sharing, report);
    return true;
}
