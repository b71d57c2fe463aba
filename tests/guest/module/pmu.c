// SPDX-License-Identifier: GPL-2.0-only
// A PMU whose events count at set rates, for exactly the time that the perf core takes them to run. Its
// argument is `core`, `raw` (a core PMU with the type PERF_TYPE_RAW), `uncore`, or `free` (it needs no
// counters, like `msr`).
//
// Its dials, each after "NAME:", with hexadecimal configs:
//
//     CONFIG:CONFIG1:CPU, CONFIG:CONFIG1, other   events a second in user mode and in the kernel; the first
//     one set counts counters                                    how many run at once; and the largest group
//     that opens, or 0 for any takes:CONFIG                                how many counters it needs, if not
//     1 refuses:CONFIG                              the errno of opening it bits those of a config that are
//     kept; and the largest config, or 0 for any generic:NUMBER                              the config of a
//     PERF_TYPE_HARDWARE event owner:CPU                                   the CPU that an uncore event is
//     moved to
//
// With the dial `ibs`, its samples have IBS's registers. With `pebs`, precise events sample marked loads, and
// must be led by an event of that dial's config.
#include "lab.h"

#include <asm/irq_regs.h>
#include <linux/kprobes.h>
#include <linux/perf_event.h>

struct lab_pmu {
    struct pmu pmu;
    bool is_core, is_ibs;
    const struct dial *counters;
    int __percpu *used;
};

struct lab_event {
    const struct dial *rate;
    int takes;
    u64 counted_ns; // on its context's clock
    u64 until_sample_ns;
};

// The kernel does not export it.
static typeof(perf_event_overflow) *overflow;

static struct lab_pmu *pmu_of(const struct perf_event *event)
{
    return container_of(event->pmu, struct lab_pmu, pmu);
}

static u64 per_second(const struct perf_event *event)
{
    const struct dial *rate = ((struct lab_event *)event->pmu_private)->rate;
    return rate ? rate->first * !event->attr.exclude_user + rate->second * !event->attr.exclude_kernel : 0;
}

static void event_read(struct perf_event *event)
{
    struct lab_event *own = event->pmu_private;
    u64 rate = per_second(event), now_ns = event->ctx->time;
    if (!(event->hw.state & PERF_HES_STOPPED))
        local64_add(mul_u64_u64_div_u64(rate, now_ns, NSEC_PER_SEC) -
                        mul_u64_u64_div_u64(rate, own->counted_ns, NSEC_PER_SEC),
                    &event->count);
    own->counted_ns = now_ns;
}

// An emulator would do nothing but take interrupts that came faster.
static u64 sample_every_ns(const struct perf_event *event)
{
    u64 ns = mul_u64_u64_div_u64(event->hw.sample_period, NSEC_PER_SEC, per_second(event) ?: 1);
    return max_t(u64, ns, 200 * NSEC_PER_USEC);
}

static enum hrtimer_restart take_sample(struct hrtimer *timer)
{
    struct perf_event *event = container_of(timer, struct perf_event, hw.hrtimer);
    struct pt_regs *registers = get_irq_regs();
    struct perf_sample_data data;
    perf_sample_data_init(&data, 0, event->hw.sample_period);
    struct lab_load load;
    struct lab_ibs ibs;
    struct perf_raw_record raw = { .frag = { .data = &ibs, .size = sizeof ibs } };
    bool is_load = (pmu_of(event)->is_ibs || event->attr.precise_ip) && lab_find_load(registers, &load);
    if (pmu_of(event)->is_ibs) {
        lab_describe_as_ibs(is_load ? &load : NULL, &ibs);
        data.raw = &raw;
        data.sample_flags |= PERF_SAMPLE_RAW;
    } else if (is_load) {
        lab_describe_as_pebs(&load, &data);
    }
    bool is_wanted = !event->attr.precise_ip || (is_load && load.cycles > event->attr.config1);
    if (is_wanted && registers &&
        !(user_mode(registers) ? event->attr.exclude_user : event->attr.exclude_kernel))
        if (overflow(event, &data, registers))
            return HRTIMER_NORESTART;
    hrtimer_forward_now(timer, sample_every_ns(event));
    return HRTIMER_RESTART;
}

static void event_start(struct perf_event *event, int flags)
{
    struct lab_event *own = event->pmu_private;
    event_read(event);
    event->hw.state = 0;
    if (is_sampling_event(event) && per_second(event))
        hrtimer_start(&event->hw.hrtimer, own->until_sample_ns ?: sample_every_ns(event),
                      HRTIMER_MODE_REL_PINNED_HARD);
}

static void event_stop(struct perf_event *event, int flags)
{
    struct lab_event *own = event->pmu_private;
    event_read(event);
    event->hw.state = PERF_HES_STOPPED;
    if (is_sampling_event(event) && hrtimer_active(&event->hw.hrtimer)) {
        own->until_sample_ns = max_t(s64, hrtimer_get_remaining(&event->hw.hrtimer), 1);
        hrtimer_try_to_cancel(&event->hw.hrtimer);
    }
}

static int takes(const struct perf_event *event)
{
    return ((struct lab_event *)event->pmu_private)->takes;
}

static int event_add(struct perf_event *event, int flags)
{
    struct lab_pmu *pmu = pmu_of(event);
    if (this_cpu_read(*pmu->used) + takes(event) > pmu->counters->first)
        return -EAGAIN;
    this_cpu_add(*pmu->used, takes(event));
    event->hw.state = PERF_HES_STOPPED;
    if (flags & PERF_EF_START)
        event_start(event, 0);
    return 0;
}

