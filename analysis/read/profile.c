#include "analysis/base/array.h"
#include "analysis/read/profile_reader.h"

#include <inttypes.h>

enum { VERSION_AT = IRSTAT_MAGIC_SIZE, SIZE_AT = VERSION_AT + IRSTAT_WORD_SIZE };

static ProfileLocation read_place(Reader *reader) {
  ProfileLocation place = {.function = read_string(reader)};
  place.file = read_string(reader);
  place.line = (uint32_t)read_below(reader, (uint64_t)UINT32_MAX + 1);
  return place;
}

static void read_counter(Reader *reader, const ProfileModule *module, ProfileCounter *counter) {
  counter->function = read_below(reader, module->functions.count);
  for (size_t i = 0; i < IRSTAT_TALLY_COUNT; i++)
    counter->tallies[i] = read_number(reader);
  BEGIN_LIST(reader, counter->opcodes);
  for (size_t i = 0; i < counter->opcodes.count; i++) {
    counter->opcodes.items[i].opcode = read_below(reader, module->opcodes.count);
    counter->opcodes.items[i].count = read_number(reader);
  }
}

static void read_structures(Reader *reader, ProfileModule *module) {
  size_t begin = reader->at;
  BEGIN_LIST(reader, module->sites);
  for (size_t i = 0; i < module->sites.count; i++) {
    module->sites.items[i].place = read_place(reader);
    module->sites.items[i].name = read_string(reader);
  }
  module->site_descriptions = text_slice(reader->file, begin, reader->at);
  BEGIN_LIST(reader, module->variables);
  for (size_t i = 0; i < module->variables.count; i++) {
    ProfileStructure *variable = &module->variables.items[i];
    variable->kind = STRUCTURE_VARIABLE;
    variable->place = read_place(reader);
    variable->name = read_string(reader);
    variable->storage = (IrstatStorage)read_below(reader, IRSTAT_STORAGE_STACK + 1);
  }
  BEGIN_LIST(reader, module->accesses);
  for (size_t i = 0; i < module->accesses.count; i++)
    module->accesses.items[i] = (ProfileStructure){STRUCTURE_ACCESS, .place = read_place(reader)};
}

static void read_description(Reader *reader, uint64_t version, ProfileModule *module) {
  module->name = read_string(reader);
  module->track = (IrstatTrack)read_below(
      reader, (version == 1 ? IRSTAT_TRACK_DATA : IRSTAT_TRACK_LOCALITY) + 1);
  BEGIN_LIST(reader, module->opcodes);
  for (size_t i = 0; i < module->opcodes.count; i++)
    module->opcodes.items[i] = read_string(reader);
  BEGIN_LIST(reader, module->functions);
  for (size_t i = 0; i < module->functions.count; i++)
    module->functions.items[i] = read_place(reader);
  BEGIN_LIST(reader, module->counters);
  for (size_t i = 0; i < module->counters.count; i++)
    read_counter(reader, module, &module->counters.items[i]);
  read_structures(reader, module);
  module->has_details = version > 1 && reader->at < reader->end;
  if (module->has_details)
    read_details(reader, module);
}

static void read_figures(Reader *reader, ProfileStructures structures) {
  for (size_t i = 0; i < structures.count; i++)
    for (size_t figure = 0; figure < IRSTAT_FIGURE_COUNT; figure++)
      structures.items[i].figures[figure] = read_word(reader);
}

static void read_module(Reader *reader, ProfileModule *module) {
  uint64_t version = word_at(reader->file, VERSION_AT);
  module->writer = read_word(reader);
  uint64_t description_size = read_word(reader);
  uint64_t value_count = read_word(reader);
  uint64_t records_size = version > 1 ? read_word(reader) : 0;
  size_t end = reader->end;
  if (description_size > end - reader->at) {
    reject(reader, "a module runs past the end of the file");
    return;
  }
  reader->end = reader->at + description_size;
  read_description(reader, version, module);
  if (reader->at != reader->end)
    reject(reader, "a module's description ends before its stated size");
  reader->end = end;
  size_t structures = module->sites.count + module->variables.count + module->accesses.count;
  if (value_count != module->counters.count + structures * IRSTAT_FIGURE_COUNT)
    reject(reader, "a module's number of values does not fit its description");
  for (size_t i = 0; i < module->counters.count; i++)
    module->counters.items[i].value = read_word(reader);
  read_figures(reader, module->sites);
  read_figures(reader, module->variables);
  read_figures(reader, module->accesses);
  Reader records = *reader;
  read_bytes(reader, records_size);
  records.end = reader->at;
  if (reader->failure.code == ERROR_NONE) {
    read_records(&records, module);
    reader->failure = records.failure;
  }
}

