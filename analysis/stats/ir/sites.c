#include "analysis/stats/ir/sites.h"

#include "analysis/instrument/origins.h"

void site_values(const AllocationSite *site, Value values[SITE_COLUMN_COUNT]) {
  SourceLocation place = location_of_instruction(site->instruction, site->holder);
  values[SITE_FUNCTION] = value_text(place.function);
  values[SITE_FILE] = place.file.size ? value_text(place.file) : value_null();
  values[SITE_LINE] = place.line ? value_integer(place.line) : value_null();
  values[SITE_ALLOCATOR] = value_text(site->call.name);
}
