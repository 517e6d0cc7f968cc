// What llvm-bcanalyzer prints by default.
#include "analysis/stats/bitstream/report.h"
#include "analysis/stats/bitstream/statistics.h"

static const Parameter parameters[] = {REPORT_PARAMETERS};

ANALYSIS(bitstream_report) = {
    .name = "bitstream_report",
    .version = 1,
    .help = "llvm-bcanalyzer's report of each bitstream, one after the other",
    .parameters = PARAMETERS_OF(parameters),
    .media_type = TEXT_MEDIA_TYPE,
    .uncached = true,
    .plan = {.reads = READS_BITSTREAMS, .cost = BITSTREAM_COST, .prepare = prepare_text_options},
    .map = map_report,
};
