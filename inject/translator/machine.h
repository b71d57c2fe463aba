// The constants and types of this machine's back end. x86_64/machine.h says what each is for.
#pragma once

#ifdef __aarch64__
#include "inject/translator/aarch64/machine.h"
#else
#include "inject/translator/x86_64/machine.h"
#endif
