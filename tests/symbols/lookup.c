// Answers each line on standard input with one line, which is empty if there is no answer.
//
//     lookup name | signature    demangles a linkage name
//     lookup kallsyms FILE       names a hexadecimal address: "START SIZE NAME [MODULE]"
//     lookup running             the same, in the running kernel
//     lookup jit PID             the same, from that process's perf map as it is now
//     lookup read PID [OWNER]    the first line of the file at a path, as that process (and OWNER) may read
//     it
#include "base/common.h"
#include "base/demangle.h"
#include "symbols/jit_map.h"
#include "symbols/kernel_symbols.h"

#include <inttypes.h>

static char *describe(const Symbol *symbol, const char *module)
{
    return g_strdup_printf("%" PRIx64 " %" PRIx64 " %s%s%s", symbol->start, symbol->size, symbol->name,
                           module ? " " : "", module ? module : "");
}

static char *ask_kernel(KernelSymbols *symbols, const char *line)
{
    Symbol symbol;
    const char *module;
    bool found = kernel_symbols_find(symbols, g_ascii_strtoull(line, NULL, 16), &symbol, &module);
    return found ? describe(&symbol, module) : NULL;
}

static char *ask_jit_map(JitMap *map, const char *line)
{
    Symbol symbol;
    jit_map_refresh(map);
    return jit_map_find(map, g_ascii_strtoull(line, NULL, 16), &symbol) ? describe(&symbol, NULL) : NULL;
}

static char *ask_view(FileView *view, const char *path)
{
    g_autoptr(GBytes) bytes = file_view_read(view, path, KIB);
    const char *text = bytes ? g_bytes_get_data(bytes, NULL) : NULL;
    return text ? g_strndup(text, strcspn(text, "\n")) : NULL;
}

static FileView *view_of(char **arguments)
{
    g_autoptr(FileView) view = file_view_of_process((pid_t)g_ascii_strtoll(arguments[0], NULL, 10));
    g_assert_nonnull(view);
    return file_view_narrowed(view, arguments[1] ? (uid_t)g_ascii_strtoll(arguments[1], NULL, 10) : 0);
}

int main(int argc, char **argv)
{
    g_assert_cmpint(argc, >=, 2);
    const char *mode = argv[1];
    g_autoptr(KernelSymbols) kernel = g_str_equal(mode, "kallsyms") ? kernel_symbols_new(argv[2]) : NULL;
    if (g_str_equal(mode, "running"))
        kernel = kernel_symbols_of_running();
    g_autoptr(FileView) view = argc > 2 && !kernel ? view_of(argv + 2) : NULL;
    g_autoptr(JitMap) map = g_str_equal(mode, "jit") ? jit_map_new(view) : NULL;
    char *(*demangle)(const char *) = g_str_equal(mode, "name") ? demangle_name : demangle_signature;

    g_autofree char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, stdin) > 0;) {
        g_strchomp(line);
        g_autofree char *answer = kernel ? ask_kernel(kernel, line)
                                  : map  ? ask_jit_map(map, line)
                                  : view ? ask_view(view, line)
                                         : demangle(line);
        puts(answer ? answer : "");
        fflush(stdout);
    }
    return 0;
}
