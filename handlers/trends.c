// GET /v1/trends/{type}
#include "daemon/jobs/catalogue.h"
#include "daemon/jobs/trend.h"
#include "handlers/negotiation.h"
#include "handlers/routes.h"
#include "handlers/support.h"

static const char *const parameters[] = {"label.KEY", SHAPE_PARAMETER_NAMES, NULL};

typedef struct {
  Trend trend;
  TableFormat format;
  const char *content_type;
} TrendRequest;

static void release(void *state) {
  json_release(&((TrendRequest *)state)->trend.labels);
}

static bool send_trend(Request *request, Error *error) {
  TrendRequest *state = request->state;
  TableSource table;
  if (!trend_tabulate(&state->trend, request->application, &request->arena, &table, error))
    return false;
  TableStream *stream =
      table_stream_open(table, &state->trend.shape, state->format, &request->arena, error);
  return stream && reply_header(request, "Vary", "Accept", error) &&
         reply_stream(request, state->content_type, table_stream_fill, stream);
}

static bool take_parameter(Trend *trend, Arena *arena, Pair pair, Error *error) {
  if (text_consume(&pair.name, TEXT("label.")))
    return json_object_get(trend->labels, pair.name.data)
               ? FAIL(error, ERROR_BAD_PARAMETER, "label '%.*s' is given twice",
                      TEXT_ARGS(pair.name))
               : json_put(trend->labels, pair.name.data, json_string(pair.value.data), error);
  return text_is_among(pair.name, parameters)
             ? shape_set(&trend->shape, arena, pair.name, pair.value, error)
             : fail_unknown_parameter(pair.name, parameters, error);
}

bool handle_trend(Request *request, Error *error) {
  TrendRequest *state = state_new(request, sizeof *state, release, error);
  if (!state || !(state->trend.labels = json_build(error, "{}")))
    return false;
  state->trend.type = request_capture(request, "type");
  const json_t *analysis = catalogue_find(state->trend.type, error);
  if (!analysis || !negotiate_table_format(request, &state->format, &state->content_type, error))
    return false;
  if (*json_string_at(analysis, "media_type"))
    return FAIL(error, ERROR_BAD_PARAMETER, "%s gives a file, not a table, so it has no totals",
                state->trend.type.data);
  for (size_t i = 0; i < request->query.count; i++)
    if (!take_parameter(&state->trend, &request->arena, request->query.items[i], error))
      return false;
  return request_offload(request, LANE_QUERY, send_trend);
}
