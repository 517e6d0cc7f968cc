#include "analysis/read/bitstream_info.h"

// The number of inherited abbreviations bounds the time that entering a block takes.
enum { MAX_INHERITED = 1024, MAX_NAMES = 1 << 16 };

typedef struct {
  uint32_t block_id;
  uint32_t is_record;
  uint32_t code;
} NameKey;

void block_info_free(BlockInfo *info) {
  for (size_t i = 0; i < info->inheritances.count; i++)
    array_free(&info->inheritances.items[i].abbreviations);
  array_free(&info->inheritances);
  interner_free(&info->named);
  array_free(&info->names);
  arena_free(&info->arena);
  *info = (BlockInfo){0};
}

static bool require_subject(Bitstream *cursor) {
  if (!cursor->info.has_subject)
    bitstream_fail(cursor, "BLOCKINFO describes a block without saying which");
  return cursor->info.has_subject;
}

static bool add_name(Bitstream *cursor, NameKey key, const BitstreamRecord *record, size_t first) {
  BlockInfo *info = &cursor->info;
  if (info->names.count == MAX_NAMES) {
    bitstream_fail(cursor, "BLOCKINFO gives over %d names", MAX_NAMES);
    return false;
  }
  Text name = {0};
  size_t number = 0;
  if (!bitstream_record_text(record, first, &info->arena, &name, &cursor->error) ||
      !ARRAY_RESERVE(&info->names, info->names.count + 1, &cursor->error) ||
      !interner_add(&info->named, KEY_OF(key), &number, &cursor->error))
    return false;
  // As in LLVM, a block keeps its last name and a record its first.
  if (number == info->names.count)
    info->names.items[info->names.count++] = name;
  else if (!key.is_record)
    info->names.items[number] = name;
  return true;
}

void block_info_take_record(Bitstream *cursor) {
  BlockInfo *info = &cursor->info;
  uint64_t position = cursor->bits.position;
  BitstreamRecord record = bitstream_read_record(cursor);
  cursor->bits.position = position;

  if (record.code == INFO_BLOCK_NAME && require_subject(cursor))
    add_name(cursor, (NameKey){.block_id = info->subject}, &record, 0);
  if (record.code != INFO_SET_SUBJECT && record.code != INFO_RECORD_NAME)
    return;
  if (record.count == 0 || record.operands[0] > UINT32_MAX) {
    bitstream_fail(cursor, "a BLOCKINFO record has no valid id");
  } else if (record.code == INFO_SET_SUBJECT) {
    info->has_subject = true;
    info->subject = (uint32_t)record.operands[0];
  } else if (require_subject(cursor)) {
    add_name(cursor, (NameKey){info->subject, true, (uint32_t)record.operands[0]}, &record, 1);
  }
}

void block_info_take_abbreviation(Bitstream *cursor, const Abbreviation *abbreviation) {
  BlockInfo *info = &cursor->info;
  if (info->abbreviation_count == MAX_INHERITED) {
    bitstream_fail(cursor, "BLOCKINFO defines over %d abbreviations", MAX_INHERITED);
    return;
  }
  if (!require_subject(cursor))
    return;
  Inheritance *inheritance = block_info_inheritance(info, info->subject);
  if (!inheritance) {
    if (!ARRAY_PUSH(&info->inheritances, (Inheritance){.block_id = info->subject}, &cursor->error))
      return;
    inheritance = &info->inheritances.items[info->inheritances.count - 1];
  }
  if (ARRAY_PUSH(&inheritance->abbreviations, abbreviation, &cursor->error))
    info->abbreviation_count++;
}

static Text find_name(const BlockInfo *info, NameKey key) {
  size_t number = 0;
  return interner_find(&info->named, KEY_OF(key), &number) ? info->names.items[number] : TEXT("");
}

Text block_info_block_name(const BlockInfo *info, uint32_t block_id) {
  return find_name(info, (NameKey){.block_id = block_id});
}

Text block_info_record_name(const BlockInfo *info, uint32_t block_id, uint32_t code) {
  return find_name(info, (NameKey){block_id, true, code});
}

// Lower ids belong to the container, and BLOCKINFO cannot rename them.
enum { FIRST_APPLICATION_BLOCK = 8 };

