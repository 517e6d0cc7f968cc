#include "handlers/negotiation.h"

#include <stdlib.h>
#include <strings.h>

typedef struct {
  const char *extension;
  const char *media_type;
  const char *content_type;
  TableFormat format;
} Offer;

static const Offer offers[] = {
    {"json", "application/json", "application/json", FORMAT_JSON},
    {"csv", "text/csv", "text/csv; charset=utf-8", FORMAT_CSV},
    {"ndjson", "application/x-ndjson", "application/x-ndjson", FORMAT_NDJSON},
    {"ndjson", "application/ndjson", "application/x-ndjson", FORMAT_NDJSON},
};

// The parameters lie within a header that ends in NUL, so strtod stays inside it.
static double quality_of(Text parameters) {
  for (Text parameter; text_next(&parameters, ';', &parameter);) {
    parameter = text_trim(parameter);
    if (text_consume(&parameter, TEXT("q=")))
      return strtod(parameter.data, NULL);
  }
  return 1;
}

static const Offer *most_acceptable(Text accept) {
  const Offer *best = &offers[0];
  double best_quality = 0;
  for (Text range, name; text_next(&accept, ',', &range);) {
    if (!text_next(&range, ';', &name) || quality_of(range) <= best_quality)
      continue;
    name = text_trim(name);
    for (const Offer *offer = offers; offer < offers + COUNT_OF(offers); offer++) {
      if (name.size == strlen(offer->media_type) &&
          strncasecmp(name.data, offer->media_type, name.size) == 0) {
        best = offer;
        best_quality = quality_of(range);
      }
    }
  }
  return best;
}

static const Offer *with_extension(Text extension) {
  for (const Offer *offer = offers; offer < offers + COUNT_OF(offers); offer++)
    if (text_is(extension, offer->extension))
      return offer;
  return NULL;
}

bool negotiate_table_format(const Request *request, TableFormat *format, const char **content_type,
                            Error *error) {
  const char *accept = request_header(request, "Accept");
  const Offer *offer = request->extension.size ? with_extension(request->extension)
                                               : most_acceptable(text_of(accept ? accept : ""));
  if (!offer)
    return FAIL(error, ERROR_BAD_PARAMETER,
                "there is no format '.%.*s'; use .csv, .json or .ndjson",
                TEXT_ARGS(request->extension));
  *format = offer->format;
  *content_type = offer->content_type;
  return true;
}
