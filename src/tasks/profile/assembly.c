// A profile by instruction, for the functions whose machine code was recorded.
#include "report/disassembly.h"
#include "tasks/profile/machine_code.h"
#include "tasks/profile/stack_tree.h"
#include "tasks/profile/tables.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { INSTRUCTION_BYTES_MAX = 15 };

typedef struct {
    const Profile *profile;
    const GPtrArray *chosen;
    Tallies selves; // by (symbol, offset)
    Tallies totals;
    IntMap frames;  // the same, to a frame there
    IntMap hosts;   // a symbol that is to be listed to its Function *
    IntMap targets; // (module, address) to the Function * that starts there
} Annotations;

static void annotations_clear(Annotations *annotations)
{
    tallies_clear(&annotations->selves);
    tallies_clear(&annotations->totals);
    int_map_clear(&annotations->frames);
    int_map_clear(&annotations->hosts);
    int_map_clear(&annotations->targets);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Annotations, annotations_clear)

static uint64_t target_key(Id module, uint64_t address)
{
    return address ^ (uint64_t)module << 48;
}

static void annotate_frame(StackStep step, void *context)
{
    Annotations *annotations = context;
    Id id = step.frame;
    if (!id)
        return;
    const Profile *profile = annotations->profile;
    const FrameRecord *frame = recording_frame(profile->recording, id);
    uint64_t key = int_map_pair(frame->symbol, (uint32_t)frame->offset);
    tallies_step(&annotations->totals, key, step.total, step.enters);
    if (step.enters && step.self > 0)
        tallies_add(&annotations->selves, key, step.self, 0);
    if (!step.enters || int_map_get(&annotations->frames, key))
        return;

    int_map_set(&annotations->frames, key, id);
    const SymbolRecord *symbol = recording_symbol(profile->recording, frame->symbol);
    Levels levels = functions_of_frame(profile->functions, id);
    if (symbol->size)
        int_map_set(&annotations->targets, target_key(symbol->module, symbol->start),
                    (uintptr_t)levels.levels->function);
    for (guint i = 0; i < levels.count; i++)
        if (is_chosen(annotations->chosen, levels.levels[i].function))
            int_map_set(&annotations->hosts, frame->symbol, (uintptr_t)levels.levels->function);
}

static const char *with_target(const Annotations *annotations, Id module, const char *text, Report *report)
{
    const char *operand = strrchr(text, ' ');
    char *end = NULL;
    uint64_t address = operand && g_str_has_prefix(operand, " 0x") ? strtoull(operand, &end, 16) : 0;
    const Function *target =
        end && !*end ? (const Function *)int_map_get(&annotations->targets, target_key(module, address))
                     : NULL;
    return target ? report_printf(report, "%s <%s>", text, target->name) : text;
}

// An instruction's line is one of the function that was asked for, though that be inlined.
static Level listed_level(const Annotations *annotations, Id frame)
{
    Levels levels = functions_of_frame(annotations->profile->functions, frame);
    for (guint i = 0; i < levels.count; i++)
        if (is_chosen(annotations->chosen, levels.levels[i].function))
            return levels.levels[i];
    return *levels.levels;
}

