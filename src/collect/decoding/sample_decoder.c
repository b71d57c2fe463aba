#include "collect/decoding/sample_decoder.h"

#include "collect/decoding/loop.h"
#include "collect/injection/injection.h"
#include "collect/perf_event.h"

enum {
    // Those that retire in the same cycle as the one that was waited for.
    PASSED_MAX = 5,
    // How far back an address is looked for, whose register the access has overwritten.
    HISTORY_MAX = 24,
};

struct SampleDecoder {
    Listings listings;
};

typedef struct {
    const Listing *listing;
    uint64_t bias;
    int line;               // that would have run next
    RegisterFile registers; // before it
} Stop;

SampleDecoder *sample_decoder_new(Writer *writer)
{
    SampleDecoder *decoder = g_new(SampleDecoder, 1);
    const char *problem = listings_open(&decoder->listings);
    if (!problem)
        return decoder;
    writer_note(writer, "The samples' instructions were not decoded: %s.", problem);
    sample_decoder_free(decoder);
    return NULL;
}

void sample_decoder_free(SampleDecoder *decoder)
{
    listings_clear(&decoder->listings);
    g_free(decoder);
}

RegisterFile register_file_of(const Registers *registers)
{
    // DWARF's numbers, in the order of the encoding. On AArch64 the two agree.
    static const uint8_t x86_numbers[] = { 0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15 };
    bool is_x86 = registers->architecture == ARCHITECTURE_X86_64;
    RegisterFile file = { 0 };
    for (size_t number = 0; number < (is_x86 ? sizeof x86_numbers : REGISTER_COUNT); number++) {
        file.values[number] = registers->values[is_x86 ? x86_numbers[number] : number];
        file.known |= register_set_of(number);
    }
    return file;
}

// It takes a cycle, so the time cannot be its own.
static bool is_trivial(const Instruction *instruction)
{
    return !instruction->flops && instruction->flow <= FLOW_BRANCH &&
           (instruction->flow != FLOW_NEXT || instruction->assigned != REGISTER_NONE ||
            instruction->written == register_set_of(REGISTER_FLAGS));
}

// The line of the access that ran just before the stop; -1 if there is none. At the head of a loop, the last
// turn is taken to have come before.
static int find_waited_for(const Stop *stop)
{
    int line = stop->line;
    for (int passed = 0; passed <= PASSED_MAX; passed++) {
        const Line *later = listing_line(stop->listing, line);
        if (later->is_target && !later->looped_from)
            break;
        line = later->is_target ? later->looped_from : line - 1;
        const Instruction *instruction = listing_instruction(stop->listing, line);
        if (instruction->access_count)
            return line;
        if (!is_trivial(instruction))
            break;
    }
    return -1;
}

// An Arm core may drop an access that has not finished, and so stop at it.
static int find_line(const Stop *stop)
{
    bool is_dropped =
        ISA_NATIVE == ISA_AARCH64 && listing_instruction(stop->listing, stop->line)->access_count;
    int line = find_waited_for(stop);
    return line < 0 && is_dropped ? stop->line : line;
}

// The registers before `line`: undone from the stop back, and then redone from as far back as no other way
// leads in. Nothing is known if one may lead in between the two.
static RegisterFile registers_before(const Stop *stop, int line)
{
    RegisterFile undone[HISTORY_MAX + 1] = { stop->registers };
    int first = stop->line;
    for (int back = 1; back <= HISTORY_MAX && !listing_line(stop->listing, first)->is_target; back++) {
        Instruction instruction = listing_at_run_time(stop->listing, --first, stop->bias);
        undone[back] = undone[back - 1];
        registers_rewind(&undone[back], &instruction);
    }
    if (line < first || line > stop->line)
        return (RegisterFile){ 0 };

    RegisterFile registers = undone[stop->line - first];
    while (first < line) {
        Instruction instruction = listing_at_run_time(stop->listing, first++, stop->bias);
        registers_advance(&registers, &instruction);
        const RegisterFile *sure = &undone[stop->line - first];
        for (int number = 0; number < REGISTER_LIMIT; number++)
            if (sure->known & register_set_of(number))
                registers.values[number] = sure->values[number];
        registers.known |= sure->known;
    }
    return registers;
}

// Where the address is gone, that of the next turn stands in: it is as much a sample of this access.
static void look_ahead(const Stop *stop, int line, const Access *access, DecodedAccess *decoded)
{
    Loop loop;
    if (!loop_around(stop->listing, line, &loop) || stop->line < loop.head || stop->line > loop.tail)
        return;
    decoded->chases = loop_chases(&loop, line, &access->address);
    RegisterFile registers = stop->registers;
    uint64_t addresses[3];
    for (int turn = 0; turn < 3; turn++) {
        if (turn || stop->line != line)
            loop_advance(&loop, turn ? line : stop->line, line, stop->bias, &registers);
        if (!access_address(access, &registers, &addresses[turn]))
            return;
        decoded->address = decoded->address ? decoded->address : addresses[turn];
    }
    int64_t stride = (int64_t)(addresses[1] - addresses[0]);
    if (addresses[2] - addresses[1] != (uint64_t)stride || stride == INT64_MIN)
        return;
    bool is_unrolled = (uint64_t)ABS(stride) <= loop_bytes_through(&loop, &access->address);
    decoded->stride = is_unrolled ? CLAMP(stride, -access->size, access->size) : stride;
}

bool sample_decoder_find(SampleDecoder *decoder, Process *process, const PerfRecord *record,
                         DecodedAccess *decoded)
{
    Registers registers;
    if ((record->misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_USER ||
        record->sample.register_abi != PERF_SAMPLE_REGS_ABI_64 ||
        !perf_sample_registers(&record->sample, OWN_ARCHITECTURE, &registers))
        return false;
    const Site *site = regions_site(process->regions, registers.pc);
    if (!site || injection_owns(site->routine->module->path))
        return false;
    const Listing *listing = listings_get(&decoder->listings, site->routine);
    Stop stop = { listing, registers.pc - site->address, listing_find(listing, site->address),
                  register_file_of(&registers) };
    int line = stop.line < 0 ? -1 : find_line(&stop);
    if (line < 0)
        return false;

    Instruction instruction = listing_at_run_time(listing, line, stop.bias);
    const Access *access = &instruction.accesses[0];
    *decoded = (DecodedAccess){
        .site = regions_site(process->regions, instruction.address + stop.bias),
        .bytes = access->size,
        .reads = access->reads,
        .writes = access->writes,
        .is_atomic = instruction.atomicity != ATOMIC_NONE,
    };
    RegisterFile before = registers_before(&stop, line);
    if (!access_address(access, &before, &decoded->address))
        decoded->address = 0;
    look_ahead(&stop, line, access, decoded);
    return decoded->site;
}
