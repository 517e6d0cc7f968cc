// A GPU kernel's occupancy has fallen, or it has begun to spill registers.
#include "analysis/gate/check.h"
#include "analysis/gate/needs.h"

#include <inttypes.h>

#define ADVICE                                                                                     \
  "compile with -Rpass-analysis=kernel-resource-usage and -fsave-optimization-record, and not "    \
  "through ccache"

typedef struct {
  Check *check;
  TablePair pair;
  Interner keys;                  // A kernel, as both builds know it, and its architecture.
  ARRAY(const Value *) base_rows; // For each of the keys; NULL once it has been compared.
  Buffer key;
} Kernels;

static void kernels_free(Kernels *kernels) {
  table_pair_free(&kernels->pair);
  interner_free(&kernels->keys);
  array_free(&kernels->base_rows);
  buffer_free(&kernels->key);
}

static Text key_of(Kernels *kernels, Side side, size_t index) {
  const Table *table = &kernels->pair.tables[side];
  kernels->key.size = 0;
  key_append_number(&kernels->key, pairs_shared_number(&kernels->pair.identities.pairs, side,
                                                       kernels->pair.subjects[side].items[index]));
  buffer_append(&kernels->key, table_text(table, table->rows.items[index], "architecture"));
  return buffer_text(&kernels->key);
}

static int64_t spills_of(const Table *table, const Value *row) {
  return table_integer(table, row, "sgpr_spills") + table_integer(table, row, "vgpr_spills");
}

static void compare(Kernels *kernels, Location location, const Value *base_row,
                    const Value *head_row) {
  const Table *base = &kernels->pair.tables[SIDE_BASE];
  const Table *head = &kernels->pair.tables[SIDE_HEAD];
  Check *check = kernels->check;
  Text gpu = table_text(head, head_row, "architecture");
  gpu = gpu.size ? gpu : TEXT("the GPU");
  Value before = table_cell(base, base_row, "occupancy");
  Value after = table_cell(head, head_row, "occupancy");
  check->outcome = RULE_JUDGED;
  if (before.is_null || after.is_null)
    verdict_warning(check->verdict, "the occupancy of %s is unknown, so it was not compared",
                    verdict_readable(check->verdict, location.symbol).data);
  else if (after.integer != before.integer)
    verdict_find(check->verdict,
                 (Finding){check->rule, location, (double)imaxabs(before.integer - after.integer),
                           .kind = after.integer < before.integer ? FINDING_SURE : FINDING_GAIN},
                 "occupancy on %.*s %s from %" PRId64 " to %" PRId64 " waves, with %" PRId64
                 " VGPRs where there were %" PRId64,
                 TEXT_ARGS(gpu), after.integer < before.integer ? "fell" : "rose", before.integer,
                 after.integer, table_integer(head, head_row, "vgprs"),
                 table_integer(base, base_row, "vgprs"));
  int64_t spills = spills_of(head, head_row);
  if (spills > spills_of(base, base_row))
    verdict_find(check->verdict, (Finding){check->rule, location, .weight = (double)spills},
                 "spilled registers on %.*s grew from %" PRId64 " to %" PRId64, TEXT_ARGS(gpu),
                 spills_of(base, base_row), spills);
}

static bool judge(Kernels *kernels, Error *error) {
  const Table *base = &kernels->pair.tables[SIDE_BASE];
  const Table *head = &kernels->pair.tables[SIDE_HEAD];
  for (size_t i = 0, number = 0; i < base->rows.count; i++)
    if (!interner_add(&kernels->keys, key_of(kernels, SIDE_BASE, i), &number, error) ||
        (number == kernels->base_rows.count &&
         !ARRAY_PUSH(&kernels->base_rows, base->rows.items[i], error)))
      return false;
  size_t unpaired = 0;
  for (size_t i = 0, number = 0; i < head->rows.count; i++) {
    const Value *row = head->rows.items[i];
    Identity kernel = table_identity(head, row);
    Location location = {kernel.function, kernel.file, table_line(head, row),
                         kernel.file.size ? kernel.file : kernel.module, kernel.module};
    if (!scope_covers(kernels->check, SIDE_HEAD, location))
      continue;
    if (!interner_find(&kernels->keys, key_of(kernels, SIDE_HEAD, i), &number) ||
        !kernels->base_rows.items[number]) {
      unpaired++;
      continue;
    }
    compare(kernels, location, kernels->base_rows.items[number], row);
    kernels->base_rows.items[number] = NULL;
  }
  if (unpaired)
    verdict_warning(kernels->check->verdict,
                    "%zu of the head's %zu GPU kernels have no partner in the base, and were not "
                    "compared",
                    unpaired, head->rows.count);
  return buffer_check(&kernels->key, error);
}

// Device code is named for its architecture.
static void warn_of_unseen_kernels(Check *check) {
  const Build *head = &check->witnesses->code.of[SIDE_HEAD];
  for (size_t i = 0; i < head->modules.count; i++)
    if (text_starts_with(text_basename(head->modules.items[i].name), TEXT("gfx")) &&
        !text_contains(text_basename(head->modules.items[i].name), TEXT("."))) {
      verdict_warning(check->verdict,
                      "GPU kernels, such as those in %.*s, were not judged, since neither build "
                      "has remarks on them; " ADVICE,
                      TEXT_ARGS(head->modules.items[i].name));
      return;
    }
}

bool check_gpu_resources(Check *check, Error *error) {
  SCOPED(kernels_free) Kernels kernels = {.check = check};
  Error *failure = &check->verdict->failure;
  for (Side side = 0; side < SIDE_COUNT; side++)
    if (!table_load(check->sides[side], GPU_TABLE_TYPE, &kernels.pair.tables[side], failure))
      return error_check(failure, error);
  if (kernels.pair.tables[SIDE_HEAD].rows.count > 0) {
    if (!tables_pair(&kernels.pair, error) || !judge(&kernels, error))
      return false;
    scope_report(check, "kernel");
  } else if (check->rule->label || kernels.pair.tables[SIDE_BASE].rows.count > 0) {
    verdict_problem(check->verdict, check->rule, "the head has no remarks on GPU kernels; " ADVICE);
  } else {
    check->outcome = RULE_LEFT_OUT;
    warn_of_unseen_kernels(check);
  }
  return true;
}
