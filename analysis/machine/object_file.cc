#include "analysis/machine/object_file.h"

#include <llvm/Object/COFF.h>
#include <llvm/Object/ELFObjectFile.h>
#include <llvm/Support/Endian.h>

namespace {

using llvm::StringRef;
using llvm::object::SectionRef;
using llvm::object::SymbolRef;
using llvm::support::endian::read32le;

struct Section {
  CodeAddress address;
  StringRef bytes;
};

struct Relocation {
  CodeAddress address;
  ObjectName name;
};

struct Candidate {
  ObjectFunction function;
  bool is_global;
};

struct File : ObjectFile {
  std::unique_ptr<llvm::object::ObjectFile> object;
  std::string triple_text, features_text;
  std::string problem; // The first damage that was met.
  std::vector<Section> code;
  std::vector<Candidate> candidates;
  std::vector<ObjectFunction> kept;
  std::vector<Relocation> relocations;
};

template <typename Item> bool is_before(const Item &item, CodeAddress address) {
  return std::tie(item.address.section, item.address.offset) <
         std::tie(address.section, address.offset);
}

template <typename Item> void sort_by_address(std::vector<Item> &items) {
  llvm::stable_sort(items, [](const Item &a, const Item &b) { return is_before(a, b.address); });
}

template <typename Value> Value take(File &file, llvm::Expected<Value> value) {
  if (value)
    return *value;
  std::string message = llvm::toString(value.takeError());
  if (file.problem.empty())
    file.problem = message;
  return Value{};
}

CodeAddress address_in(const File &file, const SectionRef &section, uint64_t offset) {
  return {file.is_linked || file.object->isMachO() ? NO_SECTION : section.getIndex(), offset};
}

// The bytes from the address to the end of its section.
StringRef code_from(const File &file, CodeAddress address) {
  auto after = llvm::partition_point(file.code, [&](const Section &section) {
    return is_before(section, {address.section, address.offset + 1});
  });
  if (after == file.code.begin() || after[-1].address.section != address.section)
    return {};
  return after[-1].bytes.substr(address.offset - after[-1].address.offset);
}

// Mach-O and 32-bit Windows put an underscore before each name.
ObjectName name_of(const File &file, StringRef name) {
  if (file.object->isMachO() || (file.is_windows && file.object->getArch() == llvm::Triple::x86))
    name.consume_front("_");
  return {name.empty() ? nullptr : name.data(), name.size()};
}

void add_candidate(File &file, StringRef name, CodeAddress address, uint64_t size, bool is_global) {
  file.candidates.push_back({{name_of(file, name), address, nullptr, size, size == 0}, is_global});
}

void add_symbol(File &file, const SymbolRef &symbol) {
  bool is_elf = file.object->isELF();
  bool is_ifunc =
      is_elf && llvm::object::ELFSymbolRef(symbol).getELFType() == llvm::ELF::STT_GNU_IFUNC;
  uint32_t flags = take(file, symbol.getFlags());
  if ((flags & SymbolRef::SF_Undefined) ||
      (take(file, symbol.getType()) != SymbolRef::ST_Function && !is_ifunc))
    return;
  auto section = symbol.getSection();
  if (!section) {
    take<int>(file, section.takeError());
    return;
  }
  StringRef name = take(file, symbol.getName());
  bool is_label = file.object->isMachO() && (name.starts_with("ltmp") || name.starts_with("L"));
  // An empty function would take the name of the one that follows it.
  uint64_t size = is_elf ? llvm::object::ELFSymbolRef(symbol).getSize() : 0;
  if (*section != file.object->section_end() && (*section)->isText() && !is_label &&
      (size || !is_elf))
    add_candidate(file, name, address_in(file, **section, take(file, symbol.getAddress())), size,
                  flags & SymbolRef::SF_Global);
}

bool is_stubs(StringRef name) {
  return name.starts_with(".plt") || name == ".iplt" || name.starts_with("__stub");
}

StringRef contents_of(File &file, StringRef name, uint64_t &address) {
  for (const SectionRef &section : file.object->sections())
    if (take(file, section.getName()) == name) {
      address = section.getAddress();
      return take(file, section.getContents());
    }
  return {};
}

// The index of .eh_frame lists every function. This reads it in the one encoding that linkers
// write.
void add_unwound_elf_functions(File &file) {
  constexpr size_t header_size = 12;
  constexpr size_t entry_size = 8;
  constexpr size_t range_field = 12;
  uint64_t index_address = 0;
  uint64_t frames_address = 0;
  StringRef index = contents_of(file, ".eh_frame_hdr", index_address);
  StringRef frames = contents_of(file, ".eh_frame", frames_address);
  if (!index.starts_with("\x01\x1B\x03\x3B") || !file.object->isLittleEndian())
    return;
  for (size_t at = header_size; at + entry_size <= index.size(); at += entry_size) {
    uint64_t start = index_address + static_cast<int32_t>(read32le(index.data() + at));
    uint64_t frame = index_address + static_cast<int32_t>(read32le(index.data() + at + 4));
    StringRef range = frames.substr(frame - frames_address).substr(range_field);
    if (range.size() >= 4 && read32le(range.data()) > 0)
      add_candidate(file, "", {NO_SECTION, start}, read32le(range.data()), false);
  }
}

// A linked Windows file has no symbols: only its exports have names, and .pdata has the rest.
void add_image_functions(File &file, const llvm::object::COFFObjectFile &image) {
  for (const auto &entry : image.export_directories()) {
    StringRef name;
    uint32_t start = 0;
    if (llvm::Error error = llvm::joinErrors(entry.getSymbolName(name), entry.getExportRVA(start)))
      take<int>(file, std::move(error));
    add_candidate(file, name, {NO_SECTION, image.getImageBase() + start}, 0, true);
  }
  uint64_t unused = 0;
  StringRef table = contents_of(file, ".pdata", unused);
  size_t entry_size = file.machine == MACHINE_X86_64 ? 12 : 8;
  for (size_t at = 0; at + entry_size <= table.size(); at += entry_size)
    add_candidate(file, "", {NO_SECTION, image.getImageBase() + read32le(table.data() + at)}, 0,
                  false);
}

void gather_candidates(File &file) {
  for (const SymbolRef &symbol : file.object->symbols())
    add_symbol(file, symbol);
  if (const auto *elf = llvm::dyn_cast<llvm::object::ELFObjectFileBase>(file.object.get())) {
    for (const SymbolRef &symbol : elf->getDynamicSymbolIterators())
      add_symbol(file, symbol);
    add_unwound_elf_functions(file);
  } else if (file.is_windows && file.is_linked) {
    add_image_functions(file, *llvm::cast<llvm::object::COFFObjectFile>(file.object.get()));
  }
}

// Of aliases, a global name goes first, and then the last in order. That is the name under which a
// C++ constructor was compiled, and so the one that its remarks have.
bool goes_first(const Candidate &a, const Candidate &b) {
  if (is_before(a.function, b.function.address) || is_before(b.function, a.function.address))
    return is_before(a.function, b.function.address);
  return std::make_pair(a.is_global, StringRef(a.function.name.data, a.function.name.size)) >
         std::make_pair(b.is_global, StringRef(b.function.name.data, b.function.name.size));
}

void keep_functions(File &file, const std::vector<Section> &stubs) {
  llvm::sort(file.candidates, goes_first);
  for (const Candidate &candidate : file.candidates) {
    ObjectFunction function = candidate.function;
    StringRef code = code_from(file, function.address);
    ObjectFunction *last = file.kept.empty() ? nullptr : &file.kept.back();
    bool is_stub =
        llvm::any_of(stubs, [&](const Section &each) { return each.bytes.end() == code.end(); });
    if (code.empty() || is_stub || (last && !is_before(*last, function.address)))
      continue;
    if (function.size > code.size() && file.problem.empty())
      file.problem = "a function is longer than its section";
    if (last && last->may_be_padded && last->address.section == function.address.section)
      last->size = std::min(last->size, function.address.offset - last->address.offset);
    function.bytes = code.bytes_begin();
    function.size = function.may_be_padded ? code.size() : function.size;
    file.kept.push_back(function);
  }
  file.functions = file.kept.data();
  file.function_count = file.kept.size();
}

void read_functions(File &file) {
  std::vector<Section> stubs;
  for (const SectionRef &section : file.object->sections()) {
    if (!section.isText() || section.isVirtual() || section.getSize() == 0)
      continue;
    file.code.push_back(
        {address_in(file, section, section.getAddress()), take(file, section.getContents())});
    if (is_stubs(take(file, section.getName())))
      stubs.push_back(file.code.back());
    else
      file.code_bytes += file.code.back().bytes.size();
  }
  sort_by_address(file.code);
  gather_candidates(file);
  keep_functions(file, stubs);
  // LLVM takes a COFF symbol table that lies past the end for none at all.
  if (file.is_windows && !file.is_linked && file.object->symbols().empty() && file.problem.empty())
    file.problem = "its symbol table is missing";
}

// ELF refers to a static function by its section and an addend, and to a linked one by the addend.
ObjectName target_of(File &file, const llvm::object::RelocationRef &relocation) {
  auto symbol = relocation.getSymbol();
  bool has_symbol = symbol != file.object->symbol_end();
  if (has_symbol && (!file.object->isELF() || take(file, symbol->getType()) != SymbolRef::ST_Debug))
    return name_of(file, take(file, symbol->getName()));
  if (!file.object->isELF())
    return {};
  CodeAddress address = {
      NO_SECTION, static_cast<uint64_t>(llvm::expectedToOptional(
                                            llvm::object::ELFRelocationRef(relocation).getAddend())
                                            .value_or(0))};
  if (auto section = has_symbol ? llvm::expectedToOptional(symbol->getSection()) : std::nullopt)
    // On x86 the addend allows for the four bytes between the field and the next instruction.
    address =
        address_in(file, **section, address.offset + (file.machine == MACHINE_X86_64 ? 4 : 0));
  const ObjectFunction *function = object_file_function_at(&file, address);
  return function ? function->name : ObjectName{};
}

void read_object_relocations(File &file) {
  for (const SectionRef &section : file.object->sections()) {
    auto target = llvm::expectedToOptional(section.getRelocatedSection());
    if (!target || *target == file.object->section_end() || !(*target)->isText())
      continue;
    for (const auto &each : section.relocations())
      file.relocations.push_back(
          {address_in(file, **target, (*target)->getAddress() + each.getOffset()),
           target_of(file, each)});
  }
}

void read_offset_table(File &file) {
  for (StringRef name : {".got", ".got.plt"}) {
    uint64_t start = 0;
    uint64_t size = contents_of(file, name, start).size();
    for (const SectionRef &section : file.object->dynamic_relocation_sections())
      for (const auto &each : section.relocations())
        if (each.getOffset() - start < size)
          file.relocations.push_back({{NO_SECTION, each.getOffset()}, target_of(file, each)});
  }
}

void describe_target(File &file) {
  llvm::Triple triple = file.object->makeTriple();
  file.machine = MACHINE_OTHER;
  if (triple.getArch() == llvm::Triple::x86_64)
    file.machine = MACHINE_X86_64;
  else if (triple.getArch() == llvm::Triple::aarch64)
    file.machine = MACHINE_AARCH64;
  file.is_amd_gpu = triple.isAMDGPU();
  file.triple_text = triple.str();
  if (auto features = llvm::expectedToOptional(file.object->getFeatures()))
    file.features_text = features->getString();
  // GPUs' disassemblers need to be told the exact processor.
  bool is_decodable = !triple.isARM() && !triple.isThumb() && !triple.isAMDGPU();
  file.triple = is_decodable ? file.triple_text.c_str() : nullptr;
  file.features = file.features_text.c_str();
}

void read_file(File &file) {
  file.llvm = file.object.get();
  file.is_linked = !file.object->isRelocatableObject();
  file.is_windows = file.object->isCOFF();
  describe_target(file);
  read_functions(file);
  if (file.machine != MACHINE_OTHER && !file.is_linked)
    read_object_relocations(file);
  else if (file.machine != MACHINE_OTHER && file.object->isELF())
    read_offset_table(file);
  sort_by_address(file.relocations);
}

} // namespace

