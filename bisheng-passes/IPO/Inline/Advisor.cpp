//===- Advisor.cpp - Decides which calls to inline ------------------------===//
//
// LLVM's inliner walks the call graph from the leaves up, and its cost analysis
// says whether a call may be inlined and how much the code would grow. Where
// LLVM compares that growth with a fixed threshold, we compare it with what the
// call can afford: see Benefit.h.
//
// A compile for LTO only ever inlines less than LLVM's, as it cannot know the
// heat yet. With a profile, and in a plain compile, LLVM's threshold is the
// least that we allow.
//
//===----------------------------------------------------------------------===//

#include "bisheng-passes/Analysis/CallGraph.h"
#include "bisheng-passes/IPO/Inline/Passes.h"
#include "bisheng-passes/IPO/Inline/Session.h"
#include "bisheng-passes/Support/Phases.h"
#include "bisheng-passes/Target/Costs.h"
#include "bisheng-passes/Target/Selects.h"

#include "llvm/Analysis/BlockFrequencyInfo.h"
#include "llvm/Analysis/EphemeralValuesCache.h"
#include "llvm/Analysis/InlineAdvisor.h"
#include "llvm/Analysis/ProfileSummaryInfo.h"
#include "llvm/Analysis/ReplayInlineAdvisor.h"

using namespace llvm;
using namespace bisheng;

/// How much a module may grow by what LLVM's thresholds would refuse.
static constexpr double GrowthPercent = 20;
/// Where no cold call is refused to make up for it.
static constexpr double PlainGrowthPercent = 10;
/// Even a cold call is inlined for this growth, as later passes win it back.
static constexpr double LeastGrowth = 9;

/// For a callee that is declared inline.
static constexpr double WeightOfHint = 1.5;
/// A caller may be part of a deep recursion. Refusals.def quotes this.
static constexpr unsigned LargestFrame = 256;
/// About how much of a function's live values stays in registers.
static constexpr unsigned RegisterBytes = 128;

namespace {

/// The facts about one call that outlive it.
struct Decision {
  unsigned CalleeSize = 0;
  unsigned CallerSize = 0;
  /// The growth, if it is more than LLVM would have allowed.
  double Excess = 0;
  StringRef Why;
  /// Whether LLVM's own remark says all there is to say.
  bool IsUpstreams = false;
  /// Whether LLVM's threshold would have left the call.
  bool IsExtra = false;
};

class BenefitAdvisor : public InlineAdvisor {
public:
  BenefitAdvisor(Module &M, ModuleAnalysisManager &MAM,
                 const InlineParams &Params, InlineContext Context,
                 InliningPolicy Policy)
      : InlineAdvisor(
            M,
            MAM.getResult<FunctionAnalysisManagerModuleProxy>(M).getManager(),
            Context),
        Session(M, MAM, Transformation::Inlining,
                Policy == InliningPolicy::ByBenefit ? GrowthPercent
                                                    : PlainGrowthPercent),
        Params(Params), Policy(Policy) {}

  void onPassEntry(LazyCallGraph::SCC *Functions) override {
    forgetSizes(Functions);
  }

  /// An imported function was simplified where it came from, so that need not
  /// be done again unless something is inlined into it.
  void onPassExit(LazyCallGraph::SCC *Functions) override {
    forgetSizes(Functions);
    if (Policy != InliningPolicy::ByBenefit || !Functions ||
        IC->LTOPhase != ThinOrFullLTOPhase::ThinLTOPostLink)
      return;
    for (LazyCallGraph::Node &Each : *Functions)
      if (Function &F = Each.getFunction();
          F.hasAvailableExternallyLinkage() && !InlinedInto.count(&F))
        FAM.getResult<ShouldNotRunFunctionPassesAnalysis>(F);
  }

  void record(Function &Caller, const Decision &Made) {
    ++InlinedInto[&Caller];
    ++InlinedInAll;
    Sizes[&Caller] = Made.CallerSize + Made.CalleeSize;
    Session.growBy(Made.Excess);
  }

private:
  std::unique_ptr<InlineAdvice> getAdviceImpl(CallBase &Call) override;
  bool isWorthALook(CallBase &Call, const Decision &Made);
  InlineCost judge(CallBase &Call, Decision &Made);
  InlineCost costUnder(CallBase &Call, const InlineParams &Thresholds);
  std::optional<Reason> limitReached(CallBase &Call, const Decision &Made,
                                     bool OnlyGiven);
  std::optional<Reason> hazardOf(CallBase &Call);

