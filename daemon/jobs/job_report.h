// What an operator sees of a job that has ended: its log line, and its part in the metrics.
#pragma once

#include "daemon/store/record.h"

void job_report(const JobRecord *job);
