// Counts remarks, or sums their integer arguments, as `llvm-remarkutil count` does.
#include "analysis/stats/analysis.h"
#include "analysis/stats/remarks/key_sums.h"
#include "analysis/stats/remarks/walk.h"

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

// The result has the one group column that group_by chooses. The default result comes first.
static const Column columns[] = {
    [BY_SOURCE] = COLUMN_AS(IDENTITY, GROUP, "Source", TEXT, KEY,
                            "The file of the remarks' location; only with group_by=source"),
    COLUMN("Count", INTEGER, SUM,
           "The number of remarks. With count_by=arg there is a column for each key instead"),
    [BY_FUNCTION + 1] = COLUMN_AS(IDENTITY, FUNCTION, "Function", SYMBOL, KEY,
                                  "The remarks' function; only with group_by=function"),
    // The misspelling is llvm-remarkutil's, and scripts that read its output depend on it.
    [BY_FUNCTION_WITH_LOCATION + 1] =
        COLUMN_AS(IDENTITY, NAME, "FuctionWithDebugLoc", PROSE, KEY,
                  "Both, under llvm-remarkutil's spelling; only with group_by=function-with-loc"),
    [BY_TOTAL + 1] = COLUMN("Total", TEXT, KEY, "The word Total; only with group_by=total"),
};

static bool prepare(const Arguments *arguments, Arena *arena, const void **prepared, Error *error) {
  KeySettings *settings = ARENA_NEW(arena, KeySettings, 1, error);
  if (!settings)
    return false;
  for (Grouping grouping = 0; grouping < COUNT_OF(groupings); grouping++)
    if (strcmp(argument_string(arguments, "group_by"), groupings[grouping]) == 0)
      settings->grouping = grouping;
  settings->counts_remarks = strcmp(argument_string(arguments, "count_by"), "arg") != 0;
  settings->total_name = TEXT("Total");
  settings->keys = (KeyChoice){.text_parameter = "args", .pattern_parameter = "rargs"};
  *prepared = settings;
  if (!key_choice_prepare(arguments, arena, &settings->keys, error) ||
      !remark_filter_prepare(arguments, arena, &settings->filter, error))
    return false;
  settings->filter.ignores_arguments = settings->counts_remarks;
  return true;
}

static bool finish(Finishing *finishing, Error *error) {
  const KeySettings *settings = finishing->settings;
  remarks_warn(finishing, &settings->filter);
  if (settings->counts_remarks && settings->keys.count)
    finish_warning(finishing, "args and rargs have no effect without count_by=arg");
  KeyLayout layout = {.group_column =
                          &columns[settings->grouping + (settings->grouping != BY_SOURCE)],
                      .sorts_rows = true,
                      .first_key = settings->counts_remarks ? COUNT_KEY : NULL,
                      .choice = settings->counts_remarks ? &(KeyChoice){0} : &settings->keys};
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
    .plan = {.reads = READS_REMARKS, .cost = 1, .prepare = prepare},
    .map = key_sums_map,
    .finish = finish,
};
