// Which heap, global and stack memory takes a program's traffic.
#include "analysis/stats/profile/report.h"

enum {
  ALLOCATIONS,
  BYTES_ALLOCATED,
  MAX_FOOTPRINT,
  BYTES_LOADED,
  BYTES_STORED,
  LOAD_OPS,
  STORE_OPS,
  KNOWN_ALLOCATION,
  ORIGIN,
  VARIABLE,
  FUNCTION,
  SOURCE_FILE,
  LINE,
  DESCRIPTION,
  WIDTH
};

static const Column columns[WIDTH] = {
    COLUMN("allocations", INTEGER, SUM, "The times that the structure was allocated"),
    COLUMN("bytes_allocated", INTEGER, SUM, "The bytes of all those allocations"),
    COLUMN("max_footprint", INTEGER, MAX, "The most of its bytes that one process had at once"),
    COLUMN("bytes_loaded", INTEGER, SUM, "The bytes read from it"),
    COLUMN("bytes_stored", INTEGER, SUM, "The bytes written to it"),
    COLUMN("load_ops", INTEGER, SUM, "The accesses that read it"),
    COLUMN("store_ops", INTEGER, SUM, "The accesses that wrote it"),
    COLUMN("known_allocation", BOOLEAN, SAME, "False if the place is that of an access"),
    COLUMN("origin", SYMBOL, KEY, "The allocator, or global, stack or unknown"),
    COLUMN("variable", SYMBOL, KEY, "The name of a global or stack variable"),
    COLUMN_AS(IDENTITY, FUNCTION, "function", SYMBOL, KEY,
              "The function that allocates, declares or accesses it"),
    COLUMN_AS(IDENTITY, FILE, "file", TEXT, KEY, "The source file of that place"),
    COLUMN_AS(POSITION, LINE, "line", INTEGER, KEY, "The line of that place"),
    COLUMN_AS(EXPLANATION, SENTENCE, "description", PROSE, SAME, "The same in a sentence"),
};

static const IrstatFigure figure_of_column[] = {
    [ALLOCATIONS] = IRSTAT_FIGURE_ALLOCATIONS,
    [BYTES_ALLOCATED] = IRSTAT_FIGURE_BYTES_ALLOCATED,
    [MAX_FOOTPRINT] = IRSTAT_FIGURE_MAX_FOOTPRINT,
    [BYTES_LOADED] = IRSTAT_FIGURE_BYTES_LOADED,
    [BYTES_STORED] = IRSTAT_FIGURE_BYTES_STORED,
    [LOAD_OPS] = IRSTAT_FIGURE_LOAD_OPS,
    [STORE_OPS] = IRSTAT_FIGURE_STORE_OPS,
};

typedef enum { SITES, VARIABLES, ACCESSES } Family;

static Text origin_of(const ProfileStructure *structure, Family family) {
  if (family == VARIABLES)
    return structure->storage == IRSTAT_STORAGE_STACK ? TEXT("stack") : TEXT("global");
  return family == SITES ? structure->name : TEXT("unknown");
}

// One with no traffic is kept: another module or process may have accessed it.
static bool add_structures(Groups *groups, ProfileStructures structures, Family family,
                           Error *error) {
  for (size_t i = 0; i < structures.count; i++) {
    const ProfileStructure *structure = &structures.items[i];
    bool is_named = family == VARIABLES && structure->name.size > 0;
    Value row[WIDTH] = {[KNOWN_ALLOCATION] = value_integer(family != ACCESSES),
                        [ORIGIN] = value_text(origin_of(structure, family)),
                        [VARIABLE] = is_named ? value_text(structure->name) : value_null(),
                        [DESCRIPTION] = value_null()};
    values_of_location(structure->place, &row[FUNCTION]);
    bool is_used = false;
    for (size_t column = 0; column < COUNT_OF(figure_of_column); column++) {
      uint64_t figure = structure->figures[figure_of_column[column]];
      is_used = is_used || figure > 0;
      if (!value_of_product(figure, 1, &columns[column], &row[column], error))
        return false;
    }
    if (is_used && !groups_add(groups, row, error))
      return false;
  }
  return true;
}

