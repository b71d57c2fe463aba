// The writer and the reader against a model: plain arrays of what was written.
#include "chunks.h"
#include "scratch.h"

#include "recording/recording.h"
#include "recording/writer.h"

typedef struct {
    uint64_t file_bytes;
    uint64_t until_ns;
    guint samples;
} Flush;

typedef struct {
    Scratch *folder;
    GRand *random;
    Session *session;
    Writer *writer;
    GArray *records[RECORD_KIND_COUNT]; // ids start at 1, and samples at 0
    GStringChunk *texts;
    GArray *flushes; // of Flush
    uint64_t now_ns;
} Model;

static Session *plain_session(void)
{
    Session *session = session_new("hotspot");
    session->target = g_strdup("./app");
    session_add_event(session, (SessionEvent){ (char *)"cycles", EVENT_MEASURES_CYCLES, true, true });
    session_add_event(session, (SessionEvent){ (char *)"page-faults", EVENT_MEASURES_COUNT, true });
    return session;
}

static Model *model_new(guint32 seed, uint64_t max_bytes)
{
    Model *model = g_new(Model, 1);
    *model = (Model){ scratch_new(), g_rand_new_with_seed(seed), plain_session() };
    model->writer = writer_create(model->folder, model->session, max_bytes, NULL);
    model->texts = g_string_chunk_new(1024);
    model->flushes = g_array_set_size(g_array_new(false, true, sizeof(Flush)), 1);
    for (RecordKind kind = 0; kind < RECORD_KIND_COUNT; kind++)
        model->records[kind] =
            g_array_set_size(g_array_new(false, true, (guint)layouts[kind].size), kind != RECORD_SAMPLE);
    return model;
}

static void model_free(Model *model)
{
    for (RecordKind kind = 0; kind < RECORD_KIND_COUNT; kind++)
        g_array_unref(model->records[kind]);
    g_array_unref(model->flushes);
    g_string_chunk_free(model->texts);
    writer_free(model->writer);
    session_free(model->session);
    g_rand_free(model->random);
    scratch_free(model->folder);
    g_free(model);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Model, model_free)

static uint32_t below(Model *model, uint32_t limit)
{
    return (uint32_t)g_rand_int_range(model->random, 0, (gint32)limit);
}

// Of any length in bits, and often close to the largest.
static uint64_t any_number(Model *model)
{
    uint64_t high = g_rand_int(model->random), number = high << 32 | g_rand_int(model->random);
    number >>= below(model, 64);
    return below(model, 8) ? number : ~number;
}

static void add_random_text(Model *model)
{
    char bytes[40];
    uint32_t size = below(model, sizeof bytes);
    for (uint32_t i = 0; i < size; i++)
        bytes[i] = (char)below(model, 256);
    TextRecord text = { g_string_chunk_insert_len(model->texts, size ? bytes : "", size), size };
    g_assert_cmpuint(writer_bytes(model->writer, bytes, size), ==, model->records[RECORD_TEXT]->len);
    g_array_append_val(model->records[RECORD_TEXT], text);
}

static void add_random_record(Model *model, RecordKind kind)
{
    AnyRecord record = { 0 };
    for (const Field *field = layouts[kind].fields; field->size; field++) {
        uint64_t value =
            field->is_reference ? below(model, model->records[field->refers_to]->len) : any_number(model);
        memcpy((char *)&record + field->offset, &value, field->size);
    }
    if (kind == RECORD_LOCATION)
        record.location.file = below(model, model->records[RECORD_TEXT]->len);
    if (kind == RECORD_SAMPLE) {
        record.sample.time_ns = model->now_ns += below(model, 100) * SAMPLE_TIME_STEP_NS;
        record.sample.event = below(model, model->session->events->len);
    }
    Id id = writer_add(model->writer, kind, &record);
    g_assert_true(kind == RECORD_SAMPLE || id == model->records[kind]->len);
    g_array_append_vals(model->records[kind], &record, 1);
}

