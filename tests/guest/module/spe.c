// SPDX-License-Identifier: GPL-2.0-only
// Arm SPE: a timer writes the records of marked loads into the AUX area, and hands them over when the real
// driver would: at a watermark, at the area's end, and when the event stops.
//
// Its dials, each after "NAME:": `burst`, the records at each tick; `context`, whether they may name the
// thread.
#include "lab.h"

#include <asm/irq_regs.h>
#include <asm/timex.h>
#include <linux/perf_event.h>
#include <linux/vmalloc.h>

enum { RECORD_BYTES = 64, TICK_NS = 1000000 };
enum { TIMESTAMPS = 1, PHYSICAL_ADDRESSES = 2, LOADS_BIT = 33, UNFILTERABLE_EVENTS = 0x700 };

struct spe_cpu {
    struct perf_output_handle handle;
    struct perf_event *event;
    struct hrtimer timer;
    unsigned long written, room;
    u64 until_tick_ns;
};

struct spe_area {
    u8 *bytes;
    unsigned long size;
};

static DEFINE_PER_CPU(struct spe_cpu, cpus);

static void *setup_area(struct perf_event *event, void **pages, int count, bool snapshot)
{
    struct page **list = lab_alloc(count * sizeof *list);
    struct spe_area *area = lab_alloc(sizeof *area);
    for (int i = 0; i < count; i++)
        list[i] = virt_to_page(pages[i]);
    *area = (struct spe_area){ vmap(list, count, VM_MAP, PAGE_KERNEL), count * PAGE_SIZE };
    kfree(list);
    return count >= 2 && area->bytes ? area : NULL;
}

static void free_area(void *area)
{
    vunmap(((struct spe_area *)area)->bytes);
}

static bool begin_output(struct spe_cpu *cpu)
{
    struct perf_output_handle *handle = &cpu->handle;
    struct spe_area *area = perf_aux_output_begin(handle, cpu->event);
    if (!area)
        return false;
    cpu->written = 0;
    cpu->room = min(handle->size, area->size - handle->head % area->size);
    if (handle->wakeup > handle->head)
        cpu->room = min(cpu->room, round_up(handle->wakeup, PAGE_SIZE) - handle->head);
    if (cpu->room >= RECORD_BYTES)
        return true;
    perf_aux_output_flag(handle, PERF_AUX_FLAG_TRUNCATED);
    perf_aux_output_end(handle, 0);
    return false;
}

static u8 *put(u8 *at, u8 header, u64 payload)
{
    size_t size = 1 << (header >> 4 & 3);
    *at = header;
    return (u8 *)memcpy(at + 1, &payload, size) + size;
}

// False if a filter drops it.
static bool make_record(const struct perf_event *event, const struct lab_load *load, u8 *record)
{
    const struct perf_event_attr *attr = &event->attr;
    // Retired; and an access and a miss of L1 and of the last level.
    u64 events = 0x31e | (load->is_other_socket ? 0x400 : 0);
    if (!(attr->config >> LOADS_BIT & 1) || (events & attr->config1) != attr->config1 ||
        load->cycles < attr->config2)
        return false;
    u8 *at = put(memset(record, 0, RECORD_BYTES), 0xb0, load->instruction | BIT_ULL(63));
    if (event->pmu_private && dial_read("%s:context", event->pmu->name))
        at = put(at, 0x65, current->pid);
    at = put(put(put(put(at, 0x49, 0), 0x52, events), 0x98, load->cycles), 0xb2, load->address);
    if (attr->config & PHYSICAL_ADDRESSES)
        put(at, 0xb3, load->physical | BIT_ULL(63));
    if (attr->config & TIMESTAMPS)
        put(record + RECORD_BYTES - 9, 0x71, get_cycles());
    else
        record[RECORD_BYTES - 1] = 1;
    return true;
}

