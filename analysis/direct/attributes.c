#include "analysis/direct/attributes.h"

enum { ATTRIBUTE_WITH_NO_VALUE = 0, ATTRIBUTE_IMMARG = 60 };

void attribute_groups_read(Reader *reader) {
  while (next_record(reader)) {
    require(reader, take(reader) == reader->attribute_groups.count + 1,
            "attributes are out of order");
    // Parameters count from 1. The result is 0, and the function itself the highest number.
    uint32_t subject = take_32(reader);
    AttributeNeeds needs = {.parameters = subject == UINT32_MAX ? 0 : subject};
    // The attributes that have no value come before the others.
    while (has_field(reader) && take(reader) == ATTRIBUTE_WITH_NO_VALUE)
      needs.intrinsic |= take(reader) == ATTRIBUTE_IMMARG;
    (void)ARRAY_PUSH(&reader->attribute_groups, needs, reader->error);
  }
}

void attribute_lists_read(Reader *reader) {
  while (next_record(reader)) {
    AttributeNeeds needs = {0};
    while (has_field(reader)) {
      uint64_t group = take(reader) - 1;
      if (!require(reader, group < reader->attribute_groups.count, "attributes are missing"))
        return;
      const AttributeNeeds *part = &reader->attribute_groups.items[group];
      needs.parameters = (uint32_t)larger(needs.parameters, part->parameters);
      needs.intrinsic |= part->intrinsic;
    }
    (void)ARRAY_PUSH(&reader->attribute_lists, needs, reader->error);
  }
}
