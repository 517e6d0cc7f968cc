// The verdict as a pull-request comment.
//
// Backslashes do not stop a forge from acting on @mentions, #references and URLs, but a code span
// does, so all of the user's text but plain words goes into one. It is laid out in lists, since a
// table would read the pipes inside a span.
#include "daemon/gate/report_formats.h"

#include <ctype.h>

// GitHub takes 65,536 characters. A list stops once it has passed its bytes, and an item is small.
enum {
  MOST_ITEMS = 20,
  MOST_IMPROVEMENTS = 5,
  LIST_BYTES = 10 * KIB,
  NAME_BYTES = 200,
  PROSE_BYTES = 600
};

typedef struct {
  Buffer *out;
  Buffer field; // The text that is being written, on one line.
} Page;

// Empties the field into a text of about `most` bytes at most, valid until the field is next used.
static Text take_field(Page *page, size_t most) {
  Buffer *field = &page->field;
  if (field->size > most) {
    field->size = most;
    while (field->size > 0 && (field->data[field->size] & 0xC0) == 0x80)
      field->size--;
    buffer_append(field, TEXT("…"));
  }
  Text text = buffer_text(field);
  page->out->failed |= field->failed;
  field->size = 0;
  return text;
}

static void write_code(Buffer *out, Text text) {
  size_t longest_run = 0;
  for (size_t i = 0, run = 0; i < text.size; i++) {
    run = text.data[i] == '`' ? run + 1 : 0;
    longest_run = larger(longest_run, run);
  }
  // A parser takes one space off each end, if both have one and there is more than spaces.
  size_t trimmed = text_trim(text).size;
  Text padding = longest_run > 0 || (trimmed > 0 && trimmed < text.size) ? TEXT(" ") : TEXT("");
  for (size_t i = 0; i <= longest_run; i++)
    buffer_append_byte(out, '`');
  buffer_append(out, padding);
  buffer_append(out, text);
  buffer_append(out, padding);
  for (size_t i = 0; i <= longest_run; i++)
    buffer_append_byte(out, '`');
}

static bool is_plain(Text word) {
  for (size_t i = 0; i < word.size; i++)
    if (!isalnum((unsigned char)word.data[i]) && !strchr("'%(),+-", word.data[i]))
      return false;
  return !text_starts_with(word, TEXT("-")); // A compiler's flag reads better as code.
}

static void write_name(Page *page, Text name) {
  report_append_visible(&page->field, name);
  write_code(page->out, take_field(page, NAME_BYTES));
}

// A word, or all of a bracket that opens in a word that needs a code span, so that a span never
// holds half of "(cost=45, threshold=45)" or of "f(int, long)".
static Text take_phrase(Text *rest) {
  Text whole = *rest;
  Text word = TEXT("");
  text_next(rest, ' ', &word);
  size_t depth = 0;
  for (size_t end = 0; end < whole.size; end++) {
    depth += whole.data[end] == '(' || whole.data[end] == '<';
    depth -= depth > 0 && (whole.data[end] == ')' || whole.data[end] == '>');
    if (depth > 0 || (end + 1 < whole.size && whole.data[end + 1] != ' '))
      continue;
    if (end < word.size || is_plain(word) || word.size == 0)
      break;
    *rest = text_from(whole, end + 2);
    return text_slice(whole, 0, end + 1);
  }
  return word;
}

// It must not start a line, where a plain word such as "1)" would start a list.
static void write_prose(Page *page, Text prose) {
  report_append_visible(&page->field, prose);
  Text rest = take_field(page, PROSE_BYTES);
  while (rest.size > 0) {
    Text word = take_phrase(&rest);
    size_t end = word.size;
    while (end > 0 && strchr(".,;:", word.data[end - 1]))
      end--;
    buffer_append_byte(page->out, ' ');
    Text stem = text_slice(word, 0, end);
    (is_plain(stem) ? buffer_append : write_code)(page->out, stem);
    buffer_append(page->out, text_from(word, end));
  }
}

static void write_finding(Page *page, const json_t *finding) {
  buffer_append(page->out, text_of(!json_object_get(finding, "level") ? "Better "
                                   : finding_fails(finding)           ? "**Fail** "
                                                                      : "Warn "));
  write_name(page, report_text(finding, "rule"));
  if (report_text(finding, "function").size > 0) {
    buffer_append(page->out, TEXT(" in "));
    write_name(page, report_text(finding, "function"));
  }
  if (report_text(finding, "file").size > 0) {
    buffer_append(page->out, TEXT(" at "));
    finding_locate(&page->field, finding);
    write_code(page->out, take_field(page, PROSE_BYTES));
  }
  buffer_append_byte(page->out, ':');
  write_prose(page, report_text(finding, "message"));
  if (report_text(finding, "reason").size > 0) {
    buffer_append(page->out, TEXT("\n  - Compiler:"));
    write_prose(page, report_text(finding, "reason"));
  }
}

