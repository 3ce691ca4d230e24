//===- Switches.cpp - Which transformations may run -----------------------===//

#include "bisheng-passes/Support/Switches.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Function.h"
#include "llvm/Support/CommandLine.h"

using namespace llvm;
using namespace bisheng;

static cl::opt<bool>
    IgnoreCosts("bisheng-ignore-costs", cl::Hidden,
                cl::desc("Take every legal plan, from one chunk up"));

static constexpr StringLiteral OffAttribute = "bisheng-off";

/// Unlike a list of names, this also covers a later release's transformations.
static constexpr StringLiteral Everything = "all";

bool bisheng::ignoresCosts() { return IgnoreCosts; }

TransformationSet bisheng::loopTransformations() {
  TransformationSet Set;
#define BISHENG_TRANSFORMATION(Id, Name, Help)                                 \
  Set.set(to_underlying(Transformation::Id));
#define BISHENG_PROGRAM_TRANSFORMATION(Id, Name, Help)
#include "bisheng-passes/Support/Transformations.def"
  return Set;
}

bool bisheng::hasNoLoopTransformations(const Function &F) {
  return (loopTransformations() & ~disabledIn(F)).none();
}

bool bisheng::isEnabled(const Function &F, Transformation T) {
  return !disabledIn(F)[static_cast<size_t>(T)];
}

const char *bisheng::remarkPassName(Transformation T) {
  static constexpr const char *Names[] = {
#define BISHENG_TRANSFORMATION(Id, Name, Help) "bisheng-" Name,
#include "bisheng-passes/Support/Transformations.def"
  };
  return Names[static_cast<size_t>(T)];
}

TransformationSet bisheng::disabledIn(const Function &F) {
  TransformationSet Off;
  StringRef Value = F.getFnAttribute(OffAttribute).getValueAsString();
  if (Value.empty())
    return Off;
  if (Value == Everything)
    return Off.set();
  for (StringRef Name : split(Value, ','))
    if (const auto *Known = find(TransformationNames, Name);
        Known != std::end(TransformationNames))
      Off.set(Known - std::begin(TransformationNames));
  return Off;
}

void bisheng::disableIn(Function &F, TransformationSet Off) {
  if (Off.any())
    F.addFnAttr(OffAttribute, spell(Off | disabledIn(F)));
}

std::string bisheng::spell(TransformationSet Set) {
  if (Set.all())
    return Everything.str();
  SmallVector<StringRef> Names;
  for (auto [Index, Name] : enumerate(TransformationNames))
    if (Set[Index])
      Names.push_back(Name);
  return join(Names, ",");
}
