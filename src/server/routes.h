// From a request to the function that answers it, past the guards.
#pragma once

#include "server/call.h"

HttpHandler routes_of(Service *service);
