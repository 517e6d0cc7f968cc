// The parameters by which every remark analysis picks its remarks.
#pragma once

#include "analysis/base/pattern.h"
#include "analysis/read/remark.h"
#include "analysis/stats/arguments.h"

// In the order of RemarkType.
#define REMARK_TYPE_CHOICES                                                                        \
  "unknown,passed,missed,analysis,analysis-fp-commute,analysis-aliasing,failure"

// clang-format off
#define REMARK_TEXT_FILTER(parameter, subject)                                                     \
  {.name = (parameter), .kind = PARAMETER_TEXT, .help = "Only remarks " subject " is this"},       \
  {.name = "r" parameter, .kind = PARAMETER_TEXT,                                                  \
   .help = "Only remarks " subject " matches this regular expression"}

// For an analysis's array of parameters.
#define REMARK_FILTER_PARAMETERS                                                                   \
  REMARK_TEXT_FILTER("remark_name", "whose name"),                                                 \
  REMARK_TEXT_FILTER("pass_name", "whose pass"),                                                   \
  REMARK_TEXT_FILTER("function", "whose function's symbol"),                                       \
  REMARK_TEXT_FILTER("filter_arg_by", "with an argument whose value"),                             \
  {.name = "remark_type", .kind = PARAMETER_CHOICE, .help = "Only remarks of this type",           \
   .choices = REMARK_TYPE_CHOICES}
// clang-format on

// A wanted text, or a regular expression.
typedef struct {
  Text source;
  const Pattern *pattern; // NULL for a text.
} Matcher;

MUST_CHECK bool matcher_make(Text source, bool is_pattern, Arena *arena, Matcher *matcher,
                             Error *error);
// As in llvm-remarkutil, a text also matches a subject that has white space around it.
MUST_CHECK bool matcher_test(const Matcher *matcher, Text subject, bool *matched, Error *error);

typedef enum { FILTER_NAME, FILTER_PASS, FILTER_FUNCTION, FILTER_ARGUMENT, FILTER_COUNT } Filtered;

typedef struct {
  Matcher matchers[FILTER_COUNT]; // One with an empty source is not in use.
  bool has_type;
  RemarkType type;
  const char *description; // "pass_name=inline, remark_type=missed", or NULL if it keeps all.
  bool ignores_arguments;  // An analysis that never reads a remark's arguments may set this.
} RemarkFilter;

// For an analysis's `prepare`.
MUST_CHECK bool remark_filter_prepare(const Arguments *arguments, Arena *arena,
                                      RemarkFilter *filter, Error *error);
MUST_CHECK bool remark_filter_test(const RemarkFilter *filter, const Remark *remark, bool *kept,
                                   Error *error);
// The whole `prepare` of an analysis whose settings are a RemarkFilter and nothing else.
MUST_CHECK bool remark_filter_as_settings(const Arguments *arguments, Arena *arena,
                                          const void **settings, Error *error);
