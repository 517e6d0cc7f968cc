#include "analysis/worker/listing_request.h"

#include "analysis/worker/fields.h"
#include "analysis/worker/step.h"

static bool read_uploads(const json_t *list, Arena *arena, ListingRequest *request, Error *error) {
  request->upload_count = json_array_size(list);
  UploadedFile *uploads = ARENA_NEW(arena, UploadedFile, request->upload_count, error);
  if (!uploads)
    return false;
  request->uploads = uploads;
  for (size_t i = 0; i < request->upload_count; i++) {
    const json_t *item = json_array_get(list, i);
    if (!field_string(item, "name", arena, &uploads[i].name, error) ||
        !field_extent(item, arena, &uploads[i].extent, error))
      return false;
  }
  return true;
}

static bool read_source(const json_t *source, Arena *arena, ListingRequest *request, Error *error) {
  if (field_given(source, "uploads"))
    return read_uploads(json_object_get(source, "uploads"), arena, request, error);
  return field_string(source, "corpus_dir", arena, &request->corpus_dir, error) &&
         (!field_given(source, "unchanged_since") ||
          field_number(source, "unchanged_since", &request->unchanged_since, error));
}

static bool read_filters(const json_t *job, Arena *arena, ListingRequest *request, Error *error) {
  request->sample = json_number_value(json_object_get(job, "sample"));
  return (!field_given(job, "seed") || field_number(job, "seed", &request->seed, error)) &&
         (!field_given(job, "content_column") ||
          field_string(job, "content_column", arena, &request->content_column, error)) &&
         (!field_given(job, "project_filter") ||
          field_string(job, "project_filter", arena, &request->project_filter, error)) &&
         (!field_given(job, "language_filter") ||
          field_string(job, "language_filter", arena, &request->language_filter, error)) &&
         (!field_given(job, "max_projects") ||
          field_number(job, "max_projects", &request->max_projects, error));
}

bool listing_request_read(const json_t *task, Arena *arena, ListingRequest *request, Error *error) {
  const json_t *job = json_object_get(task, "job");
  const json_t *limits = json_object_get(task, "limits");
  request->for_runners = json_is_true(json_object_get(task, "for_runners"));
  request->on_progress = step_restart_as;
  return read_source(json_object_get(job, "source"), arena, request, error) &&
         read_filters(job, arena, request, error) &&
         field_strings(task, "corpus_roots", arena, &request->corpus_roots,
                       &request->corpus_root_count, error) &&
         field_string(task, "spool", arena, &request->spool_path, error) &&
         field_number(limits, "unpacked_bytes", &request->max_unpacked_bytes, error) &&
         field_number(limits, "free_disk", &request->min_free_disk, error) &&
         field_number(limits, "members", &request->max_members, error) &&
         field_number(limits, "nesting", &request->max_nesting, error);
}
