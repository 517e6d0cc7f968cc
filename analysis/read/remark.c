#include "analysis/read/remark.h"

#define TAG(word) {word, sizeof(word) - 1}

static const Text tags[REMARK_TYPE_COUNT] = {
    [REMARK_PASSED] = TAG("Passed"),
    [REMARK_MISSED] = TAG("Missed"),
    [REMARK_ANALYSIS] = TAG("Analysis"),
    [REMARK_ANALYSIS_FP_COMMUTE] = TAG("AnalysisFPCommute"),
    [REMARK_ANALYSIS_ALIASING] = TAG("AnalysisAliasing"),
    [REMARK_FAILURE] = TAG("Failure"),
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
