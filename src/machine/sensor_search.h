// What the files that look for sensors share.
#pragma once

#include "base/files.h"
#include "machine/sensors.h"

#define CPUS_FOLDER "%s/sys/devices/system/cpu"
#define KILO 1e3
#define MILLI 1e-3
#define MICRO 1e-6

char *sysfs_cpu_folder(const Machine *machine, int cpu, const char *name);
// 0 if it cannot be read.
uint64_t sysfs_number(const char *folder, const char *file);
// The number that follows `prefix` in `text`, which may be NULL; or -1.
int sysfs_number_after(const char *text, const char *prefix);

// False with errno if this user may not read the file. It copies the name, and reads nothing, as that may
// block.
bool sensor_add(SensorSearch *search, Sensor sensor, const char *folder, const char *file);

// Those of hwmon, and thermal zones.
void sensors_find_chips(SensorSearch *search);
