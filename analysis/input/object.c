#include "analysis/input/object.h"

#include <elf.h>
#include <inttypes.h>

static bool damaged(uint64_t offset, Error *error) {
  return FAIL(error, ERROR_BAD_BITCODE,
              "the object is damaged or cut: a header or section at byte %" PRIu64
              " does not fit in it",
              offset);
}

static bool read_header(Window *object, uint64_t offset, size_t size, Text *bytes, Error *error) {
  return window_read(object, offset, size, bytes, error) &&
         (bytes->size == size || damaged(offset, error));
}

// -fembed-bitcode=marker leaves a section with nothing but zeros in it.
static bool take_section(Window *object, uint64_t offset, uint64_t size, Source *section,
                         Error *error) {
  if (source_slice(&object->source, offset, size).extent.size < size)
    return damaged(offset, error);
  for (Text byte; size > 0; offset++, size--) {
    if (!window_read(object, offset, 1, &byte, error))
      return false;
    if (byte.data[0] != '\0')
      break;
  }
  *section = source_slice(&object->source, offset, size);
  return true;
}

static bool take_offload(Window *object, Text target, uint64_t offset, uint64_t size,
                         ObjectSections *found, Error *error) {
  OffloadSection section = {0};
  return (!target.size || (section.target = arena_string(&found->arena, target, error))) &&
         take_section(object, offset, size, &section.bytes, error) &&
         (!section.bytes.extent.size || ARRAY_PUSH(&found->offload, section, error));
}

// The name may lie in the window. An object with both sections of bitcode has one module in two
// forms, and the first is taken.
static bool offer_section(Window *object, Text name, uint64_t offset, uint64_t size,
                          ObjectSections *found, Error *error) {
  if (text_is(name, ".llvmbc") || text_is(name, ".llvm.lto"))
    return found->bitcode.extent.size || take_section(object, offset, size, &found->bitcode, error);
  if (text_is(name, ".llvm.offloading") || text_is(name, ".hip_fatbin"))
    return take_offload(object, TEXT(""), offset, size, found, error);
  if (text_consume(&name, BUNDLE_MAGIC))
    return take_offload(object, name, offset, size, found, error);
  found->has_fatbin |= text_is(name, ".nv_fatbin") || text_is(name, "__nv_relfatbin");
  return true;
}

// No name that matters is longer than this, and one for each function can be.
static Text name_at(Text names, uint64_t offset) {
  enum { LONGEST_NAME = 200 };
  Text rest = text_slice(text_from(names, offset), 0, LONGEST_NAME);
  return text_slice(rest, 0, strnlen(rest.data, rest.size));
}

typedef struct {
  Window *object;
  bool wide;
  bool big_endian;
  uint64_t table;
} Elf;

typedef struct {
  uint64_t name;
  uint64_t type;
  uint64_t offset;
  uint64_t size;
  uint64_t link;
} ElfSection;

#define FIELD_AT(bytes, Type, field, big_endian)                                                   \
  number_at(bytes, offsetof(Type, field), sizeof((Type){0}.field), big_endian)
