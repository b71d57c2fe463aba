#include "report/spreadsheet.h"

#include "base/library.h"
#include "base/text.h"

#include <sys/mman.h>
#include <xlsxwriter.h>

// clang-format off
#define XLSX_FUNCTIONS(X) \
    X(workbook_new_opt) X(workbook_add_worksheet) X(workbook_add_format) X(workbook_close) \
    X(workbook_get_worksheet_by_name) X(format_set_bold) X(format_set_num_format) X(worksheet_write_string) \
    X(worksheet_write_rich_string) X(worksheet_write_number) X(worksheet_set_column) \
    X(worksheet_freeze_panes) X(lxw_strerror)
// clang-format on

typedef struct {
    XLSX_FUNCTIONS(LIBRARY_FUNCTION)
} Xlsx;

enum { TEXT_CHARACTERS_MAX = 32767, NUMBER_WIDTH = 16, TEXT_WIDTH_MAX = 70, ROWS_MEASURED = 200 };

typedef struct {
    Xlsx xlsx;
    lxw_workbook *workbook;
    lxw_format *heading, *percent, *whole;
    lxw_error problem; // the first
    lxw_worksheet *sheet;
    lxw_row_t row;
    lxw_col_t column;
} Book;

static bool load(Xlsx *xlsx, GError **error)
{
    return library_load("libxlsxwriter.so." LXW_SOVERSION,
                        (const char *const[]){ XLSX_FUNCTIONS(LIBRARY_NAME) NULL }, xlsx, error);
}

bool spreadsheet_check(GError **error)
{
    Xlsx xlsx;
    return load(&xlsx, error);
}

static void check(Book *book, lxw_error result)
{
    book->problem = book->problem ? book->problem : result;
}

// Readers take "_x0041_" for an A, unless its underscore is spelt that way too.
static char *cell_safe_text(const char *text)
{
    g_autofree char *printable = text_printable(text);
    GString *safe = g_string_new(NULL);
    for (const char *at = printable; *at; at++) {
        bool is_escape =
            g_str_has_prefix(at, "_x") && strspn(at + 2, G_CSET_DIGITS "abcdefABCDEF") == 4 && at[6] == '_';
        g_string_append_len(safe, is_escape ? "_x005F_" : at, is_escape ? -1 : 1);
    }
    if (safe->len >= TEXT_CHARACTERS_MAX) {
        const char *end = g_utf8_find_prev_char(safe->str, safe->str + TEXT_CHARACTERS_MAX - 1);
        g_string_append(g_string_truncate(safe, (size_t)(end - safe->str)), "…");
    }
    return g_string_free(safe, false);
}

static void put_text(Book *book, const char *text, lxw_format *format)
{
    g_autofree char *safe = cell_safe_text(text);
    // The library would take this for its own markup, and copy it into the XML as it is.
    if (g_str_has_prefix(safe, "<r>") && g_str_has_suffix(safe, "</r>")) {
        lxw_rich_string_tuple *parts[] = { &(lxw_rich_string_tuple){ NULL, "<" },
                                           &(lxw_rich_string_tuple){ NULL, safe + 1 }, NULL };
        check(book,
              book->xlsx.worksheet_write_rich_string(book->sheet, book->row, book->column, parts, format));
    } else {
        check(book, book->xlsx.worksheet_write_string(book->sheet, book->row, book->column, safe, format));
    }
}

static void put(Book *book, Cell cell, Unit unit)
{
    if (cell.text)
        put_text(book, cell.text, NULL);
    else if (!cell_is_missing(cell))
        check(book, book->xlsx.worksheet_write_number(book->sheet, book->row, book->column, cell.number,
                                                      unit == UNIT_RATIO ? book->percent
                                                      : unit == UNIT_COUNT || unit == UNIT_BYTES ? book->whole
                                                                                                 : NULL));
    book->column++;
}

static void put_word(Book *book, const char *text)
{
    put(book, cell_text(text), UNIT_TEXT);
}

static void put_heading(Book *book, const char *text, int width)
{
    width = CLAMP(MAX(width, text_width(text)) + 2, NUMBER_WIDTH, TEXT_WIDTH_MAX);
    check(book, book->xlsx.worksheet_set_column(book->sheet, book->column, book->column, width, NULL));
    put_text(book, text, book->heading);
    book->column++;
}

static void end_row(Book *book)
{
    book->row++;
    book->column = 0;
}

// A name that a sheet cannot have gives way to a number.
static bool start_sheet(Book *book, const char *name)
{
    bool is_fit = strlen(name) <= LXW_SHEETNAME_MAX && !strpbrk(name, "[]:*?/\\'") &&
                  !book->xlsx.workbook_get_worksheet_by_name(book->workbook, name);
    book->sheet =
        book->problem ? NULL : book->xlsx.workbook_add_worksheet(book->workbook, is_fit ? name : NULL);
    book->row = book->column = 0;
    if (book->sheet)
        book->xlsx.worksheet_freeze_panes(book->sheet, 1, 0);
    else
        check(book, LXW_ERROR_CREATING_TMPFILE);
    return book->sheet;
}

static void put_table_headings(Book *book, const Table *table)
{
    for (guint i = 0; i < table->column_count; i++) {
        int width = 0;
        for (guint row = 0; row < MIN(table_row_count(table), ROWS_MEASURED); row++)
            width = MAX(width, table_row(table, row)[i].text ? text_width(table_row(table, row)[i].text) : 0);
        put_heading(book, table->columns[i].id, width);
    }
    end_row(book);
}

// `model` has the sheet's columns.
static void put_table_row(Book *book, const Table *model, const Table *table, guint row)
{
    for (guint i = 0; i < model->column_count; i++) {
        int column = table == model ? (int)i : table_find_column(table, model->columns[i].id);
        put(book, column < 0 ? cell_missing() : table_row(table, row)[column],
            column < 0 ? UNIT_TEXT : table_unit(table, row, (guint)column));
    }
    end_row(book);
}

