#include "daemon/http/router.h"

#include "daemon/http/access.h"
#include "daemon/http/exchange.h"
#include "daemon/http/reply.h"

enum { MAX_SEGMENTS = 8 };

typedef struct {
  Text segments[MAX_SEGMENTS];
  size_t count;
} Path;

typedef struct {
  Pair captures[MAX_SEGMENTS];
  size_t capture_count;
  Text extension;
} Match;

// Undoes percent-encoding, into the arena. The server keeps libmicrohttpd from doing so, because
// it would let %2F split a segment and %00 end a path.
static bool decode(Arena *arena, Text *text, const char *place, Error *error) {
  char *copy = arena_string(arena, *text, error);
  if (!copy)
    return false;
  Text decoded = {copy, MHD_http_unescape(copy)};
  if (strlen(copy) != decoded.size)
    return FAIL(error, ERROR_BAD_REQUEST, "'%.*s' in the %s holds a NUL", TEXT_ARGS(*text), place);
  if (!text_is_utf8(decoded))
    return FAIL(error, ERROR_BAD_REQUEST, "'%.*s' in the %s is not UTF-8", TEXT_ARGS(*text), place);
  *text = decoded;
  return true;
}

static bool fail_no_route(const Exchange *exchange, Error *error) {
  return FAIL(error, ERROR_NOT_FOUND, "there is no route for %.300s", exchange->path);
}

static bool read_path(Exchange *exchange, Path *path, Error *error) {
  Text rest = text_of(exchange->path);
  if (!text_consume(&rest, TEXT("/")) || text_ends_with(rest, TEXT("/")))
    return fail_no_route(exchange, error);
  for (Text segment; text_next(&rest, '/', &segment);) {
    if (path->count == MAX_SEGMENTS || segment.size == 0)
      return fail_no_route(exchange, error);
    if (!decode(&exchange->request.arena, &segment, "path", error))
      return false;
    path->segments[path->count++] = segment;
  }
  return true;
}

static Text take_extension(Text *segment) {
  const char *dot = memrchr(segment->data, '.', segment->size);
  size_t stem_size = dot ? (size_t)(dot - segment->data) : 0;
  if (stem_size == 0 || stem_size + 1 == segment->size)
    return TEXT("");
  Text extension = text_from(*segment, stem_size + 1);
  segment->size = stem_size;
  return extension;
}

static bool match_path(const Route *route, const Path *path, Match *match) {
  Text pattern = text_from(text_of(route->pattern), 1);
  match->capture_count = 0;
  match->extension = TEXT("");
  for (size_t i = 0; i < path->count; i++) {
    Text segment = path->segments[i];
    Text wanted;
    if (!text_next(&pattern, '/', &wanted))
      return false;
    if (route->takes_extension && i + 1 == path->count)
      match->extension = take_extension(&segment);
    if (text_consume(&wanted, TEXT("{")))
      match->captures[match->capture_count++] = (Pair){{wanted.data, wanted.size - 1}, segment};
    else if (!text_equal(wanted, segment))
      return false;
  }
  return pattern.size == 0;
}

// The method that a route answers beside its own, or NULL.
static const char *second_method(const Route *route) {
  if (strcmp(route->method, "GET") == 0)
    return "HEAD";
  return route->takes_body && strcmp(route->method, "POST") == 0 ? "PUT" : NULL;
}

static bool takes_method(const Route *route, const char *method) {
  const char *second = second_method(route);
  return strcmp(route->method, method) == 0 || (second && strcmp(second, method) == 0);
}

static bool refuse(Exchange *exchange, const Path *path, Error *error) {
  SCOPED(buffer_free) Buffer methods = {0};
  for (size_t i = 0; i < exchange->settings->route_count; i++) {
    const Route *route = &exchange->settings->routes[i];
    Match match;
    if (!match_path(route, path, &match))
      continue;
    buffer_printf(&methods, "%s%s", methods.size ? ", " : "", route->method);
    if (second_method(route))
      buffer_printf(&methods, ", %s", second_method(route));
  }
  const char *allowed = buffer_string(&methods, error);
  if (!allowed)
    return false;
  if (methods.size == 0)
    return fail_no_route(exchange, error);
  return reply_header(&exchange->request, "Allow", allowed, error) &&
         FAIL(error, ERROR_METHOD_NOT_ALLOWED, "%.300s takes %s, not %.20s", exchange->path,
              allowed, exchange->method);
}

static bool keep_match(Exchange *exchange, const Match *match, Error *error) {
  Arena *arena = &exchange->request.arena;
  Pair *captures = ARENA_NEW(arena, Pair, match->capture_count, error);
  if (!captures)
    return false;
  for (size_t i = 0; i < match->capture_count; i++) {
    captures[i] = match->captures[i];
    if (!arena_keep(arena, &captures[i].value, error))
      return false;
  }
  exchange->captures = (Pairs){captures, match->capture_count};
  exchange->request.extension = match->extension;
  return true;
}

typedef struct {
  Pair *items;
  size_t count;
} Gathered;

static enum MHD_Result gather(void *context, UNUSED enum MHD_ValueKind kind, const char *name,
                              const char *value) {
  Gathered *gathered = context;
  if (*name || value) // As in "a=1&&b=2", there may be nothing between two separators.
    gathered->items[gathered->count++] = (Pair){text_of(name), text_of(value ? value : "")};
  return MHD_YES;
}

static bool read_query(Exchange *exchange, Error *error) {
  Arena *arena = &exchange->request.arena;
  int count = MHD_get_connection_values(exchange->connection, MHD_GET_ARGUMENT_KIND, NULL, NULL);
  Gathered query = {ARENA_NEW(arena, Pair, (size_t)count, error), 0};
  if (!query.items)
    return false;
  (void)MHD_get_connection_values(exchange->connection, MHD_GET_ARGUMENT_KIND, gather, &query);
  for (size_t i = 0; i < query.count; i++)
    if (!decode(arena, &query.items[i].name, "query", error) ||
        !decode(arena, &query.items[i].value, "query", error))
      return false;
  exchange->request.query = (Pairs){query.items, query.count};
  return true;
}

bool router_dispatch(Request *request, Error *error) {
  Exchange *exchange = exchange_of(request);
  if (exchange->all->stopping)
    return FAIL(error, ERROR_UNAVAILABLE, "the daemon is stopping");
  Path path = {0};
  Error bad_path = {0};
  if (!read_path(exchange, &path, &bad_path))
    return access_check(request, SCOPE_READ, error) && error_check(&bad_path, error);
  for (size_t i = 0; i < exchange->settings->route_count; i++) {
    const Route *route = &exchange->settings->routes[i];
    Match match;
    if (!takes_method(route, exchange->method) || !match_path(route, &path, &match))
      continue;
    exchange->route = route;
    bool is_known = false;
    return access_check(request, route_scope(route), error) &&
           (route->has_tag || request_check_tag(request, NULL, &is_known, error)) &&
           keep_match(exchange, &match, error) && read_query(exchange, error) &&
           request_continue(request, route->handler);
  }
  return access_check(request, SCOPE_READ, error) && refuse(exchange, &path, error);
}