// The offset of the first byte from `begin` on that differs from the magic number's, or its size.
static size_t magic_mismatch(Text head, size_t begin) {
  for (size_t i = begin; i < smaller(head.size, IRSTAT_MAGIC_SIZE); i++)
    if (head.data[i] != IRSTAT_MAGIC[i])
      return i;
  return IRSTAT_MAGIC_SIZE;
}

bool is_profile(Text head) {
  size_t wrong = magic_mismatch(head, 0);
  if (head.size < IRSTAT_MAGIC_SIZE)
    return head.size > 0 && wrong == IRSTAT_MAGIC_SIZE;
  return magic_mismatch(head, wrong + 1) == IRSTAT_MAGIC_SIZE;
}

static bool check_header(Text file, Error *error) {
  size_t wrong = magic_mismatch(file, 0);
  if (wrong < IRSTAT_MAGIC_SIZE)
    return FAIL(error, ERROR_BAD_PROFILE, "the profile is damaged at byte %zu, in its magic number",
                wrong);
  uint64_t version = file.size >= SIZE_AT ? word_at(file, VERSION_AT) : IRSTAT_FORMAT_VERSION;
  if (version > IRSTAT_FORMAT_VERSION)
    return FAIL(error, ERROR_UNSUPPORTED_VERSION,
                "the profile has format version %" PRIu64 ", and this irstatd reads up to version "
                "%d; upgrade it, or instrument and link again with its runtime",
                version, IRSTAT_FORMAT_VERSION);
  if (version == 0)
    return FAIL(error, ERROR_BAD_PROFILE, "the profile is damaged at byte %d: its version is 0",
                VERSION_AT);
  return file.size >= IRSTAT_HEADER_SIZE + IRSTAT_WORD_SIZE ||
         FAIL(error, ERROR_BAD_PROFILE, "the profile is cut at byte %zu", file.size);
}

static bool check_whole(Text file, Error *error) {
  uint64_t size = word_at(file, SIZE_AT);
  if (size > file.size)
    return FAIL(error, ERROR_BAD_PROFILE, "the profile is cut at byte %zu of %" PRIu64, file.size,
                size);
  if (size < file.size)
    return FAIL(error, ERROR_BAD_PROFILE,
                "the profile is damaged at byte %" PRIu64 ", where it should end; copy it as "
                "binary, and send several profiles as separate files",
                size);
  size_t checked = file.size - IRSTAT_WORD_SIZE;
  return word_at(file, checked) == irstat_checksum((const unsigned char *)file.data, checked) ||
         FAIL(error, ERROR_BAD_PROFILE,
              "the profile is damaged: the checksum at byte %zu does not match the bytes before it",
              checked);
}

bool profile_read(Text file, Arena *arena, Profile *profile, Error *error) {
  if (!check_header(file, error) || !check_whole(file, error))
    return false;
  Reader reader = {file, IRSTAT_HEADER_SIZE, file.size - IRSTAT_WORD_SIZE, arena, {0}};
  SCOPED(array_free) ARRAY(ProfileModule) modules = {0};
  while (reader.at < reader.end) {
    ProfileModule module = {0};
    read_module(&reader, &module);
    if (!error_check(&reader.failure, error) || !ARRAY_PUSH(&modules, module, error))
      return false;
  }
  *profile =
      (Profile){ARENA_NEW(arena, ProfileModule, modules.count, error), .count = modules.count};
  for (size_t i = 0; profile->items && i < modules.count; i++)
    profile->items[i] = modules.items[i];
  return profile->items && link_paths(profile, arena, error);
}
