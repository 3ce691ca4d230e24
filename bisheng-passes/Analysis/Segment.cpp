//===- Segment.cpp - A run of iterations that behave alike ----------------===//

#include "bisheng-passes/Analysis/Segment.h"

#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/IR/Instructions.h"

using namespace llvm;
using namespace bisheng;

/// Small enough that the analyses' own int64_t arithmetic cannot overflow.
static std::optional<int64_t> smallConstant(const SCEV *S) {
  const auto *Constant = dyn_cast<SCEVConstant>(S);
  if (!Constant || !Constant->getAPInt().isSignedIntN(48))
    return std::nullopt;
  return Constant->getAPInt().getSExtValue();
}

std::optional<int64_t> AffineForm::constantStep() const {
  return Step ? smallConstant(Step) : std::nullopt;
}

const SCEV *bisheng::asInteger(ScalarEvolution &SE, const SCEV *S) {
  if (!S->getType()->isPointerTy())
    return S;
  return SE.getPtrToIntExpr(S, SE.getEffectiveSCEVType(S->getType()));
}

std::optional<int64_t> bisheng::constantDistance(ScalarEvolution &SE,
                                                 const SCEV *A, const SCEV *B) {
  if (A->getType() != B->getType())
    return std::nullopt;
  // Subtracting pointers with different bases gives "could not compute".
  return smallConstant(SE.getMinusSCEV(A, B));
}

SegmentSymbols::SegmentSymbols(LoopContext &Cx)
    : SE(Cx.SE), IterationsBefore(create(Cx.IndexTy)),
      Length(create(Cx.IndexTy)) {}

/// A symbol is an argument of a function in no module. ScalarEvolution orders
/// arguments by position, so each gets its own.
const SCEV *SegmentSymbols::create(Type *Ty) {
  SmallVector<Type *> Parameters(Owners.size() + 1, Ty);
  Owners.emplace_back(Function::Create(FunctionType::get(Ty, Parameters, false),
                                       Function::ExternalLinkage, 0));
  return SE.getUnknown(Owners.back()->getArg(Parameters.size() - 1));
}

const SCEV *SegmentSymbols::firstValueOf(Instruction &I,
                                         ArrayRef<const SCEV *> Operands) {
  const SCEV *&Symbol = Names[&I];
  if (Symbol)
    return Symbol;
  for (const Entry &Known : Entries)
    if (!Operands.empty() && Known.Meaning->isSameOperationAs(&I) &&
        equal(Known.Operands, Operands))
      return Symbol = Known.Symbol;
  Symbol = create(I.getType());
  Entries.push_back({&I, SmallVector<const SCEV *, 2>(Operands), Symbol});
  Meanings[cast<SCEVUnknown>(Symbol)->getValue()] = &I;
  return Symbol;
}

const SCEV *SegmentSymbols::after(const SCEV *Iterations, const SCEV *S) const {
  ValueToSCEVMapTy Map;
  Map[cast<SCEVUnknown>(IterationsBefore)->getValue()] =
      SE.getTruncateOrZeroExtend(Iterations, IterationsBefore->getType());
  return SCEVParameterRewriter::rewrite(S, SE, Map);
}

bool SegmentSymbols::occurIn(const SCEV *S) const {
  return SCEVExprContains(S, [&](const SCEV *Part) {
    const auto *Symbol = dyn_cast<SCEVUnknown>(Part);
    return Part == IterationsBefore || Part == Length ||
           (Symbol && meaningOf(Symbol->getValue()));
  });
}

bool SegmentSymbols::dependsOnLength(const SCEV *S) const {
  return SE.hasOperand(S, Length);
}

bool SegmentSymbols::dependsOnPhi(const SCEV *S) const {
  return SCEVExprContains(S, [&](const SCEV *Part) {
    const auto *Symbol = dyn_cast<SCEVUnknown>(Part);
    return Symbol && isa_and_present<PHINode>(meaningOf(Symbol->getValue()));
  });
}
