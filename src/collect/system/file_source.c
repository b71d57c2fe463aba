#include "collect/system/file_source.h"

#include "collect/system/kernel_file.h"

typedef struct {
    KernelFile file;
    bool is_missing;
} KnownFile;

typedef struct {
    SubjectSeries subject;
    char instance[];
} NamedSubject;

Id subject_define(const SubjectSeries *subject, Writer *writer, int figure)
{
    g_autofree char *text = family_series_name(subject->family, figure);
    SeriesName name = subject->name;
    name.name = text;
    name.kind = family_figure(subject->family, figure)->kind;
    name.scale = family_figure(subject->family, figure)->scale;
    return writer_series(writer, name);
}

void subject_record(SubjectSeries *subject, const Tick *tick, int first, const uint64_t *values, int count)
{
    for (int i = 0; i < count; i++) {
        RunningTotal *total = &subject->figures[first + i];
        if (values[i] == ABSENT)
            continue;
        if (!total->series)
            total->series = subject_define(subject, tick->writer, first + i);
        if (family_figure(subject->family, first + i)->kind == SERIES_TOTAL)
            tick_add_total(tick, total, values[i]);
        else
            tick_add(tick, total->series, (int64_t)values[i]);
    }
}

static void known_file_free(void *known)
{
    kernel_file_close(&((KnownFile *)known)->file);
    g_free(known);
}

void *file_source_new(size_t size, const SourceParts *parts, void (*poll)(Source *, const Tick *))
{
    FileSource *source = g_malloc0(size);
    *source = (FileSource){ { poll, file_source_free },
                            parts,
                            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, known_file_free),
                            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                            g_string_new(NULL) };
    return source;
}

void file_source_free(Source *base)
{
    FileSource *source = (FileSource *)base;
    g_hash_table_unref(source->files);
    g_hash_table_unref(source->subjects);
    g_string_free(source->buffer, true);
    g_free(source);
}

const char *file_source_read(FileSource *source, const char *format, ...)
{
    char path[PATH_MAX];
    va_list values;
    va_start(values, format);
    g_vsnprintf(path, sizeof path, format, values);
    va_end(values);

    KnownFile *known = g_hash_table_lookup(source->files, path);
    bool is_new = !known;
    if (is_new)
        g_hash_table_insert(source->files, g_strdup(path), known = g_new0(KnownFile, 1));
    const char *text =
        known->is_missing ? NULL : kernel_file_read(&known->file, true, source->buffer, "%s", path);
    known->is_missing |= is_new && !text;
    return text;
}

const char *file_source_need(FileSource *source, const char *what, const char *path)
{
    bool is_new = !g_hash_table_contains(source->files, path);
    const char *text = file_source_read(source, "%s", path);
    if (!text && is_new)
        writer_note(source->parts->writer, "No figures for %s: cannot read %s (%s).", what, path,
                    g_strerror(errno));
    return text;
}

SubjectSeries *file_source_subject(FileSource *source, Family family, const char *instance,
                                   const char *origin)
{
    char key[NAME_MAX] = { (char)('A' + family) };
    size_t length = g_strlcpy(key + 1, instance ? instance : "", sizeof key - 1);
    NamedSubject *named = g_hash_table_lookup(source->subjects, key);
    if (!named) {
        named = g_malloc0(sizeof *named + length + 1);
        g_strlcpy(named->instance, key + 1, length + 1);
        named->subject =
            (SubjectSeries){ family, { .instance = instance ? named->instance : NULL, .source = origin } };
        g_hash_table_insert(source->subjects, g_strdup(key), named);
    }
    return &named->subject;
}

bool file_source_record_stalls(FileSource *source, const Tick *tick, Family family, const char *folder,
                               const char *suffix)
{
    static const char *const resources[] = { "cpu", "memory", "io" };
    uint64_t stalls[PRESSURE_FIGURES];
    for (size_t i = 0; i < G_N_ELEMENTS(resources); i++) {
        const char *text = file_source_read(source, "%s/%s%s", folder, resources[i], suffix);
        stalls[2 * i] = kernel_stall_ns(text, "some");
        stalls[2 * i + 1] = kernel_stall_ns(text, "full");
    }
    // For a whole machine it has no meaning, and the kernel gives 0.
    if (family == FAMILY_PRESSURE)
        stalls[PRESSURE_CPU_FULL] = ABSENT;
    subject_record(file_source_subject(source, family, NULL, "PSI"), tick, 0, stalls, PRESSURE_FIGURES);
    return stalls[PRESSURE_CPU_SOME] != ABSENT;
}
