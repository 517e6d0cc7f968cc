#include "analysis/gate/rules.h"

static const char *const rule_names[RULE_KIND_COUNT + 1] = {
    "lost_vectorization", "stack_growth",  "lost_inlining", "instruction_growth",
    "narrower_vectors",   "lost_idiom",    "gpu_resources", "must_vectorize",
    "stack_limit",        "column_growth", "work_growth"};
static const char *const level_names[] = {"fail", "warn", "off", NULL};

#define SCOPE_MEMBERS "functions", "files", "except_functions", "except_files"
#define MEMBERS(...)                                                                               \
  (const char *const[]) {                                                                          \
    "rule", "level", "comment", __VA_ARGS__, NULL                                                  \
  }

static const char *const scope_names[SCOPE_LIST_COUNT] = {SCOPE_MEMBERS};

static const struct {
  const char *const *members;
  const char *amount; // The member that gives `max_amount`.
  bool is_default;
  Rule preset;
} grammar[RULE_KIND_COUNT] = {
    [RULE_LOST_VECTORIZATION] = {MEMBERS(SCOPE_MEMBERS), .is_default = true},
    [RULE_STACK_GROWTH] = {MEMBERS(SCOPE_MEMBERS, "max_bytes", "max_percent"),
                           "max_bytes",
                           true,
                           {.max_amount = 1024}},
    [RULE_LOST_INLINING] = {MEMBERS(SCOPE_MEMBERS), NULL, true, {.level = LEVEL_WARN}},
    [RULE_INSTRUCTION_GROWTH] = {MEMBERS(SCOPE_MEMBERS, "max_instructions", "max_percent"),
                                 "max_instructions",
                                 true,
                                 {.level = LEVEL_WARN, .max_amount = 50, .max_percent = 10}},
    [RULE_NARROWER_VECTORS] = {MEMBERS(SCOPE_MEMBERS), NULL, true, {.level = LEVEL_WARN}},
    [RULE_LOST_IDIOM] = {MEMBERS(SCOPE_MEMBERS), NULL, true, {.level = LEVEL_WARN}},
    [RULE_GPU_RESOURCES] = {MEMBERS(SCOPE_MEMBERS), NULL, true, {.level = LEVEL_WARN}},
    [RULE_MUST_VECTORIZE] = {.members = MEMBERS(SCOPE_MEMBERS)},
    [RULE_STACK_LIMIT] = {MEMBERS(SCOPE_MEMBERS, "max_bytes"), .amount = "max_bytes"},
    [RULE_COLUMN_GROWTH] = {MEMBERS(SCOPE_MEMBERS, "type", "column", "parameters", "per",
                                    "max_increase", "max_percent"),
                            .amount = "max_increase"},
    [RULE_WORK_GROWTH] = {MEMBERS(SCOPE_MEMBERS, "max_percent", "max_percent_of_run"),
                          "max_percent_of_run",
                          true,
                          {.max_amount = 1, .max_percent = 2}},
};

#define MISTAKE(error, ...) FAIL(error, ERROR_BAD_PARAMETER, __VA_ARGS__)

const char *rule_name(RuleKind kind) {
  return rule_names[kind];
}

const char *level_name(Level level) {
  return level_names[level];
}

const char *scope_list_name(ScopeList list) {
  return scope_names[list];
}

bool rule_is_exceeded(const Rule *rule, double base, double head) {
  double growth = head - base;
  return growth > rule->max_amount && growth * 100 > rule->max_percent * (base < 0 ? -base : base);
}

// `names` ends with NULL.
static bool find_name(const char *name, const char *const *names, const char *what, size_t *index,
                      Error *error) {
  Nearest nearest = {.wanted = text_of(name)};
  for (*index = 0; names[*index]; ++*index) {
    if (strcmp(names[*index], name) == 0)
      return true;
    nearest_offer(&nearest, names[*index]);
  }
  return MISTAKE(error, "there is no %s '%.*s'; the nearest is '%s'", what,
                 TEXT_ARGS(nearest.wanted), nearest.best);
}

static bool check_members(const json_t *object, const char *const *names, Error *error) {
  size_t index = 0;
  for (void *at = json_object_iter((json_t *)object); at;
       at = json_object_iter_next((json_t *)object, at))
    if (!find_name(json_object_iter_key(at), names, "member", &index, error))
      return false;
  return true;
}

// The read_ functions start their messages with the member's name, to which the entry's is joined.

static bool read_string(const json_t *entry, const char *key, const char **string, Error *error) {
  *string = json_string_value(json_object_get(entry, key));
  return *string || MISTAKE(error, "%s: a string is required", key);
}

static bool read_choice(const json_t *entry, const char *key, const char *const *names,
                        size_t *index, Error *error) {
  const char *name = NULL;
  return read_string(entry, key, &name, error) &&
         (find_name(name, names, "choice", index, error) || FAIL_WITHIN(error, "%s", key));
}

static bool read_threshold(const json_t *entry, const char *key, double *number, Error *error) {
  const json_t *value = key ? json_object_get(entry, key) : NULL;
  if (!value)
    return true;
  *number = json_number_value(value);
  return (json_is_number(value) && *number >= 0) ||
         MISTAKE(error, "%s: it must be a number, 0 or more", key);
}

