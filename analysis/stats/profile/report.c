#include "analysis/stats/profile/report.h"

static void *make_profile(Mapping *mapping, UNUSED const char *variant, Arena *arena,
                          Error *error) {
  Profile *profile = ARENA_NEW(arena, Profile, 1, error);
  return profile && profile_read(mapping->input->stream, arena, profile, error) ? profile : NULL;
}

const Profile *shared_profile(Mapping *mapping, Error *error) {
  static const Shared shared = {"reading the profile", make_profile};
  return map_shared(mapping, &shared, "", error);
}

bool value_of_product(uint64_t count, uint64_t each, const Column *column, Value *product,
                      Error *error) {
  *product = value_integer(0);
  return !__builtin_mul_overflow(count, each, &product->integer) ||
         FAIL(error, ERROR_OVERFLOW, "'%s' does not fit in a signed 64-bit integer", column->name);
}

void values_of_location(ProfileLocation place, Value *values) {
  values[0] = place.function.size ? value_text(place.function) : value_null();
  values[1] = place.file.size ? value_text(place.file) : value_null();
  values[2] = place.line ? value_integer(place.line) : value_null();
}

bool map_counters(Mapping *mapping, Schema columns, AddCounter *add, Error *error) {
  const Profile *profile = shared_profile(mapping, error);
  if (!profile)
    return false;
  SCOPED(groups_free) Groups groups = {.schema = columns};
  for (size_t m = 0; m < profile->count; m++) {
    const ProfileModule *module = &profile->items[m];
    for (size_t i = 0; i < module->counters.count; i++) {
      const ProfileCounter *counter = &module->counters.items[i];
      if (counter->value > 0 && !add(&groups, module, counter, error))
        return FAIL_WITHIN(error, "%.*s",
                           TEXT_ARGS(module->functions.items[counter->function].function));
    }
  }
  map_groups(mapping, &groups);
  return true;
}

// ---- Costs

#define OPERATIONS_TALLY "operations"

static bool fail_overflow(Error *error) {
  return FAIL(error, ERROR_OVERFLOW, "a count does not fit in a signed 64-bit integer");
}

static bool cell_add(Value *cell, int64_t amount, Error *error) {
  return !__builtin_add_overflow(cell->integer, amount, &cell->integer) || fail_overflow(error);
}

bool costs_add(Value *costs, uint64_t count, const uint64_t tallies[IRSTAT_TALLY_COUNT],
               Error *error) {
  static const Column columns[COST_COUNT] = {COST_COLUMNS, BYTES_MOVED_COLUMN};
  static const struct {
    IrstatTally tally;
    unsigned char cost;
    bool is_moved;
  } shown[] = {{IRSTAT_TALLY_INVOCATIONS, COST_INVOCATIONS, false},
               {IRSTAT_TALLY_LOADS, COST_LOADS, false},
               {IRSTAT_TALLY_STORES, COST_STORES, false},
               {IRSTAT_TALLY_BYTES_LOADED, COST_BYTES_LOADED, true},
               {IRSTAT_TALLY_BYTES_STORED, COST_BYTES_STORED, true},
               {IRSTAT_TALLY_FLOPS, COST_FLOPS, false},
               {IRSTAT_TALLY_OPS, COST_OPS, false},
               {IRSTAT_TALLY_COND_BRANCHES, COST_COND_BRANCHES, false},
               {IRSTAT_TALLY_CALLS, COST_CALLS, false},
               {IRSTAT_TALLY_MEMSET_BYTES, COST_MEMSET_BYTES, true},
               {IRSTAT_TALLY_MEMCPY_BYTES, COST_MEMCPY_BYTES, true},
               {IRSTAT_TALLY_MEMMOVE_BYTES, COST_MEMCPY_BYTES, true}};
  for (size_t i = 0; i < COUNT_OF(shown); i++) {
    Value product;
    if (!value_of_product(count, tallies[shown[i].tally], &columns[shown[i].cost], &product,
                          error) ||
        !cell_add(&costs[shown[i].cost], product.integer, error) ||
        (shown[i].is_moved && !cell_add(&costs[COST_BYTES_MOVED], product.integer, error)))
      return false;
  }
  return true;
}

