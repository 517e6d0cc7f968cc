// The places that allocate the most objects.
#include "analysis/instrument/allocators.h"
#include "analysis/instrument/origins.h"
#include "analysis/names/demangle.h"
#include "analysis/read/site_counts.h"
#include "analysis/stats/analysis.h"
#include "analysis/stats/ir/selection.h"
#include "analysis/stats/ir/shared.h"
#include "analysis/stats/profile/report.h"

#include <inttypes.h>
#include <xxhash.h>

// The map step of allocation_sites, which brings its three kinds of input into one form.

// A module or a counts file gives a heading and then its sites. A heading has SITE_TOTAL, and no
// SITE_INDEX. Bitcode gives all its sites, with no figures; the others give those that allocated.
enum {
  SITE_KIND,        // The InputKind; KIND_BITCODE stands for textual IR too.
  SITE_MODULE,      // From a profile.
  SITE_FINGERPRINT, // Tells apart a profile's modules that have one name.
  SITE_INDEX,       // Within the module or the counts file.
  SITE_TOTAL,
  SITE_FUNCTION,
  SITE_FILE,
  SITE_LINE,
  SITE_ALLOCATOR,
  SITE_OBJECTS,
  SITE_BYTES,
  SITE_IS_SELECTED, // Null in a counts file, whose sites the bitcode names.
  SITE_WIDTH
};

static const Column site_columns[ORIGIN_COLUMN_COUNT + SITE_WIDTH] = {
    ORIGIN_COLUMNS,
    COLUMN("kind", INTEGER, KEY, NULL),
    COLUMN("profiled_module", TEXT, KEY, NULL),
    COLUMN("fingerprint", UNSIGNED, KEY, NULL),
    COLUMN("index", INTEGER, KEY, NULL),
    COLUMN("total", INTEGER, SAME, NULL),
    COLUMN("function", SYMBOL, SAME, NULL),
    COLUMN("file", TEXT, SAME, NULL),
    COLUMN("line", INTEGER, SAME, NULL),
    COLUMN("allocator", SYMBOL, SAME, NULL),
    COLUMN("objects", INTEGER, SUM, NULL),
    COLUMN("bytes", INTEGER, SUM, NULL),
    COLUMN("is_selected", BOOLEAN, SAME, NULL),
};

typedef struct {
  bool only_hot;
  bool selects;
  const Selection *selection;
} Settings;

static bool note_selected(Mapping *mapping, Text function, Value *row, Error *error) {
  const Settings *settings = mapping->settings;
  bool is_selected = false;
  if (!selection_takes(settings->selection, mapping, &function, 1, &is_selected, error))
    return false;
  row[SITE_IS_SELECTED] = value_integer(is_selected);
  return true;
}

// Maps a heading, and leaves `row` ready for the sites. `module` is NULL unless it is a profile's.
static void map_heading(Mapping *mapping, InputKind kind, const ProfileModule *module, size_t total,
                        Value *row) {
  for (size_t i = 0; i < SITE_WIDTH; i++)
    row[i] = value_null();
  row[SITE_KIND] = value_integer(kind);
  if (module) {
    Text sites = module->site_descriptions;
    row[SITE_MODULE] = value_text(module->name);
    row[SITE_FINGERPRINT] = value_unsigned(XXH3_64bits(sites.data, sites.size));
  }
  row[SITE_TOTAL] = value_integer((int64_t)total);
  map_row(mapping, row);
  row[SITE_TOTAL] = value_null();
}

