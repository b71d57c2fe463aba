// Folded stacks: a line for each, as in "main;solve;multiply 120".
#include "base/text.h"
#include "report/render.h"
#include "report/stacks.h"

// Periods that differ by less than this part differ only by rounding.
#define ROUNDING 1e-9

// In periods of the event: its count, or else nanoseconds.
static double weight_of(const StackFrame *frame)
{
    return isnan(frame->events) ? frame->seconds * NS_PER_S : frame->events;
}

// The period of all samples, or 1 if they differ.
static double common_period(const GArray *frames)
{
    double common = 0;
    ARRAY_FOR_EACH(const StackFrame, frame, frames) {
        double period = frame->samples > 0 ? weight_of(frame) / frame->samples : common;
        if (common > 0 && fabs(period - common) > ROUNDING * common)
            return 1;
        common = period;
    }
    return common > 0 ? common : 1;
}

void render_folded(const Report *report, FILE *out)
{
    g_autoptr(GArray) frames = stacks_of(report);
    double period = common_period(frames);
    g_autoptr(GString) line = g_string_new(NULL);
    // Where each frame ends in the line, after a 0 for the callers of the roots.
    g_autofree size_t *ends = g_new0(size_t, frames->len + 1);
    for (guint i = 0; i < frames->len; i++) {
        const StackFrame *frame = &g_array_index(frames, StackFrame, i);
        g_autofree char *name = g_strdelimit(text_printable(frame->function), ";", ':');
        g_string_append(g_string_truncate(line, ends[frame->parent]), frame->parent ? ";" : "");
        ends[i + 1] = g_string_append(line, name)->len;
        double value = rint(weight_of(frame) / period);
        if (value > 0)
            fprintf(out, "%s %.0f\n", line->str, value);
    }
}
