//===- Import.cpp - What ThinLTO's modules import -------------------------===//
//
// LLVM imports a function of up to 100 instructions, and less at each level of
// calls, wherever it is called. We spread heat over the whole program's index
// and import what the call's heat can pay for.
//
//===----------------------------------------------------------------------===//

#include "bisheng-passes/Inlining/Import.h"
#include "bisheng-passes/Inlining/Benefit.h"
#include "bisheng-passes/Inlining/Heat.h"
#include "bisheng-passes/Inlining/Limits.h"
#include "llvm/IR/ModuleSummaryIndex.h"

using namespace llvm;
using namespace bisheng;

/// The index shows no arguments and no early paths, so a call is given the
/// benefit of the doubt.
static constexpr double HopedForTime = 2.5 * TypicalCallTime;
/// So small a function is inlined even where it is cold.
static constexpr unsigned AlwaysImported = 20;

using Hotness = CalleeInfo::HotnessType;

void bisheng::recordCallFrequencies() {
  cl::Option *Switch =
      cl::getRegisteredOptions().lookup("write-relbf-to-summary");
  if (!Switch->getNumOccurrences())
    static_cast<cl::opt<bool> *>(Switch)->setValue(true);
}

/// Another compiler's summary gives no frequency, and ours none for a call that
/// hardly runs. Only the latter has calls that do have one.
static double recordedFrequency(const CalleeInfo &Call,
                                const FunctionSummary &Caller) {
  bool IsKnown = Call.RelBlockFreq || any_of(make_second_range(Caller.calls()),
                                             [](const CalleeInfo &Other) {
                                               return Other.RelBlockFreq;
                                             });
  return IsKnown ? double(Call.RelBlockFreq) / (1 << CalleeInfo::ScaleShift)
                 : 1;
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

void bisheng::chooseImports(ModuleSummaryIndex &Index,
                            const InlineLimits &Limits) {
  // The index is ordered by GUID.
  MapVector<FunctionSummary *, size_t> Bodies;
  DenseSet<FunctionSummary *> Called;
  DenseSet<FunctionSummary *> Referenced;
  for (auto &Entry : Index) {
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

  std::vector<HeatNode> Nodes(Bodies.size());
  FunctionSummary *Main = nullptr;
  if (ValueInfo Symbol = Index.getValueInfo(
          GlobalValue::getGUIDAssumingExternalLinkage("main")))
    Main = bodyOf(Symbol);
  for (auto [Body, Number] : Bodies) {
    Nodes[Number].Heat = Body == Main ? 1
                         : Referenced.contains(Body) || !Called.contains(Body)
                             ? HeatOfUnknown
                             : 0;
    for (auto [Callee, Call] : Body->calls())
      if (auto *Found = Bodies.find(bodyOf(Callee)); Found != Bodies.end())
        Nodes[Number].Callees.emplace_back(&Nodes[Found->second],
                                           recordedFrequency(Call, *Body));
  }
  spreadHeat(Nodes);

  for (auto &Entry : Index) {
    FunctionSummary *Body = bodyOf(Index.getValueInfo(Entry));
    for (const auto &Copy : Entry.second.getSummaryList()) {
      auto *Caller = dyn_cast<FunctionSummary>(Copy.get());
      if (!Body || !Caller)
        continue;
      for (auto &[Callee, Call] : Caller->mutableCalls()) {
        FunctionSummary *Target = bodyOf(Callee);
        if (!Target || Call.getHotness() != Hotness::Unknown)
          continue;
        double Heat = heatOfCall(Nodes[Bodies[Body]].Heat,
                                 recordedFrequency(Call, *Caller));
        double Largest = affordableGrowth(HopedForTime, Heat) *
                         Limits[InlineLimit::Factor] / 100;
        bool IsWorthIt =
            Target->instCount() <=
            std::max<double>({Largest, AlwaysImported,
                              double(Limits[InlineLimit::MinSize])});
        Call.Hotness = to_underlying(IsWorthIt ? Hotness::Hot : Hotness::Cold);
      }
    }
  }
}