static bool map_profiled_module(Mapping *mapping, const ProfileModule *module, Error *error) {
  const Column *columns = site_columns + ORIGIN_COLUMN_COUNT;
  Value row[SITE_WIDTH];
  map_heading(mapping, KIND_PROFILE, module, module->sites.count, row);
  for (size_t i = 0; i < module->sites.count; i++) {
    const ProfileStructure *site = &module->sites.items[i];
    uint64_t objects = site->figures[IRSTAT_FIGURE_ALLOCATIONS];
    uint64_t bytes = site->figures[IRSTAT_FIGURE_BYTES_ALLOCATED];
    if (objects == 0)
      continue;
    row[SITE_INDEX] = value_integer((int64_t)i);
    values_of_location(site->place, &row[SITE_FUNCTION]);
    row[SITE_ALLOCATOR] = value_text(site->name);
    if (!note_selected(mapping, site->place.function, row, error) ||
        !value_of_product(objects, 1, &columns[SITE_OBJECTS], &row[SITE_OBJECTS], error) ||
        !value_of_product(bytes, 1, &columns[SITE_BYTES], &row[SITE_BYTES], error))
      return false;
    map_row(mapping, row);
  }
  return true;
}

static bool map_profile(Mapping *mapping, Error *error) {
  const Profile *profile = shared_profile(mapping, error);
  for (size_t i = 0; profile && i < profile->count; i++)
    if (!map_profiled_module(mapping, &profile->items[i], error))
      return false;
  return profile != NULL;
}

static bool map_counts_file(Mapping *mapping, Error *error) {
  SCOPED(site_counts_free) SiteCounts counts = {0};
  if (!site_counts_read(mapping->input->stream, &counts, error))
    return false;
  Value row[SITE_WIDTH];
  map_heading(mapping, KIND_SITE_COUNTS, NULL, counts.sites.count, row);
  for (size_t i = 0; i < counts.sites.count; i++) {
    row[SITE_INDEX] = value_integer((int64_t)i);
    row[SITE_OBJECTS] = value_integer(counts.sites.items[i].objects);
    row[SITE_BYTES] = value_integer(counts.sites.items[i].bytes);
    if (row[SITE_OBJECTS].integer > 0)
      map_row(mapping, row);
  }
  return true;
}

static bool map_bitcode(Mapping *mapping, Error *error) {
  LLVMModuleRef module = shared_module(mapping, AS_GIVEN, error);
  AllocationSites sites;
  if (!module || !allocation_sites_list(module, mapping->arena, &sites, error))
    return false;
  Value row[SITE_WIDTH];
  map_heading(mapping, KIND_BITCODE, NULL, sites.count, row);
  for (size_t i = 0; i < sites.count; i++) {
    const AllocationSite *site = &sites.items[i];
    SourceLocation place = location_of_instruction(site->instruction, site->holder);
    row[SITE_INDEX] = value_integer((int64_t)i);
    values_of_location((ProfileLocation){place.function, place.file, place.line},
                       &row[SITE_FUNCTION]);
    row[SITE_ALLOCATOR] = value_text(site->call.name);
    if (!note_selected(mapping, place.function, row, error))
      return false;
    map_row(mapping, row);
  }
  return true;
}

static bool map_sites(Mapping *mapping, Error *error) {
  if (mapping->input->kind == KIND_PROFILE)
    return map_profile(mapping, error);
  return mapping->input->kind == KIND_SITE_COUNTS ? map_counts_file(mapping, error)
                                                  : map_bitcode(mapping, error);
}

// ---- The finish step

enum {
  MODULE,
  SITE,
  FUNCTION,
  SOURCE_FILE,
  LINE,
  ALLOCATOR,
  OBJECTS,
  BYTES,
  PERCENT,
  CUMULATIVE,
  WIDTH
};

static const Column columns[WIDTH] = {
    COLUMN_AS(IDENTITY, MODULE, "module", TEXT, KEY, "The module that holds the site"),
    // A site's number shifts with every site before it, so what describes it must identify it.
    COLUMN_AS(POSITION, SITE, "site", INTEGER, KEY,
              "Its number, as allocation_calls gives it for the same modules"),
    COLUMN_AS(IDENTITY, FUNCTION, "function", SYMBOL, SAME,
              "The function that calls the allocator"),
    COLUMN_AS(IDENTITY, FILE, "file", TEXT, SAME, "The source file of the call"),
    COLUMN_AS(POSITION, LINE, "line", INTEGER, SAME, "The line of the call"),
    COLUMN_AS(IDENTITY, NAME, "allocator", SYMBOL, SAME, "The function that it calls"),
    COLUMN("objects", INTEGER, SUM, "The objects that it allocated"),
    COLUMN("bytes", INTEGER, SUM, "The bytes of those objects"),
    COLUMN("percent", REAL, SUM, "Its share of all objects"),
    COLUMN("cumulative_percent", REAL, NONE, "The share of this site and all those before it"),
};

