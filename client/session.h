// One run of the command: its command line, its daemon, and the commands that it can be.
#pragma once

#include "client/private_daemon.h"

// Exit statuses. A gate that fails gives 1.
enum { EXIT_INCOMPLETE = 2, EXIT_ERROR = 3 };

typedef struct {
  CommandLine line;
  Connection connection;
  PrivateDaemon daemon;
  json_t *catalogue;
  int exit_status; // For a command that returns true.
  Arena arena;
} Session;

void session_free(Session *session);
// Chooses the server that the user named, or else starts a private daemon.
MUST_CHECK bool session_connect(Session *session, DaemonUse use, Error *error);
// The reply of GET /v1/analyses.
MUST_CHECK json_t *session_catalogue(Session *session, Error *error);
// An analysis's description. For a typo the error offers the nearest analysis or command.
MUST_CHECK const json_t *session_analysis(Session *session, const char *type, Error *error);

// The member of an array of descriptions that has this name, or NULL.
const json_t *description_named(const json_t *array, const char *name);

typedef struct {
  const char *name;
  const char *operands;
  const char *help;
  size_t fewest, most; // Operands.
  unsigned takes;
  bool (*run)(Session *session, Error *error);
} Command;

// It ends with one that has no name, which stands for any analysis.
extern const Command commands[];

MUST_CHECK bool run_analysis(Session *session, Error *error);
MUST_CHECK bool run_compare(Session *session, Error *error);
MUST_CHECK bool run_query(Session *session, Error *error);
MUST_CHECK bool run_gate(Session *session, Error *error);
MUST_CHECK bool run_pack(Session *session, Error *error);
MUST_CHECK bool run_view(Session *session, Error *error);
MUST_CHECK bool run_launcher(Session *session, Error *error);
MUST_CHECK bool run_list(Session *session, Error *error);
MUST_CHECK bool run_help(Session *session, Error *error);
MUST_CHECK bool run_complete(Session *session, Error *error);
