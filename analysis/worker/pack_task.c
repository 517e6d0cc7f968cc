// The pack task: makes a parcel of one shard, for a runner that cannot read the daemon's own files.
#include "analysis/base/file.h"
#include "analysis/worker/fields.h"
#include "analysis/worker/job.h"
#include "analysis/worker/parcel.h"
#include "analysis/worker/tasks.h"
#include "analysis/worker/unit_rows.h"

#include <fcntl.h>

typedef struct {
  const char *parameters; // The file of the arguments that were uploaded.
  ParcelWriter parcel;
  ARRAY(Unit) units;
} Packer;

static void packer_free(Packer *packer) {
  parcel_writer_free(&packer->parcel);
  array_free(&packer->units);
}

static bool pack_argument(void *context, Extent *extent, UNUSED Arena *arena, Error *error) {
  Packer *packer = context;
  return strcmp(extent->path, packer->parameters) != 0 ||
         parcel_carry(&packer->parcel, extent, error);
}

static bool pack_extent(Packer *packer, Extent *extent, Error *error) {
  return !extent || extent->stamp || parcel_carry(&packer->parcel, extent, error);
}

static bool pack_unit(Packer *packer, Unit *unit, Error *error) {
  return unit->failure ||
         (pack_extent(packer, &unit->stream, error) && pack_extent(packer, unit->companion, error));
}

static bool pack_units(Packer *packer, Section plan, Arena *arena, Error *error) {
  SCOPED(row_reader_free) RowReader reader = {0};
  row_reader_start(&reader, plan);
  for (Unit *unit = NULL; unit_read(&reader, arena, &unit, error);) {
    if (!unit)
      return true;
    if (!pack_unit(packer, unit, error) || !ARRAY_PUSH(&packer->units, *unit, error))
      return false;
  }
  return false;
}

json_t *pack_task(const json_t *task, Arena *arena, Error *error) {
  SCOPED(file_close) int output = field_open_output(task, O_TRUNC, arena, error);
  SCOPED(packer_free) Packer packer = {.parcel.file = output};
  Section plan;
  uint64_t size = 0;
  if (output < 0 || !field_open_section(task, "plan", arena, &plan, error) ||
      !field_string(task, "parameters", arena, &packer.parameters, error) ||
      !pack_units(&packer, plan, arena, error) ||
      !job_move_extents(task, pack_argument, &packer, error) ||
      !parcel_seal(&packer.parcel, packer.units.items, packer.units.count, &size, error))
    return NULL;
  return json_build(error, "{s:I, s:O}", "size", (json_int_t)size, "job",
                    json_object_get(task, "job"));
}