static const Parameter parameters[] = {
    {.name = "hot",
     .kind = PARAMETER_FLAG,
     .help = "Stop after the first site that has under 1% of the objects, or that takes the "
             "running share over 90%"},
    SELECTION_PARAMETERS,
};

static bool prepare(const Arguments *arguments, Arena *arena, const void **prepared, Error *error) {
  Settings *settings = ARENA_NEW(arena, Settings, 1, error);
  if (!settings)
    return false;
  *settings = (Settings){argument_flag(arguments, "hot"),
                         argument_named(arguments, "include").count ||
                             argument_named(arguments, "exclude").count,
                         selection_read(arguments, arena, error)};
  *prepared = settings;
  return settings->selection != NULL;
}

// The first counts file, which the other inputs must agree with.
typedef struct {
  const char *name; // NULL if there is none.
  int64_t sites;
} CountsFile;

typedef struct {
  Groups sums; // The mapped rows of profiles and counts files, without their origins.
  CountsFile counts;
  bool has_profile;
  bool has_bitcode;
  int64_t bitcode_sites;
  Groups sites;      // The result's rows.
  size_t site_count; // Before `hot` cut them short.
} Ranking;

static void ranking_free(Ranking *ranking) {
  groups_free(&ranking->sums);
  groups_free(&ranking->sites);
}

static Text input_name(const Value *mapped) {
  return mapped[1].text;
}

static bool note_counts_file(CountsFile *first, Text name, int64_t sites, Arena *arena,
                             Error *error) {
  if (!first->name)
    *first = (CountsFile){arena_string(arena, name, error), sites};
  return first->name && (sites == first->sites ||
                         FAIL(error, ERROR_BAD_PROFILE,
                              "the counts file %.*s has the wrong number of sites: %" PRId64
                              ", where %s has %" PRId64,
                              TEXT_ARGS(name), sites, first->name, first->sites));
}

static bool add_inputs(Finishing *finishing, Ranking *ranking, Error *error) {
  for (const Value *mapped = NULL; (mapped = finish_next(finishing));) {
    const Value *row = mapped + ORIGIN_COLUMN_COUNT;
    int64_t kind = row[SITE_KIND].integer;
    bool is_heading = row[SITE_INDEX].is_null;
    if (kind == KIND_BITCODE) {
      ranking->has_bitcode = true;
      ranking->bitcode_sites += !is_heading;
      continue;
    }
    ranking->has_profile = ranking->has_profile || kind == KIND_PROFILE;
    if (kind == KIND_SITE_COUNTS && is_heading &&
        !note_counts_file(&ranking->counts, input_name(mapped), row[SITE_TOTAL].integer,
                          finishing->arena, error))
      return false;
    if (!groups_add(&ranking->sums, row, error))
      return false;
  }
  return true;
}

static bool check_inputs(const Ranking *ranking, const Settings *settings, Error *error) {
  const CountsFile *counts = &ranking->counts;
  if (!counts->name)
    return ranking->has_profile || !ranking->has_bitcode ||
           FAIL(error, ERROR_NO_USABLE_INPUT,
                "there is no readable profile or counts file, and bitcode only names the sites; "
                "send one of those too, or ask for allocation_calls");
  if (ranking->has_profile)
    return FAIL(error, ERROR_ANALYSIS_FAILED,
                "the counts file %s cannot be added to a profile, whose sites may be others; send "
                "either kind alone",
                counts->name);
  if (settings->selects && !ranking->has_bitcode)
    return FAIL(
        error, ERROR_ANALYSIS_FAILED,
        "include and exclude need the names that the counts file %s lacks; send the bitcode too",
        counts->name);
  return !ranking->has_bitcode || ranking->bitcode_sites == counts->sites ||
         FAIL(error, ERROR_BAD_PROFILE,
              "the counts file %s has the wrong number of sites: %" PRId64
              ", where the bitcode has %" PRId64,
              counts->name, counts->sites, ranking->bitcode_sites);
}

