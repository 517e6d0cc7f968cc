// What an operator sees of a request: its log line, and its part in the metrics.
#pragma once

#include "daemon/http/exchange.h"

// The line waits for log_flush.
void request_report(const Exchange *exchange, bool delivered);
