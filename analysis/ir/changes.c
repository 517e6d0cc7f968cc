#include "analysis/ir/changes.h"

#include "analysis/base/interner.h"
#include "analysis/ir/llvm.h"
#include "analysis/ir/optimize.h"

#include <llvm-c/Support.h>

typedef struct {
  Text pass;
  bool on_loop;
  bool changed;
} PassRun;

typedef struct {
  Interner instances; // "SROAPass2"
  Buffer changed;     // By instance.
  Buffer name;
} Changes;

static void changes_free(Changes *changes) {
  interner_free(&changes->instances);
  buffer_free(&changes->changed);
  buffer_free(&changes->name);
}

static bool read_banner(Text line, PassRun *run) {
  // A pass that deletes its loop leaves nothing to print. The managers around it say so too.
  Text invalidated = TEXT(" invalidated ***");
  if (text_consume(&line, TEXT("*** IR Pass "))) {
    *run = (PassRun){text_slice(line, 0, line.size - invalidated.size), true, true};
    return text_ends_with(line, invalidated) && !text_contains(line, TEXT("PassManager"));
  }
  const char *on = text_consume(&line, TEXT("*** IR Dump After "))
                       ? memmem(line.data, line.size, " on ", strlen(" on "))
                       : NULL;
  if (!on)
    return false;
  run->pass = text_slice(line, 0, (size_t)(on - line.data));
  run->on_loop = text_starts_with(text_from(line, run->pass.size), TEXT(" on loop "));
  run->changed = !text_ends_with(line, TEXT(" omitted because no change ***"));
  return true;
}

// A loop pass runs once for each loop, so all its runs are instance 1.
static bool add_run(Changes *changes, PassRun run, Error *error) {
  size_t number = 0;
  uint64_t instance = 0;
  do {
    changes->name.size = 0;
    buffer_append(&changes->name, run.pass);
    buffer_append_unsigned(&changes->name, ++instance);
  } while (!run.on_loop && !changes->name.failed &&
           interner_find(&changes->instances, buffer_text(&changes->name), &number));
  if (!buffer_check(&changes->name, error) ||
      !interner_add(&changes->instances, buffer_text(&changes->name), &number, error))
    return false;
  if (number == changes->changed.size)
    buffer_append_byte(&changes->changed, '0');
  if (!buffer_check(&changes->changed, error))
    return false;
  if (run.changed)
    changes->changed.data[number] = '1';
  return true;
}

bool changes_list(const Isolated *isolated, const void *pipeline, Buffer *answer, Error *error) {
  static const char *const options[] = {"irstat-worker", "-print-changed"};
  LLVMParseCommandLineOptions(COUNT_OF(options), options, NULL);
  // Banners hold the name as it is, where one like this could pass for their own words.
  Text name = name_of(isolated->function);
  if (text_contains(name, TEXT(" ")) || text_contains(name, TEXT("\n")))
    LLVMSetValueName2(isolated->function, "isolated", strlen("isolated"));

  SCOPED(buffer_free) Buffer printed = {0};
  SCOPED(changes_free) Changes changes = {0};
  if (!pipeline_run(isolated->module, pipeline, isolated->machine, &printed, error))
    return false;
  PassRun run;
  for (Text rest = buffer_text(&printed), line; text_next(&rest, '\n', &line);)
    if (read_banner(line, &run) && !add_run(&changes, run, error))
      return false;
  for (size_t i = 0; i < changes.instances.keys.count; i++)
    buffer_printf(answer, "%s\n", changes.instances.keys.items[i].data);
  buffer_append_byte(answer, '\n');
  buffer_append(answer, buffer_text(&changes.changed));
  return true;
}