static enum hrtimer_restart tick(struct hrtimer *timer)
{
    struct spe_cpu *cpu = container_of(timer, struct spe_cpu, timer);
    struct lab_load load;
    u8 record[RECORD_BYTES];
    bool samples = !cpu->event->attr.exclude_user && lab_find_load(get_irq_regs(), &load) &&
                   make_record(cpu->event, &load, record);
    for (u64 left = samples ? dial_read("%s:burst", cpu->event->pmu->name) : 0; left; left--) {
        struct spe_area *area = perf_get_aux(&cpu->handle);
        memcpy(area->bytes + cpu->handle.head % area->size + cpu->written, record, RECORD_BYTES);
        cpu->written += RECORD_BYTES;
        if (cpu->room - cpu->written >= RECORD_BYTES)
            continue;
        perf_aux_output_end(&cpu->handle, cpu->written);
        if (!begin_output(cpu)) {
            cpu->event->hw.state = PERF_HES_STOPPED;
            return HRTIMER_NORESTART;
        }
    }
    hrtimer_forward_now(timer, TICK_NS);
    return HRTIMER_RESTART;
}

static void event_start(struct perf_event *event, int flags)
{
    struct spe_cpu *cpu = this_cpu_ptr(&cpus);
    cpu->event = event;
    event->hw.state = begin_output(cpu) ? 0 : PERF_HES_STOPPED;
    if (event->hw.state)
        return;
    hrtimer_init(&cpu->timer, CLOCK_MONOTONIC, HRTIMER_MODE_REL_HARD);
    cpu->timer.function = tick;
    hrtimer_start(&cpu->timer, cpu->until_tick_ns ?: TICK_NS, HRTIMER_MODE_REL_PINNED_HARD);
}

static void event_stop(struct perf_event *event, int flags)
{
    struct spe_cpu *cpu = this_cpu_ptr(&cpus);
    if (event->hw.state & PERF_HES_STOPPED)
        return;
    event->hw.state = PERF_HES_STOPPED;
    cpu->until_tick_ns = max_t(s64, hrtimer_get_remaining(&cpu->timer), 1);
    hrtimer_try_to_cancel(&cpu->timer);
    perf_aux_output_end(&cpu->handle, cpu->written);
}

static int event_add(struct perf_event *event, int flags)
{
    event->hw.state = PERF_HES_STOPPED;
    if (flags & PERF_EF_START)
        event_start(event, 0);
    return flags & PERF_EF_START && event->hw.state ? -EINVAL : 0;
}

static void event_read(struct perf_event *event)
{
}

static int event_init(struct perf_event *event)
{
    const struct perf_event_attr *attr = &event->attr;
    if (attr->type != event->pmu->type)
        return -ENOENT;
    if (attr->config1 & UNFILTERABLE_EVENTS || attr->exclude_idle)
        return -EOPNOTSUPP;
    if (attr->freq)
        return -EINVAL;
    // Only the privileged get the context.
    event->pmu_private = (void *)(unsigned long)perfmon_capable();
    return attr->config & PHYSICAL_ADDRESSES && !event->pmu_private ? -EACCES : 0;
}

static int plug(struct lab_device *device)
{
    struct pmu *pmu = device->own = lab_alloc(sizeof *pmu);
    *pmu = (struct pmu){
        .task_ctx_nr = perf_sw_context,
        .capabilities = PERF_PMU_CAP_EXCLUSIVE | PERF_PMU_CAP_ITRACE,
        .attr_groups = device->files,
        .event_init = event_init,
        .add = event_add,
        .del = event_stop,
        .start = event_start,
        .stop = event_stop,
        .read = event_read,
        .setup_aux = setup_area,
        .free_aux = free_area,
    };
    return perf_pmu_register(pmu, device->name, -1);
}

static void unplug(struct lab_device *device)
{
    perf_pmu_unregister(device->own);
}

const struct lab_kind spe_kind = { "spe", plug, unplug };
