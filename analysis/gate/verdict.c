#include "analysis/gate/verdict.h"

#include "analysis/names/demangle.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void verdict_free(Verdict *verdict) {
  array_free(&verdict->findings);
  array_free(&verdict->unseen);
  array_free(&verdict->problems);
  array_free(&verdict->warnings);
  interner_free(&verdict->said);
  buffer_free(&verdict->scratch);
  arena_free(&verdict->arena);
}

__attribute__((format(printf, 2, 0))) static Text print(Verdict *verdict, const char *format,
                                                        va_list arguments) {
  char *text = NULL;
  if (vasprintf(&text, format, arguments) < 0) {
    FAIL_MEMORY(&verdict->failure);
    return TEXT("");
  }
  return arena_adopt(&verdict->arena, text, free, &verdict->failure) ? text_of(text) : TEXT("");
}

static bool is_news(Verdict *verdict, Text key) {
  size_t known = verdict->said.keys.count;
  size_t number = 0;
  return interner_add(&verdict->said, key, &number, &verdict->failure) && number == known;
}

void verdict_find(Verdict *verdict, Finding finding, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  finding.message = print(verdict, format, arguments);
  va_end(arguments);
  if (arena_keep(&verdict->arena, &finding.location.symbol, &verdict->failure) &&
      arena_keep(&verdict->arena, &finding.location.file, &verdict->failure) &&
      arena_keep(&verdict->arena, &finding.location.function_file, &verdict->failure) &&
      arena_keep(&verdict->arena, &finding.location.origin, &verdict->failure))
    (void)ARRAY_PUSH(&verdict->findings, finding, &verdict->failure);
}

void verdict_problem(Verdict *verdict, const Rule *rule, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  Notice problem = {rule, print(verdict, format, arguments)};
  va_end(arguments);
  if (is_news(verdict, problem.message))
    (void)ARRAY_PUSH(&verdict->problems, problem, &verdict->failure);
}

void verdict_warning(Verdict *verdict, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  Notice warning = {NULL, print(verdict, format, arguments)};
  va_end(arguments);
  if (is_news(verdict, warning.message))
    (void)ARRAY_PUSH(&verdict->warnings, warning, &verdict->failure);
}

Text verdict_readable(Verdict *verdict, Text symbol) {
  verdict->scratch.size = 0;
  // ThinLTO adds a hash to a static function that another module calls.
  demangle_append(&verdict->scratch, text_before_part(symbol, TEXT(".llvm.")));
  Text name = buffer_text(&verdict->scratch);
  return buffer_check(&verdict->scratch, &verdict->failure) &&
                 arena_keep(&verdict->arena, &name, &verdict->failure)
             ? name
             : TEXT("");
}

static Level level_of(const Finding *finding) {
  if (finding->kind == FINDING_GAIN)
    return LEVEL_OFF;
  return finding->kind == FINDING_POSSIBLE ? LEVEL_WARN : finding->rule->level;
}

static int compare_findings(const void *left, const void *right) {
  const Finding *a = left;
  const Finding *b = right;
  if (level_of(a) != level_of(b))
    return level_of(a) < level_of(b) ? -1 : 1;
  if (a->rule != b->rule)
    return a->rule < b->rule ? -1 : 1;
  if (a->weight != b->weight)
    return a->weight > b->weight ? -1 : 1;
  int order = text_compare(a->location.file, b->location.file);
  if (order == 0 && a->location.line != b->location.line)
    return a->location.line < b->location.line ? -1 : 1;
  order = order ? order : text_compare(a->location.symbol, b->location.symbol);
  return order ? order : text_compare(a->message, b->message);
}

// An inline function is in many modules, and a rule can have several entries.
static bool is_repeat(Verdict *verdict, const Finding *finding) {
  Buffer *key = &verdict->scratch;
  key->size = 0;
  key_append_number(key, finding->location.line);
  // A limit's message names the limit, which differs between entries.
  Text what = finding->rule->kind == RULE_STACK_LIMIT ? KEY_OF(finding->weight) : finding->message;
  Text origin = finding->location.origin;
  Text folder = text_slice(origin, 0, origin.size - text_basename(origin).size);
  Text parts[] = {finding->location.symbol, finding->location.file, folder, what, finding->reason};
  for (size_t i = 0; i < COUNT_OF(parts); i++) {
    key_append_number(key, parts[i].size);
    buffer_append(key, parts[i]);
  }
  return !buffer_check(key, &verdict->failure) || !is_news(verdict, buffer_text(key));
}