static bool write_random_records(Model *model, guint count)
{
    for (guint i = 0; i < count; i++) {
        RecordKind kind = below(model, 3) ? below(model, RECORD_KIND_COUNT) : RECORD_SAMPLE;
        if (kind == RECORD_TEXT)
            add_random_text(model);
        else if (kind == RECORD_SAMPLE || !layouts[kind].stream)
            add_random_record(model, kind);
    }
    bool takes_more = writer_flush(model->writer, model->now_ns += SAMPLE_TIME_STEP_NS);
    g_autoptr(GByteArray) file = scratch_read(model->folder, DATA_FILE_NAME);
    Flush flush = { file->len, model->now_ns, model->records[RECORD_SAMPLE]->len };
    g_array_append_val(model->flushes, flush);
    return takes_more;
}

static Model *random_recording(guint32 seed, guint flushes, guint records_each, bool has_ended)
{
    Model *model = model_new(seed, GIB);
    for (guint i = 0; i < flushes; i++)
        g_assert_true(write_random_records(model, i == 1 ? 0 : records_each));
    model->session->end_cause = has_ended ? g_strdup("time up") : NULL;
    g_assert_true(writer_save_session(model->writer, NULL));
    return model;
}

static void keep_sample(const SampleRecord *sample, void *samples)
{
    g_array_append_vals(samples, sample, 1);
}

static GArray *read_samples(Recording *recording, uint64_t from_ns, uint64_t to_ns)
{
    GArray *samples = g_array_new(false, false, sizeof(SampleRecord));
    g_assert_true(recording_read_samples(recording, from_ns, to_ns, keep_sample, samples, NULL));
    return samples;
}

static void assert_starts_with(const GArray *written, GArray *read)
{
    size_t size = (size_t)read->len * g_array_get_element_size(read);
    g_assert_cmpuint(read->len, <=, written->len);
    g_assert_true(!size || memcmp(read->data, written->data, size) == 0);
}

// All that was read is as it was written, and the samples are those up to `flush`.
static void assert_is_prefix(const Model *model, Recording *recording, Flush flush)
{
    for (Id id = 1; id < recording_id_limit(recording, RECORD_TEXT); id++) {
        const TextRecord *read = recording_bytes(recording, id);
        const TextRecord *written = &g_array_index(model->records[RECORD_TEXT], TextRecord, id);
        g_assert_cmpmem(read->bytes, read->size + 1, written->bytes, written->size + 1);
    }
    for (RecordKind kind = RECORD_TEXT + 1; kind < RECORD_KIND_COUNT; kind++)
        if (!layouts[kind].stream)
            assert_starts_with(model->records[kind], recording->records[kind]);
    g_autoptr(GArray) samples = read_samples(recording, 0, UINT64_MAX);
    assert_starts_with(model->records[RECORD_SAMPLE], samples);
    g_assert_cmpuint(samples->len, ==, flush.samples);
    g_assert_cmpuint(recording->elapsed_ns, ==, flush.until_ns);
}

static Flush last_flush_within(const Model *model, uint64_t file_bytes)
{
    const Flush *flush = &g_array_index(model->flushes, Flush, model->flushes->len - 1);
    while (flush->file_bytes > file_bytes)
        flush--;
    return *flush;
}

static void assert_is_all(const Model *model, Recording *recording)
{
    assert_is_prefix(model, recording, last_flush_within(model, UINT64_MAX));
    for (RecordKind kind = 0; kind < RECORD_KIND_COUNT; kind++)
        if (!layouts[kind].stream)
            g_assert_cmpuint(recording_id_limit(recording, kind), ==, model->records[kind]->len);
}

static Recording *open_well(const char *folder)
{
    g_autoptr(GError) error = NULL;
    Recording *recording = recording_open(folder, &error);
    g_assert_no_error(error);
    return recording;
}

