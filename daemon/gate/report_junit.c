// The verdict as JUnit XML: a test case for each finding, for each rule that has none, and for the
// evidence. JUnit has no warnings, and GitLab drops the output of a case that passes. So a warning
// is a case that passes with all its text in its name.
#include "daemon/gate/report_formats.h"

typedef enum { CASE_PASSED, CASE_FAILED, CASE_ERROR, CASE_SKIPPED, CASE_KINDS } CaseKind;

enum { MOST_IMPROVEMENTS = 100 };

static const char *const elements[CASE_KINDS] = {"system-out", "failure", "error", "skipped"};

typedef struct {
  Buffer cases;
  size_t counts[CASE_KINDS];
  // The parts of the next case. They hold no control character but the line ends in `detail`.
  Buffer group, name, file, detail;
} Suite;

static void suite_free(Suite *suite) {
  buffer_free(&suite->cases);
  buffer_free(&suite->group);
  buffer_free(&suite->name);
  buffer_free(&suite->file);
  buffer_free(&suite->detail);
}

static void write_escaped(Buffer *out, const Buffer *text) {
  out->failed |= text->failed;
  for (size_t i = 0; i < text->size; i++) {
    if (strchr("<>&\"\n", text->data[i]))
      buffer_printf(out, "&#%d;", text->data[i]);
    else
      buffer_append_byte(out, text->data[i]);
  }
}

static void write_attribute(Buffer *out, const char *name, const Buffer *value) {
  buffer_printf(out, " %s=\"", name);
  write_escaped(out, value);
  buffer_append_byte(out, '"');
}

static void finish_case(Suite *suite, CaseKind kind) {
  Buffer *out = &suite->cases;
  buffer_append(out, TEXT("    <testcase"));
  write_attribute(out, "classname", &suite->group);
  write_attribute(out, "name", &suite->name);
  if (suite->file.size > 0)
    write_attribute(out, "file", &suite->file);
  buffer_append_byte(out, '>');
  if (kind != CASE_PASSED || suite->detail.size > 0) {
    buffer_printf(out, "<%s", elements[kind]);
    if (kind != CASE_PASSED)
      write_attribute(out, "message", &suite->detail);
    buffer_append_byte(out, '>');
    write_escaped(out, &suite->detail);
    buffer_printf(out, "</%s>", elements[kind]);
  }
  buffer_append(out, TEXT("</testcase>\n"));
  suite->counts[kind]++;
  suite->group.size = suite->name.size = suite->file.size = suite->detail.size = 0;
}

static void describe_with_place(Buffer *out, const json_t *finding) {
  finding_locate(out, finding);
  if (out->size > 0)
    buffer_append(out, TEXT(": "));
  finding_describe(out, finding);
}

// GitLab drops a case whose name it has seen, whatever its punctuation, so each gets a number.
static void add_finding(Suite *suite, const json_t *finding, size_t number) {
  Text function = report_text(finding, "function");
  report_append_visible(&suite->group, report_text(finding, "rule"));
  if (finding_fails(finding))
    report_append_visible(&suite->name, function.size ? function : report_text(finding, "message"));
  else
    describe_with_place(&suite->name, finding);
  buffer_printf(&suite->name, " (%s %zu)", finding_fails(finding) ? "failure" : "warning", number);
  report_append_visible(&suite->file, report_text(finding, "file"));
  describe_with_place(&suite->detail, finding);
  finish_case(suite, finding_fails(finding) ? CASE_FAILED : CASE_PASSED);
}

static void add_quiet_rule(Suite *suite, const json_t *rule, size_t number) {
  bool judged = json_is_true(json_object_get(rule, "judged"));
  report_append_visible(&suite->group, report_text(rule, "rule"));
  buffer_printf(&suite->name, "rule %zu has no finding", number);
  if (!judged)
    buffer_append(&suite->detail, TEXT("the rule could not be judged"));
  finish_case(suite, judged ? CASE_PASSED : CASE_SKIPPED);
}

