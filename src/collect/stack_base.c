#include "collect/stack_base.h"

enum {
    SLOTS = 256,           // threads that share one forget each other's frames
    DEEP_BYTES = 24 << 10, // a thread is not followed until its stack is this deep
    WITNESSES_MIN = 30,    // whole stacks in a row that must have had a frame
};

typedef struct {
    uint64_t sp;
    Id frame;
    uint32_t witnesses;
} BaseFrame;

typedef struct {
    uint32_t tid;
    uint32_t cut_in_a_row;
    GArray *frames; // of BaseFrame: the last whole stack, from its root
} Base;

struct StackBases {
    Base slots[SLOTS];
    uint64_t completed;
};

StackBases *stack_bases_new(void)
{
    return g_new0(StackBases, 1);
}

void stack_bases_finish(StackBases *bases, Writer *writer)
{
    if (bases->completed)
        writer_note(writer,
                    "Cut stacks that count as whole: %" G_GUINT64_FORMAT
                    ". Their outermost callers are inferred "
                    "from the thread's previous %d stacks, which all had them.",
                    bases->completed, WITNESSES_MIN);
    for (Base *base = bases->slots; base < bases->slots + SLOTS; base++)
        g_clear_pointer(&base->frames, g_array_unref);
    g_free(bases);
}

static void learn(Base *base, const Walk *walk, const Id *frames)
{
    guint kept = base->frames->len;
    g_array_set_size(base->frames, (guint)walk->depth);
    for (guint level = 0; level < walk->depth; level++) {
        BaseFrame *known = &g_array_index(base->frames, BaseFrame, level);
        BaseFrame now = { walk->sps[walk->depth - 1 - level], frames[walk->depth - 1 - level], 1 };
        if (level >= kept || known->sp != now.sp || known->frame != now.frame)
            kept = 0;
        now.witnesses += kept ? known->witnesses : 0;
        *known = now;
    }
    base->cut_in_a_row = 0;
}

// The longer a thread goes without a whole stack, the less its last ones say.
static bool extend(Base *base, Walk *walk, Id *frames)
{
    if (++base->cut_in_a_row > WITNESSES_MIN)
        return false;
    const BaseFrame *known = (const BaseFrame *)base->frames->data;
    for (guint level = 0; level < base->frames->len && known[level].witnesses >= WITNESSES_MIN; level++) {
        if (known[level].sp != walk->sps[walk->depth - 1] || known[level].frame != frames[walk->depth - 1])
            continue;
        if (walk->depth + level > STACK_DEPTH_MAX)
            return false;
        while (level-- > 0)
            frames[walk->depth++] = known[level].frame;
        return true;
    }
    return false;
}

void stack_bases_complete(StackBases *bases, uint32_t tid, Walk *walk, Id *frames)
{
    Base *base = &bases->slots[tid % SLOTS];
    bool is_followed = base->frames && base->tid == tid;
    if (!walk->is_whole) {
        walk->is_whole = is_followed && walk->sps[walk->depth - 1] && extend(base, walk, frames);
        bases->completed += walk->is_whole;
        return;
    }
    if (!is_followed && walk->copied_bytes >= DEEP_BYTES) {
        g_clear_pointer(&base->frames, g_array_unref);
        *base = (Base){ tid, .frames = g_array_new(false, false, sizeof(BaseFrame)) };
        is_followed = true;
    }
    if (is_followed)
        learn(base, walk, frames);
}
