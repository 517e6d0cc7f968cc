// A profile in Callgrind's format, for KCachegrind and callgrind_annotate.
#include "analysis/names/demangle.h"
#include "analysis/stats/profile/paths.h"

#include <inttypes.h>

// A row is the cost of a line of a function, or with a callee that of the calls on that line.
enum {
  HOLDER,
  HOLDER_FILE,
  HOLDER_LINE,
  SOURCE_FILE,
  LINE,
  CALLEE,
  CALLEE_FILE,
  CALLEE_LINE,
  CALL_COUNT,
  COSTS,
  WIDTH = COSTS + COST_COUNT
};
static const Column columns[WIDTH] = {COLUMN("holder", SYMBOL, KEY, NULL),
                                      COLUMN("holder_file", TEXT, KEY, NULL),
                                      COLUMN("holder_line", INTEGER, KEY, NULL),
                                      COLUMN("file", TEXT, KEY, NULL),
                                      COLUMN("line", INTEGER, KEY, NULL),
                                      COLUMN("callee", SYMBOL, KEY, NULL),
                                      COLUMN("callee_file", TEXT, KEY, NULL),
                                      COLUMN("callee_line", INTEGER, KEY, NULL),
                                      COLUMN("call_count", INTEGER, SUM, NULL),
                                      COST_COLUMNS,
                                      BYTES_MOVED_COLUMN};

static const size_t events[] = {COST_OPS,         COST_FLOPS,         COST_LOADS, COST_STORES,
                                COST_BYTES_MOVED, COST_COND_BRANCHES, COST_CALLS};

static void start_row(Value *row, const ProfileLocation *holder, const ProfileFrame *frame,
                      ProfileLocation callee) {
  Value place[3];
  values_of_location(frame->place, place);
  values_of_location(*holder, &row[HOLDER]);
  row[SOURCE_FILE] = place[1];
  row[LINE] = place[2];
  values_of_location(callee, &row[CALLEE]);
}

static bool add_lines(Groups *rows, const ProfileModule *module, Error *error) {
  for (const ProfilePart *part = module->parts.items;
       part < module->parts.items + module->parts.count; part++) {
    Value row[WIDTH] = {0};
    start_row(row, &module->functions.items[part->counter->function], part->frame,
              (ProfileLocation){0});
    if (part->counter->value > 0 &&
        (!costs_add(&row[COSTS], part->counter->value, part->tallies, error) ||
         !groups_add(rows, row, error)))
      return false;
  }
  return true;
}

// Only paths tell what a call cost.
static bool map_calls(Mapping *mapping, const Profile *profile, Error *error) {
  const PathCosts *costs = path_costs(mapping, profile, error);
  for (size_t i = 0; costs && i < profile->paths.count; i++) {
    const ProfilePath *path = profile->paths.items[i];
    const ProfileCall *call = path->caller.call;
    if (!call || costs[i].inclusive[COST_OPS].integer == 0)
      continue;
    Value row[WIDTH] = {[CALL_COUNT] = costs[i].own[COST_INVOCATIONS]};
    start_row(row, call->function, call->frame, *path->function);
    memcpy(&row[COSTS], costs[i].inclusive, sizeof costs[i].inclusive);
    map_row(mapping, row);
  }
  return costs != NULL;
}

static bool map(Mapping *mapping, Error *error) {
  const Profile *profile = shared_profile(mapping, error);
  return profile &&
         map_modules(mapping, IRSTAT_TRACK_COUNTS, (Schema)SCHEMA_OF(columns), add_lines, error) &&
         map_calls(mapping, profile, error);
}

// ---- Writing

typedef struct {
  Finishing *finishing;
  Buffer line;
  Interner files, functions;
} Writer;

static void writer_free(Writer *writer) {
  buffer_free(&writer->line);
  interner_free(&writer->files);
  interner_free(&writer->functions);
}

