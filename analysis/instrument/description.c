#include "analysis/instrument/description.h"

#include "analysis/table/encoding.h"

void module_description_free(ModuleDescription *description) {
  buffer_free(&description->functions.bytes);
  buffer_free(&description->counters.bytes);
  buffer_free(&description->sites.bytes);
  buffer_free(&description->variables.bytes);
  buffer_free(&description->accesses.bytes);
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

bool description_encode(const ModuleDescription *description, Text module_name, IrstatTrack track,
                        Buffer *out, Error *error) {
  put_string(out, module_name);
  put_number(out, track);
  put_number(out, OPCODE_COUNT);
#define X(name) put_string(out, TEXT(#name));
  OPCODES(X)
#undef X
  const DescribedList *lists[] = {&description->functions, &description->counters,
                                  &description->sites, &description->variables,
                                  &description->accesses};
  for (size_t i = 0; i < COUNT_OF(lists); i++) {
    if (!buffer_check(&lists[i]->bytes, error))
      return false;
    put_number(out, lists[i]->count);
    buffer_append(out, buffer_text(&lists[i]->bytes));
  }
  return buffer_check(out, error);
}
