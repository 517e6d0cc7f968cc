// Profiles and FLEX's counts files.
#include "analysis/read/profile.h"
#include "analysis/read/site_counts.h"
#include "tests/fuzz/fuzz.h"

static void touch_structures(ProfileStructures structures) {
  for (size_t i = 0; i < structures.count; i++) {
    fuzz_touch(structures.items[i].name);
    fuzz_touch(structures.items[i].place.file);
    fuzz_touch(structures.items[i].place.function);
  }
}

static void touch_frames(const ProfileFrame *frame) {
  REQUIRE(frame);
  for (; frame; frame = frame->outer)
    fuzz_touch(frame->place.file);
}

static void touch_callers(ProfileCaller caller) {
  for (; caller.path; caller = caller.path->caller) {
    touch_frames(caller.call->frame);
    fuzz_touch(caller.path->function->function);
  }
}

static void check_details(const ProfileModule *module) {
  for (size_t i = 0; i < module->parts.count; i++) {
    touch_frames(module->parts.items[i].frame);
    REQUIRE(module->parts.items[i].counter->function < module->functions.count);
    for (const ProfileLoop *loop = module->parts.items[i].loop; loop; loop = loop->outer)
      REQUIRE(loop->entries && loop->iterations && loop->function && loop->frame);
  }
  for (size_t i = 0; i < module->paths.count; i++) {
    const ProfilePath *path = &module->paths.items[i];
    touch_callers(path->caller);
    for (size_t j = 0; j < path->values.count; j++)
      REQUIRE(path->values.items[j].counter->function < module->functions.count);
  }
  for (size_t i = 0; i < module->allocations.count; i++) {
    touch_callers(module->allocations.items[i].caller);
    fuzz_touch(module->allocations.items[i].site->name);
  }
  for (size_t i = 0; i < module->localities.count; i++)
    fuzz_touch(module->localities.items[i].structure->name);
}

static void check_module(const ProfileModule *module) {
  check_details(module);
  fuzz_touch(module->name);
  fuzz_touch(module->site_descriptions);
  touch_structures(module->sites);
  touch_structures(module->variables);
  touch_structures(module->accesses);
  for (size_t i = 0; i < module->counters.count; i++) {
    const ProfileCounter *counter = &module->counters.items[i];
    REQUIRE(counter->function < module->functions.count);
    for (size_t j = 0; j < counter->opcodes.count; j++)
      REQUIRE(counter->opcodes.items[j].opcode < module->opcodes.count);
  }
}

static void read_profile(Text file) {
  SCOPED(arena_free) Arena arena = {0};
  Error error = {0};
  Profile profile = {0};
  if (fuzz_outcome(profile_read(file, &arena, &profile, &error), &error))
    for (size_t i = 0; i < profile.count; i++)
      check_module(&profile.items[i]);
}

// Puts the size and the checksum right, or no mutation would get past them.
static Text resealed(Text file, Arena *arena) {
  char *copy = fuzz_copy(file, arena);
  uint64_t size = file.size;
  memcpy(copy + IRSTAT_MAGIC_SIZE + IRSTAT_WORD_SIZE, &size, sizeof size);
  uint64_t checksum = irstat_checksum((const unsigned char *)copy, size - sizeof checksum);
  memcpy(copy + size - sizeof checksum, &checksum, sizeof checksum);
  return (Text){copy, size};
}

static void run(Text file) {
  SCOPED(arena_free) Arena arena = {0};
  SCOPED(site_counts_free) SiteCounts counts = {0};
  Error error = {0};
  if (is_profile(file)) {
    read_profile(file);
    if (file.size >= IRSTAT_HEADER_SIZE + IRSTAT_WORD_SIZE)
      read_profile(resealed(file, &arena));
  } else if (may_be_site_counts(file) &&
             fuzz_outcome(site_counts_read(file, &counts, &error), &error)) {
    REQUIRE(counts.stated == (int64_t)counts.sites.count);
  }
}

FUZZ_TARGET("profiles", run)
