// Checks a profile's samples against the CPU time that the kernel counted, and explains the difference.
#pragma once

#include "tasks/profile/profile.h"

extern const char unsampled_kernel[], unsampled_short_tasks[], unsampled_lost[], unsampled_other[];

// Sets `seconds_per_weight`, `unsampled` and `weight`.
void unsampled_account(Profile *profile);

// The target's CPU time in the profile's part of the recording; NaN if that is not known well enough.
double counted_cpu_s(const Profile *profile);

// The CPU time that the samples were to cover; NaN if that is not known.
double unsampled_due_s(const Profile *profile);