// Maps the modules that one copy of the runtime wrote.
static bool map_modules(Mapping *mapping, Profile modules, Error *error) {
  // The copies that inlining made of one place may all be live at once.
  Column summed[WIDTH];
  memcpy(summed, columns, sizeof columns);
  summed[MAX_FOOTPRINT].merge = MERGE_SUM;
  SCOPED(groups_free) Groups structures = {.schema = SCHEMA_OF(summed)};
  for (size_t i = 0; i < modules.count; i++) {
    const ProfileModule *module = &modules.items[i];
    if (module->track != IRSTAT_TRACK_DATA)
      return FAIL(error, ERROR_ANALYSIS_FAILED,
                  "the profile's module '%.*s' was instrumented without track=data; instrument "
                  "every module with track=data, and run the program again",
                  TEXT_ARGS(module->name));
    if (!add_structures(&structures, module->sites, SITES, error) ||
        !add_structures(&structures, module->variables, VARIABLES, error) ||
        !add_structures(&structures, module->accesses, ACCESSES, error))
      return false;
  }
  map_groups(mapping, &structures);
  return true;
}

// An exec, or loading a plugin again, starts a new copy of the runtime. Its memory replaces that of
// the last, so the footprints of copies merge as those of processes do.
static bool map(Mapping *mapping, Error *error) {
  const Profile *profile = shared_profile(mapping, error);
  for (size_t begin = 0, end = 0; profile && begin < profile->count; begin = end) {
    while (end < profile->count && profile->items[end].writer == profile->items[begin].writer)
      end++;
    if (!map_modules(mapping, (Profile){profile->items + begin, end - begin}, error))
      return false;
  }
  return profile != NULL;
}

static void append_known(Buffer *out, const char *before, const Value *text) {
  if (text->is_null)
    return;
  buffer_append(out, text_of(before));
  buffer_append(out, text->text);
}

static void describe(Buffer *out, const Value *row) {
  const char *verb = " declared";
  append_known(out, "Variable ", &row[VARIABLE]);
  if (row[VARIABLE].is_null) {
    buffer_append(out, TEXT("Unnamed data structure"));
    verb = row[KNOWN_ALLOCATION].integer ? " allocated" : " accessed";
  }
  if (row[FUNCTION].is_null && row[SOURCE_FILE].is_null)
    return;
  buffer_append(out, text_of(verb));
  append_known(out, " in ", &row[FUNCTION]);
  append_known(out, " at ", &row[SOURCE_FILE]);
  if (!row[SOURCE_FILE].is_null && !row[LINE].is_null) {
    buffer_append_byte(out, ':');
    buffer_append_integer(out, row[LINE].integer);
  }
}

typedef struct {
  uint64_t traffic;
  Value *const *row; // Among rows that are sorted by their keys.
} Ranked;

static int compare_ranked(const void *left, const void *right) {
  const Ranked *a = left;
  const Ranked *b = right;
  if (a->traffic != b->traffic)
    return a->traffic > b->traffic ? -1 : 1;
  return (a->row > b->row) - (a->row < b->row);
}

static bool finish(Finishing *finishing, Error *error) {
  SCOPED(groups_free) Groups structures = {.schema = SCHEMA_OF(columns)};
  if (!finish_group(finishing, &structures, error))
    return false;
  groups_sort_by_keys(&structures);
  SCOPED(array_free) ARRAY(Ranked) accessed = {0};
  for (size_t i = 0; i < structures.rows.count; i++) {
    const Value *row = structures.rows.items[i];
    Ranked ranked = {(uint64_t)row[BYTES_LOADED].integer + (uint64_t)row[BYTES_STORED].integer,
                     &structures.rows.items[i]};
    if (ranked.traffic > 0 && !ARRAY_PUSH(&accessed, ranked, error))
      return false;
  }
  ARRAY_SORT(&accessed, compare_ranked);
  SCOPED(buffer_free) Buffer description = {0};
  for (size_t i = 0; i < accessed.count; i++) {
    Value *row = *accessed.items[i].row;
    description.size = 0;
    describe(&description, row);
    row[DESCRIPTION] = value_text(buffer_text(&description));
    finish_row(finishing, row);
  }
  return buffer_check(&description, error);
}

ANALYSIS(data_structures) = {
    .name = "data_structures",
    .version = 1,
    .help = "The heap, global, stack and unknown memory that a program accessed, most bytes first. "
            "The program must be instrumented with track=data",
    .columns = SCHEMA_OF(columns),
    .plan = {.reads = READS_PROFILES, .cost = COST_OF_READING_PROFILES},
    .map = map,
    .finish = finish,
};
