// The functions and modules that stand more than once.
#include "analysis/ir/hashes.h"
#include "analysis/ir/module.h"
#include "analysis/stats/ir/tables.h"

enum {
  FUNCTION = ORIGIN_COLUMN_COUNT,
  KIND,
  FINGERPRINT,
  INSTRUCTIONS,
  COPIES,
  WASTED,
  FIRST,
};
enum { WIDTH = FIRST + 3 };
static const Column columns[WIDTH] = {
    ORIGIN_COLUMNS,
    IR_FUNCTION_COLUMN(IN_NAME),
    COLUMN("kind", TEXT, KEY, "function, or module for a whole one, whose function is empty"),
    COLUMN_AS(FIGURE, HASH, "fingerprint", TEXT, SAME, "What all the copies share"),
    COLUMN("instructions", INTEGER, SUM, "The size of this copy"),
    COLUMN("copies", INTEGER, SAME, "How often it stands in all"),
    COLUMN("wasted_instructions", INTEGER, SUM,
           "The size of a function that is not the first copy. Modules have 0, as their functions "
           "are listed too"),
    COLUMN_AS(EXPLANATION, PROJECT, "first_project", TEXT, SAME, "The first copy's project"),
    COLUMN_AS(EXPLANATION, MODULE, "first_module", TEXT, SAME, "The first copy's module"),
    COLUMN_AS(EXPLANATION, NAME, "first_function", SYMBOL, SAME, "The first copy's name"),
};

// 128 bits of it.
enum { FINGERPRINT_DIGITS = 32 };

static void map_copy(Mapping *mapping, Text function, const Digest *digest, int64_t instructions) {
  DigestHex hex = digest_hex(digest);
  map_row(mapping,
          (Value[]){value_text(function), value_string(function.size ? "function" : "module"),
                    value_text((Text){hex.text, FINGERPRINT_DIGITS}), value_integer(instructions)});
}

static bool map(Mapping *mapping, Error *error) {
  const ModuleCensus *module = shared_census(mapping, AS_GIVEN, error);
  LLVMModuleRef own_copy = module ? module_load(mapping->input, mapping->arena, error) : NULL;
  Fingerprints fingerprints;
  if (!own_copy || !fingerprints_take(own_copy, mapping->arena, &fingerprints, error))
    return false;
  if (fingerprints.count != module->count)
    return FAIL(error, ERROR_ANALYSIS_FAILED, "LLVM printed the module in an unknown form");
  int64_t total = 0;
  for (size_t i = 0; i < fingerprints.count; i++) {
    int64_t instructions = opcode_total(&module->functions[i].census.opcodes);
    map_copy(mapping, module->functions[i].name, &fingerprints.functions[i], instructions);
    total += instructions;
  }
  map_copy(mapping, TEXT(""), &fingerprints.module, total);
  return true;
}

typedef struct {
  int64_t copies;
  Value *first; // Its project, module and function, from when the second pass has met it.
} Family;

typedef struct {
  Interner fingerprints;
  ARRAY(Family) families;
} Families;

static void families_free(Families *all) {
  interner_free(&all->fingerprints);
  array_free(&all->families);
}

static Family *family_of(Families *all, const Value *mapped, Error *error) {
  size_t number = 0;
  if (!interner_add(&all->fingerprints, mapped[FINGERPRINT].text, &number, error) ||
      (number >= all->families.count && !ARRAY_PUSH(&all->families, (Family){0}, error)))
    return NULL;
  return &all->families.items[number];
}

static bool keep_first(Family *family, const Value *mapped, Arena *arena, Error *error) {
  if (!(family->first = ARENA_NEW(arena, Value, WIDTH - FIRST, error)))
    return false;
  for (size_t i = 0; i < WIDTH - FIRST; i++) {
    family->first[i] = mapped[i];
    if (!arena_keep(arena, &family->first[i].text, error))
      return false;
  }
  return true;
}

static bool write_copy(Finishing *finishing, Family *family, const Value *mapped, Error *error) {
  bool is_first = !family->first;
  if (is_first && !keep_first(family, mapped, finishing->arena, error))
    return false;
  Value row[WIDTH];
  memcpy(row, mapped, COPIES * sizeof *row);
  row[COPIES] = value_integer(family->copies);
  row[WASTED] =
      is_first || mapped[FUNCTION].text.size == 0 ? value_integer(0) : mapped[INSTRUCTIONS];
  memcpy(row + FIRST, family->first, (WIDTH - FIRST) * sizeof *row);
  finish_row(finishing, row);
  return true;
}

static bool finish(Finishing *finishing, Error *error) {
  SCOPED(families_free) Families all = {0};
  for (const Value *mapped = NULL; (mapped = finish_next(finishing));) {
    Family *family = family_of(&all, mapped, error);
    if (!family)
      return false;
    family->copies++;
  }
  finish_rewind(finishing);
  for (const Value *mapped = NULL; (mapped = finish_next(finishing));) {
    Family *family = family_of(&all, mapped, error);
    if (!family || (family->copies > 1 && !write_copy(finishing, family, mapped, error)))
      return false;
  }
  return true;
}

ANALYSIS(duplicates) = {
    .name = "duplicates",
    .version = 1,
    .help =
        "A row for each copy of a function or module that stands more than once. Copies are the "
        "same code but for their own name and linkage, value names and debug info; callees and "
        "variables count by name, and local constants by content. rollup=fingerprint gives the "
        "groups, and rollup=project,first_project the waste between projects",
    .columns = SCHEMA_OF(columns),
    .mapped_columns = {columns, COPIES},
    .plan = {.reads = READS_IR, .cost = 2 * COST_OF_PRINTING_IR},
    .map = map,
    .finish = finish,
};
