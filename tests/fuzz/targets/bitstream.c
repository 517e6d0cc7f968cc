// The bitstream cursor and its readers. Reading records and skipping them must agree.
#include "analysis/read/bitstream.h"
#include "analysis/read/bitstream_functions.h"
#include "analysis/read/remark.h"
#include "tests/fuzz/fuzz.h"

static void compare_record(Bitstream *reading, Bitstream *skipping) {
  BitstreamRecord record = bitstream_read_record(reading);
  uint32_t code = bitstream_skip_record(skipping);
  fuzz_touch(record.blob);
  fuzz_touch((Text){(const char *)record.operands, record.count * sizeof *record.operands});
  // Skipping need not see damage within an operand.
  if (reading->error.code == ERROR_NONE)
    REQUIRE(record.code == code && reading->bits.position == skipping->bits.position);
}

static void walk(Text stream) {
  SCOPED(bitstream_free) Bitstream reading = {0};
  SCOPED(bitstream_free) Bitstream skipping = {0};
  bitstream_open(&reading, stream, 0, stream.size);
  bitstream_open(&skipping, stream, 0, stream.size);
  for (BitstreamEntry entry; (entry = bitstream_next(&reading)) != ENTRY_STOP;) {
    REQUIRE(bitstream_next(&skipping) == entry);
    if (entry == ENTRY_BLOCK) {
      bitstream_enter_block(&reading);
      bitstream_enter_block(&skipping);
    } else if (entry == ENTRY_RECORD) {
      compare_record(&reading, &skipping);
    }
  }
  Error error = {0};
  fuzz_outcome(bitstream_check(&reading, &error), &error);
}

static void read_module(Text stream) {
  SCOPED(arena_free) Arena arena = {0};
  Error error = {0};
  ModuleIdentity identity = {0};
  fuzz_outcome(bitstream_identify(stream, 0, stream.size, &arena, &identity, &error), &error);
  fuzz_touch(identity.producer);
  fuzz_touch(identity.triple);
  fuzz_touch(identity.source_filename);
  fuzz_outcome(bitstream_check_ending(stream, 0, &error), &error);

  Input input = {.kind = KIND_BITCODE, .stream = stream, .end = stream.size};
  const FunctionBody *bodies = NULL;
  size_t count = 0;
  if (fuzz_outcome(bitstream_functions(&input, &arena, &bodies, &count, &error), &error))
    for (size_t i = 0; i < count; i++)
      fuzz_touch(bodies[i].name);
}

typedef struct {
  size_t remarks;
  size_t damages;
} Seen;

static bool see_remark(void *context, const Remark *remark, Error *error) {
  ((Seen *)context)->remarks++;
  return fuzz_remark_sink.on_remark(NULL, remark, error);
}

static void see_damage(void *context, const Error *damage) {
  ((Seen *)context)->damages++;
  fuzz_remark_sink.on_damage(NULL, damage);
}

static Seen read_remarks(Text stream, bool ignores_arguments) {
  Seen seen = {0};
  Error error = {0};
  Input input = {.kind = KIND_BITSTREAM_REMARKS, .stream = stream, .end = stream.size};
  RemarkSink sink = {see_remark, see_damage, fuzz_remark_sink.on_warning, &seen, ignores_arguments};
  fuzz_outcome(remark_bitstream_read(&input, &sink, &error), &error);
  return seen;
}

static void compare_remarks(Text stream) {
  Seen whole = read_remarks(stream, false);
  Seen without_arguments = read_remarks(stream, true);
  REQUIRE(whole.remarks == without_arguments.remarks && whole.damages == without_arguments.damages);
}

static void run(Text stream) {
  walk(stream);
  if (bitstream_type(stream) == STREAM_REMARKS)
    compare_remarks(stream);
  else if (bitstream_type(stream) == STREAM_BITCODE)
    read_module(stream);
}

FUZZ_TARGET("bitstream", run)
