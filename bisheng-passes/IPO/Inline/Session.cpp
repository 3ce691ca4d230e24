//===- Session.cpp - What the inlining passes share -----------------------===//

#include "bisheng-passes/IPO/Inline/Session.h"
#include "bisheng-passes/Analysis/CallGraph.h"
#include "bisheng-passes/Support/Remarks.h"

#include "llvm/Analysis/ProfileSummaryInfo.h"
#include "llvm/Transforms/InstCombine/InstCombine.h"
#include "llvm/Transforms/Scalar/EarlyCSE.h"
#include "llvm/Transforms/Scalar/JumpThreading.h"
#include "llvm/Transforms/Scalar/SCCP.h"
#include "llvm/Transforms/Scalar/SimplifyCFG.h"

using namespace llvm;
using namespace bisheng;

/// A smaller module may grow as one of this size may.
static constexpr unsigned SmallModule = 5000;

bool bisheng::isEnabledIn(const Module &M, Transformation T) {
  return any_of(M, [&](const Function &F) {
    return !F.isDeclaration() && isEnabled(F, T);
  });
}

InliningSession::InliningSession(Module &M, ModuleAnalysisManager &MAM,
                                 Transformation Pass, double GrowthPercent)
    : FAM(MAM.getResult<FunctionAnalysisManagerModuleProxy>(M).getManager()),
      Profile(MAM.getResult<ProfileSummaryAnalysis>(M)), Heats(M, FAM, Profile),
      Pass(Pass) {
  FAM.registerPass([] { return RoutineAnalysis(); });
  unsigned Size = 0;
  for (Function &F : M)
    if (!F.isDeclarationForLinker())
      Size += F.getInstructionCount();
  Allowance = std::max(Size, SmallModule) * GrowthPercent / 100;
}

const Routine &InliningSession::routine(Function &F) {
  return FAM.getResult<RoutineAnalysis>(F);
}

bool InliningSession::isHot(const CallBase &Call) const {
  return Heats.of(*Call.getParent()) > HeatOfUnknown;
}

double InliningSession::affordableAt(const CallBase &Call, double Time) {
  return affordableGrowth(Time, Heats.of(*Call.getParent())) *
         InlineLimits::of(*Call.getCaller())[InlineLimit::Factor] / 100;
}

SmallVector<CallBase *> InliningSession::callsOf(Function &F) const {
  SmallVector<CallBase *> Calls;
  for (Use &U : F.uses())
    if (auto *Call = dyn_cast<CallBase>(U.getUser()))
      if (Call->isCallee(&U) && Call->getCalledFunction() == &F &&
          isEnabled(*Call->getCaller(), Pass))
        Calls.push_back(Call);
  return Calls;
}

Error InliningSession::checkAttributes(CallBase &Call) {
  return checkInlinable(Call, *Call.getCalledFunction(), Pass, FAM);
}

void InliningSession::simplify(Function &F) {
  FAM.invalidate(F, PreservedAnalyses::none());
  FunctionPassManager Passes;
  Passes.addPass(SCCPPass());
  Passes.addPass(EarlyCSEPass());
  Passes.addPass(InstCombinePass());
  Passes.addPass(JumpThreadingPass());
  Passes.addPass(SimplifyCFGPass());
  Passes.run(F, FAM);
}

static void describe(Remark &&Text, CallBase &Call, StringRef Action) {
  Text << "'" << ore::NV("Callee", Call.getCalledFunction()) << "' " << Action
       << " '" << ore::NV("Caller", Call.getCaller()) << "'";
}

void InliningSession::remarkDone(CallBase &Call, StringRef Name,
                                 StringRef Action) const {
  describe(Remark(Pass, Call, Name), Call, Action);
}

void InliningSession::remarkRefusal(CallBase &Call, StringRef Action,
                                    Reason Why) const {
  describe(Remark(Pass, Call, Why), Call, Action);
}
