#include "handlers/embedded.h"

#include "daemon/http/reply.h"

#include <string.h>

bool reply_embedded(Request *request, const char *name, const char *content_type, Error *error) {
  for (const EmbeddedFile *file = embedded_files; file->name; file++)
    if (strcmp(file->name, name) == 0)
      return reply_bytes(request, 200, content_type, (Text){(const char *)file->bytes, file->size});
  return FAIL(error, ERROR_NOT_FOUND, "there is no file %.300s", name);
}