ObjectFile *object_file_open(const char *bytes, size_t size, char *problem, size_t room) {
  auto file = std::make_unique<File>();
  auto object = llvm::object::ObjectFile::createObjectFile({StringRef(bytes, size), "object"});
  if (object) {
    file->object = std::move(*object);
    read_file(*file);
  } else {
    take<int>(*file, object.takeError());
  }
  (void)snprintf(problem, room, "%s", file->problem.c_str());
  return file->problem.empty() ? file.release() : nullptr;
}

void object_file_close(void *file) {
  delete static_cast<File *>(static_cast<ObjectFile *>(file));
}

bool object_file_relocation(const ObjectFile *file, CodeAddress start, uint64_t size,
                            ObjectName *name) {
  const auto &all = static_cast<const File *>(file)->relocations;
  auto found = llvm::lower_bound(all, start, is_before<Relocation>);
  if (found == all.end() || !is_before(*found, {start.section, start.offset + size}))
    return false;
  *name = found->name;
  return true;
}

const ObjectFunction *object_file_function_at(const ObjectFile *file, CodeAddress address) {
  const auto &all = static_cast<const File *>(file)->kept;
  auto found = llvm::lower_bound(all, address, is_before<ObjectFunction>);
  return found != all.end() && is_before(*found, {address.section, address.offset + 1}) ? &*found
                                                                                        : nullptr;
}

const uint8_t *object_file_code_at(const ObjectFile *file, uint64_t address, uint64_t size) {
  StringRef code = code_from(*static_cast<const File *>(file), {NO_SECTION, address});
  return code.size() >= size ? code.bytes_begin() : nullptr;
}
