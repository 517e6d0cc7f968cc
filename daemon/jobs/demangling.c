#include "daemon/jobs/demangling.h"

#include "analysis/base/file.h"
#include "daemon/exec/task.h"
#include "daemon/jobs/messages.h"
#include "daemon/store/records.h"

bool table_demangle(JobId job, StoreFolder folder, const Options *options, Arena *arena,
                    TableSource *source, Error *error) {
  SCOPED(store_temporary_free) JobId copy = {0};
  if (!store_temporary_name(&copy, error))
    return false;
  SCOPED(json_release)
  json_t *reply =
      task_ask(message_demangle(job, folder, source->section, copy, error), options, error);
  source->section = (Section){reply ? store_read(copy, FOLDER_WORK, error) : -1, 0,
                              (uint64_t)json_integer_at(reply, "size")};
  return file_adopt(arena, source->section.file, error) || records_fail_if_deleted(job, error);
}

bool result_demangle(const JobRecord *job, const Options *options, Arena *arena,
                     TableSource *source, Error *error) {
  if (job->outcome->error)
    return true; // Its only table gives the job's own failure, and names no function.
  return table_demangle(job->id, FOLDER_RESULTS, options, arena, source, error);
}

bool result_demangle_page(const JobRecord *job, const Options *options, Arena *arena,
                          TableSource *source, Shape *shape, Error *error) {
  bool reads_names = false;
  if (!table_query_reads_names(source, shape, &reads_names, error))
    return false;
  if (reads_names || !shape->has_limit)
    return result_demangle(job, options, arena, source, error);
  SCOPED(store_temporary_free) JobId page = {0};
  const char *path =
      store_temporary_name(&page, error) ? store_path(page, FOLDER_WORK, arena, error) : NULL;
  SCOPED(file_close) int file = path ? file_scratch(store_scratch_directory(), error) : -1;
  return file >= 0 && table_cut_page(source, shape, file, error) && file_link(file, path, error) &&
         table_demangle(page, FOLDER_WORK, options, arena, source, error);
}
