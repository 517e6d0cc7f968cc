#include "analysis/machine/summary.h"

#include "analysis/base/interner.h"
#include "analysis/names/foreign_paths.h"

enum { MOST_FRAMES = 64, MOST_TRIES = 8 };

const ObjectFile *object_open(Text bytes, Arena *arena, Error *error) {
  if ((uintptr_t)bytes.data % sizeof(uint64_t) != 0 && !arena_keep(arena, &bytes, error))
    return NULL;
  char problem[sizeof error->message / 2];
  ObjectFile *file = object_file_open(bytes.data, bytes.size, problem, sizeof problem);
  if (!file)
    error_set(error, ERROR_BAD_OBJECT, "the object is damaged or cut: %s", problem);
  return file && arena_adopt(arena, file, object_file_close, error) ? file : NULL;
}

typedef struct {
  ObjectSummary *summary;
  ObjectLines *lines;
  const Pattern *foreign;
  const ObjectFunction *function;
  Code code;
  Interner names; // Of the function's calls, or of its inlined calls.
} Summarizer;

static void summarizer_free(Summarizer *summarizer) {
  code_free(&summarizer->code);
  interner_free(&summarizer->names);
}

// The optimizer leaves some instructions without a line, so those before one stand in for it.
static bool locate(Summarizer *summarizer, uint32_t instruction, Site *site, Error *error) {
  SourceFrame frames[MOST_FRAMES];
  size_t count = 0;
  for (uint32_t back = 0; back <= smaller(instruction, MOST_TRIES) && !(count && frames[0].line);
       back++)
    count = object_lines_frames(summarizer->lines,
                                summarizer->code.instructions.items[instruction - back].offset,
                                frames, MOST_FRAMES);
  site->own = site->inner = count ? frames[0] : (SourceFrame){.file = ""};
  bool is_foreign = true;
  for (size_t i = 0; i < count; i++) {
    if (!is_foreign) {
      site->context = (site->context + frames[i].line) * 1000003 + frames[i].column;
      continue;
    }
    site->own = frames[i];
    if (i + 1 < count &&
        !pattern_match(summarizer->foreign, text_of(frames[i].file), &is_foreign, error))
      return false;
  }
  return true;
}

static bool add_site(Summarizer *summarizer, Site site, uint32_t instruction, Error *error) {
  site.count = 1;
  return locate(summarizer, instruction, &site, error) &&
         ARRAY_PUSH(&summarizer->summary->sites, site, error);
}

static bool add_loops_and_blocks(Summarizer *summarizer, Error *error) {
  const Code *code = &summarizer->code;
  for (size_t i = 0; i < code->loops.count; i++) {
    const CodeLoop *loop = &code->loops.items[i];
    const CodeBlock *latch = &code->blocks.items[loop->latch];
    if (loop->is_innermost &&
        !add_site(summarizer, (Site){SITE_LOOP, .mix = loop->mix}, latch->end - 1, error))
      return false;
  }
  for (size_t i = 0; i < code->blocks.count; i++) {
    const CodeBlock *block = &code->blocks.items[i];
    if (!block->mix.packed || (block->loop && code->loops.items[block->loop - 1].is_innermost))
      continue;
    Work wanted = block->mix.arithmetic ? WORK_ARITHMETIC : WORK_SHUFFLE;
    uint32_t first = block->first;
    while (first + 1 < block->end && code->instructions.items[first].work != wanted)
      first++;
    if (!add_site(summarizer, (Site){SITE_PACKED, .mix = block->mix}, first, error))
      return false;
  }
  return true;
}

// The sites of one kind are added together, and `names` numbers them.
static bool count_again(Summarizer *summarizer, Text name, bool *is_known, Error *error) {
  size_t known = summarizer->names.keys.count;
  size_t number = 0;
  if (!interner_add(&summarizer->names, name, &number, error))
    return false;
  if ((*is_known = number < known))
    summarizer->summary->sites.items[summarizer->summary->sites.count - known + number].count++;
  return true;
}

