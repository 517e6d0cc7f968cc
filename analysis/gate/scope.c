// Which functions and files an entry of the rules applies to.
#include "analysis/gate/check.h"
#include "analysis/names/demangle.h"

// Only `*` is special, since C++ names are full of brackets.
static bool wildcard_matches(Text pattern, Text text) {
  size_t at = 0;
  size_t after_star = 0;
  size_t resume = 0;
  for (size_t i = 0; i < text.size;) {
    if (at < pattern.size && pattern.data[at] == '*') {
      after_star = ++at;
      resume = i;
    } else if (at < pattern.size && pattern.data[at] == text.data[i]) {
      at++;
      i++;
    } else if (after_star) {
      at = after_star;
      i = ++resume;
    } else {
      return false;
    }
  }
  while (at < pattern.size && pattern.data[at] == '*')
    at++;
  return at == pattern.size;
}

static bool is_separator(char byte) {
  return byte == '/' || byte == '\\';
}

// A pattern matches any run of whole components, so it needs no build directory and may be a
// folder.
static bool path_matches(Text pattern, Text path) {
  for (size_t start = 0; start < path.size; start++) {
    if (start > 0 && !is_separator(path.data[start - 1]))
      continue;
    for (size_t end = start + 1; end <= path.size; end++)
      if ((end == path.size || is_separator(path.data[end])) &&
          wildcard_matches(pattern, text_slice(path, start, end)))
        return true;
  }
  return false;
}

typedef struct {
  Location location;
  Text functions[SPELLER_COUNT];
} Names;

static bool is_of_files(ScopeList list) {
  return list == SCOPE_FILES || list == SCOPE_EXCEPT_FILES;
}

static Text pattern_at(const Rule *rule, ScopeList list, size_t index) {
  Text pattern = text_of(json_string_value(json_array_get(rule->scope[list], index)));
  if (is_of_files(list)) {
    text_consume(&pattern, TEXT("./"));
    pattern.size -= text_ends_with(pattern, TEXT("/"));
  }
  return pattern;
}

typedef struct {
  Check *check;
  Side side;
  ScopeList list;
  Text name;
  bool matched;
} Matching;

static void try_pattern(void *context, size_t index) {
  Matching *matching = context;
  bool *is_used = &matching->check->is_used[matching->list][index];
  Text pattern = pattern_at(matching->check->rule, matching->list, index);
  if ((matching->matched && *is_used) ||
      !(is_of_files(matching->list) ? path_matches : wildcard_matches)(pattern, matching->name))
    return;
  matching->matched = true;
  *is_used |= matching->side == SIDE_HEAD;
}

static bool list_matches(Check *check, Side side, ScopeList list, const Names *names) {
  const Location *location = &names->location;
  Text paths[] = {location->file, location->function_file, location->origin};
  Matching matching = {check, side, .list = list};
  for (size_t i = 0; i < (is_of_files(list) ? COUNT_OF(paths) : SPELLER_COUNT); i++) {
    matching.name = is_of_files(list) ? paths[i] : names->functions[i];
    pattern_index_search(&check->patterns[list], matching.name, try_pattern, &matching);
  }
  return matching.matched;
}

bool scope_start(Check *check, Error *error) {
  for (ScopeList list = 0; list < SCOPE_LIST_COUNT; list++) {
    size_t count = json_array_size(check->rule->scope[list]);
    if (!(check->is_used[list] = ARENA_NEW(&check->verdict->arena, bool, count + 1, error)))
      return false;
    for (size_t i = 0; i < count; i++)
      if (!pattern_index_add(&check->patterns[list], pattern_at(check->rule, list, i), error))
        return false;
  }
  return true;
}

void scope_free(Check *check) {
  for (ScopeList list = 0; list < SCOPE_LIST_COUNT; list++)
    pattern_index_free(&check->patterns[list]);
  buffer_free(&check->names);
}

bool scope_covers(Check *check, Side side, Location location) {
  const json_t *const *scope = check->rule->scope;
  Names names = {.location = location};
  if (scope[SCOPE_FUNCTIONS] || scope[SCOPE_EXCEPT_FUNCTIONS]) {
    size_t ends[SPELLER_COUNT + 1] = {0};
    check->names.size = 0;
    for (size_t i = 0; i < SPELLER_COUNT; i++) {
      spellers[i](&check->names, location.symbol);
      ends[i + 1] = check->names.size;
    }
    for (size_t i = 0; i < SPELLER_COUNT; i++)
      names.functions[i] = text_slice(buffer_text(&check->names), ends[i], ends[i + 1]);
  }
  bool covers = true;
  for (ScopeList list = 0; list < SCOPE_LIST_COUNT; list++)
    if (scope[list] && list_matches(check, side, list, &names) != (list < SCOPE_EXCEPT_FUNCTIONS))
      covers = false;
  check->covers_something |= covers && side == SIDE_HEAD;
  return covers;
}

static void offer(Check *check, const Build *head) {
  for (size_t i = 0; i < head->functions.count; i++)
    scope_covers(check, SIDE_HEAD, head->functions.items[i].location);
  for (size_t i = 0; check->rule->kind == RULE_LOST_VECTORIZATION && i < head->loops.count; i++)
    scope_covers(check, SIDE_HEAD, head->loops.items[i].location);
}

void scope_offer_head(Check *check) {
  offer(check, &check->witnesses->remarks.of[SIDE_HEAD]);
  offer(check, &check->witnesses->code.of[SIDE_HEAD]);
}

void scope_report(Check *check, const char *subject) {
  const Rule *rule = check->rule;
  bool is_scoped = false;
  bool is_explained = false;
  for (ScopeList list = 0; list < SCOPE_LIST_COUNT; list++)
    JSON_EACH(pattern, rule->scope[list]) {
      is_scoped = true;
      if (check->is_used[list][pattern_index])
        continue;
      // A stale exception hides nothing.
      if (list >= SCOPE_EXCEPT_FUNCTIONS) {
        verdict_warning(check->verdict, "%s.%s[%zu]: '%s' matches no %s of the head", rule->label,
                        scope_list_name(list), pattern_index, json_string_value(pattern), subject);
        continue;
      }
      is_explained = true;
      verdict_problem(check->verdict, rule,
                      "%s.%s[%zu]: '%s' matches no %s of the head. Correct or remove it; %s",
                      rule->label, scope_list_name(list), pattern_index, json_string_value(pattern),
                      subject,
                      list == SCOPE_FILES
                          ? "files are known only with -gline-tables-only or -Cdebuginfo=1"
                          : "a function that was inlined everywhere goes by its callers' names");
    }
  if (!is_scoped || check->covers_something)
    return;
  check->outcome = RULE_NOT_JUDGED;
  if (!is_explained)
    verdict_problem(check->verdict, rule,
                    "%s: no %s of the head meets all parts of the scope at once; widen it",
                    rule->label, subject);
}
