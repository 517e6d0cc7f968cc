#include "analysis/worker/no_input.h"

#include <inttypes.h>

// The kinds of skipped files that are worth a word, by content_name.
static const struct {
  const char *kind;
  const char *remark;
} known[] = {
    {"bitcode", "bitcode, which a type such as properties reads"},
    {"text_ir", "textual IR, which a type such as properties reads"},
    {"yaml_remarks", "YAML remarks, which a type such as loops or remarks reads"},
    {"bitstream_remarks", "bitstream remarks, which a type such as loops or remarks reads"},
    {"object", "an object, which machine_code reads"},
    {"offload", "device code, which a type such as properties reads"},
    {"profile", "a profile, which a type such as bytes_flops reads"},
    {"thinlto_index", "a ThinLTO index, which bitstream_blocks reads"},
    {"clang_bitstream", "a bitstream of Clang's, which bitstream_blocks reads"},
    {"symlink", "a symlink that was not followed (tar -h packs what a link leads to)"},
    {"other", "of no kind that an analysis reads"},
};

static void describe_kind(Buffer *out, const Listing *listing, size_t number) {
  const char *example = NULL;
  size_t count = 0;
  for (size_t i = 0; i < listing->skipped.count; i++) {
    const SkippedFile *file = &listing->skipped.items[i];
    if (strcmp(content_name(file->content), known[number].kind) == 0 &&
        strcmp(file->reason, OTHER_LANGUAGE) != 0 && count++ == 0)
      example = file->module;
  }
  if (count == 1)
    buffer_printf(out, "; %.80s is %s", example, known[number].remark);
  else if (count > 1)
    buffer_printf(out, "; %.80s and %zu more are each %s", example, count - 1,
                  known[number].remark);
}

static void describe_filters(Buffer *out, const ListingRequest *request, const Listing *listing) {
  size_t filtered = 0;
  size_t unsampled = 0;
  for (size_t i = 0; i < listing->skipped.count; i++) {
    filtered += strcmp(listing->skipped.items[i].reason, OTHER_LANGUAGE) == 0;
    unsampled += strcmp(listing->skipped.items[i].reason, NOT_SAMPLED) == 0;
  }
  if (unsampled)
    buffer_printf(out, "; sample=%g takes none of the %zu inputs", request->sample, unsampled);
  else if (filtered)
    buffer_printf(out, "; language_filter=%s matches none of the %zu modules",
                  request->language_filter, filtered);
  if (listing->filtered_projects)
    buffer_printf(out, "; project_filter=%.80s matches no project%s", request->project_filter,
                  listing->skipped.count ? " that has one" : "");
  if (request->max_projects && listing->skipped.count)
    buffer_printf(out, "; max_projects=%" PRIu64 " may leave out those that have one",
                  request->max_projects);
}

bool no_input_explain(const Job *job, const ListingRequest *request, const Listing *listing,
                      Error *cause, Error *error) {
  enum { MOST_ANALYSES = 4 };
  SCOPED(buffer_free) Buffer text = {0};
  for (size_t i = 0; i < smaller(job->count, MOST_ANALYSES); i++) {
    const Analysis *analysis = job->analyses[i].analysis;
    buffer_printf(&text, "%s %s reads %s", i ? "," : ";", analysis->name,
                  analysis_input_name(analysis));
  }
  describe_filters(&text, request, listing);
  if (listing->warnings.count)
    buffer_printf(&text, "; %s", listing->warnings.items[0]);
  for (size_t i = 0; i < COUNT_OF(known); i++)
    describe_kind(&text, listing, i);
  if (!buffer_string(&text, error))
    return false;
  error_set(cause, ERROR_NO_USABLE_INPUT, "no usable input: %zu %s skipped%s",
            listing->skipped.count, listing->skipped.count == 1 ? "file was" : "files were",
            text.data);
  return true;
}
