// The pprof format: a protocol buffer, gzipped. The field numbers are those of proto/profile.proto in
// github.com/google/pprof.
#include "base/int_map.h"
#include "base/text.h"
#include "base/varint.h"
#include "report/render.h"
#include "report/stacks.h"

#include <libdeflate.h>
#include <string.h>

enum { WIRE_VARINT = 0, WIRE_BYTES = 2, COMPRESSION_LEVEL = 6 };
enum {
    PROFILE_SAMPLE_TYPE = 1,
    PROFILE_SAMPLE = 2,
    PROFILE_MAPPING = 3,
    PROFILE_LOCATION = 4,
    PROFILE_FUNCTION = 5,
    PROFILE_STRING = 6,
    PROFILE_DURATION_NS = 10,
    PROFILE_COMMENT = 13,
};
enum { TYPE_NAME = 1, TYPE_UNIT = 2 };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES = 2 };
enum { MAPPING_ID = 1, MAPPING_FILE = 5, MAPPING_HAS_FUNCTIONS = 7 };
enum { LOCATION_ID = 1, LOCATION_MAPPING = 2, LOCATION_LINE = 4 };
enum { LINE_FUNCTION = 1 };
enum { FUNCTION_ID = 1, FUNCTION_NAME = 2 };

typedef struct {
    GByteArray *profile;
    GByteArray *message; // the one being made
    GByteArray *inner;   // a part of that
    GHashTable *strings; // to their index, plus 1
    IntMap mappings;     // a module's string to its id
    IntMap functions;    // (name, module) as strings to the id of a function, which its location shares
    bool has_seconds;
    bool has_events;
} Encoder;

static void put_number(GByteArray *message, guint field, uint64_t value)
{
    append_varint(message, field << 3 | WIRE_VARINT);
    append_varint(message, value);
}

static void put_bytes(GByteArray *message, guint field, const void *bytes, size_t size)
{
    append_varint(message, field << 3 | WIRE_BYTES);
    append_varint(message, size);
    g_byte_array_append(message, bytes, (guint)size);
}

// Leaves `part` empty, for the next.
static void put_part(GByteArray *message, guint field, GByteArray *part)
{
    put_bytes(message, field, part->data, part->len);
    g_byte_array_set_size(part, 0);
}

// `text` must outlive the encoder. pprof prints names as they are, so they are made printable.
static guint string_index(Encoder *encoder, const char *text)
{
    guint known = GPOINTER_TO_UINT(g_hash_table_lookup(encoder->strings, text));
    if (!known) {
        known = g_hash_table_size(encoder->strings) + 1;
        g_hash_table_insert(encoder->strings, (char *)text, GUINT_TO_POINTER(known));
        g_autofree char *printable = text_printable(text);
        put_bytes(encoder->profile, PROFILE_STRING, printable, strlen(printable));
    }
    return known - 1;
}

static void put_sample_type(Encoder *encoder, const char *name, const char *unit)
{
    put_number(encoder->message, TYPE_NAME, string_index(encoder, name));
    put_number(encoder->message, TYPE_UNIT, string_index(encoder, unit));
    put_part(encoder->profile, PROFILE_SAMPLE_TYPE, encoder->message);
}

static uint64_t mapping_id(Encoder *encoder, guint file)
{
    uint64_t id = int_map_get(&encoder->mappings, file);
    if (id || !file)
        return id;
    id = encoder->mappings.count + 1;
    int_map_set(&encoder->mappings, file, id);
    put_number(encoder->message, MAPPING_ID, id);
    put_number(encoder->message, MAPPING_FILE, file);
    // Or pprof would look for the file, to name its addresses.
    put_number(encoder->message, MAPPING_HAS_FUNCTIONS, true);
    put_part(encoder->profile, PROFILE_MAPPING, encoder->message);
    return id;
}

