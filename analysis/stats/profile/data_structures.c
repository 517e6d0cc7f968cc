// Which heap, global and stack memory takes a program's traffic.
#include "analysis/names/demangle.h"
#include "analysis/stats/profile/report.h"

#include <inttypes.h>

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
    STRUCTURE_COLUMNS,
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

// One with no traffic is kept: another module or process may have accessed it.
static bool add_structures(Groups *groups, ProfileStructures structures, Error *error) {
  for (size_t i = 0; i < structures.count; i++) {
    const ProfileStructure *structure = &structures.items[i];
    Value row[WIDTH] = {[KNOWN_ALLOCATION] = value_integer(structure->kind != STRUCTURE_ACCESS),
                        [DESCRIPTION] = value_null()};
    values_of_structure(structure, &row[ORIGIN]);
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
static bool map_writer(Mapping *mapping, Profile modules, Error *error) {
  // The copies that inlining made of one place may all be live at once.
  Column summed[WIDTH];
  memcpy(summed, columns, sizeof columns);
  summed[MAX_FOOTPRINT].merge = MERGE_SUM;
  SCOPED(groups_free) Groups structures = {.schema = SCHEMA_OF(summed)};
  for (size_t i = 0; i < modules.count; i++) {
    const ProfileModule *module = &modules.items[i];
    if (!add_structures(&structures, module->sites, error) ||
        !add_structures(&structures, module->variables, error) ||
        !add_structures(&structures, module->accesses, error))
      return false;
  }
  map_groups(mapping, &structures);
  return true;
}

// An exec, or loading a plugin again, starts a new copy of the runtime. Its memory replaces that of
// the last, so the footprints of copies merge as those of processes do.
static bool map(Mapping *mapping, Error *error) {
  const Profile *profile = profile_with(mapping, IRSTAT_TRACK_DATA, error);
  for (size_t begin = 0, end = 0; profile && begin < profile->count; begin = end) {
    while (end < profile->count && profile->items[end].writer == profile->items[begin].writer)
      end++;
    if (!map_writer(mapping, (Profile){profile->items + begin, .count = end - begin}, error))
      return false;
  }
  return profile != NULL;
}

static void append_known(Buffer *out, const char *before, const Value *text, Speller *spell) {
  if (text->is_null)
    return;
  buffer_append(out, text_of(before));
  spell(out, text->text);
}

static void describe(Buffer *out, const Value *row, Speller *spell) {
  const char *verb = " declared";
  append_known(out, "Variable ", &row[VARIABLE], spell);
  if (row[VARIABLE].is_null) {
    buffer_append(out, TEXT("Unnamed data structure"));
    verb = row[KNOWN_ALLOCATION].integer ? " allocated" : " accessed";
  }
  if (row[FUNCTION].is_null && row[SOURCE_FILE].is_null)
    return;
  buffer_append(out, text_of(verb));
  append_known(out, " in ", &row[FUNCTION], spell);
  append_known(out, " at ", &row[SOURCE_FILE], buffer_append);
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

// Either way of giving the structures; `scratch` is empty.
typedef void WriteRow(Finishing *finishing, Value *row, Buffer *scratch);

static bool finish_with(Finishing *finishing, WriteRow *write_row, Error *error) {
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
  SCOPED(buffer_free) Buffer scratch = {0};
  for (size_t i = 0; i < accessed.count; i++, scratch.size = 0)
    write_row(finishing, *accessed.items[i].row, &scratch);
  return buffer_check(&scratch, error);
}

static void write_to_table(Finishing *finishing, Value *row, Buffer *description) {
  describe(description, row, buffer_append);
  row[DESCRIPTION] = value_text(buffer_text(description));
  finish_row(finishing, row);
}

static bool finish(Finishing *finishing, Error *error) {
  return finish_with(finishing, write_to_table, error);
}

// ---- Byfl's report

enum { ORIGIN_WIDTH = 29 };

static void write_to_report(Finishing *finishing, Value *row, Buffer *line) {
  buffer_append(line, TEXT("BYFL_DATA_STRUCT:        "));
  for (size_t column = MAX_FOOTPRINT; column <= STORE_OPS; column++)
    buffer_printf(line, "%20" PRId64 " ", row[column].integer);
  size_t origin_at = line->size;
  demangle_append(line, row[ORIGIN].text);
  buffer_printf(line, "%*s ", (int)(ORIGIN_WIDTH - smaller(line->size - origin_at, ORIGIN_WIDTH)),
                "");
  describe(line, row, demangle_append);
  finish_line(finishing, line);
}

static bool finish_report(Finishing *finishing, Error *error) {
  SCOPED(buffer_free) Buffer header = {0};
  buffer_printf(&header, "BYFL_DATA_STRUCT_HEADER: %20s %20s %20s %20s %20s %-*s Description",
                "Size", "LD_bytes", "ST_bytes", "LD_ops", "ST_ops", ORIGIN_WIDTH, "Origin");
  finish_line(finishing, &header);
  return buffer_check(&header, error) && finish_with(finishing, write_to_report, error);
}

ANALYSIS(data_structures) = {
    .name = "data_structures",
    .version = 1,
    .help = "The heap, global, stack and unknown memory that a program accessed, most bytes first. "
            "The program must be instrumented with track=data, stacks or locality",
    .columns = SCHEMA_OF(columns),
    .plan = {.reads = READS_PROFILES, .cost = COST_OF_READING_PROFILES},
    .map = map,
    .finish = finish,
};

ANALYSIS(data_structures_report) = {
    .name = "data_structures_report",
    .version = 1,
    .help = "The rows of data_structures as Byfl's BYFL_DATA_STRUCT lines",
    .media_type = "text/plain; charset=utf-8",
    .mapped_columns = SCHEMA_OF(columns),
    .plan = {.reads = READS_PROFILES, .cost = COST_OF_READING_PROFILES},
    .map = map,
    .finish = finish_report,
};
