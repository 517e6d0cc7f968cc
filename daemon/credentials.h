// Reads the files that access control rests on: the tokens, and the certificate with its key.
#pragma once

#include "daemon/http/access.h"
#include "daemon/options.h"

void credentials_free(Access *access);
// Fills `access`, which borrows from the options, and checks it against --listen.
MUST_CHECK bool credentials_load(Access *access, Options *options, Error *error);
MUST_CHECK bool credentials_read_tokens(Tokens *tokens, const char *path, Error *error);
