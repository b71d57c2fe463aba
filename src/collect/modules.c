#include "collect/modules.h"

#include "collect/injection/injection.h"

#include <inttypes.h>
#include <sys/prctl.h>

// A module with more forgets them. Those that matter are soon met again.
enum { SITES_MAX = 1 << 17 };

static const char jit_path[] = "[jit]";

Modules *modules_new(Writer *writer, Resolver *resolver, const Origin *origin)
{
    int sve = origin->is_live ? prctl(PR_SVE_GET_VL, 0, 0, 0, 0) : -1;
    Modules *modules = g_new(Modules, 1);
    *modules = (Modules){
        .writer = writer,
        .resolver = resolver,
        .origin = origin,
        .files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)module_free),
        .kernel = module_new(writer, resolver, MODULE_KERNEL, "[kernel]"),
        .guest = module_new(writer, resolver, MODULE_UNKNOWN, "[guest]"),
        .unknown = module_new(writer, resolver, MODULE_UNKNOWN, "[unknown]"),
        .anonymous = module_new(writer, resolver, MODULE_JIT, jit_path),
        .kernel_regions = g_array_new(false, false, sizeof(Region)),
        .kernel_parts = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)module_free),
        .vector_granules = sve < 0 ? 0 : (sve & PR_SVE_VL_LEN_MASK) / 8,
    };
    if (origin->is_live)
        modules->kernel->kernel_symbols = kernel_symbols_of_running();
    return modules;
}

void modules_free(Modules *modules)
{
    g_hash_table_unref(modules->files);
    g_hash_table_unref(modules->kernel_parts);
    g_array_unref(modules->kernel_regions);
    module_free(modules->kernel);
    module_free(modules->guest);
    module_free(modules->unknown);
    module_free(modules->anonymous);
    g_free(modules);
}

static bool is_anonymous(const char *path)
{
    static const char *const prefixes[] = { "//anon", "/dev/zero", "/anon_hugepage", "/SYSV" };
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
        if (g_str_has_prefix(path, prefixes[i]))
            return true;
    return *path != '/' && !mapped_file_is_in_sonde(path);
}

static void open_file(Module *module, const PerfMapping *mapping, uint64_t time_ns, const Lineage *lineage)
{
    module->file = module->origin->open_file(module->origin, mapping, time_ns, lineage);
    Binary *binary = module->file.binary;
    g_free(module->build_id);
    module->build_id = binary ? g_strdup(binary_build_id(binary)) : build_id_text(mapping->build_id);
    // Some runtimes generate their code into a file, or a memfd, that they map twice.
    bool is_generated = !binary && (!module->file.problem || g_str_has_prefix(module->path, "/memfd:"));
    module->kind = is_generated ? MODULE_JIT : MODULE_FILE;
    module_forget_sites(module);
}

// The processes that have it mapped still point at it, so it stays until it is swept.
static void retire(Modules *modules, const char *identity)
{
    void *key, *module;
    g_hash_table_steal_extended(modules->files, identity, &key, &module);
    g_free(key);
    g_hash_table_insert(modules->files, g_strdup_printf("%p", module), module);
}

Module *modules_of_mapping(Modules *modules, const PerfMapping *mapping, uint64_t time_ns,
                           const Lineage *lineage)
{
    g_autofree char *library = injection_module_of(mapping->path);
    if (library)
        return modules_of_mapping(modules, &(PerfMapping){ .path = library }, time_ns, lineage);
    if (is_anonymous(mapping->path))
        return modules->anonymous;
    g_autofree char *path = mapped_file_path(mapping);
    g_autofree char *build_id = build_id_text(mapping->build_id);
    g_autofree char *identity =
        g_strdup_printf("%s %" PRIx64 " %" PRIx64 " %s", build_id, mapping->inode, mapping->generation, path);

    Module *module = g_hash_table_lookup(modules->files, identity);
    if (module && module->file.binary && !elf_file_is_intact(binary_file(module->file.binary))) {
        retire(modules, identity);
        module = NULL;
    }
    bool is_new = !module;
    if (is_new) {
        module = module_new(modules->writer, modules->resolver, MODULE_FILE, path);
        module->origin = modules->origin;
        g_hash_table_insert(modules->files, g_steal_pointer(&identity), module);
    }
    // Another process may live long enough to show the file that an earlier one could not.
    if (is_new || (modules->origin->is_live && module->kind == MODULE_FILE && !module->file.binary))
        open_file(module, mapping, time_ns, lineage);
    module->used_ns = MAX(module->used_ns, time_ns);
    return module->kind == MODULE_JIT ? modules->anonymous : module;
}

Module *modules_kernel_part(Modules *modules, const char *name)
{
    Module *part = g_hash_table_lookup(modules->kernel_parts, name);
    if (!part) {
        part = module_new(modules->writer, modules->resolver, MODULE_KERNEL, name);
        g_hash_table_insert(modules->kernel_parts, part->path, part);
    }
    return part;
}

Module *modules_new_jit(Modules *modules, const Lineage *lineage)
{
    Module *module = module_new(modules->writer, modules->resolver, MODULE_JIT, jit_path);
    g_autoptr(FileView) view = modules->origin->is_live ? file_view_of_process(lineage->pids[0]) : NULL;
    module->jit_map = view ? jit_map_new(view) : NULL;
    return module;
}

void modules_sweep(Modules *modules, uint64_t time_ns)
{
    GHashTableIter files;
    g_hash_table_iter_init(&files, modules->files);
    for (Module *module; g_hash_table_iter_next(&files, NULL, (void **)&module);) {
        if (module->used_ns < time_ns)
            g_hash_table_iter_remove(&files);
        else if (module->sites.count > SITES_MAX)
            module_forget_sites(module);
    }
}
