#include "daemon/options.h"

#include "config.h"

#include <ctype.h>
#include <getopt.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>
#include <uv.h>

// libuv's pool has at most 1024 threads, and the other lanes need some.
enum { MOST_WORKERS = 1000 };
enum { LONGEST_CLUSTER_NAME = 64, SHORTEST_LEASE_MS = 1000, LONGEST_LEASE_MS = 86400000 };

typedef struct {
  const char *name;
  const char *placeholder;
  const char *fallback;
  const char *help;
  size_t offset;
  bool (*parse)(const char *text, void *member, Error *error);
} Option;

typedef struct {
  const char *suffix;
  uint64_t factor;
} Unit;

static bool parse_Text(const char *text, void *member, Error *error) {
  *(OptionText *)member = text;
  return *text || FAIL(error, ERROR_BAD_PARAMETER, "it needs a value");
}

static bool parse_Texts(const char *text, void *member, Error *error) {
  return ARRAY_PUSH((OptionTexts *)member, text, error);
}

static bool parse_LogLevel(const char *text, void *member, Error *error) {
  static const char *const names[] = {"error", "warning", "info", "debug"};
  for (LogLevel level = 0; level < COUNT_OF(names); level++) {
    if (strcmp(text, names[level]) == 0) {
      *(LogLevel *)member = level;
      return true;
    }
  }
  return FAIL(error, ERROR_BAD_PARAMETER, "'%s' is not error, warning, info or debug", text);
}

static bool parse_LogFormat(const char *text, void *member, Error *error) {
  bool json = strcmp(text, "json") == 0;
  *(LogFormat *)member = json ? LOG_FORMAT_JSON : LOG_FORMAT_TEXT;
  return json || strcmp(text, "text") == 0 ||
         FAIL(error, ERROR_BAD_PARAMETER, "'%s' is not text or json", text);
}

static bool parse_Flag(const char *text, void *member, Error *error) {
  return text_to_flag(text_of(text), member) ||
         FAIL(error, ERROR_BAD_PARAMETER, "'%s' is not true or false", text);
}

static bool parse_Count(const char *text, void *member, Error *error) {
  return (text_to_unsigned(text_of(text), member) && *(uint64_t *)member <= INT64_MAX) ||
         FAIL(error, ERROR_BAD_PARAMETER, "'%s' is not a whole number", text);
}

static bool parse_with_unit(const char *text, const Unit *units, size_t count, uint64_t *value) {
  char *end = NULL;
  double number = strtod(text, &end);
  const char *suffix = end + strspn(end, " ");
  for (size_t i = 0; end != text && i < count; i++) {
    double scaled = number * (double)units[i].factor;
    if (strcasecmp(suffix, units[i].suffix) == 0 && scaled >= 0 && scaled < 0x1p62) {
      *value = (uint64_t)scaled;
      return true;
    }
  }
  return false;
}

static bool parse_Size(const char *text, void *member, Error *error) {
  static const Unit units[] = {{"", 1},      {"K", KIB},       {"KiB", KIB},
                               {"M", MIB},   {"MiB", MIB},     {"G", GIB},
                               {"GiB", GIB}, {"T", KIB * GIB}, {"TiB", KIB * GIB}};
  return parse_with_unit(text, units, COUNT_OF(units), member) ||
         FAIL(error, ERROR_BAD_PARAMETER, "'%s' is not a size such as 512M or 4GiB", text);
}

static bool parse_Duration(const char *text, void *member, Error *error) {
  static const Unit units[] = {
      {"", 1000}, {"s", 1000}, {"m", 60000}, {"h", 3600000}, {"d", 86400000}};
  return parse_with_unit(text, units, COUNT_OF(units), member) ||
         FAIL(error, ERROR_BAD_PARAMETER, "'%s' is not a time such as 0.5, 90s, 10m or 30d", text);
}

