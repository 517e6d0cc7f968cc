#include "analysis/stats/remarks/loop_advice.h"

#include "analysis/names/demangle.h"

typedef enum { IN_C, IN_CPP, IN_RUST, IN_FORTRAN, IN_OTHER, LANGUAGE_COUNT } Language;

typedef struct {
  const char *names;  // Parts of the reasons' names, separated by spaces.
  const char *saying; // If set, a part that the message must have too.
  const char *advice;
  const char *remedies[LANGUAGE_COUNT]; // Optional. C++ falls back on C.
} Obstacle;

// The first match counts, and causes come before the obstacles that they bring with them.
static const Obstacle known[] = {
    {"Disabled",
     "disabled",
     "Vectorization is switched off for this loop.",
     {[IN_C] = "Remove its #pragma clang loop vectorize(disable) or vectorize_width(1).",
      [IN_FORTRAN] = "Remove its !DIR$ NOVECTOR."}},
    {"CantVectorizeLibcall",
     "library call",
     "A math function that may set errno has no vector form.",
     {[IN_C] = "Compile with -fno-math-errno; sin, exp and the like also need -fveclib=libmvec."}},
    {"CantVectorizeLibcall CantVectorizeIntrinsic StructCall",
     NULL,
     "Move the call out of the loop, or let it be inlined.",
     {[IN_C] = "Define the callee static inline in a header, or build with -flto.",
      [IN_CPP] = "Define the callee in a header or build with -flto, and keep virtual calls, "
                 "allocation and push_back out of the loop.",
      [IN_RUST] = "Mark the callee #[inline], and keep allocation, push, drops and dyn calls out "
                  "of the loop.",
      [IN_FORTRAN] = "Make the callee an internal procedure, or build with -flto."}},
    {"NonSimple Nontemporal",
     NULL,
     "Volatile, atomic and non-temporal accesses stay scalar: work on a plain local copy, and "
     "read or write the original outside the loop.",
     {0}},
    {"NoInductionVariable NoIntegerInductionVariable",
     NULL,
     "The loop has no counter, as when it walks a list: keep the data in an array, and step "
     "through it by a fixed amount.",
     {[IN_CPP] = "Prefer std::vector to std::list, std::map and std::set.",
      [IN_RUST] = "Iterate over a slice or a range."}},
    {"EarlyExit Uncountable CantComputeNumberOfIterations PotentiallyFaulting",
     NULL,
     "The number of iterations must be known on entry: compute the bound before the loop, and "
     "set a flag instead of leaving early.",
     {[IN_C] = "Copy a bound that is read through a pointer into a local.",
      [IN_CPP] = "Copy size() into a local, and index with [] instead of at().",
      [IN_RUST] = "A bounds check is an early exit too: use iter() and zip(), or slice to the "
                  "length before the loop."}},
    {"LoopContains CFGNotUnderstood UnsupportedOuterLoop NotInnerMostLoop",
     NULL,
     "Only innermost loops with plain branches are vectorized: turn multi-way branches into "
     "arithmetic or a table, or move them out of the loop.",
     {[IN_CPP] = "A call that may throw is a branch too, unless it is noexcept.",
      [IN_RUST] = "A call that may panic is a branch too, unless panic = \"abort\"."}},
    {"CantReorderFPOps UnsafeFP",
     NULL,
     "Vectorizing would reorder floating-point operations, which changes the rounding.",
     {[IN_C] = "If that is acceptable, put #pragma clang loop vectorize(enable) before the loop, "
               "or compile with -ffast-math.",
      [IN_RUST] = "If that is acceptable, keep an array of 8 partial results over "
                  "chunks_exact(8), and combine them after the loop.",
      [IN_FORTRAN] = "If that is acceptable, compile with -ffast-math."}},
    {"ValueUsedOutsideLoop UnsupportedPhi",
     NULL,
     "A variable carries a value from one iteration to the next: compute it from the index, make "
     "it a plain sum, product, minimum, maximum or bitwise reduction, or give it a loop of its "
     "own.",
     {[IN_C] = "A floating-point minimum or maximum also needs -ffast-math."}},
    {"UnsafeDep",
     "Backward",
     "An iteration reads what an earlier one wrote: write to a separate array, or move that "
     "statement to a loop of its own.",
     {[IN_C] = "#pragma clang loop distribute(enable) tries the latter."}},
    {"UnsafeDep CantIdentifyArrayBounds CantCheckMemDeps CantReorderMemOps RuntimeChecks",
     NULL,
     "The compiler cannot tell that the memory accesses are independent: index by the loop "
     "counter, and write to an array that the loop does not read.",
     {[IN_C] = "Declare the pointers restrict or, if no two iterations touch the same element, "
               "put #pragma clang loop vectorize(assume_safety) before the loop.",
      [IN_CPP] = "Declare the pointers __restrict or, if no two iterations touch the same "
                 "element, put #pragma clang loop vectorize(assume_safety) before the loop.",
      [IN_RUST] = "Pass the arrays as separate slice arguments, by split_at_mut if need be.",
      [IN_FORTRAN] = "Prefer contiguous dummy arrays to pointers."}},
    {"LoopInvariantAddress",
     NULL,
     "Every iteration writes to one address: use a local variable, and store it after the loop.",
     {0}},
    {"NoCFGForSelect Conditional",
     NULL,
     "A branch guards something that cannot be done for all elements: compute both values and "
     "choose between them, or move the rare case to a loop of its own.",
     {0}},
    {"CantVectorizeInstruction CantVectorizeStore InvalidCost",
     NULL,
     "An operation or a type has no vector form: work on plain integers and floats, not on "
     "structures, SIMD types or assembly. A loop that is already SIMD code needs no change.",
     {0}},
    {"OptForSize",
     NULL,
     "The loop is optimized for size, as short and cold loops are too, so it may have no "
     "run-time checks and no scalar remainder.",
     {[IN_C] = "Compile with -O2, or put #pragma clang loop vectorize(enable) before the loop.",
      [IN_RUST] = "Build with -Copt-level=3.",
      [IN_FORTRAN] = "Compile with -O2."}},
    {"LowTripCount SingleIterationLoop",
     NULL,
     "The loop is too short to gain: merge it with the loop around it.",
     {0}},
    {"NotBeneficial",
     NULL,
     "Vector code would be no faster on this target: use consecutive elements and narrower types, "
     "or allow newer instructions.",
     {[IN_C] = "Try -O2 -march=native, and see that no pragma disables it; #pragma clang loop "
               "vectorize_width(4) overrules the estimate.",
      [IN_RUST] = "Try -Ctarget-cpu=native.",
      [IN_FORTRAN] = "Try -march=native."}},
    {"ForceOnly",
     NULL,
     "The vectorizer is off at this optimization level.",
     {[IN_C] = "Compile with -O2 or -O3, and without -fno-vectorize.",
      [IN_RUST] = "Build with -Copt-level=3.",
      [IN_FORTRAN] = "Compile with -O2 or -O3."}},
    {"",
     NULL,
     "Reduce the loop to a counted one over arrays, with no calls, and add the rest back until "
     "it stops vectorizing.",
     {0}},
};
_Static_assert(COUNT_OF(known) <= 8 * sizeof(Obstacles), "each obstacle is a bit");

