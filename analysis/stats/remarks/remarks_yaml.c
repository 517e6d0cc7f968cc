// Remarks as one YAML file, laid out as LLVM 22 does it. yaml_scalar.c says where the two differ.
#include "analysis/stats/analysis.h"
#include "analysis/stats/remarks/conversion.h"
#include "analysis/stats/remarks/yaml_scalar.h"

static const Parameter parameters[] = {REMARK_FILTER_PARAMETERS};

// A key and its colon are padded to KEY_WIDTH. A DebugLoc wraps once it is past WRAP_COLUMN.
enum { KEY_WIDTH = 17, WRAP_COLUMN = 70 };

static void write_spaces(Buffer *out, size_t count) {
  buffer_append(out, text_slice(TEXT("                                "), 0, count));
}

static void write_field(Buffer *out, Text padded_key, Text value) {
  buffer_append(out, padded_key);
  yaml_write_scalar(out, value, YAML_VALUE);
  buffer_append_byte(out, '\n');
}

static void write_location(Buffer *out, size_t indent, const RemarkLocation *location) {
  if (!location->present)
    return;
  size_t line_start = out->size;
  write_spaces(out, indent);
  buffer_append(out, TEXT("DebugLoc:        { File: "));
  yaml_write_scalar(out, location->file, YAML_FLOW_VALUE);
  const struct {
    Text key;
    uint64_t value;
  } numbers[] = {{TEXT("Line: "), location->line}, {TEXT("Column: "), location->column}};
  for (size_t i = 0; i < COUNT_OF(numbers); i++) {
    buffer_append(out, TEXT(", "));
    if (out->size - line_start > WRAP_COLUMN) {
      buffer_append_byte(out, '\n');
      line_start = out->size;
      write_spaces(out, indent + KEY_WIDTH + strlen("{ "));
    }
    buffer_append(out, numbers[i].key);
    buffer_append_unsigned(out, numbers[i].value);
  }
  buffer_append(out, TEXT(" }\n"));
}

static void write_argument(Buffer *out, const RemarkArgument *argument) {
  buffer_append(out, TEXT("  - "));
  yaml_write_scalar(out, argument->key, YAML_KEY);
  buffer_append_byte(out, ':');
  write_spaces(out, KEY_WIDTH - smaller(argument->key.size + 1, KEY_WIDTH - 1));
  yaml_write_argument_value(out, argument->value);
  buffer_append_byte(out, '\n');
  write_location(out, strlen("  - "), &argument->location);
}

static bool flush(Mapping *mapping, Error *error) {
  if (!buffer_check(&mapping->scratch, error))
    return false;
  map_bytes(mapping, buffer_text(&mapping->scratch));
  mapping->scratch.size = 0;
  return true;
}

static bool write_remark(void *context, const Remark *remark, Error *error) {
  Mapping *mapping = context;
  Buffer *out = &mapping->scratch;
  buffer_append(out, TEXT("--- !"));
  buffer_append(out, text_of(remark_type_tag(remark->type)));
  write_field(out, TEXT("\nPass:            "), remark->pass);
  write_field(out, TEXT("Name:            "), remark->name);
  write_location(out, 0, &remark->location);
  write_field(out, TEXT("Function:        "), remark->function);
  if (remark->has_hotness) {
    buffer_append(out, TEXT("Hotness:         "));
    buffer_append_unsigned(out, remark->hotness);
    buffer_append_byte(out, '\n');
  }
  if (remark->argument_count)
    buffer_append(out, TEXT("Args:\n"));
  for (size_t i = 0; i < remark->argument_count; i++)
    write_argument(out, &remark->arguments[i]);
  buffer_append(out, TEXT("...\n"));
  return out->size < 32 * KIB || flush(mapping, error);
}

static const char *obstacle(const Remark *remark) {
  for (size_t i = 0; i < remark->argument_count; i++)
    if (text_equal(remark->arguments[i].key, TEXT("DebugLoc")))
      return "an argument named DebugLoc";
  return NULL;
}

static bool map(Mapping *mapping, Error *error) {
  static const RemarkFormat format = {obstacle, write_remark, "YAML"};
  return conversion_map(mapping, &format, mapping, error) && flush(mapping, error);
}

static bool finish(Finishing *finishing, UNUSED Error *error) {
  for (const Value *row; (row = finish_next(finishing));)
    finish_bytes(finishing, row[ORIGIN_COLUMN_COUNT].text);
  remarks_warn(finishing, finishing->settings);
  return true;
}

ANALYSIS(remarks_yaml) = {
    .name = "remarks_yaml",
    .version = 1,
    .help = "The optimization remarks of all the inputs that pass the filters, as one YAML file. "
            "It replaces llvm-remarkutil filter and bitstream2yaml.",
    .parameters = PARAMETERS_OF(parameters),
    .media_type = "application/yaml",
    // The rows are a copy of the input, which would push more useful entries out of the cache.
    .uncached = true,
    .plan = {.reads = READS_REMARKS, .cost = 4, .prepare = remark_filter_as_settings},
    .map = map,
    .finish = finish,
};
