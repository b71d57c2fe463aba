#include "recording/recording.h"

#include "base/cursor.h"
#include "recording/folder.h"
#include "recording/index.h"
#include "recording/layout.h"
#include "recording/parts.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <zstd.h>

typedef struct {
    uint64_t offset;
    ChunkHeader header;
} Chunk;

// A place to start reading from: no chunk before it reaches `passed_ns`.
typedef struct {
    uint64_t offset;
    uint64_t passed_ns;
} Bookmark;

// With this many, every other one is dropped, so that memory does not grow with the recording.
enum { BOOKMARKS_MAX = 4096 };

// What is kept of a chunk that has been unpacked, so that its lesser kinds of record can be read without the
// rest: a few samples may lie among the counts of every instruction.
typedef struct {
    uint64_t left_out; // a bit for each kind
    size_t size;
    uint8_t sections[];
} Excerpt;

G_STATIC_ASSERT(RECORD_KIND_COUNT <= 64);
// A section is kept if it is no more than one in so many of its chunk's bytes, until the excerpts are full.
enum { EXCERPT_PARTS = 16, EXCERPTS_BYTES_MAX = 4 << 20, EXCERPT_OVERHEAD_BYTES = 128 };

struct DataFile {
    char *path;
    FileSpan span;       // a whole file, which may grow, or a member of a package
    uint64_t read_bytes; // where the next chunk starts
    GArray *bookmarks;
    uint64_t chunk_count, chunks_per_bookmark;
    bool has_chunks[CHUNK_KIND_LIMIT];
    GHashTable *excerpts; // by a chunk's offset
    size_t excerpts_bytes;
    GStringChunk *texts;
    uint64_t states[RECORD_KIND_COUNT][FIELDS_MAX];
    ZSTD_DCtx *definitions_unpacker;
    ZSTD_DCtx *streams_unpacker;
    GByteArray *packed; // the chunk in hand
    GByteArray *plain;
};

// The rows of one kind in a chunk.
typedef struct {
    uint64_t kind;
    uint64_t rows;
    uint64_t column_count;
    Cursor columns[FIELDS_MAX];
} Section;

static bool fail_damaged(const DataFile *data, uint64_t offset, GError **error)
{
    return fail(error, "%s is damaged in the chunk at byte %" G_GUINT64_FORMAT, data->path, offset);
}

static ssize_t read_at(const DataFile *data, void *bytes, size_t size, uint64_t offset)
{
    uint64_t left = data->span.size - MIN(data->span.size, offset);
    return pread(data->span.fd, bytes, MIN(size, left), (off_t)(data->span.offset + offset));
}

static bool read_payload(DataFile *data, const Chunk *chunk)
{
    size_t size = chunk->header.packed_bytes;
    if (size > CHUNK_BYTES_MAX)
        return false;
    g_byte_array_set_size(data->packed, (guint)size);
    return read_at(data, data->packed->data, size, chunk->offset + sizeof chunk->header) == (ssize_t)size &&
           chunk_checksum(&chunk->header, data->packed->data) == chunk->header.checksum;
}

static Cursor unpack(DataFile *data, ZSTD_DCtx *unpacker, const ChunkHeader *header)
{
    if (header->plain_bytes > CHUNK_BYTES_MAX)
        return (Cursor){ .failed = true };
    // The byte to spare lets zstd go on to the end of its input, and shows a size that was understated.
    g_byte_array_set_size(data->plain, header->plain_bytes + 1);
    ZSTD_inBuffer input = { data->packed->data, data->packed->len, 0 };
    ZSTD_outBuffer output = { data->plain->data, data->plain->len, 0 };
    if (ZSTD_isError(ZSTD_decompressStream(unpacker, &output, &input)) || input.pos != input.size ||
        output.pos != header->plain_bytes)
        return (Cursor){ .failed = true };
    return cursor_over(data->plain->data, output.pos);
}

static bool next_section(Cursor *chunk, Section *section)
{
    if (!cursor_left(chunk))
        return false;
    *section = (Section){ .kind = cursor_varint(chunk) };
    section->rows = cursor_varint(chunk);
    section->column_count = cursor_varint(chunk);
    for (uint64_t i = 0; i < section->column_count && !chunk->failed; i++) {
        Cursor column = cursor_split(chunk, cursor_varint(chunk));
        if (i < FIELDS_MAX)
            section->columns[i] = column;
    }
    // A row takes at least a byte, which bounds what a chunk can make us allocate.
    if (section->kind < RECORD_KIND_COUNT && section->rows > cursor_left(&section->columns[0]))
        cursor_fail(chunk);
    return !chunk->failed;
}

