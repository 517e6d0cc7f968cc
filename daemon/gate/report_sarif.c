// The verdict as a SARIF 2.1.0 log. Section numbers are those of the standard.
#include "config.h"
#include "daemon/gate/report_formats.h"

#include <ctype.h>
#include <inttypes.h>
#include <xxhash.h>

#define SCHEMA_URI                                                                                 \
  "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
#define PROBLEM_RULE "inconclusive"

// Like jansson's constructors, the functions that return a json_t give NULL when out of memory.
static json_t *string_of(const Buffer *text) {
  return text->failed ? NULL : json_stringn(buffer_text(text).data, text->size);
}

// Braces mark placeholders, and are doubled (3.11.5). Brackets are escaped only where they could
// make a link (3.11.6), since many viewers show the backslashes.
static json_t *message_of(Text text) {
  SCOPED(buffer_free) Buffer out = {0};
  bool could_link = text_contains(text, TEXT("]("));
  for (size_t i = 0; i < text.size; i++) {
    char byte = text.data[i];
    if (byte == '{' || byte == '}')
      buffer_append_byte(&out, byte);
    if (could_link && (byte == '[' || byte == ']' || byte == '\\'))
      buffer_append_byte(&out, '\\');
    buffer_append_byte(&out, byte);
  }
  return json_pack("{s:o}", "text", string_of(&out));
}

// GitHub refuses a log in which a result has no file, so the source root stands in for none.
static json_t *uri_of(Text path) {
  SCOPED(buffer_free) Buffer out = {0};
  text_consume(&path, TEXT("./"));
  if (path.size == 0)
    return json_string(".");
  if (path.data[0] == '/')
    buffer_append(&out, TEXT("file://"));
  for (size_t i = 0; i < path.size; i++) {
    unsigned char byte = (unsigned char)path.data[i];
    buffer_printf(&out, isalnum(byte) || (byte && strchr("/-._~", byte)) ? "%c" : "%%%02X", byte);
  }
  return string_of(&out);
}

// `subject` is a finding, or a problem, which has no place.
static json_t *location_of(const json_t *subject, Error *error) {
  Text file = report_text(subject, "file");
  json_int_t line = file.size ? json_integer_at(subject, "line") : 0;
  SCOPED(json_release)
  json_t *location = json_build(error, "{s:{s:{s:o}}}", "physicalLocation", "artifactLocation",
                                "uri", uri_of(file));
  // GitHub requires a region too, and lines start at 1.
  if (!location || !json_put(json_object_get(location, "physicalLocation"), "region",
                             json_pack("{s:I}", "startLine", line > 0 ? line : 1), error))
    return NULL;
  if (report_text(subject, "function").size > 0 &&
      !json_put(location, "logicalLocations",
                json_pack("[{s:O, s:O*, s:s}]", "fullyQualifiedName",
                          json_object_get(subject, "function"), "decoratedName",
                          json_object_get(subject, "symbol"), "kind", "function"),
                error))
    return NULL;
  return json_incref(location);
}

// GitHub requires both texts of each rule.
static const struct {
  const char *id, *meaning, *help;
} descriptions[] = {
    {"lost_vectorization", "Code that was vectorized in the baseline is now scalar.",
     "Remove what the compiler's reason names, or exempt the function in the gate's rules."},
    {"stack_growth", "A function's stack frame is larger than in the baseline.",
     "Look for a new local array or a newly inlined callee, or raise max_bytes in the gate's "
     "rules."},
    {"lost_inlining", "A function now calls another that it had inlined.",
     "Make the callee smaller or mark it always_inline, if the call is hot."},
    {"instruction_growth", "A function has more machine instructions than in the baseline.",
     "Check that the growth is meant, or raise the thresholds in the gate's rules."},
    {"narrower_vectors", "Vector code uses narrower registers than in the baseline.",
     "Check the target's flags, such as -march, and the types in the loop."},
    {"lost_idiom", "A call of memset, memcpy or memmove has become a loop.",
     "Copy the loop's pointer and bound into locals, or call the function yourself."},
    {"gpu_resources", "A GPU kernel has a lower occupancy, or spills more registers.",
     "Keep fewer values live at once, or use less shared memory."},
    {"must_vectorize", "A loop that the rules require to be vectorized is not.",
     "Remove what the compiler's reason names."},
    {"stack_limit", "A function's stack frame is over the limit in the rules.",
     "Move its large locals to the heap."},
    {"column_growth", "A figure has grown by more than the rules allow.",
     "Check that the growth is meant, or raise the thresholds in the gate's rules."},
    {PROBLEM_RULE, "The gate lacks evidence that it needs.",
     "Change the build or the upload as the message says."},
};

// Several of the user's rules may be of one kind, and SARIF wants each described once.
static bool add_rule(json_t *rules, const char *id, Error *error) {
  JSON_EACH(rule, rules) {
    if (strcmp(json_string_at(rule, "id"), id) == 0)
      return true;
  }
  size_t known = 0;
  while (known + 1 < COUNT_OF(descriptions) && strcmp(descriptions[known].id, id) != 0)
    known++;
  return json_push(rules,
                   json_pack("{s:s, s:s, s:o, s:o, s:o}", "id", id, "name", id, "shortDescription",
                             message_of(text_of(id)), "fullDescription",
                             message_of(text_of(descriptions[known].meaning)), "help",
                             message_of(text_of(descriptions[known].help))),
                   error);
}

