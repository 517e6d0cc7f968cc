// Reads remarks in the bitstream format, of either container version.
#pragma once

#include "analysis/read/input.h"
#include "analysis/read/remark.h"

// Sends the unit's remarks to the sink, in order. After damage it goes on at the next block. It
// fails if the strings cannot be had, if the sink fails, or if memory runs out.
MUST_CHECK bool remark_bitstream_read(const Input *input, const RemarkSink *sink, Error *error);
