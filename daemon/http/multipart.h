// Splits multipart/form-data (RFC 7578) into fields in memory and files in the spool.
//
// libmicrohttpd's post processor does not say where a part begins, so it cannot tell an empty part
// from the start of the next one of the same name, and it takes garbage for an empty form.
#pragma once

#include "daemon/http/spool.h"

typedef struct Multipart Multipart;

MUST_CHECK Multipart *multipart_new(Arena *arena, Text content_type, Spool *spool, Error *error);
MUST_CHECK bool multipart_feed(Multipart *multipart, Text bytes, Error *error);
// Lists the fields and files in the spool's body.
MUST_CHECK bool multipart_finish(Multipart *multipart, Error *error);
