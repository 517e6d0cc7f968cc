#include "tests/fuzz/fuzz.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static FuzzTarget *chosen;
static char directory[] = P_tmpdir "/irstat-fuzz-XXXXXX";
static char scratch_path[sizeof directory + sizeof "/scratch"];

void fuzz_offer(const char *name, FuzzTarget *target) {
  const char *wanted = getenv("FUZZ_TARGET");
  if (wanted && strcmp(wanted, name) == 0)
    chosen = target;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (!chosen) {
    (void)fputs("set FUZZ_TARGET to the name of a file in tests/fuzz/targets\n", stderr);
    _exit(2);
  }
  chosen((Text){(const char *)data, size});
  return 0;
}

void fuzz_abort(const char *condition, const char *file, int line) {
  (void)fprintf(stderr, "%s:%d: does not hold: %s\n", file, line, condition);
  abort();
}

bool fuzz_outcome(bool succeeded, const Error *error) {
  if (succeeded || (error->code > ERROR_INTERNAL && error->message[0]))
    return succeeded;
  (void)fprintf(stderr, "error %d: %s\n", error->code, error->message);
  fuzz_abort("a failure names its cause", __FILE__, __LINE__);
}

bool fuzz_is_parameter(Text text) {
  return text_is_utf8(text) && !text_contains(text, TEXT("\0"));
}

void fuzz_touch(Text text) {
  const volatile char *bytes = text.data;
  for (size_t i = 0; i < text.size; i++)
    (void)bytes[i];
}

char *fuzz_copy(Text bytes, Arena *arena) {
  Error error = {0};
  char *copy = malloc(larger(bytes.size, 1));
  REQUIRE(copy);
  if (bytes.size)
    memcpy(copy, bytes.data, bytes.size);
  REQUIRE(arena_adopt(arena, copy, free, &error));
  return copy;
}

static void touch_location(RemarkLocation location) {
  if (location.present)
    fuzz_touch(location.file);
}

static bool touch_remark(UNUSED void *context, const Remark *remark, UNUSED Error *error) {
  REQUIRE(remark->type < REMARK_TYPE_COUNT);
  fuzz_touch(remark->pass);
  fuzz_touch(remark->name);
  fuzz_touch(remark->function);
  touch_location(remark->location);
  for (size_t i = 0; i < remark->argument_count; i++) {
    fuzz_touch(remark->arguments[i].key);
    fuzz_touch(remark->arguments[i].value);
    touch_location(remark->arguments[i].location);
  }
  return true;
}

static void check_damage(UNUSED void *context, const Error *damage) {
  fuzz_outcome(false, damage);
}

static void touch_warning(UNUSED void *context, const char *warning) {
  fuzz_touch(text_of(warning));
}

const RemarkSink fuzz_remark_sink = {touch_remark, check_damage, touch_warning, NULL, false};

static void remove_directory(void) {
  unlink(scratch_path);
  rmdir(directory);
}

const char *fuzz_scratch_path(void) {
  if (!scratch_path[0]) {
    REQUIRE(mkdtemp(directory) && atexit(remove_directory) == 0);
    (void)snprintf(scratch_path, sizeof scratch_path, "%s/scratch", directory);
  }
  return scratch_path;
}

const char *fuzz_directory(void) {
  fuzz_scratch_path();
  return directory;
}

int fuzz_file(Text bytes, Arena *arena) {
  Error error = {0};
  int file = memfd_create("fuzz", MFD_CLOEXEC);
  REQUIRE(file_adopt(arena, file, &error) && file_write_at(file, 0, bytes, &error));
  return file;
}
