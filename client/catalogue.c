// irstat list, irstat help, and the names for a shell to complete. All come from the daemon.
#include "client/session.h"
#include "client/table_view.h"
#include "client/terminal.h"

#include <unistd.h>

enum { INDENT = 6 };

static const char usage_notes[] =
    "\nA PATH is a file, an archive or a folder. With a server it may also be a job's id, or\n"
    "latest:KEY=VALUE,... for the newest job with those labels.\n\n"
    "  --NAME=VALUE         A parameter of the analysis or the job, or --where, --rollup,\n"
    "                       --sort, --limit, --columns and the others that shape a table\n"
    "  -o, --output FILE    Write there, as .csv, .json or .ndjson by the name's ending\n"
    "  --format FORMAT      table, csv, json or ndjson; by default a terminal gets a table\n"
    "  --partial            Exit with 0, and not 2, if some inputs failed\n"
    "  --server URL         Use this daemon, and not a private one; also IRSTAT_SERVER,\n"
    "                       with IRSTAT_TOKEN\n"
    "  --workers N, --memory-limit SIZE, --time-limit TIME, --max-cache SIZE\n"
    "                       Limits for the private daemon\n\n"
    "An error exits with 3. See irstat(1).\n";

static void append_usage(Buffer *out, const Command *command) {
  if (command->help)
    buffer_printf(out, "  irstat %s%s%s\n%*s%s\n", command->name ? command->name : "TYPE",
                  *command->operands ? " " : "", command->operands, INDENT, "", command->help);
}

static void append_all_usage(Buffer *out) {
  const Command *any_analysis = commands;
  while (any_analysis->name)
    any_analysis++;
  buffer_append(
      out, TEXT("Tells what is in LLVM bitcode, and what the optimizer did to your code.\n\n"));
  append_usage(out, any_analysis);
  for (const Command *command = commands; command->name; command++)
    append_usage(out, command);
  buffer_append(out, text_of(usage_notes));
}

static void append_help(Buffer *out, const json_t *described, size_t indent) {
  SCOPED(buffer_free) Buffer help = {0};
  append_visible(&help, text_of(json_string_at(described, "help")), "");
  out->failed |= help.failed;
  append_wrapped(out, buffer_text(&help), indent, terminal_width(STDOUT_FILENO));
}

static void append_member(Buffer *out, const char *before, const json_t *object, const char *key) {
  buffer_append(out, text_of(before));
  append_visible(out, text_of(json_string_at(object, key)), "");
}

static void append_parameter(Buffer *out, const json_t *parameter) {
  const char *kind = json_string_at(parameter, "kind");
  append_member(out, "  --", parameter, "name");
  JSON_EACH(choice, json_object_get(parameter, "choices")) {
    buffer_append_byte(out, choice_index ? '|' : '=');
    append_visible(out, text_of(json_is_string(choice) ? json_string_value(choice) : ""), "");
  }
  static const char *const placeholders[][2] = {
      {"text", "=TEXT"}, {"texts", "=TEXT|@FILE"}, {"list", "=A,B"}, {"file", "=FILE"}};
  for (size_t i = 0; i < COUNT_OF(placeholders); i++)
    buffer_append(out, text_of(strcmp(kind, placeholders[i][0]) == 0 ? placeholders[i][1] : ""));
  if (*json_string_at(parameter, "default"))
    append_member(out, ", by default ", parameter, "default");
  buffer_append(out, json_is_true(json_object_get(parameter, "required")) ? TEXT(", required\n")
                                                                          : TEXT("\n"));
  append_help(out, parameter, INDENT);
}

static void append_analysis(Buffer *out, const json_t *analysis) {
  append_member(out, "irstat ", analysis, "name");
  buffer_append(out, TEXT(" PATH... [--NAME=VALUE]... [-o FILE]\n\n"));
  append_help(out, analysis, 0);
  append_member(out, "It reads ", analysis, "input");
  buffer_append(out, TEXT(".\n"));
  JSON_EACH(parameter, json_object_get(analysis, "parameters")) {
    buffer_append(out, parameter_index ? TEXT("") : TEXT("\nParameters:\n"));
    append_parameter(out, parameter);
  }
  JSON_EACH(column, json_object_get(analysis, "columns")) {
    append_member(out, column_index ? "  " : "\nColumns:\n  ", column, "name");
    append_member(out, ", ", column, "type");
    buffer_append_byte(out, '\n');
    append_help(out, column, INDENT);
  }
}

bool run_help(Session *session, Error *error) {
  SCOPED(buffer_free) Buffer out = {0};
  const char *type = session->line.words.count > 1 ? session->line.words.items[1] : NULL;
  for (const Command *command = commands; type && command->name; command++)
    if (strcmp(command->name, type) == 0)
      type = NULL;
  const json_t *analysis = type ? session_analysis(session, type, error) : NULL;
  if (type && !analysis)
    return false;
  if (analysis)
    append_analysis(&out, analysis);
  else
    append_all_usage(&out);
  return print_buffer(&out, error);
}

bool run_list(Session *session, Error *error) {
  if (!session_catalogue(session, error))
    return false;
  json_t *table =
      json_build(error, "{s:[{s:s, s:s}, {s:s, s:s}, {s:s, s:s}], s:O}", "columns", "name", "name",
                 "type", "text", "name", "input", "type", "text", "name", "help", "type", "text",
                 "rows", json_object_get(session->catalogue, "analyses"));
  return table && json_adopt(&session->arena, table, error) &&
         table_print(table, (TableHints){0}, error);
}

bool run_complete(Session *session, Error *error) {
  SCOPED(buffer_free) Buffer out = {0};
  if (!session_catalogue(session, error))
    return false;
  const json_t *analyses = json_object_get(session->catalogue, "analyses");
  if (session->line.words.count == 1) {
    for (const Command *command = commands; command->name; command++)
      if (command->help)
        buffer_printf(&out, "%s\n", command->name);
    JSON_EACH(analysis, analyses) {
      append_member(&out, "", analysis, "name");
      buffer_append_byte(&out, '\n');
    }
    return print_buffer(&out, error);
  }
  const char *type = session->line.words.items[1];
  const json_t *analysis = description_named(analyses, strcmp(type, "cc") ? type : "instrument");
  JSON_EACH(parameter, json_object_get(analysis, "parameters")) {
    append_member(&out, "--", parameter, "name");
    buffer_append(&out,
                  strcmp(json_string_at(parameter, "kind"), "flag") ? TEXT("=\n") : TEXT("\n"));
  }
  command_line_list_names(&out);
  return print_buffer(&out, error);
}
