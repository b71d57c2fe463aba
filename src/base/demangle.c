#include "base/demangle.h"

#include "base/common.h"

#include <libiberty/demangle.h>
#include <pthread.h>
#include <setjmp.h>

// Longer names, and those that would grow longer or take longer, stay mangled.
#define MANGLED_MAX (64 * KIB)
#define DEMANGLED_MAX MIB
#define CPU_TIME_MAX_NS (50 * NS_PER_MS)

// libiberty's use of the stack grows with a name's length, and its time can double with each reference back
// to a part of the name. Past these bounds, a name gets a thread with a large stack that can be stopped.
enum { PLAIN_LENGTH_MAX = 1000, PLAIN_REFERENCES_MAX = 20, STACK_BYTES_PER_CHARACTER = 1024 };

typedef int (*Demangler)(const char *mangled, int options, demangle_callbackref output, void *data);

typedef struct {
    Demangler demangler;
    const char *mangled;
    int options;
    char *text; // allocated beforehand, so that the work can be dropped at any point
    size_t length;
    size_t capacity;
    bool succeeded;
    bool overflowed;
    jmp_buf give_up;
} Job;

static void append_output(const char *piece, size_t length, void *data)
{
    Job *job = data;
    if (length > job->capacity - job->length) {
        job->overflowed = true;
        longjmp(job->give_up, 1);
    }
    if (length)
        memcpy(job->text + job->length, piece, length);
    job->length += length;
}

static void run_job(Job *job)
{
    if (setjmp(job->give_up) == 0)
        job->succeeded = job->demangler(job->mangled, job->options, append_output, job);
}

static void *run_stoppable_job(void *job)
{
    // The C++ demangler neither allocates nor locks.
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL); // NOLINT(cert-pos47-c,concurrency-*)
    run_job(job);
    pthread_setcanceltype(PTHREAD_CANCEL_DEFERRED, NULL);
    return NULL;
}

static bool has_used_its_time(pthread_t thread)
{
    clockid_t clock;
    struct timespec used;
    return pthread_getcpuclockid(thread, &clock) == 0 && clock_gettime(clock, &used) == 0 &&
           (used.tv_sec > 0 || (uint64_t)used.tv_nsec > CPU_TIME_MAX_NS);
}

static void run_job_on_own_thread(Job *job)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 4 * MIB + strlen(job->mangled) * STACK_BYTES_PER_CHARACTER);
    pthread_t thread;
    bool running = pthread_create(&thread, &attributes, run_stoppable_job, job) == 0;
    pthread_attr_destroy(&attributes);
    while (running) {
        uint64_t until_ns = (uint64_t)g_get_real_time() * NS_PER_US + CPU_TIME_MAX_NS / 2;
        struct timespec until = { (time_t)(until_ns / NS_PER_S), (long)(until_ns % NS_PER_S) };
        running = pthread_timedjoin_np(thread, NULL, &until) == ETIMEDOUT;
        if (running && has_used_its_time(thread))
            pthread_cancel(thread);
    }
}

// References look like "S_", "S1A_" and "T0_".
static bool is_plain(const char *mangled)
{
    size_t references = 0;
    for (const char *at = mangled; (at = strpbrk(at, "ST")); at++) {
        size_t digits = 0;
        while (digits < 3 && (g_ascii_isdigit(at[1 + digits]) || g_ascii_isupper(at[1 + digits])))
            digits++;
        references += at[1 + digits] == '_' || digits == 3;
    }
    return references <= PLAIN_REFERENCES_MAX && strlen(mangled) <= PLAIN_LENGTH_MAX;
}

static char *run_demangler(Demangler demangler, const char *mangled, int options)
{
    // The Rust demangler limits its own depth, and its time is bounded by its output.
    bool plain = demangler == rust_demangle_callback || is_plain(mangled);
    const size_t capacities[] = { 16 * KIB, DEMANGLED_MAX };
    for (size_t i = 0; i < G_N_ELEMENTS(capacities); i++) {
        g_autofree char *text = g_malloc(capacities[i]);
        Job job = { demangler, mangled, plain ? options : options | DMGL_NO_RECURSE_LIMIT, text,
                    .capacity = capacities[i] };
        if (plain)
            run_job(&job);
        else
            run_job_on_own_thread(&job);
        if (!job.overflowed)
            return job.succeeded && job.length ? g_strndup(text, job.length) : NULL;
    }
    return NULL;
}

// Both of Rust's schemes. The older one looks like C++, so it is tried first.
static char *demangle_rust(const char *name)
{
    return *name == '_' && (name[1] == 'R' || strstr(name, "17h"))
               ? run_demangler(rust_demangle_callback, name, 0)
               : NULL;
}

// gfortran's "__MODULE_MOD_NAME" and flang's "_QMMODULEPNAME", where both names are in lower case.
static char *demangle_fortran(const char *name)
{
    const char *separator = g_str_has_prefix(name, "_QM") ? "P" : "_MOD_";
    if (*separator != 'P' && !g_str_has_prefix(name, "__"))
        return NULL;
    const char *module = name + (*separator == 'P' ? 3 : 2);
    const char *end = strstr(module, separator);
    if (!end || !g_ascii_islower(*module) || !end[strlen(separator)])
        return NULL;
    for (const char *at = module; at < end; at++)
        if (g_ascii_isupper(*at))
            return NULL;
    return g_strdup_printf("%.*s::%s", (int)(end - module), module, end + strlen(separator));
}

static char *demangle_cxx(const char *name, int options)
{
    if (!g_str_has_prefix(name, "_Z"))
        return NULL;
    size_t length = strcspn(name, ".");
    g_autofree char *mangled = g_strndup(name, length);
    g_autofree char *text = run_demangler(cplus_demangle_v3_callback, mangled, options);
    return text ? g_strconcat(text, name + length, NULL) : NULL;
}

static char *demangle(const char *linkage_name, int cxx_options)
{
    size_t length = strcspn(linkage_name, "@");
    if (*linkage_name != '_' || length > MANGLED_MAX)
        return g_strdup(linkage_name);
    g_autofree char *name = g_strndup(linkage_name, length);
    g_autofree char *text = demangle_rust(name);
    if (!text)
        text = demangle_cxx(name, cxx_options);
    if (!text)
        text = demangle_fortran(name);
    return g_strconcat(text ? text : name, linkage_name + length, NULL);
}

char *demangle_name(const char *linkage_name)
{
    return demangle(linkage_name, DMGL_ANSI);
}

char *demangle_signature(const char *linkage_name)
{
    return demangle(linkage_name, DMGL_ANSI | DMGL_PARAMS | DMGL_RET_DROP);
}
