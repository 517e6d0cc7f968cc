// Reads remarks in YAML.
#pragma once

#include "analysis/read/input.h"
#include "analysis/read/remark.h"

// Sends the unit's remarks to the sink, in order. After damage it goes on at the next "--- !" line.
// It fails only if the sink does, or memory runs out.
MUST_CHECK bool remark_yaml_read(const Input *input, const RemarkSink *sink, Error *error);
// The line breaks in the text, as the line numbers of errors count them.
size_t remark_yaml_count_breaks(Text text);
