//===- Tables.cpp - Loads that a shuffle can make -------------------------===//
//
//   "0123456789abcdef"[in[i] >> 4]     a byte shuffle of a constant
//   chroma[i / 2]                      a load of half as many, each one twice
//   key[i % 4]                         a load of four, again and again
//
// The last two need a segment to begin where a run or a period does.
//
//===----------------------------------------------------------------------===//

#include "bisheng-passes/Loop/Vectorize/Accesses.h"
#include "bisheng-passes/Loop/Vectorize/DependenceGraph.h"
#include "bisheng-passes/Loop/Vectorize/Lowering.h"

#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace bisheng;

/// NEON looks up in four registers at once.
static constexpr int64_t MostEntries = 64;
/// The longest run or period that a chunk of bytes holds.
static constexpr unsigned MostRepeats = 16;

/// The entries that \p Load may read, from its index 0, padded to whole
/// registers. Null unless they are few, constant bytes.
static Constant *entriesOf(const Plan &P, const Node &Load) {
  const TableAddress &Table = Load.table();
  if (Load.Kind != Node::Load || Load.form() || !Load.Ty->isIntegerTy(8) ||
      !Table.Index || Table.Scale != 1 || Table.Index->Ty->isIntegerTy(1))
    return nullptr;
  const auto *Base = dyn_cast<SCEVUnknown>(Table.Base);
  auto *Object = Base ? dyn_cast<GlobalVariable>(Base->getValue()) : nullptr;
  if (!Object || !Object->isConstant() || !Object->hasDefinitiveInitializer())
    return nullptr;
  int64_t Count = P.Cx.DL.getTypeAllocSize(Object->getValueType());
  if (Table.Offsets)
    Count = std::min(Count, Table.Offsets->second + 1);
  if (Count < 1 || Count > MostEntries)
    return nullptr;
  SmallVector<Constant *, MostEntries> Bytes(alignTo(Count, 16),
                                             Constant::getNullValue(Load.Ty));
  for (int64_t K = 0; K < Count; ++K)
    Bytes[K] = ConstantFoldLoadFromConst(Object->getInitializer(), Load.Ty,
                                         APInt(64, K), P.Cx.DL);
  return all_of(Bytes,
                [](Constant *C) { return isa_and_present<ConstantInt>(C); })
             ? ConstantVector::get(Bytes)
             : nullptr;
}

void bisheng::findLookups(Plan &P) {
  // A sanitizer would no longer see an index that is out of bounds.
  if (isMemoryChecked(P.Cx.F) || !P.Cx.Target.HasByteShuffle)
    return;
  std::optional<BitVector> Cyclic;
  for (Node *Load : P.G.Effects) {
    Constant *Entries = entriesOf(P, *Load);
    if (!Entries)
      continue;
    if (!Cyclic)
      Cyclic = DependenceGraph(P, MaxLanes).nodesInCycles();
    if ((*Cyclic)[Load->Position] || Load->table().Index->Uniform ||
        !P.use(Transformation::TableShuffle))
      continue;
    Node *Index = Load->table().Index;
    if (unsigned Bits = Index->Ty->getIntegerBitWidth(); Bits != 8)
      Index = P.G.operation(Bits > 8 ? Instruction::Trunc : Instruction::SExt,
                            Load->Ty, Index);
    P.G.replace(Load, P.G.operation(Node::Lookup, Load->Ty,
                                    {Index, P.G.invariant(Entries)}));
    P.Applied.WideAccesses = true;
  }
  if (Cyclic)
    P.G.tidy();
}

/// The one step on the way from a counter to \p Address that is not affine.
static BinaryOperator *unevenStepOf(Plan &P, Value *Address) {
  constexpr unsigned MostSteps = 6;
  auto *I = dyn_cast<Instruction>(Address);
  for (unsigned Steps = 0; I && Steps < MostSteps &&
                           isa<GetElementPtrInst, CastInst, BinaryOperator>(I);
       ++Steps) {
    auto Operands = I->operand_values();
    auto Uneven =
        find_if(Operands, [&](Value *V) { return !P.Forms.formOf(V); });
    if (Uneven == Operands.end())
      return dyn_cast<BinaryOperator>(I);
    I = dyn_cast<Instruction>(*Uneven);
  }
  return nullptr;
}

static void findRepeat(Plan &P, Node &Load) {
  ScalarEvolution &SE = P.Cx.SE;
  Value *Address = getLoadStorePointerOperand(Load.Origin);
  BinaryOperator *Step = unevenStepOf(P, Address);
  const APInt *By = nullptr;
  if (!Step || !match(Step->getOperand(1), m_APInt(By)))
    return;
  bool IsRun =
      Step->getOpcode() == Instruction::LShr && By->ule(Log2_32(MostRepeats));
  bool IsPeriod = Step->getOpcode() == Instruction::And && By->isMask() &&
                  By->ult(MostRepeats);
  AffineForm Counter = P.Forms.formOf(Step->getOperand(0));
  Type *Ty = Step->getType();
  if (!(IsRun || IsPeriod) || Counter.constantStep() != 1 ||
      Ty->getIntegerBitWidth() < 32)
    return;
  unsigned Length = IsRun ? 1U << By->getZExtValue() : By->getZExtValue() + 1;
  const SCEV *Size = SE.getConstant(Ty, Length);
  // As if it went up in every iteration, which asks too much and not too
  // little.
  AffineForm Walk = P.Forms.formInTermsOf(
      *Step,
      {IsRun ? SE.getUDivExpr(Counter.Start, Size) : SE.getZero(Ty),
       SE.getOne(Ty)},
      Address);
  if (Walk.constantStep() != bytesOf(Load) ||
      !P.use(Transformation::TableShuffle))
    return;
  P.Forms.require({RuntimePredicate::Final, CmpInst::ICMP_EQ,
                   SE.getURemExpr(Counter.Start, Size), 0, SE.getZero(Ty)});
  Load.Operands.clear();
  P.Applied.WideAccesses = true;
  if (IsPeriod) {
    Load.edit<AccessData>().Period = Length;
    Load.edit<AccessData>().Table = {
        Walk.Start, std::pair(0, (Length - 1) * bytesOf(Load))};
    return;
  }
  if (Ty != P.Cx.IndexTy ||
      !SE.isKnownNonNegative(SE.getSCEV(Step->getOperand(0))))
    P.Forms.require({RuntimePredicate::Final, CmpInst::ICMP_ULE, Counter.Start,
                     1, SE.getMinusOne(Ty)});
  Load.edit<AccessData>().Run = Length;
  Load.edit<AccessData>().Form = Walk;
  Load.edit<AccessData>().Table = {};
}

void bisheng::findRepeats(Plan &P) {
  if (P.hasExits())
    return;
  for (Node *N : P.G.Effects)
    if (N->Kind == Node::Load && !N->form() && !N->Mask)
      findRepeat(P, *N);
  P.G.tidy();
}

bool bisheng::mayBeShuffle(Plan &P, const Node &Access) {
  return Access.Kind == Node::Load && !Access.form() &&
         (entriesOf(P, Access) ||
          unevenStepOf(P, getLoadStorePointerOperand(Access.Origin)));
}
