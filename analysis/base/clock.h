// The two clocks: one for spans of time, and one for dates.
#pragma once

#include <stdint.h>

// The monotonic clock, which all processes share.
uint64_t clock_nanoseconds(void);
// `start` is an earlier reading of clock_nanoseconds.
uint64_t milliseconds_since(uint64_t start);

// Since 1970.
int64_t wall_clock_milliseconds(void);