// A call's samples are at its last byte, so each byte of an instruction is looked up.
static void list_instruction(const Annotations *annotations, Id symbol_id,
                             const ListedInstruction *instruction, uint64_t end, Table *table)
{
    const Profile *profile = annotations->profile;
    const SymbolRecord *symbol = recording_symbol(profile->recording, symbol_id);
    const Function *host = (const Function *)int_map_get(&annotations->hosts, symbol_id);
    g_assert(host);
    double self = 0, total = 0;
    Level level = { 0 }, inlined = { 0 };
    for (uint64_t address = instruction->address; address < end; address++) {
        uint64_t key = int_map_pair(symbol_id, (uint32_t)(address - symbol->start));
        const Tally *own = tallies_find(&annotations->selves, key),
                    *all = tallies_find(&annotations->totals, key);
        self += own ? own->weight : 0;
        total += all ? all->weight : 0;
        if (!all)
            continue;
        Id frame = (Id)int_map_get(&annotations->frames, key);
        Levels levels = functions_of_frame(profile->functions, frame);
        level = listed_level(annotations, frame);
        if (levels.count > 1)
            inlined = levels.levels[levels.count - 1];
    }
    TABLE_ADD_ROW(table, profile_share(profile, self),
                  profile_share(profile, profile->recording->session->stacks ? total : NAN),
                  FUNCTION_CELLS(host),
                  cell_text(report_printf(table->report, "%" PRIx64, instruction->address)),
                  cell_text(with_target(annotations, symbol->module, instruction->text, table->report)),
                  cell_text(recording_text(profile->recording, level.file)), cell_line(level.line),
                  cell_text(recording_text(profile->recording, inlined.file)), cell_line(inlined.line));
}

static void list_piece(const Annotations *annotations, Id symbol_id, const CodePiece *piece, Table *table)
{
    const SymbolRecord *symbol = recording_symbol(annotations->profile->recording, symbol_id);
    uint64_t piece_end = piece->address + piece->bytes->len;
    // A piece may end within an instruction, whose bytes would be taken for others.
    uint64_t sure_end =
        piece_end == symbol->start + symbol->size ? piece_end : piece_end - INSTRUCTION_BYTES_MAX;
    const GArray *instructions = piece->instructions;
    for (guint i = 0; i < instructions->len; i++) {
        const ListedInstruction *instruction = &g_array_index(instructions, ListedInstruction, i);
        uint64_t end = i + 1 < instructions->len ? instruction[1].address : piece_end;
        if (instruction->address < sure_end)
            list_instruction(annotations, symbol_id, instruction,
                             MIN(end, instruction->address + INSTRUCTION_BYTES_MAX), table);
    }
}

void add_assembly_table(const Profile *profile, const GPtrArray *chosen, Report *report)
{
    static const Column columns[] = {
        SELF_SHARE_COLUMN,
        TOTAL_SHARE_COLUMN,
        FUNCTION_COLUMNS(true, true),
        { "address", "Address", UNIT_TEXT, .key = true },
        { "text", "Instruction", UNIT_CODE },
        { "file", "File", UNIT_PATH },
        { "line", "Line", UNIT_ID },
        { "inlined_file", "Inlined file", UNIT_PATH, .detail = true },
        { "inlined_line", "Inlined line", UNIT_ID, .detail = true },
        { 0 },
    };
    Table *table = report_add_table(report, "assembly", "Assembly", VIEW_LISTING, columns);
    table->meaning =
        "A slow instruction's samples fall on the one after it. A large function has only its hot spots.";
    table->text_rows = chosen ? G_MAXUINT : 0;

    g_auto(Annotations) annotations = { profile, chosen, tallies_new(), tallies_new() };
    stack_tree_walk(profile, annotate_frame, &annotations);
    g_autoptr(GArray) symbols = g_array_new(false, false, sizeof(Id));
    g_autoptr(GArray) pieces = machine_code_gather(profile->recording, &annotations.hosts, chosen, symbols);
    if (chosen && !pieces->len && !profile->recording->is_redacted)
        report_add_note(report,
                        "There is no assembly: the recording has only the hottest machine code, and the same "
                        "build of the binary is not at its path.");
    g_autoptr(GError) error = NULL;
    if (pieces->len &&
        !disassemble(document_string(profile->recording->session->machine, "architecture"), pieces, &error))
        report_add_note(report, "There is no assembly: %s.", error->message);
    for (guint i = 0; !error && i < pieces->len; i++)
        list_piece(&annotations, g_array_index(symbols, Id, i), &g_array_index(pieces, CodePiece, i), table);
}
