#include "tasks/profile/filter.h"

#include "base/parse.h"

Filter filter_of_query(const Query *query, uint32_t event)
{
    const Args *args = query->args;
    Filter filter = { query->recording, .tids = args_numbers(args, "tid"), .event = event };
    if (args_kind(args) == ARGS_OF_RECORDING)
        return filter;
    filter.pids = args_numbers(args, "pid");
    filter.cpus = args_numbers(args, "cpu");
    if (args_is(args, "collection-range", "user"))
        filter.mode = MODE_USER;
    if (args_is(args, "collection-range", "kernel"))
        filter.mode = MODE_KERNEL;
    return filter;
}

const ModuleRecord *module_of_stack(const Recording *recording, Id stack)
{
    const FrameRecord *frame = recording_frame(recording, recording_stack(recording, stack)->frame);
    return recording_module(recording, recording_symbol(recording, frame->symbol)->module);
}

static bool admits(const GArray *numbers, uint32_t number)
{
    return !numbers || number_list_contains(numbers, (int)number);
}

bool filter_takes(const Filter *filter, const SampleRecord *sample)
{
    const ThreadRecord *thread = recording_thread(filter->recording, sample->thread);
    if (sample->event != filter->event || !admits(filter->pids, thread->pid) ||
        !admits(filter->tids, thread->tid) || !admits(filter->cpus, sample->cpu))
        return false;
    return !filter->mode || (module_of_stack(filter->recording, sample->stack)->kind == MODULE_KERNEL) ==
                                (filter->mode == MODE_KERNEL);
}

static void describe_list(GString *text, const char *what, const GArray *numbers)
{
    g_autofree char *list = numbers ? number_list_to_text(numbers) : NULL;
    if (list)
        g_string_append_printf(text, ", %s %s", what, list);
}

char *filter_describe(const Filter *filter)
{
    g_autoptr(GString) text = g_string_new(NULL);
    describe_list(text, "process", filter->pids);
    describe_list(text, "thread", filter->tids);
    describe_list(text, "CPU", filter->cpus);
    if (filter->mode)
        g_string_append(text, filter->mode == MODE_USER ? ", user mode" : ", kernel mode");
    return text->len ? g_strdup(text->str + 2) : NULL;
}
