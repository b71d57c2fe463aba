#include "tasks/locks/callers.h"

#include "base/text.h"
#include "report/report.h"
#include "tasks/c_library.h"

enum { PATH_LENGTH_MAX = 32 };

typedef enum { LAYER_PROGRAM, LAYER_RUNTIME, LAYER_SYSTEM } Layer;

// clang-format off
// Those of a static C library.
static const char *const system_functions[] = {
    "__*", "_IO_*", "_start", "pthread_*", "sem_*wait*", "sem_post*", "cnd_*", "mtx_*", "lll_*", "futex_*",
    "do_futex_wait*", "syscall", "start_thread", "clone", "clone3", "runtime.futex*", "[truncated]", NULL };
static const char *const runtime_modules[] = {
    "libstdc++.so*", "libc++.so*", "libstd-*.so", "libgomp.so*", "libomp.so*", "libglib-2*", "libabsl_*", NULL };
static const char *const runtime_functions[] = {
    "std::*", "<std::*", "core::*", "<core::*", "parking_lot*", "<parking_lot*", "lock_api::*", "absl::*",
    "boost::*", "gomp_*", "GOMP_*", "runtime.*", "sync.*",
    // A program's own wrappers.
    "*_lock", "*_unlock", "*::lock", "*::unlock", "*::Lock", "*::Unlock", "*_mutex_*lock*", "*_cond_*wait", NULL };
static const char *const runtime_files[] = { "*/include/c++/*", "/rustc/*", "*/library/std/*", "*/library/core/*", NULL };

static const struct {
    LockKind kind;
    const char *functions[10];
} futex_uses[] = {
    { LOCK_MUTEX, { "*lll_lock_wait*", "*mutex*lock*", "*Mutex*::lock*", "*Mutex::Lock*", "*lock_contended", "runtime.lock*" } },
    { LOCK_READ_WRITE, { "*rwlock*", "*RwLock*", "*read_contended", "*write_contended" } },
    { LOCK_CONDITION, { "*_cond_*wait*", "*Cond?ar*" } },
    { LOCK_BARRIER, { "*barrier*wait*" } },
    { LOCK_SIGNAL, { "*sem_*wait*", "*pthread_*join*", "*thread::park*", "*Parker*::park*", "*future*",
                     "*atomic_wait*", "*Once*", "runtime.note*sleep*" } },
};
// clang-format on

Callers callers_new(const Recording *recording)
{
    return (Callers){ recording, functions_new(recording, true),
                      .levels = g_array_new(false, false, sizeof(Level)) };
}

void callers_clear(Callers *callers)
{
    g_array_unref(callers->levels);
    int_map_clear(&callers->layers);
    functions_free(callers->functions);
}

static Layer find_layer(const Recording *recording, const Function *function)
{
    const char *module = function->module ? text_basename(function->module) : NULL;
    if (is_c_library(module) || text_matches_any(function->name, system_functions))
        return LAYER_SYSTEM;
    return text_matches_any(module, runtime_modules) || text_matches_any(function->name, runtime_functions) ||
                   text_matches_any(recording_text(recording, function->file), runtime_files)
               ? LAYER_RUNTIME
               : LAYER_PROGRAM;
}

static const Function *function_at(const Callers *callers, guint index)
{
    return g_array_index(callers->levels, Level, index).function;
}

static Layer layer_at(Callers *callers, guint index)
{
    const Function *function = function_at(callers, index);
    uint64_t known = int_map_get(&callers->layers, function->index);
    if (!known)
        int_map_set(&callers->layers, function->index, known = find_layer(callers->recording, function) + 1);
    return (Layer)(known - 1);
}

static void add_frame(Callers *callers, Id frame)
{
    Levels levels = functions_of_frame(callers->functions, frame);
    for (guint i = levels.count; i-- > 0;)
        g_array_append_vals(callers->levels, &levels.levels[i], 1);
}

static void load_stack(Callers *callers, Id stack)
{
    g_array_set_size(callers->levels, 0);
    for (; stack; stack = recording_stack(callers->recording, stack)->parent)
        add_frame(callers, recording_stack(callers->recording, stack)->frame);
}

// The innermost of those that are nearest to the program.
static guint find_site(Callers *callers)
{
    guint site = 0;
    for (guint i = 1; i < callers->levels->len && layer_at(callers, site) != LAYER_PROGRAM; i++)
        site = layer_at(callers, i) < layer_at(callers, site) ? i : site;
    return site;
}

Level callers_site(Callers *callers, Id stack)
{
    load_stack(callers, stack);
    return stack ? g_array_index(callers->levels, Level, find_site(callers)) : (Level){ 0 };
}

Level callers_site_of_frame(Callers *callers, Id frame)
{
    g_array_set_size(callers->levels, 0);
    add_frame(callers, frame);
    return g_array_index(callers->levels, Level, find_site(callers));
}

// What starts a thread is left out, and direct recursion is shown as one call.
char *callers_path(Callers *callers, Id stack)
{
    load_stack(callers, stack);
    guint site = find_site(callers), outermost = site, length = 0;
    for (guint i = site; i < callers->levels->len; i++)
        outermost = layer_at(callers, i) <= layer_at(callers, site) ? i : outermost;
    GString *path = g_string_new(NULL);
    for (guint i = site; stack && i <= outermost && length <= PATH_LENGTH_MAX; i++) {
        if (i > site && function_at(callers, i) == function_at(callers, i - 1))
            continue;
        g_string_prepend(path, length ? CALL_PATH_SEPARATOR : "");
        g_string_prepend(path, length++ == PATH_LENGTH_MAX ? "…" : function_at(callers, i)->name);
    }
    return g_string_free(path, false);
}

// A lock may be built on a wake-up, so the search goes on past one.
LockKind callers_futex_use(Callers *callers, Id stack)
{
    load_stack(callers, stack);
    LockKind use = LOCK_FUTEX;
    for (guint i = 0; i < callers->levels->len && layer_at(callers, i) != LAYER_PROGRAM; i++) {
        for (size_t k = 0; k < G_N_ELEMENTS(futex_uses); k++) {
            if (!text_matches_any(function_at(callers, i)->name, futex_uses[k].functions))
                continue;
            if ((use = futex_uses[k].kind) != LOCK_SIGNAL)
                return use;
        }
    }
    return use;
}