static void test_random_records_read_back_equal(void)
{
    for (guint32 seed = 0; seed < 20; seed++) {
        g_autoptr(Model) model = random_recording(seed, 1 + seed % 6, seed == 19 ? 30000 : seed * 20, true);
        g_autoptr(Recording) recording = open_well(model->folder);
        g_assert_false(recording->cut_short);
        assert_is_all(model, recording);
    }
}

static void test_a_time_range_has_just_its_samples(void)
{
    g_autoptr(Model) model = random_recording(1, 8, 30, true);
    g_autoptr(Recording) recording = open_well(model->folder);
    for (int trial = 0; trial < 300; trial++) {
        uint32_t steps = (uint32_t)(model->now_ns / SAMPLE_TIME_STEP_NS) + 2;
        uint64_t from_ns = below(model, steps) * SAMPLE_TIME_STEP_NS;
        uint64_t to_ns = from_ns + below(model, steps / 2) * SAMPLE_TIME_STEP_NS;
        g_autoptr(GArray) expected = g_array_new(false, false, sizeof(SampleRecord));
        ARRAY_FOR_EACH(const SampleRecord, sample, model->records[RECORD_SAMPLE])
            if (sample->time_ns >= from_ns && sample->time_ns < to_ns)
                keep_sample(sample, expected);
        g_autoptr(GArray) samples = read_samples(recording, from_ns, to_ns);
        g_assert_cmpuint(samples->len, ==, expected->len);
        assert_starts_with(expected, samples);
    }
}

static void test_a_reader_keeps_up_with_the_writer(void)
{
    g_autoptr(Model) model = model_new(2, GIB);
    g_autoptr(Recording) recording = open_well(model->folder);
    for (int flush = 0; flush < 5; flush++) {
        write_random_records(model, 50);
        g_assert_true(recording_refresh(recording, NULL) && recording->cut_short);
        assert_is_all(model, recording);
    }
}

static void test_cut_at_any_byte_it_is_a_prefix(const void *has_ended)
{
    g_autoptr(Model) model = random_recording(3, 4, 12, has_ended);
    g_autoptr(GByteArray) file = scratch_read(model->folder, DATA_FILE_NAME);
    g_autofree char *path = g_build_filename(model->folder, DATA_FILE_NAME, NULL);
    for (guint size = file->len; size-- > 0;) {
        g_assert_cmpint(truncate(path, size), ==, 0);
        g_autoptr(Recording) recording = open_well(model->folder);
        g_assert_true(recording->cut_short);
        assert_is_prefix(model, recording, last_flush_within(model, size));
    }
}

// As after a power cut, when the file's size reached the disk and its last blocks did not.
static void test_zeros_at_the_end_are_a_cut(void)
{
    g_autoptr(Model) model = random_recording(4, 4, 12, false);
    g_autoptr(GByteArray) file = scratch_read(model->folder, DATA_FILE_NAME);
    Flush kept = g_array_index(model->flushes, Flush, 3);
    memset(file->data + kept.file_bytes + 20, 0, file->len - kept.file_bytes - 20);
    scratch_write_bytes(model->folder, DATA_FILE_NAME, file->data, file->len);
    g_autoptr(Recording) recording = open_well(model->folder);
    assert_is_prefix(model, recording, kept);
}

static Recording *open_with_flip(Model *model, const char *name, GByteArray *file, guint at, GError **error)
{
    uint8_t bits = at % 2 ? 1U << below(model, 8) : 1 + below(model, 255);
    file->data[at] ^= bits;
    scratch_write_bytes(model->folder, name, file->data, file->len);
    file->data[at] ^= bits;
    return recording_open(model->folder, error);
}

// In a recording that never ended, a chunk whose size has grown past the file's looks like one that was torn.
static void test_any_flipped_byte_is_found(const void *has_ended)
{
    g_autoptr(Model) model = random_recording(5, 4, 12, has_ended);
    g_autoptr(GByteArray) file = scratch_read(model->folder, DATA_FILE_NAME);
    for (guint at = 0; at < file->len; at++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(Recording) recording = open_with_flip(model, DATA_FILE_NAME, file, at, &error);
        if (!recording) {
            g_assert_nonnull(strstr(error->message, "/records is damaged"));
            continue;
        }
        g_assert_true(!has_ended && recording->cut_short);
        assert_is_prefix(model, recording, last_flush_within(model, at));
    }
}

