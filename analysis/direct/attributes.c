#include "analysis/direct/attributes.h"

enum { ATTRIBUTE_WITH_NO_VALUE = 0, ATTRIBUTE_IMMARG = 60 };

static void add_number(Reader *reader, Interner *set, uint64_t number) {
  size_t place = 0;
  require(reader, interner_add(set, KEY_OF(number), &place, reader->error), "memory has run out");
}

static bool has_number(const Interner *set, uint64_t number) {
  size_t place = 0;
  return interner_find(set, KEY_OF(number), &place);
}

void attribute_groups_read(Reader *reader) {
  while (next_record(reader)) {
    uint64_t group = take(reader);
    take(reader); // The parameter that it is for.
    // The attributes that have no value come before the others.
    while (has_field(reader) && take(reader) == ATTRIBUTE_WITH_NO_VALUE)
      if (take(reader) == ATTRIBUTE_IMMARG)
        add_number(reader, &reader->intrinsic_groups, group);
  }
}

void attribute_lists_read(Reader *reader) {
  for (uint64_t list = 1; next_record(reader); list++)
    while (has_field(reader))
      if (has_number(&reader->intrinsic_groups, take(reader)))
        add_number(reader, &reader->intrinsic_lists, list);
}

bool attributes_need_intrinsic(const Reader *reader, uint64_t list) {
  return has_number(&reader->intrinsic_lists, list);
}