#define ELF_FIELD(elf, bytes, Type, field)                                                         \
  ((elf)->wide ? FIELD_AT(bytes, Elf64_##Type, field, (elf)->big_endian)                           \
               : FIELD_AT(bytes, Elf32_##Type, field, (elf)->big_endian))

static bool read_elf_section(const Elf *elf, uint64_t index, ElfSection *section, Error *error) {
  size_t size = elf->wide ? sizeof(Elf64_Shdr) : sizeof(Elf32_Shdr);
  Text bytes;
  if (!read_header(elf->object, elf->table + index * size, size, &bytes, error))
    return false;
  *section = (ElfSection){.name = ELF_FIELD(elf, bytes, Shdr, sh_name),
                          .type = ELF_FIELD(elf, bytes, Shdr, sh_type),
                          .offset = ELF_FIELD(elf, bytes, Shdr, sh_offset),
                          .size = ELF_FIELD(elf, bytes, Shdr, sh_size),
                          .link = ELF_FIELD(elf, bytes, Shdr, sh_link)};
  return true;
}

static bool search_elf(const Elf *elf, uint64_t count, Text names, ObjectSections *found,
                       Error *error) {
  for (uint64_t i = 1; i < count; i++) {
    ElfSection section;
    if (!read_elf_section(elf, i, &section, error))
      return false;
    bool may_matter = section.type == SHT_PROGBITS || section.type >= SHT_LOOS;
    if (may_matter && !offer_section(elf->object, name_at(names, section.name), section.offset,
                                     section.size, found, error))
      return false;
  }
  return true;
}

static bool find_in_elf(Window *object, ObjectSections *found, Error *error) {
  Text header;
  if (!read_header(object, 0, sizeof(Elf64_Ehdr), &header, error))
    return false;
  Elf elf = {.object = object,
             .wide = header.data[EI_CLASS] == ELFCLASS64,
             .big_endian = header.data[EI_DATA] == ELFDATA2MSB};
  elf.table = ELF_FIELD(&elf, header, Ehdr, e_shoff);
  uint64_t count = ELF_FIELD(&elf, header, Ehdr, e_shnum);
  uint64_t names_index = ELF_FIELD(&elf, header, Ehdr, e_shstrndx);
  if (elf.table == 0)
    return true;
  // Numbers too large for the file's header are in the first section's.
  ElfSection first;
  ElfSection names;
  if (!read_elf_section(&elf, 0, &first, error) ||
      !read_elf_section(&elf, names_index == SHN_XINDEX ? first.link : names_index, &names, error))
    return false;
  Source table = source_slice(&object->source, names.offset, names.size);
  if (table.extent.size < names.size)
    return damaged(names.offset, error);
  SCOPED(arena_free) Arena scratch = {0};
  Text strings;
  return source_map(&table, &scratch, &strings, error) &&
         search_elf(&elf, count ? count : first.size, strings, found, error);
}

// Sizes and field offsets of <mach-o/loader.h>.
typedef struct {
  size_t header_size;
  uint64_t segment_command;
  size_t segment_size;
  size_t section_size;
  size_t address_size;
} MachLayout;

static const MachLayout mach_32 = {28, 0x01, 56, 68, 4};
static const MachLayout mach_64 = {32, 0x19, 72, 80, 8};

static bool search_segment(Window *object, const MachLayout *layout, uint64_t start, uint64_t end,
                           ObjectSections *found, Error *error) {
  enum { SEGMENT_NAME = 16, ADDRESS = 32 };
  for (uint64_t at = start + layout->segment_size; at + layout->section_size <= end;
       at += layout->section_size) {
    Text section;
    if (!read_header(object, at, layout->section_size, &section, error))
      return false;
    size_t word = layout->address_size;
    Source *wanted = text_starts_with(section, TEXT("__bitcode\0"))   ? &found->bitcode
                     : text_starts_with(section, TEXT("__remarks\0")) ? &found->remarks
                                                                      : NULL;
    if (wanted && text_starts_with(text_from(section, SEGMENT_NAME), TEXT("__LLVM\0")) &&
        !take_section(object, number_at(section, ADDRESS + 2 * word, 4, false),
                      number_at(section, ADDRESS + word, word, false), wanted, error))
      return false;
  }
  return true;
}

static bool find_in_mach_o(Window *object, ObjectSections *found, Error *error) {
  enum { COMMAND_COUNT = 16, COMMAND_HEADER_SIZE = 8 };
  Text header;
  if (!read_header(object, 0, mach_32.header_size, &header, error))
    return false;
  const MachLayout *layout = header.data[0] == '\xCF' ? &mach_64 : &mach_32;
  uint64_t count = number_at(header, COMMAND_COUNT, 4, false);
  for (uint64_t at = layout->header_size; count > 0; count--) {
    Text command;
    if (!read_header(object, at, COMMAND_HEADER_SIZE, &command, error))
      return false;
    uint64_t size = number_at(command, 4, 4, false);
    if (size < COMMAND_HEADER_SIZE)
      return damaged(at, error);
    if (number_at(command, 0, 4, false) == layout->segment_command &&
        !search_segment(object, layout, at, at + size, found, error))
      return false;
    at += size;
  }
  return true;
}

typedef struct {
  uint64_t table;
  uint64_t count;
  uint64_t strings;
  bool is_linked;
} Coff;

// A linked file has its header after a DOS program. One from /bigobj has wider numbers.
static bool read_coff_header(Window *object, Coff *coff, Error *error) {
  enum { HEADER_SIZE = 20, BIG_HEADER_SIZE = 56, SIGNATURE_POINTER = 0x3C };
  Text header;
  if (!window_read(object, 0, SIGNATURE_POINTER + 4, &header, error))
    return false;
  if (text_starts_with(header, TEXT("\0\0\xFF\xFF"))) {
    *coff =
        (Coff){BIG_HEADER_SIZE, number_at(header, 44, 4, false),
               .strings = number_at(header, 48, 4, false) + 20 * number_at(header, 52, 4, false)};
    return true;
  }
  bool is_linked = text_starts_with(header, TEXT("MZ"));
  uint64_t start = is_linked ? number_at(header, SIGNATURE_POINTER, 4, false) + 4 : 0;
  if (!read_header(object, start, HEADER_SIZE, &header, error))
    return false;
  *coff =
      (Coff){start + HEADER_SIZE + number_at(header, 16, 2, false), number_at(header, 2, 2, false),
             number_at(header, 8, 4, false) + 18 * number_at(header, 12, 4, false), is_linked};
  return true;
}

static bool find_in_coff(Window *object, ObjectSections *found, Error *error) {
  enum { SECTION_SIZE = 40, NAME_SIZE = 8, TRUE_SIZE = 8, PADDED_SIZE = 16, OFFSET = 20 };
  Coff coff;
  if (!read_coff_header(object, &coff, error))
    return false;
  SCOPED(arena_free) Arena scratch = {0};
  Source table = source_slice(&object->source, coff.strings, UINT64_MAX);
  Text strings;
  if (!source_map(&table, &scratch, &strings, error))
    return false;
  for (uint64_t i = 0; i < coff.count; i++) {
    Text section;
    if (!read_header(object, coff.table + i * SECTION_SIZE, SECTION_SIZE, &section, error))
      return false;
    Text name = name_at(text_slice(section, 0, NAME_SIZE), 0);
    uint64_t number = 0;
    if (text_consume(&name, TEXT("/")) && text_to_unsigned(name, &number))
      name = name_at(strings, number);
    uint64_t size = number_at(section, PADDED_SIZE, 4, false);
    if (coff.is_linked)
      size = smaller(size, number_at(section, TRUE_SIZE, 4, false));
    if (!offer_section(object, name, number_at(section, OFFSET, 4, false), size, found, error))
      return false;
  }
  return true;
}

static bool read_leb128(Window *object, uint64_t *at, uint64_t *number, Error *error) {
  *number = 0;
  for (unsigned shift = 0; shift < 35; shift += 7) {
    Text byte;
    if (!read_header(object, (*at)++, 1, &byte, error))
      return false;
    *number |= (uint64_t)(byte.data[0] & 0x7F) << shift;
    if (!(byte.data[0] & 0x80))
      return true;
  }
  return damaged(*at, error);
}

// A section is its id and its size. A custom one has the id 0, and starts with its name.
static bool find_in_wasm(Window *object, ObjectSections *found, Error *error) {
  enum { HEADER_SIZE = 8 };
  for (uint64_t at = HEADER_SIZE, end = 0; at < object->source.extent.size; at = end) {
    uint64_t id = 0;
    uint64_t size = 0;
    if (!read_leb128(object, &at, &id, error) || !read_leb128(object, &at, &size, error))
      return false;
    if ((end = at + size) > object->source.extent.size)
      return damaged(at, error);
    if (id != 0)
      continue;
    Text name;
    if (!read_leb128(object, &at, &size, error))
      return false;
    if (at + size > end)
      return damaged(at, error);
    if (!window_read(object, at, size, &name, error) ||
        !offer_section(object, name, at + size, end - at - size, found, error))
      return false;
  }
  return true;
}

void object_sections_free(ObjectSections *sections) {
  array_free(&sections->offload);
  arena_free(&sections->arena);
}

bool object_find_sections(Window *object, Content format, ObjectSections *sections, Error *error) {
  if (format == CONTENT_ELF)
    return find_in_elf(object, sections, error);
  if (format == CONTENT_MACH_O)
    return find_in_mach_o(object, sections, error);
  return (format == CONTENT_COFF ? find_in_coff : find_in_wasm)(object, sections, error);
}