static json_t *message_to_json(const Finding *finding) {
  SCOPED(buffer_free) Buffer message = {0};
  buffer_append(&message, finding->message);
  if (finding->location.origin.size)
    buffer_printf(&message, " (in %.*s)", TEXT_ARGS(finding->location.origin));
  return message.failed ? NULL : json_bytes(buffer_text(&message));
}

static json_t *finding_to_json(Verdict *verdict, const Finding *finding) {
  const Location *location = &finding->location;
  return json_pack("{s:s, s:s, s:o, s:o, s:o, s:I, s:o, s:o}", "rule",
                   rule_name(finding->rule->kind), "level", level_name(level_of(finding)),
                   "function", json_bytes(verdict_readable(verdict, location->symbol)), "symbol",
                   json_bytes(location->symbol), "file", json_bytes(location->file), "line",
                   (json_int_t)(location->line > INT64_MAX ? 0 : location->line), "message",
                   message_to_json(finding), "reason", json_bytes(finding->reason));
}

static bool list_findings(Verdict *verdict, json_t *document, json_int_t *counts, Error *error) {
  for (size_t i = 0; i < verdict->findings.count; i++) {
    const Finding *finding = &verdict->findings.items[i];
    if (is_repeat(verdict, finding))
      continue;
    bool is_gain = finding->kind == FINDING_GAIN;
    json_t *item = finding_to_json(verdict, finding);
    counts[finding->rule - verdict->rules.items] += !is_gain;
    if (is_gain)
      (void)json_object_del(item, "level");
    if (!json_push(json_object_get(document, is_gain ? "improvements" : "findings"), item, error))
      return false;
  }
  return true;
}

static bool list_rules(const Verdict *verdict, json_t *list, const json_int_t *counts,
                       Error *error) {
  for (size_t i = 0; i < verdict->rules.count; i++) {
    const Rule *rule = &verdict->rules.items[i];
    if (rule->level != LEVEL_OFF && verdict->outcomes[i] != RULE_LEFT_OUT &&
        !json_push(list,
                   json_pack("{s:s, s:s, s:b, s:I}", "rule", rule_name(rule->kind), "level",
                             level_name(rule->level), "judged", verdict->outcomes[i] == RULE_JUDGED,
                             "findings", counts[i]),
                   error))
      return false;
  }
  return true;
}

static bool list_notices(const Verdict *verdict, json_t *document, Error *error) {
  for (size_t i = 0; i < verdict->problems.count; i++) {
    const Notice *problem = &verdict->problems.items[i];
    if (!json_push(json_object_get(document, "problems"),
                   json_pack("{s:s?, s:o}", "rule",
                             problem->rule ? rule_name(problem->rule->kind) : NULL, "message",
                             json_bytes(problem->message)),
                   error))
      return false;
  }
  for (size_t i = 0; i < verdict->warnings.count; i++)
    if (!json_push(json_object_get(document, "warnings"),
                   json_bytes(verdict->warnings.items[i].message), error))
      return false;
  return true;
}

static json_t *coverage_to_json(const Verdict *verdict) {
  const Coverage *coverage = &verdict->coverage;
  json_int_t base = coverage->functions[SIDE_BASE];
  json_int_t head = coverage->functions[SIDE_HEAD];
  json_int_t compared = coverage->compared;
  json_t *unseen = json_array();
  for (size_t i = 0; i < verdict->unseen.count; i++)
    if (json_array_append_new(unseen, json_string(verdict->unseen.items[i])) != 0)
      json_release(&unseen);
  return json_pack("{s:I, s:I, s:I, s:I, s:I, s:b, s:b, s:o}", "base_functions", base,
                   "head_functions", head, "compared", compared, "added", head - compared,
                   "removed", base - compared, "by_machine_code", coverage->has_code, "by_remarks",
                   coverage->has_remarks, "unseen", unseen);
}

json_t *verdict_document(Verdict *verdict, Error *error) {
  ARRAY_SORT(&verdict->findings, compare_findings);
  const char *word = verdict->problems.count ? "inconclusive" : "pass";
  if (verdict->findings.count && level_of(&verdict->findings.items[0]) == LEVEL_FAIL)
    word = "fail";
  SCOPED(json_release)
  json_t *document = json_build(error, "{s:s, s:[], s:[], s:[], s:[], s:[], s:o}", "verdict", word,
                                "findings", "problems", "rules", "warnings", "improvements",
                                "coverage", coverage_to_json(verdict));
  json_int_t *counts = ARENA_NEW(&verdict->arena, json_int_t, verdict->rules.count, error);
  return document && counts && list_findings(verdict, document, counts, error) &&
                 list_rules(verdict, json_object_get(document, "rules"), counts, error) &&
                 list_notices(verdict, document, error) && error_check(&verdict->failure, error)
             ? json_incref(document)
             : NULL;
}
