#include "analysis/stats/remarks/cells.h"

#include "analysis/table/encoding.h"

void location_cells(const RemarkLocation *location, Value *cells) {
  cells[0] = location->present ? value_text(location->file) : value_null();
  cells[1] = location->present ? value_unsigned(location->line) : value_null();
  cells[2] = location->present ? value_unsigned(location->column) : value_null();
}

Value remark_hotness(const Remark *remark) {
  return remark->has_hotness ? value_unsigned(remark->hotness) : value_null();
}

bool remark_message(const Remark *remark, Buffer *message, Error *error) {
  message->size = 0;
  for (size_t i = 0; i < remark->argument_count; i++)
    buffer_append(message, remark->arguments[i].value);
  return buffer_check(message, error);
}

bool cells_to_key(const Column *columns, const Value *cells, size_t count, Buffer *key,
                  Error *error) {
  key->size = 0;
  for (size_t i = 0; i < count; i++)
    if (columns[i].merge == MERGE_KEY)
      value_encode(key, columns[i].type, &cells[i]);
  return buffer_check(key, error);
}