static bool read_scope(const json_t *entry, Rule *rule, Error *error) {
  for (ScopeList list = 0; list < SCOPE_LIST_COUNT; list++) {
    const char *key = scope_names[list];
    const json_t *patterns = rule->scope[list] = json_object_get(entry, key);
    if (patterns && json_array_size(patterns) == 0)
      return MISTAKE(error, "%s: it must be an array of one or more patterns", key);
    if (patterns && rule->level == LEVEL_OFF)
      return MISTAKE(error,
                     "%s: a rule that is off has no scope; to exempt some code, leave the rule on "
                     "and give except_functions or except_files",
                     key);
    JSON_EACH(pattern, patterns) {
      if (json_string_length(pattern) == 0)
        return MISTAKE(error, "%s[%zu]: it must be a string that is not empty", key, pattern_index);
    }
  }
  return true;
}

static bool read_table(const json_t *entry, Rule *rule, Error *error) {
  size_t per = 0;
  if (!read_string(entry, "type", &rule->type, error) ||
      !read_string(entry, "column", &rule->column, error) ||
      (json_object_get(entry, "per") &&
       !read_choice(entry, "per", (const char *const[]){"row", "total", NULL}, &per, error)))
    return false;
  rule->on_total = per == 1;
  rule->arguments = json_object_get(entry, "parameters");
  return !rule->arguments || json_is_object(rule->arguments) ||
         MISTAKE(error, "parameters: it must be an object");
}

static bool read_settings(const json_t *entry, Rule *rule, Error *error) {
  size_t level = rule->level;
  if (json_object_get(entry, "level") && !read_choice(entry, "level", level_names, &level, error))
    return false;
  rule->level = (Level)level;
  if (rule->kind == RULE_STACK_LIMIT && !json_object_get(entry, "max_bytes"))
    return MISTAKE(error, "max_bytes: a number is required");
  return read_threshold(entry, grammar[rule->kind].amount, &rule->max_amount, error) &&
         read_threshold(entry, "max_percent", &rule->max_percent, error) &&
         read_scope(entry, rule, error) &&
         (rule->kind != RULE_COLUMN_GROWTH || read_table(entry, rule, error));
}

static Rule preset(RuleKind kind) {
  Rule rule = grammar[kind].preset;
  rule.kind = kind;
  return rule;
}

static bool fail_in_member(const char *place, Error *error) {
  Error cause = *error;
  return MISTAKE(error, "%s.%s", place, cause.message);
}

static bool read_entry(const json_t *entry, const char *place, Rule *rule, Error *error) {
  size_t kind = 0;
  if (!json_is_object(entry))
    return MISTAKE(error, "%s: it must be an object, such as {\"rule\": \"stack_growth\"}", place);
  if (!read_choice(entry, "rule", rule_names, &kind, error))
    return fail_in_member(place, error);
  *rule = preset((RuleKind)kind);
  rule->label = place;
  if (!check_members(entry, grammar[kind].members, error))
    return FAIL_WITHIN(error, "%s (%s)", place, rule_names[kind]);
  return read_settings(entry, rule, error) || fail_in_member(place, error);
}

static const json_t *read_entries(Text text, Arena *arena, Error *error) {
  if (text_starts_with(text, TEXT("\xFF\xFE")) || text_starts_with(text, TEXT("\xFE\xFF"))) {
    MISTAKE(error, "the document is UTF-16; save it as UTF-8");
    return NULL;
  }
  json_t *document = json_parse(text, error);
  if (!document) {
    error->code = ERROR_BAD_PARAMETER;
    return NULL;
  }
  if (!json_adopt(arena, document, error))
    return NULL;
  const json_t *entries = json_object_get(document, "rules");
  if (json_integer_at(document, "version") != RULES_VERSION)
    MISTAKE(error, "version: the document must be an object with \"version\": %d", RULES_VERSION);
  else if (!check_members(document, (const char *const[]){"version", "rules", "comment", NULL},
                          error))
    FAIL_WITHIN(error, "the top level");
  else if (!json_is_array(entries))
    MISTAKE(error, "rules: an array is required");
  else
    return entries;
  return NULL;
}

bool rules_parse(const Text *document, Arena *arena, Rules *rules, Error *error) {
  const json_t *entries = document ? read_entries(*document, arena, error) : NULL;
  if (document && !entries)
    return false;
  if (json_array_size(entries) > RULES_MAX_ENTRIES)
    return MISTAKE(error, "rules: there may be at most %d entries", RULES_MAX_ENTRIES);
  *rules = (Rules){ARENA_NEW(arena, Rule, json_array_size(entries) + RULE_KIND_COUNT, error), 0};
  if (!rules->items)
    return false;
  bool is_named[RULE_KIND_COUNT] = {0};
  JSON_EACH(entry, entries) {
    Rule *rule = &rules->items[rules->count++];
    const char *place = arena_printf(arena, error, "rules[%zu]", entry_index);
    if (!place || !read_entry(entry, place, rule, error))
      return false;
    is_named[rule->kind] = true;
  }
  for (RuleKind kind = 0; kind < RULE_KIND_COUNT; kind++)
    if (grammar[kind].is_default && !is_named[kind])
      rules->items[rules->count++] = preset(kind);
  return true;
}
