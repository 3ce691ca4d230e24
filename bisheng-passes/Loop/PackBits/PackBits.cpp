//===- PackBits.cpp - Flags into the bits of a word -----------------------===//
//
//   for (k = 0; k < 64; k++)                 word |= mask(x[0..15] > 0);
//     word |= uint64_t(x[k] > 0) << k;  ->   word |= mask(x[16..31] > 0) << 16;
//                                            ...
//
// The first flag may also go to the highest bit, by index or by shifting the
// word.
//
//===----------------------------------------------------------------------===//

#include "bisheng-passes/LoopUtils/Eligibility.h"
#include "bisheng-passes/LoopUtils/Widening.h"
#include "bisheng-passes/Support/PassTypes.h"
#include "bisheng-passes/Support/Remarks.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/LoopUtils.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace bisheng;

static constexpr unsigned Lanes = 16;
/// Fewer would not repay a wait for the flags' own stores.
static constexpr unsigned LeastFlags = 32;
static constexpr unsigned MaxInstructions = 12;

namespace {

struct Packing {
  PHINode *Word;
  /// Zero or one in each iteration.
  Value *Flag;
  /// Which bit it goes to, or null if the word moves up to make room.
  Value *Position;
  bool Descends = true;
  unsigned Flags = 0;
  /// What the flag is computed by, in order.
  SmallVector<Instruction *> Body = {};
};

} // namespace

static std::optional<Packing> matchPacking(PHINode &Word) {
  Value *Next = Word.getIncomingValueForBlock(Word.getParent());
  Value *Flag = nullptr;
  Value *Position = nullptr;
  auto Old = m_Specific(&Word);
  auto Extended = m_ZExtOrSelf(m_Value(Flag));
  auto Bit = m_Shl(m_One(), m_Value(Position));
  auto Moved = m_Shl(Old, m_One());
  if (!match(Next, m_c_Or(Old, m_Shl(Extended, m_Value(Position)))) &&
      !match(Next, m_c_Or(Old, m_Select(m_Value(Flag), Bit, m_Zero()))) &&
      !match(Next, m_Select(m_Value(Flag), m_c_Or(Old, Bit), Old))) {
    Position = nullptr;
    if (!match(Next, m_c_Or(Moved, Extended)))
      return std::nullopt;
  }
  if (Word.getType()->isVectorTy() ||
      computeKnownBits(Flag, Word.getDataLayout()).countMaxActiveBits() > 1)
    return std::nullopt;
  return Packing{&Word, Flag, Position};
}

static const SCEVAddRecExpr *walkOf(Value *V, const Loop &L,
                                    ScalarEvolution &SE) {
  const auto *Walk = dyn_cast<SCEVAddRecExpr>(SE.getSCEV(V));
  return Walk && Walk->getLoop() == &L && Walk->isAffine() ? Walk : nullptr;
}

static Error collectBody(Packing &P, Loop &L, ScalarEvolution &SE) {
  SetVector<Value *> Needed;
  Needed.insert(P.Flag);
  for (size_t K = 0; K < Needed.size(); ++K) {
    if (L.isLoopInvariant(Needed[K]))
      continue;
    auto &I = cast<Instruction>(*Needed[K]);
    if (auto *Load = dyn_cast<LoadInst>(&I)) {
      const SCEVAddRecExpr *Walk = walkOf(Load->getPointerOperand(), L, SE);
      Type *IndexTy =
          I.getDataLayout().getIndexType(Load->getPointerOperandType());
      if (!Walk ||
          Walk->getStepRecurrence(SE) !=
              SE.getStoreSizeOfExpr(IndexTy, I.getType()) ||
          !SCEVExpander(SE, "").isSafeToExpandAt(
              Walk->getStart(), L.getLoopPreheader()->getTerminator()))
        return refuse(Reason::NotProfitable);
    } else if (isElementwise(I) && !isa<PHINode>(I)) {
      Needed.insert_range(isa<CallInst>(I) ? cast<CallInst>(I).args()
                                           : I.operands());
    } else {
      return refuse(Reason::UnsupportedInstruction);
    }
  }
  for (Instruction &I : *L.getHeader())
    if (Needed.contains(&I))
      P.Body.push_back(&I);
  return P.Body.size() > MaxInstructions ? refuse(Reason::NotWorthItsSize)
                                         : Error::success();
}

