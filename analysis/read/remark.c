#include "analysis/read/remark.h"

static const char *const tags[REMARK_TYPE_COUNT] = {
    [REMARK_PASSED] = "Passed",
    [REMARK_MISSED] = "Missed",
    [REMARK_ANALYSIS] = "Analysis",
    [REMARK_ANALYSIS_FP_COMMUTE] = "AnalysisFPCommute",
    [REMARK_ANALYSIS_ALIASING] = "AnalysisAliasing",
    [REMARK_FAILURE] = "Failure",
};

RemarkType remark_type_tagged(Text tag) {
  for (RemarkType type = REMARK_PASSED; type < REMARK_TYPE_COUNT; type++)
    if (text_is(tag, tags[type]))
      return type;
  return REMARK_UNKNOWN;
}

const char *remark_type_tag(RemarkType type) {
  return tags[type];
}
