//===- AffineForms.cpp - The affine form of each value --------------------===//
//
// The half of AffineAnalysis that deals with numbers and addresses.
// IndexTests.cpp deals with compares and control flow.
//
//===----------------------------------------------------------------------===//

#include "bisheng-passes/Analysis/AffineAnalysis.h"

#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace bisheng;

/// An index that wraps more often than this leaves no segment worth starting.
static constexpr int64_t MinPeriod = 32;

/// Each try at a phi analyses the loop anew.
static constexpr unsigned MaxPhisTried = 8;

AffineAnalysis::AffineAnalysis(LoopContext &Cx, const Invariants &Fixed,
                               SegmentSymbols &Symbols,
                               const Assumptions &Assumed)
    : Cx(Cx), SE(Cx.SE), Fixed(Fixed), Symbols(Symbols), Assumed(Assumed) {
  findIndexValues();
  resolvePhis();
  for (Value *Stride : Assumed.UnitStrides)
    require({RuntimePredicate::Final, CmpInst::ICMP_EQ, SE.getUnknown(Stride),
             0, SE.getOne(Stride->getType())});
  for (BasicBlock *BB : Cx.Blocks)
    if (Cx.L.isLoopExiting(BB))
      countExit(*BB);
  // With 32-bit addresses, a 64-bit counter may outlast our count of
  // iterations.
  if (any_of(Cx.L.getHeader()->phis(), [&](const PHINode &Phi) {
        return Phi.getType()->isIntegerTy() &&
               Phi.getType()->getIntegerBitWidth() > Cx.IndexTy->getBitWidth();
      }))
    require({RuntimePredicate::Exit, CmpInst::ICMP_ULT,
             Symbols.iterationsBefore(), 1, SE.getMinusOne(Cx.IndexTy)});
}

void AffineAnalysis::require(const RuntimePredicate &C) {
  if (!is_contained(Predicates, C))
    Predicates.push_back(C);
}

void AffineAnalysis::requireStride(const SCEV *Step, int64_t Bytes) {
  auto AtLeast = [&](int64_t Least) -> RuntimePredicate {
    const SCEV *Short = SE.getConstant(Step->getType(), Least - 1, true);
    return {RuntimePredicate::Final, CmpInst::ICMP_UGT,
            SE.getAddExpr(Step, Short), 0, SE.getAddExpr(Short, Short)};
  };
  int64_t &Known = LeastStrides[Step];
  if (Bytes <= Known)
    return;
  erase(Predicates, AtLeast(std::exchange(Known, Bytes)));
  require(AtLeast(Bytes));
}

void AffineAnalysis::findIndexValues() {
  SmallVector<Value *> Work;
  for (BasicBlock *BB : Cx.Blocks) {
    for (Instruction &I : *BB)
      if (Value *Address = getLoadStorePointerOperand(&I))
        Work.push_back(Address);
    if (Cx.L.isLoopExiting(BB))
      Work.push_back(BB->getTerminator()->getOperand(0));
  }
  while (!Work.empty()) {
    auto *I = dyn_cast<Instruction>(Work.pop_back_val());
    if (I && Cx.L.contains(I) && !isa<LoadInst>(I) &&
        IndexValues.insert(I).second)
      append_range(Work, I->operand_values());
  }
}

void AffineAnalysis::forget() {
  Forms.clear();
  Outcomes.clear();
  Reached.clear();
  Predicates.clear();
  OpenTests.clear();
  SplitsRanges = AwaitsIndex = false;
}

/// A phi whose next value does not depend on it is one step behind that value.
bool AffineAnalysis::tryLaggingPhi(PHINode &Phi) {
  forget();
  AffineForm Next = formOf(Phi.getIncomingValueForBlock(Cx.L.getLoopLatch()));
  if (!Next || !(Assumed.SplitRanges || Next.isInvariant()))
    return false;
  PhiForms[&Phi] = {SE.getMinusSCEV(Next.Start, Next.Step), Next.Step};
  return true;
}

SmallVector<Value *, 4> AffineAnalysis::sourcesOf(Value *V) const {
  SmallSetVector<Value *, 8> Seen;
  Seen.insert(V);
  SmallVector<Value *, 4> Sources;
  for (size_t K = 0; K < Seen.size(); ++K) {
    auto *I = dyn_cast<Instruction>(Seen[K]);
    if (!isa_and_present<PHINode, SelectInst>(I) || Fixed.contains(I) ||
        (isa<PHINode>(I) && I->getParent() == Cx.L.getHeader()))
      Sources.push_back(Seen[K]);
    else
      Seen.insert_range(drop_begin(I->operand_values(), isa<SelectInst>(I)));
  }
  return Sources;
}