static bool add_calls(Summarizer *summarizer, Error *error) {
  const Code *code = &summarizer->code;
  interner_free(&summarizer->names);
  for (uint32_t i = 0; i < code->instructions.count; i++) {
    ObjectName callee =
        code_callee(summarizer->summary->file, summarizer->function, &code->instructions.items[i]);
    Site site = {SITE_CALL, .name = {callee.data, callee.size}};
    bool is_known = false;
    if (callee.size && (!count_again(summarizer, site.name, &is_known, error) ||
                        (!is_known && !add_site(summarizer, site, i, error))))
      return false;
  }
  return true;
}

static bool add_inlined(Summarizer *summarizer, Error *error) {
  interner_free(&summarizer->names);
  const char *name = NULL;
  for (size_t i = 0; (name = object_lines_inlined(summarizer->lines, i)); i++) {
    Site site = {SITE_INLINED, text_of(name), 1, .own.file = "", .inner.file = ""};
    bool is_known = false;
    if (!count_again(summarizer, site.name, &is_known, error) ||
        (!is_known && !ARRAY_PUSH(&summarizer->summary->sites, site, error)))
      return false;
  }
  return true;
}

static void take_counts(const Code *code, const ObjectFile *file, FunctionSummary *out) {
  out->bytes = code->size;
  out->is_understood = file->machine != MACHINE_OTHER;
  // Elsewhere, bytes that are no instruction mean that the disassembler has lost its way.
  out->is_decoded = out->is_understood || code->unknown_bytes == 0;
  out->mix = code->mix;
  out->mix.instructions = (int64_t)code->instructions.count;
  if (!out->is_understood)
    return;
  out->frame = code_frame_size(code, file);
  out->loops = (int64_t)code->loops.count;
  for (size_t i = 0; i < code->loops.count; i++)
    out->vector_loops += code->loops.items[i].is_innermost && code->loops.items[i].mix.packed;
}

static bool summarize(Summarizer *summarizer, Disassembler *disassembler, FunctionSummary *out,
                      Error *error) {
  ObjectSummary *summary = summarizer->summary;
  const ObjectFunction *function = summarizer->function;
  *out = (FunctionSummary){{function->name.data, function->name.size},
                           object_lines_enter(summarizer->lines, function),
                           function->size,
                           .first_site = summary->sites.count};
  if (!disassembler)
    return true;
  if (!code_read(&summarizer->code, disassembler, summary->file, function, error))
    return false;
  summary->unknown_bytes += summarizer->code.unknown_bytes;
  take_counts(&summarizer->code, summary->file, out);
  if (summarizer->foreign && out->is_understood && out->name.size &&
      !(add_loops_and_blocks(summarizer, error) && add_calls(summarizer, error) &&
        add_inlined(summarizer, error)))
    return false;
  out->site_count = summary->sites.count - out->first_site;
  return true;
}

ObjectSummary *object_summarize(const ObjectFile *file, bool with_sites, Arena *arena,
                                Error *error) {
  SCOPED(summarizer_free)
  Summarizer summarizer = {ARENA_NEW(arena, ObjectSummary, 1, error),
                           .lines = object_lines_open(file)};
  ObjectSummary *summary = summarizer.summary;
  Disassembler *disassembler = NULL;
  if (!arena_adopt(arena, summarizer.lines, object_lines_close, error) || !summary ||
      !arena_adopt(arena, &summary->sites, array_free, error) ||
      !(summary->functions = ARENA_NEW(arena, FunctionSummary, file->function_count, error)) ||
      (with_sites && !(summarizer.foreign = foreign_paths_compile(arena, error))) ||
      !disassembler_open(file, arena, &disassembler, error))
    return NULL;
  summary->file = file;
  summary->producer = text_of(object_lines_producer(summarizer.lines));
  for (size_t i = 0; i < file->function_count; i++) {
    summarizer.function = &file->functions[i];
    if (!summarize(&summarizer, disassembler, &summary->functions[i], error))
      return NULL;
  }
  return summary;
}
