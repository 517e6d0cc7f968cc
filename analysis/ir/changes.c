#include "analysis/ir/changes.h"

#include "analysis/base/interner.h"
#include "analysis/ir/optimize.h"

typedef struct {
  Interner instances; // "SROAPass2"
  Buffer changed;     // By instance.
  Buffer name;
  Error failure;
} Changes;

static void changes_free(Changes *changes) {
  interner_free(&changes->instances);
  buffer_free(&changes->changed);
  buffer_free(&changes->name);
}

// A loop pass runs once for each loop, so all its runs are instance 1.
static bool add_run(Changes *changes, PassRun run, Error *error) {
  size_t number = 0;
  uint64_t instance = 0;
  do {
    changes->name.size = 0;
    buffer_append(&changes->name, (Text){run.name, run.name_size});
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

static void after_pass(PassRun run, void *context) {
  Changes *changes = context;
  if (changes->failure.code == ERROR_NONE)
    add_run(changes, run, &changes->failure);
}

bool changes_list(const Isolated *isolated, const void *pipeline, Buffer *output, Error *error) {
  SCOPED(changes_free) Changes changes = {0};
  if (!pipeline_watch(isolated->module, pipeline, isolated->machine,
                      &(PassWatcher){after_pass, &changes}, error) ||
      !error_check(&changes.failure, error))
    return false;
  for (size_t i = 0; i < changes.instances.keys.count; i++)
    buffer_printf(output, "%s\n", changes.instances.keys.items[i].data);
  buffer_append_byte(output, '\n');
  buffer_append(output, buffer_text(&changes.changed));
  return true;
}
