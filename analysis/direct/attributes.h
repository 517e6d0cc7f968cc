// No count depends on an attribute. They are read only to catch an intrinsic whose name is damaged,
// which would otherwise pass for a plain function: it still has `immarg` on its parameters.
#pragma once

#include "analysis/direct/reader.h"

// The cursor has entered the block. The groups come first.
void attribute_groups_read(Reader *reader);
void attribute_lists_read(Reader *reader);

bool attributes_need_intrinsic(const Reader *reader, uint64_t list);
