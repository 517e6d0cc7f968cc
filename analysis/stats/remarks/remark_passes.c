// Which passes left remarks in each input. It shows what a build's flags let through.
#include "analysis/stats/analysis.h"
#include "analysis/stats/remarks/walk.h"

static const Column columns[] = {
    ORIGIN_COLUMNS,
    COLUMN("pass", TEXT, KEY, "The pass; null in the row of an input with no remarks"),
    COLUMN("remarks", INTEGER, SUM, "Its remarks"),
};

typedef struct {
  Interner passes;
  ARRAY(int64_t) counts;
} Counts;

static void counts_free(Counts *counts) {
  interner_free(&counts->passes);
  array_free(&counts->counts);
}

static bool count_remark(void *context, const Remark *remark, Error *error) {
  Counts *counts = context;
  size_t number = 0;
  if (!interner_add(&counts->passes, remark->pass, &number, error) ||
      (number == counts->counts.count && !ARRAY_PUSH(&counts->counts, 0, error)))
    return false;
  counts->counts.items[number]++;
  return true;
}

static bool map(Mapping *mapping, Error *error) {
  SCOPED(counts_free) Counts counts = {0};
  if (!remarks_walk(mapping, &(RemarkFilter){0}, count_remark, &counts, error))
    return false;
  for (size_t i = 0; i < counts.counts.count; i++)
    map_row(mapping, (Value[]){value_text(counts.passes.keys.items[i]),
                               value_integer(counts.counts.items[i])});
  if (counts.counts.count == 0)
    map_row(mapping, (Value[]){value_null(), value_integer(0)});
  return true;
}

ANALYSIS(remark_passes) = {
    .name = "remark_passes",
    .version = 1,
    .help = "How many remarks each pass left in each input.",
    .columns = SCHEMA_OF(columns),
    .plan = {.reads = READS_REMARKS, .cost = 1},
    .map = map,
    .finish = finish_by_merging,
};
