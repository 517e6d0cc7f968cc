#include "analysis/read/yaml_collection.h"

// No line is indented this far, so a block collection with it has no entries.
static const ptrdiff_t empty_indent = PTRDIFF_MAX;

static YamlCollection open_collection(YamlScanner *scanner, const YamlCollection *parent,
                                      bool is_sequence) {
  YamlCollection opened = {.is_sequence = is_sequence, .indent = empty_indent};
  yaml_skip_space(scanner);
  if (yaml_peek(scanner, 0) == (is_sequence ? '[' : '{')) {
    scanner->at++;
    opened.flow = true;
    return opened;
  }
  // A sequence may be level with its key, and a mapping may share the line of its dash.
  bool inside = yaml_column(scanner) + is_sequence > parent->indent;
  bool well_placed = scanner->at == scanner->first_token || parent->is_sequence;
  if (!parent->flow && inside && well_placed)
    opened.indent = yaml_column(scanner);
  else
    opened.started = true;
  return opened;
}

YamlCollection yaml_open_mapping(YamlScanner *scanner, const YamlCollection *parent) {
  return open_collection(scanner, parent, false);
}

YamlCollection yaml_open_sequence(YamlScanner *scanner, const YamlCollection *parent) {
  return open_collection(scanner, parent, true);
}

static YamlFound fail_on_text(const YamlScanner *scanner, const char *problem, Error *error) {
  Text found = yaml_trim_end(yaml_span(scanner->at, yaml_line_end(scanner->at, scanner->end)));
  error_set(error, ERROR_BAD_REMARKS, "%s '%.*s'", problem, TEXT_ARGS(found));
  return YAML_FAILED;
}

static YamlFound next_flow_entry(YamlScanner *scanner, const YamlCollection *collection,
                                 Error *error) {
  char closing = collection->is_sequence ? ']' : '}';
  bool separated = !collection->started;
  if (!separated && yaml_peek(scanner, 0) == ',') {
    scanner->at++;
    yaml_skip_space(scanner);
    separated = true;
  }
  if (scanner->at == scanner->end) {
    error_set(error, ERROR_BAD_REMARKS, "the remark ends before its '%c'", closing);
    return YAML_FAILED;
  }
  if (*scanner->at == closing) {
    scanner->at++;
    return YAML_END;
  }
  return separated ? YAML_ENTRY : fail_on_text(scanner, "expected a comma, found", error);
}

static YamlFound next_block_entry(YamlScanner *scanner, const YamlCollection *collection,
                                  Error *error) {
  if (scanner->at == scanner->end)
    return YAML_END;
  if (collection->started && scanner->at != scanner->first_token)
    return fail_on_text(scanner, "unexpected text", error);
  if (yaml_column(scanner) > collection->indent)
    return fail_on_text(scanner, "too much indentation before", error);
  return yaml_column(scanner) == collection->indent ? YAML_ENTRY : YAML_END;
}

static YamlFound next_entry(YamlScanner *scanner, YamlCollection *collection, Error *error) {
  yaml_skip_space(scanner);
  YamlFound found = collection->flow ? next_flow_entry(scanner, collection, error)
                                     : next_block_entry(scanner, collection, error);
  collection->started = true;
  return found;
}

YamlFound yaml_next_key(YamlScanner *scanner, YamlCollection *mapping, Text *key, Error *error) {
  YamlFound found = next_entry(scanner, mapping, error);
  if (found != YAML_ENTRY)
    return found;
  if (yaml_at_indicator(scanner, '-'))
    return fail_on_text(scanner, "expected a key, found", error);
  return yaml_read_key(scanner, key, error) ? YAML_ENTRY : YAML_FAILED;
}

YamlFound yaml_next_item(YamlScanner *scanner, YamlCollection *sequence, Error *error) {
  YamlFound found = next_entry(scanner, sequence, error);
  if (found != YAML_ENTRY || sequence->flow)
    return found;
  if (!yaml_at_indicator(scanner, '-'))
    return YAML_END;
  scanner->at++;
  return YAML_ENTRY;
}

bool yaml_expect_end(YamlScanner *scanner, Error *error) {
  yaml_skip_space(scanner);
  if (scanner->at == scanner->end)
    return true;
  fail_on_text(scanner, "unexpected text", error);
  return false;
}
