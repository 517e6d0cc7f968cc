// llvm-bcanalyzer's report, which also ends its dump.
#pragma once

#include "analysis/stats/analysis.h"

#define TEXT_MEDIA_TYPE "text/plain; charset=utf-8"
// clang-format off
#define REPORT_PARAMETERS                                                                          \
  {.name = "disable_histogram", .kind = PARAMETER_FLAG, .help = "Leave out the record histograms"}, \
  {.name = "check_hash", .kind = PARAMETER_TEXT,                                                   \
   .help = "Check each module's hash, with this text as its string table: the names of its "       \
           "globals, joined. The dump marks the hash, and the job warns unless it matches"},       \
  {.name = "block_info", .kind = PARAMETER_FILE,                                                   \
   .help = "A bitstream whose BLOCKINFO block serves streams that have none of their own"}
// clang-format on

typedef struct {
  bool disable_histogram;
  bool non_symbolic;
  bool dump_blockinfo;
  bool show_binary_blobs;
  Text check_hash; // Empty for no check.
  Text block_info; // Or empty.
} TextOptions;

// The settings are TextOptions.
MUST_CHECK bool prepare_text_options(const Arguments *arguments, Arena *arena,
                                     const void **settings, Error *error);
// A map step. The first unit of a stream gives the report of all of it, and the others nothing.
MUST_CHECK bool map_report(Mapping *mapping, Error *error);
