// What the command says on standard error, and its care that no text can steer a terminal.
#pragma once

#include "analysis/base/buffer.h"

// Ctrl-C, SIGTERM and SIGHUP then only set a flag, so that the command can cancel its job and clear
// up. A second one ends it at once.
MUST_CHECK bool terminal_start(Error *error);
// Fails once one of those signals has come.
MUST_CHECK bool check_not_interrupted(Error *error);
// Takes a closed pipe for such a signal.
void note_closed_pipe(void);
// Ends the process by the signal, if there was one, which is how a shell knows to stop too.
void end_if_interrupted(void);

// Appends the text, with \xHH for each byte of a control character, of a change of writing
// direction, or of what is not UTF-8. `kept` lists the control characters that may stay.
void append_visible(Buffer *out, Text text, const char *kept);
// The cells that the first character takes, and its size. The text must be visible and not empty.
size_t character_width(Text text, size_t *size);
size_t text_width(Text visible);

// The columns of the terminal, or 0 if the file is none.
size_t terminal_width(int file);

typedef enum { STYLE_BOLD, STYLE_DIM, STYLE_RED, STYLE_GREEN, STYLE_YELLOW } Style;
// Appends visible text, in the style if the file is a terminal and NO_COLOR is not set.
void append_styled(Buffer *out, int file, Style style, Text visible);

// A line on standard error, after "irstat: ".
void say(const char *format, ...) PRINTF_LIKE(1);

typedef struct {
  const char *activity;
  uint64_t done, total; // A total of 0 is not known.
  double seconds_left;  // Negative if it is not known.
} Progress;

// Draws a bar, if standard error is a terminal and the command has run for half a second.
void progress_show(Progress progress);
// For work that goes at an even pace since `start`, a reading of clock_nanoseconds.
void progress_show_steady(const char *activity, uint64_t done, uint64_t total, uint64_t start);
void progress_clear(void);
