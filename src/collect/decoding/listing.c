#include "collect/decoding/listing.h"

enum { FUNCTION_BYTES_MAX = 512 * 1024, LINES_KEPT_MAX = 1 << 18 };

static void listing_free(void *listing)
{
    g_array_unref(((Listing *)listing)->lines);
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
    int index = (int)array_first_at_least(listing->lines, offsetof(Line, is.address), address);
    return index < (int)listing->lines->len && listing_line(listing, index)->is.address == address ? index
                                                                                                   : -1;
}

int listing_target(const Listing *listing, int index)
{
    const Instruction *instruction = &listing_line(listing, index)->is;
    bool jumps = instruction->flow == FLOW_JUMP || instruction->flow == FLOW_BRANCH;
    return jumps ? listing_find(listing, instruction->target) : -1;
}

static Listing *decode(const Decoder *decoder, const Routine *routine)
{
    Listing *listing = g_new(Listing, 1);
    *listing = (Listing){ g_array_new(false, false, sizeof(Line)) };
    uint64_t size = MIN(routine->size, FUNCTION_BYTES_MAX);
    const uint8_t *code = binary_code(routine->module->file.binary, routine->start, size);
    Line line = { .is_target = true };
    for (uint64_t at = 0;
         code && decoder_decode(decoder, code + at, size - at, routine->start + at, &line.is);
         at += line.is.length) {
        g_array_append_val(listing->lines, line);
        line.is_target = line.is.flow != FLOW_NEXT && line.is.flow != FLOW_BRANCH;
    }
    for (int index = 0; index < (int)listing->lines->len; index++) {
        int target = listing_target(listing, index);
        if (target >= 0)
            listing_line(listing, target)->is_target = true;
        if (target >= 0 && target <= index)
            listing_line(listing, target)->looped_from = index;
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
    listing = decode(&listings->decoder, routine);
    listings->line_count += listing->lines->len + 1;
    g_hash_table_insert(listings->by_symbol, GUINT_TO_POINTER(routine->symbol), listing);
    return listing;
}

Instruction line_at_run_time(const Line *line, uint64_t bias)
{
    Instruction instruction = line->is;
    Sum *sums[] = { &instruction.value, &instruction.accesses[0].address, &instruction.accesses[1].address };
    for (size_t i = 0; i < G_N_ELEMENTS(sums); i++)
        sums[i]->constant = (int64_t)((uint64_t)sums[i]->constant + (sums[i]->is_relative ? bias : 0));
    return instruction;
}
