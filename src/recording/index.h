// Keeps up the maps behind recording_place_of(), recording_function_of() and recording_source_text().
#pragma once

#include "recording/recording.h"

void recording_index_new_records(Recording *recording);
