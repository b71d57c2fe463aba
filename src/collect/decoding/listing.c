#include "collect/decoding/listing.h"

enum { FUNCTION_BYTES_MAX = 512 * 1024, LINES_KEPT_MAX = 1 << 20 };

static void listing_free(void *pointer)
{
    Listing *listing = pointer;
    ARRAY_FOR_EACH(Line, line, listing->lines)
        g_free(line->decoded);
    g_array_unref(listing->lines);
    g_byte_array_unref(listing->code);
    g_free(listing);
}

const char *listings_open(Listings *listings)
{
    *listings = (Listings){ .by_symbol = g_hash_table_new_full(NULL, NULL, NULL, listing_free) };
    return decoder_open(ISA_NATIVE, 0, &listings->decoder);
}

void listings_clear(Listings *listings)
{
    g_hash_table_unref(listings->by_symbol);
}

int listing_find(const Listing *listing, uint64_t address)
{
    int index = (int)array_first_at_least(listing->lines, offsetof(Line, address), address);
    return index < (int)listing->lines->len && listing_line(listing, index)->address == address ? index : -1;
}

const Instruction *listing_instruction(const Listing *listing, int index)
{
    Line *line = listing_line(listing, index);
    uint64_t at = line->address - listing->start;
    if (!line->decoded)
        decoder_decode(listing->decoder, listing->code->data + at, listing->code->len - at, line->address,
                       line->decoded = g_new0(Instruction, 1));
    return line->decoded;
}

typedef struct {
    int line;
    uint64_t target;
} Jump;

static void add_lines(Listing *listing, GArray *jumps)
{
    Line line = { listing->start, .target = -1, .is_target = true };
    Outline outline;
    for (uint64_t at = 0;
         at < listing->code->len && decoder_outline(listing->decoder, listing->code->data + at,
                                                    listing->code->len - at, line.address, &outline);
         at += outline.length) {
        if (outline.flow == FLOW_JUMP || outline.flow == FLOW_BRANCH)
            g_array_append_vals(jumps, &(Jump){ (int)listing->lines->len, outline.target }, 1);
        g_array_append_val(listing->lines, line);
        line.address += outline.length;
        line.is_target = outline.flow != FLOW_NEXT && outline.flow != FLOW_BRANCH;
    }
}

static Listing *outline_routine(const Decoder *decoder, const Routine *routine)
{
    enum { USUAL_INSTRUCTION_BYTES = 4 };
    uint64_t size = MIN(routine->size, FUNCTION_BYTES_MAX);
    const uint8_t *code = binary_code(routine->module->file.binary, routine->start, size);
    size = code ? size : 0;
    Listing *listing = g_new(Listing, 1);
    *listing =
        (Listing){ g_array_sized_new(false, false, sizeof(Line), (guint)size / USUAL_INSTRUCTION_BYTES),
                   g_byte_array_append(g_byte_array_new(), code, (guint)size), routine->start, decoder };
    g_autoptr(GArray) jumps = g_array_new(false, false, sizeof(Jump));
    add_lines(listing, jumps);
    ARRAY_FOR_EACH(const Jump, jump, jumps) {
        int target = listing_line(listing, jump->line)->target = listing_find(listing, jump->target);
        if (target >= 0)
            listing_line(listing, target)->is_target = true;
        if (target >= 0 && target <= jump->line)
            listing_line(listing, target)->looped_from = jump->line;
    }
    return listing;
}

const Listing *listings_get(Listings *listings, const Routine *routine)
{
    Listing *listing = g_hash_table_lookup(listings->by_symbol, GUINT_TO_POINTER(routine->symbol));
    if (listing)
        return listing;
    if (listings->line_count > LINES_KEPT_MAX) {
        g_hash_table_remove_all(listings->by_symbol);
        listings->line_count = 0;
    }
    listing = outline_routine(&listings->decoder, routine);
    listings->line_count += listing->lines->len + 1;
    g_hash_table_insert(listings->by_symbol, GUINT_TO_POINTER(routine->symbol), listing);
    return listing;
}

Instruction listing_at_run_time(const Listing *listing, int index, uint64_t bias)
{
    Instruction instruction = *listing_instruction(listing, index);
    Sum *sums[] = { &instruction.value, &instruction.accesses[0].address, &instruction.accesses[1].address };
    for (size_t i = 0; i < G_N_ELEMENTS(sums); i++)
        sums[i]->constant = (int64_t)((uint64_t)sums[i]->constant + (sums[i]->is_relative ? bias : 0));
    return instruction;
}
