#include "analysis/stats/remarks/function_counts.h"

#include "analysis/table/encoding.h"

void repeats_free(Repeats *repeats) {
  buffer_free(&repeats->origin);
  buffer_free(&repeats->key);
  interner_free(&repeats->keys);
  array_free(&repeats->counts);
}

static Text encode_pair(Buffer *buffer, const Value pair[2]) {
  buffer->size = 0;
  value_encode(buffer, TYPE_TEXT, &pair[0]);
  value_encode(buffer, TYPE_TEXT, &pair[1]);
  return buffer_text(buffer);
}

bool repeats_enter(Repeats *repeats, const Value *row) {
  if (text_equal(encode_pair(&repeats->key, row), buffer_text(&repeats->origin)))
    return false;
  encode_pair(&repeats->origin, row);
  interner_free(&repeats->keys);
  repeats->counts.count = 0;
  return true;
}

bool repeats_count(Repeats *repeats, const Value pair[2], Value *earlier, Error *error) {
  Text key = encode_pair(&repeats->key, pair);
  size_t number = 0;
  if (!buffer_check(&repeats->origin, error) || !buffer_check(&repeats->key, error) ||
      !interner_add(&repeats->keys, key, &number, error) ||
      (number == repeats->counts.count && !ARRAY_PUSH(&repeats->counts, 0, error)))
    return false;
  *earlier = value_integer(repeats->counts.items[number]++);
  return true;
}

const Column function_count_mapped_columns[] = {
    ORIGIN_COLUMNS,
    FUNCTION_COUNT_KEYS,
    COLUMN("figure", INTEGER, SUM, "What one remark gives"),
};

typedef struct {
  FunctionCounts counts;
  RemarkFilter filter;
  bool has_source;
} Settings;

bool function_counts_prepare(FunctionCounts counts, const Arguments *arguments, Arena *arena,
                             const void **prepared, Error *error) {
  Settings *settings = ARENA_NEW(arena, Settings, 1, error);
  if (!settings)
    return false;
  *settings = (Settings){counts, .has_source = argument_flag(arguments, "use_debug_loc")};
  *prepared = settings;
  return remark_filter_prepare(arguments, arena, &settings->filter, error);
}

typedef struct {
  Mapping *mapping;
  int64_t unlocated;
} Lister;

static bool is_wanted(const FunctionCounts *counts, const Remark *remark) {
  if (!text_is(remark->name, counts->remark_name))
    return false;
  if (!counts->wanted_type)
    return true;
  const RemarkArgument *type = figure_find(remark, "type");
  return type && text_is(type->value, counts->wanted_type);
}

static bool list_remark(void *context, const Remark *remark, Error *error) {
  Lister *lister = context;
  const Settings *settings = lister->mapping->settings;
  if (!is_wanted(&settings->counts, remark))
    return true;
  if (settings->has_source && !remark->location.present) {
    lister->unlocated++;
    return true;
  }
  Value figure;
  if (!figure_read(remark, settings->counts.figure_key, &figure, error) ||
      (settings->has_source &&
       !figure_print_location(remark->location, &lister->mapping->scratch, error)))
    return false;
  map_row(lister->mapping, (Value[]){value_text(buffer_text(&lister->mapping->scratch)),
                                     value_text(remark->function), figure});
  return true;
}

bool function_counts_map(Mapping *mapping, Error *error) {
  const Settings *settings = mapping->settings;
  Lister lister = {.mapping = mapping};
  if (!figures_walk(mapping, &settings->filter, list_remark, &lister, error))
    return false;
  remarks_tally_unlocated(mapping, lister.unlocated);
  return true;
}

// A function's second row in one input adds up with its second row in another.
static bool add_up_inputs(Finishing *finishing, Groups *sums, Error *error) {
  SCOPED(repeats_free) Repeats repeats = {0};
  for (const Value *mapped; (mapped = finish_next(finishing));) {
    Value row[FUNCTION_COUNT_WIDTH + 1];
    memcpy(row, mapped + ORIGIN_COLUMN_COUNT, FUNCTION_COUNT_WIDTH * sizeof *row);
    repeats_enter(&repeats, mapped);
    if (!repeats_count(&repeats, row, &row[FUNCTION_COUNT_WIDTH], error) ||
        !groups_add(sums, row, error))
      return false;
  }
  return true;
}

bool function_counts_finish(Finishing *finishing, Error *error) {
  const Settings *settings = finishing->settings;
  const Column *columns = settings->counts.columns;
  const Column with_repeat[FUNCTION_COUNT_WIDTH + 1] = {
      columns[0], columns[1], columns[2],
      COLUMN("repeat", INTEGER, KEY, "How many such rows the input had before")};
  SCOPED(groups_free) Groups sums = {.schema = SCHEMA_OF(with_repeat)};
  if (!add_up_inputs(finishing, &sums, error))
    return false;
  size_t hidden = settings->has_source ? 0 : 1;
  finish_columns(finishing, (Schema){columns + hidden, FUNCTION_COUNT_WIDTH - hidden});
  for (size_t i = 0; i < sums.rows.count; i++)
    finish_row(finishing, sums.rows.items[i] + hidden);
  remarks_warn(finishing, &settings->filter);
  if (sums.rows.count == 0)
    finish_warning(finishing, "%s", settings->counts.if_empty);
  return true;
}
