#include "collect/origin.h"

static MappedFile open_file(G_GNUC_UNUSED const Origin *origin, const PerfMapping *mapping, uint64_t time_ns,
                            const Lineage *lineage)
{
    return mapped_file_open(mapping, time_ns, lineage);
}

static void miss_file(G_GNUC_UNUSED const Origin *origin, Writer *writer, const char *path,
                      const char *problem)
{
    writer_note(writer, "%s has no names or unwind tables here: %s.", path, problem);
}

const Origin live_origin = { .is_live = true, .open_file = open_file, .miss_file = miss_file };
