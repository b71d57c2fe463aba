// The series of a sensor's states.
#pragma once

#include "machine/sensors.h"
#include "recording/writer.h"

// The arguments are as in a Sensor.
static inline SeriesName sensor_series(const char *quantity, const char *name, const char *source, int cpu)
{
    return (SeriesName){ quantity,   name,
                         source,     .has_cpu = cpu >= 0,
                         .cpu = cpu, .kind = strstr(quantity, "_power") ? SERIES_AMOUNT : SERIES_LEVEL };
}
