// The figures that /metrics serves. A module adds one with a line at its top, and nothing else:
//
//   METRIC(retries, METRIC_COUNTER, "irstatd_retries_total", "Tasks that were sent again");
//   metric_add(&retries, 1);
//
// A label's values are fixed where the metric is defined, so no request can add a series. List each
// metric in docs/monitoring.md; a test compares them.
#pragma once

#include "analysis/base/buffer.h"

#include <stdatomic.h>

enum { MOST_LABEL_VALUES = 8, HISTOGRAM_BOUNDS = 14 };

typedef enum { METRIC_COUNTER, METRIC_GAUGE, METRIC_HISTOGRAM } MetricType;

typedef struct {
  _Atomic uint64_t counts[HISTOGRAM_BOUNDS + 1]; // Each bucket's own; the last has no bound.
  _Atomic uint64_t microseconds;
} Histogram;

typedef struct Metric {
  MetricType type;
  const char *name;
  const char *help;
  // Optional, in order after the help.
  const char *label;
  const char *label_values[MOST_LABEL_VALUES];
  // Optional, by name. It runs on the loop, and writes samples in place of `values`.
  void (*write)(const struct Metric *metric, Buffer *out);
  int64_t units_per_one; // Optional, by name: 1000 shows values in milliseconds as seconds.

  _Atomic int64_t values[MOST_LABEL_VALUES];
  Histogram histogram;
  struct Metric *next;
} Metric;

// METRIC(variable, type, name, help[, label, {value, ...}][, .write = function])
#define METRIC(variable, metric_type, ...)                                                         \
  static Metric variable;                                                                          \
  __attribute__((constructor)) static void register_##variable(void) {                             \
    metric_register(&(variable));                                                                  \
  }                                                                                                \
  static Metric variable = {.type = (metric_type), .name = __VA_ARGS__}

void metric_register(Metric *metric);

// Any thread may call these four. `which` counts among the label's values.
static inline void metric_add_to(Metric *metric, size_t which, int64_t amount) {
  metric->values[which] += amount;
}

static inline void metric_add(Metric *metric, int64_t amount) {
  metric_add_to(metric, 0, amount);
}

static inline void metric_set(Metric *metric, int64_t value) {
  metric->values[0] = value;
}

void histogram_observe(Histogram *histogram, uint64_t microseconds);

// For a `write` function. `labels` is empty, or like `a="b",c="d"`.
void metric_write_sample(const Metric *metric, const char *labels, int64_t value, Buffer *out);
void metric_write_histogram(const Metric *metric, const char *labels, const Histogram *histogram,
                            Buffer *out);

// Every metric, by name, in Prometheus's text format. On the loop only.
void metrics_write(Buffer *out);
