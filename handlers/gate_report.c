#include "handlers/gate_report.h"

#include "daemon/gate/report_formats.h"
#include "handlers/negotiation.h"

static const Offer offers[] = {
    {"json", "application/json", "application/json", REPORT_JSON},
    {"md", "text/markdown", "text/markdown; charset=utf-8", REPORT_MARKDOWN},
    {"sarif", "application/sarif+json", "application/sarif+json", REPORT_SARIF},
    {"xml", "application/xml", "application/xml", REPORT_JUNIT},
    {"xml", "text/xml", "application/xml", REPORT_JUNIT},
    {0},
};

bool gate_report_choose(GateReport *report, const Request *request, Error *error) {
  const Offer *offer = negotiate(request, offers, ".json, .md, .sarif or .xml", error);
  if (!offer)
    return false;
  *report = (GateReport){(ReportFormat)offer->format, offer->content_type};
  return true;
}

static const char *render(ReportFormat format, const json_t *verdict, Arena *arena, Error *error) {
  if (format == REPORT_SARIF) {
    SCOPED(json_release) json_t *log = report_sarif(verdict, error);
    return log ? json_print(log, arena, error) : NULL;
  }
  if (format == REPORT_JSON)
    return json_print(verdict, arena, error);
  SCOPED(buffer_free) Buffer out = {0};
  (format == REPORT_MARKDOWN ? report_markdown : report_junit)(verdict, &out);
  return buffer_check(&out, error) ? arena_string(arena, buffer_text(&out), error) : NULL;
}

bool gate_report_send(const GateReport *report, Request *request, unsigned status,
                      const json_t *verdict, Error *error) {
  const char *body = render(report->format, verdict, &request->arena, error);
  return body && reply_bytes(request, status, report->content_type, text_of(body));
}
