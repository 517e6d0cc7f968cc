// Routes about the daemon itself.
#include "daemon/cluster/roster.h"
#include "daemon/jobs/catalogue.h"
#include "handlers/embedded.h"
#include "handlers/routes.h"
#include "handlers/support.h"

bool handle_analyses(Request *request, Error *error) {
  return query_allow_none(request, error) &&
         reply_json(request, 200,
                    json_pack("{s:s, s:O, s:O}", "llvm_version", catalogue_llvm_version(), "groups",
                              catalogue_groups(), "analyses", catalogue_analyses()),
                    error);
}

bool handle_runners(Request *request, Error *error) {
  json_t *runners = query_allow_none(request, error) ? roster_describe(error) : NULL;
  return runners && reply_json(request, 200, json_pack("{s:o}", "runners", runners), error);
}

bool handle_runtime(Request *request, Error *error) {
  return query_allow_none(request, error) &&
         reply_embedded(request, "runtime.c", "text/plain; charset=utf-8", error);
}

bool handle_health(Request *request, UNUSED Error *error) {
  return reply_bytes(request, 200, "application/json", TEXT("{\"status\":\"ok\"}\n"));
}
