#include "analysis/read/site_counts.h"

#include <inttypes.h>

typedef struct {
  Text rest;
  Text line; // Trimmed.
  size_t number;
} Lines;

void site_counts_free(SiteCounts *counts) {
  array_free(&counts->sites);
}

// Moves to the next line that is not blank.
static bool next_line(Lines *lines) {
  while (text_next(&lines->rest, '\n', &lines->line)) {
    lines->number++;
    lines->line = text_trim(lines->line);
    if (lines->line.size > 0)
      return true;
  }
  return false;
}

static bool next_line_is_number(Lines *lines) {
  int64_t number = 0;
  // Where lines end in CR alone, the reader gets to say so.
  Text first = {0};
  return next_line(lines) && text_next(&lines->line, '\r', &first) &&
         text_to_integer(first, &number);
}

bool may_be_site_counts(Text head) {
  Lines lines = {.rest = text_without_bom(head)};
  if (next_line_is_number(&lines))
    return true;
  // The first line may be the bad one.
  bool has_objects = next_line_is_number(&lines);
  return has_objects && next_line_is_number(&lines);
}

static bool read_count(const Lines *lines, int64_t *count, Error *error) {
  if (text_to_integer(lines->line, count) && *count >= 0)
    return true;
  if (text_contains(lines->line, TEXT("\r")))
    return FAIL(
        error, ERROR_BAD_PROFILE,
        "line %zu of the counts file has a carriage return in it; end lines with LF or CRLF",
        lines->number);
  return FAIL(error, ERROR_BAD_PROFILE,
              "line %zu of the counts file is not a whole number from 0 to 2^63-1: '%.*s'",
              lines->number, TEXT_ARGS(lines->line));
}

bool site_counts_read(Text file, SiteCounts *counts, Error *error) {
  Lines lines = {.rest = text_without_bom(file)};
  if (!next_line(&lines))
    return FAIL(error, ERROR_BAD_PROFILE, "the counts file is blank");
  if (!read_count(&lines, &counts->stated, error))
    return false;
  uint64_t found = 0;
  for (SiteCount site = {0}; next_line(&lines); found++) {
    bool is_bytes = found % 2 == 1;
    if (!read_count(&lines, is_bytes ? &site.bytes : &site.objects, error))
      return false;
    if (is_bytes && site.objects == 0 && site.bytes > 0)
      return FAIL(error, ERROR_BAD_PROFILE,
                  "line %zu of the counts file gives bytes to site %zu, which has no objects",
                  lines.number, counts->sites.count);
    if (is_bytes && !ARRAY_PUSH(&counts->sites, site, error))
      return false;
  }
  uint64_t needed = 2 * (uint64_t)counts->stated;
  return found == needed || FAIL(error, ERROR_BAD_PROFILE,
                                 "the counts file has the wrong number of sites: it states %" PRId64
                                 ", which take %" PRIu64 " more lines, and has %" PRIu64,
                                 counts->stated, needed, found);
}
