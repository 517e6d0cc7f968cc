#include "handlers/negotiation.h"

#include <stdlib.h>

static const Offer table_offers[] = {
    {"json", "application/json", "application/json", FORMAT_JSON},
    {"csv", "text/csv", "text/csv; charset=utf-8", FORMAT_CSV},
    {"ndjson", "application/x-ndjson", "application/x-ndjson", FORMAT_NDJSON},
    {"ndjson", "application/ndjson", "application/x-ndjson", FORMAT_NDJSON},
    {0},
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

static const Offer *most_acceptable(const Offer *offers, Text accept) {
  const Offer *best = &offers[0];
  double best_quality = 0;
  for (Text range, name; text_next(&accept, ',', &range);) {
    if (!text_next(&range, ';', &name) || quality_of(range) <= best_quality)
      continue;
    name = text_trim(name);
    for (const Offer *offer = offers; offer->extension; offer++) {
      if (text_equal_in_any_case(name, text_of(offer->media_type))) {
        best = offer;
        best_quality = quality_of(range);
      }
    }
  }
  return best;
}

static const Offer *with_extension(const Offer *offers, Text extension) {
  for (const Offer *offer = offers; offer->extension; offer++)
    if (text_is(extension, offer->extension))
      return offer;
  return NULL;
}

const Offer *negotiate(const Request *request, const Offer *offers, const char *choices,
                       Error *error) {
  const char *accept = request_header(request, "Accept");
  const Offer *offer = request->extension.size
                           ? with_extension(offers, request->extension)
                           : most_acceptable(offers, text_of(accept ? accept : ""));
  if (!offer)
    error_set(error, ERROR_BAD_PARAMETER, "there is no format '.%.*s'; use %s",
              TEXT_ARGS(request->extension), choices);
  return offer;
}

bool negotiate_table_format(const Request *request, TableFormat *format, const char **content_type,
                            Error *error) {
  const Offer *offer = negotiate(request, table_offers, ".csv, .json or .ndjson", error);
  if (!offer)
    return false;
  *format = (TableFormat)offer->format;
  *content_type = offer->content_type;
  return true;
}