  unsigned sizeOf(const Function &F) {
    unsigned &Size = Sizes[&F];
    return Size = Size ? Size : F.getInstructionCount();
  }

  /// Other passes change these between the inliner's visits.
  void forgetSizes(LazyCallGraph::SCC *Functions) {
    if (Functions)
      for (LazyCallGraph::Node &Each : *Functions)
        Sizes.erase(&Each.getFunction());
  }

  InliningSession Session;
  InlineParams Params;
  InliningPolicy Policy;
  ValueMap<const Function *, unsigned> Sizes;
  ValueMap<const Function *, unsigned> InlinedInto;
  unsigned InlinedInAll = 0;
};

class Advice : public InlineAdvice {
public:
  Advice(BenefitAdvisor &Owner, CallBase &Call, OptimizationRemarkEmitter &ORE,
         std::optional<InlineCost> Cost, Decision Made)
      : InlineAdvice(&Owner, Call, ORE, Cost.has_value()), Owner(Owner),
        Cost(std::move(Cost)), Made(Made) {}

private:
  template <typename RemarkT>
  void remark(StringRef Name, StringRef Action, StringRef Why) {
    if (Made.IsUpstreams)
      return;
    ORE.emit([&] {
      return RemarkT(remarkPassName(Transformation::Inlining), Name, DLoc,
                     Block)
             << "'" << ore::NV("Callee", Callee) << "' of size "
             << ore::NV("CalleeSize", Made.CalleeSize) << Action << "'"
             << ore::NV("Caller", Caller) << "' of size "
             << ore::NV("CallerSize", Made.CallerSize) << ": "
             << ore::NV("Reason", Why);
    });
  }

  void recordInliningImpl() override {
    Owner.record(*Caller, Made);
    emitInlinedIntoBasedOnCost(ORE, DLoc, Block, *Callee, *Caller, *Cost, false,
                               Owner.getAnnotatedInlinePassName());
    remark<OptimizationRemark>("Inlined", " inlined into ", Made.Why);
  }

  void recordInliningWithCalleeDeletedImpl() override { recordInliningImpl(); }

  void recordUnsuccessfulInliningImpl(const InlineResult &Result) override {
    remark<OptimizationRemarkMissed>("NotInlined", " not inlined into ",
                                     Result.getFailureReason());
  }

  void recordUnattemptedInliningImpl() override {
    remark<OptimizationRemarkMissed>("NotInlined", " not inlined into ",
                                     Made.Why);
  }

  BenefitAdvisor &Owner;
  std::optional<InlineCost> Cost;
  Decision Made;
};

} // namespace

template <typename AnalysisT>
static auto resultsOf(FunctionAnalysisManager &FAM) {
  return [&](Function &F) ->
         typename AnalysisT::Result & { return FAM.getResult<AnalysisT>(F); };
}

InlineCost BenefitAdvisor::costUnder(CallBase &Call,
                                     const InlineParams &Thresholds) {
  return getInlineCost(
      Call, Thresholds,
      FAM.getResult<TargetIRAnalysis>(*Call.getCalledFunction()),
      resultsOf<AssumptionAnalysis>(FAM), resultsOf<TargetLibraryAnalysis>(FAM),
      resultsOf<BlockFrequencyAnalysis>(FAM), &Session.Profile, nullptr,
      resultsOf<EphemeralValuesAnalysis>(FAM));
}

/// Thresholds for LLVM's cost analysis that allow \p Growth instructions.
static InlineParams allowing(double Growth) {
  constexpr double Largest = 1e6;
  InlineParams Thresholds;
  Thresholds.DefaultThreshold =
      int(std::min(Growth, Largest)) * InlineConstants::getInstrCost();
  return Thresholds;
}

static InlineParams scaled(InlineParams Thresholds, unsigned Percent) {
  auto Scale = [&](int &Threshold) {
    Threshold = int(std::min(double(Threshold) * Percent / 100, 1e7));
  };
  Scale(Thresholds.DefaultThreshold);
  for (std::optional<int> *Each :
       {&Thresholds.HintThreshold, &Thresholds.HotCallSiteThreshold,
        &Thresholds.LocallyHotCallSiteThreshold})
    if (*Each)
      Scale(**Each);
  return Thresholds;
}

/// Whether \p F is an inline function that is given a constant. It may build
/// only where that constant removes some of its code.
static bool isWrapperOfConstant(const Function &F) {
  return F.hasFnAttribute(Attribute::InlineHint) &&
         any_of(F.users(), [](const User *U) {
           auto *Call = dyn_cast<CallBase>(U);
           return Call && any_of(Call->args(), IsaPred<ConstantInt>);
         });
}

