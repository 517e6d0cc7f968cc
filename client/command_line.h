// The words after `irstat`, sorted into the command's own options and the API's parameters.
#pragma once

#include "client/http.h"

typedef ARRAY(const char *) Words;

typedef struct {
  Words words; // The command or type, and then its operands.
  const char *server, *output, *format, *rules;
  Words reports;
  Words daemon_flags; // For a private daemon.
  bool wants_help, wants_version, wants_no_browser;
  bool accepts_partial;
  Parameters job;   // For the request that makes a job.
  Parameters shape; // For the one that fetches its table.
  char **compiler;  // For `cc`: the compiler and its arguments, up to a NULL.
} CommandLine;

void command_line_free(CommandLine *line);
MUST_CHECK bool command_line_parse(CommandLine *line, char **arguments, Arena *arena, Error *error);
// Offers the names of the command's own options, and of those that shape a table.
void command_line_offer_names(Nearest *nearest);
// Those names, each on a line after "--".
void command_line_list_names(Buffer *out);

// What a command takes besides --server and a private daemon's limits.
enum { TAKES_OUTPUT = 1, TAKES_TABLE = 2, TAKES_JOB = 4, TAKES_GATE = 8, TAKES_BROWSER = 16 };
// An option that would be ignored is an error.
MUST_CHECK bool command_line_check(const CommandLine *line, unsigned takes, Error *error);
