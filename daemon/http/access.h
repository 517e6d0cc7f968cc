// Who may reach the daemon, and what they may do.
#pragma once

#include "daemon/http/tokens.h"

typedef struct Access {
  bool needs_tokens;
  Tokens tokens; // Only the loop may use or replace them.
  bool allows_anonymous;
  const char *const *public_urls;
  size_t public_url_count;
  const char *tls_certificate; // The PEM text, or NULL for plain HTTP.
  const char *tls_key;
  bool on_loopback;
} Access;

// Whether it is "http[s]://HOST[:PORT]", with at most a slash after that.
bool access_url_is_valid(const char *url);
// Notes where the daemon listens, and fails if that would open it to a network by mistake.
MUST_CHECK bool access_set_address(Access *access, const char *address, Error *error);
// On the loop, before the handler runs and so before any of the body is read.
MUST_CHECK bool access_check(Request *request, Scope needed, Error *error);
