#include "analysis/stats/profile/site_rows.h"

#include "analysis/instrument/allocators.h"
#include "analysis/instrument/origins.h"
#include "analysis/read/site_counts.h"
#include "analysis/stats/ir/shared.h"
#include "analysis/stats/profile/report.h"

#include <xxhash.h>

const Column site_columns[ORIGIN_COLUMN_COUNT + SITE_WIDTH] = {
    ORIGIN_COLUMNS,
    COLUMN("kind", INTEGER, KEY, NULL),
    COLUMN("profiled_module", TEXT, KEY, NULL),
    COLUMN("fingerprint", UNSIGNED, KEY, NULL),
    COLUMN("index", INTEGER, KEY, NULL),
    COLUMN("total", INTEGER, SAME, NULL),
    COLUMN("function", SYMBOL, SAME, NULL),
    COLUMN("file", TEXT, SAME, NULL),
    COLUMN("line", INTEGER, SAME, NULL),
    COLUMN("allocator", SYMBOL, SAME, NULL),
    COLUMN("objects", INTEGER, SUM, NULL),
    COLUMN("bytes", INTEGER, SUM, NULL),
};

// Maps a heading, and leaves `row` ready for the sites. `module` is NULL unless it is a profile's.
static void map_heading(Mapping *mapping, InputKind kind, const ProfileModule *module, size_t total,
                        Value *row) {
  for (size_t i = 0; i < SITE_WIDTH; i++)
    row[i] = value_null();
  row[SITE_KIND] = value_integer(kind);
  if (module) {
    Text sites = module->site_descriptions;
    row[SITE_MODULE] = value_text(module->name);
    row[SITE_FINGERPRINT] = value_unsigned(XXH3_64bits(sites.data, sites.size));
  }
  row[SITE_TOTAL] = value_integer((int64_t)total);
  map_row(mapping, row);
  row[SITE_TOTAL] = value_null();
}

static bool map_profiled_module(Mapping *mapping, const ProfileModule *module, Error *error) {
  const Column *columns = site_columns + ORIGIN_COLUMN_COUNT;
  Value row[SITE_WIDTH];
  map_heading(mapping, KIND_PROFILE, module, module->sites.count, row);
  for (size_t i = 0; i < module->sites.count; i++) {
    const ProfileStructure *site = &module->sites.items[i];
    uint64_t objects = site->figures[IRSTAT_FIGURE_ALLOCATIONS];
    uint64_t bytes = site->figures[IRSTAT_FIGURE_BYTES_ALLOCATED];
    if (objects == 0)
      continue;
    row[SITE_INDEX] = value_integer((int64_t)i);
    values_of_location(site->place, &row[SITE_FUNCTION]);
    row[SITE_ALLOCATOR] = value_text(site->name);
    if (!value_of_product(objects, 1, &columns[SITE_OBJECTS], &row[SITE_OBJECTS], error) ||
        !value_of_product(bytes, 1, &columns[SITE_BYTES], &row[SITE_BYTES], error))
      return false;
    map_row(mapping, row);
  }
  return true;
}

static bool map_profile(Mapping *mapping, Error *error) {
  const Profile *profile = shared_profile(mapping, error);
  for (size_t i = 0; profile && i < profile->count; i++)
    if (!map_profiled_module(mapping, &profile->items[i], error))
      return false;
  return profile != NULL;
}

static bool map_counts_file(Mapping *mapping, Error *error) {
  SCOPED(site_counts_free) SiteCounts counts = {0};
  if (!site_counts_read(mapping->input->stream, &counts, error))
    return false;
  Value row[SITE_WIDTH];
  map_heading(mapping, KIND_SITE_COUNTS, NULL, counts.sites.count, row);
  for (size_t i = 0; i < counts.sites.count; i++) {
    row[SITE_INDEX] = value_integer((int64_t)i);
    row[SITE_OBJECTS] = value_integer(counts.sites.items[i].objects);
    row[SITE_BYTES] = value_integer(counts.sites.items[i].bytes);
    if (row[SITE_OBJECTS].integer > 0)
      map_row(mapping, row);
  }
  return true;
}

static bool map_bitcode(Mapping *mapping, Error *error) {
  LLVMModuleRef module = shared_module(mapping, AS_GIVEN, error);
  AllocationSites sites;
  if (!module || !allocation_sites_list(module, mapping->arena, &sites, error))
    return false;
  Value row[SITE_WIDTH];
  map_heading(mapping, KIND_BITCODE, NULL, sites.count, row);
  for (size_t i = 0; i < sites.count; i++) {
    const AllocationSite *site = &sites.items[i];
    SourceLocation place = location_of_instruction(site->instruction, site->holder);
    row[SITE_INDEX] = value_integer((int64_t)i);
    values_of_location((ProfileLocation){place.function, place.file, place.line},
                       &row[SITE_FUNCTION]);
    row[SITE_ALLOCATOR] = value_text(site->call.name);
    map_row(mapping, row);
  }
  return true;
}

bool map_sites(Mapping *mapping, Error *error) {
  if (mapping->input->kind == KIND_PROFILE)
    return map_profile(mapping, error);
  return mapping->input->kind == KIND_SITE_COUNTS ? map_counts_file(mapping, error)
                                                  : map_bitcode(mapping, error);
}
