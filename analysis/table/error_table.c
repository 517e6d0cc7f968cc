#include "analysis/table/error_table.h"

static const Column fault_columns[FAULT_WIDTH] = {
    ORIGIN_COLUMNS,
    COLUMN("function", SYMBOL, KEY, "The function that failed; empty if the whole input did"),
    COLUMN("analysis", TEXT, KEY, "The analysis that failed; empty if none could start"),
    COLUMN("code", TEXT, KEY, "The error's stable code"),
    COLUMN("message", TEXT, KEY, "The cause")};
const Schema fault_schema = SCHEMA_OF(fault_columns);