// Later ones are mostly effects of these, and the next build will tell.
enum { MOST_ADVICE = 3 };

static bool is_described(const Obstacle *obstacle, Text name, Text message) {
  if (obstacle->saying && !text_contains(message, text_of(obstacle->saying)))
    return false;
  for (Text rest = text_of(obstacle->names), part; text_next(&rest, ' ', &part);)
    if (text_contains(name, part))
      return true;
  return false;
}

Obstacles obstacle_of(Text name, Text message) {
  // Older versions of LLVM give no reason where later ones give this.
  if (name.size == 0)
    name = TEXT("MissedForceOnly");
  // Dependence analysis says this of what both reads and writes memory, and is no call. LLVM takes
  // a volatile or atomic store for that.
  if (text_is(message, "instruction cannot be vectorized"))
    name = TEXT("NonSimpleStore");
  size_t number = 0;
  while (number + 1 < COUNT_OF(known) && !is_described(&known[number], name, message))
    number++;
  return (Obstacles)1 << number;
}

static Language language_of(Text function, Text file) {
  static const char *const cpp[] = {"cpp", "cc",   "cxx", "c++", "C",  "hpp",
                                    "hh",  "cppm", "cu",  "hip", "mm", NULL};
  static const char *const c[] = {"c", "h", "i", "inc", "inl", "def", "m", "cl", "y", "l", NULL};
  static const char *const fortran[] = {"f", "for", "f90", "f95", "f03", "f08",
                                        "F", "F90", "F95", "F03", "F08", NULL};
  Text extension = TEXT("");
  for (Text rest = text_basename(file); text_next(&rest, '.', &extension) && rest.size;)
    continue;
  if (is_rust_symbol(function) || text_is(extension, "rs"))
    return IN_RUST;
  if (text_starts_with(function, TEXT("_Q")) || text_is_among(extension, fortran))
    return IN_FORTRAN;
  bool is_mangled = text_starts_with(function, TEXT("_Z")) || text_starts_with(function, TEXT("?"));
  if ((is_mangled && !text_is(extension, "d")) || text_is_among(extension, cpp))
    return IN_CPP;
  // Any other language gets advice with no syntax in it.
  bool is_foreign = is_d_symbol(function) || text_starts_with(function, TEXT("$s")) ||
                    text_starts_with(function, TEXT("julia_"));
  return !is_foreign && (file.size == 0 || text_is_among(extension, c)) ? IN_C : IN_OTHER;
}

static void append_sentence(Buffer *out, const char *sentence) {
  if (sentence && out->size)
    buffer_append_byte(out, ' ');
  if (sentence)
    buffer_append(out, text_of(sentence));
}

void advice_append(Buffer *out, Obstacles obstacles, Text function, Text file) {
  Language language = language_of(function, file);
  for (size_t i = 0, given = 0; i < COUNT_OF(known) && given < MOST_ADVICE; i++) {
    if (!(obstacles >> i & 1))
      continue;
    const char *const *remedies = known[i].remedies;
    append_sentence(out, known[i].advice);
    append_sentence(out, remedies[language == IN_CPP && !remedies[IN_CPP] ? IN_C : language]);
    given++;
  }
}
