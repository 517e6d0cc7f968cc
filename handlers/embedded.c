#include "handlers/embedded.h"

#include "daemon/http/reply.h"

#include <string.h>

bool embedded_find(const char *name, Text *bytes, Error *error) {
  for (const EmbeddedFile *file = embedded_files; file->name; file++) {
    if (strcmp(file->name, name) == 0) {
      *bytes = (Text){(const char *)file->bytes, file->size};
      return true;
    }
  }
  return FAIL(error, ERROR_NOT_FOUND, "there is no file %.300s", name);
}

bool reply_embedded(Request *request, const char *name, const char *content_type, Error *error) {
  Text bytes;
  return embedded_find(name, &bytes, error) && reply_bytes(request, 200, content_type, bytes);
}
