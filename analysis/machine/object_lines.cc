#include "analysis/machine/object_lines.h"

#include <llvm/DebugInfo/DWARF/DWARFContext.h>
#include <llvm/DebugInfo/DWARF/DWARFDebugLine.h>

#include <map>

namespace {

using llvm::DWARFDie;
using LineTable = llvm::DWARFDebugLine::LineTable;
using Key = std::pair<uint64_t, uint64_t>; // A CodeAddress that can be ordered.

constexpr unsigned deepest_entry = 200;

struct InlinedCall {
  DWARFDie entry;
  size_t parent; // Its number plus 1, or 0 for the function itself.
};

struct InlinedRange {
  uint64_t begin, end;
  size_t call;
};

void ignore(llvm::Error error) {
  llvm::consumeError(std::move(error));
}

} // namespace

struct ObjectLines {
  std::unique_ptr<llvm::DWARFContext> context;
  bool has_sections = false;
  std::string producer;
  // LLVM's own look-ups leave out the section, and so confuse the functions of an object.
  std::map<Key, DWARFDie> functions;
  std::map<Key, llvm::DWARFUnit *> sequence_ends;
  std::map<std::pair<const LineTable *, uint64_t>, std::string> file_names;

  // The function that has been entered.
  CodeAddress start = {};
  llvm::DWARFUnit *unit = nullptr;
  DWARFDie function;
  bool has_calls = false; // Whether the two lists below have been made.
  std::vector<InlinedCall> calls;
  std::vector<InlinedRange> ranges; // An inner call's come after those of the call around it.
};

namespace {

Key key_of(const ObjectLines &lines, uint64_t section, uint64_t offset) {
  return {lines.has_sections ? section : NO_SECTION, offset};
}

llvm::DWARFAddressRangesVector ranges_of(const DWARFDie &entry) {
  return llvm::expectedToOptional(entry.getAddressRanges())
      .value_or(llvm::DWARFAddressRangesVector());
}

const LineTable *table_of(ObjectLines &lines, llvm::DWARFUnit *unit) {
  return llvm::expectedToOptional(lines.context->getLineTableForUnit(unit, ignore))
      .value_or(nullptr);
}

void index_unit(ObjectLines &lines, llvm::DWARFUnit *unit) {
  const LineTable *table = table_of(lines, unit);
  if (!table)
    return;
  if (lines.producer.empty())
    lines.producer =
        llvm::dwarf::toString(unit->getUnitDIE().find(llvm::dwarf::DW_AT_producer), "");
  for (const auto &sequence : table->Sequences)
    lines.sequence_ends[key_of(lines, sequence.SectionIndex, sequence.HighPC)] = unit;
  for (const auto &each : unit->dies()) {
    DWARFDie entry(unit, &each);
    if (entry.getTag() == llvm::dwarf::DW_TAG_subprogram)
      for (const auto &range : ranges_of(entry))
        lines.functions[key_of(lines, range.SectionIndex, range.LowPC)] = entry;
  }
}

const char *file_name(ObjectLines &lines, llvm::DWARFUnit *unit, uint64_t number) {
  const LineTable *table = table_of(lines, unit);
  auto [known, is_new] = lines.file_names.try_emplace({table, number});
  if (is_new && table)
    table->getFileNameByIndex(
        number, "", llvm::DILineInfoSpecifier::FileLineInfoKind::RelativeFilePath, known->second);
  return known->second.c_str();
}

void list_calls(ObjectLines &lines) {
  struct Pending {
    DWARFDie entry;
    size_t parent;
    unsigned depth;
  };
  std::vector<Pending> pending;
  if (lines.function && !std::exchange(lines.has_calls, true))
    pending.push_back({lines.function, 0, 0});
  while (!pending.empty()) {
    auto [entry, parent, depth] = pending.back();
    pending.pop_back();
    if (entry.getTag() == llvm::dwarf::DW_TAG_inlined_subroutine) {
      for (const auto &range : ranges_of(entry))
        if (key_of(lines, range.SectionIndex, 0).first == lines.start.section)
          lines.ranges.push_back({range.LowPC, range.HighPC, lines.calls.size()});
      lines.calls.push_back({entry, parent});
      parent = lines.calls.size();
    }
    for (const DWARFDie &child : entry.children())
      if (depth < deepest_entry && (child.getTag() == llvm::dwarf::DW_TAG_inlined_subroutine ||
                                    child.getTag() == llvm::dwarf::DW_TAG_lexical_block))
        pending.push_back({child, parent, depth + 1});
  }
}

// Several rows may share an address. The first has a function's own line, and the last its code's.
SourceFrame row_at(ObjectLines &lines, uint64_t offset, bool takes_first) {
  const LineTable *table = lines.unit ? table_of(lines, lines.unit) : nullptr;
  uint32_t index =
      table ? table->lookupAddress({lines.start.offset + offset, lines.start.section}) : 0;
  if (!table || index == table->UnknownRowIndex)
    return {"", 0, 0};
  while (takes_first && index > 0 && !table->Rows[index - 1].EndSequence &&
         table->Rows[index - 1].Address == table->Rows[index].Address)
    index--;
  const auto &row = table->Rows[index];
  return {file_name(lines, lines.unit, row.File), row.Line, row.Column};
}

// With -gline-tables-only no entry gives the line, and the function's first code must do.
SourceFrame definition(ObjectLines &lines) {
  DWARFDie entry = lines.function;
  for (unsigned hops = 0; entry && !entry.find(llvm::dwarf::DW_AT_decl_file) && hops < 3; hops++) {
    auto origin =
        entry.find({llvm::dwarf::DW_AT_abstract_origin, llvm::dwarf::DW_AT_specification});
    entry = origin ? entry.getAttributeValueAsReferencedDie(*origin) : DWARFDie();
  }
  if (auto file =
          entry ? llvm::dwarf::toUnsigned(entry.find(llvm::dwarf::DW_AT_decl_file)) : std::nullopt)
    return {file_name(lines, entry.getDwarfUnit(), *file),
            static_cast<uint32_t>(lines.function.getDeclLine()), 0};
  SourceFrame frames[deepest_entry];
  size_t count = object_lines_frames(&lines, 0, frames, deepest_entry);
  SourceFrame first = row_at(lines, 0, true);
  return count > 1 ? frames[count - 1] : first;
}

} // namespace

