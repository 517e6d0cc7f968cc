#include "analysis/input/naming.h"

#include <stdlib.h>

// A unit's module as the walk named it. It is small, because a corpus may have millions.
typedef struct {
  const char *module;
  Unit *unit;
} Name;

static int compare_projects(const Unit *first, const Unit *second) {
  return first->project == second->project ? 0 : strcmp(first->project, second->project);
}

static int compare_names(const void *a, const void *b) {
  const Name *first = a;
  const Name *second = b;
  int order = compare_projects(first->unit, second->unit);
  return order ? order : strcmp(first->module, second->module);
}

static int compare_names_then_places(const void *a, const void *b) {
  const Unit *first = ((const Name *)a)->unit;
  const Unit *second = ((const Name *)b)->unit;
  int order = compare_names(a, b);
  return order ? order : (first > second) - (first < second);
}

static int compare_units(const void *a, const void *b) {
  const Unit *first = a;
  const Unit *second = b;
  int order = compare_projects(first, second);
  order = order ? order : strcmp(first->module, second->module);
  return order ? order : (first->begin > second->begin) - (first->begin < second->begin);
}

// A number that is part of another file's own name is passed over.
static bool number_repeats(const Name *names, size_t count, Arena *arena, Error *error) {
  size_t number = 1;
  for (size_t i = 1; i < count; i++) {
    Name name = names[i];
    if (compare_names(&names[i - 1], &name) != 0) {
      number = 1;
    } else if (name.unit->continues) {
      name.module = names[i - 1].unit->module;
    } else {
      do
        name.module = arena_printf(arena, error, "%s#%zu", names[i].module, ++number);
      while (name.module && bsearch(&name, names, count, sizeof name, compare_names));
    }
    if (!name.module)
      return false;
    name.unit->module = name.module;
  }
  return true;
}

bool name_and_sort_units(Listing *listing, Error *error) {
  SCOPED(array_free) ARRAY(Name) names = {0};
  for (size_t i = 0; i < listing->units.count; i++) {
    Unit *unit = &listing->units.items[i];
    if (!ARRAY_PUSH(&names, ((Name){unit->module, unit}), error))
      return false;
  }
  ARRAY_SORT(&names, compare_names_then_places);
  if (!number_repeats(names.items, names.count, &listing->arena, error))
    return false;
  array_free(&names); // The next sort takes as much memory again.
  ARRAY_SORT(&listing->units, compare_units);
  return true;
}
