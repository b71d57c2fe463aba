// The options that say which BMC to ask. None takes a password, and no message repeats what was given, in
// case it is one.
#pragma once

#include "recording/plan.h"
#include "tasks/args.h"

extern const ParamGroup bmc_params;

// If a BMC is wanted, gives the plan a login with what the options say. The rest is asked for later.
bool bmc_plan(const Args *args, Plan *plan, GError **error);

// "local", "HOST[:PORT]" for IPMI, or "https://HOST[:PORT]" for Redfish.
bool bmc_login_set_address(BmcLogin *login, const char *address, GError **error);
bool bmc_login_set_user(BmcLogin *login, const char *user, GError **error);
