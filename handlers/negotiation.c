#include "handlers/negotiation.h"

#include "daemon/http/header_value.h"

static const Offer table_offers[] = {
    {"json", "application/json", "application/json", FORMAT_JSON},
    {"csv", "text/csv", "text/csv; charset=utf-8", FORMAT_CSV},
    {"ndjson", "application/x-ndjson", "application/x-ndjson", FORMAT_NDJSON},
    {"ndjson", "application/ndjson", "application/x-ndjson", FORMAT_NDJSON},
    {"parquet", "application/vnd.apache.parquet", "application/vnd.apache.parquet", FORMAT_PARQUET},
    {0},
};

static bool is_better(HeaderQuality one, HeaderQuality other) {
  if (one.quality != other.quality)
    return one.quality > other.quality;
  return one.exactness != other.exactness ? one.exactness > other.exactness
                                          : one.position < other.position;
}

static const Offer *most_acceptable(const Offer *offers, const char *accept) {
  const Offer *best = offers;
  for (const Offer *offer = offers; offer->extension; offer++) {
    HeaderQuality given = header_quality(accept, offer->media_type);
    if (given.quality > 0 && is_better(given, header_quality(accept, best->media_type)))
      best = offer;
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
  const Offer *offer = request->extension.size ? with_extension(offers, request->extension)
                                               : most_acceptable(offers, accept);
  if (!offer)
    error_set(error, ERROR_BAD_PARAMETER, "there is no format '.%.*s'; use %s",
              TEXT_ARGS(request->extension), choices);
  return offer;
}

bool negotiate_table_format(const Request *request, TableFormat *format, const char **content_type,
                            Error *error) {
  const Offer *offer = negotiate(request, table_offers, ".csv, .json, .ndjson or .parquet", error);
  if (!offer)
    return false;
  *format = (TableFormat)offer->format;
  *content_type = offer->content_type;
  return true;
}