static void test_no_flipped_byte_of_the_session_loses_records(void)
{
    g_autoptr(Model) model = random_recording(6, 3, 12, true);
    g_autofree char *path = session_find(model->folder, NULL), *name = g_path_get_basename(path);
    g_autoptr(GByteArray) file = scratch_read(model->folder, name);
    for (guint at = 0; at < file->len; at++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(Recording) recording = open_with_flip(model, name, file, at, &error);
        if (recording)
            assert_is_all(model, recording);
        else
            g_assert_nonnull(strstr(error->message, model->folder));
    }
}

static void test_the_size_limit_holds_and_leaves_a_whole_recording(void)
{
    enum { LIMIT_BYTES = 8192 };
    g_autoptr(Model) model = model_new(7, LIMIT_BYTES);
    while (write_random_records(model, 10))
        continue;
    g_assert_cmpstr(writer_end_cause(model->writer), ==, "size limit");
    model->session->end_cause = g_strdup("size limit");
    g_assert_true(writer_save_session(model->writer, NULL));

    g_autofree char *path = session_find(model->folder, NULL), *text = file_text("%s", path);
    g_assert_cmpuint(model->session->data_bytes + strlen(text), <, LIMIT_BYTES);
    g_assert_cmpuint(model->session->data_bytes, >, LIMIT_BYTES / 2);
    g_autoptr(Recording) recording = open_well(model->folder);
    g_assert_false(recording->cut_short);
}

static void test_stacks_read_back_frame_by_frame(void)
{
    enum { STACKS = 500, DEPTH_MAX = 6, FRAMES = 3 };
    g_autoptr(Model) model = model_new(8, GIB);
    for (int i = 0; i < FRAMES; i++)
        add_random_record(model, RECORD_FRAME);
    Id frames[STACKS][DEPTH_MAX + 1] = { 0 }, stacks[STACKS];
    for (int i = 0; i < STACKS; i++) {
        size_t depth = 1 + below(model, DEPTH_MAX);
        for (size_t level = 0; level < depth; level++)
            frames[i][level] = 1 + below(model, FRAMES);
        stacks[i] = writer_stack(model->writer, frames[i], depth, i % 4);
        g_assert_cmpuint(writer_stack(model->writer, frames[i], depth, i % 4), ==, stacks[i]);
    }
    writer_flush(model->writer, 0);

    g_autoptr(Recording) recording = open_well(model->folder);
    for (int i = 0; i < STACKS; i++) {
        Id stack = stacks[i];
        for (const Id *frame = frames[i]; *frame; stack = recording_stack(recording, stack)->parent)
            g_assert_cmpuint(recording_stack(recording, stack)->frame, ==, *frame++);
        g_assert_cmpint(stack == 0, ==, i % 4 != 0);
        g_assert_cmpuint(recording_stack(recording, stack)->frame, ==, 0);
    }
}

// The bytes are as docs/recording-format.md spells them out, so this also pins the format.
static Recording *open_chunks(const char *folder, const GByteArray *file, GError **error)
{
    scratch_write(folder, "by-hand.ses",
                  "{\"sonde_format\": 1, \"version\": \"9\", \"task\": \"hotspot\", \"target\": \"./app\","
                  " \"events\": [{\"name\": \"cycles\", \"new\": 1}], \"new\": {}}");
    scratch_write_bytes(folder, DATA_FILE_NAME, file->data, file->len);
    return recording_open(folder, error);
}

