// The daemon's log: one line a call on standard error, from any thread.
//
// Control characters and bytes that are not UTF-8 are escaped, so users' text may be passed as is.
#pragma once

#include "analysis/base/common.h"

typedef enum { LOG_LEVEL_ERROR, LOG_LEVEL_WARNING, LOG_LEVEL_INFO, LOG_LEVEL_DEBUG } LogLevel;

typedef enum { LOG_FORMAT_TEXT, LOG_FORMAT_JSON } LogFormat;

// Before the first line, and before there are threads.
void log_start(LogFormat format);
// Drops lines that are less important than `level`. It starts at LOG_LEVEL_INFO.
void log_set_level(LogLevel level);
void log_line(LogLevel level, const char *format, ...) PRINTF_LIKE(2);

// A member of a line in JSON: `text` if there is one, else `number`.
typedef struct {
  const char *name;
  const char *text;
  int64_t number;
} LogField;

// A line whose facts a program may want. `fields` ends at the first with no name. The text format
// has only the message. The line waits for log_flush, so that many can share one system call.
void log_event(LogLevel level, const LogField *fields, const char *format, ...) PRINTF_LIKE(3);
void log_flush(void);

#define log_error(...) log_line(LOG_LEVEL_ERROR, __VA_ARGS__)
#define log_warning(...) log_line(LOG_LEVEL_WARNING, __VA_ARGS__)
#define log_info(...) log_line(LOG_LEVEL_INFO, __VA_ARGS__)
#define log_debug(...) log_line(LOG_LEVEL_DEBUG, __VA_ARGS__)
