#include "analysis/instrument/description.h"

#include "analysis/table/encoding.h"

#define FIRST_LISTS(description)                                                                   \
  &(description)->functions, &(description)->counters, &(description)->sites,                      \
      &(description)->variables, &(description)->accesses
#define DETAIL_LISTS(description)                                                                  \
  &(description)->frames, &(description)->loops, &(description)->parts,                            \
      &(description)->operations, &(description)->calls

void module_description_free(ModuleDescription *description) {
  DescribedList *lists[] = {FIRST_LISTS(description), DETAIL_LISTS(description)};
  for (size_t i = 0; i < COUNT_OF(lists); i++)
    buffer_free(&lists[i]->bytes);
  interner_free(&description->names);
  interner_free(&description->frame_keys);
}

// Numbers and strings are written as in row files.
static void put_number(Buffer *out, uint64_t number) {
  value_encode(out, TYPE_UNSIGNED, &(Value){.natural = number});
}

static void put_string(Buffer *out, Text string) {
  value_encode(out, TYPE_TEXT, &(Value){.text = string});
}

static uint64_t start_item(DescribedList *list, SourceLocation place) {
  put_string(&list->bytes, place.function);
  put_string(&list->bytes, place.file);
  put_number(&list->bytes, place.line);
  return list->count++;
}

void describe_function(ModuleDescription *description, Text name, SourceLocation place) {
  place.function = name;
  start_item(&description->functions, place);
}

uint64_t describe_counter(ModuleDescription *description, const Worth *worth) {
  Buffer *out = &description->counters.bytes;
  put_number(out, description->functions.count - 1);
  for (size_t i = 0; i < IRSTAT_TALLY_COUNT; i++)
    put_number(out, worth->tallies[i]);
  uint64_t present = 0;
  for (size_t opcode = 0; opcode < OPCODE_COUNT; opcode++)
    present += worth->opcodes.values[opcode] > 0;
  put_number(out, present);
  for (size_t opcode = 0; opcode < OPCODE_COUNT; opcode++) {
    if (worth->opcodes.values[opcode] > 0) {
      put_number(out, opcode);
      put_number(out, (uint64_t)worth->opcodes.values[opcode]);
    }
  }
  return description->counters.count++;
}

void describe_site(ModuleDescription *description, SourceLocation place, Text allocator) {
  start_item(&description->sites, place);
  put_string(&description->sites.bytes, allocator);
}

void describe_variable(ModuleDescription *description, SourceLocation place,
                       IrstatStorage storage) {
  start_item(&description->variables, place);
  put_string(&description->variables.bytes, place.variable);
  put_number(&description->variables.bytes, storage);
}

uint64_t describe_access(ModuleDescription *description, SourceLocation place) {
  return start_item(&description->accesses, place);
}

uint64_t describe_numbers(DescribedList *list, const uint64_t *numbers, size_t count) {
  for (size_t i = 0; i < count; i++)
    put_number(&list->bytes, numbers[i]);
  return list->count++;
}

uint64_t describe_name(ModuleDescription *description, Text name) {
  size_t number = 0;
  return interner_add(&description->names, name, &number, &description->failure) ? number : 0;
}

uint64_t describe_frame(ModuleDescription *description, SourceLocation place, uint64_t outer,
                        bool is_library) {
  uint64_t function = describe_name(description, place.function);
  const uint64_t frame[] = {function, describe_name(description, place.file), place.line, outer,
                            is_library};
  size_t number = 0;
  if (interner_add(&description->frame_keys, KEY_OF(frame), &number, &description->failure) &&
      number == description->frames.count)
    describe_numbers(&description->frames, frame, COUNT_OF(frame));
  return number;
}

void describe_part(ModuleDescription *description, uint64_t counter, uint64_t frame, uint64_t loop,
                   const uint64_t tallies[IRSTAT_TALLY_COUNT]) {
  enum { PRESENT = 3 };
  uint64_t numbers[PRESENT + 1 + IRSTAT_TALLY_COUNT] = {counter, frame, loop};
  size_t count = PRESENT + 1;
  for (size_t i = 0; i < IRSTAT_TALLY_COUNT; i++) {
    if (tallies[i]) {
      numbers[PRESENT] |= (uint64_t)1 << i;
      numbers[count++] = tallies[i];
    }
  }
  if (numbers[PRESENT])
    describe_numbers(&description->parts, numbers, count);
}

static void put_lists(Buffer *out, const DescribedList *const *lists, size_t count) {
  for (size_t i = 0; i < count; i++) {
    put_number(out, lists[i]->count);
    buffer_append(out, buffer_text(&lists[i]->bytes));
    out->failed |= lists[i]->bytes.failed;
  }
}

bool description_encode(const ModuleDescription *description, Text module_name, IrstatTrack track,
                        Buffer *out, Error *error) {
  put_string(out, module_name);
  put_number(out, track);
  put_number(out, OPCODE_COUNT);
#define X(name) put_string(out, TEXT(#name));
  OPCODES(X)
#undef X
  const DescribedList *first[] = {FIRST_LISTS(description)};
  const DescribedList *details[] = {DETAIL_LISTS(description)};
  put_lists(out, first, COUNT_OF(first));
  put_number(out, description->names.keys.count);
  for (size_t i = 0; i < description->names.keys.count; i++)
    put_string(out, description->names.keys.items[i]);
  put_lists(out, details, COUNT_OF(details));
  return error_check(&description->failure, error) && buffer_check(out, error);
}
