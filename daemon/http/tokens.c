#include "daemon/http/tokens.h"

#include <gnutls/gnutls.h>

void tokens_free(Tokens *tokens) {
  array_free(tokens);
}

// Empty at the end of the line, and at a comment.
static Text next_word(Text *line) {
  *line = text_trim(*line);
  if (text_starts_with(*line, TEXT("#")))
    return TEXT("");
  size_t size = 0;
  while (size < line->size && line->data[size] != ' ' && line->data[size] != '\t')
    size++;
  Text word = text_slice(*line, 0, size);
  *line = text_from(*line, size);
  return word;
}

static bool is_visible_ascii(Text text) {
  for (size_t i = 0; i < text.size; i++)
    if (text.data[i] < '!' || text.data[i] > '~')
      return false;
  return true;
}

static bool parse_line(Tokens *tokens, Text line, Error *error) {
  Text secret = next_word(&line);
  if (secret.size == 0)
    return true;
  if (!is_visible_ascii(secret))
    return FAIL(error, ERROR_BAD_PARAMETER,
                "the token is not printable ASCII; is the file saved as UTF-16?");
  if (secret.size > TOKEN_CAPACITY)
    return FAIL(error, ERROR_BAD_PARAMETER, "the token is longer than %d bytes", TOKEN_CAPACITY);
  Text scope = next_word(&line);
  bool writes = text_equal_in_any_case(scope, TEXT("write"));
  if ((!text_equal_in_any_case(scope, TEXT("read")) && !writes) || next_word(&line).size)
    return FAIL(error, ERROR_BAD_PARAMETER, "expected TOKEN read or TOKEN write");
  if (tokens_scope(tokens, secret) != SCOPE_PUBLIC)
    return FAIL(error, ERROR_BAD_PARAMETER, "the token is on an earlier line too");
  Token token = {.scope = writes ? SCOPE_WRITE : SCOPE_READ};
  memcpy(token.secret, secret.data, secret.size);
  return ARRAY_PUSH(tokens, token, error);
}

bool tokens_parse(Tokens *tokens, Text file, Error *error) {
  Text rest = text_without_bom(file);
  size_t number = 1;
  for (Text line; text_next(&rest, '\n', &line); number++)
    if (!parse_line(tokens, line, error))
      return FAIL_WITHIN(error, "line %zu", number);
  return true;
}

Scope tokens_scope(const Tokens *tokens, Text offered) {
  char padded[TOKEN_CAPACITY] = {0};
  if (offered.size == 0 || offered.size > sizeof padded)
    return SCOPE_PUBLIC;
  memcpy(padded, offered.data, offered.size);
  Scope scope = SCOPE_PUBLIC;
  for (size_t i = 0; i < tokens->count; i++)
    if (gnutls_memcmp(tokens->items[i].secret, padded, sizeof padded) == 0)
      scope = tokens->items[i].scope;
  return scope;
}
