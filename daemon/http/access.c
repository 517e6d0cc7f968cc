#include "daemon/http/access.h"

#include "daemon/http/exchange.h"
#include "daemon/http/listener.h"
#include "daemon/http/reply.h"

#include <arpa/inet.h>
#include <stdio.h>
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

// Without what a browser leaves out of Origin: a last slash, and the scheme's own port.
static Text origin_of(const char *url) {
  Text origin = text_of(url);
  origin.size -= text_ends_with(origin, TEXT("/"));
  Text usual_port = text_starts_with(origin, TEXT("https:")) ? TEXT(":443") : TEXT(":80");
  origin.size -= text_ends_with(origin, usual_port) ? usual_port.size : 0;
  return origin;
}

// "HOST[:PORT]", or empty for an origin such as "null".
static Text authority_of(Text origin) {
  bool is_web = text_consume(&origin, TEXT("http://")) || text_consume(&origin, TEXT("https://"));
  return is_web ? origin : TEXT("");
}

static Text host_of(Text authority) {
  char end = text_consume(&authority, TEXT("[")) ? ']' : ':';
  Text host;
  return text_next(&authority, end, &host) ? host : TEXT("");
}

bool access_url_is_valid(const char *url) {
  Text authority = authority_of(origin_of(url));
  return host_of(authority).size > 0 && strcspn(authority.data, "/?#@* ") >= authority.size;
}

static bool is_address(Text host) {
  char name[INET6_ADDRSTRLEN];
  struct in6_addr address;
  return snprintf(name, sizeof name, "%.*s", TEXT_ARGS(host)) < (int)sizeof name &&
         (inet_pton(AF_INET, name, &address) == 1 || inet_pton(AF_INET6, name, &address) == 1);
}

// A site can point a name of its own at this machine (DNS rebinding), but not an address or
// "localhost". The port is free, so that tunnels work.
static bool is_our_host(const Access *access, Text host) {
  for (size_t i = 0; i < access->public_url_count; i++)
    if (text_equal_in_any_case(host, host_of(authority_of(origin_of(access->public_urls[i])))))
      return true;
  return text_equal_in_any_case(host, TEXT("localhost")) || is_address(host);
}

static bool is_our_origin(const Access *access, Text origin, Text host) {
  for (size_t i = 0; i < access->public_url_count; i++)
    if (text_equal_in_any_case(origin, origin_of(access->public_urls[i])))
      return true;
  return host.size && text_equal_in_any_case(authority_of(origin), host);
}

static bool header_is(const Request *request, const char *name, const char *wanted) {
  const char *value = request_header(request, name);
  return value && strcmp(value, wanted) == 0;
}

// Images, scripts and frames send no Origin. A link may be followed from anywhere, since the site
// that holds it cannot see where it leads.
static bool is_embedded_elsewhere(const Request *request) {
  bool follows_link = strcmp(exchange_of(request)->method, "GET") == 0 &&
                      header_is(request, "Sec-Fetch-Dest", "document");
  return !follows_link && (header_is(request, "Sec-Fetch-Site", "cross-site") ||
                           header_is(request, "Sec-Fetch-Site", "same-site"));
}

// Keeps other web sites from using a browser to reach the daemon.
static bool check_site(const Request *request, const Access *access, Error *error) {
  Text host = exchange_of(request)->authority;
  bool knows_its_names = access->on_loopback || access->public_url_count > 0;
  if (host.size && knows_its_names && !is_our_host(access, host_of(host)))
    return FAIL(error, ERROR_FOREIGN_SITE,
                "Host '%.*s' is not localhost, an address or the host of a --public-url",
                TEXT_ARGS(host));
  const char *origin = request_header(request, "Origin");
  if (origin && !is_our_origin(access, text_of(origin), host))
    return FAIL(error, ERROR_FOREIGN_SITE,
                "Origin '%.200s' is neither the daemon's own nor a --public-url", origin);
  return !is_embedded_elsewhere(request) ||
         FAIL(error, ERROR_FOREIGN_SITE, "Sec-Fetch-Site says that another site made the request");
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
  return check_site(request, access, error) &&
         (!access->needs_tokens || needed == SCOPE_PUBLIC ||
          check_token(request, &access->tokens, needed, error));
}
