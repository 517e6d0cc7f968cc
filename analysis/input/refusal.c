#include "analysis/input/refusal.h"

#include "analysis/read/promise.h"

// An empty file holds no remarks, which is valid, but it is no module or archive.
static const Promise *broken_promise(const Walk *walk, const Place *place, Content content) {
  if (!content_is_meaningless(content) && content != CONTENT_SYMLINK)
    return NULL;
  const Promise *promise = promise_of(text_of(place->name), walk->request->wanted);
  bool is_remarks = promise && (promise->kinds & ~READS_REMARKS) == 0;
  return content == CONTENT_EMPTY && is_remarks ? NULL : promise;
}

bool breaks_promise(const Walk *walk, const Place *place, Content content) {
  const Promise *promise = broken_promise(walk, place, content);
  return promise && !promise->is_shared && content != CONTENT_SYMLINK;
}

static bool hides_code(const Walk *walk, Content content) {
  return content == CONTENT_FOREIGN_ARCHIVE ||
         (content == CONTENT_WASM && walk_wants(walk, KIND_OBJECT)) ||
         ((content == CONTENT_THIN_ARCHIVE || content == CONTENT_FATBIN) &&
          (walk->request->wanted & IN_OBJECTS));
}

bool refuse_file(Walk *walk, const Place *place, Content content, Error *error) {
  bool should_be_read =
      place->role == ROLE_ONLY || (place->role == ROLE_LISTED && walk_wants(walk, KIND_BITCODE) &&
                                   content_kind(content) == KIND_COUNT);
  const char *advice = content_advice(content);
  if (should_be_read) {
    error_set(error, ERROR_WRONG_KIND, "%s", advice);
    return walk_fail(walk, place, error);
  }
  const Promise *promise = broken_promise(walk, place, content);
  if (promise && breaks_promise(walk, place, content)) {
    error_set(error, ERROR_WRONG_KIND, "its name promises %s, but %s", promise->meaning, advice);
    return walk_fail(walk, place, error);
  }
  return promise || place->role == ROLE_LOOSE || hides_code(walk, content)
             ? walk_skip_and_warn(walk, place, content, advice, error)
             : walk_skip(walk, place, content, NULL, error);
}
