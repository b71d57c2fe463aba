#include "collect/accesses/hardware.h"

#include "collect/accesses/levels.h"

enum { AUX_FLAG_COLLISION = 8 };

HardwareSamples hardware_samples_new(const AccessPlan *plan, Writer *writer, bool lends_stacks)
{
    return (HardwareSamples){
        plan,
        writer,
        access_plan_find(plan, ACCESSES_SPE) ? occupants_new() : NULL,
        .lends =
            lends_stacks && (access_plan_find(plan, ACCESSES_SPE) || access_plan_find(plan, ACCESSES_IBS)),
    };
}

void hardware_samples_clear(HardwareSamples *hardware)
{
    g_clear_pointer(&hardware->occupants, occupants_free);
    lender_clear(&hardware->lender);
}

void hardware_samples_update(HardwareSamples *hardware, const PerfRecord *record)
{
    if (!hardware->occupants)
        return;
    occupants_update(hardware->occupants, record);
    if (record->type != PERF_RECORD_AUX)
        return;
    if (record->aux_flags & PERF_AUX_FLAG_TRUNCATED && !hardware->overflows++)
        writer_note(
            hardware->writer,
            "SPE's buffer filled up, and sampling paused until it was read. Each such gap counts as one "
            "lost sample, though it hides many: choose a longer period.");
    if (record->aux_flags & AUX_FLAG_COLLISION)
        writer_note(hardware->writer, "SPE dropped samples that fell due while an earlier one was under way, "
                                      "which favours code with quick accesses: choose a longer period.");
}

static bool is_kept(const HardwareSamples *hardware, const PerfSample *sample)
{
    return !hardware->plan->drops_hits || access_flags_are_traffic(sample->access.flags);
}

bool hardware_samples_complete(HardwareSamples *hardware, AccessSource source, PerfRecord *record)
{
    PerfSample *sample = &record->sample;
    if (source == ACCESSES_SPE) {
        if (!is_kept(hardware, sample))
            return false;
        bool is_named = occupants_name(hardware->occupants, record);
        hardware->nameless += !is_named;
        return is_named;
    }
    if (source == ACCESSES_IBS && cursor_left(&sample->raw))
        return ibs_read_access(sample->raw, &sample->access) && is_kept(hardware, sample);
    if (source == ACCESSES_IBS || source == ACCESSES_PEBS)
        return data_source_read_access(sample->data_source, &sample->access) && is_kept(hardware, sample);
    // Only a page fault's address is that of the access.
    if (source != ACCESSES_FAULTS)
        sample->access = (PerfAccess){ 0 };
    return true;
}
