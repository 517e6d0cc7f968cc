// No count depends on an attribute. They are read only because they show some damage that would
// otherwise change the counts unseen: an intrinsic that has lost its name still has `immarg`, and a
// function that has lost parameters still has theirs.
#pragma once

#include "analysis/direct/reader.h"

// The cursor has entered the block. The groups come first.
void attribute_groups_read(Reader *reader);
void attribute_lists_read(Reader *reader);

// `list` is the number that the record of a function or call gives.
static inline void attributes_check(Reader *reader, uint64_t list, size_t parameters,
                                    bool is_intrinsic) {
  if (list == 0 ||
      !require(reader, list <= reader->attribute_lists.count, "attributes are missing"))
    return;
  const AttributeNeeds *needs = &reader->attribute_lists.items[list - 1];
  require(reader, parameters >= needs->parameters && (is_intrinsic || !needs->intrinsic),
          "attributes do not suit their function");
}
