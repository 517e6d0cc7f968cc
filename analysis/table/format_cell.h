// The spelling of one number or text in CSV and JSON.
#pragma once

#include "analysis/base/buffer.h"

// The fewest of 15, 16 or 17 digits that read back as the same number, which must be finite.
void format_real(Buffer *out, double real);

// These escape bytes that are not UTF-8 (see escape.h), with `scratch` to work in.
void format_json_text(Buffer *out, Text text, Buffer *scratch);
// With `guard`, text that a spreadsheet would run as a formula gets a leading '.
void format_csv_text(Buffer *out, Text text, bool guard, Buffer *scratch);
