// irstat compare TYPE BASE HEAD
#include "client/job.h"

// ---- For a person: X_base, X_head and X_delta become one column, "19 → 304 (+285)"

static void append_value(Buffer *out, const json_t *value, bool has_sign) {
  if (json_is_integer(value))
    buffer_printf(out, has_sign ? "%+" JSON_INTEGER_FORMAT : "%" JSON_INTEGER_FORMAT,
                  json_integer_value(value));
  else if (json_is_real(value))
    buffer_printf(out, has_sign ? "%+.4g" : "%.4g", json_real_value(value));
  else if (json_is_boolean(value))
    buffer_append(out, json_is_true(value) ? TEXT("yes") : TEXT("no"));
  else
    buffer_append(out, text_of(json_is_string(value) ? json_string_value(value) : "none"));
}

typedef struct {
  const char *name, *base, *head, *delta;
} Figure;

static bool merge_cells(json_t *row, Figure figure, bool *has_changed, Error *error) {
  const json_t *base = json_object_get(row, figure.base);
  const json_t *head = json_object_get(row, figure.head);
  const json_t *delta = json_object_get(row, figure.delta);
  SCOPED(buffer_free) Buffer cell = {0};
  if (!json_equal(base, head)) {
    *has_changed = true;
    append_value(&cell, base, false);
    buffer_append(&cell, TEXT(" → "));
  }
  if (cell.size || !json_is_null(head))
    append_value(&cell, head, false);
  if (json_number_value(delta) != 0 && !json_is_null(base) && !json_is_null(head)) {
    buffer_append(&cell, TEXT(" ("));
    append_value(&cell, delta, true);
    buffer_append_byte(&cell, ')');
  }
  const char *text = buffer_string(&cell, error);
  return text && json_put(row, figure.name, json_string(text), error);
}

// `name` is NULL in the result unless the column is an X_base, X_head or X_delta.
static bool figure_of(const json_t *columns, const char *column, Arena *arena, Figure *figure,
                      Error *error) {
  const char *ending = strrchr(column, '_');
  *figure = (Figure){0};
  if (!ending ||
      !text_is_among(text_of(ending), (const char *const[]){"_base", "_head", "_delta", NULL}))
    return true;
  const char *name = arena_string(arena, (Text){column, (size_t)(ending - column)}, error);
  if (!name || !(figure->base = arena_printf(arena, error, "%s_base", name)) ||
      !(figure->head = arena_printf(arena, error, "%s_head", name)) ||
      !(figure->delta = arena_printf(arena, error, "%s_delta", name)))
    return false;
  if (description_named(columns, figure->base) && description_named(columns, figure->head))
    figure->name = name;
  return true;
}

static bool put_changes_first(json_t *table, Error *error) {
  SCOPED(arena_free) Arena arena = {0};
  const json_t *columns = json_object_get(table, "columns");
  SCOPED(json_release) json_t *first = json_array();
  SCOPED(json_release) json_t *last = json_array();
  JSON_EACH(column, columns) {
    const char *name = json_string_at(column, "name");
    Figure figure;
    if (!figure_of(columns, name, &arena, &figure, error) ||
        (!figure.name && !json_push(first, json_incref(column), error)))
      return false;
    if (!figure.name || strcmp(name, figure.base) != 0)
      continue;
    bool has_changed = false;
    JSON_EACH(row, json_object_get(table, "rows")) {
      if (!merge_cells(row, figure, &has_changed, error))
        return false;
    }
    json_t *merged =
        json_pack("{s:s, s:s}", "name", figure.name, "type", json_string_at(column, "type"));
    if (!json_push(has_changed ? first : last, merged, error))
      return false;
  }
  return (json_array_extend(first, last) == 0 || FAIL_MEMORY(error)) &&
         json_put(table, "columns", json_incref(first), error);
}

// ---- The command

// A server's job is compared as it is if it has the table, which needs only a token that may read.
static bool has_result(Session *session, const char *reference, const char *type) {
  Parameter sides[] = {{"base", reference, NULL}, {"head", reference, NULL}, {"limit", "0", NULL}};
  SCOPED(reply_free) Reply reply = {0};
  Error ignored;
  Request request = {.path = arena_printf(&session->arena, &ignored, "/v1/compare/%s", type),
                     .query = &(Parameters){sides, COUNT_OF(sides), COUNT_OF(sides)}};
  return request.path && http_send(&session->connection, request, &reply, &ignored);
}

static bool add_side(Session *session, bool is_head, Parameters *query, Error *error) {
  const char *type = session->line.words.items[1];
  const char *const *path = &session->line.words.items[is_head ? 3 : 2];
  const char *side = is_head ? "head" : "base";
  if (is_reference(session, *path) && session->line.job.count == 0 &&
      has_result(session, *path, type))
    return parameters_add(query, side, *path, error);
  const json_t *job = job_run(session, type, (Inputs){path, 1, false}, is_head, error);
  return (job && job_report(session, job, error) &&
          parameters_add(query, side, json_string_at(job, "id"), error)) ||
         FAIL_WITHIN(error, "%s", side);
}

bool run_compare(Session *session, Error *error) {
  const char *type = session->line.words.items[1];
  SCOPED(array_free) Parameters query = {0};
  TableRequest table = {.analysis = session_analysis(session, type, error),
                        .query = &query,
                        .rearrange = put_changes_first};
  if (!table.analysis || !(table.format = choose_format(session, error)))
    return false;
  if (parameters_find(&session->line.shape, "layout"))
    table.format = "json";
  return (table.path = arena_printf(&session->arena, error, "/v1/compare/%s", type)) &&
         add_side(session, false, &query, error) && add_side(session, true, &query, error) &&
         parameters_add(&query, "partial", "1", error) && fetch_table(session, table, error);
}
