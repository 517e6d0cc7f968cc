// What the inliner decided at each call site.
#include "analysis/stats/analysis.h"
#include "analysis/stats/remarks/figures.h"

static const Parameter parameters[] = {REMARK_FILTER_PARAMETERS};

enum {
  CALLER,
  CALLEE,
  CALL_FILE,
  CALL_LINE,
  CALL_COLUMN,
  INLINED,
  REFUSED,
  REASON,
  CALLER_FILE,
  MAPPED_SIZE
};
static const Column columns[ORIGIN_COLUMN_COUNT + MAPPED_SIZE] = {
    ORIGIN_COLUMNS,
    FUNCTION_COLUMN(IN_NAME, "The calling function"),
    COLUMN_AS(IDENTITY, NAME, "callee", SYMBOL, KEY, "The called function"),
    LOCATION_COLUMNS("the call"),
    COLUMN("inlined", INTEGER, SUM, "How often a call here was inlined"),
    COLUMN("refused", INTEGER, SUM,
           "How often one was not. The inliner may look at a call again, and then inline it"),
    COLUMN_AS(FIGURE, SENTENCE, "reason", TEXT, MAX,
              "The reason for one of the refusals; null if there was none"),
    COLUMN_AS(FIGURE, FILE, "function_file", TEXT, SAME,
              "The file that defines the calling function"),
};

// Swift gives a callee's readable name, in quotes.
static Text unquoted(Text name) {
  bool is_quoted = name.size > 1 && name.data[0] == '"' && name.data[name.size - 1] == '"';
  return is_quoted ? text_slice(name, 1, name.size - 1) : name;
}

static bool visit(void *context, const Remark *remark, Error *error) {
  Mapping *mapping = context;
  bool inlined = remark->type == REMARK_PASSED;
  bool is_swift = text_equal(remark->pass, TEXT("sil-inliner"));
  if ((!is_swift && !text_equal(remark->pass, TEXT("inline"))) ||
      (!inlined && remark->type != REMARK_MISSED))
    return true;
  const RemarkArgument *callee = figure_find(remark, "Callee");
  const RemarkArgument *caller = figure_find(remark, "Caller");
  if (!callee || (!caller && !is_swift))
    return true;
  Value row[MAPPED_SIZE] = {
      [CALLER] = value_text(remark->function),
      [CALLEE] = value_text(is_swift ? unquoted(callee->value) : callee->value),
      [INLINED] = value_integer(inlined),
      [REFUSED] = value_integer(!inlined),
      [REASON] =
          inlined ? value_null() : value_text(inliner_reason(remark, caller, &mapping->scratch)),
      [CALLER_FILE] =
          caller && caller->location.present ? value_text(caller->location.file) : value_null()};
  location_cells(&remark->location, row + CALL_FILE);
  map_row(mapping, row);
  return buffer_check(&mapping->scratch, error);
}

static bool map(Mapping *mapping, Error *error) {
  return remarks_walk(mapping, mapping->settings, visit, mapping, error);
}

static bool finish(Finishing *finishing, Error *error) {
  remarks_warn(finishing, finishing->settings);
  return finish_by_merging(finishing, error);
}

ANALYSIS(inlining) = {
    .name = "inlining",
    .version = 2,
    .is_automatic = true,
    .help =
        "A row for each call site that the inliner judged: whether it was inlined, and why not.",
    .parameters = PARAMETERS_OF(parameters),
    .columns = SCHEMA_OF(columns),
    .plan = {.reads = READS_REMARKS, .cost = 1, .prepare = remark_filter_as_settings},
    .map = map,
    .finish = finish,
};