static uint64_t location_id(Encoder *encoder, const StackFrame *frame)
{
    guint name = string_index(encoder, frame->function),
          file = string_index(encoder, frame->module ? frame->module : "");
    uint64_t id = int_map_get(&encoder->functions, int_map_pair(name, file));
    if (id)
        return id;
    id = encoder->functions.count + 1;
    int_map_set(&encoder->functions, int_map_pair(name, file), id);
    put_number(encoder->message, FUNCTION_ID, id);
    put_number(encoder->message, FUNCTION_NAME, name);
    put_part(encoder->profile, PROFILE_FUNCTION, encoder->message);

    uint64_t mapping = mapping_id(encoder, file);
    put_number(encoder->message, LOCATION_ID, id);
    put_number(encoder->message, LOCATION_MAPPING, mapping);
    put_number(encoder->inner, LINE_FUNCTION, id);
    put_part(encoder->message, LOCATION_LINE, encoder->inner);
    put_part(encoder->profile, PROFILE_LOCATION, encoder->message);
    return id;
}

static uint64_t whole(double number)
{
    return number > 0 ? (uint64_t)fmin(rint(number), 0x1p62) : 0;
}

static void put_samples(Encoder *encoder, const GArray *frames)
{
    g_autofree uint64_t *locations = g_new(uint64_t, frames->len);
    for (guint i = 0; i < frames->len; i++) {
        const StackFrame *frame = &g_array_index(frames, StackFrame, i);
        locations[i] = location_id(encoder, frame);
        if (!(frame->samples > 0 || frame->seconds > 0))
            continue;
        for (guint at = i + 1; at; at = g_array_index(frames, StackFrame, at - 1).parent)
            append_varint(encoder->inner, locations[at - 1]);
        put_part(encoder->message, SAMPLE_LOCATIONS, encoder->inner);
        append_varint(encoder->inner, whole(frame->samples));
        if (encoder->has_events)
            append_varint(encoder->inner, whole(frame->events));
        if (encoder->has_seconds)
            append_varint(encoder->inner, whole(frame->seconds * NS_PER_S));
        put_part(encoder->message, SAMPLE_VALUES, encoder->inner);
        put_part(encoder->profile, PROFILE_SAMPLE, encoder->message);
    }
}

static void write_gzipped(const GByteArray *bytes, FILE *out)
{
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(COMPRESSION_LEVEL);
    size_t room = libdeflate_gzip_compress_bound(compressor, bytes->len);
    g_autofree char *packed = g_malloc(room);
    fwrite(packed, 1, libdeflate_gzip_compress(compressor, bytes->data, bytes->len, packed, room), out);
    libdeflate_free_compressor(compressor);
}

void render_pprof(const Report *report, FILE *out)
{
    g_autoptr(GArray) frames = stacks_of(report);
    g_autoptr(GByteArray) profile = g_byte_array_new(), message = g_byte_array_new(),
                          inner = g_byte_array_new();
    g_autoptr(GHashTable) strings = g_hash_table_new(g_str_hash, g_str_equal);
    Encoder encoder = { profile, message, inner, strings };
    ARRAY_FOR_EACH(const StackFrame, frame, frames) {
        encoder.has_seconds |= !isnan(frame->seconds);
        encoder.has_events |= !isnan(frame->events);
    }

    string_index(&encoder, "");
    // Viewers show the last type first.
    put_sample_type(&encoder, "samples", "count");
    if (encoder.has_events)
        put_sample_type(&encoder, report_fact(report, "event").text, "count");
    if (encoder.has_seconds)
        put_sample_type(&encoder, report_find_table(report, "off_cpu_stacks") ? "wall" : "cpu",
                        "nanoseconds");
    put_samples(&encoder, frames);
    put_number(profile, PROFILE_DURATION_NS, whole(report_fact(report, "elapsed_s").number * NS_PER_S));
    put_number(profile, PROFILE_COMMENT, string_index(&encoder, report->title));
    write_gzipped(profile, out);
    int_map_clear(&encoder.mappings);
    int_map_clear(&encoder.functions);
}
