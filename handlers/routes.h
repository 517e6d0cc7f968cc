// The route table, and the first step of each route. A request's `application` is the Options.
#pragma once

#include "daemon/http/server.h"

extern const Route routes[];
extern const size_t route_count;

// submit.c
Step handle_join;
Step handle_submit, handle_analyze;
// jobs.c
Step handle_status, handle_cancel, handle_pin, handle_unpin, handle_delete;
// gate.c
Step handle_gate;
// job_list.c
Step handle_job_list;
// results.c
Step handle_result, handle_errors, handle_inputs;
// sources.c
Step handle_sources, handle_source;
// compare.c
Step handle_compare;
// query.c
Step handle_query, handle_posted_query;
// trends.c
Step handle_trend;
// monitoring.c
Step handle_ready, handle_metrics;
// openapi.c
Step handle_openapi;
// page.c
Step handle_page, handle_page_file, handle_page_folder_file;
// service.c
Step handle_analyses, handle_runners, handle_runtime, handle_health;
