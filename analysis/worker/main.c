// irstat-worker: answers the daemon's tasks, one at a time, until its socket closes.
#include "analysis/base/protocol.h"
#include "analysis/input/loading.h"
#include "analysis/worker/fields.h"
#include "analysis/worker/process.h"
#include "analysis/worker/sandbox.h"
#include "analysis/worker/step.h"
#include "analysis/worker/tasks.h"

#include <stdio.h>
#include <stdlib.h>

static LandlockCover cover;

static json_t *protections_task(UNUSED const json_t *task, UNUSED Arena *arena, Error *error) {
  return json_build(error, "{s:b, s:b, s:b}", "files", cover.files, "truncation", cover.truncation,
                    "signals", cover.signals);
}

static const struct {
  const char *name;
  json_t *(*run)(const json_t *task, Arena *arena, Error *error);
} tasks[] = {
    {"describe", describe_task}, {"check", check_task},         {"plan", plan_task},
    {"map", map_task},           {"finish", finish_task},       {"compare", compare_task},
    {"query", query_task},       {"statement", statement_task}, {"trend", trend_task},
    {"rules", rules_task},       {"judge", judge_task},         {"protections", protections_task},
    {"sources", sources_task},   {"pack", pack_task},           {"remember", remember_task}};

static json_t *run_task(const json_t *task, Arena *arena, Error *error) {
  const char *name = NULL;
  if (!field_string(task, "task", arena, &name, error) ||
      !steps_start_task(json_object_get(task, "fatal"), arena, error))
    return NULL;
  if (strcmp(name, "map") != 0)
    loading_forget_page();
  for (size_t i = 0; i < COUNT_OF(tasks); i++)
    if (strcmp(tasks[i].name, name) == 0)
      return tasks[i].run(task, arena, error);
  FAIL(error, ERROR_INTERNAL, "the worker has no task '%s'", name);
  return NULL;
}

static bool serve_one_task(Error *error) {
  SCOPED(json_release) json_t *task = message_receive(WORKER_SOCKET, error);
  if (!task)
    return false;
  SCOPED(arena_free) Arena arena = {0};
  Error failure = {0};
  SCOPED(json_release) json_t *reply = run_task(task, &arena, &failure);
  if (!reply) {
    process_name_limit(&failure);
    reply = json_build(error, "{s:o}", "error", json_of_error(&failure));
  }
  return reply && message_send(WORKER_SOCKET, reply, error);
}

// LLVM calls exit() on a fatal error, while a pass runs and no file may be opened. LeakSanitizer's
// exit handler then never returns, and a failing worker has nothing to tidy.
static void skip_exit_handlers_on_failure(int status, UNUSED void *context) {
  if (status != EXIT_SUCCESS)
    _Exit(status);
}

int main(int argc, char **argv) {
  uint64_t memory_limit = 0;
  if (argc < 2 || !text_to_unsigned(text_of(argv[1]), &memory_limit)) {
    (void)fputs("usage: irstat-worker MEMORY_LIMIT_BYTES [--read DIR | --write DIR]...\n"
                "irstatd starts this program; it is of no use by itself.\n",
                stderr);
    return 2;
  }
  if (on_exit(skip_exit_handlers_on_failure, NULL) != 0)
    return EXIT_FAILURE;
  Error error = {0};
  if (process_set_up(memory_limit, &error) && steps_attach(WORKER_CURSOR, &error) &&
      sandbox_enter(argv + 2, &cover, &error))
    while (serve_one_task(&error)) {
    }
  if (error.code == ERROR_UNAVAILABLE)
    return EXIT_SUCCESS;
  (void)fprintf(stderr, "irstat-worker: %s\n", error.message);
  return EXIT_FAILURE;
}
