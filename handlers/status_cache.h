// The status replies of ended jobs, kept until the store is next written. On the event loop only.
#pragma once

#include "daemon/store/record.h"

// The job's reply, or an empty text. It is valid until the next call to status_cache_keep.
// `epoch` is what records_epoch gave before the job was looked for.
Text status_cache_find(JobId id, uint64_t epoch);
// A reply that is too long is not kept.
void status_cache_keep(JobId id, uint64_t epoch, Text reply);
