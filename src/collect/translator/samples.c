#include "collect/translator/samples.h"

#include "collect/decoding/sample_decoder.h"
#include "collect/perf_event.h"

static ImageThread *thread_of(const Image *image, uint32_t tid)
{
    ARRAY_FOR_EACH(ImageThread, thread, image->threads)
        if (thread->shared->tid == tid)
            return thread;
    return NULL;
}

static bool is_on_own_stack(const Image *image, uint64_t sp)
{
    ARRAY_FOR_EACH(const ImageThread, thread, image->threads)
        if (sp >= thread->shared->stack_low && sp < thread->shared->stack_high)
            return true;
    return false;
}

// A thread that has no tally has ended since, or was started by a native one.
static bool was_native(const Image *image, const ImageThread *own, uint64_t time_ns)
{
    ARRAY_FOR_EACH(const ImageThread, thread, image->threads)
        if ((!own || thread == own) && thread->shared->native_ns && thread->shared->native_ns <= time_ns)
            return true;
    return false;
}

static void find_label(const Tally *tally, uint64_t time_ns, char *text)
{
    uint64_t high = tally->change_count, oldest = high - MIN(high, LABEL_CHANGES), low = oldest;
    while (low < high) {
        uint64_t middle = low + (high - low) / 2;
        if (tally->changes[middle % LABEL_CHANGES].time_ns <= time_ns)
            low = middle + 1;
        else
            high = middle;
    }
    uint64_t label = low > oldest ? tally->changes[(low - 1) % LABEL_CHANGES].label : 0;
    if (label && label <= LABELS_MAX)
        memcpy(text, tally->labels[label - 1].text, LABEL_BYTES);
}

static void follow_loop(ImageThread *thread, const Unit *unit, uint32_t index, const PerfRecord *record)
{
    OpenLoop *loop = &thread->loop;
    uint32_t counter = unit->first_counter + index;
    uint64_t count = *(volatile uint64_t *)&thread->shared->counters[counter];
    if (!loop->block || loop->counter != counter || loop->count != count)
        *loop = (OpenLoop){ &unit_blocks(unit)[index], counter, count, monotonic_ns() };
    Registers registers;
    Register stepped = loop->block->induction.stepped;
    if (record->time_ns > loop->count_ns && stepped < REGISTER_LIMIT &&
        perf_sample_registers(&record->sample, OWN_ARCHITECTURE, &registers)) {
        loop->has_position = true;
        loop->position = register_file_of(&registers).values[stepped];
    }
}

// A sample falls on the instruction after the one that took the time. So the first of those that were added
// stands for the program's own before it, and the rest for the translator.
static bool is_programs_time(const Unit *unit, const Mark *mark, uint64_t address)
{
    if (mark->kind == MARK_COPY)
        return true;
    return address == unit->code + mark->offset &&
           (mark->kind == MARK_RESTART || (mark > unit_marks(unit) && mark[-1].offset == mark->offset));
}

static void move_to(MappedSample *sample, uint64_t pc, int stack_change, bool is_in_kernel)
{
    PerfSample *fields = &sample->record.sample;
    sample->registers[MESSAGE_PC] = pc;
    sample->registers[MESSAGE_SP] -= (uint64_t)(int64_t)stack_change;
    fields->registers = cursor_over(sample->registers, cursor_left(&fields->registers));
    if (stack_change < 0)
        cursor_take(&fields->stack, (size_t)-stack_change);
    if (!is_in_kernel)
        fields->ip = pc;
}

static TimeKind map_from_cache(const KnownUnit *known, ImageThread *thread, bool is_in_kernel,
                               MappedSample *sample)
{
    const Unit *unit = &known->unit;
    uint64_t address = sample->registers[MESSAGE_PC];
    const Mark *mark = unit_mark_at(unit, address);
    if (thread && mark->loop && mark->kind == MARK_COPY)
        follow_loop(thread, unit, mark->loop - 1U, &sample->record);
    if (!is_in_kernel && (unit->is_traced || !is_programs_time(unit, mark, address)))
        return TIME_TRANSLATOR;
    uint64_t further = mark->kind == MARK_COPY ? address - unit->code - mark->offset : 0;
    move_to(sample, unit_address(unit, mark->original) + further, mark->borrowed.stack, is_in_kernel);
    return is_in_kernel ? TIME_KERNEL : TIME_COUNTED;
}

static TimeKind classify(Image *image, bool is_from_signal, MappedSample *sample)
{
    const PerfRecord *record = &sample->record;
    bool is_in_kernel = (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;
    uint64_t pc = sample->registers[MESSAGE_PC];
    if (!image || !pc)
        return is_in_kernel ? TIME_KERNEL : TIME_NATIVE;
    ImageThread *thread = thread_of(image, record->tid);
    if (thread)
        find_label(thread->shared, record->time_ns, sample->label);
    if (is_from_signal)
        return was_native(image, thread, record->time_ns) ? TIME_NATIVE : TIME_COUNTED;
    const KnownUnit *known = image_unit_at(image, pc);
    if (known)
        return map_from_cache(known, thread, is_in_kernel, sample);
    if (is_in_kernel && pc - image->call_address < CALL_BYTES) {
        sample->record.sample.register_abi = PERF_SAMPLE_REGS_ABI_NONE;
        sample->registers[MESSAGE_PC] = 0;
        return TIME_KERNEL;
    }
    if (is_on_own_stack(image, sample->registers[MESSAGE_SP]))
        return TIME_TRANSLATOR;
    return is_in_kernel ? TIME_KERNEL : TIME_NATIVE;
}

static void give_to_translator(const Image *image, MappedSample *sample)
{
    PerfRecord *record = &sample->record;
    record->misc = (record->misc & ~PERF_RECORD_MISC_CPUMODE_MASK) | PERF_RECORD_MISC_USER;
    record->sample = (PerfSample){ .ip = image->own_address, .period = record->sample.period };
    sample->kind = TIME_TRANSLATOR;
}

void sample_map_back(const Images *images, Processes *processes, const PerfRecord *record,
                     bool is_from_signal, MappedSample *sample)
{
    *sample = (MappedSample){ *record };
    const Cursor *registers = &record->sample.registers;
    if (record->sample.register_abi == PERF_SAMPLE_REGS_ABI_64 &&
        cursor_left(registers) <= sizeof sample->registers)
        memcpy(sample->registers, registers->at, cursor_left(registers));
    Image *image = images ? g_hash_table_lookup(images->by_pid, GUINT_TO_POINTER(record->pid)) : NULL;
    sample->kind = classify(image, is_from_signal, sample);

    Process *process = processes_of_sample(processes, record);
    uint64_t pc = sample->registers[MESSAGE_PC];
    const Region *region = process ? address_space_find(process->regions, pc) : NULL;
    if (image && (sample->kind == TIME_TRANSLATOR || (region && injection_owns(region->module->path))))
        give_to_translator(image, sample);
    else if (region && region->module->file.binary)
        sample->frame = regions_site(process->regions, pc)->frame;
}
