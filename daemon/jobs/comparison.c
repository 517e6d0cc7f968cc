#include "daemon/jobs/comparison.h"

#include "analysis/base/file.h"
#include "daemon/exec/task.h"
#include "daemon/jobs/messages.h"
#include "daemon/jobs/result.h"
#include "daemon/store/files.h"
#include "daemon/store/records.h"

static void remove_work(JobId *id) {
  store_remove(*id, PLACE_WORK);
}

bool comparison_open(const ComparisonOrder *order, const Options *options, Arena *arena,
                     TableSource *source, bool *has_hashes, Error *error) {
  // Under an id that is no job's, the next start removes the file if the daemon dies now.
  JobId id;
  if (!result_open(&order->head.job, order->head.result, arena, source, error) ||
      !job_id_generate(&id, error))
    return false;
  SCOPED(remove_work) JobId output = id;
  SCOPED(json_release) json_t *message = message_compare(order, output, error);
  SCOPED(json_release)
  json_t *reply = message ? task_run(&(Task){.message = message}, options, error) : NULL;
  if (!reply) {
    (void)(records_fail_if_deleted(order->base.job.id, error) ||
           records_fail_if_deleted(order->head.job.id, error));
    return false;
  }
  *has_hashes = json_is_true(json_object_get(reply, "hashes"));
  source->rows = (uint64_t)json_integer_at(reply, "rows");
  source->section = (Section){-1, 0, (uint64_t)json_integer_at(reply, "size")};
  if (order->demangle)
    return table_demangle(output, PLACE_WORK, options, arena, source, error);
  source->section.file = store_read(output, PLACE_WORK, error);
  return file_adopt(arena, source->section.file, error);
}
