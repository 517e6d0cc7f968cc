// Which format a client wants a reply in.
#pragma once

#include "analysis/table/format.h"
#include "daemon/http/request.h"

typedef struct {
  const char *extension;
  const char *media_type;
  const char *content_type;
  int format; // The caller's own number for it.
} Offer;

// The extension decides, else the Accept header, else it is the first offer. `offers` ends with a
// zeroed one, and `choices` lists their extensions for the error.
MUST_CHECK const Offer *negotiate(const Request *request, const Offer *offers, const char *choices,
                                  Error *error);
MUST_CHECK bool negotiate_table_format(const Request *request, TableFormat *format,
                                       const char **content_type, Error *error);
