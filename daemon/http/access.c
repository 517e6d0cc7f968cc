#include "daemon/http/access.h"

#include "daemon/http/exchange.h"
#include "daemon/http/listener.h"
#include "daemon/http/reply.h"
#include "daemon/http/site.h"

#include <strings.h>

#define CHALLENGE "Bearer realm=\"irstatd\""

bool access_set_address(Access *access, const char *address, Error *error) {
  if (!listener_is_loopback(address, &access->on_loopback, error))
    return false;
  return access->on_loopback || access->needs_tokens || access->allows_anonymous ||
         FAIL(error, ERROR_BAD_PARAMETER,
              "%s is beyond loopback: give --token-file, or --allow-anonymous to let in anyone who "
              "can connect",
              address);
}

static Text offered_token(const Request *request) {
  static const char scheme[] = "Bearer ";
  const char *header = request_header(request, "Authorization");
  if (!header || strncasecmp(header, scheme, strlen(scheme)) != 0)
    return TEXT("");
  return text_trim(text_of(header + strlen(scheme)));
}

static bool challenge(Request *request, const char *value, Error *error) {
  return reply_header(request, "WWW-Authenticate", value, error);
}

static bool check_token(Request *request, const Tokens *tokens, Scope needed, Error *error) {
  Text token = offered_token(request);
  if (token.size == 0)
    return challenge(request, CHALLENGE, error) &&
           FAIL(error, ERROR_UNAUTHORIZED, "send the header 'Authorization: Bearer TOKEN'");
  Scope granted = tokens_scope(tokens, token);
  if (granted == SCOPE_PUBLIC)
    return challenge(request, CHALLENGE ", error=\"invalid_token\"", error) &&
           FAIL(error, ERROR_UNAUTHORIZED, "the token is not one of the daemon's");
  return granted >= needed ||
         (challenge(request, CHALLENGE ", error=\"insufficient_scope\", scope=\"write\"", error) &&
          FAIL(error, ERROR_INSUFFICIENT_SCOPE,
               "this needs a write token; that one may only read"));
}

bool access_check(Request *request, Scope needed, Error *error) {
  const Access *access = exchange_of(request)->settings->access;
  return site_check(request, access, error) &&
         (!access->needs_tokens || needed == SCOPE_PUBLIC ||
          check_token(request, &access->tokens, needed, error));
}
