// SPDX-License-Identifier: GPL-2.0-only
// /proc/lab takes whole lines, with tabs between their words:
//
//     set DIAL FIRST SECOND
//     forget                             unsets every dial
//     plug KIND NAME ARGUMENT FILE...    a FILE is [FOLDER/]NAME=TEXT, or a bare name that shows the dial
//     NAME:FILE unplug NAME
#include "lab.h"

#include <linux/device.h>
#include <linux/proc_fs.h>

enum { MOST_FOLDERS = 4, MOST_FILES = 64 };

struct lab_file {
    struct device_attribute attribute;
    const char *device;
    const char *text;
};

static LIST_HEAD(devices);
static DEFINE_MUTEX(turn);

static ssize_t show_file(struct device *unused, struct device_attribute *attribute, char *page)
{
    const struct lab_file *file = container_of(attribute, struct lab_file, attribute);
    if (file->text)
        return sysfs_emit(page, "%s\n", file->text);
    const struct dial *dial = dial_find("%s:%s", file->device, attribute->attr.name);
    return dial ? sysfs_emit(page, "%lld\n", dial_read("%s", dial->name)) : -ENODATA;
}

static int add_file(struct lab_device *device, char *word)
{
    char *name = strsep(&word, "=");
    const char *folder = strchr(name, '/') ? strsep(&name, "/") : "";
    struct lab_file *file = lab_alloc(sizeof *file);
    *file = (struct lab_file){ { { .name = name, .mode = 0444 }, show_file }, device->name, word };

    const struct attribute_group **group = device->files;
    while (*group && strcmp((*group)->name ?: "", folder))
        group++;
    if (group == device->files + MOST_FOLDERS)
        return -E2BIG;
    if (!*group) {
        struct attribute_group *added = lab_alloc(sizeof *added);
        added->name = *folder ? folder : NULL;
        added->attrs = lab_alloc((MOST_FILES + 1) * sizeof *added->attrs);
        *group = added;
    }
    for (int i = 0; i < MOST_FILES; i++) {
        if (!(*group)->attrs[i]) {
            (*group)->attrs[i] = &file->attribute.attr;
            return 0;
        }
    }
    return -E2BIG;
}

static char *next_word(char **line)
{
    return strsep(line, "\t") ?: "";
}

static const struct lab_kind *find_kind(const char *name)
{
    static const struct lab_kind *const kinds[] = {
        &pmu_kind,      &hwmon_kind, &thermal_kind, &cpufreq_kind, &hsmp_kind, &spe_kind,
#ifdef CONFIG_POWERCAP
        &powercap_kind,
#endif
    };
    for (int i = 0; i < ARRAY_SIZE(kinds); i++)
        if (!strcmp(kinds[i]->name, name))
            return kinds[i];
    return NULL;
}

static int plug(char *line)
{
    struct lab_device *device = lab_alloc(sizeof *device);
    device->kind = find_kind(next_word(&line));
    device->name = next_word(&line);
    device->argument = next_word(&line);
    device->files = lab_alloc((MOST_FOLDERS + 1) * sizeof *device->files);
    int error = device->kind ? 0 : -ENODEV;
    while (line && !error)
        error = add_file(device, next_word(&line));
    error = error ?: device->kind->plug(device);
    if (!error)
        list_add(&device->link, &devices);
    return error;
}

struct lab_device *lab_find_device(const char *name)
{
    struct lab_device *device;
    list_for_each_entry(device, &devices, link)
        if (!strcmp(device->name, name))
            return device;
    return NULL;
}

static int unplug(const char *name)
{
    struct lab_device *device = lab_find_device(name);
    if (!device)
        return -ENODEV;
    device->kind->unplug(device);
    list_del(&device->link);
    return 0;
}

static int set(char *line)
{
    const char *name = next_word(&line);
    u64 first, second;
    if (kstrtou64(next_word(&line), 0, &first) || kstrtou64(next_word(&line), 0, &second))
        return -EINVAL;
    dial_set(name, first, second);
    return 0;
}

static int obey(char *line)
{
    const char *verb = next_word(&line);
    if (!strcmp(verb, "forget")) {
        dials_forget();
        return 0;
    }
    if (!line)
        return -EINVAL;
    if (!strcmp(verb, "plug"))
        return plug(lab_copy(line));
    if (!strcmp(verb, "unplug"))
        return unplug(line);
    return strcmp(verb, "set") ? -EINVAL : set(line);
}

static ssize_t write_lines(struct file *unused, const char __user *given, size_t size, loff_t *offset)
{
    char *text = memdup_user_nul(given, size);
    if (IS_ERR(text))
        return PTR_ERR(text);
    int error = 0;
    mutex_lock(&turn);
    for (char *rest = text; rest && *rest && !error;)
        error = obey(strsep(&rest, "\n"));
    mutex_unlock(&turn);
    kfree(text);
    return error ?: size;
}

static int __init start(void)
{
    static const struct proc_ops operations = { .proc_write = write_lines };
    return proc_create("lab", 0200, NULL, &operations) ? 0 : -ENOMEM;
}

module_init(start);
MODULE_DESCRIPTION("PMUs and sensors with known readings, for Sonde's tests");
MODULE_LICENSE("GPL v2");
