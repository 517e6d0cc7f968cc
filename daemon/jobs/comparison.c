#include "daemon/jobs/comparison.h"

#include "analysis/base/file.h"
#include "daemon/exec/task.h"
#include "daemon/jobs/demangling.h"
#include "daemon/jobs/messages.h"
#include "daemon/jobs/result.h"
#include "daemon/store/files.h"
#include "daemon/store/records.h"

bool comparison_open(const ComparisonOrder *order, const Options *options, Arena *arena,
                     TableSource *source, bool *has_hashes, Error *error) {
  SCOPED(store_temporary_free) JobId output = {0};
  if (!result_open(&order->head.job, order->head.result, arena, source, error) ||
      !store_temporary_name(&output, error))
    return false;
  SCOPED(json_release)
  json_t *reply = task_ask(message_compare(order, output, error), options, error);
  if (!reply) {
    (void)(records_fail_if_deleted(order->base.job.id, error) ||
           records_fail_if_deleted(order->head.job.id, error));
    return false;
  }
  *has_hashes = json_is_true(json_object_get(reply, "hashes"));
  source->rows = (uint64_t)json_integer_at(reply, "rows");
  source->section = (Section){-1, 0, (uint64_t)json_integer_at(reply, "size")};
  if (order->demangle)
    return table_demangle(output, FOLDER_WORK, options, arena, source, error);
  source->section.file = store_read(output, FOLDER_WORK, error);
  return file_adopt(arena, source->section.file, error);
}