// Each name is spelled once, after a number. One that starts with a bracket then stays a name.
static bool write_name(Writer *writer, const char *key, Value name, bool is_function,
                       Error *error) {
  Interner *known = is_function ? &writer->functions : &writer->files;
  Text text = name.is_null ? TEXT("???") : name.text;
  size_t count = known->keys.count;
  size_t number = 0;
  if (!interner_add(known, text, &number, error))
    return false;
  buffer_printf(&writer->line, "%s=(%zu)%s", key, number + 1, number == count ? " " : "");
  if (number == count)
    (is_function ? demangle_append : buffer_append)(&writer->line, text);
  finish_line(writer->finishing, &writer->line);
  return true;
}

static bool differs(const Value *row, const Value *before, size_t column) {
  return !before || value_compare(columns[column].type, &row[column], &before[column]) != 0;
}

static bool write_row(Writer *writer, const Value *row, const Value *before, Error *error) {
  bool is_new = differs(row, before, HOLDER) || differs(row, before, HOLDER_FILE);
  bool is_elsewhere = value_compare(TYPE_TEXT, &row[SOURCE_FILE], &row[HOLDER_FILE]) != 0;
  if ((is_new && (!write_name(writer, "fl", row[HOLDER_FILE], false, error) ||
                  !write_name(writer, "fn", row[HOLDER], true, error))) ||
      ((is_new ? is_elsewhere : differs(row, before, SOURCE_FILE)) &&
       !write_name(writer, is_elsewhere ? "fi" : "fe", row[SOURCE_FILE], false, error)))
    return false;
  if (!row[CALLEE].is_null) {
    if (!write_name(writer, "cfi", row[CALLEE_FILE], false, error) ||
        !write_name(writer, "cfn", row[CALLEE], true, error))
      return false;
    // With a count of 0, readers would take the cost for the line's own.
    buffer_printf(&writer->line, "calls=%" PRIu64 " %" PRId64,
                  larger((uint64_t)row[CALL_COUNT].integer, 1),
                  row[CALLEE_LINE].is_null ? 0 : row[CALLEE_LINE].integer);
    finish_line(writer->finishing, &writer->line);
  }
  buffer_append_integer(&writer->line, row[LINE].is_null ? 0 : row[LINE].integer);
  for (size_t i = 0; i < COUNT_OF(events); i++)
    buffer_printf(&writer->line, " %" PRId64, row[COSTS + events[i]].integer);
  finish_line(writer->finishing, &writer->line);
  return true;
}

static bool finish(Finishing *finishing, Error *error) {
  SCOPED(groups_free) Groups rows = {.schema = SCHEMA_OF(columns)};
  SCOPED(writer_free) Writer writer = {.finishing = finishing};
  if (!finish_group(finishing, &rows, error))
    return false;
  groups_sort_by_keys(&rows);
  Value totals[COST_COUNT] = {0};
  finish_bytes(finishing, TEXT("# callgrind format\nversion: 1\ncreator: irstatd\npositions: line\n"
                               "events: Ops Flops Loads Stores BytesMoved CondBranches Calls\n\n"));
  for (size_t i = 0; i < rows.rows.count; i++) {
    const Value *row = rows.rows.items[i];
    if (!write_row(&writer, row, i ? rows.rows.items[i - 1] : NULL, error) ||
        (row[CALLEE].is_null && !costs_merge(totals, &row[COSTS], error)))
      return false;
  }
  buffer_append(&writer.line, TEXT("totals:"));
  for (size_t i = 0; i < COUNT_OF(events); i++)
    buffer_printf(&writer.line, " %" PRId64, totals[events[i]].integer);
  finish_line(finishing, &writer.line);
  return buffer_check(&writer.line, error) &&
         finish_as_file(finishing, "text/plain; charset=utf-8", "callgrind.out", error);
}

ANALYSIS(callgrind) = {
    .name = "callgrind",
    .version = 1,
    .help = "The costs of each line in Callgrind's format, for KCachegrind. With track=stacks it "
            "has the calls too",
    .media_type = "text/plain; charset=utf-8",
    .mapped_columns = SCHEMA_OF(columns),
    .plan = {.reads = READS_PROFILES, .cost = COST_OF_READING_PROFILES},
    .map = map,
    .finish = finish,
};
