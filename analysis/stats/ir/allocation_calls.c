// The calls that allocate, numbered across the job.
#include "analysis/instrument/allocators.h"
#include "analysis/instrument/origins.h"
#include "analysis/stats/ir/selection.h"
#include "analysis/stats/ir/shared.h"
#include "analysis/table/schema.h"

// How tables name an allocation site.
//
// Inputs reach a finish step in order of their names. So if a map step gives a row for each of
// allocation_sites_list, a site's number in the job is the count of such rows before it.

#define SITE_COLUMNS                                                                               \
  COLUMN_AS(IDENTITY, FUNCTION, "function", SYMBOL, KEY,                                           \
            "The function whose source has the call, even if inlined"),                            \
      COLUMN_AS(IDENTITY, FILE, "file", TEXT, KEY, "The source file; null without debug info"),    \
      COLUMN_AS(POSITION, LINE, "line", INTEGER, KEY,                                              \
                "The line of the call; null without debug info"),                                  \
      COLUMN_AS(IDENTITY, NAME, "allocator", SYMBOL, KEY, "The function that it calls")
enum { SITE_FUNCTION, SITE_FILE, SITE_LINE, SITE_ALLOCATOR, SITE_COLUMN_COUNT };

static void site_values(const AllocationSite *site, Value values[SITE_COLUMN_COUNT]) {
  SourceLocation place = location_of_instruction(site->instruction, site->holder);
  values[SITE_FUNCTION] = value_text(place.function);
  values[SITE_FILE] = place.file.size ? value_text(place.file) : value_null();
  values[SITE_LINE] = place.line ? value_integer(place.line) : value_null();
  values[SITE_ALLOCATOR] = value_text(site->call.name);
}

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
