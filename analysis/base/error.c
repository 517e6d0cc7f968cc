#include "analysis/base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static const struct {
  const char *name;
  unsigned status;
  const char *title;
} catalogue[ERROR_CODE_COUNT] = {{"none", 200, "No error"},
#define X(constant, code, status, title) {code, status, title},
                                 ERROR_CATALOGUE(X)
#undef X
};

// Formats into a copy, because the arguments may point into the message. Long text is cut.
__attribute__((format(printf, 2, 0))) static void compose(Error *error, const char *format,
                                                          va_list arguments, const char *cause) {
  char message[sizeof error->message] = "";
  int size = vsnprintf(message, sizeof message, format, arguments);
  if (*cause && size >= 0 && (size_t)size < sizeof message)
    (void)snprintf(message + size, sizeof message - (size_t)size, ": %s", cause);
  memcpy(error->message, message, sizeof message);
}

void error_set(Error *error, ErrorCode code, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  compose(error, format, arguments, "");
  va_end(arguments);
  error->code = code;
}

void error_set_system(Error *error, const char *format, ...) {
  int cause = errno;
  char text[128];
  va_list arguments;
  va_start(arguments, format);
  compose(error, format, arguments, strerror_r(cause, text, sizeof text));
  va_end(arguments);
  if (cause == ENOSPC || cause == EDQUOT)
    error->code = ERROR_DISK_FULL;
  else
    error->code = cause == ENOMEM ? ERROR_MEMORY_LIMIT : ERROR_IO;
}

void error_add_context(Error *error, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  compose(error, format, arguments, error->message);
  va_end(arguments);
}

const char *error_code_name(ErrorCode code) {
  return catalogue[code].name;
}

const char *error_code_title(ErrorCode code) {
  return catalogue[code].title;
}

unsigned error_code_status(ErrorCode code) {
  return catalogue[code].status;
}

ErrorCode error_code_named(const char *name) {
  for (int code = ERROR_NONE + 1; code < ERROR_CODE_COUNT; code++)
    if (strcmp(catalogue[code].name, name) == 0)
      return (ErrorCode)code;
  return ERROR_INTERNAL;
}
