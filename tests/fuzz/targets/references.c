// REFs, against a store with no job in it.
#include "daemon/jobs/reference.h"
#include "daemon/store/database.h"
#include "tests/fuzz/fuzz.h"

#include <stdlib.h>

static void run(Text reference) {
  if (!fuzz_is_parameter(reference))
    return;
  static bool is_open;
  Error error = {0};
  if (!is_open)
    REQUIRE(database_open(fuzz_scratch_path(), true, &error) && atexit(database_close) == 0);
  is_open = true;
  SCOPED(record_free) JobRecord record = {0};
  REQUIRE(!reference_resolve(reference, &record, &error));
  REQUIRE(error.code == ERROR_NOT_FOUND || error.code == ERROR_BAD_PARAMETER);
}

FUZZ_TARGET("references", run)
