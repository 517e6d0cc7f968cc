// What each function's machine code is, whichever compiler made it.
#include "analysis/stats/machine/shared.h"

static const Column columns[] = {
    ORIGIN_COLUMNS,
    FUNCTION_COLUMN(IN_NAME, "The function; null in a stripped file. Of several names for the same "
                             "code, one has the row"),
    COLUMN_AS(IDENTITY, FILE, "file", TEXT, KEY, "The file that defines it; null without DWARF"),
    COLUMN_AS(EXPLANATION, LINE, "line", UNSIGNED, SAME,
              "The line of its definition, or with -gline-tables-only that of its first code"),
    COLUMN("bytes", INTEGER, SUM, "Its size"),
    COLUMN("instructions", INTEGER, SUM,
           "Its instructions, with any that pad a loop's start; null on 32-bit Arm and GPUs"),
    COLUMN("vector_instructions", INTEGER, SUM,
           "Its packed operations. This and the rest are null but for x86-64 and AArch64"),
    COLUMN("vector_bits", INTEGER, MAX,
           "The width of the widest of those, or 0. SVE counts as 128"),
    COLUMN("loops", INTEGER, SUM,
           "Its loops at any depth. A vectorized one often has a scalar one for the remainder"),
    COLUMN("vector_loops", INTEGER, SUM, "Its innermost loops that have a packed operation"),
    COLUMN("stack_bytes", INTEGER, SUM,
           "The stack that its prologue takes, which is a lower bound of what it uses"),
    COLUMN("calls", INTEGER, SUM, "Its call instructions. A tail call is a jump, and is not one"),
};

static bool map(Mapping *mapping, Error *error) {
  const ObjectSummary *summary = shared_summary(mapping, false, error);
  if (!summary)
    return false;
  for (size_t i = 0; i < summary->file->function_count; i++) {
    const FunctionSummary *function = &summary->functions[i];
    bool is_known = function->is_understood;
    SourceFrame definition = function->definition;
    map_row(mapping,
            (Value[]){
                text_or_null(function->name), text_or_null(text_of(definition.file)),
                figure_if(*definition.file, definition.line), value_unsigned(function->bytes),
                figure_if(function->is_decoded, function->mix.instructions),
                figure_if(is_known, function->mix.packed), figure_if(is_known, function->mix.bits),
                figure_if(is_known, function->loops), figure_if(is_known, function->vector_loops),
                figure_if(is_known, function->frame), figure_if(is_known, function->mix.calls)});
  }
  warn_of_unread_code(mapping, summary);
  return true;
}

ANALYSIS(machine_code) = {
    .name = "machine_code",
    .version = 1,
    .is_automatic = true,
    .help = "A row for each function in an object, archive, shared library or program: its size, "
            "vector code, loops, stack frame and calls. It needs no compiler flag.",
    .columns = SCHEMA_OF(columns),
    .plan = OBJECT_PLAN,
    .map = map,
};
