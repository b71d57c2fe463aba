// The facts and notes that say what a profile measured, and how far to trust it.
#pragma once

#include "tasks/profile/profile.h"

void add_profile_facts(const Profile *profile, Report *report);
// Only those of them that say how far to trust it.
void add_sample_facts(const Profile *profile, Report *report);
void add_profile_notes(const Profile *profile, Report *report);
