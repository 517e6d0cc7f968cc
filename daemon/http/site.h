// Keeps other web sites from using a browser to reach the daemon.
#pragma once

#include "daemon/http/access.h"

// Whether it is "http[s]://HOST[:PORT]", with at most a slash after that.
bool site_url_is_valid(const char *url);
// Fails for a request that a page of another origin made, or that names a host which is not ours.
MUST_CHECK bool site_check(const Request *request, const Access *access, Error *error);