static Error checkPacking(Packing &P, Loop &L, FunctionAnalysisManager &FAM) {
  if (Error Refusal = checkEligibility(L, FAM))
    return Refusal;
  BasicBlock *BB = L.getHeader();
  auto &SE = FAM.getResult<ScalarEvolutionAnalysis>(*BB->getParent());
  P.Flags = SE.getSmallConstantTripCount(&L);
  if (!P.Flags || !L.isLoopSimplifyForm() || !L.getExitBlock())
    return refuse(Reason::UnknownCount);
  if (P.Flags < LeastFlags || P.Flags % Lanes != 0 ||
      P.Flags > P.Word->getType()->getIntegerBitWidth())
    return refuse(Reason::FewIterations);
  Value *Result = P.Word->getIncomingValueForBlock(BB);
  if (any_of(*BB, IsaPred<StoreInst>) ||
      any_of(L.getExitBlock()->phis(), [&](PHINode &Used) {
        return Used.getIncomingValue(0) != Result &&
               !L.isLoopInvariant(Used.getIncomingValue(0));
      }))
    return refuse(Reason::NotProfitable);
  if (P.Position) {
    const SCEVAddRecExpr *Walk = walkOf(P.Position, L, SE);
    const SCEV *Step = Walk ? Walk->getStepRecurrence(SE) : nullptr;
    P.Descends = Step && Step->isAllOnesValue();
    if (!Step || !(P.Descends || Step->isOne()) ||
        Walk->getStart() !=
            SE.getConstant(Walk->getType(), P.Descends ? P.Flags - 1 : 0))
      return refuse(Reason::NotProfitable);
  }
  return collectBody(P, L, SE);
}

/// The flags of the iterations from \p First on, one in each lane.
static Value *emitFlags(IRBuilder<> &B, const Packing &P, const Loop &L,
                        unsigned First, ScalarEvolution &SE) {
  DenseMap<Value *, Value *> Vectors;
  auto VectorOf = [&](Value *V) {
    return L.isLoopInvariant(V) ? B.CreateVectorSplat(Lanes, V) : Vectors.at(V);
  };
  for (Instruction *I : P.Body) {
    Value *Wide = nullptr;
    if (auto *Load = dyn_cast<LoadInst>(I)) {
      Value *Start =
          SCEVExpander(SE, "flags")
              .expandCodeFor(
                  walkOf(Load->getPointerOperand(), L, SE)->getStart(), nullptr,
                  B.GetInsertPoint());
      Wide = B.CreateAlignedLoad(
          FixedVectorType::get(I->getType(), Lanes),
          B.CreateConstGEP1_32(I->getType(), Start, First), Align(1));
    } else {
      Wide = widen(B, *I, Lanes, VectorOf);
    }
    Vectors[I] = Wide;
  }
  return B.CreateTrunc(VectorOf(P.Flag),
                       FixedVectorType::get(B.getInt1Ty(), Lanes));
}

static void rewrite(const Packing &P, Loop &L, FunctionAnalysisManager &FAM) {
  Function &F = *L.getHeader()->getParent();
  auto &SE = FAM.getResult<ScalarEvolutionAnalysis>(F);
  IRBuilder<> B(L.getLoopPreheader()->getTerminator());
  B.SetCurrentDebugLocation(L.getStartLoc());
  Type *Ty = P.Word->getType();
  Value *Word = P.Word->getIncomingValueForBlock(L.getLoopPreheader());
  if (!P.Position)
    Word = P.Flags < Ty->getIntegerBitWidth() ? B.CreateShl(Word, P.Flags)
                                              : Constant::getNullValue(Ty);
  for (unsigned First = 0; First < P.Flags; First += Lanes) {
    Value *Flags = emitFlags(B, P, L, First, SE);
    Value *Bits = B.CreateBitCast(
        P.Descends ? B.CreateVectorReverse(Flags) : Flags, B.getIntNTy(Lanes));
    Word = B.CreateOr(
        Word, B.CreateShl(B.CreateZExt(Bits, Ty),
                          P.Descends ? P.Flags - Lanes - First : First));
  }
  for (PHINode &Used : L.getExitBlock()->phis())
    if (!L.isLoopInvariant(Used.getIncomingValue(0))) {
      SE.forgetValue(&Used);
      Used.setIncomingValue(0, Word);
    }
  deleteDeadLoop(&L, &FAM.getResult<DominatorTreeAnalysis>(F), &SE,
                 &FAM.getResult<LoopAnalysis>(F));
}

static std::optional<Packing> packingIn(const Loop &L) {
  if (L.getNumBlocks() == 1)
    for (PHINode &Phi : L.getHeader()->phis())
      if (std::optional<Packing> P = matchPacking(Phi))
        return P;
  return std::nullopt;
}

PreservedAnalyses PackBitsPass::run(Function &F, FunctionAnalysisManager &FAM) {
  auto Loops = [&] {
    return FAM.getResult<LoopAnalysis>(F).getLoopsInPreorder();
  };
  if (!isEnabled(F, Transformation::PackBits) ||
      none_of(Loops(), [](const Loop *L) { return packingIn(*L).has_value(); }))
    return PreservedAnalyses::all();
  canonicalizeLoops(F, FAM);
  for (Loop *L : Loops()) {
    std::optional<Packing> P = packingIn(*L);
    if (!P)
      continue;
    if (Error Refusal = checkPacking(*P, *L, FAM)) {
      Remark(Transformation::PackBits, *L, std::move(Refusal))
          << "bits packed one by one";
      continue;
    }
    Remark(Transformation::PackBits, *L, "Packed")
        << "packed " << ore::NV("Flags", P->Flags)
        << " flags by vector compares";
    rewrite(*P, *L, FAM);
  }
  return PreservedAnalyses::none();
}
