#include "daemon/http/site.h"

#include "daemon/http/exchange.h"

#include <arpa/inet.h>
#include <stdio.h>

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

bool site_url_is_valid(const char *url) {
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

static bool is_our_origin(const Access *access, Text origin, const char *host) {
  for (size_t i = 0; i < access->public_url_count; i++)
    if (text_equal_in_any_case(origin, origin_of(access->public_urls[i])))
      return true;
  return host && *host && text_equal_in_any_case(authority_of(origin), text_of(host));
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

bool site_check(const Request *request, const Access *access, Error *error) {
  const char *host = request_header(request, "Host");
  bool knows_its_names = access->on_loopback || access->public_url_count > 0;
  if (host && knows_its_names && !is_our_host(access, host_of(text_of(host))))
    return FAIL(error, ERROR_FOREIGN_SITE,
                "Host '%.200s' is not localhost, an address or the host of a --public-url", host);
  const char *origin = request_header(request, "Origin");
  if (origin && !is_our_origin(access, text_of(origin), host))
    return FAIL(error, ERROR_FOREIGN_SITE,
                "Origin '%.200s' is neither the daemon's own nor a --public-url", origin);
  return !is_embedded_elsewhere(request) ||
         FAIL(error, ERROR_FOREIGN_SITE, "Sec-Fetch-Site says that another site made the request");
}
