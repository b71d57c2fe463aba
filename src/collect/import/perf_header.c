#include "collect/import/perf_header.h"

#include "base/text.h"

enum {
    FEATURE_BUILD_IDS = 2,
    FEATURE_HOST = 3,
    FEATURE_KERNEL = 4,
    FEATURE_ARCHITECTURE = 6,
    FEATURE_CPU_MODEL = 8,
    FEATURE_CPU_ID = 9,
    FEATURE_COMMAND_LINE = 11,
    FEATURE_EVENT_NAMES = 12,
};

enum {
    UPDATE_NAME = 2,
    MISC_BUILD_ID_HAS_SIZE = 1 << 15,
    BUILD_ID_BYTES = 20,
    ATTRIBUTES_MAX = 4096,
    WORD = 8
};

void perf_header_init(PerfHeader *header)
{
    *header = (PerfHeader){
        .attributes = g_array_new(false, false, sizeof(struct perf_event_attr)),
        .names = g_ptr_array_new_with_free_func(g_free),
        .build_ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_bytes_unref),
    };
}

void perf_header_clear(PerfHeader *header)
{
    g_array_unref(header->attributes);
    g_ptr_array_unref(header->names);
    int_map_clear(&header->ids);
    g_hash_table_unref(header->build_ids);
    g_free(header->host);
    g_free(header->kernel);
    g_free(header->architecture);
    g_free(header->cpu_model);
    g_free(header->cpu_id);
    g_free(header->command_line);
    for (size_t i = 0; i < FEATURE_LIMIT; i++)
        g_bytes_unref(header->features[i]);
}

bool perf_header_add_attribute(PerfHeader *header, Cursor attribute, Cursor ids)
{
    if (header->attributes->len == ATTRIBUTES_MAX || cursor_left(&attribute) < PERF_ATTR_SIZE_VER0)
        return false;
    struct perf_event_attr known = { 0 };
    memcpy(&known, attribute.at, MIN(sizeof known, cursor_left(&attribute)));
    g_array_append_val(header->attributes, known);
    while (cursor_left(&ids) >= WORD)
        int_map_set(&header->ids, cursor_u64(&ids), header->attributes->len);
    return true;
}

// NULL if it is empty.
static char *copy_text(Cursor bytes)
{
    return cursor_left(&bytes) && *bytes.at ? g_strndup((const char *)bytes.at, cursor_left(&bytes)) : NULL;
}

char *perf_header_read_text(Cursor *cursor)
{
    return copy_text(cursor_split(cursor, cursor_u32(cursor)));
}

// Takes `name`.
static void set_name(PerfHeader *header, guint index, char *name)
{
    g_ptr_array_set_size(header->names, (int)MAX(header->names->len, index + 1));
    g_free(header->names->pdata[index]);
    header->names->pdata[index] = name;
}

static void read_event_names(PerfHeader *header, Cursor bytes)
{
    uint32_t count = cursor_u32(&bytes), attribute_bytes = cursor_u32(&bytes);
    for (guint i = 0; i < MIN(count, ATTRIBUTES_MAX) && !bytes.failed; i++) {
        cursor_take(&bytes, attribute_bytes);
        uint64_t id_count = cursor_u32(&bytes);
        set_name(header, i, perf_header_read_text(&bytes));
        cursor_take(&bytes, id_count * WORD);
    }
}

static char *read_command_line(Cursor bytes)
{
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
    for (uint32_t count = cursor_u32(&bytes); count && cursor_left(&bytes); count--) {
        char *word = perf_header_read_text(&bytes);
        g_ptr_array_add(words, word ? word : g_strdup(""));
    }
    g_ptr_array_add(words, NULL);
    return text_command_line((const char *const *)words->pdata);
}

static void add_build_id(PerfHeader *header, uint16_t misc, Cursor body)
{
    cursor_u32(&body); // the process of a virtual machine
    const uint8_t *id = cursor_take(&body, BUILD_ID_BYTES);
    size_t size = (uint8_t)cursor_u32(&body);
    const char *path = cursor_string(&body);
    if (body.failed || (misc & PERF_RECORD_MISC_CPUMODE_MASK) > PERF_RECORD_MISC_USER)
        return;
    // Before Linux 5.10, perf padded a short one with zeros.
    if (!(misc & MISC_BUILD_ID_HAS_SIZE))
        for (size = BUILD_ID_BYTES; size && memcmp(id + size - 4, "\0\0\0", 4) == 0;)
            size -= 4;

    // A path that stood for several files identifies none.
    g_autoptr(GBytes) bytes = g_bytes_new(id, MIN(size, BUILD_ID_BYTES));
    GBytes *earlier = g_hash_table_lookup(header->build_ids, path);
    bool differs = earlier && !g_bytes_equal(earlier, bytes);
    g_hash_table_insert(header->build_ids, g_strdup(path),
                        differs ? g_bytes_new(NULL, 0) : g_bytes_ref(bytes));
}

