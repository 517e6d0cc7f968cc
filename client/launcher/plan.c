#include "client/launcher/plan.h"

#include "analysis/base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { NOT_FOUND_STATUS = 127, SIGNAL_STATUS = 128 };

void plan_free(Plan *plan) {
  for (size_t i = 0; i < plan->steps.count; i++)
    array_free(&plan->steps.items[i].words);
  array_free(&plan->steps);
  buffer_free(&plan->diagnostics);
  arena_free(&plan->arena);
}

// With a `transcript`, what the command prints goes there, and it reads nothing.
static bool run_child(const Words *command, int transcript, const char *scratch, int *status,
                      Error *error) {
  if (!command->items)
    return FAIL(error, ERROR_INTERNAL, "a step of the compiler has no command");
  pid_t child = fork();
  if (child == 0) {
    if (signal(SIGPIPE, SIG_DFL) != SIG_ERR &&
        (transcript < 0 ||
         (dup2(transcript, STDOUT_FILENO) >= 0 && dup2(transcript, STDERR_FILENO) >= 0 &&
          freopen("/dev/null", "r", stdin) && setenv("TMPDIR", scratch, true) == 0)))
      execvp(command->items[0], (char *const *)command->items);
    (void)fprintf(stderr, "irstat: cannot run %s: %s\n", command->items[0], strerror(errno));
    _exit(NOT_FOUND_STATUS);
  }
  int ending = 0;
  while (child < 0 || waitpid(child, &ending, 0) < 0)
    if (errno != EINTR)
      return FAIL_SYSTEM(error, "cannot run %s", command->items[0]);
  *status = WIFEXITED(ending) ? WEXITSTATUS(ending) : SIGNAL_STATUS + WTERMSIG(ending);
  return true;
}

bool run_command(const Words *command, int *status, Error *error) {
  return run_child(command, -1, NULL, status, error);
}

// Takes the words of one command off the text. clang puts each in quotes, and GCC those that need
// them. Within quotes there may be line breaks, and a backslash protects the next character.
static bool take_words(Text *rest, Words *words, Arena *arena, Error *error) {
  SCOPED(buffer_free) Buffer word = {0};
  while (text_consume(rest, TEXT(" "))) {
    bool is_quoted = false;
    size_t end = 0;
    for (word.size = 0; end < rest->size && (is_quoted || !strchr(" \n", rest->data[end])); end++) {
      if (rest->data[end] == '"')
        is_quoted = !is_quoted;
      else
        buffer_append_byte(&word,
                           rest->data[end += rest->data[end] == '\\' && end + 1 < rest->size]);
    }
    *rest = text_from(*rest, end);
    const char *kept =
        buffer_check(&word, error) ? arena_string(arena, buffer_text(&word), error) : NULL;
    if (!kept || !ARRAY_PUSH(words, kept, error))
      return false;
  }
  return ARRAY_PUSH(words, NULL, error);
}

static const char **find_word(const Step *step, const char *wanted) {
  for (const char **word = step->words.items; *word; word++)
    if (strcmp(*word, wanted) == 0)
      return word;
  return NULL;
}

static const char *step_value(const Step *step, const char *option) {
  const char **word = find_word(step, option);
  return word ? word[1] : NULL;
}

static bool is_linker(Text program) {
  static const char *const linkers[] = {"ld", "lld", "mold", "collect2", NULL};
  for (Text part; text_next(&program, '-', &part);) // As in x86_64-linux-gnu-ld and ld.lld-22.
    if (text_is_among(part, linkers) || text_starts_with(part, TEXT("ld.")))
      return true;
  return false;
}

static StepKind kind_of(const Step *step) {
  Text program = text_basename(text_of(step->words.items[0]));
  if (find_word(step, "-cc1")) {
    bool is_for_lto = find_word(step, "-emit-llvm-bc") && !find_word(step, "-emit-llvm-uselists") &&
                      (find_word(step, "-flto=full") || find_word(step, "-flto=thin"));
    bool is_kept = step->output && !text_starts_with(text_of(step->output), TEXT("/dev/")) &&
                   strcmp(step->output, "-") != 0 && !find_word(step, "-fcuda-is-device");
    return is_kept && (find_word(step, "-emit-obj") || is_for_lto) ? STEP_COMPILE : STEP_OTHER;
  }
  if (text_is(program, "cc1") || text_is(program, "cc1plus"))
    return find_word(step, "-E") || find_word(step, "-fsyntax-only") ? STEP_OTHER
                                                                     : STEP_FOREIGN_COMPILE;
  return is_linker(program) && !find_word(step, "-r") ? STEP_LINK : STEP_OTHER;
}

static void join_assembler(Step *before, Step *step) {
  if (find_word(before, "-cc1") && find_word(before, "-S") && before->output && step->output &&
      find_word(step, before->output) && !find_word(before, "-fcuda-is-device")) {
    before->kind = STEP_COMPILE;
    before->object = step->output;
    step->kind = STEP_ASSEMBLE;
  }
}

static bool read_transcript(Plan *plan, Text rest, Error *error) {
  while (rest.size > 0) {
    if (text_starts_with(rest, TEXT(" \"")) || text_starts_with(rest, TEXT(" /"))) {
      if (!ARRAY_PUSH(&plan->steps, (Step){0}, error))
        return false;
      Step *step = &plan->steps.items[plan->steps.count - 1];
      if (!take_words(&rest, &step->words, &plan->arena, error))
        return false;
      step->object = step->output = step_value(step, "-o");
      step->kind = kind_of(step);
      if (plan->steps.count > 1)
        join_assembler(step - 1, step);
    }
    Text line = TEXT("");
    text_next(&rest, '\n', &line);
    // Older releases of clang exit with 0 here, even after an error.
    plan->is_valid &= !text_contains(line, TEXT("error: "));
    if (text_contains(line, TEXT("warning: ")))
      buffer_printf(&plan->diagnostics, "%.*s\n", (int)line.size, line.data);
  }
  return buffer_check(&plan->diagnostics, error);
}

bool plan_make(Plan *plan, const Words *command, const char *scratch, Error *error) {
  SCOPED(array_free) Words asking = {0};
  SCOPED(file_close) int transcript = memfd_create("plan", MFD_CLOEXEC);
  if (transcript < 0)
    return FAIL_SYSTEM(error, "cannot make a file in memory");
  // After "--" every word is a file.
  bool has_asked = false;
  for (size_t i = 0; i < command->count; i++) {
    const char *word = command->items[i];
    bool asks_here = !has_asked && (!word || strcmp(word, "--") == 0);
    has_asked |= asks_here;
    if ((asks_here && !ARRAY_PUSH(&asking, "-###", error)) || !ARRAY_PUSH(&asking, word, error))
      return false;
  }
  int status = 0;
  uint64_t size = 0;
  if (!run_child(&asking, transcript, scratch, &status, error) ||
      !file_size(transcript, &size, error))
    return false;
  plan->is_valid = status == 0;
  char *text = ARENA_NEW(&plan->arena, char, size, error);
  return text && file_read_at(transcript, 0, text, size, error) &&
         read_transcript(plan, (Text){text, size}, error);
}

bool plan_has(const Plan *plan, StepKind kind) {
  for (size_t i = 0; i < plan->steps.count; i++)
    if (plan->steps.items[i].kind == kind)
      return true;
  return false;
}