// Sorting puts the modules in order of their names, and each heading before its sites.
static bool number_sites(Ranking *ranking, Error *error) {
  groups_sort_by_keys(&ranking->sums);
  int64_t first = 0;
  int64_t end = 0;
  for (size_t i = 0; i < ranking->sums.rows.count; i++) {
    const Value *sum = ranking->sums.rows.items[i];
    if (sum[SITE_INDEX].is_null) {
      first = end;
      end += sum[SITE_TOTAL].integer;
      continue;
    }
    if (!sum[SITE_IS_SELECTED].is_null && !sum[SITE_IS_SELECTED].integer)
      continue;
    Value row[WIDTH] = {sum[SITE_MODULE],   value_integer(first + sum[SITE_INDEX].integer),
                        sum[SITE_FUNCTION], sum[SITE_FILE],
                        sum[SITE_LINE],     sum[SITE_ALLOCATOR],
                        sum[SITE_OBJECTS],  sum[SITE_BYTES]};
    if (!groups_add(&ranking->sites, row, error))
      return false;
  }
  return true;
}

// `sites` is in order of their numbers, as the bitcode's rows are.
static bool name_sites(Finishing *finishing, Groups *sites, Error *error) {
  finish_rewind(finishing);
  int64_t number = 0;
  size_t named = 0;
  size_t kept = 0;
  for (const Value *mapped = NULL;
       named < sites->rows.count && (mapped = finish_next(finishing));) {
    const Value *call = mapped + ORIGIN_COLUMN_COUNT;
    Value *row = sites->rows.items[named];
    if (call[SITE_KIND].integer != KIND_BITCODE || call[SITE_INDEX].is_null)
      continue;
    if (number++ != row[SITE].integer)
      continue;
    named++;
    if (!call[SITE_IS_SELECTED].integer)
      continue;
    sites->rows.items[kept++] = row;
    row[MODULE] = value_text(input_name(mapped));
    row[FUNCTION] = call[SITE_FUNCTION];
    row[SOURCE_FILE] = call[SITE_FILE];
    row[LINE] = call[SITE_LINE];
    row[ALLOCATOR] = call[SITE_ALLOCATOR];
    for (size_t i = MODULE; i <= ALLOCATOR; i++)
      if (type_is_text(columns[i].type) && !row[i].is_null &&
          !arena_keep(finishing->arena, &row[i].text, error))
        return false;
  }
  sites->rows.count -= named - kept; // Bitcode names either all of the sites or none.
  return true;
}

// In integers, so that a share of exactly 1% or 90% does not end the list.
static bool is_last_hot_site(int64_t objects, int64_t running, int64_t total) {
  return objects <= (total - 1) / 100 || total - running <= (total - 1) / 10;
}

// Sorts the sites, fills in their shares, and drops those that are not hot if that is asked for.
static bool rank(Finishing *finishing, Groups *sites, Error *error) {
  const Settings *settings = finishing->settings;
  int64_t total = 0;
  for (size_t i = 0; i < sites->rows.count; i++)
    if (__builtin_add_overflow(total, sites->rows.items[i][OBJECTS].integer, &total))
      return FAIL(error, ERROR_OVERFLOW,
                  "the sum of 'objects' does not fit in a signed 64-bit integer");
  groups_sort_descending(sites, OBJECTS);
  int64_t running = 0;
  for (size_t i = 0; i < sites->rows.count; i++) {
    Value *row = sites->rows.items[i];
    running += row[OBJECTS].integer;
    row[PERCENT] = value_real((double)row[OBJECTS].integer * 100 / (double)total);
    row[CUMULATIVE] = value_real((double)running * 100 / (double)total);
    if (settings->only_hot && is_last_hot_site(row[OBJECTS].integer, running, total))
      sites->rows.count = i + 1;
  }
  return true;
}

