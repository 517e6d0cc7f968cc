#include "daemon/metrics.h"

#include <inttypes.h>
#include <stdio.h>

// In microseconds. One ladder serves a status request and a job of an hour.
static const uint64_t bounds[HISTOGRAM_BOUNDS] = {
    1000,    5000,    10000,    25000,    50000,     100000,    250000,
    1000000, 2500000, 10000000, 30000000, 120000000, 600000000, 3600000000};

static Metric *first_metric;

void metric_register(Metric *metric) {
  Metric **place = &first_metric;
  while (*place && strcmp((*place)->name, metric->name) < 0)
    place = &(*place)->next;
  metric->next = *place;
  *place = metric;
}

void histogram_observe(Histogram *histogram, uint64_t microseconds) {
  size_t bucket = 0;
  while (bucket < HISTOGRAM_BOUNDS && microseconds > bounds[bucket])
    bucket++;
  histogram->counts[bucket]++;
  histogram->microseconds += microseconds;
}

static void write_series(const Metric *metric, const char *suffix, const char *labels,
                         Buffer *out) {
  buffer_printf(out, "%s%s%s%s%s ", metric->name, suffix, *labels ? "{" : "", labels,
                *labels ? "}" : "");
}

void metric_write_sample(const Metric *metric, const char *labels, int64_t value, Buffer *out) {
  write_series(metric, "", labels, out);
  if (metric->units_per_one)
    buffer_printf(out, "%.6f\n", (double)value / (double)metric->units_per_one);
  else
    buffer_printf(out, "%" PRId64 "\n", value);
}

void metric_write_histogram(const Metric *metric, const char *labels, const Histogram *histogram,
                            Buffer *out) {
  uint64_t total = 0;
  for (size_t i = 0; i <= HISTOGRAM_BOUNDS; i++) {
    total += histogram->counts[i];
    buffer_printf(out, "%s_bucket{%s%s", metric->name, labels, *labels ? "," : "");
    if (i < HISTOGRAM_BOUNDS)
      buffer_printf(out, "le=\"%g\"} %" PRIu64 "\n", (double)bounds[i] / 1e6, total);
    else
      buffer_printf(out, "le=\"+Inf\"} %" PRIu64 "\n", total);
  }
  write_series(metric, "_sum", labels, out);
  buffer_printf(out, "%.6f\n", (double)histogram->microseconds / 1e6);
  write_series(metric, "_count", labels, out);
  buffer_printf(out, "%" PRIu64 "\n", total);
}

static void write_labelled(const Metric *metric, Buffer *out) {
  for (size_t i = 0; i < MOST_LABEL_VALUES && metric->label_values[i]; i++) {
    char labels[128];
    (void)snprintf(labels, sizeof labels, "%s=\"%s\"", metric->label, metric->label_values[i]);
    metric_write_sample(metric, labels, metric->values[i], out);
  }
}

void metrics_write(Buffer *out) {
  static const char *const types[] = {
      [METRIC_COUNTER] = "counter", [METRIC_GAUGE] = "gauge", [METRIC_HISTOGRAM] = "histogram"};
  for (const Metric *metric = first_metric; metric; metric = metric->next) {
    buffer_printf(out, "# HELP %s %s\n# TYPE %s %s\n", metric->name, metric->help, metric->name,
                  types[metric->type]);
    if (metric->write)
      metric->write(metric, out);
    else if (metric->type == METRIC_HISTOGRAM)
      metric_write_histogram(metric, "", &metric->histogram, out);
    else if (metric->label)
      write_labelled(metric, out);
    else
      metric_write_sample(metric, "", metric->values[0], out);
  }
}
