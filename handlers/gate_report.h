// Answers with the gate's verdict document, in the format that the client wants:
//
//   {"verdict": "pass" | "fail" | "inconclusive", "base": ID, "head": ID,
//    "findings": [{"rule", "level", "function", "symbol", "file", "line", "message", "reason"}],
//    "problems": [{"rule", "message"}], "rules": [{"rule", "level", "judged", "findings"}],
//    "warnings": [TEXT]}
//
// The worst findings come first. Strings are UTF-8, and may hold any character.
#pragma once

#include "daemon/http/reply.h"

typedef enum { REPORT_JSON, REPORT_MARKDOWN, REPORT_SARIF, REPORT_JUNIT } ReportFormat;

typedef struct {
  ReportFormat format;
  const char *content_type;
} GateReport;

// From the extension or the Accept header, so it can come before the body is read.
MUST_CHECK bool gate_report_choose(GateReport *report, const Request *request, Error *error);
// An action. It borrows `verdict`, and takes time with its size, so call it on a pool thread.
MUST_CHECK bool gate_report_send(const GateReport *report, Request *request, unsigned status,
                                 const json_t *verdict, Error *error);
