// Counts remarks, or sums their integer arguments, as `llvm-remarkutil count` does.
#include "analysis/stats/analysis.h"
#include "analysis/stats/remarks/key_table.h"
#include "analysis/stats/remarks/walk.h"

typedef enum { BY_SOURCE, BY_FUNCTION, BY_FUNCTION_WITH_LOCATION, BY_TOTAL } Grouping;

enum { COUNT_COLUMN = BY_TOTAL + 1 };

static const char *const groupings[] = {"source", "function", "function-with-loc", "total"};

static const Parameter parameters[] = {
    {.name = "count_by",
     .kind = PARAMETER_CHOICE,
     .help = "Count the remarks, or sum their integer arguments with a column for each key",
     .fallback = "remark-name",
     .choices = "remark-name,arg"},
    {.name = "args",
     .kind = PARAMETER_LIST,
     .help = "The keys that count_by=arg sums; all, if neither this nor rargs is given"},
    {.name = "rargs",
     .kind = PARAMETER_TEXTS,
     .help = "A regular expression for the keys that count_by=arg sums"},
    {.name = "group_by",
     .kind = PARAMETER_CHOICE,
     .help = "What a row stands for; source and function-with-loc leave out remarks with no "
             "location",
     .fallback = "source",
     .choices = "source,function,function-with-loc,total"},
    REMARK_FILTER_PARAMETERS,
};

// The result has the one group column that group_by chooses.
static const Column columns[] = {
    [BY_SOURCE] = COLUMN_AS(IDENTITY, FILE, "Source", TEXT, KEY,
                            "The file of the remarks' location; only with group_by=source"),
    [BY_FUNCTION] = COLUMN_AS(IDENTITY, FUNCTION, "Function", SYMBOL, KEY,
                              "The remarks' function; only with group_by=function"),
    // The misspelling is llvm-remarkutil's, and scripts that read its output depend on it.
    [BY_FUNCTION_WITH_LOCATION] =
        COLUMN_AS(IDENTITY, NAME, "FuctionWithDebugLoc", PROSE, KEY,
                  "Both, under llvm-remarkutil's spelling; only with group_by=function-with-loc"),
    [BY_TOTAL] = COLUMN("Total", TEXT, KEY, "The word Total; only with group_by=total"),
    [COUNT_COLUMN] =
        COLUMN("Count", INTEGER, SUM,
               "The number of remarks. With count_by=arg there is a column for each key instead"),
};

typedef struct {
  RemarkFilter filter;
  Grouping grouping;
  bool sums_arguments;
  KeyChoice keys;
} Settings;

static bool prepare(const Arguments *arguments, Arena *arena, const void **prepared, Error *error) {
  Settings *settings = ARENA_NEW(arena, Settings, 1, error);
  if (!settings)
    return false;
  for (Grouping grouping = 0; grouping < COUNT_OF(groupings); grouping++)
    if (strcmp(argument_string(arguments, "group_by"), groupings[grouping]) == 0)
      settings->grouping = grouping;
  settings->sums_arguments = strcmp(argument_string(arguments, "count_by"), "arg") == 0;
  settings->keys = (KeyChoice){.text_parameter = "args", .pattern_parameter = "rargs"};
  *prepared = settings;
  if (!key_choice_prepare(arguments, arena, &settings->keys, error) ||
      !remark_filter_prepare(arguments, arena, &settings->filter, error))
    return false;
  settings->filter.ignores_arguments = !settings->sums_arguments;
  return true;
}

typedef struct {
  const Settings *settings;
  KeySums sums;
  Buffer joined_name;
} Counter;

static void counter_free(Counter *counter) {
  key_sums_free(&counter->sums);
  buffer_free(&counter->joined_name);
}

static Value group_of(Counter *counter, const Remark *remark) {
  Grouping grouping = counter->settings->grouping;
  if (grouping == BY_FUNCTION)
    return value_text(remark->function);
  if (grouping == BY_TOTAL)
    return value_text(TEXT("Total"));
  if (!remark->location.present)
    return value_null();
  if (grouping == BY_SOURCE)
    return value_text(remark->location.file);
  counter->joined_name.size = 0;
  buffer_append(&counter->joined_name, remark->location.file);
  buffer_append_byte(&counter->joined_name, ':');
  buffer_append(&counter->joined_name, remark->function);
  return value_text(buffer_text(&counter->joined_name));
}

static bool count_remark(void *context, const Remark *remark, Error *error) {
  Counter *counter = context;
  const Settings *settings = counter->settings;
  Value group = group_of(counter, remark);
  return settings->sums_arguments
             ? key_sums_add_arguments(&counter->sums, group, &settings->keys, remark, error)
             : key_sums_add_one(&counter->sums, &group, error);
}

static bool map(Mapping *mapping, Error *error) {
  const Settings *settings = mapping->settings;
  SCOPED(counter_free)
  Counter counter = {settings, .sums.cells.schema = SCHEMA_OF(key_cell_columns)};
  if (!remarks_walk(mapping, &settings->filter, count_remark, &counter, error) ||
      !buffer_check(&counter.joined_name, error))
    return false;
  key_sums_map(mapping, &counter.sums);
  return true;
}

static bool finish(Finishing *finishing, Error *error) {
  const Settings *settings = finishing->settings;
  remarks_warn(finishing, &settings->filter);
  if (!settings->sums_arguments && settings->keys.count)
    finish_warning(finishing, "args and rargs have no effect without count_by=arg");
  KeyLayout layout = {.group_column = &columns[settings->grouping],
                      .sorts_rows = true,
                      .first_key = settings->sums_arguments ? NULL : COUNT_KEY,
                      .choice = settings->sums_arguments ? &settings->keys : &(KeyChoice){0}};
  return finish_key_table(finishing, layout, error);
}

ANALYSIS(remark_count) = {
    .name = "remark_count",
    .version = 1,
    .help = "The number of optimization remarks, or the sums of their integer arguments, by source "
            "file or function, over all the inputs. It replaces llvm-remarkutil count.",
    .parameters = PARAMETERS_OF(parameters),
    .columns = SCHEMA_OF(columns),
    .mapped_columns = SCHEMA_OF(key_cell_columns),
    .plan = {.reads = REMARKS_WALKED, .cost = 1, .prepare = prepare},
    .map = map,
    .finish = finish,
};
