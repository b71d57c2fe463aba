#include "report/pack.h"

#include "base/varint.h"

#include "base/int_map.h"

#include <jansson.h>
#include <libdeflate.h>
#include <stdlib.h>
#include <string.h>

#define COMPRESSION_LEVEL 6

enum { CODE_MISSING, CODE_NEW_NUMBER, CODE_NEW_TEXT, CODE_FIRST_REPEAT };

typedef struct {
    GString *cells;
    json_t *texts;
    GHashTable *text_indexes; // by content, as each interval's report has its own copies
} Packer;

static void append_leb128(GString *bytes, uint64_t value)
{
    uint8_t encoded[VARINT_BYTES_MAX];
    g_string_append_len(bytes, (const char *)encoded, varint_encode(value, encoded));
}

static size_t text_index(Packer *packer, const char *text)
{
    void *index;
    if (!g_hash_table_lookup_extended(packer->text_indexes, text, NULL, &index)) {
        index = GSIZE_TO_POINTER(json_array_size(packer->texts));
        json_array_append_new(packer->texts, json_string(text));
        g_hash_table_insert(packer->text_indexes, (char *)text, index);
    }
    return GPOINTER_TO_SIZE(index);
}

static uint64_t bits_of(double number)
{
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    return bits;
}

static void append_new_value(Packer *packer, Cell cell)
{
    if (cell.text) {
        append_leb128(packer->cells, CODE_NEW_TEXT);
        append_leb128(packer->cells, text_index(packer, cell.text));
    } else {
        uint64_t bits = GUINT64_TO_LE(bits_of(cell.number));
        append_leb128(packer->cells, CODE_NEW_NUMBER);
        g_string_append_len(packer->cells, (const char *)&bits, sizeof bits);
    }
}

static void append_cells(Packer *packer, const Table *table, guint column)
{
    g_auto(IntMap) text_codes = { 0 };
    g_auto(IntMap) number_codes = { 0 };
    uint64_t next_code = CODE_FIRST_REPEAT;

    for (guint row = 0, rows = table_row_count(table); row < rows; row++) {
        Cell cell = table_row(table, row)[column];
        if (cell_is_missing(cell)) {
            append_leb128(packer->cells, CODE_MISSING);
            continue;
        }
        IntMap *codes = cell.text ? &text_codes : &number_codes;
        uint64_t key = cell.text ? (uintptr_t)cell.text : bits_of(cell.number);
        uint64_t code = int_map_get(codes, key);
        if (code) {
            append_leb128(packer->cells, code);
        } else {
            int_map_set(codes, key, next_code++);
            append_new_value(packer, cell);
        }
    }
}

static json_t *outline_column(const Column *column)
{
    return json_pack("{ss ss ss ss* sb sb ss*}", "id", column->id, "title",
                     column->title ? column->title : column->id, "unit", unit_name(column->unit), "method",
                     method_name(column->method), "key", column->key, "detail", column->detail, "meaning",
                     column->meaning);
}

static json_t *outline_fact(const Fact *fact)
{
    json_t *value = fact->value.text ? json_string(fact->value.text) : json_real(fact->value.number);
    json_t *outline = outline_column(&fact->column);
    json_object_set_new(outline, "group", json_string(fact_group_name(fact->group)));
    json_object_set_new(outline, "value", value ? value : json_null());
    return outline;
}

static json_t *outline_finding(const Finding *finding)
{
    return json_pack("{ss ss ss* ss* ss* ss* sI sf}", "id", finding->id, "severity",
                     severity_name(finding->severity), "where", finding->where, "evidence", finding->evidence,
                     "advice", finding->advice, "table", finding->table, "row", (json_int_t)finding->row,
                     "gain", finding->gain_s);
}

static json_t *pack_table(Packer *packer, const Table *table)
{
    json_int_t row_count = table_row_count(table);
    json_t *columns = json_array();
    for (guint i = 0; i < table->column_count; i++) {
        json_t *column = outline_column(&table->columns[i]);
        json_object_set_new(column, "offset", json_integer((json_int_t)packer->cells->len));
        json_array_append_new(columns, column);
        append_cells(packer, table, i);
    }
    return json_pack("{ss ss ss* ss sI so}", "id", table->id, "title", table->title, "meaning",
                     table->meaning, "view", view_name(table->view), "rowCount", row_count, "columns",
                     columns);
}

static json_t *pack_report(Packer *packer, const Report *report)
{
    json_t *facts = json_array();
    ARRAY_FOR_EACH(const Fact, fact, report->facts)
        json_array_append_new(facts, outline_fact(fact));

    json_t *findings = json_array();
    ARRAY_FOR_EACH(const Finding, finding, report->findings)
        json_array_append_new(findings, outline_finding(finding));

    json_t *notes = json_array();
    POINTERS_FOR_EACH(const char, note, report->notes)
        json_array_append_new(notes, json_string(note));

    json_t *tables = json_array();
    POINTERS_FOR_EACH(const Table, table, report->tables)
        json_array_append_new(tables, pack_table(packer, table));

    json_t *intervals = json_array();
    POINTERS_FOR_EACH(const Report, interval, report->intervals)
        json_array_append_new(intervals, pack_report(packer, interval));

    return json_pack("{ss ss* ss ss* so so so so so}", "task", report->task, "nextCommand",
                     report->next_command, "title", report->title, "summary", report->summary, "facts", facts,
                     "findings", findings, "notes", notes, "tables", tables, "intervals", intervals);
}

// Takes `json`.
static void prepend_part(GString *bytes, json_t *json)
{
    char *text = json_dumps(json, JSON_COMPACT);
    g_string_prepend_len(bytes, text, (gssize)strlen(text) + 1);
    free(text);
    json_decref(json);
}

static GBytes *compress(const GString *bytes)
{
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(COMPRESSION_LEVEL);
    size_t capacity = libdeflate_zlib_compress_bound(compressor, bytes->len);
    void *compressed = g_malloc(capacity);
    size_t size = libdeflate_zlib_compress(compressor, bytes->str, bytes->len, compressed, capacity);
    libdeflate_free_compressor(compressor);
    return g_bytes_new_take(compressed, size);
}

GBytes *report_pack(const Report *report)
{
    g_autoptr(GString) bytes = g_string_new(NULL);
    g_autoptr(GHashTable) text_indexes = g_hash_table_new(g_str_hash, g_str_equal);
    Packer packer = { .cells = bytes, .texts = json_array(), .text_indexes = text_indexes };

    json_t *outline = pack_report(&packer, report);
    prepend_part(bytes, packer.texts);
    prepend_part(bytes, outline);
    return compress(bytes);
}