/// A phi that some iterations only read anew from memory does not change.
bool AffineAnalysis::tryReloadedPhi(PHINode &Phi) {
  forget();
  auto Sources = sourcesOf(Phi.getIncomingValueForBlock(Cx.L.getLoopLatch()));
  erase(Sources, &Phi);
  if (Sources.empty() || !all_of(Sources, [&](Value *V) {
        return !Cx.L.isLoopInvariant(V) && Fixed.contains(V) &&
               formOf(V).Start == formOf(Sources.front()).Start;
      }))
    return false;
  PhiForms[&Phi] = formOf(Sources.front());
  return true;
}

/// Guesses a step from each addition on the way round to \p Phi, and keeps the
/// first that reproduces itself.
bool AffineAnalysis::tryRingPhi(PHINode &Phi) {
  Value *Next = Phi.getIncomingValueForBlock(Cx.L.getLoopLatch());
  Type *StepTy = SE.getEffectiveSCEVType(Phi.getType());
  const SCEV *First = Symbols.firstValueOf(Phi, {});
  SmallSetVector<Value *, 8> Cycle;
  Cycle.insert(Next);
  for (unsigned K = 0; K < Cycle.size() && K < 8; ++K) {
    auto *I = dyn_cast<Instruction>(Cycle[K]);
    if (!I || I == &Phi || !Cx.L.contains(I) || isa<LoadInst>(I))
      continue;
    Cycle.insert_range(I->operand_values());
    if (!isa<BinaryOperator, GetElementPtrInst>(I))
      continue;
    auto *Base = dyn_cast<Instruction>(I->getOperand(0));
    if (!Base || !Base->getType()->isIntOrPtrTy())
      continue;

    forget();
    AffineForm BaseForm = invariant(SE.getUnknown(Base));
    Forms[Base] = BaseForm;
    AffineForm Sum = formFromOperands(*I);
    if (!Sum.isInvariant() || Sum.Start->getType() != Base->getType())
      continue;
    const SCEV *Step = SE.getMinusSCEV(Sum.Start, BaseForm.Start);
    if (isa<SCEVCouldNotCompute>(Step) || !SE.isLoopInvariant(Step, &Cx.L))
      continue;
    Step = SE.getTruncateOrSignExtend(Step, StepTy);

    forget();
    PhiForms[&Phi] = {First, Step};
    AffineForm Round = formOf(Next);
    if (Round && Round.Step == Step && SE.hasOperand(Round.Start, First))
      return true;
    PhiForms.erase(&Phi);
  }
  return false;
}

void AffineAnalysis::resolvePhis() {
  SmallVector<PHINode *> Open;
  for (PHINode &Phi : Cx.L.getHeader()->phis())
    if (IndexValues.contains(&Phi) && Phi.getType()->isIntOrPtrTy() &&
        !Phi.getType()->isIntegerTy(1) && !formFromSCEV(&Phi) &&
        Open.size() < MaxPhisTried)
      Open.push_back(&Phi);

  // One variable may lag behind another, in any order.
  for (size_t Before = 0; Before != Open.size();) {
    Before = Open.size();
    erase_if(Open, [&](PHINode *Phi) {
      return tryLaggingPhi(*Phi) || tryReloadedPhi(*Phi) || tryRingPhi(*Phi);
    });
  }
  forget();

  // By induction a phi has its form if it starts right and its next value is
  // one step ahead. Each guess is checked against the final analysis, where a
  // later guess may have changed what an earlier one saw.
  for (auto [Phi, Form] : PhiForms) {
    AffineForm Next =
        formOf(Phi->getIncomingValueForBlock(Cx.L.getLoopLatch()));
    if (!Next || Next.Step != Form.Step) {
      PhiForms.clear();
      forget();
      return;
    }
    bool Settles = !Form.isInvariant() && Assumed.SplitRanges;
    auto RequireEqual = [&](const SCEV *A, const SCEV *B) {
      if (A == B)
        return;
      SplitsRanges |= Settles;
      require({Settles ? RuntimePredicate::Settling : RuntimePredicate::Final,
               CmpInst::ICMP_EQ, asInteger(SE, A), 0, asInteger(SE, B)});
    };
    RequireEqual(Symbols.firstValueOf(*Phi, {}), Form.Start);
    RequireEqual(SE.getAddExpr(Form.Start, Form.Step), Next.Start);
  }
}

