#include "analysis/input/refusal.h"

#define ANY_KIND (KIND_BIT(KIND_COUNT) - 1)
#define IN_OBJECTS (KIND_BIT(KIND_BITCODE) | KIND_BIT(KIND_OBJECT))

typedef struct {
  const char *endings; // Separated by spaces.
  const char *meaning;
  InputKinds kinds;
  bool is_shared; // Other tools use the ending too, so it proves no damage.
} Promise;

static const Promise promises[] = {
    {".bc", "bitcode", KIND_BIT(KIND_BITCODE), false},
    {".opt.yaml .opt.ld.yaml", "remarks", KIND_BIT(KIND_YAML_REMARKS), false},
    {".opt.bitstream .opt.ld.bitstream", "remarks", KIND_BIT(KIND_BITSTREAM_REMARKS), false},
    {".ll", "textual IR", KIND_BIT(KIND_TEXT_IR), true},
    {".prof", "a profile", KIND_BIT(KIND_PROFILE), true},
    {".o .obj", "an object", IN_OBJECTS, true},
    {".a .lib .rlib", "a library", IN_OBJECTS, true},
    {".tar .tgz .txz .tzst .zip", "an archive", ANY_KIND, true},
};

// Without the ending of a compressor, and without the ".thin.3.yaml" of a ThinLTO backend's
// remarks.
static Text plain_name(Text name) {
  static const char *const compressors[] = {".gz", ".zst", ".xz", ".bz2"};
  for (size_t i = 0; i < COUNT_OF(compressors); i++)
    if (text_ends_with(name, text_of(compressors[i])))
      name.size -= strlen(compressors[i]);
  Text thin = text_from_part(name, TEXT(".thin."));
  bool is_remarks = text_ends_with(name, TEXT(".yaml")) || text_ends_with(name, TEXT(".bitstream"));
  return is_remarks ? text_slice(name, 0, name.size - thin.size) : name;
}

static const Promise *promise_of(const Walk *walk, const Place *place) {
  Text name = plain_name(text_basename(text_of(place->name)));
  for (size_t i = 0; i < COUNT_OF(promises); i++) {
    Text rest = text_of(promises[i].endings);
    for (Text ending;
         (walk->request->wanted & promises[i].kinds) && text_next(&rest, ' ', &ending);)
      if (text_ends_with(name, ending))
        return &promises[i];
  }
  return NULL;
}

// An empty file holds no remarks, which is valid, but it is no module or archive.
static const Promise *broken_promise(const Walk *walk, const Place *place, Content content) {
  if (!content_is_meaningless(content) && content != CONTENT_SYMLINK)
    return NULL;
  const Promise *promise = promise_of(walk, place);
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
