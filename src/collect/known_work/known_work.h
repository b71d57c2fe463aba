// Code whose effect on the counters is known beforehand, to tell those that work from those that do not.
#pragma once

// A fraction of a millisecond of user-mode code that raises every event marked `must_count`: loads, stores,
// taken and mispredicted branches, floating point, and data misses in each cache and TLB.
void known_work_provoke(void);
