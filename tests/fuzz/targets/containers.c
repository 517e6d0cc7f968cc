// An upload's listing: kinds, wrappers, objects, archives and the corpus descriptions in them.
// Every unit that is listed must load.
#include "analysis/input/loading.h"
#include "analysis/read/kind.h"
#include "analysis/read/remark.h"
#include "tests/fuzz/fuzz.h"

#include <fcntl.h>
#include <unistd.h>

static void check_unit(const Unit *unit) {
  SCOPED(arena_free) Arena arena = {0};
  Error error = {0};
  Input input;
  if (!fuzz_outcome(!unit->failure, unit->failure))
    return;
  REQUIRE(unit_load(unit, &arena, &input, &error));
  REQUIRE(input.kind < KIND_COUNT && input.begin <= input.end && input.end <= input.stream.size);
  // Only here do remarks get their strings from an object.
  if (input.kind == KIND_BITSTREAM_REMARKS)
    fuzz_outcome(remark_bitstream_read(&input, &fuzz_remark_sink, &error), &error);
}

static void ignore_progress(UNUSED const char *name) {}

static void run(Text bytes) {
  // The listing reads files into roomy buffers, where a read past the end would not show.
  (void)content_of(text_slice(bytes, 0, CONTENT_HEAD_SIZE));

  SCOPED(arena_free) Arena arena = {0};
  Error error = {0};
  UploadedFile upload = {"upload", {.path = fuzz_scratch_path(), .size = bytes.size}};
  SCOPED(file_close) int file = open(upload.extent.path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
  REQUIRE(file >= 0 && file_write_at(file, 0, bytes, &error));
  // A unit's path may not be a link, so the spool needs a real name too.
  const char *spool = arena_printf(&arena, &error, "%s/spool", fuzz_directory());
  REQUIRE(spool);
  ListingRequest request = {.uploads = &upload,
                            .upload_count = 1,
                            .wanted = KIND_BIT(KIND_COUNT) - 1,
                            .language_filter = bytes.size % 2 ? "c" : NULL,
                            .spool_path = spool,
                            .max_unpacked_bytes = MIB,
                            .max_members = 100,
                            .max_nesting = 3,
                            .on_progress = ignore_progress};
  SCOPED(listing_free) Listing listing = {0};
  if (fuzz_outcome(listing_make(&request, &listing, &error), &error))
    for (size_t i = 0; i < listing.units.count; i++)
      check_unit(&listing.units.items[i]);
  unlink(spool);
  unlink(upload.extent.path);
}

FUZZ_TARGET("containers", run)
