//===- UnitScale.cpp - A version of a scaler for scale one ----------------===//
//
//   for (x = 0; x < n; x++, at += step)      if (step == 16)
//     o[x] = dot(p + (at >> 4),         ->     for (x = 0; x < n; x++)
//                taps[at & 15]);                 o[x] = dot(p + (at >> 4) + x,
//                                                           taps[at & 15]);
//                                            else the loop as it was
//
// A polyphase filter serves both to scale and to move by a fraction of a
// sample, and video codecs nearly always do the latter. With a step of one
// whole sample its input is consecutive and its taps are invariant, so the
// vectorizers can take it.
//
//===----------------------------------------------------------------------===//

#include "bisheng-passes/Analysis/LoopContext.h"
#include "bisheng-passes/Analysis/PublicValues.h"
#include "bisheng-passes/Analysis/SizeBudget.h"
#include "bisheng-passes/LoopUtils/Eligibility.h"
#include "bisheng-passes/LoopUtils/Versioning.h"
#include "bisheng-passes/Support/PassTypes.h"
#include "bisheng-passes/Support/Refusal.h"
#include "bisheng-passes/Support/Remarks.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/InstCombine/InstCombine.h"
#include "llvm/Transforms/Scalar/LICM.h"
#include "llvm/Transforms/Scalar/LoopPassManager.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace bisheng;

/// A bank has a filter for each fraction. With more bits than this the number
/// is a position to interpolate at, and its step is seldom one.
static constexpr unsigned MostFractionBits = 8;

namespace {

/// A fixed-point number that goes up by an invariant in each iteration.
struct Position {
  Loop *L;
  PHINode *Phi;
  BinaryOperator *Next;
  Value *Step;
  unsigned FractionBits;
};

} // namespace

static bool feedsAddress(const Value &V, unsigned Depth = 4) {
  return Depth && any_of(V.users(), [&](const User *U) {
           return isa<GetElementPtrInst>(U) ||
                  (isa<CastInst, BinaryOperator>(U) &&
                   feedsAddress(*U, Depth - 1));
         });
}

/// Adds each set of a number's bits that goes into an address by itself. \p V
/// is the number, shifted left by \p Shift.
static void findFields(Value &V, unsigned Shift,
                       SmallVectorImpl<uint64_t> &Fields) {
  constexpr unsigned MostShift = 32;
  for (User *U : V.users()) {
    uint64_t Constant = 0;
    if (isa<SExtInst, ZExtInst>(U))
      findFields(*U, Shift, Fields);
    else if (!match(U, m_BinOp(m_Specific(&V), m_ConstantInt(Constant))) ||
             !feedsAddress(*U))
      continue;
    else if (match(U, m_And(m_Value(), m_Value())))
      Fields.push_back(Constant >> Shift);
    else if (match(U, m_Shr(m_Value(), m_Value())) && Constant < MostShift)
      Fields.push_back(maskTrailingZeros<uint64_t>(Constant) >> Shift);
    else if (isa<ShlOperator>(U) && Constant && Constant < MostShift - Shift)
      findFields(*U, Shift + Constant, Fields);
  }
}

static std::optional<Position> asPosition(Loop &L, PHINode &Phi) {
  Value *Next = Phi.getIncomingValueForBlock(L.getLoopLatch());
  Value *Step = nullptr;
  if (!Phi.getType()->isIntegerTy() ||
      !is_contained({16U, 32U, 64U}, Phi.getType()->getIntegerBitWidth()) ||
      !match(Next, m_c_Add(m_Specific(&Phi), m_Value(Step))) ||
      isa<Constant>(Step) || !L.isLoopInvariant(Step))
    return std::nullopt;
  SmallVector<uint64_t> Fields;
  findFields(Phi, 0, Fields);
  for (uint64_t Whole : Fields)
    if (unsigned Bits = countr_zero(Whole);
        Bits && Bits <= MostFractionBits &&
        is_contained(Fields, maxUIntN(Bits)))
      return Position{&L, &Phi, cast<BinaryOperator>(Next), Step, Bits};
  return std::nullopt;
}

static std::optional<Position> positionIn(Loop &L) {
  if (L.isInnermost() && L.getLoopLatch())
    for (PHINode &Phi : L.getHeader()->phis())
      if (std::optional<Position> Found = asPosition(L, Phi))
        return Found;
  return std::nullopt;
}

/// The outermost loop up to \p Limit that runs \p Inner in each iteration, if
/// it is not empty. The step may be tested only where the source goes on to use
/// it.
static Loop *alwaysRunning(Loop &Inner, const Loop &Limit,
                           const DominatorTree &DT) {
  Loop *L = &Inner;
  for (; L != &Limit; L = L->getParentLoop()) {
    const Loop &Parent = *L->getParentLoop();
    BasicBlock *Entry = L->getLoopPreheader();
    if (BranchInst *Guard = L->getLoopGuardBranch();
        Guard && Parent.isLoopInvariant(Guard->getCondition()))
      Entry = Guard->getParent();
    if (!Parent.isLoopSimplifyForm() ||
        !DT.dominates(Entry, Parent.getLoopLatch()))
      break;
  }
  return L;
}

