// The calls that allocate, numbered across the job.
#include "analysis/stats/ir/selection.h"
#include "analysis/stats/ir/shared.h"
#include "analysis/stats/ir/sites.h"

static const Parameter parameters[] = {SELECTION_PARAMETERS};

enum { SITE = ORIGIN_COLUMN_COUNT, WIDTH = SITE + 1 + SITE_COLUMN_COUNT };
static const Column columns[WIDTH] = {
    ORIGIN_COLUMNS,
    COLUMN_AS(POSITION, SITE, "site", INTEGER, KEY,
              "Its number in the job, whichever functions are selected"),
    SITE_COLUMNS,
};

// Sites that are not selected still take a number.
enum { MAPPED_SELECTED = SITE };
static const Column mapped_columns[WIDTH] = {
    ORIGIN_COLUMNS, {.name = "selected", .type = TYPE_BOOLEAN}, SITE_COLUMNS};

static bool map(Mapping *mapping, Error *error) {
  LLVMModuleRef module = shared_module(mapping, AS_GIVEN, error);
  AllocationSites sites;
  Definitions definitions;
  // The filter is here for its notes: a function that allocates nothing is still a match.
  if (!module || !allocation_sites_list(module, mapping->arena, &sites, error) ||
      !definitions_list(module, mapping->arena, &definitions, error) ||
      !selection_filter(mapping->settings, mapping, &definitions, error))
    return false;
  for (size_t i = 0; i < sites.count; i++) {
    Value row[1 + SITE_COLUMN_COUNT];
    site_values(&sites.items[i], row + 1);
    Text names[] = {sites.items[i].holder.name, row[1 + SITE_FUNCTION].text};
    bool selected = false;
    if (!selection_takes(mapping->settings, mapping, names, COUNT_OF(names), &selected, error))
      return false;
    row[0] = value_integer(selected);
    map_row(mapping, row);
  }
  return true;
}

static bool finish(Finishing *finishing, UNUSED Error *error) {
  int64_t site = 0;
  for (const Value *mapped = NULL; (mapped = finish_next(finishing)); site++) {
    Value row[WIDTH];
    memcpy(row, mapped, sizeof row);
    row[SITE] = value_integer(site);
    if (mapped[MAPPED_SELECTED].integer)
      finish_row(finishing, row);
  }
  selection_warn(finishing->settings, finishing);
  return true;
}

ANALYSIS(allocation_calls) = {
    .name = "allocation_calls",
    .version = 1,
    .help = "The calls that allocate memory, numbered from 0 across the job with the modules in "
            "order of their names",
    .parameters = PARAMETERS_OF(parameters),
    .columns = SCHEMA_OF(columns),
    .mapped_columns = SCHEMA_OF(mapped_columns),
    .plan = {.reads = READS_IR, .cost = COST_OF_READING_IR, .prepare = prepare_selection},
    .map = map,
    .finish = finish,
};
