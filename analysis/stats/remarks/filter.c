#include "analysis/stats/remarks/filter.h"

static const struct {
  const char *text;
  const char *pattern;
} parameter_names[FILTER_COUNT] = {
    [FILTER_NAME] = {"remark_name", "rremark_name"},
    [FILTER_PASS] = {"pass_name", "rpass_name"},
    [FILTER_FUNCTION] = {"function", "rfunction"},
    [FILTER_ARGUMENT] = {"filter_arg_by", "rfilter_arg_by"},
};

bool matcher_make(Text source, bool is_pattern, Arena *arena, Matcher *matcher, Error *error) {
  *matcher = (Matcher){source, is_pattern ? pattern_compile(arena, source, error) : NULL};
  return !is_pattern || matcher->pattern;
}

bool matcher_test(const Matcher *matcher, Text subject, bool *matched, Error *error) {
  if (matcher->pattern)
    return pattern_match(matcher->pattern, subject, matched, error);
  *matched =
      text_equal(subject, matcher->source) || text_equal(text_trim(subject), matcher->source);
  return true;
}

static Text value_of(const Arguments *arguments, const char *name) {
  Argument argument = argument_named(arguments, name);
  return argument.count ? argument.values[0] : TEXT("");
}

static bool describe(RemarkFilter *filter, const char *name, Text value, Arena *arena,
                     Error *error) {
  const char *before = filter->description;
  filter->description = arena_printf(arena, error, "%s%s%s=%.*s", before ? before : "",
                                     before ? ", " : "", name, TEXT_ARGS(value));
  return filter->description != NULL;
}

static bool prepare_matcher(const Arguments *arguments, Filtered field, Arena *arena,
                            RemarkFilter *filter, Error *error) {
  const char *text_name = parameter_names[field].text;
  const char *pattern_name = parameter_names[field].pattern;
  bool is_pattern = value_of(arguments, pattern_name).size != 0;
  if (is_pattern && value_of(arguments, text_name).size)
    return FAIL(error, ERROR_BAD_PARAMETER, "give '%s' or '%s', not both", text_name, pattern_name);
  const char *name = is_pattern ? pattern_name : text_name;
  Text source = value_of(arguments, name);
  if (!matcher_make(source, is_pattern, arena, &filter->matchers[field], error))
    return FAIL_WITHIN(error, "%s", name);
  return source.size == 0 || describe(filter, name, source, arena, error);
}

bool remark_filter_prepare(const Arguments *arguments, Arena *arena, RemarkFilter *filter,
                           Error *error) {
  *filter = (RemarkFilter){0};
  for (Filtered field = 0; field < FILTER_COUNT; field++)
    if (!prepare_matcher(arguments, field, arena, filter, error))
      return false;
  Text type = value_of(arguments, "remark_type");
  filter->has_type = type.size != 0;
  if (!filter->has_type)
    return true;
  Text choices = TEXT(REMARK_TYPE_CHOICES);
  for (Text choice; text_next(&choices, ',', &choice) && !text_equal(choice, type);)
    filter->type++;
  return describe(filter, "remark_type", type, arena, error);
}

static bool test_arguments(const Matcher *matcher, const Remark *remark, bool *kept, Error *error) {
  *kept = false;
  for (size_t i = 0; !*kept && i < remark->argument_count; i++)
    if (!matcher_test(matcher, remark->arguments[i].value, kept, error))
      return false;
  return true;
}

bool remark_filter_test(const RemarkFilter *filter, const Remark *remark, bool *kept,
                        Error *error) {
  const Text subjects[FILTER_COUNT] = {[FILTER_NAME] = remark->name,
                                       [FILTER_PASS] = remark->pass,
                                       [FILTER_FUNCTION] = remark->function};
  *kept = !filter->has_type || filter->type == remark->type;
  for (Filtered field = 0; *kept && field < FILTER_COUNT; field++) {
    const Matcher *matcher = &filter->matchers[field];
    if (matcher->source.size == 0)
      continue;
    if (field == FILTER_ARGUMENT ? !test_arguments(matcher, remark, kept, error)
                                 : !matcher_test(matcher, subjects[field], kept, error))
      return false;
  }
  return true;
}

bool remark_filter_as_settings(const Arguments *arguments, Arena *arena, const void **settings,
                               Error *error) {
  RemarkFilter *filter = ARENA_NEW(arena, RemarkFilter, 1, error);
  *settings = filter;
  return filter && remark_filter_prepare(arguments, arena, filter, error);
}