ObjectLines *object_lines_open(const ObjectFile *file) {
  const auto &object = *static_cast<const llvm::object::ObjectFile *>(file->llvm);
  auto lines = std::make_unique<ObjectLines>();
  lines->has_sections = !file->is_linked && !object.isMachO();
  lines->context = llvm::DWARFContext::create(
      object, llvm::DWARFContext::ProcessDebugRelocations::Process, nullptr, "", ignore, ignore);
  for (const auto &unit : lines->context->compile_units())
    index_unit(*lines, unit.get());
  for (const auto &section : object.sections())
    if (llvm::expectedToOptional(section.getName()) == ".comment")
      lines->producer =
          llvm::expectedToOptional(section.getContents()).value_or("").ltrim('\0').str();
  return lines.release();
}

void object_lines_close(void *lines) {
  delete static_cast<ObjectLines *>(lines);
}

const char *object_lines_producer(const ObjectLines *lines) {
  return lines->producer.c_str();
}

SourceFrame object_lines_enter(ObjectLines *lines, const ObjectFunction *function) {
  Key key = {function->address.section, function->address.offset};
  auto entry = lines->functions.find(key);
  auto sequence = lines->sequence_ends.upper_bound(key);
  lines->start = function->address;
  lines->function = entry == lines->functions.end() ? DWARFDie() : entry->second;
  lines->unit = sequence == lines->sequence_ends.end() ? nullptr : sequence->second;
  lines->has_calls = false;
  lines->calls.clear();
  lines->ranges.clear();
  return definition(*lines);
}

size_t object_lines_frames(ObjectLines *lines, uint64_t offset, SourceFrame *frames, size_t room) {
  frames[0] = row_at(*lines, offset, false);
  if (!*frames[0].file)
    return 0;
  list_calls(*lines);
  uint64_t address = lines->start.offset + offset;
  auto inner = std::find_if(lines->ranges.rbegin(), lines->ranges.rend(), [&](const auto &range) {
    return range.begin <= address && address < range.end;
  });
  size_t count = 1;
  for (size_t call = inner == lines->ranges.rend() ? 0 : inner->call + 1; call && count < room;
       call = lines->calls[call - 1].parent) {
    const DWARFDie &entry = lines->calls[call - 1].entry;
    uint32_t file = 0;
    uint32_t discriminator = 0;
    SourceFrame *frame = &frames[count++];
    entry.getCallerFrame(file, frame->line, frame->column, discriminator);
    frame->file = file_name(*lines, entry.getDwarfUnit(), file);
  }
  return count;
}

const char *object_lines_inlined(ObjectLines *lines, size_t number) {
  list_calls(*lines);
  if (number >= lines->calls.size())
    return nullptr;
  const char *name = lines->calls[number].entry.getSubroutineName(llvm::DINameKind::LinkageName);
  return name ? name : "";
}