static void event_del(struct perf_event *event, int flags)
{
    event_stop(event, 0);
    this_cpu_sub(*pmu_of(event)->used, takes(event));
}

static bool needs_counter(const struct perf_event *event)
{
    return event->pmu->task_ctx_nr != perf_sw_context;
}

static bool group_opens(struct perf_event *event, int needed)
{
    struct perf_event *leader = event->group_leader, *sibling;
    if (leader != event && needs_counter(event)) {
        if (leader->pmu != event->pmu && needs_counter(leader))
            return false;
        needed += leader->pmu == event->pmu ? takes(leader) : 0;
        for_each_sibling_event(sibling, leader)
            needed += sibling->pmu == event->pmu ? takes(sibling) : 0;
    }
    return !pmu_of(event)->counters->second || needed <= pmu_of(event)->counters->second;
}

static int find_config(const struct perf_event *event, u64 *config)
{
    const struct perf_event_attr *attr = &event->attr;
    const char *name = event->pmu->name;
    if (attr->type == PERF_TYPE_HARDWARE) {
        const struct dial *generic = dial_find("%s:generic:%llu", name, attr->config & PERF_HW_EVENT_MASK);
        *config = generic ? generic->first : 0;
        return generic ? 0 : -ENOENT;
    }
    if (attr->type != event->pmu->type && !(attr->type == PERF_TYPE_RAW && pmu_of(event)->is_core))
        return -ENOENT;
    const struct dial *bits = dial_find("%s:bits", name);
    *config = bits ? attr->config & bits->first : attr->config;
    return bits && bits->second && attr->config > bits->second ? -EINVAL : 0;
}

static void event_destroy(struct perf_event *event)
{
    kfree(event->pmu_private);
}

static int event_init(struct perf_event *event)
{
    const char *name = event->pmu->name;
    u64 config, config1 = event->attr.config1;
    int error = find_config(event, &config) ?: -(int)dial_read("%s:refuses:%llx", name, config);
    if (error)
        return error;
    u64 leader = dial_read("%s:pebs", name);
    if (has_branch_stack(event) || (event->attr.precise_ip && !leader))
        return -EOPNOTSUPP;
    if (event->attr.precise_ip && config != leader && event->group_leader->attr.config != leader)
        return -ENODATA;
    if (event->pmu->task_ctx_nr == perf_invalid_context) {
        if (event->cpu < 0 || event->attach_state & PERF_ATTACH_TASK)
            return -EINVAL;
        event->cpu = dial_read("%s:owner:%d", name, event->cpu);
    }
    const struct dial *needed = dial_find("%s:takes:%llx", name, config);
    struct lab_event own = {
        .rate = dial_find("%s:%llx:%llx:%d", name, config, config1, event->cpu)
                    ?: dial_find("%s:%llx:%llx", name, config, config1) ?: dial_find("%s:other", name),
        .takes = needed ? needed->first : needs_counter(event),
    };
    if (!group_opens(event, own.takes))
        return -EINVAL;
    event->pmu_private = memcpy(lab_alloc(sizeof own), &own, sizeof own);
    event->destroy = event_destroy;

    hrtimer_init(&event->hw.hrtimer, CLOCK_MONOTONIC, HRTIMER_MODE_REL_HARD);
    event->hw.hrtimer.function = take_sample;
    // The rate is steady, so a frequency is a period.
    if (event->attr.freq) {
        event->attr.sample_period = event->hw.sample_period =
            per_second(event) / event->attr.sample_freq ?: 1;
        event->attr.freq = false;
    }
    return 0;
}

static void *find_function(const char *name)
{
    struct kprobe probe = { .symbol_name = name, .flags = KPROBE_FLAG_DISABLED };
    if (register_kprobe(&probe))
        return NULL;
    unregister_kprobe(&probe);
    return probe.addr;
}

static int plug(struct lab_device *device)
{
    struct lab_pmu *pmu = device->own = lab_alloc(sizeof *pmu);
    bool is_raw = !strcmp(device->argument, "raw");
    pmu->is_core = is_raw || !strcmp(device->argument, "core");
    pmu->is_ibs = dial_read("%s:ibs", device->name);
    pmu->counters = dial_find("%s:counters", device->name);
    pmu->used = alloc_percpu(int);
    overflow = overflow ?: find_function("perf_event_overflow");
    if (!pmu->counters || !pmu->used || !overflow)
        return -EINVAL;
    pmu->pmu = (struct pmu){
        .task_ctx_nr = !strcmp(device->argument, "free") ? perf_sw_context : perf_invalid_context,
        .capabilities = PERF_PMU_CAP_NO_EXCLUDE | (pmu->is_ibs ? 0 : PERF_PMU_CAP_NO_INTERRUPT),
        .attr_groups = device->files,
        .event_init = event_init,
        .add = event_add,
        .del = event_del,
        .start = event_start,
        .stop = event_stop,
        .read = event_read,
    };
    if (pmu->is_core) {
        pmu->pmu.task_ctx_nr = perf_hw_context;
        // Without this, only the first core PMU since boot could follow tasks.
        pmu->pmu.capabilities = PERF_PMU_CAP_HETEROGENEOUS_CPUS;
    }
    return perf_pmu_register(&pmu->pmu, device->name, is_raw ? PERF_TYPE_RAW : -1);
}

static void unplug(struct lab_device *device)
{
    perf_pmu_unregister(&((struct lab_pmu *)device->own)->pmu);
}

const struct lab_kind pmu_kind = { "pmu", plug, unplug };