/// What could break if \p Call were inlined where LLVM would not inline it.
std::optional<Reason> BenefitAdvisor::hazardOf(CallBase &Call) {
  Function &Caller = *Call.getCaller();
  const Routine &Callee = Session.routine(*Call.getCalledFunction());
  if (Callee.StackBytes > LargestFrame ||
      Callee.LiveBytes > LargestFrame + RegisterBytes)
    return Reason::LargeFrame;
  if (Callee.MayDefineLabel)
    return Reason::CannotBeCopied;
  if (Callee.InspectsFrame)
    return Reason::InspectsFrame;
  if (Callee.NeedsConstants)
    return Reason::ChecksConstants;
  // A function with a variable in memory can no longer end by a jump.
  if (Callee.StackBytes && Session.routine(Caller).MayEndInCall &&
      mayRecurse(Caller))
    return Reason::LosesTailCall;
  bool IsCompile = !isLink(IC->LTOPhase);
  if ((IsCompile && Caller.hasAvailableExternallyLinkage()) ||
      (Caller.isDiscardableIfUnused() &&
       (Session.routine(Caller).NeedsConstants ||
        (IsCompile && isWrapperOfConstant(Caller)))))
    return Reason::CallerMustBeInlined;
  return std::nullopt;
}

std::optional<Reason> BenefitAdvisor::limitReached(CallBase &Call,
                                                   const Decision &Made,
                                                   bool OnlyGiven) {
  Function &Caller = *Call.getCaller();
  return InlineLimits::of(Caller).exceededBy({Made.CalleeSize, Made.CallerSize,
                                              InlinedInto.lookup(&Caller),
                                              InlinedInAll},
                                             OnlyGiven);
}

/// A plain compile adds no variable to a frame, and leaves a small caller small
/// if LLVM may go on to inline it.
bool BenefitAdvisor::isWorthALook(CallBase &Call, const Decision &Made) {
  constexpr unsigned SmallCaller = 100;
  return (Made.CallerSize > SmallCaller ||
          none_of(Call.getCaller()->users(), IsaPred<CallBase>) ||
          Call.getCaller()->hasFnAttribute(Attribute::NoInline)) &&
         Session.isHot(Call) &&
         !Session.routine(*Call.getCalledFunction()).StackBytes;
}

