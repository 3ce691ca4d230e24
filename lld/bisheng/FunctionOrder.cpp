//===- FunctionOrder.cpp - Orders functions as a layout says --------------===//

#include "lld/bisheng/FunctionOrder.h"
#include "lld/bisheng/Hooks.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/Support/WithColor.h"
#include "llvm/bisheng/Options.h"
#include "llvm/bisheng/Pipeline.h"
#include "llvm/bisheng/Propeller/Labels.h"
#include "llvm/bisheng/Propeller/Layout.h"
#include "llvm/bisheng/Propeller/Propeller.h"

using namespace llvm;
using namespace bisheng;
using namespace bisheng::propeller;

static constexpr StringLiteral DiscardScriptName = "<drop Propeller's labels>";

std::optional<MemoryBufferRef> bisheng::builtInScript(StringRef Name) {
  static const std::string Text =
      ("OVERWRITE_SECTIONS { /DISCARD/ : { *(.llvm_bb_addr_map " +
       SourcesSection + " " + FunctionsSection + ") } }")
          .str();
  if (Name != DiscardScriptName)
    return std::nullopt;
  return MemoryBufferRef(Text, DiscardScriptName);
}

FunctionOrder &bisheng::functionOrderOfLink() {
  static FunctionOrder Order;
  return Order;
}

Error FunctionOrder::prepare(LinkInputs &Inputs, const Options &Ours,
                             SmallVector<const char *> &Args) {
  if (Error E = configure(Ours))
    return E;
  if (Inputs.isRelocatable())
    return Error::success();
  if (Ours.PropellerLabels && !Inputs.hasOption({"build-id"}))
    Args.push_back("--build-id");
  if (!chosenLayout())
    return Error::success();
  if (!Ours.PropellerLabels &&
      !Inputs.hasOption({"lto-basic-block-address-map"})) {
    pipelineSettings().Link.DropsLabels = true;
    Args.append({"--format=default", DiscardScriptName.data()});
  }
  if (!Inputs.hasOption({"x", "discard-all", "discard-none"}))
    Args.push_back("--discard-locals");
  if (Inputs.hasOption({"call-graph-ordering-file"}))
    return Error::success();

  LayoutPath = Ours.PropellerLayout;
  OrderPath = Inputs.SymbolOrder.empty() ? LayoutPath : Inputs.SymbolOrder;
  Args.append({"--no-warn-symbol-ordering", "--symbol-ordering-file",
               Inputs.Saver.save(OrderPath).data()});
  return Error::success();
}

MemoryBufferRef FunctionOrder::edited(MemoryBufferRef File) {
  if (!isActive() || File.getBufferIdentifier() != OrderPath)
    return File;
  Order = OrderPath == LayoutPath ? "" : File.getBuffer().str() + "\n";
  for (const FunctionLayout &F : chosenLayout()->Functions)
    Order += F.marker(false) + "\n" + F.marker(true) + "\n";
  return {Order, File.getBufferIdentifier()};
}

void FunctionOrder::summarize() const {
  constexpr size_t MostNames = 3;
  const std::vector<FunctionLayout> &Functions = chosenLayout()->Functions;
  SmallVector<std::string> Names;
  size_t Missing = 0;
  for (const FunctionLayout &F : Functions)
    if (!Found.contains(F.marker(false)) && !Found.contains(F.marker(true)) &&
        ++Missing <= MostNames)
      Names.push_back(demangle(F.Name));
  if (!Missing)
    return;
  WithColor::note(errs(), "ld.lld")
      << LayoutPath << ": " << Missing << " of " << Functions.size()
      << " functions left alone, as they have changed since the profile or "
         "were not compiled with this layout: "
      << join(Names, ", ") << (Missing > MostNames ? ", ...\n" : "\n");
}
