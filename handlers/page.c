// GET / and GET /page/…: the web page, from the files in handlers/page.
#include "handlers/embedded.h"
#include "handlers/routes.h"
#include "handlers/support.h"

#include <inttypes.h>
#include <xxhash.h>

// Trusted Types makes the browser refuse innerHTML and its kin, so no upload can become markup.
static const char policy[] =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'";

static const char *content_type_of(Text name) {
  static const struct {
    const char *ending;
    const char *type;
  } types[] = {{".html", "text/html; charset=utf-8"},
               {".css", "text/css; charset=utf-8"},
               {".js", "text/javascript; charset=utf-8"},
               {".svg", "image/svg+xml"}};
  for (size_t i = 0; i < COUNT_OF(types); i++)
    if (text_ends_with(name, text_of(types[i].ending)))
      return types[i].type;
  return "application/octet-stream";
}

// The browser asks again at each load, so that it never mixes the files of two releases.
static bool send_file(Request *request, const char *folder, Text name, Error *error) {
  const char *path = arena_printf(&request->arena, error, "handlers/page/%s%s", folder, name.data);
  Text bytes;
  if (!path || !embedded_find(path, &bytes, error))
    return false;
  uint64_t hash = XXH3_64bits(bytes.data, bytes.size);
  const char *tag = arena_printf(&request->arena, error, "\"%016" PRIx64 "\"", hash);
  bool is_known = false;
  if (!tag || !request_check_tag(request, tag, &is_known, error) ||
      !reply_header(request, "ETag", tag, error) ||
      !reply_header(request, "Cache-Control", "no-cache", error) ||
      !reply_header(request, "Content-Security-Policy", policy, error))
    return false;
  // A 304 gives the length of the bytes, and does not send them.
  return reply_bytes(request, is_known ? 304 : 200, content_type_of(name), bytes);
}

bool handle_page(Request *request, Error *error) {
  return send_file(request, "", TEXT("index.html"), error);
}

bool handle_page_file(Request *request, Error *error) {
  return send_file(request, "", request_capture(request, "file"), error);
}

bool handle_page_folder_file(Request *request, Error *error) {
  const char *folder =
      arena_printf(&request->arena, error, "%s/", request_capture(request, "folder").data);
  return folder && send_file(request, folder, request_capture(request, "file"), error);
}
