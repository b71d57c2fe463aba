// Has each image trace its accesses now and then, and feeds them to the cache model.
#pragma once

#include "collect/cache_model/cache_model.h"
#include "collect/translator/images.h"

typedef struct Bursts Bursts;

// The arguments must outlive it. If it is sparing, a burst comes when the program has spent a while in code
// that none has met, and otherwise so seldom as to take a fortieth of the time.
Bursts *bursts_new(Images *images, CacheModel *model, bool is_sparing);
void bursts_free(Bursts *bursts);

typedef enum { BURST_NONE, BURST_WAITING, BURST_FLOWING } BurstState;

// Takes a little of what the image's threads have traced, and starts or ends its burst when that is due.
BurstState bursts_advance(Bursts *bursts, Image *image);

// One of the unit's operands, by its index there, was used so many more times.
void bursts_count(Bursts *bursts, Image *image, const KnownUnit *known, uint32_t index, uint64_t times);