typedef struct {
  json_t *rules, *results, *notifications;
  json_t *fingerprints; // How often each has been given.
} Run;

static void run_free(Run *run) {
  json_release(&run->rules);
  json_release(&run->results);
  json_release(&run->notifications);
  json_release(&run->fingerprints);
}

// It leaves out lines and figures, so that an alert stays the same one from commit to commit.
static json_t *fingerprint_of(Run *run, const char *rule, const json_t *subject) {
  Text function = report_text(subject, "function");
  Text parts[] = {text_of(rule), text_basename(report_text(subject, "file")),
                  function.size ? function : report_text(subject, "message")};
  uint64_t hash = 0;
  for (size_t i = 0; i < COUNT_OF(parts); i++)
    hash = XXH3_64bits_withSeed(parts[i].data, parts[i].size, hash);
  char key[sizeof hash * 2 + 1];
  (void)snprintf(key, sizeof key, "%016" PRIx64, hash);
  json_int_t count = json_integer_at(run->fingerprints, key) + 1;
  if (json_object_set_new(run->fingerprints, key, json_integer(count)) != 0)
    return NULL;
  return json_pack("{s:o}", "primaryLocationLineHash",
                   json_sprintf("%s:%" JSON_INTEGER_FORMAT, key, count));
}

static bool add_result(Run *run, const char *rule, const char *level, const json_t *subject,
                       Error *error) {
  SCOPED(buffer_free) Buffer text = {0};
  finding_describe(&text, subject);
  return buffer_check(&text, error) && add_rule(run->rules, rule, error) &&
         json_push(run->results,
                   json_pack("{s:s, s:o, s:s, s:o, s:[o]}", "ruleId", rule, "partialFingerprints",
                             fingerprint_of(run, rule, subject), "level", level, "message",
                             message_of(buffer_text(&text)), "locations",
                             location_of(subject, error)),
                   error);
}

static bool notify(Run *run, const char *level, Text text, Error *error) {
  return json_push(run->notifications,
                   json_pack("{s:s, s:o}", "level", level, "message", message_of(text)), error);
}

static bool add_findings(Run *run, const json_t *findings, Error *error) {
  size_t count = json_array_size(findings);
  for (size_t i = 0; i < smaller(count, REPORT_MOST_FINDINGS); i++) {
    const json_t *finding = json_array_get(findings, i);
    if (!add_result(run, json_string_at(finding, "rule"),
                    finding_fails(finding) ? "error" : "warning", finding, error))
      return false;
  }
  if (count <= REPORT_MOST_FINDINGS)
    return true;
  SCOPED(buffer_free) Buffer note = {0};
  buffer_printf(&note, "Findings left out, which the JSON report lists: %zu",
                count - REPORT_MOST_FINDINGS);
  return buffer_check(&note, error) && notify(run, "warning", buffer_text(&note), error);
}

static bool fill_run(Run *run, const json_t *verdict, Error *error) {
  JSON_EACH(rule, json_object_get(verdict, "rules")) {
    if (!add_rule(run->rules, json_string_at(rule, "rule"), error))
      return false;
  }
  // A problem is a result too, since most viewers call a log with no results clean.
  JSON_EACH(problem, json_object_get(verdict, "problems")) {
    if (!add_result(run, PROBLEM_RULE, "error", problem, error) ||
        !notify(run, "warning", report_text(problem, "message"), error))
      return false;
  }
  JSON_EACH(warning, json_object_get(verdict, "warnings")) {
    if (!notify(run, "warning", report_string(warning), error))
      return false;
  }
  return add_findings(run, json_object_get(verdict, "findings"), error);
}

json_t *report_sarif(const json_t *verdict, Error *error) {
  SCOPED(run_free) Run run = {json_array(), json_array(), json_array(), json_object()};
  if (!fill_run(&run, verdict, error))
    return NULL;
  const char *outcome = json_string_at(verdict, "verdict");
  // GitHub refuses a run that was not successful, as one with an error among its notifications is
  // (3.20.21). So it is the results that say that a gate is inconclusive.
  json_t *tool = json_pack("{s:{s:s, s:s, s:O}}", "driver", "name", "irstatd", "version",
                           PACKAGE_VERSION, "rules", run.rules);
  json_t *invocation = json_pack("{s:b, s:O}", "executionSuccessful", true,
                                 "toolExecutionNotifications", run.notifications);
  json_t *properties =
      json_pack("{s:s, s:O, s:O, s:O, s:s, s:s}", "verdict", outcome, "coverage",
                json_object_get(verdict, "coverage"), "labels", json_object_get(verdict, "labels"),
                "improvements", json_object_get(verdict, "improvements"), "base",
                json_string_at(verdict, "base"), "head", json_string_at(verdict, "head"));
  return json_build(error, "{s:s, s:s, s:[{s:o, s:[o], s:O, s:o}]}", "$schema", SCHEMA_URI,
                    "version", "2.1.0", "runs", "tool", tool, "invocations", invocation, "results",
                    run.results, "properties", properties);
}