// Rows are decoded a column at a time, and so many that they stay in L1.
enum { BATCH_ROWS = 128 };

typedef struct {
    AnyRecord room[BATCH_ROWS]; // the records lie side by side, each of its own size
    size_t record_bytes;
    guint count;
} Batch;

static void *batch_record(Batch *batch, guint row)
{
    return (char *)batch->room + row * batch->record_bytes;
}

// A reference is below `limit`, which grows by `step` with each row.
static inline bool decode_column(Field field, uint64_t limit, uint64_t step, Cursor *column, uint64_t *state,
                                 Batch *batch)
{
    // As the records may alias anything, only copies stay in registers.
    Cursor cursor = *column;
    uint64_t running = *state;
    char *record = (char *)batch->room;
    for (size_t left = batch->count, size = batch->record_bytes; left--; record += size, limit += step) {
        uint64_t code =
            G_LIKELY(cursor.at < cursor.end && *cursor.at < 0x80) ? *cursor.at++ : cursor_varint(&cursor);
        if (field_decode(&field, code, record, &running) >= limit && field.is_reference)
            return false;
    }
    *column = cursor;
    *state = running;
    return !cursor.failed;
}

// Takes the section's next rows. A column that the writer did not have reads as zeros.
static bool decode_batch(const Recording *recording, Section *section, uint64_t *states, Batch *batch)
{
    const Layout *layout = &layouts[section->kind];
    batch->record_bytes = layout->size;
    batch->count = (guint)MIN(section->rows, BATCH_ROWS);
    section->rows -= batch->count;
    memset(batch->room, 0, batch->count * layout->size);
    size_t i = 0;
    for (; layout->fields[i].size && i < section->column_count; i++) {
        Field field = layout->fields[i];
        Cursor *column = &section->columns[i];
        // Most columns are plain counts, for which the compiler makes a loop with no tests.
        bool is_count = field.coding == CODING_PLAIN && field.size == sizeof(uint64_t);
        if (is_count
                ? !decode_column((Field){ field.offset, sizeof(uint64_t) }, 0, 0, column, &states[i], batch)
                : !decode_column(field, recording_id_limit(recording, field.refers_to),
                                 field.refers_to == section->kind, column, &states[i], batch))
            return false;
    }
    if (!layout->has_bytes)
        return true;
    for (guint row = 0; row < batch->count; row++) {
        TextRecord *text = bytes_in((RecordKind)section->kind, batch_record(batch, row));
        text->bytes = (const char *)cursor_take(&section->columns[i], text->size);
    }
    return !section->columns[i].failed;
}

static void keep_text(DataFile *data, TextRecord *text)
{
    text->bytes = g_string_chunk_insert_len(data->texts, text->size ? text->bytes : "", text->size);
}

static bool restore_location(const Recording *recording, LocationRecord *location)
{
    *location = location_decode(*location, recording_function(recording, location->function));
    return location->file < recording_id_limit(recording, RECORD_TEXT);
}

static bool read_definitions(Recording *recording, const ChunkHeader *header)
{
    DataFile *data = recording->data;
    Cursor chunk = unpack(data, data->definitions_unpacker, header);
    for (Section section; next_section(&chunk, &section);) {
        bool is_known = section.kind < RECORD_KIND_COUNT && !layouts[section.kind].stream;
        for (Batch batch; is_known && section.rows;) {
            if (!decode_batch(recording, &section, data->states[section.kind], &batch))
                return false;
            for (guint row = 0; row < batch.count; row++) {
                void *record = batch_record(&batch, row);
                if (section.kind == RECORD_LOCATION && !restore_location(recording, record))
                    return false;
                if (section.kind == RECORD_TEXT)
                    keep_text(data, record);
            }
            g_array_append_vals(recording->records[section.kind], batch.room, batch.count);
        }
    }
    return !chunk.failed;
}