static void write_problem(Page *page, const json_t *problem) {
  buffer_append(page->out, TEXT("**Cannot judge**"));
  if (report_text(problem, "rule").size > 0) {
    buffer_append_byte(page->out, ' ');
    write_name(page, report_text(problem, "rule"));
  }
  buffer_append_byte(page->out, ':');
  write_prose(page, report_text(problem, "message"));
}

static void write_warning(Page *page, const json_t *warning) {
  buffer_append(page->out, TEXT("Note:"));
  write_prose(page, report_string(warning));
}

static const char *plural(size_t count) {
  return count == 1 ? "" : "s";
}

static void write_list(Page *page, const json_t *items, const char *noun, size_t most,
                       void (*write_item)(Page *, const json_t *)) {
  Buffer *out = page->out;
  size_t count = json_array_size(items);
  size_t start = out->size;
  size_t shown = 0;
  for (; shown < smaller(count, most) && out->size - start < LIST_BYTES; shown++) {
    buffer_append(out, TEXT("- "));
    write_item(page, json_array_get(items, shown));
    buffer_append_byte(out, '\n');
  }
  if (shown < count)
    buffer_printf(out, "- … and %zu more %s%s, which the JSON report lists.\n", count - shown, noun,
                  plural(count - shown));
}

static void write_heading(Buffer *out, const json_t *verdict) {
  const json_t *findings = json_object_get(verdict, "findings");
  size_t failures = 0;
  JSON_EACH(finding, findings) {
    failures += finding_fails(finding);
  }
  size_t warnings = json_array_size(findings) - failures;
  buffer_printf(out, "### Optimization gate: %s", json_string_at(verdict, "verdict"));
  if (failures + warnings > 0)
    buffer_printf(out, " (%zu failure%s, %zu warning%s)", failures, plural(failures), warnings,
                  plural(warnings));
  buffer_append(out, TEXT("\n\n"));
}

static void write_coverage(Page *page, const json_t *verdict) {
  Buffer *out = page->out;
  buffer_append(out, text_ends_with(buffer_text(out), TEXT("\n\n")) ? TEXT("") : TEXT("\n"));
  coverage_describe(out, verdict);
  JSON_EACH(unseen, json_object_get(json_object_get(verdict, "coverage"), "unseen")) {
    write_prose(page, report_string(unseen));
    buffer_append_byte(out, '.');
  }
  buffer_append(out, TEXT("\n\n"));
}

static void write_job(Page *page, const json_t *verdict, const char *side) {
  buffer_printf(page->out, "job `%s`", json_string_at(verdict, side));
  labels_describe(&page->field, verdict, side);
  if (page->field.size == 0)
    return;
  buffer_append(page->out, TEXT(" ("));
  write_code(page->out, take_field(page, PROSE_BYTES));
  buffer_append_byte(page->out, ')');
}

static void write_footer(Page *page, const json_t *verdict) {
  const json_t *rules = json_object_get(verdict, "rules");
  size_t judged = 0;
  JSON_EACH(rule, rules) {
    judged += json_is_true(json_object_get(rule, "judged"));
  }
  buffer_printf(page->out, "Judged %zu of %zu rule%s on ", judged, json_array_size(rules),
                plural(json_array_size(rules)));
  write_job(page, verdict, "head");
  buffer_append(page->out, TEXT(" against "));
  write_job(page, verdict, "base");
  buffer_append(page->out, TEXT(".\n"));
}

void report_markdown(const json_t *verdict, Buffer *out) {
  Page page = {.out = out};
  write_heading(out, verdict);
  write_list(&page, json_object_get(verdict, "problems"), "problem", MOST_ITEMS, write_problem);
  write_list(&page, json_object_get(verdict, "findings"), "finding", MOST_ITEMS, write_finding);
  write_list(&page, json_object_get(verdict, "warnings"), "note", MOST_ITEMS, write_warning);
  write_list(&page, json_object_get(verdict, "improvements"), "improvement", MOST_IMPROVEMENTS,
             write_finding);
  write_coverage(&page, verdict);
  write_footer(&page, verdict);
  buffer_free(&page.field);
}