// Each list is indexed by record code. The formatter would give every name a line.
// clang-format off
static const char *const info_records[] = {
    [1] = "SETBID", [2] = "BLOCKNAME", [3] = "SETRECORDNAME",
};
static const char *const module_records[] = {
    [1] = "VERSION", [2] = "TRIPLE", [3] = "DATALAYOUT", [4] = "ASM", [5] = "SECTIONNAME",
    [6] = "DEPLIB", [7] = "GLOBALVAR", [8] = "FUNCTION", [9] = "ALIAS_OLD", [11] = "GCNAME",
    [12] = "COMDAT", [13] = "VSTOFFSET", [14] = "ALIAS", [15] = "METADATA_VALUES_UNUSED",
    [16] = "SOURCE_FILENAME", [17] = "HASH", [18] = "IFUNC",
};
static const char *const attribute_records[] = {
    [1] = "ENTRY", [2] = "ENTRY",
};
static const char *const attribute_group_records[] = {
    [3] = "ENTRY",
};
static const char *const constant_records[] = {
    [1] = "SETTYPE", [2] = "NULL", [3] = "UNDEF", [4] = "INTEGER", [5] = "WIDE_INTEGER",
    [6] = "FLOAT", [7] = "AGGREGATE", [8] = "STRING", [9] = "CSTRING", [10] = "CE_BINOP",
    [11] = "CE_CAST", [12] = "CE_GEP_OLD", [13] = "CE_SELECT", [14] = "CE_EXTRACTELT",
    [15] = "CE_INSERTELT", [16] = "CE_SHUFFLEVEC", [17] = "CE_CMP", [18] = "INLINEASM_OLD",
    [19] = "CE_SHUFVEC_EX", [20] = "CE_INBOUNDS_GEP", [21] = "CST_CODE_BLOCKADDRESS", [22] = "DATA",
    [23] = "INLINEASM_OLD2", [24] = "CE_GEP_WITH_INRANGE_INDEX_OLD", [25] = "CE_UNOP",
    [26] = "POISON", [27] = "DSO_LOCAL_EQUIVALENT", [28] = "INLINEASM_OLD3", [29] = "NO_CFI_VALUE",
    [30] = "INLINEASM", [31] = "CE_GEP_WITH_INRANGE", [32] = "CE_GEP", [33] = "PTRAUTH",
    [34] = "PTRAUTH2",
};
static const char *const function_records[] = {
    [1] = "DECLAREBLOCKS", [2] = "INST_BINOP", [3] = "INST_CAST", [4] = "INST_GEP_OLD",
    [5] = "INST_SELECT", [6] = "INST_EXTRACTELT", [7] = "INST_INSERTELT", [8] = "INST_SHUFFLEVEC",
    [9] = "INST_CMP", [10] = "INST_RET", [11] = "INST_BR", [12] = "INST_SWITCH",
    [13] = "INST_INVOKE", [15] = "INST_UNREACHABLE", [16] = "INST_PHI", [19] = "INST_ALLOCA",
    [20] = "INST_LOAD", [23] = "INST_VAARG", [24] = "INST_STORE_OLD", [26] = "INST_EXTRACTVAL",
    [27] = "INST_INSERTVAL", [28] = "INST_CMP2", [29] = "INST_VSELECT",
    [30] = "INST_INBOUNDS_GEP_OLD", [31] = "INST_INDIRECTBR", [33] = "DEBUG_LOC_AGAIN",
    [34] = "INST_CALL", [35] = "DEBUG_LOC", [36] = "INST_FENCE", [37] = "INST_CMPXCHG_OLD",
    [38] = "INST_ATOMICRMW_OLD", [39] = "INST_RESUME", [40] = "INST_LANDINGPAD_OLD",
    [41] = "INST_LOADATOMIC", [42] = "INST_STOREATOMIC_OLD", [43] = "INST_GEP", [44] = "INST_STORE",
    [45] = "INST_STOREATOMIC", [46] = "INST_CMPXCHG", [47] = "INST_LANDINGPAD",
    [48] = "INST_CLEANUPRET", [49] = "INST_CATCHRET", [50] = "INST_CATCHPAD",
    [51] = "INST_CLEANUPPAD", [52] = "INST_CATCHSWITCH", [55] = "OPERAND_BUNDLE",
    [56] = "INST_UNOP", [57] = "INST_CALLBR", [58] = "INST_FREEZE", [59] = "INST_ATOMICRMW",
    [60] = "BLOCKADDR_USERS", [61] = "DEBUG_RECORD_VALUE", [62] = "DEBUG_RECORD_DECLARE",
    [63] = "DEBUG_RECORD_ASSIGN", [64] = "DEBUG_RECORD_VALUE_SIMPLE", [65] = "DEBUG_RECORD_LABEL",
    [66] = "DEBUG_RECORD_DECLARE_VALUE",
};
static const char *const identification_records[] = {
    [1] = "STRING", [2] = "EPOCH",
};
static const char *const symbol_records[] = {
    [1] = "ENTRY", [2] = "BBENTRY", [3] = "FNENTRY", [5] = "COMBINED_ENTRY",
};
static const char *const metadata_records[] = {
    [1] = "STRING_OLD", [2] = "VALUE", [3] = "NODE", [4] = "NAME", [5] = "DISTINCT_NODE",
    [6] = "KIND", [7] = "LOCATION", [8] = "OLD_NODE", [9] = "OLD_FN_NODE", [10] = "NAMED_NODE",
    [11] = "ATTACHMENT", [12] = "GENERIC_DEBUG", [13] = "SUBRANGE", [14] = "ENUMERATOR",
    [15] = "BASIC_TYPE", [16] = "FILE", [17] = "DERIVED_TYPE", [18] = "COMPOSITE_TYPE",
    [19] = "SUBROUTINE_TYPE", [20] = "COMPILE_UNIT", [21] = "SUBPROGRAM", [22] = "LEXICAL_BLOCK",
    [23] = "LEXICAL_BLOCK_FILE", [24] = "NAMESPACE", [25] = "TEMPLATE_TYPE",
    [26] = "TEMPLATE_VALUE", [27] = "GLOBAL_VAR", [28] = "LOCAL_VAR", [29] = "EXPRESSION",
    [30] = "OBJC_PROPERTY", [31] = "IMPORTED_ENTITY", [32] = "MODULE", [33] = "MACRO",
    [34] = "MACRO_FILE", [35] = "STRINGS", [36] = "GLOBAL_DECL_ATTACHMENT",
    [37] = "GLOBAL_VAR_EXPR", [38] = "INDEX_OFFSET", [39] = "INDEX", [40] = "LABEL",
    [41] = "STRING_TYPE", [44] = "COMMON_BLOCK", [45] = "GENERIC_SUBRANGE", [46] = "ARG_LIST",
    [47] = "ASSIGN_ID", [48] = "SUBRANGE_TYPE", [49] = "FIXED_POINT_TYPE",
};
static const char *const attachment_records[] = {
    [11] = "ATTACHMENT",
};
static const char *const type_records[] = {
    [1] = "NUMENTRY", [2] = "VOID", [3] = "FLOAT", [4] = "DOUBLE", [5] = "LABEL", [6] = "OPAQUE",
    [7] = "INTEGER", [8] = "POINTER", [9] = "FUNCTION_OLD", [10] = "HALF", [11] = "ARRAY",
    [12] = "VECTOR", [13] = "X86_FP80", [14] = "FP128", [15] = "PPC_FP128", [16] = "METADATA",
    [17] = "X86_MMX", [18] = "STRUCT_ANON", [19] = "STRUCT_NAME", [20] = "STRUCT_NAMED",
    [21] = "FUNCTION", [22] = "TOKEN", [23] = "BFLOAT", [24] = "X86_AMX", [25] = "OPAQUE_POINTER",
    [26] = "TARGET_TYPE",
};
static const char *const use_list_records[] = {
    [1] = "USELIST_CODE_DEFAULT", [2] = "USELIST_CODE_BB",
};
static const char *const module_path_records[] = {
    [1] = "ENTRY", [2] = "HASH",
};
static const char *const summary_records[] = {
    [1] = "PERMODULE", [2] = "PERMODULE_PROFILE", [3] = "PERMODULE_GLOBALVAR_INIT_REFS",
    [4] = "COMBINED", [5] = "COMBINED_PROFILE", [6] = "COMBINED_GLOBALVAR_INIT_REFS", [7] = "ALIAS",
    [8] = "COMBINED_ALIAS", [9] = "COMBINED_ORIGINAL_NAME", [10] = "VERSION", [11] = "TYPE_TESTS",
    [12] = "TYPE_TEST_ASSUME_VCALLS", [13] = "TYPE_CHECKED_LOAD_VCALLS",
    [14] = "TYPE_TEST_ASSUME_CONST_VCALL", [15] = "TYPE_CHECKED_LOAD_CONST_VCALL",
    [16] = "VALUE_GUID", [17] = "CFI_FUNCTION_DEFS", [18] = "CFI_FUNCTION_DECLS",
    [19] = "PERMODULE_RELBF", [20] = "FLAGS", [21] = "TYPE_ID", [22] = "TYPE_ID_METADATA",
    [23] = "PERMODULE_VTABLE_GLOBALVAR_INIT_REFS", [24] = "BLOCK_COUNT", [25] = "PARAM_ACCESS",
    [26] = "PERMODULE_CALLSITE_INFO", [27] = "PERMODULE_ALLOC_INFO",
    [28] = "COMBINED_CALLSITE_INFO", [29] = "COMBINED_ALLOC_INFO", [30] = "STACK_IDS",
    [31] = "ALLOC_CONTEXT_IDS", [32] = "CONTEXT_RADIX_TREE_ARRAY",
    [33] = "COMBINED_ALLOC_INFO_NO_CONTEXT",
};
static const char *const bundle_tag_records[] = {
    [1] = "OPERAND_BUNDLE_TAG",
};
static const char *const metadata_kind_records[] = {
    [6] = "KIND",
};
static const char *const blob_records[] = {
    [1] = "BLOB",
};
static const char *const sync_scope_records[] = {
    [1] = "SYNC_SCOPE_NAME",
};
// clang-format on

