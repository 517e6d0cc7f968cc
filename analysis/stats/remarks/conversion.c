#include "analysis/stats/remarks/conversion.h"

#include <inttypes.h>

typedef struct {
  const RemarkFormat *format;
  void *writer;
  int64_t left_out;
  Error first_left_out;
} Conversion;

static bool convert(void *context, const Remark *remark, Error *error) {
  Conversion *conversion = context;
  const char *obstacle = conversion->format->obstacle(remark);
  if (!obstacle)
    return conversion->format->write(conversion->writer, remark, error);
  if (conversion->left_out++ == 0)
    error_set(&conversion->first_left_out, ERROR_ANALYSIS_FAILED,
              "%s cannot hold %s, which the remark '%.*s' of '%.*s' has", conversion->format->name,
              obstacle, TEXT_ARGS(remark->name), TEXT_ARGS(remark->function));
  return true;
}

bool conversion_map(Mapping *mapping, const RemarkFormat *format, void *writer, Error *error) {
  Conversion conversion = {.format = format, .writer = writer};
  if (!remarks_walk(mapping, mapping->settings, convert, &conversion, error))
    return false;
  if (conversion.left_out) {
    error_add_context(&conversion.first_left_out, "%" PRId64 " %s left out", conversion.left_out,
                      conversion.left_out == 1 ? "remark is" : "remarks are");
    map_damage(mapping, &conversion.first_left_out);
  }
  return true;
}
