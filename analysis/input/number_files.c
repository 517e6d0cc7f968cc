#include "analysis/input/number_files.h"

#include "analysis/input/refusal.h"
#include "analysis/read/site_counts.h"

bool list_number_file(Walk *walk, const Place *place, const Source *source, Error *error) {
  SCOPED(arena_free) Arena scratch = {0};
  SCOPED(site_counts_free) SiteCounts counts = {0};
  Text text;
  Error mistake;
  if (!source_map(source, &scratch, &text, error))
    return false;
  bool is_sound = site_counts_read(text, &counts, &mistake);
  bool is_found = place->role == ROLE_FOUND;
  if (is_found && !text_contains(text_trim(text), TEXT("\n")))
    return refuse_file(walk, place, CONTENT_SITE_COUNTS, error);
  size_t number = 0;
  if (is_sound && !interner_add(&walk->site_totals, KEY_OF(counts.stated), &number, error))
    return false;
  DoubtfulCounts doubtful = {walk->listing->units.count, counts.stated};
  return walk_add_whole(walk, place, KIND_SITE_COUNTS, source, error) &&
         (is_sound || !is_found || ARRAY_PUSH(&walk->doubtful_counts, doubtful, error));
}

static bool has_profile(const Listing *listing) {
  for (size_t i = 0; i < listing->units.count; i++)
    if (listing->units.items[i].kind == KIND_PROFILE)
      return true;
  return false;
}

// A malformed file is taken for a damaged counts file, and so fails, if nothing else could have
// been meant, or if it states as many sites as a sound one.
bool number_files_finish(Walk *walk, Error *error) {
  if (walk->site_totals.keys.count == 0 && !has_profile(walk->listing))
    return true;
  for (size_t i = 0, number = 0; i < walk->doubtful_counts.count; i++) {
    const DoubtfulCounts *doubtful = &walk->doubtful_counts.items[i];
    Unit *unit = &walk->listing->units.items[doubtful->unit];
    if (interner_find(&walk->site_totals, KEY_OF(doubtful->stated), &number))
      continue;
    unit->skip_reason = "it holds numbers, but is no valid counts file";
    if (!walk_warn(walk, error, "skipped %.*s: %s", TEXT_ARGS(text_of(unit->module)),
                   unit->skip_reason))
      return false;
  }
  return true;
}