static void add_table(Book *book, const Table *table)
{
    if (!start_sheet(book, table->id))
        return;
    put_table_headings(book, table);
    for (guint row = 0; row < table_row_count(table) && !book->problem; row++)
        put_table_row(book, table, table, row);
}

static void add_intervals_of(Book *book, const Report *report, const Table *model)
{
    g_autofree char *name = g_strconcat(model->id, " by interval", NULL);
    if (!start_sheet(book, name))
        return;
    put_heading(book, "from_s", 0);
    put_table_headings(book, model);
    POINTERS_FOR_EACH(const Report, interval, report->intervals) {
        const Table *table = report_find_table(interval, model->id);
        for (guint row = 0; table && row < table_row_count(table) && !book->problem; row++) {
            put(book, report_fact(interval, "from_s"), UNIT_SECONDS);
            put_table_row(book, model, table, row);
        }
    }
}

static void add_intervals(Book *book, const Report *report)
{
    g_autoptr(GHashTable) added = g_hash_table_new(g_str_hash, g_str_equal);
    POINTERS_FOR_EACH(const Report, interval, report->intervals)
        POINTERS_FOR_EACH(const Table, table, interval->tables)
            if (g_hash_table_add(added, (char *)table->id))
                add_intervals_of(book, report, table);
}

// `headings` has spaces between them.
static bool start_list(Book *book, const char *name, const char *headings, int width)
{
    if (!start_sheet(book, name))
        return false;
    g_auto(GStrv) words = g_strsplit(headings, " ", -1);
    for (char **word = words; *word; word++)
        put_heading(book, *word, width);
    end_row(book);
    return true;
}

// Every heading is an id, and this sheet says what each means and how it was measured.
static void add_legend(Book *book, const Report *report)
{
    if (!start_list(book, "columns", "table column title unit method meaning", 0))
        return;
    POINTERS_FOR_EACH(const Table, table, report->tables) {
        for (const Column *column = table->columns; column < table->columns + table->column_count; column++) {
            const char *words[] = { table->id,
                                    column->id,
                                    column->title,
                                    unit_name(column->unit),
                                    method_name(column->method),
                                    column->meaning };
            for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
                put_word(book, words[i]);
            end_row(book);
        }
    }
}

static void add_facts(Book *book, const Report *report)
{
    if (!start_list(book, "facts", "id value unit method", 2 * NUMBER_WIDTH))
        return;
    ARRAY_FOR_EACH(const Fact, fact, report->facts) {
        put_word(book, fact->column.id);
        put(book, fact->value, fact->column.unit);
        put_word(book, unit_name(fact->column.unit));
        put_word(book, method_name(fact->column.method));
        end_row(book);
    }
}

static void add_findings(Book *book, const Report *report)
{
    if (!report->findings->len ||
        !start_list(book, "findings", "id severity where evidence advice gain_s", 2 * NUMBER_WIDTH))
        return;
    ARRAY_FOR_EACH(const Finding, finding, report->findings) {
        const char *words[] = { finding->id, severity_name(finding->severity), finding->where,
                                finding->evidence, finding->advice };
        for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
            put_word(book, words[i]);
        put(book, finding->gain_s ? cell_number(finding->gain_s) : cell_missing(), UNIT_SECONDS);
        end_row(book);
    }
}

static void add_notes(Book *book, const Report *report)
{
    if (!report->notes->len || !start_list(book, "notes", "note", TEXT_WIDTH_MAX))
        return;
    POINTERS_FOR_EACH(const char, note, report->notes) {
        put_word(book, note);
        end_row(book);
    }
}

static lxw_format *number_format(Book *book, const char *pattern)
{
    lxw_format *format = book->xlsx.workbook_add_format(book->workbook);
    book->xlsx.format_set_num_format(format, pattern);
    return format;
}

static void fill(Book *book, const Report *report)
{
    book->heading = book->xlsx.workbook_add_format(book->workbook);
    book->xlsx.format_set_bold(book->heading);
    book->percent = number_format(book, "0.00%");
    book->whole = number_format(book, "#,##0");
    POINTERS_FOR_EACH(const Table, table, report->tables)
        add_table(book, table);
    add_intervals(book, report);
    add_facts(book, report);
    add_findings(book, report);
    add_notes(book, report);
    add_legend(book, report);
}

bool render_spreadsheet(const Report *report, FILE *out, GError **error)
{
    Book book = { 0 };
    if (!load(&book.xlsx, error))
        return false;
    // The library writes only to a path, in which it seeks.
    auto_close int fd = memfd_create("spreadsheet", MFD_CLOEXEC);
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
    lxw_workbook_options options = { .tmpdir = (char *)g_get_tmp_dir() };
    if (fd < 0 || !(book.workbook = book.xlsx.workbook_new_opt(path, &options)))
        return fail_errno(error, "cannot make a spreadsheet");
    fill(&book, report);
    check(&book, book.xlsx.workbook_close(book.workbook));
    if (book.problem == LXW_ERROR_WORKSHEET_INDEX_OUT_OF_RANGE)
        return fail(error, "a table has more rows than the million that a sheet holds: use --format csv");
    if (book.problem)
        return fail(error, "cannot make a spreadsheet in %s: %s", options.tmpdir,
                    book.xlsx.lxw_strerror(book.problem));
    g_autoptr(GMappedFile) file = g_mapped_file_new_from_fd(fd, false, error);
    if (file)
        fwrite(g_mapped_file_get_contents(file), 1, g_mapped_file_get_length(file), out);
    return file;
}