static void add_line(Buffer *out, Text line) {
  if (out->size > 0)
    buffer_append_byte(out, '\n');
  report_append_visible(out, line);
}

// An error and not a skip, since dashboards show a run with skips as green.
static void add_evidence(Suite *suite, const json_t *verdict) {
  const json_t *problems = json_object_get(verdict, "problems");
  Text outcome = report_text(verdict, "verdict");
  size_t findings = json_array_size(json_object_get(verdict, "findings"));
  buffer_append(&suite->group, TEXT("gate"));
  buffer_append(&suite->name, TEXT("the evidence is conclusive"));
  JSON_EACH(problem, problems) {
    add_line(&suite->detail, report_text(problem, "message"));
  }
  JSON_EACH(warning, json_object_get(verdict, "warnings")) {
    add_line(&suite->detail, report_string(warning));
  }
  if (findings > REPORT_MOST_FINDINGS) {
    add_line(&suite->detail, TEXT("Findings left out, which the JSON report lists: "));
    buffer_append_unsigned(&suite->detail, findings - REPORT_MOST_FINDINGS);
  }
  bool lacking = text_is(outcome, "inconclusive") || json_array_size(problems) > 0;
  finish_case(suite, lacking ? CASE_ERROR : CASE_PASSED);
}

// Each of these is a case that passes, whose name says it all.
static void add_note(Suite *suite, const char *group, Text text) {
  buffer_append(&suite->group, text_of(group));
  report_append_visible(&suite->name, text);
  finish_case(suite, CASE_PASSED);
}

static void add_notes(Suite *suite, const json_t *verdict) {
  static const char *const sides[] = {"base", "head"};
  coverage_describe(&suite->name, verdict);
  add_note(suite, "coverage", TEXT(""));
  JSON_EACH(unseen, json_object_get(json_object_get(verdict, "coverage"), "unseen")) {
    add_note(suite, "coverage", report_string(unseen));
  }
  for (size_t i = 0; i < COUNT_OF(sides); i++) {
    buffer_printf(&suite->name, "%s: job %s ", sides[i], json_string_at(verdict, sides[i]));
    labels_describe(&suite->name, verdict, sides[i]);
    add_note(suite, "builds", TEXT(""));
  }
  JSON_EACH(warning, json_object_get(verdict, "warnings")) {
    add_note(suite, "notes", report_string(warning));
  }
  JSON_EACH(improvement, json_object_get(verdict, "improvements")) {
    if (improvement_index >= MOST_IMPROVEMENTS)
      break;
    describe_with_place(&suite->name, improvement);
    add_note(suite, "improvements", TEXT(""));
  }
}

static void open_element(Buffer *out, const char *start, const size_t *counts) {
  size_t tests = 0;
  for (size_t kind = 0; kind < CASE_KINDS; kind++)
    tests += counts[kind];
  buffer_printf(out,
                "%s name=\"irstatd\" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" "
                "skipped=\"%zu\">\n",
                start, tests, counts[CASE_FAILED], counts[CASE_ERROR], counts[CASE_SKIPPED]);
}

void report_junit(const json_t *verdict, Buffer *out) {
  SCOPED(suite_free) Suite suite = {0};
  add_evidence(&suite, verdict);
  JSON_EACH(finding, json_object_get(verdict, "findings")) {
    if (finding_index < REPORT_MOST_FINDINGS)
      add_finding(&suite, finding, finding_index + 1);
  }
  JSON_EACH(rule, json_object_get(verdict, "rules")) {
    if (json_integer_at(rule, "findings") == 0)
      add_quiet_rule(&suite, rule, rule_index + 1);
  }
  add_notes(&suite, verdict);
  buffer_append(out, TEXT("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"));
  open_element(out, "<testsuites", suite.counts);
  open_element(out, "  <testsuite", suite.counts);
  buffer_append(out, buffer_text(&suite.cases));
  buffer_append(out, TEXT("  </testsuite>\n</testsuites>\n"));
  out->failed |= suite.cases.failed;
}
