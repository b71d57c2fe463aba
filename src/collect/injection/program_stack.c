#include "collect/injection/program_stack.h"

#include "collect/injection/injection.h"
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

static const Site *site_of_call(const Process *process, uint64_t return_address)
{
    return process && return_address ? regions_site(process->regions, return_address - 1) : NULL;
}

// The start of the function that the call at a site leads to; NULL if the instruction does not say.
static Site *called_from(const Site *site)
{
    Module *module = site->routine->module;
    Binary *binary = module->file.binary;
    uint64_t next = site->address + 1, target, offset;
    const uint8_t *code = binary ? binary_code(binary, next - 5, 5) : NULL;
    if (!code)
        return NULL;
    int32_t word;
    memcpy(&word, code + 1, sizeof word);
#ifdef __aarch64__
    enum { BL = 0x25, OPCODE_BITS = 6 };
    bool is_direct = (uint32_t)word >> (32 - OPCODE_BITS) == BL;
    target =
        next - 4 + (uint64_t)(int64_t)((int32_t)((uint32_t)word << OPCODE_BITS) / (1 << (OPCODE_BITS - 2)));
#else
    enum { CALL = 0xe8 };
    bool is_direct = *code == CALL;
    target = next + (uint64_t)(int64_t)word;
#endif
    Site *called =
        is_direct && binary_offset_of_address(binary, target, &offset) ? module_site(module, offset) : NULL;
    return called && called->routine->size &&
                   (called->address == called->routine->start || called->routine->is_stub)
               ? called
               : NULL;
}

static bool is_on_stack(const Walk *walk, const Routine *routine)
{
    for (size_t i = 0; i < walk->depth; i++)
        if (walk->sites[i]->routine == routine)
            return true;
    return false;
}

static bool is_stub_of(const Routine *stub, const Routine *function)
{
    Symbol from, to;
    return binary_find_symbol(stub->module->file.binary, stub->start, &from) &&
           binary_find_symbol(function->module->file.binary, function->start, &to) && to.name &&
           g_strcmp0(raw_after(from.name, to.name), "@plt") == 0;
}

// What was between the walk's site at `index` and the one inside it; NULL for nothing. `suspect` may be NULL.
static const Site *lost_callee(const Walk *walk, size_t index, const Site *suspect)
{
    const Site *called = called_from(walk->sites[index]);
    if (suspect && !is_on_stack(walk, suspect->routine) &&
        (!called || called->routine == suspect->routine ||
         (called->routine->is_stub && is_stub_of(called->routine, suspect->routine))))
        return suspect;
    return called && !called->routine->is_stub && called->routine != walk->sites[index - 1]->routine ? called
                                                                                                     : NULL;
}

static bool is_of_program(const Site *site)
{
    const Module *module = site->routine->module;
    return module->kind != MODULE_KERNEL && !injection_owns(module->path);
}

// The innermost of a library's frames decides for those of its callers that are the same library's.
void walk_drop_wrappers(Walk *walk)
{
    size_t kept = MIN(walk->depth, 1);
    const Site *callee = walk->sites[0];
    bool passes_on = false;
    for (size_t i = 1; i < walk->depth; i++) {
        Site *site = walk->sites[i];
        if (site->routine->module != callee->routine->module)
            passes_on = injection_owns(site->routine->module->path) && (passes_on || is_of_program(callee)) &&
                        !called_from(site);
        if (!passes_on) {
            walk->sites[kept] = site;
            walk->frames[kept++] = walk->frames[i];
        }
        callee = site;
    }
    walk->depth = kept;
}

// A process may have mapped code that no record has told of yet. `may_look` has /proc asked in that case.
static Id name_stack(StackNamer *namer, const PerfRecord *record, uint64_t tail_caller, bool may_look)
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
        return name_stack(namer, record, tail_caller, false);
    }
    const Site *suspect = site_of_call(process, tail_caller);
    size_t count = 0;
    for (size_t i = 0; i < walk->depth; i++) {
        if (!is_of_program(walk->sites[i]))
            continue;
        bool is_call = i && walk->sites[i - 1]->routine->module->kind != MODULE_KERNEL;
        const Site *lost = is_call ? lost_callee(walk, i, count ? NULL : suspect) : NULL;
        if (lost)
            namer->frames[count++] = lost->frame;
        namer->frames[count++] = walk->sites[i]->frame;
    }
    return count ? writer_stack(modules->writer, namer->frames, count, walk->is_whole) : 0;
}

Id stack_of_sample(StackNamer *namer, const PerfRecord *record, uint64_t tail_caller)
{
    return name_stack(namer, record, tail_caller, false);
}

Id stack_of_call(StackNamer *namer, const Process *process, uint64_t return_address)
{
    const Site *site = site_of_call(process, return_address), *lost = site ? called_from(site) : NULL;
    size_t count = 0;
    if (lost && !lost->routine->is_stub)
        namer->frames[count++] = lost->frame;
    if (site)
        namer->frames[count++] = site->frame;
    return count ? writer_stack(converter_modules(namer->converter)->writer, namer->frames, count, false) : 0;
}

Id frame_of_call(const Process *process, uint64_t return_address)
{
    const Site *site = site_of_call(process, return_address);
    return site ? site->frame : 0;
}

size_t read_process_memory(uint32_t tid, uint64_t address, void *bytes, size_t size)
{
    ssize_t got = process_vm_readv((pid_t)tid, &(struct iovec){ bytes, size }, 1,
                                   &(struct iovec){ (void *)address, size }, 1, 0);
    return (size_t)MAX(got, 0);
}

PerfRecord sample_of_blocked(uint32_t pid, uint32_t tid, StackMark place, uint64_t high, BlockedCopy *copy)
{
    size_t size = read_process_memory(tid, place.sp, copy->stack, MIN(high - place.sp, sizeof copy->stack));
    copy->head = (MessageHead){ 0 };
    message_mark(&copy->head, place);
    return (PerfRecord){
        PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, pid, tid, .time_ns = monotonic_ns(),
        .sample = {
            .ip = place.pc,
            .register_abi = PERF_SAMPLE_REGS_ABI_64,
            .register_mask = perf_register_mask(OWN_ARCHITECTURE),
            .registers = cursor_over(copy->head.registers, sizeof copy->head.registers),
            .stack = cursor_over(copy->stack, size),
        },
    };
}

Id stack_of_blocked(StackNamer *namer, uint32_t pid, uint32_t tid, StackMark place, uint64_t high)
{
    // Reading the mappings holds up the process's own changes to them.
    enum { LOOK_PERIOD_NS = NS_PER_S };
    PerfRecord record = sample_of_blocked(pid, tid, place, high, &namer->copy);
    bool may_look = pid != namer->looked_pid || record.time_ns > namer->looked_ns + LOOK_PERIOD_NS;
    return cursor_left(&record.sample.stack) ? name_stack(namer, &record, 0, may_look) : 0;
}
