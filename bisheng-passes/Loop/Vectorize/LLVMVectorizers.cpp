//===- LLVMVectorizers.cpp - What LLVM's vectorizers would make of it -----===//

#include "bisheng-passes/Loop/Vectorize/LLVMVectorizers.h"
#include "bisheng-passes/Loop/Vectorize/Accesses.h"

#include "llvm/Analysis/LoopAccessAnalysis.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/IR/Instructions.h"

using namespace llvm;
using namespace bisheng;

size_t bisheng::awkwardNodes(const Plan &P) {
  return count_if(P.G.nodes(), [](const Node *N) {
    return N->Mask || (N->isAccess() && !N->form());
  });
}

/// Whether LLVM's vectorizer proves that the loop's accesses allow vectors.
static bool isProvedByLLVM(LoopContext &Cx) {
  LoopAccessInfo Accesses(&Cx.L, &Cx.SE, &Cx.TTI, &Cx.TLI, &Cx.Aliases, &Cx.DT,
                          &Cx.LI, &Cx.AC);
  return Accesses.canVectorizeMemory() &&
         !Accesses.getRuntimePointerChecking()->Need;
}

/// Whether \p Store starts past the one element that \p Other reads, and moves
/// away from it. LLVM's vectorizer needs no ranges for that.
static bool leavesBehind(const LoopContext &Cx, Instruction *Store,
                         Instruction *Other) {
  if (!isa_and_present<StoreInst>(Store) || !isa_and_present<LoadInst>(Other))
    return false;
  ScalarEvolution &SE = Cx.SE;
  const SCEV *Fixed = SE.getSCEV(getLoadStorePointerOperand(Other));
  const auto *Walk =
      dyn_cast<SCEVAddRecExpr>(SE.getSCEV(getLoadStorePointerOperand(Store)));
  if (!Walk || Walk->getLoop() != &Cx.L || !SE.isLoopInvariant(Fixed, &Cx.L))
    return false;
  std::optional<APInt> Gap =
      SE.computeConstantDifference(Walk->getStart(), Fixed);
  const SCEV *Step = Walk->getStepRecurrence(SE);
  return Gap && ((Gap->isStrictlyPositive() && SE.isKnownPositive(Step)) ||
                 (Gap->isNegative() && SE.isKnownNegative(Step)));
}

bool bisheng::walksArrayTwice(Plan &P, Stage When) {
  ScalarEvolution &SE = P.Cx.SE;
  SmallVector<std::pair<Instruction *, AffineForm>> Walks;
  for (LoadInst *Load : P.Fixed.loads())
    Walks.emplace_back(Load, P.Forms.formOf(Load->getPointerOperand()));
  for (const Node *N : P.G.Effects)
    Walks.emplace_back(N->Origin, N->form());
  bool Twice = any_of(P.G.Effects, [&](const Node *Store) {
    return Store->Kind == Node::Store && Store->form() &&
           any_of(Walks, [&](auto Walk) {
             auto [Access, Other] = Walk;
             return Other && Other.Step != Store->form().Step &&
                    SE.getPointerBase(Other.Start) ==
                        SE.getPointerBase(Store->form().Start) &&
                    (When == Stage::AfterLLVM ||
                     !leavesBehind(P.Cx, Store->Origin, Access));
           });
  });
  return Twice && (When == Stage::AfterLLVM || !isProvedByLLVM(P.Cx));
}

bool bisheng::hasShortRecurrence(Plan &P) {
  for (const Node *Store : P.G.Effects)
    for (const Node *Load : P.G.Effects) {
      if (Store->Kind != Node::Store || Load->Kind != Node::Load ||
          layoutOf(*Store) == Layout::GatherScatter ||
          Store->form().Step != Load->form().Step)
        continue;
      Relation R = relate(P, *Store, *Load);
      if (R.Kind == Relation::AtDistances && R.Least >= 2 && R.Least <= 3)
        return true;
    }
  return false;
}

static bool mayBeNarrowCount(const Node &N) {
  return N.Kind == Node::Carried && N.Ty->isIntegerTy() &&
         (N.next()->isOperation(Instruction::Add) ||
          N.next()->isOperation(Instruction::Select)) &&
         any_of(N.next()->Operands, [](const Node *Term) {
           const Node *Test =
               Term->isOperation(Instruction::ZExt) ? Term->Operands[0] : Term;
           return Test->Ty->isIntegerTy(1);
         });
}