static bool gather(Finishing *finishing, Ranking *ranking, Error *error) {
  const Settings *settings = finishing->settings;
  ranking->sums.schema = schema_without_origin(finishing->mapped_columns);
  ranking->sites.schema = (Schema)SCHEMA_OF(columns);
  selection_warn(settings->selection, finishing);
  if (!add_inputs(finishing, ranking, error) || !check_inputs(ranking, settings, error) ||
      !number_sites(ranking, error) ||
      (!ranking->has_profile && !name_sites(finishing, &ranking->sites, error)))
    return false;
  ranking->site_count = ranking->sites.rows.count;
  return rank(finishing, &ranking->sites, error);
}

static bool finish(Finishing *finishing, Error *error) {
  SCOPED(ranking_free) Ranking ranking = {0};
  if (!gather(finishing, &ranking, error))
    return false;
  finish_groups(finishing, &ranking.sites);
  return true;
}

// ---- The same as text

static void append_site(Buffer *line, const Value *row) {
  buffer_printf(line, "%6.2f%%  %" PRId64 " objects, %" PRId64 " bytes: site %" PRId64,
                row[PERCENT].real, row[OBJECTS].integer, row[BYTES].integer, row[SITE].integer);
  static const struct {
    size_t column;
    const char *before;
    Speller *spell;
  } parts[] = {{ALLOCATOR, ", ", demangle_append},
               {FUNCTION, " in ", demangle_append},
               {SOURCE_FILE, " at ", buffer_append}};
  for (size_t i = 0; i < COUNT_OF(parts); i++) {
    if (!row[parts[i].column].is_null) {
      buffer_append(line, text_of(parts[i].before));
      parts[i].spell(line, row[parts[i].column].text);
    }
  }
  if (!row[LINE].is_null)
    buffer_printf(line, ":%" PRId64, row[LINE].integer);
}

static bool finish_report(Finishing *finishing, Error *error) {
  SCOPED(ranking_free) Ranking ranking = {0};
  SCOPED(buffer_free) Buffer line = {0};
  if (!gather(finishing, &ranking, error))
    return false;
  double share = 0;
  for (size_t i = 0; i < ranking.sites.rows.count; i++) {
    append_site(&line, ranking.sites.rows.items[i]);
    finish_line(finishing, &line);
    share = ranking.sites.rows.items[i][CUMULATIVE].real;
  }
  buffer_printf(&line, "%zu of %zu sites allocate %.2f%% of the objects", ranking.sites.rows.count,
                ranking.site_count, share);
  finish_line(finishing, &line);
  return buffer_check(&line, error);
}

ANALYSIS(allocation_sites) = {
    .name = "allocation_sites",
    .version = 2,
    .is_automatic = true,
    .help = "The sites that allocated, most objects first. In place of a profile it takes FLEX's "
            "counts file, whose sites are named by the bitcode beside it",
    .parameters = PARAMETERS_OF(parameters),
    .columns = SCHEMA_OF(columns),
    .mapped_columns = SCHEMA_OF(site_columns),
    .plan = {.reads = READS_PROFILES | KIND_BIT(KIND_SITE_COUNTS) | READS_IR,
             .if_named = KIND_BIT(KIND_SITE_COUNTS) | READS_IR,
             .cost = COST_OF_READING_IR,
             .prepare = prepare},
    .map = map_sites,
    .finish = finish,
};

ANALYSIS(allocation_sites_report) = {
    .name = "allocation_sites_report",
    .version = 1,
    .help = "The rows of allocation_sites as text, and a last line that says how many sites make "
            "what share of the objects",
    .parameters = PARAMETERS_OF(parameters),
    .media_type = "text/plain; charset=utf-8",
    .mapped_columns = SCHEMA_OF(site_columns),
    .plan = {.reads = READS_PROFILES | KIND_BIT(KIND_SITE_COUNTS) | READS_IR,
             .cost = COST_OF_READING_IR,
             .prepare = prepare},
    .map = map_sites,
    .finish = finish_report,
};
