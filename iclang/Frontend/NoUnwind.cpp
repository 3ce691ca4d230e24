//===- NoUnwind.cpp - Calls that rely on their callee not throwing --------===//

#include "iclang/Frontend/NoUnwind.h"
#include "llvm/IR/Function.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;
using namespace bisheng::iclang;

static void invertMark(Function &Code) {
  Code.doesNotThrow() ? Code.removeFnAttr(Attribute::NoUnwind)
                      : Code.setDoesNotThrow();
}

void NoUnwindLog::generate(GlobalValue &Caller, function_ref<void()> Generate) {
  Frame Own = {symbolKey(Caller.getName()), {}, {}, {}};
  SaveAndRestore Enter(Current, &Own);
  auto *Code = dyn_cast<Function>(&Caller);
  bool MayThrow = Code && !Code->doesNotThrow();
  Generate();
  if (MayThrow && Code->doesNotThrow())
    Marked.insert(Own.Caller);
  for (Value *Callee : Own.Overruled)
    if (Callee)
      invertMark(*cast<Function>(Callee));
  sort(Own.AssumedNoUnwind);
  if (!Own.AssumedNoUnwind.empty())
    AssumedNoUnwind[Own.Caller] = std::move(Own.AssumedNoUnwind);
}

void NoUnwindLog::mention(Function &Callee) {
  Hash Key = symbolKey(Callee.getName());
  bool IsMarked = Marked.contains(Key);
  if (!Current || !Current->Callees.insert(Key).second ||
      IsMarked != Callee.doesNotThrow())
    return;
  bool Assumes = Decide(Current->Caller, Key).value_or(IsMarked);
  if (Assumes)
    Current->AssumedNoUnwind.push_back(Key);
  if (Assumes != IsMarked) {
    invertMark(Callee);
    Current->Overruled.emplace_back(&Callee);
  }
}
