#include "daemon/process_metrics.h"

#include "daemon/metrics.h"

#include <dirent.h>
#include <sys/resource.h>
#include <time.h>
#include <uv.h>

METRIC(memory, METRIC_GAUGE, "process_resident_memory_bytes", "Memory, without the workers'");
METRIC(processor, METRIC_COUNTER, "process_cpu_seconds_total", "CPU time, without the workers'",
       .units_per_one = CLOCKS_PER_SEC);
METRIC(descriptors, METRIC_GAUGE, "process_open_fds", "Open file descriptors");
METRIC(descriptor_limit, METRIC_GAUGE, "process_max_fds", "The limit on open file descriptors");
METRIC(start_time, METRIC_GAUGE, "process_start_time_seconds", "When it started, since 1970");

__attribute__((constructor)) static void note_start(void) {
  metric_set(&start_time, time(NULL));
}

static bool count_descriptors(Error *error) {
  DIR *listing = opendir("/proc/self/fd");
  if (!listing)
    return FAIL_SYSTEM(error, "cannot count the open files");
  int64_t count = 0;
  for (const struct dirent *entry = NULL; (entry = readdir(listing));)
    count += entry->d_name[0] != '.';
  (void)closedir(listing);
  metric_set(&descriptors, count - 1); // The listing's own is among them.
  return true;
}

bool process_metrics_measure(Error *error) {
  size_t resident = 0;
  struct rlimit limit;
  if (uv_resident_set_memory(&resident) != 0 || getrlimit(RLIMIT_NOFILE, &limit) != 0)
    return FAIL_SYSTEM(error, "cannot measure the process");
  metric_set(&memory, (int64_t)resident);
  metric_set(&descriptor_limit, (int64_t)limit.rlim_cur);
  metric_set(&processor, clock());
  return count_descriptors(error);
}
