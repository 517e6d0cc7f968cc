#include "analysis/stats/remarks/walk.h"

#include "analysis/read/remark.h"

#include <inttypes.h>

static const char read_tally[] = "remarks_read";
static const char kept_tally[] = "remarks_kept";
static const char unlocated_tally[] = "remarks_unlocated";

// A unit's further damage is only counted.
enum { LISTED_DAMAGE = 10 };

typedef struct {
  Mapping *mapping;
  const RemarkFilter *filter;
  RemarkVisitor *visit;
  void *context;
  int64_t read;
  int64_t kept;
  int64_t damaged;
  Error first_unlisted;
} Walk;

static bool on_remark(void *context, const Remark *remark, Error *error) {
  Walk *walk = context;
  bool kept = true;
  if (walk->filter->description && !remark_filter_test(walk->filter, remark, &kept, error))
    return false;
  walk->read++;
  walk->kept += kept;
  return !kept || walk->visit(walk->context, remark, error);
}

static void on_damage(void *context, const Error *damage) {
  Walk *walk = context;
  if (walk->damaged < LISTED_DAMAGE)
    map_damage(walk->mapping, damage);
  else if (walk->damaged == LISTED_DAMAGE)
    walk->first_unlisted = *damage;
  walk->damaged++;
}

static void on_warning(void *context, const char *warning) {
  const Walk *walk = context;
  map_warning(walk->mapping, "%s", warning);
}

bool remarks_walk(Mapping *mapping, const RemarkFilter *filter, RemarkVisitor *visit, void *context,
                  Error *error) {
  Walk walk = {.mapping = mapping, .filter = filter, .visit = visit, .context = context};
  bool ignores_arguments =
      filter->ignores_arguments && filter->matchers[FILTER_ARGUMENT].source.size == 0;
  RemarkSink sink = {on_remark, on_damage, on_warning, &walk, ignores_arguments};
  const Input *input = mapping->input;
  // An empty file whose object has strings for it is a bitstream that has lost its remarks.
  bool is_bitstream = input->kind == KIND_BITSTREAM_REMARKS || input->companion.size > 0;
  if (!(is_bitstream ? remark_bitstream_read : remark_yaml_read)(input, &sink, error))
    return false;
  int64_t unlisted = walk.damaged - LISTED_DAMAGE;
  if (unlisted > 1)
    error_add_context(&walk.first_unlisted, "%" PRId64 " more damaged places, starting with",
                      unlisted);
  if (unlisted > 0)
    map_damage(mapping, &walk.first_unlisted);
  map_tally(mapping, read_tally, walk.read);
  map_tally(mapping, kept_tally, walk.kept);
  return true;
}

void remarks_tally_unlocated(Mapping *mapping, int64_t count) {
  map_tally(mapping, unlocated_tally, count);
}

void remarks_warn(Finishing *finishing, const RemarkFilter *filter) {
  if (filter->description && finish_tally(finishing, kept_tally) == 0)
    finish_warning(finishing, "the filter %s matches no remark of the %" PRId64 " read",
                   filter->description, finish_tally(finishing, read_tally));
  int64_t unlocated = finish_tally(finishing, unlocated_tally);
  if (unlocated)
    finish_warning(finishing,
                   "%" PRId64 " %s no location and %s left out; compiling with -g gives most "
                   "remarks one",
                   unlocated, unlocated == 1 ? "remark has" : "remarks have",
                   unlocated == 1 ? "is" : "are");
}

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
