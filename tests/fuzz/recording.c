// A recording with its session file, and every form of the hotspot report of it.
//
// An input is a byte that picks the options, the session's text, a NUL, and then chunks: each a Piece and its
// bytes. They are packed and given their checksum here, so that a mutation reaches what lies behind both.
#include "../unit/chunks.h"
#include "../unit/scratch.h"
#include "fuzz.h"

#include "base/cursor.h"
#include "recording/writer.h"
#include "report/disassembly.h"
#include "report/render.h"
#include "report/stacks.h"
#include "tasks/hotspot.h"
#include "tasks/sched/sched.h"

#include <zstd.h>

typedef struct {
    uint8_t kind;
    uint8_t is_packed; // its bytes go to the file as they are
    uint16_t size;
    uint32_t unused;
    uint64_t first_ns;
    uint64_t last_ns;
} Piece;

static const char *const option_sets[][5] = {
    { NULL },
    { "--function", "work" },
    { "--function", "mix", "--tid", "11" },
    { "--no-inline", "--cpu", "1" },
    { "--from", "5ms", "--to", "15ms" },
    { "--interval", "10ms", "--to", "30ms" },
    { "--collection-range", "kernel" },
    { "--event", "page-faults", "--pid", "10" },
};

bool __wrap_disassemble(const char *architecture, GArray *pieces, GError **error);

// Starting objdump would take most of the time.
bool __wrap_disassemble(G_GNUC_UNUSED const char *architecture, GArray *pieces, G_GNUC_UNUSED GError **error)
{
    ARRAY_FOR_EACH(CodePiece, piece, pieces) {
        piece->instructions = g_array_new(false, false, sizeof(ListedInstruction));
        for (guint at = 0; at < piece->bytes->len; at += 4)
            g_array_append_vals(piece->instructions,
                                &(ListedInstruction){ piece->address + at, (char *)"nop" }, 1);
    }
    return true;
}

static GByteArray *data_file_of(Cursor input)
{
    GByteArray *file = data_file_new();
    bool has_definitions = false;
    for (Piece piece; cursor_left(&input) >= sizeof piece;) {
        memcpy(&piece, cursor_take(&input, sizeof piece), sizeof piece);
        size_t size = MIN(piece.size, cursor_left(&input));
        const uint8_t *bytes = cursor_take(&input, size);
        ChunkHeader header = { .kind = piece.kind, .first_ns = piece.first_ns, .last_ns = piece.last_ns };
        if (piece.is_packed)
            append_packed_chunk(file, header, bytes, size);
        else
            append_chunk(file, header, piece.kind != CHUNK_DEFINITIONS || !has_definitions, bytes, size);
        has_definitions |= piece.kind == CHUNK_DEFINITIONS;
    }
    return file;
}

static void render(const Report *report, uint8_t choice)
{
    g_autofree char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    if (choice % 4 == 0)
        render_text(report, &(TextStyle){ .width = 40 + choice * 6, .colour = choice & 4 }, out);
    else if (choice % 4 == 1)
        render_json(report, out);
    else if (choice % 4 == 2)
        render_csv(report, out);
    else
        (choice & 4 ? render_html : render_call_tree)(report, out);
    fclose(out);

    g_autoptr(json_t) json = choice % 4 == 1 ? json_loads(text, JSON_DECODE_INT_AS_REAL, NULL) : NULL;
    g_assert_true(json || choice % 4 != 1);
    if (choice % 8 == 0)
        g_assert_true(g_utf8_validate(text, (gssize)size, NULL) && !strchr(text, '\033'));
}

static void report_on(Recording *recording, uint8_t choice)
{
    g_autoptr(GPtrArray) groups = g_ptr_array_new();
    for (const ParamGroup *const *group = hotspot_task.groups; *group; group++)
        g_ptr_array_add(groups, (void *)*group);
    g_autoptr(Args) args = args_parse(groups, ARGS_OF_REPORT, (char **)option_sets[choice % 8], NULL);
    g_assert_nonnull(args);

    // Sub-reports by the thousand are slow and show nothing new.
    if (recording->session->interval_ns)
        recording->session->interval_ns = MAX(recording->session->interval_ns, recording->elapsed_ns / 4);
    g_autoptr(GError) error = NULL;
    const Task *task = g_str_equal(recording->session->task, "sched") ? &sched_task : &hotspot_task;
    g_autoptr(Report) report = task_report(task, recording, args, true, &error);
    g_assert_true(!report != !error);
    if (report)
        render(report, stacks_are_in(report) ? choice / 8 : choice / 8 % 3);
}

void fuzz_one(const uint8_t *bytes, size_t size)
{
    Cursor input = cursor_over(bytes, size);
    uint8_t choice = cursor_u8(&input);
    g_autoptr(Scratch) folder = scratch_new();
    scratch_write(folder, "input.ses", cursor_string(&input));
    g_autoptr(GByteArray) file = data_file_of(input);
    scratch_write_bytes(folder, DATA_FILE_NAME, file->data, file->len);

    g_autoptr(GError) error = NULL;
    g_autoptr(Recording) recording = recording_open(folder, &error);
    g_assert_true(!recording != !error);
    if (recording)
        report_on(recording, choice);
}

static Id add_frame(Writer *writer, const char *path, ModuleKind kind, const char *name, uint64_t offset)
{
    Id module = writer_intern(writer, RECORD_MODULE, &(ModuleRecord){ writer_text(writer, path), 0, kind });
    SymbolRecord symbol = { module, writer_text(writer, name), 0x1000, 16 };
    return writer_add(writer, RECORD_FRAME,
                      &(FrameRecord){ writer_intern(writer, RECORD_SYMBOL, &symbol), offset });
}

