#include "analysis/base/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

enum { MATCH_STEP_LIMIT = 1000000, MATCH_HEAP_LIMIT_KIB = 8192 };

struct Pattern {
  Text source;
  pcre2_code *code;
  pcre2_match_data *match;
  pcre2_match_context *limits;
};

static void release(void *resource) {
  Pattern *pattern = resource;
  pcre2_match_context_free(pattern->limits);
  pcre2_match_data_free(pattern->match);
  pcre2_code_free(pattern->code);
}

static bool compile(Pattern *pattern, Error *error) {
  int cause = 0;
  PCRE2_SIZE offset = 0;
  pattern->code = pcre2_compile((PCRE2_SPTR)pattern->source.data, pattern->source.size,
                                PCRE2_UTF | PCRE2_MATCH_INVALID_UTF, &cause, &offset, NULL);
  if (!pattern->code) {
    PCRE2_UCHAR reason[160] = {0};
    pcre2_get_error_message(cause, reason, sizeof reason);
    return FAIL(error, ERROR_BAD_PARAMETER,
                "bad regular expression: %s at offset %zu: %.*s <-- HERE %.*s", (char *)reason,
                offset, TEXT_ARGS(text_slice(pattern->source, 0, offset)),
                TEXT_ARGS(text_from(pattern->source, offset)));
  }
  pattern->match = pcre2_match_data_create(1, NULL);
  pattern->limits = pcre2_match_context_create(NULL);
  if (!pattern->match || !pattern->limits)
    return FAIL_MEMORY(error);
  pcre2_set_match_limit(pattern->limits, MATCH_STEP_LIMIT);
  pcre2_set_heap_limit(pattern->limits, MATCH_HEAP_LIMIT_KIB);
  return true;
}

Pattern *pattern_compile(Arena *arena, Text source, Error *error) {
  Pattern *pattern = ARENA_NEW(arena, Pattern, 1, error);
  if (!pattern || !arena_keep(arena, &source, error) ||
      !arena_adopt(arena, pattern, release, error))
    return NULL;
  pattern->source = source;
  return compile(pattern, error) ? pattern : NULL;
}

bool pattern_match(const Pattern *pattern, Text subject, bool *matched, Error *error) {
  int result = pcre2_match(pattern->code, (PCRE2_SPTR)(subject.size ? subject.data : ""),
                           subject.size, 0, 0, pattern->match, pattern->limits);
  *matched = result >= 0;
  if (result < 0 && result != PCRE2_ERROR_NOMATCH)
    return FAIL(error, ERROR_MATCH_LIMIT,
                "the regular expression '%.*s' hit the match limit on '%.*s'; simplify it",
                TEXT_ARGS(pattern->source), TEXT_ARGS(subject));
  return true;
}
