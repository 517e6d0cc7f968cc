// irstat cc: instruments what a compiler compiles, and adds the runtime to what it links.
#include "analysis/base/file.h"
#include "client/job.h"
#include "client/launcher/plan.h"
#include "client/terminal.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <xxhash.h>

typedef struct {
  Session *session;
  Words command; // It ends with a NULL.
  Plan plan;
  char *scratch;
  size_t first_argument; // After the compiler, and a wrapper such as ccache before it.
} Launcher;

static void launcher_free(Launcher *launcher) {
  Error error;
  if (launcher->scratch && !path_remove_tree(launcher->scratch, &error))
    say("warning: %s", error.message);
  array_free(&launcher->command);
  plan_free(&launcher->plan);
}

// A probe of configure, CMake or Meson must behave as with the compiler alone, and write no
// profile.
static bool is_probe(const Launcher *launcher) {
  static const char *const marks[] = {"/CMakeScratch/", "/CMakeTmp/", "/CompilerIdC",
                                      "/meson-private/"};
  char folder[PATH_MAX] = "";
  if (getcwd(folder, sizeof folder - 1))
    folder[strlen(folder)] = '/';
  for (const char **word = launcher->command.items; *word; word++) {
    Text name = text_basename(text_of(*word));
    if (text_is(name, "conftest") || text_starts_with(name, TEXT("conftest.")))
      return true;
    for (size_t i = 0; i < COUNT_OF(marks); i++)
      if (strstr(*word, marks[i]) || strstr(folder, marks[i]))
        return true;
  }
  return false;
}

// ---- The runtime

static bool chooses_target(const char *word, const char *before) {
  static const char *const starts[] = {"--target=", "-target", "--sysroot", "-isysroot",
                                       "--gcc-toolchain="};
  for (size_t i = 0; i < COUNT_OF(starts); i++)
    if (text_starts_with(text_of(word), text_of(starts[i])) || strcmp(before, starts[i]) == 0)
      return true;
  return false;
}

// The compiler, with those of its arguments that say what machine it compiles for.
static bool copy_compiler(const Launcher *launcher, Words *command, Error *error) {
  const char **words = launcher->command.items;
  for (size_t i = 0; words[i]; i++)
    if ((i < launcher->first_argument || chooses_target(words[i], words[i - 1])) &&
        !ARRAY_PUSH(command, words[i], error))
      return false;
  return true;
}

static bool compile_runtime(Launcher *launcher, Words *command, Text source, const char *object,
                            Error *error) {
  SCOPED(output_free) Output source_file = {0};
  SCOPED(output_free) Output object_file = {0};
  const char *path =
      arena_printf(&launcher->session->arena, error, "%s/runtime.c", launcher->scratch);
  if (!path || !output_open(&source_file, path, error) ||
      !output_write(&source_file, source, error) || !output_finish(&source_file, error) ||
      !output_open(&object_file, object, error))
    return false;
  const char *const rest[] = {
      "-x", "c", "-O2", "-fPIC", "-w", "-c", path, "-o", object_file.temporary, NULL};
  for (size_t i = 0; i < COUNT_OF(rest); i++)
    if (!ARRAY_PUSH(command, rest[i], error))
      return false;
  int status = 0;
  return run_command(command, &status, error) &&
         (status == 0 ||
          FAIL(error, ERROR_ANALYSIS_FAILED, "the profiling runtime does not compile")) &&
         output_finish(&object_file, error);
}

// It is the daemon's own, so it suits the objects. It is compiled once for each compiler.
static bool add_runtime(Launcher *launcher, Error *error) {
  Session *session = launcher->session;
  SCOPED(reply_free) Reply reply = {0};
  SCOPED(array_free) Words compile = {0};
  const char *cache = cache_folder(&session->arena, error);
  if (!cache || !copy_compiler(launcher, &compile, error) ||
      !http_send(&session->connection, (Request){.path = "/v1/runtime.c"}, &reply, error))
    return false;
  uint64_t hash = XXH3_64bits(reply.body.data, reply.body.size);
  for (size_t i = 0; i < compile.count; i++)
    hash = XXH3_64bits_withSeed(compile.items[i], strlen(compile.items[i]), hash);
  const char *object =
      arena_printf(&session->arena, error, "%s/runtime-%016" PRIx64 ".o", cache, hash);
  if (!object || (access(object, R_OK) != 0 &&
                  !compile_runtime(launcher, &compile, reply.body, object, error)))
    return false;
  Words *command = &launcher->command;
  const char *const added[] = {"-Xlinker", object};
  if (!ARRAY_RESERVE(command, command->count + COUNT_OF(added), error))
    return false;
  const char **arguments = command->items + launcher->first_argument;
  memmove(arguments + COUNT_OF(added), arguments,
          (command->count - launcher->first_argument) * sizeof *added);
  memcpy(arguments, added, sizeof added);
  command->count += COUNT_OF(added);
  return true;
}

// ---- Compiling

