// Gets what the options leave out of a BMC's login, and keeps the password from all other programs.
#pragma once

#include "recording/plan.h"
#include "tasks/args.h"

// Takes the password out of the environment, whether or not `login` is NULL, so call it before a workload is
// forked. At a terminal it asks for the rest.
bool bmc_login_complete(BmcLogin *login, const Args *args, GError **error);
