// How a program's memory would fare in caches of each size: as a whole, and by data structure.
#include "analysis/stats/profile/report.h"

#include <inttypes.h>
#include <math.h>

enum { FIRST_TOUCH = IRSTAT_REUSE_CLASSES - 1 };

static int64_t cache_bytes_of(size_t reuse_class) {
  return (int64_t)IRSTAT_LINE_SIZE * IRSTAT_FEWEST_LINES << reuse_class;
}

// ---- The map step of both: a row for each number that is known of a structure

typedef enum { FACT_DISTINCT_BYTES, FACT_REUSES, FACT_MEASURED_STRIDES, FACT_STRIDE } Fact;

enum { FACT = STRUCTURE_COLUMN_COUNT, SUBJECT, AMOUNT, MAPPED_WIDTH };
static const Column mapped_columns[MAPPED_WIDTH] = {
    STRUCTURE_COLUMNS,
    COLUMN("fact", INTEGER, KEY, NULL),
    COLUMN("subject", INTEGER, KEY, NULL), // The class, or the stride.
    COLUMN("count", INTEGER, SUM, NULL),
};

static bool add_fact(Groups *facts, Value *row, Fact fact, int64_t subject, uint64_t amount,
                     Error *error) {
  row[FACT] = value_integer(fact);
  row[SUBJECT] = value_integer(subject);
  return amount == 0 ||
         (value_of_product(amount, 1, &mapped_columns[AMOUNT], &row[AMOUNT], error) &&
          groups_add(facts, row, error));
}

static bool add_module(Groups *facts, const ProfileModule *module, Error *error) {
  for (size_t i = 0; i < module->localities.count; i++) {
    const ProfileLocality *locality = &module->localities.items[i];
    Value row[MAPPED_WIDTH];
    values_of_structure(locality->structure, row);
    bool is_added =
        add_fact(facts, row, FACT_DISTINCT_BYTES, 0, locality->distinct_bytes, error) &&
        add_fact(facts, row, FACT_MEASURED_STRIDES, 0, locality->measured_strides, error);
    for (int64_t j = 0; is_added && j < IRSTAT_REUSE_CLASSES; j++)
      is_added = add_fact(facts, row, FACT_REUSES, j, locality->reuses[j], error);
    for (size_t j = 0; is_added && j < IRSTAT_STRIDES; j++)
      is_added = add_fact(facts, row, FACT_STRIDE, locality->strides[j], locality->stride_counts[j],
                          error);
    if (!is_added)
      return false;
  }
  return true;
}

static bool map(Mapping *mapping, Error *error) {
  return map_modules(mapping, IRSTAT_TRACK_LOCALITY, (Schema)SCHEMA_OF(mapped_columns), add_module,
                     error);
}

typedef struct {
  int64_t of_class[IRSTAT_REUSE_CLASSES];
  int64_t total;
} Reuses;

static bool reuses_add(Reuses *reuses, const Value *fact, Error *error) {
  if (fact[FACT].integer != FACT_REUSES || (uint64_t)fact[SUBJECT].integer >= IRSTAT_REUSE_CLASSES)
    return true;
  if (__builtin_add_overflow(reuses->total, fact[AMOUNT].integer, &reuses->total))
    return FAIL(error, ERROR_OVERFLOW, "'touches' does not fit in a signed 64-bit integer");
  reuses->of_class[fact[SUBJECT].integer] += fact[AMOUNT].integer;
  return true;
}

// ---- cache_misses

static const Column miss_columns[] = {
    COLUMN("cache_bytes", INTEGER, KEY,
           "The size of a fully associative LRU cache with lines of 64 bytes"),
    LARGEST_COLUMN("misses",
                   "The touches of a line that it would not hold, the first ones included"),
    LARGEST_COLUMN("touches",
                   "All touches. A load, store, set or copy touches each line that it spans"),
    COLUMN("miss_percent", REAL, NONE, "misses / touches"),
};

static bool finish_misses(Finishing *finishing, Error *error) {
  Reuses reuses = {0};
  for (const Value *fact = NULL; (fact = finish_next(finishing));)
    if (!reuses_add(&reuses, fact, error))
      return false;
  int64_t misses = reuses.total;
  for (size_t i = 0; i < FIRST_TOUCH && reuses.total > 0; i++) {
    misses -= reuses.of_class[i];
    finish_row(finishing, (Value[]){value_integer(cache_bytes_of(i)), value_integer(misses),
                                    value_integer(reuses.total),
                                    value_real((double)misses * 100 / (double)reuses.total)});
    if (misses == reuses.of_class[FIRST_TOUCH])
      break;
  }
  return true;
}

// ---- locality