static void test_unknown_chunks_kinds_and_columns_are_skipped(void)
{
    // clang-format off
    static const uint8_t definitions[] = {
        99, 7, 1,   2, 0xff, 0xff,                              // a kind yet to come
        0, 2, 2,    2, 2, 1,   3, 'a', 'b', 'c',                // two texts
        8, 2, 4,    2, 20, 0,   2, 22, 2,   2, 3, 2,   1, 9,    // two threads, with a fourth column
    };
    static const uint8_t samples[] = {
        13, 2, 8,   2, 6, 4,   3, 0xc8, 1, 1,   2, 0, 0,   2, 1, 1,   2, 3, 4,   2, 0, 0,   1, 9,   0,
        99, 0, 0,
        13, 1, 2,   1, 12,   1, 2,                              // from a writer that had two columns
    };
    // clang-format on
    g_autoptr(GByteArray) file = data_file_new();
    append_packed_chunk(file, (ChunkHeader){ .kind = 77, .last_ns = NS_PER_S }, "anything", 8);
    append_chunk(file, (ChunkHeader){ .kind = CHUNK_DEFINITIONS }, true, definitions, sizeof definitions);
    append_chunk(file, (ChunkHeader){ .kind = CHUNK_SAMPLES, .last_ns = 700000 }, true, samples,
                 sizeof samples);
    g_autoptr(Scratch) folder = scratch_new();
    g_autoptr(GError) error = NULL;
    g_autoptr(Recording) recording = open_chunks(folder, file, &error);
    g_assert_no_error(error);

    g_assert_cmpuint(recording->elapsed_ns, ==, 700000);
    g_assert_cmpstr(recording_text(recording, 1), ==, "ab");
    g_assert_cmpstr(recording_text(recording, 2), ==, "c");
    const ThreadRecord threads[] = { { 10, 11, 2 }, { 10, 12, 1 } };
    g_assert_cmpmem(recording_thread(recording, 1), sizeof threads, threads, sizeof threads);
    const SampleRecord expected[] = { { 300000, 100, 0, 1, 3 }, { 500000, 99, 0, 2, 4 }, { 600000, 1 } };
    g_autoptr(GArray) read = read_samples(recording, 0, UINT64_MAX);
    g_assert_cmpmem(read->data, read->len * sizeof *expected, expected, sizeof expected);
}

static void test_a_stack_cannot_be_its_own_parent(void)
{
    static const uint8_t definitions[] = { RECORD_STACK, 1, 1, 1, 1 };
    g_autoptr(GByteArray) file = data_file_new();
    append_chunk(file, (ChunkHeader){ .kind = CHUNK_DEFINITIONS }, true, definitions, sizeof definitions);
    g_autoptr(Scratch) folder = scratch_new();
    g_autoptr(GError) error = NULL;
    g_assert_null(open_chunks(folder, file, &error));
    g_assert_nonnull(strstr(error->message, "damaged in the chunk at byte 8"));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/recording/round-trip", test_random_records_read_back_equal);
    g_test_add_func("/recording/time-range", test_a_time_range_has_just_its_samples);
    g_test_add_func("/recording/live", test_a_reader_keeps_up_with_the_writer);
    g_test_add_data_func("/recording/cut/ended", "", test_cut_at_any_byte_it_is_a_prefix);
    g_test_add_data_func("/recording/cut/killed", NULL, test_cut_at_any_byte_it_is_a_prefix);
    g_test_add_func("/recording/cut/zeros", test_zeros_at_the_end_are_a_cut);
    g_test_add_data_func("/recording/flip/ended", "", test_any_flipped_byte_is_found);
    g_test_add_data_func("/recording/flip/killed", NULL, test_any_flipped_byte_is_found);
    g_test_add_func("/recording/flip/session", test_no_flipped_byte_of_the_session_loses_records);
    g_test_add_func("/recording/size-limit", test_the_size_limit_holds_and_leaves_a_whole_recording);
    g_test_add_func("/recording/stacks", test_stacks_read_back_frame_by_frame);
    g_test_add_func("/recording/unknown-parts", test_unknown_chunks_kinds_and_columns_are_skipped);
    g_test_add_func("/recording/cycle", test_a_stack_cannot_be_its_own_parent);
    return g_test_run();
}