AffineForm AffineAnalysis::formGiven(Value &Part, AffineForm PartForm,
                                     Value *V) {
  // No test may be decided by a form that is only supposed.
  SaveAndRestore Mode(Supposing, true);
  SaveAndRestore Known(Forms, decltype(Forms)());
  Forms[&Part] = PartForm;
  return formOf(V);
}

AffineForm AffineAnalysis::formInTermsOf(Value &Part, AffineForm PartForm,
                                         Value *V) {
  SaveAndRestore Mode(OnlyOnePartVaries, true);
  return formGiven(Part, PartForm, V);
}

AffineForm AffineAnalysis::formOf(Value *V) {
  if (!V->getType()->isIntOrPtrTy() || V->getType()->isIntegerTy(1))
    return {};
  if (auto Known = Forms.find(V); Known != Forms.end())
    return Known->second;
  AffineForm Form = formFromSCEV(V);
  if (OnlyOnePartVaries && !Form.isInvariant())
    Form = {};
  if (auto *I = dyn_cast<Instruction>(V); !Form && I && Cx.L.contains(I)) {
    Form = formFromOperands(*I);
    if (!Form && Fixed.contains(I))
      Form = formOfInvariant(*I);
  }
  return Forms[V] = Form;
}

AffineForm AffineAnalysis::invariant(const SCEV *S) const {
  return {S, SE.getZero(SE.getEffectiveSCEVType(S->getType()))};
}

const SCEV *AffineAnalysis::withUnitStrides(const SCEV *S) const {
  if (Assumed.UnitStrides.empty())
    return S;
  ValueToSCEVMapTy Ones;
  for (Value *Stride : Assumed.UnitStrides)
    Ones[Stride] = SE.getOne(Stride->getType());
  return SCEVParameterRewriter::rewrite(S, SE, Ones);
}

AffineForm AffineAnalysis::formFromSCEV(Value *V) {
  const SCEV *S = SE.getSCEV(V);
  auto CanCompute = [&](const SCEV *Part) {
    return SE.isAvailableAtLoopEntry(Part, &Cx.L) &&
           !SCEVExprContains(
               Part,
               [&](const SCEV *Inner) {
                 const auto *Outer = dyn_cast<SCEVAddRecExpr>(Inner);
                 return Outer && (!Outer->isAffine() ||
                                  !Outer->getLoop()->contains(&Cx.L) ||
                                  !Outer->getLoop()->isLoopSimplifyForm());
               }) &&
           !SE.containsUndefs(Part);
  };
  if (Cx.L.isLoopInvariant(V) && !CanCompute(S))
    S = SE.getUnknown(V);
  if (CanCompute(S))
    return invariant(withUnitStrides(S));

  const auto *Rec = dyn_cast<SCEVAddRecExpr>(S);
  if (!Rec || Rec->getLoop() != &Cx.L || !Rec->isAffine())
    return {};
  const SCEV *Start = Rec->getStart();
  if (auto *Phi = dyn_cast<PHINode>(V);
      Phi && Phi->getParent() == Cx.L.getHeader() && !CanCompute(Start))
    Start =
        SE.getUnknown(Phi->getIncomingValueForBlock(Cx.L.getLoopPreheader()));
  if (!CanCompute(Start) || !CanCompute(Rec->getOperand(1)))
    return {};
  const SCEV *Step = withUnitStrides(Rec->getOperand(1));
  const SCEV *Before =
      SE.getTruncateOrZeroExtend(Symbols.iterationsBefore(), Step->getType());
  return {SE.getAddExpr(withUnitStrides(Start), SE.getMulExpr(Before, Step)),
          Step};
}

AffineForm AffineAnalysis::formOfInvariant(Instruction &I) {
  SmallVector<const SCEV *, 2> Operands;
  for (Value *Operand : I.operand_values()) {
    AffineForm Form = formOf(Operand);
    Operands.push_back(Form ? Form.Start : SE.getUnknown(Operand));
  }
  // Names are shared with plans that assume other strides.
  if (!Assumed.UnitStrides.empty())
    Operands.clear();
  return invariant(withUnitStrides(Symbols.firstValueOf(I, Operands)));
}