/// Returns the loop that gets the version.
static Expected<Loop *> planVersion(const Position &At,
                                    const TimeShares &Shares,
                                    FunctionAnalysisManager &FAM) {
  // The copy and its vector code, in multiples of the loop, and what they save.
  constexpr double Growth = 3, Saving = 0.6;
  Loop &L = *At.L;
  if (Error Refusal = checkEligibility(L, FAM))
    return Refusal;
  // The whole part goes up by one only as long as the number does not wrap.
  if (!At.Next->hasNoSignedWrap() && !At.Next->hasNoUnsignedWrap())
    return refuse(Reason::MayWrap);
  Loop *Outer = loopToVersion(&L, *At.Step);
  if (!Outer || !L.isLoopSimplifyForm())
    return refuse(Reason::ControlFlow);
  Function &F = *L.getHeader()->getParent();
  Outer = alwaysRunning(L, *Outer, FAM.getResult<DominatorTreeAnalysis>(F));
  if (!canVersion(*Outer))
    return refuse(Reason::ControlFlow);
  if (hasPragma(*Outer))
    return refuse(Reason::LoopPragma);
  auto &SE = FAM.getResult<ScalarEvolutionAnalysis>(F);
  if (!PublicValues(L, L.getBlocks(), SE).contains(At.Step))
    return refuse(Reason::MayBeSecret);
  if (Error Refusal =
          checkWorthItsSize(Growth * double(sizeOf(*Outer)),
                            kernelWeightOf(L) * Shares.of(L), Saving))
    return Refusal;
  return Outer;
}

/// Puts the number together from its parts, for InstCombine to take apart.
static void rewrite(const Position &At, Loop &Outer) {
  BasicBlock *Latch = At.L->getLoopLatch();
  KnownValues Unit;
  Unit[At.Step] = uint64_t(1) << At.FractionBits;
  versionForValues(Outer, Unit);

  BasicBlock *Preheader =
      At.Phi->getIncomingBlock(At.Phi->getIncomingBlock(0) == Latch ? 1 : 0);
  Value *Start = At.Phi->getIncomingValueForBlock(Preheader);
  IRBuilder<> B(Preheader->getTerminator());
  bool IsSigned = At.Next->hasNoSignedWrap();
  // The two parts must be of one value.
  Start = B.CreateFreeze(Start);
  Value *Fraction = B.CreateAnd(Start, maxUIntN(At.FractionBits));
  Value *First = IsSigned ? B.CreateAShr(Start, At.FractionBits)
                          : B.CreateLShr(Start, At.FractionBits);
  B.SetInsertPoint(At.Phi);
  PHINode *Whole = B.CreatePHI(Start->getType(), 2, "whole");
  B.SetInsertPoint(Latch->getTerminator());
  Whole->addIncoming(First, Preheader);
  Whole->addIncoming(B.CreateAdd(Whole, ConstantInt::get(Start->getType(), 1),
                                 "", !IsSigned, IsSigned),
                     Latch);
  B.SetInsertPoint(At.L->getHeader()->getFirstInsertionPt());
  At.Phi->replaceAllUsesWith(B.CreateOr(
      B.CreateShl(Whole, At.FractionBits, "", !IsSigned, IsSigned), Fraction));
  At.Phi->eraseFromParent();
}

PreservedAnalyses UnitScalePass::run(Function &F,
                                     FunctionAnalysisManager &FAM) {
  auto Loops = [&] {
    return FAM.getResult<LoopAnalysis>(F).getLoopsInPreorder();
  };
  if (!isEnabled(F, Transformation::UnitScale) ||
      none_of(Loops(), [](Loop *L) { return positionIn(*L).has_value(); }))
    return PreservedAnalyses::all();
  canonicalizeLoops(F, FAM);
  TimeShares Shares(F, FAM);
  SmallVector<std::pair<Position, Loop *>> Chosen;
  for (Loop *L : Loops()) {
    std::optional<Position> At = positionIn(*L);
    if (!At)
      continue;
    Expected<Loop *> Outer = planVersion(*At, Shares, FAM);
    if (Outer && !isDisjointFrom(**Outer, make_second_range(Chosen)))
      Outer = refuse(Reason::TooMuchToCopy);
    if (Outer)
      Chosen.emplace_back(*At, *Outer);
    else
      Remark(Transformation::UnitScale, *L, Outer.takeError())
          << "no version for a step of one sample";
  }
  for (auto &[At, Outer] : Chosen)
    Remark(Transformation::UnitScale, *At.L, "UnitScale")
        << "made a version of the loop for a step of one sample";
  for (auto &[At, Outer] : Chosen)
    rewrite(At, *Outer);
  if (!Chosen.empty()) {
    FAM.invalidate(F, PreservedAnalyses::none());
    FunctionPassManager FPM;
    FPM.addPass(InstCombinePass());
    FPM.addPass(createFunctionToLoopPassAdaptor(LICMPass(LICMOptions()),
                                                /*UseMemorySSA=*/true));
    FPM.run(F, FAM);
  }
  return PreservedAnalyses::none();
}
