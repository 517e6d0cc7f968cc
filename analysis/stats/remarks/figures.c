#include "analysis/stats/remarks/figures.h"

#include "analysis/table/encoding.h"

#include <inttypes.h>

void location_cells(const RemarkLocation *location, Value *cells) {
  cells[0] = location->present ? value_text(location->file) : value_null();
  cells[1] = location->present ? value_unsigned(location->line) : value_null();
  cells[2] = location->present ? value_unsigned(location->column) : value_null();
}

Value remark_hotness(const Remark *remark) {
  return remark->has_hotness ? value_unsigned(remark->hotness) : value_null();
}

bool remark_message(const Remark *remark, Buffer *message, Error *error) {
  // LLVM's arguments are pieces of a sentence, with a String between any two others. MLIR's are
  // separate facts.
  bool are_separate = remark->argument_count > 1 && !figure_find(remark, "String");
  message->size = 0;
  for (size_t i = 0; i < remark->argument_count; i++) {
    const RemarkArgument *argument = &remark->arguments[i];
    if (are_separate && i > 0)
      buffer_append(message, TEXT("; "));
    if (are_separate && !text_is(argument->key, "Remark"))
      buffer_printf(message, "%.*s: ", TEXT_ARGS(argument->key));
    buffer_append(message, argument->value);
  }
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

bool figure_is_integer(Text text) {
  text_consume(&text, TEXT("-"));
  for (size_t i = 0; i < text.size; i++)
    if (text.data[i] < '0' || text.data[i] > '9')
      return false;
  return text.size != 0;
}

const RemarkArgument *figure_find(const Remark *remark, const char *key) {
  Text wanted = text_of(key);
  for (size_t i = 0; i < remark->argument_count; i++)
    if (text_equal(remark->arguments[i].key, wanted))
      return &remark->arguments[i];
  return NULL;
}

static bool fail_within_remark(const Remark *remark, Error *error) {
  return FAIL_WITHIN(error, "the remark %.*s of '%.*s'", TEXT_ARGS(remark->name),
                     TEXT_ARGS(remark->function));
}

bool figure_parse(const Remark *remark, const RemarkArgument *argument, Value *figure,
                  Error *error) {
  *figure = value_integer(0);
  if (text_to_integer(argument->value, &figure->integer))
    return true;
  bool is_huge = figure_is_integer(argument->value);
  error_set(error, is_huge ? ERROR_OVERFLOW : ERROR_BAD_REMARKS, "%.*s is '%.*s', which %s",
            TEXT_ARGS(argument->key), TEXT_ARGS(argument->value),
            is_huge ? "does not fit in a signed 64-bit integer" : "is no integer");
  return fail_within_remark(remark, error);
}

bool figure_read(const Remark *remark, const char *key, Value *figure, Error *error) {
  const RemarkArgument *argument = figure_find(remark, key);
  if (argument)
    return figure_parse(remark, argument, figure, error);
  error_set(error, ERROR_BAD_REMARKS, "it has no argument %s", key);
  return fail_within_remark(remark, error);
}

bool figure_print_location(RemarkLocation location, Buffer *text, Error *error) {
  text->size = 0;
  buffer_append(text, location.file);
  buffer_printf(text, ":%" PRIu64 ":%" PRIu64, location.line, location.column);
  return buffer_check(text, error);
}

typedef struct {
  RemarkVisitor *visit;
  void *context;
  int64_t malformed;
  Error first;
} Screen;

static bool screen_remark(void *context, const Remark *remark, Error *error) {
  Screen *screen = context;
  if (screen->visit(screen->context, remark, error))
    return true;
  if (error->code != ERROR_BAD_REMARKS)
    return false;
  if (screen->malformed++ == 0)
    screen->first = *error;
  error->code = ERROR_NONE;
  return true;
}

bool figures_walk(Mapping *mapping, const RemarkFilter *filter, RemarkVisitor *visit, void *context,
                  Error *error) {
  Screen screen = {.visit = visit, .context = context};
  if (!remarks_walk(mapping, filter, screen_remark, &screen, error))
    return false;
  if (screen.malformed > 1)
    error_add_context(&screen.first, "%" PRId64 " malformed remarks, starting with",
                      screen.malformed);
  if (screen.malformed > 0)
    map_damage(mapping, &screen.first);
  return true;
}

// The message reads "'f' not inlined into 'g' because too costly to inline (cost=…)".
// Swift's names no caller, and all of it is the reason.
Text inliner_reason(const Remark *remark, const RemarkArgument *caller, Buffer *buffer) {
  buffer->size = 0;
  for (size_t i = caller ? (size_t)(caller - remark->arguments) + 1 : 0; i < remark->argument_count;
       i++)
    buffer_append(buffer, remark->arguments[i].value);
  Text reason = buffer_text(buffer);
  text_consume(&reason, TEXT("'"));
  text_consume(&reason, TEXT(":"));
  text_consume(&reason, TEXT(" because"));
  reason = text_trim(reason);
  return reason.size ? reason : remark->name;
}
