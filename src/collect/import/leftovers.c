#include "collect/import/leftovers.h"

#include "base/text.h"

#include <sys/utsname.h>

enum { NAMED_IN_NOTE = 3 };

// perf's clock counts from the boot, as the monotonic one does, but is not kept in step with it.
#define CLOCK_SLACK_NS (2 * NS_PER_S)
#define CLOCK_DRIFT_DIVISOR 1000

static bool is_this_host(const PerfHeader *header)
{
    return g_strcmp0(header->host, g_get_host_name()) == 0;
}

static bool is_this_release(const PerfHeader *header)
{
    struct utsname system;
    return is_this_host(header) && uname(&system) == 0 && g_strcmp0(header->kernel, system.release) == 0;
}

static bool running_kernel_has(Cursor build_id)
{
    g_autofree char *notes = NULL;
    size_t size;
    return g_file_get_contents("/sys/kernel/notes", &notes, &size, NULL) &&
           memmem(notes, size, build_id.at, cursor_left(&build_id));
}

void leftovers_meet_kernel(Leftovers *leftovers, Cursor build_id)
{
    leftovers->has_met_kernel = true;
    leftovers->is_this_kernel = cursor_left(&build_id) >= sizeof(uint64_t)
                                    ? running_kernel_has(build_id)
                                    : is_this_release(&leftovers->file->header);
}

char *leftovers_cached_path(Cursor build_id, const char *name)
{
    g_autofree char *id = build_id_text(build_id);
    return g_strdup_printf("%s/.debug/.build-id/%.2s/%s/%s", g_get_home_dir(), id, id + MIN(strlen(id), 2),
                           name);
}

// A copy of a perf.data has a later date than its run, but a record's time is a bound too: no earlier boot of
// this machine began later than the present one.
static int64_t latest_date_us(const Leftovers *leftovers, uint64_t time_ns)
{
    if (!time_ns)
        return leftovers->file->written_us;
    int64_t boot_us = g_get_real_time() - g_get_monotonic_time();
    uint64_t since_boot_us =
        time_ns / NS_PER_US + (time_ns / CLOCK_DRIFT_DIVISOR + CLOCK_SLACK_NS) / NS_PER_US;
    return MIN(leftovers->file->written_us, boot_us + (int64_t)since_boot_us);
}

static MappedFile open_vdso(const Leftovers *leftovers, const PerfMapping *mapping)
{
    g_autofree char *build_id = build_id_text(mapping->build_id);
    MappedFile own = mapped_file_own_vdso(mapping);
    if (own.binary && (*build_id ? g_str_equal(binary_build_id(own.binary), build_id)
                                 : leftovers->is_this_kernel || is_this_release(&leftovers->file->header)))
        return own;
    binary_unref(own.binary);
    return (MappedFile){ .problem = "it is another kernel's" };
}

static MappedFile open_in_place(const Leftovers *leftovers, const PerfMapping *mapping, uint64_t time_ns)
{
    // A file that was cut short names no host, and then an inode must do.
    const PerfHeader *header = &leftovers->file->header;
    if (!cursor_left(&mapping->build_id) && !is_this_host(header) && (header->host || !mapping->inode))
        return (MappedFile){ .problem = "it has no build ID to be known by" };
    g_autofree char *path = mapped_file_path(mapping);
    return mapped_file_open_at(mapping, path, latest_date_us(leftovers, time_ns));
}

static MappedFile open_file(const Origin *origin, const PerfMapping *mapping, uint64_t time_ns,
                            G_GNUC_UNUSED const Lineage *lineage)
{
    bool is_vdso = g_str_equal(mapping->path, "[vdso]");
    MappedFile found =
        is_vdso ? open_vdso(origin->context, mapping) : open_in_place(origin->context, mapping, time_ns);
    if (found.binary || !cursor_left(&mapping->build_id))
        return found;
    g_autofree char *place = leftovers_cached_path(mapping->build_id, is_vdso ? "vdso" : "elf");
    MappedFile cached = mapped_file_open_at(mapping, place, 0);
    return cached.binary ? cached : found;
}

static void miss_file(const Origin *origin, G_GNUC_UNUSED Writer *writer, const char *path,
                      const char *problem)
{
    Leftovers *leftovers = origin->context;
    if (!leftovers->missed->len)
        leftovers->first_problem = problem;
    if (!g_ptr_array_find_with_equal_func(leftovers->missed, path, g_str_equal, NULL))
        g_ptr_array_add(leftovers->missed, g_strdup(path));
}

Leftovers *leftovers_new(const PerfFile *file)
{
    Leftovers *leftovers = g_new(Leftovers, 1);
    *leftovers = (Leftovers){
        .origin = { .open_file = open_file, .miss_file = miss_file, .context = leftovers },
        .file = file,
        .missed = g_ptr_array_new_with_free_func(g_free),
    };
    return leftovers;
}

void leftovers_free(Leftovers *leftovers)
{
    g_ptr_array_unref(leftovers->missed);
    g_free(leftovers);
}

void leftovers_note_missed(const Leftovers *leftovers, Writer *writer)
{
    const GPtrArray *missed = leftovers->missed;
    if (!missed->len)
        return;
    g_autoptr(GString) text = g_string_new(NULL);
    if (missed->len == 1) {
        g_string_printf(text, "%s has no names or unwind tables here: %s", (char *)missed->pdata[0],
                        leftovers->first_problem);
    } else {
        g_string_printf(
            text,
            "%u files have no names or unwind tables here, as none on this machine is proven to be the same",
            missed->len);
        for (guint i = 0; i < MIN(missed->len, NAMED_IN_NOTE); i++)
            g_string_append_printf(text, "%s %s", i ? "," : ":", text_basename(missed->pdata[i]));
        g_string_append(text, missed->len > NAMED_IN_NOTE ? " and others" : "");
    }
    writer_note(writer,
                "%s. Report where it was recorded, or unpack what 'perf archive' makes there into ~/.debug.",
                text->str);
}
