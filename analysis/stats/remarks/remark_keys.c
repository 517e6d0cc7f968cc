// Sums chosen arguments of remarks: in total, by source file or by function.
#include "analysis/stats/analysis.h"
#include "analysis/stats/remarks/key_sums.h"
#include "analysis/stats/remarks/walk.h"

static const Parameter parameters[] = {
    {.name = "keys",
     .kind = PARAMETER_LIST,
     .help = "The keys to sum, which are the first columns. If neither this nor rkeys is given, "
             "all that have an integer value"},
    {.name = "rkeys",
     .kind = PARAMETER_TEXTS,
     .help = "A regular expression that adds a column for each key that it matches. If"
             " the table would have no column, it has a zero under this text"},
    {.name = "collect_per_source",
     .kind = PARAMETER_FLAG,
     .help = "A row for each source file, leaving out remarks with no location"},
    {.name = "collect_per_function", .kind = PARAMETER_FLAG, .help = "A row for each function"},
    {.name = "collect_per_module",
     .kind = PARAMETER_FLAG,
     .help = "Keep the inputs apart, alone or with either of the two above. The columns project "
             "and module then come first"},
    REMARK_FILTER_PARAMETERS,
};

// The first two are in the order of Grouping.
static const Column columns[] = {
    COLUMN_AS(IDENTITY, GROUP, "Source", TEXT, KEY,
              "The file of the remarks' location; only with collect_per_source"),
    COLUMN_AS(IDENTITY, FUNCTION, "Function", SYMBOL, KEY,
              "The remarks' function; only with collect_per_function"),
    COLUMN("KEY", INTEGER, SUM,
           "A column for each key, under its name: the sum of its first integer in each remark"),
};

static bool prepare(const Arguments *arguments, Arena *arena, const void **prepared, Error *error) {
  bool per_source = argument_flag(arguments, "collect_per_source");
  bool per_function = argument_flag(arguments, "collect_per_function");
  if (per_source && per_function)
    return FAIL(error, ERROR_BAD_PARAMETER,
                "give 'collect_per_source' or 'collect_per_function', not both");
  KeySettings *settings = ARENA_NEW(arena, KeySettings, 1, error);
  if (!settings)
    return false;
  settings->total_name = TEXT("");
  settings->keys = (KeyChoice){"keys", "rkeys", .keeps_empty_columns = true};
  settings->grouping = per_source ? BY_SOURCE : per_function ? BY_FUNCTION : BY_TOTAL;
  settings->per_module = argument_flag(arguments, "collect_per_module");
  *prepared = settings;
  return key_choice_prepare(arguments, arena, &settings->keys, error) &&
         remark_filter_prepare(arguments, arena, &settings->filter, error);
}

static bool finish(Finishing *finishing, Error *error) {
  const KeySettings *settings = finishing->settings;
  remarks_warn(finishing, &settings->filter);
  KeyLayout layout = {.group_column =
                          settings->grouping == BY_TOTAL ? NULL : &columns[settings->grouping],
                      .choice = &settings->keys,
                      .per_module = settings->per_module};
  return finish_key_table(finishing, layout, error);
}

ANALYSIS(remark_keys) = {
    .name = "remark_keys",
    .version = 2,
    .help =
        "The sums of chosen arguments of remarks, over all the inputs: one row, or one for each "
        "source file or function in order of first appearance.",
    .parameters = PARAMETERS_OF(parameters),
    .columns = SCHEMA_OF(columns),
    .mapped_columns = SCHEMA_OF(key_cell_columns),
    .plan = {.reads = READS_REMARKS, .cost = 1, .prepare = prepare},
    .map = key_sums_map,
    .finish = finish,
};