bool costs_merge(Value *costs, const Value *more, Error *error) {
  for (size_t i = 0; i < COST_COUNT; i++)
    if (!cell_add(&costs[i], more[i].integer, error))
      return false;
  return true;
}

bool tally_operations(Mapping *mapping, const Profile *profile, Error *error) {
  Value costs[COST_COUNT] = {0};
  for (const ProfileModule *module = profile->items; module < profile->items + profile->count;
       module++)
    for (size_t i = 0; i < module->counters.count; i++)
      if (!costs_add(costs, module->counters.items[i].value, module->counters.items[i].tallies,
                     error))
        return false;
  map_tally(mapping, OPERATIONS_TALLY, costs[COST_OPS].integer);
  return true;
}

Value share_of_run(const Finishing *finishing, int64_t ops) {
  int64_t total = finish_tally(finishing, OPERATIONS_TALLY);
  return total > 0 ? value_real((double)ops * 100 / (double)total) : value_null();
}

// ---- What a report needs of a profile

static bool check_module(const ProfileModule *module, IrstatTrack track, Error *error) {
  static const char *const names[] = {"counts", "data", "stacks", "locality"};
  if (track == IRSTAT_TRACK_DATA ? module->track == IRSTAT_TRACK_COUNTS
                                 : track != IRSTAT_TRACK_COUNTS && module->track != track)
    return FAIL(error, ERROR_ANALYSIS_FAILED,
                "the profile's module '%.*s' was instrumented without track=%s; instrument "
                "every module with track=%s, and run the program again",
                TEXT_ARGS(module->name), names[track], names[track]);
  return module->has_details || track == IRSTAT_TRACK_DATA ||
         FAIL(error, ERROR_ANALYSIS_FAILED,
              "the profile's module '%.*s' was instrumented by an earlier release, which kept no "
              "lines or loops; instrument every module again, and run the program again",
              TEXT_ARGS(module->name));
}

const Profile *profile_with(Mapping *mapping, IrstatTrack track, Error *error) {
  const Profile *profile = shared_profile(mapping, error);
  for (size_t i = 0; profile && i < profile->count; i++)
    if (!check_module(&profile->items[i], track, error))
      return NULL;
  return profile;
}

bool map_modules(Mapping *mapping, IrstatTrack track, Schema columns, AddModule *add,
                 Error *error) {
  const Profile *profile = profile_with(mapping, track, error);
  if (!profile || !tally_operations(mapping, profile, error))
    return false;
  SCOPED(groups_free) Groups groups = {.schema = columns};
  for (size_t i = 0; i < profile->count; i++)
    if (!add(&groups, &profile->items[i], error))
      return false;
  map_groups(mapping, &groups);
  return true;
}

bool finish_descending(Finishing *finishing, size_t column, Error *error) {
  SCOPED(groups_free) Groups groups = {.schema = finishing->mapped_columns};
  if (!finish_group(finishing, &groups, error))
    return false;
  groups_sort_descending(&groups, column);
  finish_groups(finishing, &groups);
  return true;
}

void finish_line(Finishing *finishing, Buffer *line) {
  for (size_t i = 0; i < line->size; i++)
    if ((unsigned char)line->data[i] < ' ')
      line->data[i] = ' ';
  buffer_append_byte(line, '\n');
  finish_bytes(finishing, buffer_text(line));
  line->size = 0;
}

// ---- Data structures

void values_of_structure(const ProfileStructure *structure, Value *values) {
  bool is_variable = structure->kind == STRUCTURE_VARIABLE;
  if (is_variable)
    values[0] = value_string(structure->storage == IRSTAT_STORAGE_STACK ? "stack" : "global");
  else
    values[0] = value_text(structure->kind == STRUCTURE_SITE ? structure->name : TEXT("unknown"));
  values[1] = is_variable && structure->name.size ? value_text(structure->name) : value_null();
  values_of_location(structure->place, &values[2]);
}
