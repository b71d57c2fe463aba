// Tasks as the API gives them.
#pragma once

#include "server/entry.h"

// With all that is known of it.
json_t *describe_task(const Entry *entry);

// Keeps the summaries of the tasks that have ended, for as long as their folders do not change.
typedef struct Listing Listing;

Listing *listing_new(const char *shelf);
void listing_free(Listing *listing);

// The summaries of all tasks, as the text of a JSON object.
char *listing_text(Listing *listing);
