#include "client/session.h"

#include <stdlib.h>

void session_free(Session *session) {
  connection_free(&session->connection);
  private_daemon_release(&session->daemon);
  command_line_free(&session->line);
  arena_free(&session->arena);
}

static bool use_server(Session *session, const char *server, Error *error) {
  if (session->line.daemon_flags.count)
    return FAIL(error, ERROR_BAD_PARAMETER,
                "%s is for a private daemon, and the server has its own",
                session->line.daemon_flags.items[0]);
  Connection *connection = &session->connection;
  const char *given_token = getenv("IRSTAT_TOKEN");
  // A secret that was pasted often ends in a line break.
  Text token = text_trim(text_of(given_token ? given_token : ""));
  if (text_contains(token, TEXT("\n")) || text_contains(token, TEXT("\r")))
    return FAIL(error, ERROR_BAD_PARAMETER, "IRSTAT_TOKEN has more than one line");
  if (token.size && !(connection->token = arena_string(&session->arena, token, error)))
    return false;
  Text url = text_trim(text_of(server));
  if (text_consume(&url, TEXT("unix:"))) {
    connection->url = "http://localhost";
    return (connection->socket = arena_string(&session->arena, url, error));
  }
  url.size -= text_ends_with(url, TEXT("/"));
  url.size -= text_ends_with(url, TEXT("/v1")) ? strlen("/v1") : 0;
  return (connection->url = arena_printf(&session->arena, error, "%s%.*s",
                                         text_contains(url, TEXT("://")) ? "" : "http://",
                                         (int)url.size, url.data));
}

bool session_connect(Session *session, DaemonUse use, Error *error) {
  if (session->connection.url)
    return true;
  const char *server = session->line.server ? session->line.server : getenv("IRSTAT_SERVER");
  return server && *server
             ? use_server(session, server, error)
             : private_daemon_start(&session->daemon, use, &session->line.daemon_flags,
                                    &session->connection, &session->arena, error);
}

json_t *session_catalogue(Session *session, Error *error) {
  if (!session->catalogue && session_connect(session, DAEMON_FOR_ONE, error))
    session->catalogue =
        http_json(&session->connection, (Request){.path = "/v1/analyses"}, &session->arena, error);
  return session->catalogue;
}

const json_t *description_named(const json_t *array, const char *name) {
  JSON_EACH(item, array) {
    if (strcmp(json_string_at(item, "name"), name) == 0)
      return item;
  }
  return NULL;
}

const json_t *session_analysis(Session *session, const char *type, Error *error) {
  if (!session_catalogue(session, error))
    return NULL;
  const json_t *analyses = json_object_get(session->catalogue, "analyses");
  const json_t *found = description_named(analyses, type);
  if (found)
    return found;
  Nearest nearest = {.wanted = text_of(type)};
  JSON_EACH(analysis, analyses) {
    nearest_offer(&nearest, json_string_at(analysis, "name"));
  }
  for (const Command *command = commands; command->name; command++)
    nearest_offer(&nearest, command->name);
  FAIL(error, ERROR_UNKNOWN_TYPE, "there is no analysis or command '%s'; the nearest is '%s'", type,
       nearest.best);
  return NULL;
}