AffineForm AffineAnalysis::formFromOperands(Instruction &I) {
  if (auto *Phi = dyn_cast<PHINode>(&I);
      Phi && Phi->getParent() == Cx.L.getHeader()) {
    AffineForm Form = PhiForms.lookup(Phi);
    return !OnlyOnePartVaries || Form.isInvariant() ? Form : AffineForm();
  }
  if (auto *Op = dyn_cast<BinaryOperator>(&I))
    return formOfBinary(*Op);
  if (auto *GEP = dyn_cast<GetElementPtrInst>(&I))
    return formOfAddress(*GEP);
  if (isa<IntToPtrInst>(I))
    return asPointer(formOf(I.getOperand(0)));
  if (isa<TruncInst, ZExtInst, SExtInst, PtrToIntInst>(I)) {
    AffineForm Form = formOf(I.getOperand(0));
    if (!Form ||
        !(Form.isInvariant() || isa<TruncInst>(I) || IndexValues.contains(&I)))
      return {};
    return resize({asInteger(SE, Form.Start), Form.Step}, I.getType(),
                  isa<SExtInst>(I));
  }
  if (Supposing || Fixed.contains(&I))
    return {};
  Value *Choice = choiceOf(I);
  if (Choice || !isa<PHINode, SelectInst>(I))
    return Choice ? formOf(Choice) : AffineForm();
  SmallVector<Value *, 4> Sources = sourcesOf(&I);
  bool AreReloads = all_of(Sources, [&](Value *V) {
    return (Fixed.contains(V) || PhiForms.contains(dyn_cast<PHINode>(V))) &&
           formOf(V).isInvariant() &&
           formOf(V).Start == formOf(Sources.front()).Start;
  });
  return AreReloads ? formOf(Sources.front()) : AffineForm();
}

/// Calling conventions pass some iterators as integers. An offset that is not
/// constant might lead to another object.
AffineForm AffineAnalysis::asPointer(AffineForm Form) {
  if (!Form.constantStep() || Form.Start->getType() != Cx.IndexTy)
    return {};
  const SCEV *First = Symbols.after(SE.getZero(Cx.IndexTy), Form.Start);
  for (const SCEV *Term :
       isa<SCEVAddExpr>(First) ? First->operands() : ArrayRef(First))
    if (const auto *Address = dyn_cast<SCEVPtrToIntExpr>(Term);
        Address && constantDistance(SE, First, Term) &&
        Address->getOperand()->getType()->getPointerAddressSpace() == 0)
      return {SE.getAddExpr(Address->getOperand(),
                            SE.getMinusSCEV(Form.Start, Term)),
              Form.Step};
  return {};
}

AffineForm AffineAnalysis::product(AffineForm A, AffineForm B) {
  if (A.isInvariant())
    std::swap(A, B);
  if (!B.isInvariant())
    return {};
  return {SE.getMulExpr(A.Start, B.Start), SE.getMulExpr(A.Step, B.Start)};
}

AffineForm AffineAnalysis::formOfBinary(BinaryOperator &Op) {
  AffineForm A = formOf(Op.getOperand(0));
  AffineForm B = A ? formOf(Op.getOperand(1)) : AffineForm();
  if (!B)
    return {};
  if (match(&Op, m_AddLike(m_Value(), m_Value())))
    return {SE.getAddExpr(A.Start, B.Start), SE.getAddExpr(A.Step, B.Step)};
  if (Op.getOpcode() == Instruction::Sub)
    return {SE.getMinusSCEV(A.Start, B.Start), SE.getMinusSCEV(A.Step, B.Step)};
  if (Op.getOpcode() == Instruction::Mul)
    return product(A, B);
  if (match(&Op, m_Xor(m_Value(), m_AllOnes())))
    return {SE.getNotSCEV(A.Start), SE.getNegativeSCEV(A.Step)};
  unsigned Bits = Op.getType()->getIntegerBitWidth();
  if (const APInt *By;
      match(&Op, m_Shl(m_Value(), m_APInt(By))) && By->ult(Bits))
    return product(A, invariant(SE.getConstant(
                          APInt::getOneBitSet(Bits, By->getZExtValue()))));

  if (A.isInvariant() && Op.getOpcode() == Instruction::And)
    std::swap(A, B);
  if (!IndexValues.contains(&Op) || A.isInvariant() || !B.isInvariant())
    return {};
  if (Op.getOpcode() == Instruction::URem ||
      Op.getOpcode() == Instruction::SRem)
    return remainder(A, B.Start, Op.getOpcode() == Instruction::SRem);
  if (Op.getOpcode() != Instruction::And)
    return {};
  if (const auto *Mask = dyn_cast<SCEVConstant>(B.Start)) {
    if (!Mask->getAPInt().isMask())
      return {};
    Type *Low =
        IntegerType::get(Op.getContext(), Mask->getAPInt().countr_one());
    return resize(resize(A, Low, false), Op.getType(), false);
  }
  // A mask known only at run time is a remainder if it is 2^k - 1.
  const SCEV *Size = SE.getAddExpr(B.Start, SE.getOne(Op.getType()));
  AffineForm Form = remainder(A, Size, false);
  if (Form)
    require({RuntimePredicate::Final, CmpInst::ICMP_EQ,
             SE.getURemExpr(SE.getConstant(APInt::getSignMask(Bits)), Size), 0,
             SE.getZero(Op.getType())});
  return Form;
}

