#include "analysis/read/remark.h"

static const Text tags[REMARK_TYPE_COUNT] = {
    [REMARK_PASSED] = TEXT_INITIALIZER("Passed"),
    [REMARK_MISSED] = TEXT_INITIALIZER("Missed"),
    [REMARK_ANALYSIS] = TEXT_INITIALIZER("Analysis"),
    [REMARK_ANALYSIS_FP_COMMUTE] = TEXT_INITIALIZER("AnalysisFPCommute"),
    [REMARK_ANALYSIS_ALIASING] = TEXT_INITIALIZER("AnalysisAliasing"),
    [REMARK_FAILURE] = TEXT_INITIALIZER("Failure"),
};

RemarkType remark_type_tagged(Text tag) {
  for (RemarkType type = REMARK_PASSED; type < REMARK_TYPE_COUNT; type++)
    if (text_equal(tag, tags[type]))
      return type;
  return REMARK_UNKNOWN;
}

const char *remark_type_tag(RemarkType type) {
  return tags[type].data;
}
