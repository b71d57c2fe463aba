// SPDX-License-Identifier: GPL-2.0-only
#include "lab.h"

#include <linux/hashtable.h>
#include <linux/stringhash.h>
#include <linux/timekeeping.h>

// Writers take turns in control.c. Readers take no lock, as some run in interrupts.
static DEFINE_HASHTABLE(dials, 10);

static struct dial *look_up(const char *name)
{
    struct hlist_head *bucket = &dials[hash_min(full_name_hash(NULL, name, strlen(name)), HASH_BITS(dials))];
    for (struct hlist_node *node = READ_ONCE(bucket->first); node; node = node->next)
        if (!strcmp(hlist_entry(node, struct dial, link)->name, name))
            return hlist_entry(node, struct dial, link);
    return NULL;
}

void dial_set(const char *name, u64 first, u64 second)
{
    struct dial *dial = look_up(name);
    if (!dial) {
        dial = lab_alloc(sizeof *dial + strlen(name) + 1);
        strcpy(dial->name, name);
        hash_add_rcu(dials, &dial->link, full_name_hash(NULL, name, strlen(name)));
    }
    dial->first = first;
    dial->second = second;
    dial->set_ns = ktime_get_ns();
}

void dials_forget(void)
{
    struct dial *dial;
    int bucket;
    hash_for_each(dials, bucket, dial, link)
        dial->first = dial->second = dial->set_ns = 0;
}

static __printf(1, 0) const struct dial *find(const char *format, va_list arguments)
{
    char name[128];
    vsnprintf(name, sizeof name, format, arguments);
    const struct dial *dial = look_up(name);
    return dial && dial->set_ns ? dial : NULL;
}

const struct dial *dial_find(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const struct dial *dial = find(format, arguments);
    va_end(arguments);
    return dial;
}

u64 dial_read(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const struct dial *dial = find(format, arguments);
    va_end(arguments);
    return dial ? dial->first + mul_u64_u64_div_u64(dial->second, ktime_get_ns() - dial->set_ns, NSEC_PER_SEC)
                : 0;
}
