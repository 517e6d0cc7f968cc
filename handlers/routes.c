#include "handlers/routes.h"

const Route routes[] = {
    {"GET", "/v1/jobs/{id}", .handler = handle_status},
    {"DELETE", "/v1/jobs/{id}", .handler = handle_delete},
    {"POST", "/v1/jobs/{id}/cancel", .handler = handle_cancel},
    {"PUT", "/v1/jobs/{id}/pin", .handler = handle_pin},
    {"DELETE", "/v1/jobs/{id}/pin", .handler = handle_unpin},
    {"GET", "/v1/jobs/{id}/results/{type}", handle_result, .takes_extension = true,
     .has_tag = true},
    {"GET", "/v1/jobs/{id}/errors", handle_errors, .takes_extension = true, .has_tag = true},
    {"GET", "/v1/jobs/{id}/inputs", handle_inputs, .takes_extension = true, .has_tag = true},
    {"GET", "/v1/jobs/{id}/sources", handle_sources, .takes_extension = true},
    {"GET", "/v1/jobs/{id}/source", .handler = handle_source},
    {"GET", "/v1/jobs", .handler = handle_job_list},
    {"POST", "/v1/jobs", handle_submit, .takes_body = true},
    {"POST", "/v1/analyze/{type}", handle_analyze, .takes_extension = true, .takes_body = true},
    {"GET", "/v1/compare/{type}", handle_compare, .takes_extension = true},
    {"GET", "/v1/trends/{type}", handle_trend, .takes_extension = true},
    {"POST", "/v1/gate", handle_gate, .takes_extension = true, .takes_body = true},
    {"GET", "/v1/analyses", .handler = handle_analyses},
    {"GET", "/v1/runners", .handler = handle_runners},
    {"GET", "/v1/runtime.c", .handler = handle_runtime},
    {"GET", "/v1/openapi.json", .handler = handle_openapi},
    {"GET", "/healthz", handle_health, .scope = SCOPE_PUBLIC},
    {"GET", "/readyz", handle_ready, .scope = SCOPE_PUBLIC},
    {"GET", "/metrics", .handler = handle_metrics},
    {"GET", "/", handle_page, .scope = SCOPE_PUBLIC, .has_tag = true},
    {"GET", "/page/{file}", handle_page_file, .scope = SCOPE_PUBLIC, .has_tag = true},
    {"GET", "/page/{folder}/{file}", handle_page_folder_file, .scope = SCOPE_PUBLIC,
     .has_tag = true},
};

const size_t route_count = COUNT_OF(routes);
