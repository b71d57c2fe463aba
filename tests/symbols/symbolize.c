// Prints what Sonde knows of each hexadecimal address on standard input, as one line of JSON.
//
//     symbolize [--symbols-only] [--pid PID] [--offsets] FILE
//
// With --pid, files are opened as that process sees them. With --offsets, the input is file offsets.
#include "base/common.h"
#include "base/demangle.h"
#include "base/error.h"
#include "symbols/debug_info.h"

#include <jansson.h>

static json_t *text_or_null(const char *text)
{
    g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;
    return valid ? json_string(valid) : json_null();
}

static void describe_symbol(Binary *binary, uint64_t address, json_t *answer)
{
    Symbol symbol;
    if (!binary_find_symbol(binary, address, &symbol))
        return;
    g_autofree char *shown = symbol.name ? demangle_name(symbol.name) : NULL;
    json_object_set_new(answer, "symbol",
                        json_pack("{so so sI sI}", "name", text_or_null(symbol.name), "shown",
                                  text_or_null(shown), "start", (json_int_t)symbol.start, "size",
                                  (json_int_t)symbol.size));
}

static void describe_source(DebugInfo *info, uint64_t address, json_t *answer)
{
    SourcePlace place;
    json_t *levels = json_array();
    bool found = debug_info_locate(info, address, &place);
    for (size_t i = 0; found && i < place.level_count; i++) {
        const SourceLevel *level = &place.levels[i];
        json_array_append_new(levels,
                              json_pack("{so so sI so sI}", "function", text_or_null(level->function), "file",
                                        text_or_null(level->file), "line", (json_int_t)level->line,
                                        "declared_file", text_or_null(level->declared_file), "declared_line",
                                        (json_int_t)level->declared_line));
    }
    json_object_set_new(answer, "levels", levels);
    json_object_set_new(answer, "unoptimised", json_boolean(found && place.unoptimised));
    json_object_set_new(answer, "problem", text_or_null(debug_info_problem(info)));
}

static void answer_input(Binary *binary, DebugInfo *info, bool offsets)
{
    for (char line[64]; fgets(line, sizeof line, stdin);) {
        uint64_t address = g_ascii_strtoull(line, NULL, 16);
        json_t *answer = json_object();
        if (!offsets || binary_address_of_offset(binary, address, &address)) {
            json_object_set_new(answer, "address", json_integer((json_int_t)address));
            describe_symbol(binary, address, answer);
            if (info)
                describe_source(info, address, answer);
        }
        g_autofree char *text = json_dumps(answer, JSON_COMPACT);
        puts(text);
        fflush(stdout);
        json_decref(answer);
    }
}

static Binary *open_binary(const char *path, pid_t pid, GError **error)
{
    g_autoptr(FileView) view = pid ? file_view_of_process(pid) : file_view_of_self();
    int fd = view && path ? file_view_open(view, path) : -1;
    if (fd >= 0)
        return binary_open(fd, path, view, error);
    fail_errno(error, "cannot open the file");
    return NULL;
}

int main(int argc, char **argv)
{
    gboolean symbols_only = FALSE, offsets = FALSE;
    int pid = 0;
    const GOptionEntry options[] = {
        { "symbols-only", .arg = G_OPTION_ARG_NONE, .arg_data = &symbols_only },
        { "offsets", .arg = G_OPTION_ARG_NONE, .arg_data = &offsets },
        { "pid", .arg = G_OPTION_ARG_INT, .arg_data = &pid },
        { 0 },
    };
    g_autoptr(GOptionContext) context = g_option_context_new("FILE");
    g_option_context_add_main_entries(context, options, NULL);
    g_autoptr(GError) error = NULL;
    g_autoptr(Binary) binary =
        g_option_context_parse(context, &argc, &argv, &error) ? open_binary(argv[1], pid, &error) : NULL;
    if (!binary) {
        g_printerr("symbolize: %s\n", error->message);
        return 1;
    }
    g_autoptr(DebugInfo) info = symbols_only ? NULL : debug_info_open(binary, NULL);
    answer_input(binary, info, offsets);
    return 0;
}
