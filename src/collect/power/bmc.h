// What the two ways of asking a BMC have in common.
#pragma once

#include "recording/plan.h"

typedef struct {
    const char *quantity; // as in machine/sensors.h
    const char *source;
    char *name;
    int socket;   // the number that the BMC gives it, which may count from 0 or from 1; -1 if it is of none
    double value; // NaN if the sensor has no reading
} BmcReading;

// An empty array of BmcReading, which owns their names.
GArray *bmc_readings_new(void);

// Adds a reading in watts, or else degrees, and tells from its name and `context` what it is of. `context` is
// one of Redfish's PhysicalContext, or NULL. The result is good until the next is added.
BmcReading *bmc_add_reading(GArray *readings, const char *source, const char *name, const char *context,
                            bool is_power, double value);

typedef struct {
    const char *problem; // a sentence without the address, the user or the password; NULL if all went well
    bool is_final;       // to try again would be in vain, or could lock the account
    bool has_more;       // this was the quick part of a reading, and the next call does the rest
} BmcOutcome;

typedef struct BmcClient BmcClient;

struct BmcClient {
    // Adds to `readings`. It gives up, with no problem, once `stop_fd` is readable.
    BmcOutcome (*read)(BmcClient *client, int stop_fd, GArray *readings);
    void (*destroy)(BmcClient *client);
};

// They copy what they need.
BmcClient *ipmi_client_new(const BmcLogin *login);
BmcClient *redfish_client_new(const BmcLogin *login);

// What `ipmitool sdr elist` and `ipmitool dcmi power reading` print. The second returns whether it has a
// power.
void ipmi_parse_sensors(const char *text, GArray *readings);
bool ipmi_parse_power(const char *text, GArray *readings);
