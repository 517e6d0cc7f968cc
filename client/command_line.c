#include "client/command_line.h"

#include "analysis/table/shape.h"

static const char *const shape_names[] = {SHAPE_PARAMETER_NAMES, "unchanged", "layout", NULL};
static const char *const daemon_names[] = {"workers", "memory-limit", "time-limit", "max-cache",
                                           NULL};
static const char *const valued_names[] = {"server", "output", "format", "rules", "report", NULL};
static const char *const switch_names[] = {"help", "version", "no-browser", "partial", NULL};
static const char *const *const all_names[] = {shape_names, daemon_names, valued_names,
                                               switch_names};

void command_line_free(CommandLine *line) {
  array_free(&line->words);
  array_free(&line->reports);
  array_free(&line->daemon_flags);
  array_free(&line->job);
  array_free(&line->shape);
}

void command_line_offer_names(Nearest *nearest) {
  for (size_t i = 0; i < COUNT_OF(all_names); i++)
    for (const char *const *name = all_names[i]; *name; name++)
      nearest_offer(nearest, *name);
}

void command_line_list_names(Buffer *out) {
  for (size_t i = 0; i < COUNT_OF(all_names); i++)
    for (const char *const *name = all_names[i]; *name; name++)
      buffer_printf(out, "--%s%s\n", *name, all_names[i] == switch_names ? "" : "=");
}

static bool set_valued(CommandLine *line, Text name, const char *value, Error *error) {
  if (text_is(name, "report"))
    return ARRAY_PUSH(&line->reports, value, error);
  const char **places[] = {&line->server, &line->output, &line->format, &line->rules};
  for (size_t i = 0; i < COUNT_OF(places); i++) {
    if (!text_is(name, valued_names[i]))
      continue;
    if (*places[i])
      return FAIL(error, ERROR_BAD_PARAMETER, "--%s is given twice", valued_names[i]);
    *places[i] = value;
  }
  return true;
}

static bool set_switch(CommandLine *line, Text name, const char *value, Error *error) {
  bool *places[] = {&line->wants_help, &line->wants_version, &line->wants_no_browser,
                    &line->accepts_partial};
  for (size_t i = 0; i < COUNT_OF(places); i++)
    if (text_is(name, switch_names[i]) && !text_to_flag(text_of(value ? value : "1"), places[i]))
      return FAIL(error, ERROR_BAD_PARAMETER, "--%s takes no value but 0 or 1", switch_names[i]);
  return true;
}

// The API spells with underscores what a command line spells with hyphens, except in labels.
static bool add_parameter(CommandLine *line, Text given, const char *value, Arena *arena,
                          Error *error) {
  char *name = arena_string(arena, given, error);
  if (!name)
    return false;
  for (char *next = name; !text_starts_with(given, TEXT("label.")) && (next = strchr(next, '-'));)
    *next = '_';
  if (!text_is_among(text_of(name), shape_names))
    return parameters_add(&line->job, name, value ? value : "1", error);
  bool is_flag =
      text_is_among(given, (const char *const[]){"exact", "demangle", "unchanged", NULL});
  if (!value && !is_flag && !text_is(given, "rollup"))
    return FAIL(error, ERROR_BAD_PARAMETER, "--%s needs a value, as in --%s=VALUE", name, name);
  return parameters_add(&line->shape, name, value ? value : is_flag ? "1" : "", error);
}

// Takes the option at `*next`, and the word after it if that is its value.
static bool take_option(CommandLine *line, char ***next, Arena *arena, Error *error) {
  const char *word = **next;
  const char *equals = strchr(word, '=');
  const char *value = equals ? equals + 1 : NULL;
  Text name = {word, equals ? (size_t)(equals - word) : strlen(word)};
  if (strcmp(word, "-o") == 0 || strcmp(word, "-h") == 0)
    name = word[1] == 'o' ? TEXT("output") : TEXT("help");
  else if (!text_consume(&name, TEXT("--")) || name.size == 0)
    return FAIL(error, ERROR_BAD_PARAMETER, "there is no option %s; see irstat --help", word);
  if (text_is_among(name, switch_names))
    return set_switch(line, name, value, error);
  bool is_for_daemon = text_is_among(name, daemon_names);
  if (!is_for_daemon && !text_is_among(name, valued_names))
    return add_parameter(line, name, value, arena, error);
  if (!value && !(value = *++*next))
    return FAIL(error, ERROR_BAD_PARAMETER, "%s needs a value", word);
  if (!is_for_daemon)
    return set_valued(line, name, value, error);
  const char *flag = arena_printf(arena, error, "--%.*s=%s", TEXT_ARGS(name), value);
  return flag && ARRAY_PUSH(&line->daemon_flags, flag, error);
}

bool command_line_parse(CommandLine *line, char **arguments, Arena *arena, Error *error) {
  bool takes_options = true;
  for (char **next = arguments; *next; next++) {
    bool is_option = takes_options && (*next)[0] == '-' && (*next)[1];
    if (is_option && strcmp(*next, "--") == 0) {
      takes_options = false;
    } else if (is_option) {
      if (!take_option(line, &next, arena, error))
        return false;
    } else if (line->words.count == 1 && strcmp(line->words.items[0], "cc") == 0) {
      line->compiler = next;
      return true;
    } else if (!ARRAY_PUSH(&line->words, *next, error)) {
      return false;
    }
  }
  return true;
}

bool command_line_check(const CommandLine *line, unsigned takes, Error *error) {
  const struct {
    unsigned needs;
    const char *given;
  } options[] = {{TAKES_OUTPUT, line->output ? "output" : NULL},
                 {TAKES_TABLE, line->format ? "format" : NULL},
                 {TAKES_TABLE, line->accepts_partial ? "partial" : NULL},
                 {TAKES_TABLE, line->shape.count ? line->shape.items[0].name : NULL},
                 {TAKES_JOB, line->job.count ? line->job.items[0].name : NULL},
                 {TAKES_GATE, line->rules ? "rules" : NULL},
                 {TAKES_GATE, line->reports.count ? "report" : NULL},
                 {TAKES_BROWSER, line->wants_no_browser ? "no-browser" : NULL}};
  for (size_t i = 0; i < COUNT_OF(options); i++)
    if (options[i].given && !(takes & options[i].needs))
      return FAIL(error, ERROR_UNKNOWN_PARAMETER, "irstat %s takes no --%s", line->words.items[0],
                  options[i].given);
  return true;
}
