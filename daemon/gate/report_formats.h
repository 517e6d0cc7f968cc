// The renderers of a gate's report, and what they share. The report is this document:
//
//   {"verdict": "pass" | "fail" | "inconclusive", "base": ID, "head": ID,
//    "findings": [{"rule", "level", "function", "symbol", "file", "line", "message", "reason"}],
//    "problems": [{"rule", "message"}], "rules": [{"rule", "level", "judged", "findings"}],
//    "warnings": [TEXT], "improvements": [as findings, with no "level"],
//    "coverage": {"base_functions", "head_functions", "compared", "added", "removed",
//                 "by_machine_code", "by_remarks", "unseen": [TEXT]},
//    "labels": {"base": {KEY: VALUE}, "head": {KEY: VALUE}}}
//
// The worst findings come first. Strings are UTF-8, and may hold any character.
#pragma once

#include "analysis/base/buffer.h"
#include "analysis/base/json.h"

// A failed allocation sticks to `out`.
void report_markdown(const json_t *verdict, Buffer *out);
void report_junit(const json_t *verdict, Buffer *out);
MUST_CHECK json_t *report_sarif(const json_t *verdict, Error *error);

// In SARIF and JUnit. GitHub and GitLab refuse a whole report that is too large.
enum { REPORT_MOST_FINDINGS = 5000 };

// Empty for anything but a string.
static inline Text report_string(const json_t *string) {
  return json_is_string(string) ? (Text){json_string_value(string), json_string_length(string)}
                                : TEXT("");
}

static inline Text report_text(const json_t *object, const char *key) {
  return report_string(json_object_get(object, key));
}

static inline bool finding_fails(const json_t *finding) {
  return text_is(report_text(finding, "level"), "fail");
}

// Control characters, and the two others that XML forbids, become \xHH, so the text is one line.
void report_append_visible(Buffer *out, Text text);
// "FUNCTION: MESSAGE (compiler: REASON)" on one line, without the parts that are empty.
void finding_describe(Buffer *out, const json_t *finding);
// "FILE:LINE", "FILE" or nothing, on one line.
void finding_locate(Buffer *out, const json_t *finding);
// One sentence on how many functions were compared, and by what. It holds none of the user's text.
void coverage_describe(Buffer *out, const json_t *verdict);
// "KEY=VALUE, KEY=VALUE" on one line, for the side "base" or "head".
void labels_describe(Buffer *out, const json_t *verdict, const char *side);
