// Which format a client wants a table in.
#pragma once

#include "analysis/table/format.h"
#include "daemon/http/request.h"

// The extension decides, else the Accept header, else it is JSON.
MUST_CHECK bool negotiate_table_format(const Request *request, TableFormat *format,
                                       const char **content_type, Error *error);