// After a crash of the machine, a file may end in blocks that were never written.
static bool ends_in_zeros(const DataFile *data, uint64_t file_bytes)
{
    uint64_t tail = 1;
    return read_at(data, &tail, sizeof tail, file_bytes - sizeof tail) == sizeof tail && tail == 0;
}

static void add_streamed_chunk(Recording *recording, const Chunk *chunk)
{
    DataFile *data = recording->data;
    GArray *bookmarks = data->bookmarks;
    if (data->chunk_count++ % data->chunks_per_bookmark == 0)
        g_array_append_vals(bookmarks, &(Bookmark){ chunk->offset, recording->elapsed_ns + 1 }, 1);
    if (bookmarks->len == BOOKMARKS_MAX) {
        for (size_t i = 0; i < BOOKMARKS_MAX / 2; i++)
            g_array_index(bookmarks, Bookmark, i) = g_array_index(bookmarks, Bookmark, 2 * i);
        g_array_set_size(bookmarks, BOOKMARKS_MAX / 2);
        data->chunks_per_bookmark *= 2;
    }
    data->has_chunks[chunk->header.kind] = true;
    recording->elapsed_ns = MAX(recording->elapsed_ns, chunk->header.last_ns);
}

bool recording_refresh(Recording *recording, GError **error)
{
    g_clear_pointer(&recording->parts, parts_free);
    if (recording_has_parts(recording)) {
        recording->parts = parts_read(recording);
        return true;
    }
    DataFile *data = recording->data;
    struct stat status;
    if (fstat(data->span.fd, &status) != 0)
        return fail_errno(error, "cannot read %s", data->path);
    uint64_t file_bytes = MIN((uint64_t)status.st_size, data->span.size);
    const Session *session = recording->session;
    recording->cut_short = !session->end_cause || file_bytes < session->data_bytes;
    uint64_t end = recording->cut_short ? file_bytes : session->data_bytes;

    while (data->read_bytes < end) {
        Chunk chunk = { .offset = data->read_bytes };
        ssize_t got = read_at(data, &chunk.header, sizeof chunk.header, chunk.offset);
        uint64_t next = chunk.offset + sizeof chunk.header + chunk.header.packed_bytes;
        bool is_torn = got != sizeof chunk.header || next > end;
        if (is_torn || !read_payload(data, &chunk)) {
            if (recording->cut_short && (is_torn || ends_in_zeros(data, file_bytes)))
                return true;
            return fail_damaged(data, chunk.offset, error);
        }

        if (chunk.header.kind == CHUNK_DEFINITIONS && !read_definitions(recording, &chunk.header))
            return fail_damaged(data, chunk.offset, error);
        recording_index_new_records(recording);
        if (chunk.header.kind > CHUNK_DEFINITIONS && chunk.header.kind < CHUNK_KIND_LIMIT)
            add_streamed_chunk(recording, &chunk);
        data->read_bytes = next;
    }
    return true;
}

static bool check_magic(DataFile *data, GError **error)
{
    char magic[DATA_FILE_MAGIC_BYTES];
    ssize_t got = read_at(data, magic, sizeof magic, 0);
    if (got < 0)
        return fail_errno(error, "cannot read %s", data->path);
    if (memcmp(magic, DATA_FILE_MAGIC, (size_t)got) != 0)
        return fail(error, "%s is damaged: it does not start as Sonde's data does", data->path);
    data->read_bytes = (uint64_t)got;
    return true;
}

bool recording_survey(const Stored *stored, uint64_t *elapsed_ns)
{
    const DataFile data = { .span = stored->data };
    struct stat status = { 0 };
    fstat(data.span.fd, &status);
    uint64_t end = MIN((uint64_t)status.st_size, data.span.size), offset = DATA_FILE_MAGIC_BYTES;
    *elapsed_ns = 0;
    for (ChunkHeader header;
         read_at(&data, &header, sizeof header, offset) == sizeof header && header.kind;) {
        offset += sizeof header + header.packed_bytes;
        if (offset <= end && header.kind > CHUNK_DEFINITIONS && header.kind < CHUNK_KIND_LIMIT)
            *elapsed_ns = MAX(*elapsed_ns, header.last_ns);
    }
    return stored->session->end_cause && end >= stored->session->data_bytes;
}

