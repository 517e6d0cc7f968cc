#include "analysis/names/llvm_demangle.h"

#include <llvm/Demangle/Demangle.h>
#include <llvm/Demangle/ItaniumDemangle.h>
#include <llvm/Support/Allocator.h>

namespace {

namespace itanium = llvm::itanium_demangle;

// A symbol's parts may each be used many times, so a short one can stand for terabytes. This
// allocator keeps before each node about the least size of its text, and so knows that of the
// whole before anything is printed.
class MeasuringAllocator {
public:
  // The parser keeps that of the function around a lambda even where it leaves out all others.
  void omit_return_types() {
    omits_return_types = true;
  }

  void reset() {
    memory.Reset();
  }

  template <typename Type, typename... Parts> Type *makeNode(Parts &&...parts) {
    auto *size = static_cast<double *>(memory.Allocate(sizeof(double) + sizeof(Type), 8));
    *size = (1 + ... + size_of(parts));
    if constexpr (std::is_same_v<Type, itanium::FunctionEncoding>)
      return make_function(size + 1, std::forward<Parts>(parts)...);
    else
      return new (size + 1) Type(std::forward<Parts>(parts)...);
  }

  void *allocateNodeArray(size_t count) {
    return memory.Allocate<itanium::Node *>(count);
  }

  template <typename Part> static double size_of(const Part &part) {
    if constexpr (std::is_convertible_v<Part, const itanium::Node *>) {
      const itanium::Node *node = part;
      // NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): makeNode has put it there.
      return node ? reinterpret_cast<const double *>(node)[-1] : 0;
    } else if constexpr (std::is_same_v<Part, itanium::NodeArray>) {
      double sum = 0;
      for (const itanium::Node *node : part)
        sum += size_of(node);
      return sum;
    } else if constexpr (std::is_same_v<Part, std::string_view>) {
      return static_cast<double>(part.size());
    } else {
      return 0;
    }
  }

private:
  template <typename... Parts>
  itanium::FunctionEncoding *make_function(void *place, const itanium::Node *return_type,
                                           Parts &&...parts) {
    return new (place) itanium::FunctionEncoding(omits_return_types ? nullptr : return_type,
                                                 std::forward<Parts>(parts)...);
  }

  bool omits_return_types = false;
  llvm::BumpPtrAllocator memory;
};

} // namespace

char *llvm_demangle_itanium(const char *symbol, bool whole, size_t most) {
  itanium::ManglingParser<MeasuringAllocator> parser(symbol, symbol + strlen(symbol));
  if (!whole)
    parser.ASTAllocator.omit_return_types();
  const itanium::Node *name = parser.parse(whole);
  if (!name || MeasuringAllocator::size_of(name) > static_cast<double>(most))
    return nullptr;
  itanium::OutputBuffer text;
  name->print(text);
  text += '\0';
  return text.getBuffer();
}

char *llvm_demangle_microsoft(const char *symbol, bool whole) {
  const auto bare = llvm::MSDemangleFlags(llvm::MSDF_NoAccessSpecifier |
                                          llvm::MSDF_NoCallingConvention | llvm::MSDF_NoReturnType |
                                          llvm::MSDF_NoMemberType | llvm::MSDF_NoVariableType);
  size_t used = 0;
  char *name = llvm::microsoftDemangle(symbol, &used, nullptr, whole ? llvm::MSDF_None : bare);
  if (name && symbol[used] == '\0')
    return name;
  free(name);
  return nullptr;
}