typedef struct {
  const char *name;
  const char *const *records;
  size_t record_count;
} BlockNames;

#define BLOCK(name, records) {name, records, COUNT_OF(records)}

static const BlockNames blocks[] = {
    [0] = BLOCK("BLOCKINFO_BLOCK", info_records),
    [8] = BLOCK("MODULE_BLOCK", module_records),
    [9] = BLOCK("PARAMATTR_BLOCK", attribute_records),
    [10] = BLOCK("PARAMATTR_GROUP_BLOCK_ID", attribute_group_records),
    [11] = BLOCK("CONSTANTS_BLOCK", constant_records),
    [12] = BLOCK("FUNCTION_BLOCK", function_records),
    [13] = BLOCK("IDENTIFICATION_BLOCK_ID", identification_records),
    [14] = BLOCK("VALUE_SYMTAB", symbol_records),
    [15] = BLOCK("METADATA_BLOCK", metadata_records),
    [16] = BLOCK("METADATA_ATTACHMENT_BLOCK", attachment_records),
    [17] = BLOCK("TYPE_BLOCK_ID", type_records),
    [18] = BLOCK("USELIST_BLOCK_ID", use_list_records),
    [19] = BLOCK("MODULE_STRTAB_BLOCK", module_path_records),
    [20] = BLOCK("GLOBALVAL_SUMMARY_BLOCK", summary_records),
    [21] = BLOCK("OPERAND_BUNDLE_TAGS_BLOCK", bundle_tag_records),
    [22] = BLOCK("METADATA_KIND_BLOCK", metadata_kind_records),
    [23] = BLOCK("STRTAB_BLOCK", blob_records),
    [24] = BLOCK("FULL_LTO_GLOBALVAL_SUMMARY_BLOCK", summary_records),
    [25] = BLOCK("SYMTAB_BLOCK", blob_records),
    [26] = BLOCK("SYNC_SCOPE_NAMES_BLOCK", sync_scope_records),
};

static BlockNames built_in_names(const Bitstream *cursor, uint32_t block_id) {
  bool applies = block_id == BLOCK_INFO || cursor->type == STREAM_BITCODE;
  return applies && block_id < COUNT_OF(blocks) ? blocks[block_id] : (BlockNames){0};
}

static Text choose_name(uint32_t block_id, Text given, const char *built_in) {
  if (given.size && block_id >= FIRST_APPLICATION_BLOCK)
    return given;
  return built_in ? text_of(built_in) : TEXT("");
}

Text bitstream_block_name(const Bitstream *cursor, uint32_t block_id) {
  return choose_name(block_id, block_info_block_name(&cursor->info, block_id),
                     built_in_names(cursor, block_id).name);
}

Text bitstream_record_name(const Bitstream *cursor, uint32_t block_id, uint32_t code) {
  BlockNames names = built_in_names(cursor, block_id);
  return choose_name(block_id, block_info_record_name(&cursor->info, block_id, code),
                     code < names.record_count ? names.records[code] : NULL);
}
