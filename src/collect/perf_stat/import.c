#include "collect/perf_stat/import.h"

#include "collect/perf_stat/sheet.h"
#include "recording/folder.h"

typedef struct {
    const char *name;
    Sheet *sheet;
    StatDialect dialect;
    uint64_t line_number, rows;
    uint64_t foreign_lines, first_foreign_line;
    const char *hint; // what the file seems to be instead
} Reader;

// The rest of a line that is too long to be perf's is skipped, and it reads as one that is not perf's.
static bool read_line(FILE *file, char line[STAT_LINE_BYTES_MAX], bool *is_ended)
{
    size_t size = 0;
    int byte;
    while ((byte = getc_unlocked(file)) != EOF && byte != '\n' && byte != '\r')
        if (size++ < STAT_LINE_BYTES_MAX - 1)
            line[size - 1] = (char)(byte ? byte : '?');
    if (byte == '\r' && (byte = getc_unlocked(file)) != '\n')
        ungetc(byte, file);
    if (size < STAT_LINE_BYTES_MAX)
        line[size] = '\0';
    else
        g_strlcpy(line, "?", STAT_LINE_BYTES_MAX);
    *is_ended = byte != EOF;
    return size || byte != EOF;
}

static const char *guess_form(const char *line)
{
    if (strstr(line, "Performance counter stats for") || strstr(line, "counts unit events"))
        return "is perf stat's output for people: run it with -x,";
    if (strstr(line, "counter-value"))
        return "is perf stat's JSON: run it with -x, in place of -j";
    if (g_str_has_prefix(line, "\xff\xfe") || g_str_has_prefix(line, "\xfe\xff"))
        return "is in UTF-16: save it as UTF-8";
    return NULL;
}

static bool take_line(Reader *reader, char *line, bool is_ended, GError **error)
{
    if (!reader->rows && !reader->hint)
        reader->hint = guess_form(line);
    if (g_str_has_prefix(line, "# started on"))
        sheet_start_run(reader->sheet);
    StatRow row;
    StatLine kind = reader->hint ? STAT_LINE_FOREIGN : stat_row_parse(&reader->dialect, line, &row);
    // A copy that is torn within an event's name would give its count to another event.
    if (kind == STAT_LINE_ROW && !is_ended && !row.has_running && *reader->dialect.separator)
        kind = STAT_LINE_FOREIGN;
    if (kind == STAT_LINE_FOREIGN && !reader->foreign_lines++)
        reader->first_foreign_line = reader->line_number;
    if (kind == STAT_LINE_AMBIGUOUS)
        return fail(
            error,
            "the count of %.*s may have a decimal mark or one for thousands: write it with neither, or "
            "with two decimals",
            (int)row.event.size, row.event.start);
    reader->rows += kind == STAT_LINE_ROW;
    return kind != STAT_LINE_ROW || sheet_add(reader->sheet, &row, error);
}

static bool read_rows(Reader *reader, FILE *file, GError **error)
{
    char line[STAT_LINE_BYTES_MAX];
    for (bool is_ended; read_line(file, line, &is_ended);) {
        reader->line_number++;
        if (!take_line(reader, line, is_ended, error)) {
            g_prefix_error(error, "%s:%" G_GUINT64_FORMAT ": ", reader->name, reader->line_number);
            return false;
        }
    }
    if (ferror(file))
        return fail_errno(error, "cannot read %s", reader->name);
    if (!reader->rows)
        return fail(error, "%s %s", reader->name,
                    reader->hint ? reader->hint
                                 : "is not a recording made by Sonde, nor a perf.data, and has no counts as "
                                   "'perf stat -x,' prints them to standard error");
    if (sheet_finish(reader->sheet, error))
        return true;
    g_prefix_error(error, "%s: ", reader->name);
    return false;
}

bool import_perf_stat(FILE *file, const char *name, const ImportOptions *options, const char *cpu_model,
                      GError **error)
{
    g_autoptr(Session) session = session_new(options->task);
    session->target = g_strdup(name);
    session->is_imported = true;
    if (cpu_model)
        json_object_set_new(session->details, "cpu_model", document_text(cpu_model));
    g_autoptr(Writer) writer = writer_create(options->folder, session, UINT64_MAX, error);
    if (!writer)
        return false;
    g_autoptr(Sheet) sheet = sheet_new(writer, session);
    Reader reader = { name, sheet };
    if (read_rows(&reader, file, error)) {
        if (reader.foreign_lines)
            writer_note(writer,
                        "Lines that hold no count of perf's were skipped: %" G_GUINT64_FORMAT
                        ", from line %" G_GUINT64_FORMAT " on.",
                        reader.foreign_lines, reader.first_foreign_line);
        writer_flush_readings(writer, 0);
        session->end_cause = g_strdup("end of file");
        if (writer_save_session(writer, error))
            return true;
    }
    folder_discard(options->folder, true, false);
    return false;
}