Recording *recording_open_in(Store *store, const char *part, GError **error)
{
    g_auto(Stored) stored;
    if (!store_read(store, part, &stored, error))
        return NULL;
    g_autoptr(Recording) recording = g_rc_box_new0(Recording);
    recording->store = store_ref(store);
    recording->session = g_steal_pointer(&stored.session);
    recording->folder = g_steal_pointer(&stored.folder);
    recording->is_in_progress =
        !recording->session->end_cause && recording->folder && folder_is_held(recording->folder);
    for (RecordKind kind = 0; kind < RECORD_KIND_COUNT; kind++)
        recording->records[kind] = g_array_set_size(g_array_new(false, true, (guint)layouts[kind].size), 1);
    recording->frame_places = g_array_set_size(g_array_new(false, true, sizeof(Id)), 1);
    recording->data = g_new(DataFile, 1);
    *recording->data = (DataFile){
        .path = g_steal_pointer(&stored.path),
        .span = { take_descriptor(&stored.data.fd), stored.data.offset, stored.data.size },
        .bookmarks = g_array_new(false, false, sizeof(Bookmark)),
        .chunks_per_bookmark = 1,
        .excerpts = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .texts = g_string_chunk_new(64 * KIB),
        .definitions_unpacker = ZSTD_createDCtx(),
        .streams_unpacker = ZSTD_createDCtx(),
        .packed = g_byte_array_new(),
        .plain = g_byte_array_new(),
    };
    if ((!recording_has_parts(recording) && !check_magic(recording->data, error)) ||
        !recording_refresh(recording, error))
        return NULL;
    return g_steal_pointer(&recording);
}

Recording *recording_open(const char *path, GError **error)
{
    g_autoptr(Store) store = store_open(path, error);
    return store ? recording_open_in(store, NULL, error) : NULL;
}

Recording *recording_ref(Recording *recording)
{
    return g_rc_box_acquire(recording);
}

bool recording_has_stream(const Recording *recording, int stream)
{
    return recording->data->has_chunks[stream];
}

FileSpan recording_data(const Recording *recording)
{
    FileSpan span = recording->data->span;
    span.size = recording->data->read_bytes;
    return span;
}

void recording_set_text(Recording *recording, Id id, const char *text)
{
    g_array_index(recording->records[RECORD_TEXT], TextRecord, id) =
        (TextRecord){ g_string_chunk_insert(recording->data->texts, text), (uint32_t)strlen(text) };
}

static void recording_clear(void *pointer)
{
    Recording *recording = pointer;
    g_clear_pointer(&recording->parts, parts_free);
    store_unref(recording->store);
    g_datalist_clear(&recording->kept);
    DataFile *data = recording->data;
    close_descriptor(&data->span.fd);
    g_array_unref(data->bookmarks);
    g_hash_table_unref(data->excerpts);
    g_string_chunk_free(data->texts);
    ZSTD_freeDCtx(data->definitions_unpacker);
    ZSTD_freeDCtx(data->streams_unpacker);
    g_byte_array_unref(data->packed);
    g_byte_array_unref(data->plain);
    g_free(data->path);
    g_free(data);

    for (RecordKind kind = 0; kind < RECORD_KIND_COUNT; kind++)
        g_array_unref(recording->records[kind]);
    g_array_unref(recording->frame_places);
    int_map_clear(&recording->symbol_functions);
    int_map_clear(&recording->source_files);
    int_map_clear(&recording->source_texts);
    g_clear_pointer(&recording->session, session_free);
    g_free(recording->folder);
}

void recording_free(Recording *recording)
{
    g_rc_box_release_full(recording, recording_clear);
}

typedef struct {
    RecordKind kind;
    uint64_t from_ns, to_ns;
    RecordVisitor *visit;
    void *context;
} Wanted;