static Id add_location(Writer *writer, Id caller, const char *name, uint32_t line)
{
    Id file = writer_text(writer, "/src/app.c");
    Id function =
        writer_add(writer, RECORD_FUNCTION, &(FunctionRecord){ writer_text(writer, name), file, 1 });
    writer_add(writer, RECORD_SOURCE_LINE,
               &(SourceLineRecord){ file, line, writer_text(writer, "\tn++;"), 1 });
    return writer_add(writer, RECORD_LOCATION, &(LocationRecord){ caller, function, file, line });
}

static void write_profile(Writer *writer)
{
    const Id frames[] = {
        add_frame(writer, "[kernel]", MODULE_KERNEL, "vfs_read", 0),
        add_frame(writer, "/bin/app", MODULE_FILE, "work", 4),
        add_frame(writer, "[jit]", MODULE_JIT, "_ZN3BoxIiE3runEv", 8),
        add_frame(writer, "/bin/app", MODULE_FILE, NULL, 12),
    };
    Id inlined = add_location(writer, add_location(writer, 0, "work", 2), "mix", 3);
    writer_add(writer, RECORD_PLACE, &(PlaceRecord){ frames[1], inlined, PLACE_UNOPTIMISED });
    writer_add(writer, RECORD_CODE, &(CodeRecord){ 2, 0, writer_text(writer, "sixteen bytes...") });
    writer_note(writer, "A note.");
    for (uint32_t i = 0; i < 12; i++) {
        uint64_t time_ns = (i + 1) * 2 * NS_PER_MS;
        Id thread = writer_intern(writer, RECORD_THREAD, &(ThreadRecord){ 10, 10 + i % 2, 1 });
        Id stack = writer_stack(writer, frames + i % 3, G_N_ELEMENTS(frames) - i % 3, i % 5);
        writer_add(writer, RECORD_SAMPLE,
                   &(SampleRecord){ time_ns, NS_PER_MS, stack, thread, i % 2, i == 7 });
        writer_add(
            writer, RECORD_SPAN,
            &(SpanRecord){ time_ns, 4 * NS_PER_MS, i / 8, thread, i % 5, i % 7, i % 2, i % 3, stack, i % 2 });
        if (i % 6 == 5) {
            writer_add(writer, RECORD_CHECKPOINT,
                       &(CheckpointRecord){ time_ns, time_ns, time_ns / 4, i, 1, i });
            writer_flush(writer, time_ns);
        }
    }
}

static void append_pieces(GByteArray *seed, const GByteArray *file)
{
    ZSTD_DCtx *unpackers[] = { [CHUNK_DEFINITIONS] = ZSTD_createDCtx(), [CHUNK_SAMPLES] = ZSTD_createDCtx() };
    ChunkHeader header;
    for (size_t at = DATA_FILE_MAGIC_BYTES; at < file->len; at += sizeof header + header.packed_bytes) {
        memcpy(&header, file->data + at, sizeof header);
        uint8_t plain[4096];
        ZSTD_inBuffer input = { file->data + at + sizeof header, header.packed_bytes, 0 };
        ZSTD_decompressStream(unpackers[header.kind], &(ZSTD_outBuffer){ plain, sizeof plain, 0 }, &input);
        Piece piece = { header.kind, false, header.plain_bytes, 0, header.first_ns, header.last_ns };
        g_byte_array_append(seed, (const uint8_t *)&piece, sizeof piece);
        g_byte_array_append(seed, plain, header.plain_bytes);
    }
    ZSTD_freeDCtx(unpackers[CHUNK_DEFINITIONS]);
    ZSTD_freeDCtx(unpackers[CHUNK_SAMPLES]);
}

static void make_seed(uint8_t choice)
{
    g_autoptr(Session) session = session_new(choice % 3 == 2 ? "sched" : "hotspot");
    json_object_set_new(session->details, "sched", json_pack("{ss sb}", "wakeups", "all", "stacks", true));
    session->target = g_strdup("./app");
    session->machine = json_pack("{ss ss}", "architecture", "x86_64", "cpus", "0-1");
    session->frequency_hz = 999;
    session->stacks = session->cpu_counted = session->is_program = true;
    session->per_task = choice & 1;
    session_add_event(session, (SessionEvent){ (char *)"clock", choice % 3, true, choice & 2, 1000 });
    session_add_event(session, (SessionEvent){ (char *)"page-faults", EVENT_MEASURES_COUNT, true });

    g_autoptr(Scratch) folder = scratch_new();
    g_autoptr(Writer) writer = writer_create(folder, session, GIB, NULL);
    write_profile(writer);
    g_autoptr(GByteArray) file = scratch_read(folder, DATA_FILE_NAME);
    g_autofree char *path = session_find(folder, NULL), *text = file_text("%s", path);
    g_autoptr(json_t) json = json_loads(text, 0, NULL);
    if (choice % 4)
        json_object_set_new(json, "end", json_pack("{ss si}", "cause", "time up", "data_bytes", 99999));
    g_autofree char *compact = json_dumps(json, JSON_COMPACT);

    g_autoptr(GByteArray) seed = g_byte_array_append(g_byte_array_new(), &choice, 1);
    g_byte_array_append(seed, (const uint8_t *)compact, (guint)strlen(compact) + 1);
    append_pieces(seed, file);
    fuzz_seed(seed->data, seed->len);
}

void fuzz_make_seeds(void)
{
    for (uint8_t i = 0; i < 8; i++) {
        make_seed(i * 8);
        make_seed(i * 8 + i);
    }
}
