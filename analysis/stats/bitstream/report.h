// llvm-bcanalyzer's report, which also ends its dump.
#pragma once

#include "analysis/stats/analysis.h"

#define TEXT_MEDIA_TYPE "text/plain; charset=utf-8"
#define HISTOGRAM_PARAMETER                                                                        \
  {.name = "disable_histogram", .kind = PARAMETER_FLAG, .help = "Leave out the record histograms"}

typedef struct {
  bool disable_histogram;
  bool non_symbolic;
  bool dump_blockinfo;
  bool show_binary_blobs;
} TextOptions;

// The settings are TextOptions.
MUST_CHECK bool prepare_text_options(const Arguments *arguments, Arena *arena,
                                     const void **settings, Error *error);
// A map step. The first unit of a stream gives the report of all of it, and the others nothing.
MUST_CHECK bool map_report(Mapping *mapping, Error *error);
