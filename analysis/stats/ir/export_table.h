// The table that names what to export, in any format that the daemon writes tables in.
#pragma once

#include "analysis/base/buffer.h"
#include "analysis/base/interner.h"

typedef struct {
  bool has_projects;  // Without the column, a module's name counts in every project.
  Interner wanted;    // "PROJECT\0MODULE\0FUNCTION". A whole module has an empty function.
  Interner to_divide; // The keys, with an empty function, of the modules that have one wanted.
} ExportTable;

void export_table_free(void *table);
// With `as_modules`, the column `function` is passed over.
MUST_CHECK bool export_table_read(Text bytes, bool as_modules, ExportTable *table, Error *error);
// Replaces the contents of `key`.
void export_key(const ExportTable *table, Text project, Text module, Text function, Buffer *key);
