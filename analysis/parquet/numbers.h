// The two ways in which Parquet packs small numbers. Both give false on damage.
#pragma once

#include "analysis/base/text.h"

// The hybrid of runs and bit packing, for levels and dictionary indexes.
MUST_CHECK bool runs_decode(Text bytes, unsigned width, uint32_t *numbers, size_t count);
// DELTA_BINARY_PACKED, for lengths. It takes its bytes off `rest`.
MUST_CHECK bool deltas_take(Text *rest, uint32_t *numbers, size_t count);
// A little-endian 32-bit size, and then that many bytes.
MUST_CHECK bool sized_take(Text *rest, Text *taken);
