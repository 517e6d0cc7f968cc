#include "analysis/stats/ir/selection.h"

#include "analysis/base/interner.h"
#include "analysis/names/demangle.h"

#include <stdio.h>

struct Selection {
  const char *parameter;
  bool includes;
  Interner names; // Without spaces.
  Text *as_given; // By the numbers of `names`.
};

// The tally that counts a name's matches.
typedef struct {
  char text[sizeof "selected 18446744073709551615"];
} TallyName;

static TallyName tally_name(size_t number) {
  TallyName name;
  (void)snprintf(name.text, sizeof name.text, "selected %zu", number);
  return name;
}

// Sets `key` to what `spell` makes of the name, less the spaces.
static bool make_key(Buffer *key, Speller *spell, Text name, Error *error) {
  key->size = 0;
  spell(key, name);
  size_t kept = 0;
  for (size_t i = 0; i < key->size; i++)
    if (key->data[i] != ' ' && key->data[i] != '\t')
      key->data[kept++] = key->data[i];
  key->size = kept;
  return buffer_check(key, error);
}

static void release_names(void *names) {
  interner_free(names);
}

static bool add_names(Selection *selection, Argument given, Error *error) {
  SCOPED(buffer_free) Buffer key = {0};
  for (size_t i = 0; i < given.count; i++) {
    Text name = text_trim(text_without_bom(given.values[i]));
    size_t number = 0;
    if (name.size == 0)
      return FAIL(error, ERROR_BAD_PARAMETER, "'%s' has an empty name", given.name);
    if (!make_key(&key, buffer_append, name, error) ||
        !interner_add(&selection->names, buffer_text(&key), &number, error))
      return false;
    selection->as_given[number] = name;
  }
  return true;
}

static bool take_names(Selection *selection, Argument given, Arena *arena, Error *error) {
  selection->parameter = given.name;
  selection->as_given = ARENA_NEW(arena, Text, given.count, error);
  return selection->as_given && arena_adopt(arena, &selection->names, release_names, error) &&
         add_names(selection, given, error);
}

// An uploaded list with no lines is given, but has no values.
static bool is_given(const Arguments *arguments, const char *name) {
  for (size_t i = 0; i < arguments->count; i++)
    if (strcmp(arguments->items[i].name, name) == 0)
      return true;
  return false;
}

static bool read_selection(Selection *selection, const Arguments *arguments, Arena *arena,
                           Error *error) {
  selection->includes = is_given(arguments, "include");
  if (selection->includes && is_given(arguments, "exclude"))
    return FAIL(error, ERROR_BAD_PARAMETER, "give 'include' or 'exclude', not both");
  Argument given = argument_named(arguments, selection->includes ? "include" : "exclude");
  if (selection->includes && given.count == 0)
    return FAIL(error, ERROR_BAD_PARAMETER, "the list for 'include' has no names");
  return take_names(selection, given, arena, error);
}

const Selection *selection_of(Argument given, Arena *arena, Error *error) {
  Selection *selection = ARENA_NEW(arena, Selection, 1, error);
  if (!selection)
    return NULL;
  selection->includes = true;
  return take_names(selection, given, arena, error) ? selection : NULL;
}

const Selection *selection_read(const Arguments *arguments, Arena *arena, Error *error) {
  Selection *selection = ARENA_NEW(arena, Selection, 1, error);
  return selection && read_selection(selection, arguments, arena, error) ? selection : NULL;
}

bool prepare_selection(const Arguments *arguments, Arena *arena, const void **settings,
                       Error *error) {
  *settings = selection_read(arguments, arena, error);
  return *settings != NULL;
}

bool selection_takes(const Selection *selection, Mapping *mapping, const Text *symbols,
                     size_t count, bool *taken, Error *error) {
  SCOPED(buffer_free) Buffer key = {0};
  bool listed = false;
  for (size_t i = 0; selection->names.keys.count > 0 && i < count; i++) {
    for (size_t j = 0; j < SPELLER_COUNT; j++) {
      size_t number = 0;
      if (!make_key(&key, spellers[j], symbols[i], error))
        return false;
      if (interner_find(&selection->names, buffer_text(&key), &number)) {
        listed = true;
        map_tally(mapping, tally_name(number).text, 1);
      }
    }
  }
  *taken = listed == selection->includes;
  return true;
}

bool selection_filter(const Selection *selection, Mapping *mapping, Definitions *definitions,
                      Error *error) {
  size_t kept = 0;
  for (size_t i = 0; i < definitions->count; i++) {
    bool taken = false;
    if (!selection_takes(selection, mapping, &definitions->items[i].name, 1, &taken, error))
      return false;
    if (taken)
      definitions->items[kept++] = definitions->items[i];
  }
  definitions->count = kept;
  return true;
}

void selection_warn(const Selection *selection, Finishing *finishing) {
  for (size_t i = 0; i < selection->names.keys.count; i++)
    if (finish_tally(finishing, tally_name(i).text) == 0)
      finish_warning(finishing, "%s: '%.*s' matches no function", selection->parameter,
                     TEXT_ARGS(selection->as_given[i]));
}