bool bisheng::mayBeatLLVM(Plan &P) {
  return !P.Used.empty() || any_of(P.G.nodes(), [&](const Node *N) {
    return dividesByInvariant(*N) || mayBeNarrowCount(*N) ||
           (N->isAccess() &&
            (N->Mask || mayBeShuffle(P, *N) ||
             std::abs(N->form().constantStep().value_or(0)) > bytesOf(*N)));
  });
}

/// Whether \p Part multiplies two variables, as the start of a row does.
static bool isProductOfVariables(const SCEV *Part) {
  auto IsVariable = [](const SCEV *S) { return !isa<SCEVConstant>(S); };
  if (isa<SCEVAddRecExpr>(Part))
    return IsVariable(Part->operands()[1]);
  return isa<SCEVMulExpr>(Part) && count_if(Part->operands(), IsVariable) > 1;
}

/// Whether \p Load walks \p Store's array at an unknown distance, which may be
/// less than the loop is long.
static bool mayTrail(Plan &P, const Node &Load, const Node &Store) {
  if (Load.Kind != Node::Load || Load.form().Step != Store.form().Step)
    return false;
  ScalarEvolution &SE = P.Cx.SE;
  const SCEV *Gap = SE.getMinusSCEV(Load.form().Start, Store.form().Start);
  const SCEV *Last = SE.getBackedgeTakenCount(&P.Cx.L);
  if (isa<SCEVCouldNotCompute, SCEVConstant>(Gap) ||
      isa<SCEVCouldNotCompute>(Last) ||
      SCEVExprContains(Gap, isProductOfVariables))
    return false;
  const SCEV *Travel =
      SE.getMulExpr(SE.getTruncateOrZeroExtend(Last, Gap->getType()),
                    SE.getConstant(Gap->getType(), bytesOf(Store)));
  return !SE.isKnownPredicate(
      CmpInst::ICMP_SGT,
      SE.applyLoopGuards(SE.getAbsExpr(Gap, /*IsNSW=*/false), &P.Cx.L),
      SE.applyLoopGuards(Travel, &P.Cx.L));
}

bool bisheng::updatesFromItself(Plan &P) {
  return any_of(P.G.Effects, [&](const Node *Store) {
    auto Rereads = [&](const Node *N) {
      return N != Store && isSamePlace(*N, *Store);
    };
    auto Trails = [&](const Node *N) { return mayTrail(P, *N, *Store); };
    return Store->Kind == Node::Store &&
           is_contained({Layout::Forward, Layout::Backward},
                        layoutOf(*Store)) &&
           any_of(P.G.Effects, Rereads) && any_of(P.G.Effects, Trails);
  });
}

bool bisheng::onlySumsRows(const Plan &P) {
  ArrayRef<Node *> Nodes = P.G.nodes();
  BitVector IsInSum(Nodes.size());
  for (const Node *N : reverse(Nodes))
    IsInSum[N->Position] =
        N->Kind == Node::Scan || N->Kind == Node::Carried ||
        (N->Kind == Node::Operation &&
         (Instruction::isCommutative(N->opcode()) ||
          Instruction::isCast(N->opcode())) &&
         !N->isOperation(Instruction::Mul) &&
         !N->isOperation(Instruction::FMul) &&
         all_of(N->Users, [&](const Node *U) { return IsInSum[U->Position]; }));
  // For each node, the places in a row that it is computed from.
  SmallVector<unsigned> Places(Nodes.size());
  for (const Node *N : Nodes) {
    unsigned &Own = Places[N->Position];
    for (const Node *Operand : N->Operands)
      Own |= Places[Operand->Position];
    if (N->Kind == Node::Field && N->isRow())
      Own = 1U << N->shuffle().FieldIndex;
    // An element and its neighbour are two loads of a row.
    if ((Own && N->Kind == Node::Store) ||
        (popcount(Own) > 2 && !IsInSum[N->Position]))
      return false;
  }
  return any_of(Places, [](unsigned Own) { return Own != 0; });
}
