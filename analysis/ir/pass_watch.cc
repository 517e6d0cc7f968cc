// A pass has changed its unit if the unit's text differs afterwards, as for -print-changed. That
// option takes twice as long: it prints before and after every pass, and with no buffer.
#include "analysis/ir/pass_watch.h"

#include <llvm/Analysis/LazyCallGraph.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Module.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Passes/StandardInstrumentations.h>

namespace {

using namespace llvm;

// raw_string_ostream must not be given a buffer.
class BufferedText final : public raw_ostream {
public:
  std::string take() {
    flush();
    return std::move(text);
  }

private:
  void write_impl(const char *bytes, size_t size) override {
    text.append(bytes, size);
  }
  uint64_t current_pos() const override {
    return text.size();
  }

  std::string text;
};

template <class Unit> const Unit *unit_as(const Any &unit) {
  const Unit *const *found = any_cast<const Unit *>(&unit);
  return found ? *found : nullptr;
}

const void *address_of(const Any &unit) {
  if (const auto *module = unit_as<Module>(unit))
    return module;
  if (const auto *function = unit_as<Function>(unit))
    return function;
  if (const auto *component = unit_as<LazyCallGraph::SCC>(unit))
    return component;
  return unit_as<Loop>(unit);
}

std::string text_of(const Any &unit) {
  BufferedText out;
  if (const auto *module = unit_as<Module>(unit))
    module->print(out, nullptr);
  else if (const auto *function = unit_as<Function>(unit))
    function->print(out);
  else if (const auto *loop = unit_as<Loop>(unit))
    printLoop(const_cast<Loop &>(*loop), out);
  else if (const auto *component = unit_as<LazyCallGraph::SCC>(unit))
    for (const LazyCallGraph::Node &node : *component)
      node.getFunction().print(out);
  return out.take();
}

// These only run other passes, or only look.
bool is_ignored(StringRef pass) {
  static const std::vector<StringRef> endings = {
      "PassManager",        "PassAdaptor",     "AnalysisManagerProxy",     "DevirtSCCRepeatedPass",
      "VerifierPass",       "PrintModulePass", "ModuleInlinerWrapperPass", "PrintMIRPass",
      "PrintMIRPreparePass"};
  return isSpecialPass(pass, endings);
}

class Comparer {
public:
  explicit Comparer(const PassWatcher &told) : watcher(told) {}

  void attach(PassInstrumentationCallbacks &callbacks) {
    callbacks.registerBeforeNonSkippedPassCallback([this](StringRef pass, const Any &unit) {
      if (!is_ignored(pass))
        before(unit);
    });
    callbacks.registerAfterPassCallback(
        [this](StringRef pass, const Any &unit, const PreservedAnalyses &) {
          if (!is_ignored(pass))
            after(pass, unit);
        });
    callbacks.registerAfterPassInvalidatedCallback(
        [this](StringRef pass, const PreservedAnalyses &) { after_deletion(pass); });
  }

private:
  // Most passes start from the text that the one before left.
  void before(const Any &unit) {
    texts_before.push_back(address_of(unit) == last_unit ? std::move(last_text) : text_of(unit));
    last_unit = nullptr;
  }

  void after(StringRef pass, const Any &unit) {
    last_unit = address_of(unit);
    last_text = text_of(unit);
    report(pass, unit_as<Loop>(unit) != nullptr, last_text != texts_before.back());
    texts_before.pop_back();
  }

  // The pass did away with its loop or its component of the call graph, which leaves nothing to
  // print. The managers around it say so too.
  void after_deletion(StringRef pass) {
    last_unit = nullptr;
    if (!is_ignored(pass))
      texts_before.pop_back();
    if (!pass.contains("PassManager"))
      report(pass, true, true);
  }

  void report(StringRef pass, bool on_loop, bool changed) const {
    watcher.after_pass({pass.data(), pass.size(), on_loop, changed}, watcher.context);
  }

  PassWatcher watcher;
  std::vector<std::string> texts_before; // A stack, since some passes run others.
  const void *last_unit = nullptr;
  std::string last_text;
};

} // namespace

LLVMErrorRef pass_watch_run(LLVMModuleRef module, const char *pipeline,
                            LLVMTargetMachineRef machine, const PassWatcher *watcher) {
  Comparer comparer(*watcher);
  PassInstrumentationCallbacks callbacks;
  PassBuilder builder(reinterpret_cast<TargetMachine *>(machine), PipelineTuningOptions(),
                      std::nullopt, &callbacks);
  LoopAnalysisManager loops;
  FunctionAnalysisManager functions;
  CGSCCAnalysisManager components;
  ModuleAnalysisManager modules;
  builder.registerLoopAnalyses(loops);
  builder.registerFunctionAnalyses(functions);
  builder.registerCGSCCAnalyses(components);
  builder.registerModuleAnalyses(modules);
  builder.crossRegisterProxies(loops, functions, components, modules);
  // These skip the functions that are optnone.
  StandardInstrumentations standard(unwrap(module)->getContext(), false);
  standard.registerCallbacks(callbacks, &modules);
  comparer.attach(callbacks);

  ModulePassManager passes;
  if (Error refusal = builder.parsePassPipeline(passes, pipeline))
    return wrap(std::move(refusal));
  passes.run(*unwrap(module), modules);
  return nullptr;
}
