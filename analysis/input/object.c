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

// An object with both sections has one module in two forms, and the first is taken.
static bool search_elf(const Elf *elf, uint64_t count, Text names, Source *found, Error *error) {
  for (uint64_t i = 1; i < count && found->extent.size == 0; i++) {
    ElfSection section;
    if (!read_elf_section(elf, i, &section, error))
      return false;
    Text name = text_from(names, section.name);
    bool is_bitcode =
        text_starts_with(name, TEXT(".llvmbc\0")) || text_starts_with(name, TEXT(".llvm.lto\0"));
    if (is_bitcode && section.type != SHT_NOBITS &&
        !take_section(elf->object, section.offset, section.size, found, error))
      return false;
  }
  return true;
}

static bool find_in_elf(Window *object, Source *found, Error *error) {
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
                           Text name, Source *found, Error *error) {
  enum { SEGMENT_NAME = 16, ADDRESS = 32 };
  for (uint64_t at = start + layout->segment_size; at + layout->section_size <= end;
       at += layout->section_size) {
    Text section;
    if (!read_header(object, at, layout->section_size, &section, error))
      return false;
    size_t word = layout->address_size;
    if (text_starts_with(section, name) &&
        text_starts_with(text_from(section, SEGMENT_NAME), TEXT("__LLVM\0")))
      return take_section(object, number_at(section, ADDRESS + 2 * word, 4, false),
                          number_at(section, ADDRESS + word, word, false), found, error);
  }
  return true;
}

// Finds a section of the __LLVM segment. Its name ends in NUL.
static bool find_in_mach_o(Window *object, Text name, Source *found, Error *error) {
  enum { COMMAND_COUNT = 16, COMMAND_HEADER_SIZE = 8 };
  Text header;
  if (!read_header(object, 0, mach_32.header_size, &header, error))
    return false;
  const MachLayout *layout = header.data[0] == '\xCF' ? &mach_64 : &mach_32;
  uint64_t count = number_at(header, COMMAND_COUNT, 4, false);
  for (uint64_t at = layout->header_size; count > 0 && found->extent.size == 0; count--) {
    Text command;
    if (!read_header(object, at, COMMAND_HEADER_SIZE, &command, error))
      return false;
    uint64_t size = number_at(command, 4, 4, false);
    if (size < COMMAND_HEADER_SIZE)
      return damaged(at, error);
    if (number_at(command, 0, 4, false) == layout->segment_command &&
        !search_segment(object, layout, at, at + size, name, found, error))
      return false;
    at += size;
  }
  return true;
}

bool object_find_bitcode(Window *object, Content format, Source *section, Error *error) {
  *section = source_slice(&object->source, 0, 0);
  if (format == CONTENT_COFF)
    return true;
  return format == CONTENT_ELF ? find_in_elf(object, section, error)
                               : find_in_mach_o(object, TEXT("__bitcode\0"), section, error);
}

bool object_find_remarks(Window *object, Content format, Source *section, Error *error) {
  *section = source_slice(&object->source, 0, 0);
  return format != CONTENT_MACH_O || find_in_mach_o(object, TEXT("__remarks\0"), section, error);
}
