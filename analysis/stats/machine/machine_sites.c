// The parts of each function's machine code, with their lines. This is what the gate judges by.
#include "analysis/stats/machine/shared.h"

enum { FUNCTION, KIND, NAME, SITE_FILE, SITE_LINE, SITE_COLUMN, CONTEXT, COUNT, STACK_BYTES, MIX };
enum { WIDTH = MIX + 9 };
static const Column columns[ORIGIN_COLUMN_COUNT + WIDTH] = {
    ORIGIN_COLUMNS,
    FUNCTION_COLUMN(IN_NAME, "The function that holds it"),
    COLUMN("kind", TEXT, KEY,
           "A file's first row is object or linked. A row of the kind function is followed by one "
           "for each innermost loop, each other block that is packed, and each function that has a "
           "call or is inlined"),
    COLUMN_AS(IDENTITY, NAME, "name", SYMBOL, KEY,
              "The function that is called or inlined; for a file, its compiler"),
    COLUMN_AS(IDENTITY, FILE, "file", TEXT, KEY,
              "The source file. For code from a library's header, it is the file that uses that"),
    COLUMN_AS(POSITION, LINE, "line", UNSIGNED, KEY,
              "The line; for a loop, that of the branch that closes it"),
    COLUMN_AS(POSITION, COLUMN, "column", UNSIGNED, KEY, "The column"),
    COLUMN_AS(EXPLANATION, OTHER, "context", UNSIGNED, SAME,
              "A hash that tells apart the inlined copies of that line; 0 if it is not inlined"),
    COLUMN("count", INTEGER, SUM,
           "How often the function is called or inlined; 1 for the other kinds"),
    COLUMN("stack_bytes", INTEGER, SUM, "For a function, as in machine_code"),
    COLUMN("instructions", INTEGER, SUM, "The instructions of a function, loop or block"),
    COLUMN("vector_instructions", INTEGER, SUM, "Its packed operations"),
    COLUMN("vector_arithmetic", INTEGER, SUM, "Those of them that are no shuffle and no move"),
    COLUMN("vector_moves", INTEGER, SUM,
           "Its loads and stores of whole vectors, other than spills"),
    COLUMN("vector_bits", INTEGER, MAX, "The width of its widest packed operation"),
    COLUMN("scalar_reals", INTEGER, SUM, "Its scalar floating-point instructions"),
    COLUMN("calls", INTEGER, SUM, "Its call instructions"),
    COLUMN("stores", INTEGER, SUM, "Its stores, other than to the stack"),
    COLUMN_AS(EXPLANATION, OTHER, "shape", UNSIGNED, SAME,
              "A hash of its instructions, without their registers"),
};

static void clear_row(Value *row, Text function, const char *kind, SourceFrame frame) {
  for (size_t i = 0; i < WIDTH; i++)
    row[i] = value_null();
  row[FUNCTION] = text_or_null(function);
  row[KIND] = value_string(kind);
  row[SITE_FILE] = text_or_null(text_of(frame.file));
  row[SITE_LINE] = figure_if(*frame.file, frame.line);
  row[SITE_COLUMN] = figure_if(*frame.file, frame.column);
  row[COUNT] = value_integer(1);
}

static void put_mix(Value *row, const Mix *mix) {
  int64_t figures[WIDTH - MIX] = {mix->instructions, mix->packed, mix->arithmetic,
                                  mix->wide_moves,   mix->bits,   mix->scalar_reals,
                                  mix->calls,        mix->stores, (int64_t)mix->shape};
  for (size_t i = 0; i < COUNT_OF(figures); i++)
    row[MIX + i] = value_integer(figures[i]);
}

static void map_function_sites(Mapping *mapping, const ObjectSummary *summary,
                               const FunctionSummary *function) {
  static const char *const kinds[] = {[SITE_LOOP] = "loop",
                                      [SITE_PACKED] = "packed",
                                      [SITE_CALL] = "call",
                                      [SITE_INLINED] = "inlined"};
  Value row[WIDTH];
  clear_row(row, function->name, "function", function->definition);
  row[STACK_BYTES] = figure_if(function->is_understood, function->frame);
  row[MIX] = figure_if(function->is_decoded, function->mix.instructions);
  if (function->is_understood)
    put_mix(row, &function->mix);
  map_row(mapping, row);
  for (size_t i = 0; i < function->site_count; i++) {
    const Site *site = &summary->sites.items[function->first_site + i];
    clear_row(row, function->name, kinds[site->kind], site->own);
    row[NAME] = text_or_null(site->name);
    row[CONTEXT] = value_unsigned(site->context);
    row[COUNT] = value_integer(site->count);
    if (site->kind == SITE_LOOP || site->kind == SITE_PACKED)
      put_mix(row, &site->mix);
    map_row(mapping, row);
  }
}

static bool map(Mapping *mapping, Error *error) {
  const ObjectSummary *summary = shared_summary(mapping, true, error);
  if (!summary)
    return false;
  Value row[WIDTH];
  clear_row(row, TEXT(""), summary->file->is_linked ? "linked" : "object",
            (SourceFrame){.file = ""});
  row[NAME] = text_or_null(summary->producer);
  map_row(mapping, row);
  for (size_t i = 0; i < summary->file->function_count; i++)
    map_function_sites(mapping, summary, &summary->functions[i]);
  warn_of_unread_code(mapping, summary);
  return true;
}

ANALYSIS(machine_sites) = {
    .name = "machine_sites",
    .version = 1,
    .help = "The loops, packed blocks, calls and inlined calls in each function's machine code, "
            "with their source lines. The gate judges by these.",
    .columns = SCHEMA_OF(columns),
    .plan = OBJECT_PLAN,
    .map = map,
};
