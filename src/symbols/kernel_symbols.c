// The file lists the kernel's own symbols in order of address, then those of modules and BPF programs in no
// order. It gives no sizes: a function ends where the next symbol starts.
#include "symbols/kernel_symbols.h"

#include "base/common.h"
#include "symbols/kernel_namer.h"

#define SYMBOLS_MAX (1U << 24)
#define FUNCTION_SIZE_MAX (256 * KIB)
#define SMALLEST_PAGE (4 * KIB)

typedef struct {
    uint64_t address;
    const char *name;   // NULL if what starts here is no function
    const char *module; // interned; NULL for the kernel itself
} Entry;

struct KernelSymbols {
    bool may_ask;       // the running kernel has yet to be tried
    KernelNamer *namer; // NULL unless it answers
    FILE *file;         // NULL once it has been read
    char *line;
    size_t line_capacity;
    bool past_text;
    GArray *kernel;  // of Entry, in order, one for each address
    GArray *modules; // the same, once the file has been read
    GStringChunk *names;
};

KernelSymbols *kernel_symbols_new(const char *path)
{
    KernelSymbols *symbols = g_new0(KernelSymbols, 1);
    symbols->file = fopen(path, "re");
    symbols->kernel = g_array_new(FALSE, FALSE, sizeof(Entry));
    symbols->modules = g_array_new(FALSE, FALSE, sizeof(Entry));
    symbols->names = g_string_chunk_new(64 * KIB);
    return symbols;
}

KernelSymbols *kernel_symbols_of_running(void)
{
    KernelSymbols *symbols = kernel_symbols_new("/proc/kallsyms");
    symbols->may_ask = true;
    return symbols;
}

void kernel_symbols_free(KernelSymbols *symbols)
{
    if (!symbols)
        return;
    g_clear_pointer(&symbols->namer, kernel_namer_free);
    g_clear_pointer(&symbols->file, fclose);
    free(symbols->line);
    g_array_unref(symbols->kernel);
    g_array_unref(symbols->modules);
    g_string_chunk_free(symbols->names);
    g_free(symbols);
}

// Lower is better. The linker's marks, such as "__sched_text_start", share addresses with functions.
static size_t alias_rank(const char *name)
{
    if (!name)
        return SIZE_MAX;
    bool is_mark = strstr(name, "text_start") || strstr(name, "text_end") || g_str_equal(name, "_text") ||
                   g_str_equal(name, "_stext");
    return is_mark ? SIZE_MAX - 1 : strspn(name, "_");
}

static void append_in_order(GArray *entries, Entry entry)
{
    Entry *last = entries->len ? &g_array_index(entries, Entry, entries->len - 1) : NULL;
    if (!last || entry.address > last->address)
        g_array_append_val(entries, entry);
    else if (entry.address == last->address && alias_rank(entry.name) < alias_rank(last->name))
        *last = entry;
}

// "ffffffffc0a01000 t ext4_readdir\t[ext4]". False if the kernel hides its addresses.
static bool add_line(KernelSymbols *symbols, char *line)
{
    char *rest;
    Entry entry = { .address = g_ascii_strtoull(line, &rest, 16) };
    if (rest == line || rest[0] != ' ' || !rest[1] || rest[2] != ' ')
        return true;
    bool is_code = strchr("tTwW", rest[1]);
    if (is_code && !entry.address)
        return false;
    char *name = rest + 3;
    char *name_end = name + strcspn(name, " \t\r\n");
    const char *module = g_strstrip(name_end + (*name_end != '\0'));
    *name_end = '\0';
    if (!*name || *name == '$' || g_str_has_prefix(name, ".L"))
        return true;

    if (*module == '[') {
        entry.module = g_string_chunk_insert_const(symbols->names, module);
    } else {
        if (g_str_equal(name, "_etext") || g_str_equal(name, "_einittext"))
            symbols->past_text = true;
        else if (g_str_equal(name, "_sinittext"))
            symbols->past_text = false;
        is_code &= !symbols->past_text;
    }
    // The padding before each function has a symbol of its own.
    if (is_code && !g_str_has_prefix(name, "__pfx_"))
        entry.name = g_string_chunk_insert(symbols->names, name);
    if (entry.module)
        g_array_append_val(symbols->modules, entry);
    else
        append_in_order(symbols->kernel, entry);
    return true;
}

static int compare_addresses(const void *a, const void *b)
{
    return COMPARE(((const Entry *)a)->address, ((const Entry *)b)->address);
}

static void read_line(KernelSymbols *symbols)
{
    if (symbols->kernel->len + symbols->modules->len < SYMBOLS_MAX &&
        getline(&symbols->line, &symbols->line_capacity, symbols->file) > 0 &&
        add_line(symbols, symbols->line))
        return;
    g_clear_pointer(&symbols->file, fclose);
    g_autoptr(GArray) listed = symbols->modules;
    g_array_sort(listed, compare_addresses);
    symbols->modules = g_array_sized_new(FALSE, FALSE, sizeof(Entry), listed->len);
    ARRAY_FOR_EACH(Entry, entry, listed)
        append_in_order(symbols->modules, *entry);
}

static uint64_t end_of(const Entry *entry, bool has_next)
{
    uint64_t room = has_next ? entry[1].address - entry->address : UINT64_MAX;
    if (!entry->module)
        return entry->address + (has_next && room <= FUNCTION_SIZE_MAX ? room : 0);
    // Nothing marks the end of a module's last function. It gets the rest of its page and one more.
    bool is_last = !has_next || entry[1].module != entry->module || room > FUNCTION_SIZE_MAX;
    return entry->address + (is_last ? MIN(room, 2 * SMALLEST_PAGE - entry->address % SMALLEST_PAGE) : room);
}

static bool find_in(GArray *entries, uint64_t address, Symbol *symbol, const char **module)
{
    guint count = array_first_at_least(entries, offsetof(Entry, address), address + 1);
    if (!count)
        return false;
    const Entry *entry = &g_array_index(entries, Entry, count - 1);
    uint64_t end = end_of(entry, count < entries->len);
    if (!entry->name || address >= end)
        return false;
    *symbol = (Symbol){ entry->name, entry->address, end - entry->address };
    *module = entry->module;
    return true;
}

bool kernel_symbols_find(KernelSymbols *symbols, uint64_t address, Symbol *symbol, const char **module)
{
    if (symbols->may_ask)
        symbols->namer = kernel_namer_new();
    symbols->may_ask = false;
    if (symbols->namer)
        return kernel_namer_find(symbols->namer, address, symbol, module);

    GArray *kernel = symbols->kernel;
    while (symbols->file &&
           (!kernel->len || g_array_index(kernel, Entry, kernel->len - 1).address <= address))
        read_line(symbols);
    if (find_in(kernel, address, symbol, module))
        return true;
    while (symbols->file)
        read_line(symbols);
    return find_in(symbols->modules, address, symbol, module);
}
