#include "daemon/gate/report_formats.h"

static size_t invisible_prefix(Text text) {
  if (text_starts_with(text, TEXT("\uFFFE")) || text_starts_with(text, TEXT("\uFFFF")))
    return TEXT("\uFFFF").size;
  return (unsigned char)text.data[0] < ' ' || text.data[0] == '\x7F';
}

void report_append_visible(Buffer *out, Text text) {
  while (text.size > 0) {
    size_t invisible = invisible_prefix(text);
    for (size_t i = 0; i < invisible; i++)
      buffer_printf(out, "\\x%02X", (unsigned char)text.data[i]);
    if (invisible == 0)
      buffer_append_byte(out, text.data[0]);
    text = text_from(text, larger(invisible, 1));
  }
}

static void append_between(Buffer *out, const char *before, Text text, const char *after) {
  if (text.size == 0)
    return;
  buffer_append(out, text_of(before));
  report_append_visible(out, text);
  buffer_append(out, text_of(after));
}

void finding_describe(Buffer *out, const json_t *finding) {
  append_between(out, "", report_text(finding, "function"), ": ");
  report_append_visible(out, report_text(finding, "message"));
  append_between(out, " (compiler: ", report_text(finding, "reason"), ")");
}

void finding_locate(Buffer *out, const json_t *finding) {
  Text file = report_text(finding, "file");
  json_int_t line = json_integer_at(finding, "line");
  report_append_visible(out, file);
  if (file.size > 0 && line > 0)
    buffer_printf(out, ":%" JSON_INTEGER_FORMAT, line);
}

void coverage_describe(Buffer *out, const json_t *verdict) {
  const json_t *coverage = json_object_get(verdict, "coverage");
  bool has_code = json_is_true(json_object_get(coverage, "by_machine_code"));
  bool has_remarks = json_is_true(json_object_get(coverage, "by_remarks"));
  json_int_t compared = json_integer_at(coverage, "compared");
  buffer_printf(
      out,
      "Compared %" JSON_INTEGER_FORMAT " function%s%s%s%s: the base has %" JSON_INTEGER_FORMAT
      " and the head %" JSON_INTEGER_FORMAT ", with %" JSON_INTEGER_FORMAT
      " added and %" JSON_INTEGER_FORMAT " removed.",
      compared, compared == 1 ? "" : "s", has_code ? " by machine code" : "",
      has_remarks ? (has_code ? " and" : " by") : "", has_remarks ? " remarks" : "",
      json_integer_at(coverage, "base_functions"), json_integer_at(coverage, "head_functions"),
      json_integer_at(coverage, "added"), json_integer_at(coverage, "removed"));
}

void labels_describe(Buffer *out, const json_t *verdict, const char *side) {
  const char *key = NULL;
  const json_t *value = NULL;
  const char *separator = "";
  json_object_foreach(json_object_get(json_object_get(verdict, "labels"), side), key, value) {
    append_between(out, separator, text_of(key), "=");
    report_append_visible(out, report_string(value));
    separator = ", ";
  }
}
