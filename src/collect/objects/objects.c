#include "collect/objects/objects.h"

#include "collect/objects/blocks.h"

// What a function may use below its stack pointer.
enum { RED_ZONE_BYTES = 128 };

struct Objects {
    Writer *writer;
    bool is_live;
    Heap *heap;
    Blocks *blocks; // NULL without `heap`
    IntMap callers; // (pid, frame) to the object for the lesser blocks of that call
};

Objects *objects_new(const Modules *modules)
{
    Heap *heap = modules->heap;
    Objects *objects = g_new(Objects, 1);
    *objects = (Objects){ modules->writer, modules->origin->is_live, heap,
                          heap ? blocks_new(heap_table(heap), modules->writer) : NULL };
    return objects;
}

void objects_free(Objects *objects)
{
    g_clear_pointer(&objects->blocks, blocks_free);
    int_map_clear(&objects->callers);
    g_free(objects);
}

void objects_advance(Objects *objects, uint64_t time_ns)
{
    if (objects->blocks)
        blocks_advance(objects->blocks, time_ns);
}

static Id write_block(Objects *objects, const Process *process, const Block *block)
{
    ObjectRecord object = { process->pid, OBJECT_HEAP,
                            .made = block->event ? heap_stack_of(objects->heap, block->event) : 0 };
    if (block->end - block->start >= HUGE_BLOCK_BYTES) {
        object.start = block->start;
        object.size = block->end - block->start;
    }
    const Site *call =
        object.made || !block->caller ? NULL : regions_site(process->regions, block->caller - 1);
    uint64_t key = int_map_pair(process->pid, call ? call->frame : 0);
    bool is_by_call = !object.made && !object.size;
    Id id = is_by_call ? (Id)int_map_get(&objects->callers, key) : 0;
    if (id)
        return id;
    if (call)
        object.made = writer_stack(objects->writer, &call->frame, 1, false);
    id = writer_intern(objects->writer, RECORD_OBJECT, &object);
    if (is_by_call)
        int_map_set(&objects->callers, key, id);
    return id;
}

static FoundObject write_found(Objects *objects, ObjectRecord object, const uint64_t bounds[2])
{
    return (FoundObject){ writer_intern(objects->writer, RECORD_OBJECT, &object),
                          MAX(bounds[0], object.start), MIN(bounds[1], object.start + object.size) };
}

static bool is_anonymous(const char *path)
{
    return !*path || g_str_has_prefix(path, "//anon");
}

// A thread's stack is a mapping like any other, until its stack pointer is seen there.
static bool is_stack(Region *region, const DataUse *use)
{
    static const char stack_path[] = "[stack]";
    bool holds_pointer = use->stack_pointer - region->start < region->end - region->start;
    if (holds_pointer && is_anonymous(region->path) && use->address + RED_ZONE_BYTES >= use->stack_pointer &&
        region->end - region->start <= 256 * MIB)
        region->path = stack_path;
    return g_str_equal(region->path, stack_path);
}

FoundObject objects_find(Objects *objects, const DataUse *use)
{
    Process *process = use->process;
    uint64_t bounds[] = { 0, UINT64_MAX };
    objects_advance(objects, use->time_ns);
    Block *block = objects->blocks ? blocks_find(objects->blocks, process->pid, use->address, bounds) : NULL;
    if (block) {
        block->object = block->object ? block->object : write_block(objects, process, block);
        return (FoundObject){ block->object, block->start, block->end };
    }

    ObjectRecord object = { process->pid, OBJECT_VARIABLE };
    Variable variable;
    if (regions_find_variable(process->regions, use->address, &variable)) {
        object.variable = variable.symbol;
        object.start = variable.start;
        object.size = variable.size;
        FoundObject found = write_found(objects, object, bounds);
        return variable.size ? found : (FoundObject){ found.object, use->address, use->address + 1 };
    }

    Region *region = process_data_at(process, objects->is_live ? use->tid : 0, use->address);
    if (!region)
        return (FoundObject){ 0, use->address & ~(4 * KIB - 1), (use->address | (4 * KIB - 1)) + 1 };
    object = (ObjectRecord){ process->pid, is_stack(region, use) ? OBJECT_STACK : OBJECT_MAPPING,
                             .start = region->start, .size = region->end - region->start };
    if (object.kind == OBJECT_MAPPING && !is_anonymous(region->path))
        object.name = writer_text(objects->writer, region->path);
    return write_found(objects, object, bounds);
}