InlineCost BenefitAdvisor::judge(CallBase &Call, Decision &Made) {
  Function &Caller = *Call.getCaller();
  InlineLimits Limits = InlineLimits::of(Caller);
  auto Conclude = [&](InlineCost Cost, StringRef IfInlined, Reason IfNot) {
    Made.Why = !Cost.isVariable() ? Cost.getReason()
               : Cost             ? IfInlined
                                  : messageOf(IfNot);
    return Cost;
  };
  auto Refuse = [&](Reason Why) {
    const char *Literal = messageOf(Why).data();
    return Conclude(InlineCost::getNever(Literal), "", Why);
  };

  bool OnlyAdds = Policy == InliningPolicy::HotCallsToo;
  Made.IsUpstreams = OnlyAdds && !Limits.anyGiven();
  if (Call.hasFnAttr(Attribute::AlwaysInline))
    return Conclude(costUnder(Call, Params), "", Reason::TooLittleGain);
  if (std::optional<Reason> Why = limitReached(Call, Made, /*OnlyGiven=*/true))
    return Refuse(*Why);
  bool WeighsBenefit = Policy != InliningPolicy::Upstream &&
                       isEnabled(Caller, Transformation::Inlining) &&
                       !Caller.hasOptSize();
  if (Made.CalleeSize <= Limits[InlineLimit::MinSize] &&
      ((WeighsBenefit && !OnlyAdds) || Limits.isGiven(InlineLimit::MinSize)) &&
      !isa<UnreachableInst>(Call.getParent()->getTerminator()) &&
      (Limits.isGiven(InlineLimit::MinSize) || !hazardOf(Call)))
    return Conclude(
        costUnder(Call, allowing(costs::TypicalCallTime * Made.CalleeSize)),
        "it is within -inline-min-size", Reason::TooLittleGain);

  InlineCost Upstream =
      costUnder(Call, scaled(Params, Limits[InlineLimit::Factor]));
  bool IsMeasured = Session.Heats.isMeasured(Caller);
  bool IsLink = isLink(IC->LTOPhase);
  // Old C often has no other definition of an inline function.
  bool MayBeOnlyCopy =
      !IsLink && Call.getCalledFunction()->hasAvailableExternallyLinkage();
  if (!WeighsBenefit || Upstream.isNever() ||
      (Upstream && (IsMeasured || MayBeOnlyCopy || OnlyAdds)) ||
      (OnlyAdds && !isWorthALook(Call, Made)))
    return Conclude(Upstream, "it is within LLVM's threshold",
                    Reason::OverThreshold);
  if (Upstream && (Upstream.isAlways() || Upstream.getCost() <= 0))
    return Conclude(Upstream, "the code does not grow", Reason::TooLittleGain);

  if (Upstream && Session.routine(*Call.getCalledFunction()).NeedsConstants)
    return Conclude(Upstream, "it is within LLVM's threshold",
                    Reason::OverThreshold);

  Made.IsUpstreams = false;
  Made.IsExtra = !Upstream;
  if (!Upstream) {
    if (!IsLink && IC->LTOPhase != ThinOrFullLTOPhase::None)
      return Refuse(Reason::LeftForLink);
    if (std::optional<Reason> Why =
            limitReached(Call, Made, /*OnlyGiven=*/false))
      return Refuse(*Why);
    if (std::optional<Reason> Why = hazardOf(Call))
      return Refuse(*Why);
    if (!Session.canGrowBy(Made.CalleeSize))
      return Refuse(Reason::ModuleHasGrown);
  }
  Benefit Gain = benefitOfInlining(Call, FAM);
  double Growth = Session.affordableAt(Call, Gain.Time);

  if (Call.getCalledFunction()->hasFnAttribute(Attribute::InlineHint))
    Growth *= WeightOfHint;
  InlineCost Ours = costUnder(Call, allowing(std::max(Growth, LeastGrowth)));
  if (Ours && Ours.isVariable() && !Upstream)
    Made.Excess = double(Ours.getCost()) / InlineConstants::getInstrCost();
  return Conclude(Ours, Gain.Source, Reason::TooLittleGain);
}

std::unique_ptr<InlineAdvice> BenefitAdvisor::getAdviceImpl(CallBase &Call) {
  Function &Callee = *Call.getCalledFunction();
  Decision Made;
  Made.CalleeSize = sizeOf(Callee);
  Made.CallerSize = sizeOf(*Call.getCaller());

  InlineCost Cost = judge(Call, Made);
  OptimizationRemarkEmitter &ORE = getCallerORE(Call);
  // This writes LLVM's own remarks. It may also price the caller's callers.
  std::optional<InlineCost> Final = shouldInline(
      Call, FAM.getResult<TargetIRAnalysis>(Callee),
      [&](CallBase &Priced) {
        return &Priced == &Call ? Cost : costUnder(Priced, Params);
      },
      ORE, Params.EnableDeferral.value_or(false));
  if (Cost && !Final)
    Made.Why = messageOf(Reason::Deferred);
  // Each caller inherits this, also one that LLVM takes for the last.
  if (Final && Made.IsExtra)
    keepSelectsIn(Callee);
  return std::make_unique<Advice>(*this, Call, ORE, Final, Made);
}

/// LLVM asks for an advisor through a plain function, and on this thread.
static thread_local std::function<InlineAdvisor *()> MakeAdvisor;

void bisheng::installInlineAdvisor(Module &M, ModuleAnalysisManager &MAM,
                                   const InlineParams &Params,
                                   InlineContext Context,
                                   InliningPolicy Policy) {
  if (!isEnabledIn(M, Transformation::Inlining))
    Policy = InliningPolicy::Upstream;
  if (Policy == InliningPolicy::Upstream && none_of(M, [](const Function &F) {
        return InlineLimits::of(F).anyGiven();
      }))
    return;
  MAM.registerPass([] {
    return PluginInlineAdvisorAnalysis(
        [](Module &M, FunctionAnalysisManager &FAM, InlineParams Params,
           InlineContext Context) -> InlineAdvisor * {
          return MakeAdvisor
                     ? MakeAdvisor()
                     : new DefaultInlineAdvisor(M, FAM, Params, Context);
        });
  });
  MakeAdvisor = [&] {
    return new BenefitAdvisor(M, MAM, Params, Context, Policy);
  };
  MAM.getResult<InlineAdvisorAnalysis>(M).tryCreate(
      Params, InliningAdvisorMode::Default, {}, Context);
  MakeAdvisor = nullptr;
}
