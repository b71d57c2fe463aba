#include "collect/injection/program_stack.h"

#include "collect/perf_event.h"

#include <sys/uio.h>

StackNamer *stack_namer_new(Converter *converter)
{
    StackNamer *namer = g_new0(StackNamer, 1);
    namer->converter = converter;
    return namer;
}

Process *stack_namer_process(StackNamer *namer, uint32_t pid, uint64_t time_ns)
{
    return processes_of_sample(converter_processes(namer->converter),
                               &(PerfRecord){ .pid = pid, .tid = pid, .time_ns = time_ns });
}

// A process may have mapped code that no record has told of yet. `may_look` has /proc asked in that case.
static Id name_stack(StackNamer *namer, const PerfRecord *record, bool may_look)
{
    Process *process = processes_of_sample(converter_processes(namer->converter), record);
    if (!process)
        return 0;
    Modules *modules = converter_modules(namer->converter);
    Walk *walk = &namer->walk;
    stack_walk(modules, process, OWN_ARCHITECTURE, record, walk);
    if (!walk->is_whole && may_look) {
        process->is_stale = true;
        namer->looked_pid = record->pid;
        namer->looked_ns = record->time_ns;
        return name_stack(namer, record, false);
    }
    size_t count = 0;
    for (size_t i = 0; i < walk->depth; i++) {
        const Module *module = walk->sites[i]->routine->module;
        if (module->kind != MODULE_KERNEL && !g_str_has_prefix(module->path, "[" LIBRARY_FILE_PREFIX))
            namer->frames[count++] = walk->sites[i]->frame;
    }
    return count ? writer_stack(modules->writer, namer->frames, count, walk->is_whole) : 0;
}

Id stack_of_sample(StackNamer *namer, const PerfRecord *record)
{
    return name_stack(namer, record, false);
}

size_t read_process_memory(uint32_t tid, uint64_t address, void *bytes, size_t size)
{
    ssize_t got = process_vm_readv((pid_t)tid, &(struct iovec){ bytes, size }, 1,
                                   &(struct iovec){ (void *)address, size }, 1, 0);
    return (size_t)MAX(got, 0);
}

Id stack_of_blocked(StackNamer *namer, uint32_t pid, uint32_t tid, StackMark place, uint64_t high)
{
    // Reading the mappings holds up the process's own changes to them.
    enum { LOOK_PERIOD_NS = NS_PER_S };
    size_t size = read_process_memory(tid, place.sp, namer->copy, MIN(high - place.sp, sizeof namer->copy));
    MessageHead head = { 0 };
    message_mark(&head, place);
    PerfRecord record = {
        PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, pid, tid, .time_ns = monotonic_ns(),
        .sample = {
            .ip = place.pc,
            .register_abi = PERF_SAMPLE_REGS_ABI_64,
            .register_mask = perf_register_mask(OWN_ARCHITECTURE),
            .registers = cursor_over(head.registers, sizeof head.registers),
            .stack = cursor_over(namer->copy, size),
        },
    };
    bool may_look = pid != namer->looked_pid || record.time_ns > namer->looked_ns + LOOK_PERIOD_NS;
    return size ? name_stack(namer, &record, may_look) : 0;
}
