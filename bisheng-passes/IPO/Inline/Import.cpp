//===- Import.cpp - What ThinLTO's modules import -------------------------===//
//
// LLVM imports a function of up to 100 instructions, and less at each level of
// calls, wherever it is called. We spread heat over the whole program's index
// and import what the call's heat can pay for.
//
//===----------------------------------------------------------------------===//

#include "bisheng-passes/IPO/Inline/Import.h"
#include "bisheng-passes/Analysis/Frequency.h"
#include "bisheng-passes/IPO/Inline/Benefit.h"
#include "bisheng-passes/Support/InlineLimits.h"
#include "bisheng-passes/Support/Refusal.h"
#include "bisheng-passes/Support/Remarks.h"
#include "bisheng-passes/Support/Switches.h"
#include "bisheng-passes/Support/UpstreamOptions.h"
#include "bisheng-passes/Target/Costs.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/ModuleSummaryIndex.h"

using namespace llvm;
using namespace bisheng;

/// The index shows no arguments and no early paths, so a call is given the
/// benefit of the doubt.
static constexpr double HopedForTime = 1.5 * costs::TypicalCallTime;
/// So small a function is inlined even where it is cold.
static constexpr double AlwaysImported = 20;
/// A constant argument may shrink a function of this size to little.
static constexpr double ImportedUnlessCold = 100;

using Hotness = CalleeInfo::HotnessType;

void bisheng::recordCallFrequencies() {
  setOptionUnlessGiven("write-relbf-to-summary", true);
}

/// Not if another compiler made \p Caller, or ours with the switch off.
static bool hasFrequencies(const FunctionSummary &Caller) {
  return any_of(make_second_range(Caller.calls()),
                [](const CalleeInfo &Call) { return Call.RelBlockFreq; });
}

static double recordedFrequency(const CalleeInfo &Call) {
  return double(Call.RelBlockFreq) / (1 << CalleeInfo::ScaleShift);
}

static FunctionSummary *bodyOf(ValueInfo Callee) {
  for (const std::unique_ptr<GlobalValueSummary> &Copy :
       Callee.getSummaryList()) {
    auto *Alias = dyn_cast<AliasSummary>(Copy.get());
    if (Copy->isLive() && (!Alias || Alias->hasAliasee()))
      return dyn_cast<FunctionSummary>(Copy->getBaseObject());
  }
  return nullptr;
}

namespace {

/// The heat of each function of a program.
class IndexHeat {
public:
  explicit IndexHeat(const ModuleSummaryIndex &Index);

  double of(const FunctionSummary *Body) const {
    return Nodes[Bodies.lookup(Body)].Heat;
  }

private:
  MapVector<const FunctionSummary *, size_t> Bodies;
  std::vector<HeatNode> Nodes;
};

} // namespace

IndexHeat::IndexHeat(const ModuleSummaryIndex &Index) {
  DenseSet<const FunctionSummary *> Called;
  DenseSet<const FunctionSummary *> Referenced;
  // The index is ordered by GUID.
  for (const auto &Entry : Index) {
    ValueInfo Symbol = Index.getValueInfo(Entry);
    if (FunctionSummary *Body = bodyOf(Symbol)) {
      Bodies.insert({Body, Bodies.size()});
      for (ValueInfo Callee : make_first_range(Body->calls()))
        Called.insert(bodyOf(Callee));
    }
    for (const auto &Copy : Symbol.getSummaryList().take_front())
      for (ValueInfo Target : Copy->refs())
        Referenced.insert(bodyOf(Target));
  }

  ValueInfo Main =
      Index.getValueInfo(GlobalValue::getGUIDAssumingExternalLinkage("main"));
  Nodes.resize(Bodies.size());
  for (auto [Body, Number] : Bodies) {
    if (Main && Body == bodyOf(Main))
      Nodes[Number].Heat = 1;
    else if (Referenced.contains(Body) || !Called.contains(Body))
      Nodes[Number].Heat = HeatOfUnknown;
    bool IsRecorded = hasFrequencies(*Body);
    for (auto [Callee, Call] : Body->calls())
      if (auto *Found = Bodies.find(bodyOf(Callee)); Found != Bodies.end())
        Nodes[Number].Callees.emplace_back(
            &Nodes[Found->second], IsRecorded ? recordedFrequency(Call) : 1);
  }
  spreadHeat(Nodes);
}

static void markCalls(FunctionSummary &Caller, double Heat,
                      const InlineLimits &Limits) {
  for (auto &[Callee, Call] : Caller.mutableCalls()) {
    const FunctionSummary *Target = bodyOf(Callee);
    if (!Target || Call.getHotness() != Hotness::Unknown)
      continue;
    double CallHeat = heatOfCall(Heat, recordedFrequency(Call));
    double Affordable = std::max(
        affordableGrowth(HopedForTime, CallHeat),
        CallHeat >= HeatOfUnknown / 4 ? ImportedUnlessCold : AlwaysImported);
    bool IsWorthIt =
        Target->instCount() <= Affordable * Limits[InlineLimit::Factor] / 100 ||
        Target->instCount() <= Limits[InlineLimit::MinSize];
    Call.Hotness = to_underlying(IsWorthIt ? Hotness::Hot : Hotness::Cold);
  }
}

void bisheng::chooseImports(ModuleSummaryIndex &Index,
                            const InlineLimits &Limits) {
  IndexHeat Heats(Index);
  for (const auto &Entry : Index)
    if (const FunctionSummary *Body = bodyOf(Index.getValueInfo(Entry)))
      for (const auto &Copy : Entry.second.getSummaryList())
        if (auto *Caller = dyn_cast<FunctionSummary>(Copy.get());
            Caller && hasFrequencies(*Caller))
          markCalls(*Caller, Heats.of(Body), Limits);
}

PreservedAnalyses RemarkImportsPass::run(Function &F,
                                         FunctionAnalysisManager &) {
  const char *Name = remarkPassName(Transformation::Import);
  if (!isEnabled(F, Transformation::Import) ||
      !OptimizationRemarkEmitter::allowExtraAnalysis(F, Name))
    return PreservedAnalyses::all();

  for (Instruction &I : instructions(F)) {
    auto *Call = dyn_cast<CallBase>(&I);
    Function *Callee = Call ? Call->getCalledFunction() : nullptr;
    if (!Callee || Callee->isIntrinsic())
      continue;
    if (Callee->hasAvailableExternallyLinkage())
      Remark(Transformation::Import, I, "Imported")
          << "'" << ore::NV("Callee", Callee) << "' is imported";
    else if (Callee->isDeclaration() && Callee->isDSOLocal())
      Remark(Transformation::Import, I, Reason::NotWorthImporting)
          << "'" << ore::NV("Callee", Callee) << "' is not imported";
  }
  return PreservedAnalyses::all();
}
