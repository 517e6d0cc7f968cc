// GET /v1/trends/{type}
#include "daemon/jobs/arguments.h"
#include "handlers/results.h"
#include "handlers/routes.h"
#include "handlers/support.h"

static const char *const parameters[] = {"label.KEY", "gaps", SHAPE_PARAMETER_NAMES, NULL};

typedef struct {
  Download download; // For the type, the format and the shape.
  json_t *labels;    // Those that a job must have.
  bool with_gaps;
} Trending;

static void release(void *state) {
  json_release(&((Trending *)state)->labels);
}

static bool send_trend(Request *request, Error *error) {
  Trending *trending = request->state;
  Download *download = &trending->download;
  TableSource page;
  TrendRequest trend = {download->type.data, NULL, download->shape, trending->with_gaps};
  return derive_trend(&download->derivation, trend, trending->labels, &page, error) &&
         download_reply(download, request, &page, error);
}

static bool take_parameter(Trending *trending, Arena *arena, Pair pair, Error *error) {
  if (text_consume(&pair.name, TEXT("label.")))
    return json_object_get(trending->labels, pair.name.data)
               ? FAIL(error, ERROR_BAD_PARAMETER, "label '%.*s' is given twice",
                      TEXT_ARGS(pair.name))
               : json_put(trending->labels, pair.name.data, json_string(pair.value.data), error);
  if (text_is(pair.name, "gaps"))
    return parse_flag("gaps", pair.value, &trending->with_gaps, error);
  return text_is_among(pair.name, parameters)
             ? download_set(&trending->download, arena, pair, error)
             : fail_unknown_parameter(pair.name, parameters, error);
}

bool handle_trend(Request *request, Error *error) {
  Trending *trending = state_new(request, sizeof *trending, release, error);
  if (!trending || !(trending->labels = json_build(error, "{}")) ||
      !download_start(&trending->download, request, request_capture(request, "type"), error))
    return false;
  if (trending->download.format == FORMAT_RAW)
    return FAIL(error, ERROR_BAD_PARAMETER, "%s gives a file, not a table, so it has no totals",
                trending->download.type.data);
  for (size_t i = 0; i < request->query.count; i++)
    if (!take_parameter(trending, &request->arena, request->query.items[i], error))
      return false;
  return download_derive(&trending->download, request, send_trend);
}