AffineForm AffineAnalysis::formOfAddress(GetElementPtrInst &GEP) {
  AffineForm Form = formOf(GEP.getPointerOperand());
  SmallMapVector<Value *, APInt, 4> Scales;
  APInt Offset(Cx.IndexTy->getBitWidth(), 0);
  if (!Form || !GEP.collectOffset(Cx.DL, Offset.getBitWidth(), Scales, Offset))
    return {};
  Form.Start = SE.getAddExpr(Form.Start, SE.getConstant(Offset));
  for (const auto &[Index, Scale] : Scales) {
    AffineForm Term = resize(formOf(Index), Cx.IndexTy, true);
    if (!Term)
      return {};
    Term = product(Term, invariant(SE.getConstant(Scale)));
    Form = {SE.getAddExpr(Form.Start, Term.Start),
            SE.getAddExpr(Form.Step, Term.Step)};
  }
  return Form;
}

void AffineAnalysis::requireNoWrap(AffineForm Form, bool Signed,
                                   RuntimePredicate::RoleKind Role) {
  // A condition is never taken to hold past a wrap, even one always true.
  unsigned Bits = Form.Start->getType()->getIntegerBitWidth();
  require({Role, Signed ? CmpInst::ICMP_SLE : CmpInst::ICMP_ULE, Form.Start,
           Form.constantStep().value_or(0),
           SE.getConstant(Signed ? APInt::getSignedMaxValue(Bits)
                                 : APInt::getMaxValue(Bits))});
}

AffineForm AffineAnalysis::resize(AffineForm Form, Type *To, bool Signed) {
  if (!Form)
    return {};
  unsigned Bits = Form.Start->getType()->getIntegerBitWidth();
  if (To->getIntegerBitWidth() <= Bits)
    return {SE.getTruncateOrNoop(Form.Start, To),
            SE.getTruncateOrNoop(Form.Step, To)};
  const SCEV *Start = Signed ? SE.getSignExtendExpr(Form.Start, To)
                             : SE.getZeroExtendExpr(Form.Start, To);
  if (Form.isInvariant())
    return invariant(Start);
  std::optional<int64_t> Step = Form.constantStep();
  if (!Step ||
      (Bits < 48 && (int64_t(1) << Bits) < MinPeriod * std::abs(*Step)))
    return {};
  bool WrapsOften = Bits < 31;
  if (WrapsOften && !Assumed.SplitRanges)
    return {};
  SplitsRanges |= WrapsOften;
  requireNoWrap(Form, Signed,
                WrapsOften ? RuntimePredicate::Passing
                           : RuntimePredicate::Final);
  return {Start, SE.getSignExtendExpr(Form.Step, To)};
}

AffineForm AffineAnalysis::remainder(AffineForm Form, const SCEV *Modulus,
                                     bool Signed) {
  std::optional<int64_t> Step = Form.constantStep();
  Type *Ty = Modulus->getType();
  if (!Assumed.SplitRanges || !Step ||
      !isIntN(Ty->getIntegerBitWidth(), MinPeriod * std::abs(*Step)))
    return {};
  // Signed, so that a step down from 0 lands above the modulus.
  const SCEV *Least = SE.getConstant(Ty, MinPeriod * std::abs(*Step));
  if (SE.isKnownPredicate(CmpInst::ICMP_SLT, Modulus, Least))
    return {};
  SplitsRanges = true;
  require({RuntimePredicate::Final, CmpInst::ICMP_SGE, Modulus, 0, Least});
  if (Signed)
    require({RuntimePredicate::Passing, CmpInst::ICMP_SGE, Form.Start, *Step,
             SE.getZero(Ty)});
  else
    requireNoWrap(Form, false, RuntimePredicate::Passing);
  const SCEV *Start = SE.getURemExpr(Form.Start, Modulus);
  require(
      {RuntimePredicate::Passing, CmpInst::ICMP_ULT, Start, *Step, Modulus});
  return {Start, Form.Step};
}
