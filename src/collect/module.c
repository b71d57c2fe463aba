#include "collect/module.h"

// The key of the routine that stands for the rest of a module.
#define NO_ROUTINE UINT64_MAX

Module *module_new(Writer *writer, Resolver *resolver, ModuleKind kind, const char *path)
{
    Module *module = g_new(Module, 1);
    *module = (Module){ .writer = writer, .resolver = resolver, .kind = kind, .path = g_strdup(path) };
    return module;
}

void module_forget_sites(Module *module)
{
    INT_MAP_FOR_EACH(slot, &module->sites)
        g_free((Site *)slot->value);
    INT_MAP_FOR_EACH(slot, &module->routines)
        g_free((Routine *)slot->value);
    int_map_clear(&module->sites);
    int_map_clear(&module->routines);
}

// A JVM, for one, writes its map when it exits.
static void name_jit_frames_late(Module *module)
{
    if (!module->unnamed_frames.count)
        return;
    jit_map_refresh(module->jit_map);
    INT_MAP_FOR_EACH(slot, &module->unnamed_frames) {
        Symbol symbol;
        if (!jit_map_find(module->jit_map, slot->key, &symbol))
            continue;
        FunctionRecord function = { .name = writer_text(module->writer, symbol.name) };
        LocationRecord location = { .function = writer_intern(module->writer, RECORD_FUNCTION, &function) };
        writer_add(
            module->writer, RECORD_PLACE,
            &(PlaceRecord){ (Id)slot->value, writer_intern(module->writer, RECORD_LOCATION, &location) });
    }
}

void module_free(Module *module)
{
    if (module->jit_map)
        name_jit_frames_late(module);
    if (module->resolved)
        resolver_forget_binary(module->resolver, module->resolved);
    module_forget_sites(module);
    int_map_clear(&module->unnamed_frames);
    g_clear_pointer(&module->jit_map, jit_map_free);
    g_clear_pointer(&module->kernel_symbols, kernel_symbols_free);
    g_clear_pointer(&module->cfi, cfi_free);
    binary_unref(module->file.binary);
    g_free(module->build_id);
    g_free(module->path);
    g_free(module);
}

void module_update_jit_names(Module *module, uint64_t time_ns)
{
    if (!module->jit_map || time_ns < module->jit_read_ns)
        return;
    module->jit_read_ns = monotonic_ns();
    if (jit_map_refresh(module->jit_map))
        module_forget_sites(module);
}

// `part` gets the name of a kernel module, or is left as it was.
static bool find_symbol(Module *module, uint64_t address, Symbol *symbol, const char **part)
{
    if (module->file.binary)
        return binary_find_symbol(module->file.binary, address, symbol);
    if (module->jit_map)
        return jit_map_find(module->jit_map, address, symbol);
    return module->kernel_symbols && kernel_symbols_find(module->kernel_symbols, address, symbol, part);
}

static Id write_module(Module *module, const char *part)
{
    Writer *writer = module->writer;
    ModuleRecord owner = {
        .path = writer_text(writer, part ? part : module->path),
        .build_id = writer_text(writer, module->build_id && *module->build_id ? module->build_id : NULL),
        .kind = module->kind,
    };
    return writer_intern(writer, RECORD_MODULE, &owner);
}

static Id write_symbol(Module *module, const char *part, const Symbol *symbol)
{
    Writer *writer = module->writer;
    SymbolRecord record = {
        .module = write_module(module, part),
        .name = writer_text(writer, symbol->name),
        // A recording may be passed on, and where the kernel lies is a secret.
        .start = module->kind == MODULE_FILE ? symbol->start : 0,
        .size = symbol->size,
    };
    return writer_intern(writer, RECORD_SYMBOL, &record);
}

static bool serves_interrupt(const char *name)
{
    static const char *const names[] = { "__do_softirq", "handle_softirqs", "handle_irq_event", NULL };
    return name && g_strv_contains(names, name);
}

// Go's unwind tables do not say so.
static bool switches_stack(const char *name)
{
    return name &&
           (g_str_has_prefix(name, "runtime.systemstack") || g_str_has_prefix(name, "runtime.morestack") ||
            g_str_has_prefix(name, "runtime.mcall") || g_str_has_prefix(name, "runtime.asmcgocall"));
}

