// The files in sysfs that tell of frequency, idle states, power and temperature.
#pragma once

#include "machine/topology.h"

// What a sensor measures, which is also the name of its series. A total of a power is in joules.
#define CPU_FREQUENCY "cpu_frequency"
#define UNCORE_FREQUENCY "uncore_frequency"
#define IDLE_TIME "idle_time" // the sensor's name is the state's
#define THROTTLINGS "throttlings"
#define SOCKET_POWER "socket_power"
#define SOCKET_POWER_LIMIT "socket_power_limit"
#define DRAM_POWER "dram_power"       // of one socket
#define ALL_SOCKETS_POWER "cpu_power" // as a BMC gives these two
#define ALL_DRAM_POWER "memory_power"
#define SERVER_POWER "server_power"
#define OTHER_POWER "other_power"
#define CORE_TEMPERATURE "core_temperature"
#define SOCKET_TEMPERATURE "socket_temperature"
#define SOCKET_TEMPERATURE_LIMIT "socket_temperature_limit"
#define INLET_TEMPERATURE "inlet_temperature"
#define OUTLET_TEMPERATURE "outlet_temperature"
#define OTHER_TEMPERATURE "other_temperature"

// How one is read, as reports name it.
#define FROM_CPPC "CPPC"
#define FROM_CPUFREQ "cpufreq"
#define FROM_CHAIN "timed chain"
#define FROM_POWERCAP "RAPL (powercap)"
#define FROM_HWMON "hwmon"
#define FROM_THERMAL_ZONE "thermal zone"
#define FROM_DCMI "DCMI"
#define FROM_IPMI "IPMI"
#define FROM_REDFISH "Redfish"
#define FROM_OLDER_REDFISH "Redfish (older schema)"

typedef enum {
    SENSOR_STATE,
    SENSOR_TOTAL,
    SENSOR_FEEDBACK, // "ref:N del:M": the state is what M grew by, over what N did
} SensorKind;

typedef struct {
    const char *quantity;
    const char *source;
    char *name; // or NULL
    char *path;
    int cpu; // the one that it is of, or the first of its core or socket; -1 if it is of none
    SensorKind kind;
    double scale;   // to base units
    uint64_t range; // at which a total starts again from 0; 0 if it never does
} Sensor;

typedef struct {
    const Machine *machine;
    const Topology *topology;
    const GArray *cpus;     // of int: those whose own sensors are wanted
    GArray *found;          // of Sensor: only those that this user can read
    bool has_closed_energy; // RAPL is there, and kept from this user
} SensorSearch;

// An empty array of Sensor, which owns their texts.
GArray *sensors_new(void);

// Each returns whether every CPU has one.
bool sensors_find_cppc(SensorSearch *search);
bool sensors_find_cpufreq(SensorSearch *search);
// All that are not of a CPU's frequency.
void sensors_find_others(SensorSearch *search);

// The first CPU of the socket that is at this place, counted from 0, in the order of their numbers; or -1.
int socket_cpu_at(const Topology *topology, guint rank);

// How cpufreq governs these CPUs (of int): an array with an object for each that has a governor. That has
// `cpu`, `governor` and `pinned_low` and, where known, `driver`, `preference`, `max_hz`, `limit_hz` and
// `boost`.
json_t *frequency_policies(const Machine *machine, const GArray *cpus);
