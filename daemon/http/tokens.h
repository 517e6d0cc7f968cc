// The bearer tokens of --token-file. No message from here quotes the file, since any word in it may
// be a secret.
#pragma once

#include "analysis/base/array.h"
#include "daemon/http/server.h"

enum { TOKEN_CAPACITY = 512 };

typedef struct {
  char secret[TOKEN_CAPACITY]; // Padded with NULs, so that a comparison does not betray its length.
  Scope scope;
} Token;

typedef ARRAY(Token) Tokens;

void tokens_free(Tokens *tokens);
// Takes lines of "TOKEN read" or "TOKEN write".
MUST_CHECK bool tokens_parse(Tokens *tokens, Text file, Error *error);
// SCOPE_PUBLIC for an unknown token. The time taken does not depend on what the tokens are.
Scope tokens_scope(const Tokens *tokens, Text offered);
