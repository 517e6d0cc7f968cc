// irstat: finds the command, runs it, clears up, and gives the exit status.
#include "client/session.h"
#include "client/terminal.h"
#include "config.h"

#include <stdio.h>

const Command commands[] = {
    {"gate", "BASE HEAD [--rules FILE] [--report FILE]...",
     "Fail if HEAD has lost an optimization: 0 pass, 1 fail, 2 inconclusive", 2, 2,
     TAKES_JOB | TAKES_GATE, run_gate},
    {"compare", "TYPE BASE HEAD", "Show how an analysis's table differs between two builds", 3, 3,
     TAKES_JOB | TAKES_OUTPUT | TAKES_TABLE, run_compare},
    {"query", "SQL [NAME=]PATH...",
     "Run the analyses that a SELECT names as its tables, and then the SELECT", 2, SIZE_MAX,
     TAKES_JOB | TAKES_OUTPUT | TAKES_TABLE, run_query},
    {"pack", "PATH... -o FILE",
     "Write a .tar.zst of what analyses read, with the sources that the remarks name", 1, SIZE_MAX,
     TAKES_OUTPUT, run_pack},
    {"view", "PATH... [--type=TYPE,...] [--no-browser]", "Make a job and open its page", 1,
     SIZE_MAX, TAKES_JOB | TAKES_BROWSER, run_view},
    {"cc", "[--track=WHAT] COMPILER ARGUMENT...",
     "Run clang so that the program that it builds writes a profile", 0, 0, TAKES_JOB,
     run_launcher},
    {"list", "", "List the analyses", 0, 0, 0, run_list},
    {"help", "[TYPE]", "Describe an analysis's parameters and columns", 0, 1, 0, run_help},
    {"complete", "[TYPE]", NULL, 0, 1, 0, run_complete},
    {NULL, "PATH... [--NAME=VALUE]... [-o FILE]",
     "Run an analysis, as in: irstat loops build --sort=-hotness --limit=20", 1, SIZE_MAX,
     TAKES_JOB | TAKES_OUTPUT | TAKES_TABLE, run_analysis},
};

static const Command *command_named(const char *name) {
  const Command *command = commands;
  while (command->name && strcmp(command->name, name) != 0)
    command++;
  return command;
}

// `irstat TYPE --help` is `irstat help TYPE`, and any other --help is `irstat help`.
static bool turn_into_help(Words *words, Error *error) {
  const char *type = words->count && !command_named(words->items[0])->name ? words->items[0] : NULL;
  words->count = 0;
  return ARRAY_PUSH(words, "help", error) && (!type || ARRAY_PUSH(words, type, error));
}

static bool run(Session *session, char **arguments, Error *error) {
  CommandLine *line = &session->line;
  if (!terminal_start(error) || !command_line_parse(line, arguments, &session->arena, error))
    return false;
  if (line->wants_version)
    return puts("irstat " PACKAGE_VERSION) >= 0 || FAIL_SYSTEM(error, "cannot write");
  if (line->wants_help || line->words.count == 0) {
    session->exit_status = line->wants_help ? 0 : EXIT_ERROR;
    return turn_into_help(&line->words, error) && run_help(session, error);
  }
  const char *name = line->words.items[0];
  const Command *command = command_named(name);
  size_t operands = line->words.count - 1;
  bool names_input =
      parameters_find(&line->job, "corpus_dir") || parameters_find(&line->job, "input");
  if ((operands < command->fewest && !(names_input && command->most == SIZE_MAX)) ||
      operands > command->most)
    return (command->name || session_analysis(session, name, error)) &&
           FAIL(error, ERROR_BAD_PARAMETER, "usage: irstat %s %s", name, command->operands);
  return (command->name || session_analysis(session, name, error)) &&
         command_line_check(line, command->takes, error) && command->run(session, error);
}

int main(int count, char **arguments) {
  Session session = {0};
  Error error;
  bool succeeded = count > 0 && run(&session, arguments + 1, &error);
  int status = succeeded ? session.exit_status : EXIT_ERROR;
  progress_clear();
  session_free(&session);
  end_if_interrupted();
  if (count > 0 && !succeeded)
    say("%s", error.message);
  return status;
}
