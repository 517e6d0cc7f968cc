// Every remark as a row.
#include "analysis/names/foreign_paths.h"
#include "analysis/stats/analysis.h"
#include "analysis/stats/remarks/figures.h"
#include "analysis/stats/remarks/walk.h"

#include <xxhash.h>

enum {
  TYPE = ORIGIN_COLUMN_COUNT,
  PASS,
  NAME,
  FUNCTION,
  SOURCE_FILE,
  LINE,
  SOURCE_COLUMN,
  HOTNESS,
  MESSAGE,
  WIDTH
};
static const Column columns[WIDTH] = {
    ORIGIN_COLUMNS,
    COLUMN("type", TEXT, KEY, "One of the values of remark_type"),
    COLUMN("pass", TEXT, KEY, "The pass that wrote it; empty for some about loops with a pragma"),
    COLUMN("name", TEXT, KEY, "The pass's name for this kind of remark"),
    FUNCTION_COLUMN(IN_NAME, "The function that was being optimized"),
    LOCATION_COLUMNS("the remark"),
    COLUMN("hotness", UNSIGNED, MAX, "How often the code ran; null without a profile"),
    COLUMN_AS(IDENTITY, SENTENCE, "message", PROSE, KEY,
              "The values of the remark's arguments, joined"),
};

static const Parameter parameters[] = {
    {.name = "unique",
     .kind = PARAMETER_FLAG,
     .help = "Of remarks that differ only in project, module and hotness, keep the hottest"},
    {.name = "own_code",
     .kind = PARAMETER_FLAG,
     .help = "Leave out remarks located in system headers, standard libraries and cargo's "
             "downloads"},
    REMARK_FILTER_PARAMETERS,
};

typedef struct {
  RemarkFilter filter;
  bool unique;
  const Pattern *foreign; // NULL unless own_code is set.
  Text type_names[REMARK_TYPE_COUNT];
} Settings;

static bool prepare(const Arguments *arguments, Arena *arena, const void **prepared, Error *error) {
  Settings *settings = ARENA_NEW(arena, Settings, 1, error);
  if (!settings)
    return false;
  *prepared = settings;
  settings->unique = argument_flag(arguments, "unique");
  Text choices = TEXT(REMARK_TYPE_CHOICES);
  for (RemarkType type = 0; type < REMARK_TYPE_COUNT; type++)
    text_next(&choices, ',', &settings->type_names[type]);
  if (argument_flag(arguments, "own_code") &&
      !(settings->foreign = foreign_paths_compile(arena, error)))
    return false;
  return remark_filter_prepare(arguments, arena, &settings->filter, error);
}

static bool list_remark(void *context, const Remark *remark, Error *error) {
  Mapping *mapping = context;
  const Settings *settings = mapping->settings;
  bool is_foreign = false;
  if (settings->foreign && remark->location.present &&
      !pattern_match(settings->foreign, remark->location.file, &is_foreign, error))
    return false;
  if (is_foreign)
    return true;
  if (!remark_message(remark, &mapping->scratch, error))
    return false;
  Value row[WIDTH] = {[TYPE] = value_text(settings->type_names[remark->type]),
                      [PASS] = value_text(remark->pass),
                      [NAME] = value_text(remark->name),
                      [FUNCTION] = value_text(remark->function),
                      [HOTNESS] = remark_hotness(remark),
                      [MESSAGE] = value_text(buffer_text(&mapping->scratch))};
  location_cells(&remark->location, row + SOURCE_FILE);
  map_row(mapping, row + ORIGIN_COLUMN_COUNT);
  return true;
}

static bool map(Mapping *mapping, Error *error) {
  const Settings *settings = mapping->settings;
  return remarks_walk(mapping, &settings->filter, list_remark, mapping, error);
}

// The row that stands for a remark and its repeats.
typedef struct {
  uint64_t number;
  Value hotness;
} Chosen;

// Remarks are known by a 128-bit hash, so that none of their text is held in memory.
typedef struct {
  Interner hashes;
  ARRAY(Chosen) chosen;
  Buffer key;
} Distinct;

static void distinct_free(Distinct *distinct) {
  interner_free(&distinct->hashes);
  array_free(&distinct->chosen);
  buffer_free(&distinct->key);
}

static bool offer_row(Distinct *distinct, const Value *row, uint64_t number, Error *error) {
  if (!cells_to_key(columns + TYPE, row + TYPE, WIDTH - TYPE, &distinct->key, error))
    return false;
  XXH128_hash_t hash = XXH3_128bits(distinct->key.data, distinct->key.size);
  size_t remark = 0;
  if (!interner_add(&distinct->hashes, KEY_OF(hash), &remark, error))
    return false;
  Chosen offered = {number, row[HOTNESS]};
  if (remark == distinct->chosen.count)
    return ARRAY_PUSH(&distinct->chosen, offered, error);
  if (value_compare(TYPE_UNSIGNED, &offered.hotness, &distinct->chosen.items[remark].hotness) > 0)
    distinct->chosen.items[remark] = offered;
  return true;
}

static int compare_numbers(const void *left, const void *right) {
  uint64_t a = ((const Chosen *)left)->number;
  uint64_t b = ((const Chosen *)right)->number;
  return (a > b) - (a < b);
}

static bool fold_repeats(Finishing *finishing, Error *error) {
  SCOPED(distinct_free) Distinct distinct = {0};
  const Value *row = NULL;
  for (uint64_t number = 0; (row = finish_next(finishing)); number++)
    if (!offer_row(&distinct, row, number, error))
      return false;
  ARRAY_SORT(&distinct.chosen, compare_numbers);
  finish_rewind(finishing);
  size_t next = 0;
  for (uint64_t number = 0; next < distinct.chosen.count && (row = finish_next(finishing));
       number++)
    if (number == distinct.chosen.items[next].number) {
      finish_row(finishing, row);
      next++;
    }
  return true;
}

static bool finish(Finishing *finishing, Error *error) {
  const Settings *settings = finishing->settings;
  remarks_warn(finishing, &settings->filter);
  return settings->unique ? fold_repeats(finishing, error) : finish_by_copying(finishing, error);
}

ANALYSIS(remarks) = {
    .name = "remarks",
    .version = 2,
    .is_automatic = true,
    .help = "A row for each optimization remark, with its message. sort=-hotness puts first what "
            "ran most, and rollup=pass,name replaces opt-stats.py.",
    .parameters = PARAMETERS_OF(parameters),
    .marks_sources = true,
    .columns = SCHEMA_OF(columns),
    .plan = {.reads = READS_REMARKS, .cost = 2, .prepare = prepare},
    .map = map,
    .finish = finish,
};
