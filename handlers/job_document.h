// A job as the API shows it.
#pragma once

#include "daemon/jobs/scheduler.h"

// NULL when out of memory.
json_t *job_document(const JobStatus *status);
