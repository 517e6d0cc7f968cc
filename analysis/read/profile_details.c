// The second half of a module's description: its frames, loops, parts, operations and calls.
#include "analysis/read/profile_reader.h"

// An item of a list that has been read, or NULL after a failure.
static void *read_item(Reader *reader, void *items, size_t count, size_t item_size) {
  uint64_t index = read_below(reader, count);
  return reader->failure.code == ERROR_NONE ? (char *)items + index * item_size : NULL;
}

static void *read_optional(Reader *reader, void *items, size_t count, size_t item_size) {
  uint64_t number = read_below(reader, (uint64_t)count + 1);
  return number ? (char *)items + (number - 1) * item_size : NULL;
}

#define ITEM_SIZE(list) sizeof(__typeof__(*(list).items))
#define READ_ITEM(reader, list) read_item(reader, (list).items, (list).count, ITEM_SIZE(list))
// One of the first `count` items.
#define READ_OPTIONAL(reader, list, count)                                                         \
  read_optional(reader, (list).items, count, ITEM_SIZE(list))

static Text read_name(Reader *reader, ProfileModule *module) {
  const Text *name = READ_ITEM(reader, module->names);
  return name ? *name : TEXT("");
}

static uint32_t read_position(Reader *reader) {
  return (uint32_t)read_below(reader, (uint64_t)UINT32_MAX + 1);
}

static void read_frame(Reader *reader, ProfileModule *module, size_t index) {
  ProfileFrame *frame = &module->frames.items[index];
  frame->place.function = read_name(reader, module);
  frame->place.file = read_name(reader, module);
  frame->place.line = read_position(reader);
  frame->outer = READ_OPTIONAL(reader, module->frames, index);
  frame->is_library = read_below(reader, 2);
}

static void read_loop(Reader *reader, ProfileModule *module, size_t index) {
  ProfileLoop *loop = &module->loops.items[index];
  loop->function = READ_ITEM(reader, module->functions);
  loop->frame = READ_ITEM(reader, module->frames);
  loop->column = read_position(reader);
  loop->outer = READ_OPTIONAL(reader, module->loops, index);
  loop->entries = READ_ITEM(reader, module->counters);
  loop->iterations = READ_ITEM(reader, module->counters);
  loop->is_vectorized = read_below(reader, 2);
}

static void read_part(Reader *reader, ProfileModule *module, ProfilePart *part) {
  part->counter = READ_ITEM(reader, module->counters);
  part->frame = READ_ITEM(reader, module->frames);
  part->loop = READ_OPTIONAL(reader, module->loops, module->loops.count);
  uint64_t present = read_below(reader, (uint64_t)1 << IRSTAT_TALLY_COUNT);
  for (size_t i = 0; i < IRSTAT_TALLY_COUNT; i++)
    part->tallies[i] = present >> i & 1 ? read_number(reader) : 0;
}

static void read_operation(Reader *reader, ProfileModule *module, ProfileOperation *operation) {
  operation->counter = READ_ITEM(reader, module->counters);
  const Text *opcode = READ_ITEM(reader, module->opcodes);
  operation->opcode = opcode ? *opcode : TEXT("");
  operation->intrinsic = read_name(reader, module);
  operation->element = read_name(reader, module);
  operation->lanes = read_position(reader);
  operation->count = read_position(reader);
}

static void read_call(Reader *reader, ProfileModule *module, ProfileCall *call) {
  call->function = READ_ITEM(reader, module->functions);
  call->counter = READ_OPTIONAL(reader, module->counters, module->counters.count);
  call->frame = READ_ITEM(reader, module->frames);
  call->column = read_position(reader);
  call->callee = read_name(reader, module);
  call->returning_frames = read_number(reader);
}

void read_details(Reader *reader, ProfileModule *module) {
  BEGIN_LIST(reader, module->names);
  for (size_t i = 0; i < module->names.count; i++)
    module->names.items[i] = read_string(reader);
  BEGIN_LIST(reader, module->frames);
  for (size_t i = 0; i < module->frames.count; i++)
    read_frame(reader, module, i);
  BEGIN_LIST(reader, module->loops);
  for (size_t i = 0; i < module->loops.count; i++)
    read_loop(reader, module, i);
  BEGIN_LIST(reader, module->parts);
  for (size_t i = 0; i < module->parts.count; i++)
    read_part(reader, module, &module->parts.items[i]);
  BEGIN_LIST(reader, module->operations);
  for (size_t i = 0; i < module->operations.count; i++)
    read_operation(reader, module, &module->operations.items[i]);
  BEGIN_LIST(reader, module->calls);
  for (size_t i = 0; i < module->calls.count; i++)
    read_call(reader, module, &module->calls.items[i]);
}
