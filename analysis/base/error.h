// The one error type, and the catalogue of codes that clients see.
#pragma once

#include "analysis/base/common.h"

// X(constant, stable code, HTTP status, title)
#define ERROR_CATALOGUE(X)                                                                         \
  X(INTERNAL, "internal", 500, "Internal error")                                                   \
  X(IO, "io_error", 500, "A file could not be read or written")                                    \
  X(STORE_DAMAGED, "store_damaged", 500, "Stored data is damaged")                                 \
  X(DISK_FULL, "disk_full", 507, "The disk is too full")                                           \
  X(UNAVAILABLE, "unavailable", 503, "The daemon cannot take the request now")                     \
  X(BAD_REQUEST, "bad_request", 400, "The request is malformed")                                   \
  X(BAD_JSON, "bad_json", 400, "The JSON is malformed")                                            \
  X(BAD_MULTIPART, "bad_multipart", 400, "The multipart body is malformed")                        \
  X(BAD_PARAMETER, "bad_parameter", 400, "A parameter has a wrong value")                          \
  X(UNKNOWN_PARAMETER, "unknown_parameter", 400, "No such parameter")                              \
  X(UNKNOWN_TYPE, "unknown_type", 400, "No such analysis")                                         \
  X(UNKNOWN_COLUMN, "unknown_column", 400, "No such column")                                       \
  X(NO_INPUT, "no_input", 400, "The request has no input")                                         \
  X(UNAUTHORIZED, "unauthorized", 401, "The request needs a valid token")                          \
  X(INSUFFICIENT_SCOPE, "insufficient_scope", 403, "The token does not allow this")                \
  X(FOREIGN_SITE, "foreign_site", 403, "The request is from or for another site")                  \
  X(OUTSIDE_ROOTS, "outside_corpus_roots", 403, "The path is not below a corpus root")             \
  X(NOT_FOUND, "not_found", 404, "Not found")                                                      \
  X(PRECONDITION_FAILED, "precondition_failed", 412, "If-Match does not hold")                     \
  X(METHOD_NOT_ALLOWED, "method_not_allowed", 405, "The route does not take this method")          \
  X(NOT_READY, "not_ready", 409, "The job has not ended")                                          \
  X(CANCELLED, "cancelled", 409, "The job was cancelled")                                          \
  X(CORPUS_CHANGED, "corpus_changed", 409, "The corpus has changed")                               \
  X(TOO_LARGE, "too_large", 413, "The request is too large")                                       \
  X(BAD_ENCODING, "unsupported_encoding", 415, "The content encoding is not supported")            \
  X(QUEUE_FULL, "queue_full", 429, "Too many jobs are queued")                                     \
  X(KEY_REUSED, "idempotency_key_reused", 422, "The key belongs to another request")               \
  X(PARTIAL_RESULT, "partial_result", 422, "Some inputs failed")                                   \
  X(NO_USABLE_INPUT, "no_usable_input", 422, "No input suits the analysis")                        \
  X(WRONG_KIND, "wrong_input_kind", 422, "The analysis does not read this kind of file")           \
  X(MISSING_INPUT, "missing_input", 422, "An input is missing or unreadable")                      \
  X(BAD_ARCHIVE, "bad_archive", 422, "The archive is damaged")                                     \
  X(UNPACK_LIMIT, "unpack_limit", 422, "The upload unpacks past a limit")                          \
  X(BAD_BITCODE, "bad_bitcode", 422, "The module is damaged")                                      \
  X(BAD_BITSTREAM, "bad_bitstream", 422, "The bitstream is damaged")                               \
  X(BAD_OBJECT, "bad_object", 422, "The object is damaged")                                        \
  X(BAD_REMARKS, "bad_remarks", 422, "The remarks are damaged")                                    \
  X(BAD_PROFILE, "bad_profile", 422, "The profile is damaged")                                     \
  X(UNSUPPORTED_VERSION, "unsupported_version", 422, "The format's version is not supported")      \
  X(UNKNOWN_TARGET, "unknown_target", 422, "LLVM does not know the module's target")               \
  X(ANALYSIS_FAILED, "analysis_failed", 422, "The analysis could not be done")                     \
  X(OVERFLOW, "overflow", 422, "A sum does not fit in 64 bits")                                    \
  X(MATCH_LIMIT, "match_limit", 422, "A regular expression took too many steps")                   \
  X(CRASHED, "worker_crashed", 422, "The input crashed the worker")                                \
  X(MEMORY_LIMIT, "memory_limit", 422, "The memory limit was reached")                             \
  X(TIME_LIMIT, "time_limit", 422, "The time limit was reached")

typedef enum {
  ERROR_NONE,
#define X(constant, code, status, title) ERROR_##constant,
  ERROR_CATALOGUE(X)
#undef X
      ERROR_CODE_COUNT
} ErrorCode;

typedef struct {
  ErrorCode code;
  char message[1024]; // May hold users' bytes, so it need not be UTF-8.
} Error;

void error_set(Error *error, ErrorCode code, const char *format, ...) PRINTF_LIKE(3);
// Appends errno's text to the message, and picks the code from errno.
void error_set_system(Error *error, const char *format, ...) PRINTF_LIKE(2);
// Puts context in front of the message: "CONTEXT: MESSAGE".
void error_add_context(Error *error, const char *format, ...) PRINTF_LIKE(2);

// These are expressions with the value false, for `return FAIL(...)`.
#define FAIL(error, ...) (error_set(error, __VA_ARGS__), failure())
#define FAIL_SYSTEM(error, ...) (error_set_system(error, __VA_ARGS__), failure())
#define FAIL_WITHIN(error, ...) (error_add_context(error, __VA_ARGS__), failure())
#define FAIL_MEMORY(error) FAIL(error, ERROR_MEMORY_LIMIT, "out of memory")

static inline bool failure(void) {
  return false;
}

// Hands on a sticky error: true if `sticky` holds none.
MUST_CHECK static inline bool error_check(const Error *sticky, Error *error) {
  if (sticky->code == ERROR_NONE)
    return true;
  *error = *sticky;
  return false;
}

const char *error_code_name(ErrorCode code);
const char *error_code_title(ErrorCode code);
unsigned error_code_status(ErrorCode code);
// An unknown name gives ERROR_INTERNAL.
ErrorCode error_code_named(const char *name);
