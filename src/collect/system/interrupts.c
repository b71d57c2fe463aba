// On a large machine the file takes milliseconds to make, so it is read only at the start and at the end. The
// result goes into the session's details.
#include "collect/system/interrupts.h"

#include "base/files.h"
#include "base/parse.h"
#include "collect/system/kernel_text.h"
#include "collect/system/sources.h"

typedef struct {
    Source source;
    Session *session;
    char *first;
} InterruptsSource;

// The first line is "CPU0 CPU1 ...", without those that are offline.
static GArray *heading_cpus(const char *text)
{
    GArray *cpus = g_array_new(false, false, sizeof(int));
    for (const char *at = text + strspn(text, " "); strncmp(at, "CPU", 3) == 0;
         at += strspn(at, "0123456789 ")) {
        int cpu = (int)(kernel_number(at += 3) & G_MAXUINT16);
        g_array_append_val(cpus, cpu);
    }
    return cpus;
}

// A line is "IRQ: COUNT... CHIP NUMBER DEVICE", with two blanks or more before the device.
static char *device_of(const char *line)
{
    g_autofree char *text = g_strchomp(g_strndup(line, strcspn(line, "\n")));
    const char *gap = g_strrstr(text, "  ");
    return g_strdup(gap ? gap + 2 : "");
}

static bool read_counts(const char *line, uint64_t *counts, guint cpu_count)
{
    const char *colon = line ? line + strspn(line, " 0123456789") : "";
    return kernel_numbers(*colon == ':' ? colon + 1 : NULL, counts, cpu_count) == cpu_count;
}

static json_t *describe(const char *before, const char *after, const GArray *cpus)
{
    g_autofree uint64_t *earlier = g_new(uint64_t, cpus->len), *later = g_new(uint64_t, cpus->len);
    if (!read_counts(after, later, cpus->len))
        return NULL;
    if (!read_counts(before, earlier, cpus->len))
        memset(earlier, 0, cpus->len * sizeof *earlier);
    g_autoptr(GArray) served = g_array_new(false, false, sizeof(int));
    json_int_t total = 0, most = 0, busiest = 0;
    for (guint i = 0; i < cpus->len; i++) {
        uint32_t count = (uint32_t)(later[i] - earlier[i]); // the kernel's counts wrap
        total += count;
        if (count)
            g_array_append_val(served, g_array_index(cpus, int, i));
        if (count > most) {
            most = count;
            busiest = g_array_index(cpus, int, i);
        }
    }
    g_autofree char *device = device_of(after), *list = number_list_to_text(served);
    return total ? json_pack("{sI so sI ss sI sI}", "irq", (json_int_t)kernel_number(after), "device",
                             document_text(device), "count", total, "cpus", list, "busiest_cpu", busiest,
                             "busiest_count", most)
                 : NULL;
}

// Both texts list them in rising order, and then those of the CPUs themselves, which have no numbers.
json_t *interrupts_between(const char *before, const char *after)
{
    g_autoptr(GArray) cpus = heading_cpus(after), earlier_cpus = heading_cpus(before);
    json_t *list = json_array();
    if (!cpus->len || cpus->len != earlier_cpus->len ||
        memcmp(cpus->data, earlier_cpus->data, cpus->len * sizeof(int)))
        return list;
    before = kernel_next_line(before);
    while ((after = kernel_next_line(after))) {
        uint64_t irq = kernel_number(after);
        while (before && irq != ABSENT && kernel_number(before) < irq)
            before = kernel_next_line(before);
        if (irq != ABSENT)
            json_array_append_new(list, describe(kernel_number(before) == irq ? before : NULL, after, cpus));
    }
    return list;
}

static void poll_interrupts(Source *base, const Tick *tick)
{
    InterruptsSource *source = (InterruptsSource *)base;
    g_autofree char *text = tick->is_first || tick->is_last ? file_text("/proc/interrupts") : NULL;
    if (tick->is_first)
        source->first = g_steal_pointer(&text);
    else if (text && source->first)
        json_object_set_new(source->session->details, "interrupts", interrupts_between(source->first, text));
}

static void interrupts_source_free(Source *source)
{
    g_free(((InterruptsSource *)source)->first);
    g_free(source);
}

Source *interrupts_source_new(const SourceParts *parts, G_GNUC_UNUSED GError **error)
{
    InterruptsSource *source = g_new(InterruptsSource, 1);
    *source = (InterruptsSource){ { poll_interrupts, interrupts_source_free }, parts->session };
    return &source->source;
}
