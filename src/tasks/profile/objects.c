#include "tasks/profile/objects.h"

#include "base/demangle.h"
#include "base/text.h"
#include "tasks/c_library.h"

// clang-format off
static const char *const library_modules[] = {
    "libstdc++.so*", "libc++.so*", "libgfortran.so*", "libglib-2*", "libgomp.so*", NULL };
static const char *const library_files[] = { "*/include/c++/*", "/rustc/*", "*/library/alloc/*", NULL };
// A program's own wrappers too.
static const char *const library_functions[] = {
    "std::*", "__gnu_cxx::*", "operator new*", "alloc::*", "<alloc::*", "__rust_*", "__rdl_*", "Eigen::*",
    "*alloc", "*alloc.*", "*Alloc", "*alloc_*", "*alloc0", "*strdup", "*strndup", "*memalign", NULL };
// clang-format on

static bool only_allocates(const Recording *recording, const Function *function)
{
    return !function->module || is_c_library(function->module) ||
           text_matches_any(text_basename(function->module), library_modules) ||
           text_matches_any(function->name, library_functions) ||
           text_matches_any(recording_text(recording, function->file), library_files);
}

// Where the stack ends before the program's own code, its outermost function says the most.
Level object_origin(const Recording *recording, Functions *functions, Id object)
{
    Level origin = { 0 };
    for (Id stack = recording_object(recording, object)->made; recording_stack(recording, stack)->frame;
         stack = recording_stack(recording, stack)->parent) {
        Levels levels = functions_of_frame(functions, recording_stack(recording, stack)->frame);
        for (guint i = levels.count; i-- > 0;)
            if (!only_allocates(recording, (origin = levels.levels[i]).function))
                return origin;
    }
    return origin;
}

static char *name_block(const Recording *recording, Level origin)
{
    if (!origin.function)
        return g_strdup("heap, reused blocks");
    const char *file = recording_text(recording, origin.file);
    return file && origin.line ? g_strdup_printf("heap at %s:%u", text_basename(file), origin.line)
                               : g_strdup_printf("heap from %s", origin.function->name);
}

static char *name_variable(const Recording *recording, const SymbolRecord *symbol)
{
    const char *name = recording_text(recording, symbol->name);
    const char *path = recording_text(recording, recording_module(recording, symbol->module)->path);
    return name ? demangle_name(name)
                : g_strdup_printf("data of %s", path ? text_basename(path) : "a module");
}

char *object_name(const Recording *recording, Functions *functions, Id id)
{
    const ObjectRecord *object = recording_object(recording, id);
    const char *path = recording_text(recording, object->name);
    if (!object_kind_name(recording, id))
        return g_strdup("[unknown]");
    if (object->kind == OBJECT_VARIABLE)
        return name_variable(recording, recording_symbol(recording, object->variable));
    if (object->kind == OBJECT_HEAP)
        return name_block(recording, object_origin(recording, functions, id));
    return g_strdup(object->kind == OBJECT_STACK ? "[stack]" : path ? path : "[anonymous]");
}

const char *object_kind_name(const Recording *recording, Id object)
{
    static const char *const names[] = {
        [OBJECT_VARIABLE] = "static",
        [OBJECT_HEAP] = "heap",
        [OBJECT_STACK] = "stack",
        [OBJECT_MAPPING] = "mapping",
    };
    uint32_t kind = recording_object(recording, object)->kind;
    return object && kind < G_N_ELEMENTS(names) ? names[kind] : NULL;
}