static const Option table[] = {
#define X(member, name, kind, placeholder, fallback, help)                                         \
  {name, placeholder, fallback, help, offsetof(Options, member), parse_##kind},
    OPTION_TABLE(X)
#undef X
};

// The flags that are not settings. Their numbers for getopt follow those of the table.
enum { FLAG_CONFIG = COUNT_OF(table), FLAG_CHECK_CONFIG, FLAG_HELP, FLAG_VERSION, FLAG_COUNT };
static const Option commands[] = {
    {.name = "config", .placeholder = "FILE", .help = "Read settings from lines of NAME = VALUE"},
    {.name = "check-config", .help = "Check the settings and exit"},
    {.name = "help", .help = "Print this and exit"},
    {.name = "version", .help = "Print the version and exit"},
};

static const Option *flag_numbered(size_t number) {
  return number < COUNT_OF(table) ? &table[number] : &commands[number - COUNT_OF(table)];
}

void options_free(Options *options) {
  array_free(&options->corpus_roots);
  array_free(&options->public_urls);
  arena_free(&options->arena);
}

void options_print_help(FILE *stream) {
  (void)fputs("Usage: irstatd [OPTION]...\n"
              "Serves analyses of LLVM bitcode and optimization remarks over HTTP.\n"
              "A SIZE is written as 512M or 4GiB, and a TIME as 0.5, 90s, 10m, 12h or 30d.\n\n",
              stream);
  for (size_t i = 0; i < FLAG_COUNT; i++) {
    const Option *flag = flag_numbered(i);
    (void)fprintf(stream, "  --%s%s%s\n        %s", flag->name, flag->placeholder ? " " : "",
                  flag->placeholder ? flag->placeholder : "", flag->help);
    (void)fprintf(stream, flag->fallback ? " (default: %s)\n" : "\n", flag->fallback);
  }
}

static bool apply(Options *options, const Option *option, Text value, Error *error) {
  const char *kept = arena_string(&options->arena, value, error);
  return (kept && option->parse(kept, (char *)options + option->offset, error)) ||
         FAIL_WITHIN(error, "%s", option->name);
}

// As in the token file, a # begins a comment only at the start of a word.
static Text without_comment(Text line) {
  for (size_t i = 0; i < line.size; i++)
    if (line.data[i] == '#' && (i == 0 || isblank((unsigned char)line.data[i - 1])))
      return text_slice(line, 0, i);
  return line;
}

static bool apply_setting(Options *options, Text name, Text value, Error *error) {
  // Taken as they stand, these would make a relative path that nobody meant.
  if (value.size && strchr("\"'~$", value.data[0]))
    return FAIL(error, ERROR_BAD_PARAMETER, "%.*s: write the value in full, with no quotes, ~ or $",
                TEXT_ARGS(name));
  Nearest nearest = {.wanted = name};
  for (size_t i = 0; i < COUNT_OF(table); i++) {
    if (text_is(name, table[i].name))
      return apply(options, &table[i], value, error);
    nearest_offer(&nearest, table[i].name);
  }
  return FAIL(error, ERROR_UNKNOWN_PARAMETER, "there is no setting '%.*s'; the nearest is '%s'",
              TEXT_ARGS(name), nearest.best);
}

static bool apply_line(Options *options, Text line, Error *error) {
  if (memchr(line.data, '\0', line.size))
    return FAIL(error, ERROR_BAD_PARAMETER, "the line has a NUL; is the file saved as UTF-16?");
  Text rest = text_trim(without_comment(text_without_bom(line)));
  if (rest.size == 0)
    return true;
  Text name;
  if (!text_contains(rest, TEXT("=")) || !text_next(&rest, '=', &name))
    return FAIL(error, ERROR_BAD_PARAMETER, "expected NAME = VALUE");
  return apply_setting(options, text_trim(name), text_trim(rest), error);
}

// This is not INI, where an indented line would continue the value above it.
static bool read_config(Options *options, const char *path, Error *error) {
  FILE *file = fopen(path, "re");
  if (!file)
    return FAIL_SYSTEM(error, "cannot read %s", path);
  char *line = NULL;
  size_t capacity = 0;
  ssize_t size = 0;
  bool ok = true;
  for (size_t number = 1; ok && (size = getline(&line, &capacity, file)) >= 0; number++)
    ok = apply_line(options, (Text){line, (size_t)size}, error) ||
         FAIL_WITHIN(error, "%s:%zu", path, number);
  ok = ok && (feof(file) || FAIL_SYSTEM(error, "cannot read %s", path));
  free(line);
  (void)fclose(file);
  return ok;
}

// The first pass takes the commands, the config file among them, and the second the settings.
static bool apply_flag(Options *options, size_t number, bool second_pass, Error *error) {
  if (number < COUNT_OF(table))
    return !second_pass || apply(options, &table[number], text_of(optarg ? optarg : "true"), error);
  if (number == FLAG_CONFIG)
    return second_pass || read_config(options, optarg, error);
  static const Action actions[] = {ACTION_CHECK_CONFIG, ACTION_HELP, ACTION_VERSION};
  options->action = actions[number - FLAG_CHECK_CONFIG];
  return true;
}

static bool read_flags(Options *options, int argc, char **argv, bool second_pass, Error *error) {
  struct option flags[FLAG_COUNT + 1] = {0};
  for (size_t i = 0; i < FLAG_COUNT; i++)
    flags[i] = (struct option){.name = flag_numbered(i)->name,
                               .has_arg = flag_numbered(i)->placeholder != NULL};
  optind = 0;
  for (int number = 0, found = 0; (found = getopt_long(argc, argv, "", flags, &number)) != -1;) {
    if (found != 0)
      return FAIL(error, ERROR_BAD_PARAMETER, "see --help for the options");
    if (!apply_flag(options, (size_t)number, second_pass, error))
      return false;
  }
  return optind == argc ||
         FAIL(error, ERROR_BAD_PARAMETER, "'%s' is not an option; see --help", argv[optind]);
}

static bool default_state_dir(Options *options, Error *error) {
  static const char *const places[][2] = {
      {"STATE_DIRECTORY", ""}, {"XDG_STATE_HOME", "/irstatd"}, {"HOME", "/.local/state/irstatd"}};
  for (size_t i = 0; i < COUNT_OF(places); i++) {
    const char *base = getenv(places[i][0]);
    if (base && *base) {
      options->state_dir = arena_printf(&options->arena, error, "%s%s", base, places[i][1]);
      return options->state_dir != NULL;
    }
  }
  return FAIL(error, ERROR_BAD_PARAMETER, "give --state-dir, since HOME is not set");
}

static bool resolve_corpus_roots(Options *options, Error *error) {
  for (size_t i = 0; i < options->corpus_roots.count; i++) {
    const char **root = &options->corpus_roots.items[i];
    char resolved[PATH_MAX];
    struct stat status;
    if (!realpath(*root, resolved) || stat(resolved, &status) != 0)
      return FAIL_SYSTEM(error, "corpus-root: %s", *root);
    if (!S_ISDIR(status.st_mode))
      return FAIL(error, ERROR_BAD_PARAMETER, "corpus-root: %s is not a directory", *root);
    if (!(*root = arena_string(&options->arena, text_of(resolved), error)))
      return false;
  }
  return true;
}

// The name becomes a part of NATS subjects and of a stream's name.
static bool is_cluster_name(const char *name) {
  size_t size = strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_");
  return name[size] == '\0' && size <= LONGEST_CLUSTER_NAME;
}

static bool check_cluster(const Options *options, Error *error) {
  if (!options->nats)
    return !options->runner || FAIL(error, ERROR_BAD_PARAMETER, "runner: give --nats URL too");
  if (!HAVE_NATS)
    return FAIL(error, ERROR_BAD_PARAMETER, "nats: this irstatd was built without libnats");
  if (!options->nats_cert != !options->nats_key)
    return FAIL(error, ERROR_BAD_PARAMETER, "give both --nats-cert and --nats-key, or neither");
  if (!is_cluster_name(options->cluster))
    return FAIL(error, ERROR_BAD_PARAMETER, "cluster: give at most %d letters, digits, - and _",
                LONGEST_CLUSTER_NAME);
  if (options->shard_lease < SHORTEST_LEASE_MS || options->shard_lease > LONGEST_LEASE_MS)
    return FAIL(error, ERROR_BAD_PARAMETER, "shard-lease: give a time from a second to a day");
  return options->max_shard_tries > 0 ||
         FAIL(error, ERROR_BAD_PARAMETER, "max-shard-tries: give at least 1");
}

bool options_parse(Options *options, int argc, char **argv, Error *error) {
  options->argc = argc;
  options->argv = argv;
  options->workers = smaller(uv_available_parallelism(), MOST_WORKERS);
  for (size_t i = 0; i < COUNT_OF(table); i++)
    if (table[i].fallback && !apply(options, &table[i], text_of(table[i].fallback), error))
      return false;
  if (!read_flags(options, argc, argv, false, error) ||
      !read_flags(options, argc, argv, true, error))
    return false;
  if (options->action == ACTION_HELP || options->action == ACTION_VERSION)
    return true;
  unsigned fewest_workers = options->nats && !options->runner ? 0 : 1;
  if (options->workers < fewest_workers || options->workers > MOST_WORKERS)
    return FAIL(error, ERROR_BAD_PARAMETER, "workers: give a number from %u to %d", fewest_workers,
                MOST_WORKERS);
  if (options->time_limit == 0)
    return FAIL(error, ERROR_BAD_PARAMETER, "time-limit: give at least a millisecond");
  return check_cluster(options, error) &&
         (options->state_dir || default_state_dir(options, error)) &&
         resolve_corpus_roots(options, error);
}
