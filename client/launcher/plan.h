// What a compiler would do with its arguments, by its own account.
//
// `clang -###` prints the commands that it would run. That settles response files, languages,
// output names and dependency files exactly as the compiler does, with no list of its options here.
#pragma once

#include "client/command_line.h"

typedef enum {
  STEP_OTHER,
  STEP_COMPILE,         // clang makes an object, or the bitcode that stands for one under LTO.
  STEP_ASSEMBLE,        // What the compile before it wrote, as under -save-temps.
  STEP_FOREIGN_COMPILE, // GCC does.
  STEP_LINK,            // Of a program or a shared library, and not `ld -r`.
} StepKind;

typedef struct {
  StepKind kind;
  Words words; // They end with a NULL.
  const char *output;
  const char *object; // Of a compile: its output, or that of the assembler after it.
} Step;

typedef struct {
  bool is_valid; // Otherwise the compiler refused its arguments, and is left to say why.
  ARRAY(Step) steps;
  Buffer diagnostics; // The driver's own warnings.
  Arena arena;
} Plan;

void plan_free(Plan *plan);
// `command` ends with a NULL. Intermediate files get names in the folder `scratch`.
MUST_CHECK bool plan_make(Plan *plan, const Words *command, const char *scratch, Error *error);
bool plan_has(const Plan *plan, StepKind kind);

// Runs a command that ends with a NULL, and gives its exit status as a shell would.
MUST_CHECK bool run_command(const Words *command, int *status, Error *error);