static bool instrument(Session *session, const char *bitcode, const char *source,
                       const char *object, Error *error) {
  SCOPED(array_free) Parameters form = {0};
  const json_t *job = parameters_add(&form, "type", "instrument", error) &&
                              add_job_parameters(session, true, &form, error) &&
                              ARRAY_PUSH(&form, ((Parameter){"file", bitcode, source}), error)
                          ? job_post(session, &form, NULL, error)
                          : NULL;
  if (!job)
    return false;
  Request request = {.path = arena_printf(&session->arena, error, "/v1/jobs/%s/results/instrument",
                                          json_string_at(job, "id"))};
  bool is_written =
      request.path && job_report(session, job, error) && download(session, request, object, error);
  job_delete(session, job);
  return is_written;
}

// The code is optimized whole here even under -flto, since what is counted must be final.
static bool rewrite_for_bitcode(const Step *step, const char *bitcode, Words *command,
                                Error *error) {
  static const char *const for_lto[] = {"-flto=full",
                                        "-flto=thin",
                                        "-flto-unit",
                                        "-ffat-lto-objects",
                                        "-fwhole-program-vtables",
                                        "-fsplit-lto-unit",
                                        NULL};
  for (const char **word = step->words.items; *word; word++) {
    bool is_action = strcmp(*word, "-emit-obj") == 0 || strcmp(*word, "-S") == 0;
    const char *kept = *word == step->output ? bitcode : is_action ? "-emit-llvm-bc" : *word;
    if (!text_is_among(text_of(kept), for_lto) && !ARRAY_PUSH(command, kept, error))
      return false;
  }
  // The driver was asked through a file, so it saw no terminal.
  return (!isatty(STDERR_FILENO) || getenv("NO_COLOR") ||
          ARRAY_PUSH(command, "-fcolor-diagnostics", error)) &&
         ARRAY_PUSH(command, NULL, error);
}

static bool compile(Launcher *launcher, const Step *step, Error *error) {
  Session *session = launcher->session;
  SCOPED(array_free) Words command = {0};
  const char *bitcode = arena_printf(&session->arena, error, "%s/module.bc", launcher->scratch);
  const char *source = step->words.items[step->words.count - 2];
  (void)unlink(step->object); // As the compiler would, so that a failure leaves no old object.
  return bitcode && rewrite_for_bitcode(step, bitcode, &command, error) &&
         run_command(&command, &session->exit_status, error) &&
         (session->exit_status != 0 || instrument(session, bitcode, source, step->object, error) ||
          FAIL_WITHIN(error, "cannot instrument %s", source));
}

static bool run_steps(Launcher *launcher, Error *error) {
  Session *session = launcher->session;
  Text diagnostics = buffer_text(&launcher->plan.diagnostics);
  (void)fwrite(diagnostics.data, 1, diagnostics.size, stderr);
  for (size_t i = 0; i < launcher->plan.steps.count && session->exit_status == 0; i++) {
    const Step *step = &launcher->plan.steps.items[i];
    if (step->kind != STEP_ASSEMBLE &&
        !(step->kind == STEP_COMPILE ? compile(launcher, step, error)
                                     : run_command(&step->words, &session->exit_status, error)))
      return false;
  }
  return true;
}

// ---- The command

static bool start(Launcher *launcher, Error *error) {
  static const char *const wrappers[] = {"ccache", "sccache", "distcc", "icecc", NULL};
  Session *session = launcher->session;
  char **compiler = session->line.compiler;
  if (!compiler)
    return FAIL(error, ERROR_BAD_PARAMETER, "usage: irstat cc [--track=WHAT] COMPILER ARGUMENT...");
  if (parameters_find(&session->line.job, "emit"))
    return FAIL(error, ERROR_BAD_PARAMETER, "irstat cc makes objects, so it takes no --emit");
  launcher->first_argument =
      1 + (compiler[1] && text_is_among(text_basename(text_of(*compiler)), wrappers));
  for (char **word = compiler; *word; word++)
    if (!ARRAY_PUSH(&launcher->command, *word, error))
      return false;
  const char *folder = getenv("TMPDIR");
  char *pattern =
      arena_printf(&session->arena, error, "%s/irstat-XXXXXX", folder && *folder ? folder : "/tmp");
  return pattern && ARRAY_PUSH(&launcher->command, NULL, error) &&
         ((launcher->scratch = mkdtemp(pattern)) || FAIL_SYSTEM(error, "cannot make %s", pattern));
}

bool run_launcher(Session *session, Error *error) {
  SCOPED(launcher_free) Launcher launcher = {.session = session};
  Plan *plan = &launcher.plan;
  if (!start(&launcher, error) ||
      (!is_probe(&launcher) && !plan_make(plan, &launcher.command, launcher.scratch, error)))
    return false;
  if (plan->is_valid && plan_has(plan, STEP_FOREIGN_COMPILE))
    return FAIL(error, ERROR_BAD_PARAMETER, "%s is GCC, and only clang's code can be instrumented",
                launcher.command.items[launcher.first_argument - 1]);
  bool compiles = plan->is_valid && plan_has(plan, STEP_COMPILE);
  bool links = plan->is_valid && plan_has(plan, STEP_LINK);
  if (((compiles || links) && !session_connect(session, DAEMON_FOR_BUILD, error)) ||
      (links && !add_runtime(&launcher, error)))
    return false;
  if (!compiles)
    return run_command(&launcher.command, &session->exit_status, error);
  if (links) {
    plan_free(plan);
    if (!plan_make(plan, &launcher.command, launcher.scratch, error))
      return false;
  }
  return run_steps(&launcher, error);
}