static void read_build_ids(PerfHeader *header, Cursor bytes)
{
    while (cursor_left(&bytes)) {
        cursor_u32(&bytes);
        uint16_t misc = cursor_u16(&bytes), size = cursor_u16(&bytes);
        add_build_id(header, misc, cursor_split(&bytes, size - sizeof(struct perf_event_header)));
    }
}

static Cursor cursor_of(GBytes *bytes)
{
    return bytes ? cursor_over(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes)) : (Cursor){ 0 };
}

Cursor perf_header_build_id(const PerfHeader *header, const char *path)
{
    return cursor_of(g_hash_table_lookup(header->build_ids, path));
}

Cursor perf_header_feature(const PerfHeader *header, KeptFeature feature)
{
    return cursor_of(header->features[feature]);
}

static bool is_kept(uint64_t feature)
{
    return feature == FEATURE_CPU_TOPOLOGY || feature == FEATURE_NODES || feature == FEATURE_PMUS ||
           feature == FEATURE_MEMORY_BLOCKS;
}

bool perf_header_wants_feature(uint64_t feature)
{
    return (feature >= FEATURE_BUILD_IDS && feature <= FEATURE_EVENT_NAMES) || is_kept(feature);
}

void perf_header_add_feature(PerfHeader *header, uint64_t feature, Cursor bytes)
{
    char **texts[] = { [FEATURE_HOST] = &header->host,
                       [FEATURE_KERNEL] = &header->kernel,
                       [FEATURE_ARCHITECTURE] = &header->architecture,
                       [FEATURE_CPU_MODEL] = &header->cpu_model,
                       [FEATURE_CPU_ID] = &header->cpu_id };
    if (feature < G_N_ELEMENTS(texts) && texts[feature] && !*texts[feature])
        *texts[feature] = perf_header_read_text(&bytes);
    else if (feature == FEATURE_COMMAND_LINE && !header->command_line)
        header->command_line = read_command_line(bytes);
    else if (feature == FEATURE_BUILD_IDS)
        read_build_ids(header, bytes);
    else if (feature == FEATURE_EVENT_NAMES)
        read_event_names(header, bytes);
    else if (is_kept(feature) && !header->features[feature])
        header->features[feature] = g_bytes_new(bytes.at, cursor_left(&bytes));
}

void perf_header_take(PerfHeader *header, const RawRecord *record)
{
    Cursor body = record->body;
    if (record->type == PERF_TOOL_ATTRIBUTE) {
        Cursor start = body;
        uint64_t size = cursor_u64(&start) >> 32;
        Cursor attribute = cursor_split(&body, MAX(size, PERF_ATTR_SIZE_VER0));
        perf_header_add_attribute(header, attribute, body);
    } else if (record->type == PERF_TOOL_FEATURE) {
        uint64_t feature = cursor_u64(&body);
        perf_header_add_feature(header, feature, body);
    } else if (record->type == PERF_TOOL_BUILD_ID) {
        add_build_id(header, record->misc, body);
    } else if (record->type == PERF_TOOL_EVENT_UPDATE && cursor_u64(&body) == UPDATE_NAME) {
        guint number = (guint)int_map_get(&header->ids, cursor_u64(&body));
        if (number)
            set_name(header, number - 1, copy_text(body));
    }
}

// perf sees to it that all events have their id in the same place.
static uint64_t id_of(const struct perf_event_attr *first, const RawRecord *record)
{
    uint64_t type = first->sample_type;
    bool is_sample = record->type == PERF_RECORD_SAMPLE;
    if (!(type & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID)) || (!is_sample && !first->sample_id_all))
        return 0;
    uint64_t between = is_sample ? PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR
                                 : PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU;
    size_t from_edge =
        type & PERF_SAMPLE_IDENTIFIER ? 0 : (size_t)__builtin_popcountll(type & between) * WORD;
    Cursor body = record->body;
    cursor_take(&body, is_sample ? from_edge : cursor_left(&body) - from_edge - WORD);
    return cursor_u64(&body);
}

int perf_header_attribute_of(const PerfHeader *header, const RawRecord *record)
{
    if (header->attributes->len <= 1)
        return (int)header->attributes->len - 1;
    uint64_t id = id_of(perf_header_attribute(header, 0), record);
    int index = (int)int_map_get(&header->ids, id) - 1;
    // The records that perf makes up have no id.
    return index < 0 && (!id || record->type != PERF_RECORD_SAMPLE) ? 0 : index;
}
