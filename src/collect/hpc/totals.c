#include "collect/hpc/totals.h"

G_STATIC_ASSERT((int)PAIR_GOT == WAY_GOT);

static void write_messages(Roster *roster, KnownTally known, Written growth, uint64_t time_ns)
{
    TallyKey key = known.key;
    if (key.what == WHAT_PAIR) {
        writer_add(roster->writer, RECORD_PAIR,
                   &(PairRecord){ time_ns, roster_rank_of(roster, known.lane)->record.pid, key.other,
                                  MIN(key.member, WAY_GOT), growth.count, growth.bytes });
        return;
    }
    const KnownTally *sender = roster_tally(roster, key.site);
    if (sender && sender->activity)
        writer_add(roster->writer, RECORD_MESSAGE_SIZE,
                   &(MessageSizeRecord){ time_ns, sender->activity, MIN(key.member, 64), growth.count,
                                         growth.bytes });
}

// A call that hangs must show, so the time of what is under way counts too.
void totals_write(Roster *roster, GArray *written, bool is_kept, uint64_t time_ns)
{
    g_autoptr(GArray) stays = g_array_new(false, false, sizeof(Stay));
    for (guint lane = 0; lane < roster->lanes->len; lane++) {
        Stay stay = roster_stay(roster, lane);
        g_array_append_val(stays, stay);
    }
    g_array_set_size(written, roster->tallies->len);
    for (guint number = 1; number < written->len; number++) {
        KnownTally known = g_array_index(roster->tallies, KnownTally, number);
        if (!known.is_met || known.lane >= stays->len)
            continue;
        const Tally *tally = &roster->table->tallies[number];
        const Stay *stay = &g_array_index(stays, Stay, known.lane);
        Written *before = &g_array_index(written, Written, number);
        bool is_current = stay->tally == number;
        Written growth = {
            take_growth(&before->count, tally->count),
            take_growth(&before->bytes, tally->bytes),
            take_growth(&before->ticks,
                        is_current ? stay->ticks_before + stay->ended - stay->began : tally->ticks),
            is_current && stay->goes_on,
        };
        if (!is_kept ||
            !(growth.count || growth.bytes || growth.ticks || growth.is_under_way != before->is_under_way))
            continue;
        before->is_under_way = growth.is_under_way;
        if (known.activity)
            writer_add(roster->writer, RECORD_ACTIVITY_USE,
                       &(ActivityUseRecord){ time_ns, known.activity, growth.count, growth.bytes,
                                             tick_clock_length_ns(&roster->clock, growth.ticks),
                                             growth.is_under_way });
        else
            write_messages(roster, known, growth, time_ns);
    }
}
