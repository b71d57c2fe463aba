#include "collect/stack_walk.h"

#include "symbols/unwind_guess.h"

typedef struct {
    const Modules *modules;
    Process *process;
    const Region *region; // of the last address, which the next one often shares
    Walk *walk;
} Walker;

static bool push(Walker *walker, Site *site)
{
    Walk *walk = walker->walk;
    if (walk->depth == STACK_DEPTH_MAX)
        return false;
    walk->sites[walk->depth] = site;
    walk->frames[walk->depth++] = site->frame;
    return true;
}

static const Region *region_at(Walker *walker, uint64_t address)
{
    const Region *region = walker->region;
    if (!region || address - region->start >= region->end - region->start)
        region = walker->region = address_space_find(walker->process->regions, address);
    return region;
}

// NULL if no code is mapped there.
static Site *user_site(Walker *walker, uint64_t address)
{
    const Region *region = region_at(walker, address);
    if (!region)
        return NULL;
    if (region->module->kind == MODULE_JIT)
        return module_site(walker->process->jit ? walker->process->jit : region->module, address);
    return module_site(region->module, address - region->start + region->file_offset);
}

static Site *site_in_context(Walker *walker, uint64_t context, uint64_t address)
{
    const Modules *modules = walker->modules;
    if (context == (uint64_t)PERF_CONTEXT_KERNEL)
        return module_site(modules_kernel_at(modules, address), address);
    if (context != (uint64_t)PERF_CONTEXT_USER)
        return module_site(modules->guest, 0);
    walker->walk->has_user_part = true;
    Site *site = user_site(walker, address);
    return site ? site : module_site(modules->unknown, 0);
}

static uint64_t context_of(const PerfRecord *record)
{
    switch (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) {
    case PERF_RECORD_MISC_KERNEL:
        return (uint64_t)PERF_CONTEXT_KERNEL;
    case PERF_RECORD_MISC_USER:
    case PERF_RECORD_MISC_CPUMODE_UNKNOWN:
        return (uint64_t)PERF_CONTEXT_USER;
    default:
        return (uint64_t)PERF_CONTEXT_GUEST;
    }
}

// The sampled address is exact, where the chain's first entry may be a little later.
static void follow_callchain(Walker *walker, const PerfRecord *record)
{
    uint64_t sampled_context = context_of(record), context = sampled_context;
    push(walker, site_in_context(walker, context, record->sample.ip));
    bool is_first = true;
    for (Cursor chain = record->sample.callchain; cursor_left(&chain);) {
        uint64_t entry = cursor_u64(&chain);
        if (entry >= (uint64_t)PERF_CONTEXT_MAX) {
            context = entry;
            is_first = true;
            continue;
        }
        if (entry && !(is_first && context == sampled_context))
            push(walker, site_in_context(walker, context, entry - !is_first));
        is_first = false;
    }
}

static const uint8_t *read_code(void *context, uint64_t address, size_t size, bool *is_executable)
{
    const Region *region = region_at(context, address);
    Binary *binary = region ? region->module->file.binary : NULL;
    *is_executable = region && !binary;
    uint64_t in_file;
    if (!binary || !binary_address_of_offset(binary, address - region->start + region->file_offset, &in_file))
        return NULL;
    return binary_code(binary, in_file, size);
}

static StepResult step(Walker *walker, Site *site, uint64_t address, const StackCopy *stack,
                       Registers *registers)
{
    if (site->routine->switches_stack)
        return STEP_FAILED;
    const UnwindRule *rule = site->rule ? site->rule : site_rule(site);
    if (rule)
        return unwind_step(rule, stack, registers);
    const Routine *routine = site->routine;
    CodeView code = {
        .function_start = address - (site->address - routine->start),
        .function_size = routine->size,
        .is_jit = routine->module->kind == MODULE_JIT,
        .read = read_code,
        .process = walker,
    };
    return unwind_guess(&code, stack, registers);
}

// On AArch64 that code is in the vDSO, and has no rule.
static bool ends_signal_handler(const Site *site)
{
    return site->rule ? site->rule->is_signal : g_str_equal(site->routine->module->path, "[vdso]");
}

// A return address that no call made: the start of a signal's trampoline, or of what ends a coroutine.
// Returns the site of that function, or NULL. `before` is the site of the byte before it.
static Site *planted_return(Walker *walker, const Site *before, Architecture architecture, uint64_t address)
{
    const Routine *routine = before->routine;
    if (!ends_signal_handler(before) && before->address + 1 < routine->start + routine->size)
        return NULL;
    if (code_may_follow_call(&(CodeView){ .read = read_code, .process = walker }, architecture, address))
        return NULL;
    Site *site = user_site(walker, address);
    return site && site->routine->size && site->address == site->routine->start ? site : NULL;
}

// A return address may be the first of the next function, so a caller goes by the byte before it.
static bool unwind(Walker *walker, const StackCopy *stack, Registers *registers, bool has_first_frame)
{
    for (bool is_known = has_first_frame;; is_known = false) {
        uint64_t address = registers->pc - !registers->interrupted;
        Site *site = user_site(walker, address);
        if (!site || (!is_known && !push(walker, site)))
            return false;
        walker->walk->has_user_part = true;
        bool is_return = !registers->interrupted;
        StepResult result = step(walker, site, address, stack, registers);
        bool is_usual = result == STEP_TO_CALLER && site->rule && !site->rule->is_signal;
        Site *planted = is_return && !is_usual
                            ? planted_return(walker, site, registers->architecture, address + 1)
                            : NULL;
        if (planted) {
            walker->walk->depth--;
            push(walker, planted);
        }
        if (planted && !registers->interrupted && !ends_signal_handler(site))
            return true;
        if (result != STEP_TO_CALLER)
            return result == STEP_AT_ROOT;
    }
}

void stack_walk(const Modules *modules, Process *process, Architecture architecture, const PerfRecord *record,
                Walk *walk)
{
    walk->depth = 0;
    walk->has_user_part = false;
    if (process->jit)
        module_update_jit_names(process->jit, record->time_ns);
    Walker walker = { modules, process, .walk = walk };
    follow_callchain(&walker, record);

    // A kernel thread has no user side, and neither has a task once it has let go of its memory.
    const PerfSample *sample = &record->sample;
    bool in_user_mode = context_of(record) == (uint64_t)PERF_CONTEXT_USER;
    Registers registers;
    walk->is_whole = true;
    if (!perf_sample_registers(sample, architecture, &registers))
        return;
    if (process->is_starting && !in_user_mode && !region_at(&walker, registers.pc))
        return;
    process->is_starting = false;
    registers.vector_granules = registers.vector_granules ?: modules->vector_granules;

    StackCopy stack = { *registers_sp(&registers), sample->stack.at, cursor_left(&sample->stack) };
    walk->is_whole =
        sample->register_abi == PERF_SAMPLE_REGS_ABI_64 && unwind(&walker, &stack, &registers, in_user_mode);
}