static Routine *routine_at(Module *module, uint64_t address)
{
    Symbol symbol;
    const char *part = NULL;
    if (!find_symbol(module, address, &symbol, &part))
        symbol = (Symbol){ 0 };
    uint64_t key = symbol.size ? symbol.start : NO_ROUTINE;
    Routine *routine = (Routine *)int_map_get(&module->routines, key);
    if (routine)
        return routine;

    if (module->file.problem)
        module->origin->miss_file(module->origin, module->writer, module->path, module->file.problem);
    routine = g_new(Routine, 1);
    *routine = (Routine){
        .module = module,
        .symbol = write_symbol(module, part, &symbol),
        .start = symbol.start,
        .size = symbol.size,
        .serves_interrupt = module->kind == MODULE_KERNEL && serves_interrupt(symbol.name),
        .is_stub = symbol.name && g_str_has_suffix(symbol.name, "@plt"),
        .switches_stack = switches_stack(symbol.name),
    };
    int_map_set(&module->routines, key, (uintptr_t)routine);
    return routine;
}

static Id write_frame(Module *module, const Site *site)
{
    const Routine *routine = site->routine;
    FrameRecord frame = { routine->symbol, site->address - routine->start };
    if (module->kind == MODULE_FILE)
        return writer_add(module->writer, RECORD_FRAME, &frame);

    // Only a binary's code can be listed, so other frames need not tell instructions apart.
    if (routine->size || !module->jit_map)
        return writer_intern(module->writer, RECORD_FRAME, &(FrameRecord){ routine->symbol });
    Id id = (Id)int_map_get(&module->unnamed_frames, site->address);
    if (!id)
        int_map_set(&module->unnamed_frames, site->address,
                    id = writer_add(module->writer, RECORD_FRAME, &frame));
    return id;
}

Site *module_add_site(Module *module, uint64_t key)
{
    Site *site = g_new0(Site, 1);
    Binary *binary = module->file.binary;
    if (!binary || !binary_address_of_offset(binary, key, &site->address))
        site->address = key;
    site->routine = routine_at(module, site->address);
    site->frame = write_frame(module, site);
    site->next = site->routine->sites;
    site->routine->sites = site;
    int_map_set(&module->sites, key, (uintptr_t)site);

    if (binary && !module->resolved)
        module->resolved = resolver_add_binary(module->resolver, binary, write_module(module, NULL),
                                               module->file.modified_s);
    if (binary)
        resolver_locate(module->resolver, module->resolved, site->address, site->frame,
                        site->routine->source_quoted);
    return site;
}

Site *regions_site(const GArray *regions, uint64_t address)
{
    const Region *region = address_space_find(regions, address);
    return region && region->module->file.binary
               ? module_site(region->module, address - region->start + region->file_offset)
               : NULL;
}

// Only the binaries whose code is nearest, before and after, can hold the address.
static Id find_variable(const GArray *regions, uint64_t address, Symbol *symbol, uint64_t *bias)
{
    guint next = array_first_at_least((GArray *)regions, offsetof(Region, start), address);
    for (guint index = next - (next > 0); index <= next && index < regions->len; index++) {
        const Region *region = &g_array_index(regions, Region, index);
        Binary *binary = region->module->file.binary;
        if (binary &&
            binary_load_bias(binary, region->start, region->end - region->start, region->file_offset, bias) &&
            binary_find_variable(binary, address - *bias, symbol))
            return write_symbol(region->module, NULL, symbol);
    }
    return 0;
}

bool regions_find_variable(const GArray *regions, uint64_t address, Variable *variable)
{
    Symbol symbol = { 0 };
    uint64_t bias = 0;
    Id id = find_variable(regions, address, &symbol, &bias);
    *variable = (Variable){ id, symbol.size ? symbol.start + bias : 0, symbol.size };
    return id;
}

Id regions_variable(const GArray *regions, uint64_t address, uint64_t *offset)
{
    Symbol symbol;
    uint64_t bias;
    Id id = find_variable(regions, address, &symbol, &bias);
    if (id)
        *offset = address - bias - symbol.start;
    return id;
}

const UnwindRule *site_rule(Site *site)
{
    Module *module = site->routine->module;
    if (!site->rule_sought && module->file.binary) {
        if (!module->cfi)
            module->cfi = cfi_new(module->file.binary);
        site->rule = cfi_find_rule(module->cfi, site->address);
    }
    site->rule_sought = true;
    return site->rule;
}