static void keep_excerpt(DataFile *data, uint64_t offset, Cursor chunk)
{
    g_autoptr(GByteArray) kept = g_byte_array_set_size(g_byte_array_new(), sizeof(Excerpt));
    uint64_t left_out = 0;
    size_t most = cursor_left(&chunk) / EXCERPT_PARTS;
    const uint8_t *start = chunk.at;
    for (Section section; next_section(&chunk, &section); start = chunk.at) {
        size_t size = (size_t)(chunk.at - start);
        if (size <= most && kept->len + size <= EXCERPTS_BYTES_MAX)
            g_byte_array_append(kept, start, (guint)size);
        else if (section.kind < RECORD_KIND_COUNT)
            left_out |= UINT64_C(1) << section.kind;
    }
    if (chunk.failed || kept->len == sizeof(Excerpt))
        return;
    *(Excerpt *)kept->data = (Excerpt){ left_out, kept->len - sizeof(Excerpt) };
    data->excerpts_bytes += kept->len + EXCERPT_OVERHEAD_BYTES;
    g_hash_table_insert(data->excerpts, GSIZE_TO_POINTER(offset),
                        g_byte_array_free(g_steal_pointer(&kept), false));
}

// Sections of a chunk, among which are all of that kind.
static Cursor read_sections(DataFile *data, const Chunk *chunk, RecordKind kind)
{
    const Excerpt *excerpt = g_hash_table_lookup(data->excerpts, GSIZE_TO_POINTER(chunk->offset));
    if (excerpt && !(excerpt->left_out >> kind & 1))
        return cursor_over(excerpt->sections, excerpt->size);
    if (!read_payload(data, chunk))
        return (Cursor){ .failed = true };
    ZSTD_DCtx_reset(data->streams_unpacker, ZSTD_reset_session_only);
    Cursor sections = unpack(data, data->streams_unpacker, &chunk->header);
    if (!excerpt && data->excerpts_bytes < EXCERPTS_BYTES_MAX)
        keep_excerpt(data, chunk->offset, sections);
    return sections;
}

static bool read_streamed_chunk(Recording *recording, const Chunk *from, const Wanted *wanted)
{
    Cursor chunk = read_sections(recording->data, from, wanted->kind);
    for (Section section; next_section(&chunk, &section);) {
        uint64_t states[FIELDS_MAX] = { 0 };
        for (Batch batch; section.kind == wanted->kind && section.rows;) {
            if (!decode_batch(recording, &section, states, &batch))
                return false;
            for (guint row = 0; row < batch.count; row++) {
                void *record = batch_record(&batch, row);
                if (wanted->kind == RECORD_SAMPLE &&
                    ((SampleRecord *)record)->event >= recording->session->events->len)
                    return false;
                // Rounding, or a record that came late, must not carry a record out of its chunk's time.
                uint64_t *time_ns = record;
                *time_ns = MIN(MAX(*time_ns, from->header.first_ns), from->header.last_ns);
                if (*time_ns >= wanted->from_ns && *time_ns < wanted->to_ns)
                    wanted->visit(record, wanted->context);
            }
        }
    }
    return !chunk.failed;
}

bool recording_read(Recording *recording, RecordKind kind, uint64_t from_ns, uint64_t to_ns,
                    RecordVisitor *visit, void *context, GError **error)
{
    DataFile *data = recording->data;
    if (!data->has_chunks[layouts[kind].stream])
        return true;
    guint next = array_first_at_least(data->bookmarks, offsetof(Bookmark, passed_ns), from_ns);
    Chunk chunk = { .offset = g_array_index(data->bookmarks, Bookmark, next ? next - 1 : 0).offset };
    for (; chunk.offset < data->read_bytes; chunk.offset += sizeof chunk.header + chunk.header.packed_bytes) {
        if (read_at(data, &chunk.header, sizeof chunk.header, chunk.offset) != sizeof chunk.header)
            return fail_damaged(data, chunk.offset, error);
        if (chunk.header.kind != layouts[kind].stream || chunk.header.last_ns < from_ns)
            continue;
        if (chunk.header.first_ns >= to_ns)
            break;
        if (!read_streamed_chunk(recording, &chunk, &(Wanted){ kind, from_ns, to_ns, visit, context }))
            return fail_damaged(data, chunk.offset, error);
    }
    return true;
}

typedef struct {
    SampleVisitor *visit;
    void *context;
} SampleSink;

static void pass_sample(const void *sample, void *pointer)
{
    const SampleSink *sink = pointer;
    sink->visit(sample, sink->context);
}

bool recording_read_samples(Recording *recording, uint64_t from_ns, uint64_t to_ns, SampleVisitor *visit,
                            void *context, GError **error)
{
    return recording_read(recording, RECORD_SAMPLE, from_ns, to_ns, pass_sample,
                          &(SampleSink){ visit, context }, error);
}