enum {
  DISTINCT_BYTES = STRUCTURE_COLUMN_COUNT,
  TOUCHES,
  FIRST_TOUCHES,
  MEDIAN_REUSE,
  STRIDES,
  WIDTH
};
static const Column columns[WIDTH] = {
    STRUCTURE_COLUMNS,
    COLUMN("distinct_bytes", INTEGER, SUM,
           "The addresses of it that were loaded or stored. Those of processes, and of inlined "
           "copies of one place, add up"),
    COLUMN("touches", INTEGER, SUM, "The times that one of its lines was touched"),
    COLUMN("first_touches", INTEGER, SUM, "Those that were a thread's first of the line"),
    COLUMN("median_reuse_bytes", INTEGER, MAX,
           "The median reuse distance of the others, rounded up to a power of two and to at least "
           "1,024: the smallest cache in which half of them hit"),
    COLUMN_AS(EXPLANATION, OTHER, "strides", TEXT, SAME,
              "Its three commonest steps in bytes from one run of an instruction to the next, each "
              "with at least that share of them"),
};

static Value median_of(const Reuses *reuses) {
  int64_t reused = reuses->total - reuses->of_class[FIRST_TOUCH];
  int64_t hits = 0;
  for (size_t i = 0; i < FIRST_TOUCH && reused > 0; i++)
    if ((hits += reuses->of_class[i]) >= reused - reused / 2)
      return value_integer(cache_bytes_of(i));
  return value_null();
}

// It takes each stride that it names out of the facts.
static void append_strides(Buffer *out, Value **facts, size_t count, int64_t measured) {
  enum { MOST_STRIDES = 3 };
  for (size_t named = 0; named < MOST_STRIDES && measured > 0; named++) {
    Value *best = NULL;
    for (size_t i = 0; i < count; i++)
      if (facts[i][FACT].integer == FACT_STRIDE &&
          (!best || facts[i][AMOUNT].integer > best[AMOUNT].integer))
        best = facts[i];
    double percent = best ? (double)best[AMOUNT].integer * 100 / (double)measured : 0;
    if (!best || percent < 1)
      return;
    buffer_printf(out, "%s%" PRId64 " (%.0f%%)", named ? ", " : "", best[SUBJECT].integer,
                  floor(percent));
    best[AMOUNT].integer = 0;
  }
}

static bool add_structure(Groups *structures, Value **facts, size_t count, Error *error) {
  SCOPED(buffer_free) Buffer strides = {0};
  Value row[WIDTH] = {0};
  Reuses reuses = {0};
  int64_t measured = 0;
  memcpy(row, facts[0], STRUCTURE_COLUMN_COUNT * sizeof(Value));
  for (size_t i = 0; i < count; i++) {
    if (facts[i][FACT].integer == FACT_DISTINCT_BYTES)
      row[DISTINCT_BYTES] = facts[i][AMOUNT];
    if (facts[i][FACT].integer == FACT_MEASURED_STRIDES)
      measured = facts[i][AMOUNT].integer;
    if (!reuses_add(&reuses, facts[i], error))
      return false;
  }
  append_strides(&strides, facts, count, measured);
  row[TOUCHES] = value_integer(reuses.total);
  row[FIRST_TOUCHES] = value_integer(reuses.of_class[FIRST_TOUCH]);
  row[MEDIAN_REUSE] = median_of(&reuses);
  row[STRIDES] = strides.size ? value_text(buffer_text(&strides)) : value_null();
  return buffer_check(&strides, error) && groups_add(structures, row, error);
}

static bool is_of_same_structure(const Value *a, const Value *b) {
  for (size_t i = 0; i < STRUCTURE_COLUMN_COUNT; i++)
    if (value_compare(columns[i].type, &a[i], &b[i]) != 0)
      return false;
  return true;
}

static bool finish(Finishing *finishing, Error *error) {
  SCOPED(groups_free) Groups facts = {.schema = SCHEMA_OF(mapped_columns)};
  SCOPED(groups_free) Groups structures = {.schema = SCHEMA_OF(columns)};
  if (!finish_group(finishing, &facts, error))
    return false;
  groups_sort_by_keys(&facts);
  Value **rows = facts.rows.items;
  for (size_t begin = 0, end = 0; begin < facts.rows.count; begin = end) {
    while (end < facts.rows.count && is_of_same_structure(rows[begin], rows[end]))
      end++;
    if (!add_structure(&structures, rows + begin, end - begin, error))
      return false;
  }
  groups_sort_descending(&structures, TOUCHES);
  finish_groups(finishing, &structures);
  return true;
}

ANALYSIS(locality) = {
    .name = "locality",
    .version = 1,
    .help = "The distinct bytes, reuse distance and strides of each data structure, most touches "
            "first. The program must be instrumented with track=locality",
    .columns = SCHEMA_OF(columns),
    .mapped_columns = SCHEMA_OF(mapped_columns),
    .plan = {.reads = READS_PROFILES, .cost = COST_OF_READING_PROFILES},
    .map = map,
    .finish = finish,
};

ANALYSIS(cache_misses) = {
    .name = "cache_misses",
    .version = 1,
    .help = "The misses of a cache of each size, up to one that holds all that is used again. Each "
            "thread has a cache to itself. The program must be instrumented with track=locality",
    .columns = SCHEMA_OF(miss_columns),
    .mapped_columns = SCHEMA_OF(mapped_columns),
    .plan = {.reads = READS_PROFILES, .cost = COST_OF_READING_PROFILES},
    .map = map,
    .finish = finish_misses,
};
