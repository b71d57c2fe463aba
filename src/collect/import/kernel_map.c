#include "collect/import/kernel_map.h"

#include "base/files.h"
#include "base/text.h"

// perf's name for the kernel itself. In a mapping, it is followed by the symbol that `file_offset` is of.
static const char perf_name[] = "[kernel.kallsyms]";
static const char own_name[] = "[kernel]";
static const char own_symbols[] = "/proc/kallsyms";

// Each boot puts the kernel somewhere else.
static bool has_symbol_at(const char *path, const char *name, uint64_t address)
{
    g_autoptr(FILE) file = address && g_file_test(path, G_FILE_TEST_IS_REGULAR) ? fopen(path, "re") : NULL;
    g_autofree char *ending = g_strconcat(" ", name, "\n", NULL);
    for (char line[256]; file && fgets(line, sizeof line, file);)
        if (g_str_has_suffix(line, ending))
            return g_ascii_strtoull(line, NULL, 16) == address;
    return false;
}

static KernelSymbols *find_symbols(Leftovers *leftovers, const PerfMapping *mapping)
{
    Cursor build_id = cursor_left(&mapping->build_id)
                          ? mapping->build_id
                          : perf_header_build_id(&leftovers->file->header, perf_name);
    leftovers_meet_kernel(leftovers, build_id);
    const char *symbol = mapping->path + strlen(perf_name);
    leftovers->is_this_boot =
        leftovers->is_this_kernel && has_symbol_at(own_symbols, symbol, mapping->file_offset);
    if (leftovers->is_this_boot)
        return kernel_symbols_of_running();
    g_autofree char *cached = leftovers_cached_path(build_id, "kallsyms");
    return has_symbol_at(cached, symbol, mapping->file_offset) ? kernel_symbols_new(cached) : NULL;
}

static void add_kernel(Modules *modules, Leftovers *leftovers, const PerfMapping *mapping)
{
    Module *kernel = modules_kernel_part(modules, own_name);
    if (leftovers->has_met_kernel)
        return;
    kernel->kernel_symbols = find_symbols(leftovers, mapping);
    uint64_t end = mapping->start + MIN(mapping->size, UINT64_MAX - mapping->start);
    address_space_map(modules->kernel_regions, (Region){ mapping->start, end, .module = kernel });
    // A sample that skids out of the kernel has its mode, and a user's address.
    if (mapping->file_offset > INT64_MAX)
        address_space_map(modules->kernel_regions, (Region){ 0, INT64_MAX, .module = modules->unknown });
}

// From "/lib/modules/6.1/snd-hda.ko.xz", or from "[snd_hda]".
static char *module_name(const char *path)
{
    const char *name = text_basename(path);
    name += *name == '[';
    return g_strdelimit(g_strndup(name, strcspn(name, ".]")), "-", '_');
}

// A module that was loaded again lies somewhere else.
static bool is_still_loaded(const char *name, uint64_t address)
{
    g_autofree char *text = file_text("/sys/module/%s/sections/.text", name);
    return text && g_ascii_strtoull(text, NULL, 16) == address;
}

void kernel_map_add(Modules *modules, Leftovers *leftovers, const PerfMapping *mapping)
{
    if (g_str_has_prefix(mapping->path, perf_name)) {
        add_kernel(modules, leftovers, mapping);
        return;
    }
    // Others are trampolines, which are the kernel's own.
    if (*mapping->path != '/' && *mapping->path != '[')
        return;
    g_autofree char *name = module_name(mapping->path), *label = g_strdup_printf("[%s]", name);
    bool has_names = leftovers->is_this_boot && is_still_loaded(name, mapping->start);
    Module *module = modules_kernel_part(modules, has_names ? own_name : label);
    address_space_map(modules->kernel_regions,
                      (Region){ mapping->start, mapping->start + mapping->size, .module = module });
}

void kernel_map_note_missed(Modules *modules, Writer *writer)
{
    const Module *kernel = modules_kernel_part(modules, own_name);
    if (!kernel->kernel_symbols && (kernel->sites.count || modules->kernel->sites.count))
        writer_note(writer,
                    "The kernel's functions have no names: it is not proven to be this machine's kernel "
                    "since its last boot, or its addresses were hidden.");
}
