//===- Scans.cpp - Recurrences of an associative operation ----------------===//
//
//   run += in[i]; out[i] = run;           a prefix sum
//   if (x[i] > 0) top = max(top, x[i]);   a guarded reduction
//   h = (h << 5) + h + text[i];           a polynomial, h * 33 + text[i]
//   if (x[i] > 0) s = y[i]; z[i] = s;     the latest value
//
// We rewrite whatever spelling the cycle has as `Factor * carried + Term`,
// where `+` is any one associative operation and Term is free of the cycle. A
// scan node then computes all lanes in log(lanes) steps. Other nodes of the old
// cycle follow from the carried value as ordinary vector code.
//
// Floating-point arithmetic qualifies only where the user allowed
// reassociation. `if (x > top) top = x` always does: once each NaN is taken for
// minus infinity, which never wins either, it keeps the first of the greatest.
//
//===----------------------------------------------------------------------===//

#include "bisheng-passes/Loop/Vectorize/DependenceGraph.h"
#include "bisheng-passes/Loop/Vectorize/Updates.h"

#include "llvm/IR/Instructions.h"

using namespace llvm;
using namespace bisheng;

namespace {

/// `Factor * carried + Term`. Null stands for the identity of each.
struct Linear {
  Node *Factor = nullptr;
  Node *Term = nullptr;
};

struct Combiner {
  RecurKind Kind;
  unsigned Opcode;
  Intrinsic::ID Intrinsic;
  /// The compare by which a select may spell it.
  CmpInst::Predicate Prefers = CmpInst::BAD_ICMP_PREDICATE;
};

constexpr Combiner Combiners[] = {
    {RecurKind::Add, Instruction::Add, Intrinsic::not_intrinsic},
    {RecurKind::Mul, Instruction::Mul, Intrinsic::not_intrinsic},
    {RecurKind::And, Instruction::And, Intrinsic::not_intrinsic},
    {RecurKind::Or, Instruction::Or, Intrinsic::not_intrinsic},
    {RecurKind::Xor, Instruction::Xor, Intrinsic::not_intrinsic},
    {RecurKind::FAdd, Instruction::FAdd, Intrinsic::not_intrinsic},
    {RecurKind::FMul, Instruction::FMul, Intrinsic::not_intrinsic},
    {RecurKind::SMax, Instruction::Call, Intrinsic::smax, CmpInst::ICMP_SGT},
    {RecurKind::SMin, Instruction::Call, Intrinsic::smin, CmpInst::ICMP_SLT},
    {RecurKind::UMax, Instruction::Call, Intrinsic::umax, CmpInst::ICMP_UGT},
    {RecurKind::UMin, Instruction::Call, Intrinsic::umin, CmpInst::ICMP_ULT},
    {RecurKind::FMax, Instruction::Select, Intrinsic::not_intrinsic,
     CmpInst::FCMP_OGT},
    {RecurKind::FMin, Instruction::Select, Intrinsic::not_intrinsic,
     CmpInst::FCMP_OLT}};

/// Expresses the nodes of one cycle as linear in its carried value.
class Decomposer {
public:
  Decomposer(Graph &G, Node &Carried, const Combiner &Op)
      : G(G), Carried(Carried), Op(Op) {}

  std::optional<Linear> of(Node *N);
  Node *termOf(Linear L) {
    return L.Term ? L.Term : G.invariant(identityOf(Op.Kind, Carried.Ty));
  }

private:
  bool isInCycle(Node *N) { return dependsOn(N, &Carried); }
  std::optional<Linear> compute(Node &N);
  std::optional<Linear> ofSelect(Node &N);
  std::optional<Linear> ofSum(Node &N);
  std::optional<Linear> combined(Node *A, Node *B);
  Node *combine(Node *A, Node *B);
  Node *constant(int64_t V) {
    return G.invariant(ConstantInt::getSigned(Carried.Ty, V));
  }
  Node *factorOf(Linear L) { return L.Factor ? L.Factor : constant(1); }

  Graph &G;
  Node &Carried;
  const Combiner &Op;
  DenseMap<Node *, std::optional<Linear>> Known;
};

} // namespace

std::optional<Linear> Decomposer::of(Node *N) {
  if (N == &Carried)
    return Linear();
  if (auto Entry = Known.find(N); Entry != Known.end())
    return Entry->second;
  std::optional<Linear> Result;
  if (N->Kind == Node::Operation && N->Ty == Carried.Ty && isInCycle(N))
    Result = compute(*N);
  if (Result && Result->Factor && Result->Factor == constant(1))
    Result->Factor = nullptr;
  return Known[N] = Result;
}

Node *Decomposer::combine(Node *A, Node *B) {
  if (CmpInst::isFPPredicate(Op.Prefers)) {
    A = termOf({nullptr, A});
    return G.select(G.compare(Op.Prefers, B, A), B, A);
  }
  if (!A)
    return B;
  return Op.Intrinsic ? G.intrinsic(Op.Intrinsic, {A, B})
                      : G.binary(Op.Opcode, A, B);
}

/// The combination of two values, just one of which is in the cycle.
std::optional<Linear> Decomposer::combined(Node *A, Node *B) {
  if (isInCycle(B))
    std::swap(A, B);
  std::optional<Linear> L = isInCycle(B) ? std::nullopt : of(A);
  if (L)
    L->Term = combine(L->Term, B);
  return L;
}

std::optional<Linear> Decomposer::ofSelect(Node &N) {
  Node *Test = N.Operands[0];
  if (!isInCycle(Test)) {
    std::optional<Linear> Then = of(N.Operands[1]);
    std::optional<Linear> Else = of(N.Operands[2]);
    if (!Then || !Else || Then->Factor != Else->Factor)
      return std::nullopt;
    return Linear{Then->Factor, G.select(Test, termOf(*Then), termOf(*Else))};
  }
  // `a > b ? a : b`, which LLVM leaves as it is when the arms were branches.
  bool IsExact = Test->isOperation(Instruction::FCmp);
  if (!IsExact && !Test->isOperation(Instruction::ICmp))
    return std::nullopt;
  CmpInst::Predicate Pred =
      IsExact ? Test->predicate()
              : CmpInst::getStrictPredicate(Test->predicate());
  Node *A = Test->Operands[0];
  Node *B = Test->Operands[1];
  if (Pred != Op.Prefers) {
    Pred = CmpInst::getSwappedPredicate(Pred);
    std::swap(A, B);
  }
  if (Pred != Op.Prefers || N.Operands[1] != A || N.Operands[2] != B ||
      (IsExact && isInCycle(A)))
    return std::nullopt;
  return combined(A, B);
}

/// Integer sums, in which the carried value may be scaled and used twice.
std::optional<Linear> Decomposer::ofSum(Node &N) {
  if (!Instruction::isBinaryOp(N.opcode()))
    return std::nullopt;
  Node *A = N.Operands[0];
  Node *B = N.Operands[1];
  auto *Disjoint = dyn_cast_if_present<PossiblyDisjointInst>(N.Origin);
  unsigned Opcode =
      Disjoint && Disjoint->isDisjoint() ? Instruction::Add : N.opcode();
  if (Opcode == Instruction::Add || Opcode == Instruction::Sub) {
    auto Side = [&](Node *V) {
      return isInCycle(V) ? of(V) : Linear{constant(0), V};
    };
    std::optional<Linear> Left = Side(A);
    std::optional<Linear> Right = Side(B);
    if (!Left || !Right)
      return std::nullopt;
    return Linear{G.binary(Opcode, factorOf(*Left), factorOf(*Right)),
                  G.binary(Opcode, termOf(*Left), termOf(*Right))};
  }
  if (Opcode == Instruction::Shl && B->asConstant())
    B = G.binary(Instruction::Shl, constant(1), B);
  else if (Opcode != Instruction::Mul)
    return std::nullopt;
  if (A->Uniform)
    std::swap(A, B);
  std::optional<Linear> L = B->Uniform ? of(A) : std::nullopt;
  if (!L)
    return std::nullopt;
  return Linear{G.binary(Instruction::Mul, factorOf(*L), B),
                L->Term ? G.binary(Instruction::Mul, L->Term, B) : nullptr};
}

std::optional<Linear> Decomposer::compute(Node &N) {
  if (Op.Kind == RecurKind::And || Op.Kind == RecurKind::Or)
    if (auto Parts = matchLogical(&N, Op.Kind == RecurKind::Or)) {
      // A logical operation hides poison in one operand; a bitwise one does
      // not.
      auto Frozen = [&](Node *V) {
        return isInCycle(V) ? V : G.operation(Instruction::Freeze, V->Ty, V);
      };
      return combined(Frozen(Parts->first), Frozen(Parts->second));
    }
  if (N.opcode() == Instruction::Select)
    return ofSelect(N);
  if (Op.Kind == RecurKind::Add)
    return ofSum(N);
  if (N.Ty->isFloatingPointTy() &&
      !(N.Origin && isa<FPMathOperator>(N.Origin) &&
        N.Origin->hasAllowReassoc()))
    return std::nullopt;
  if (N.opcode() != Op.Opcode || N.intrinsic() != Op.Intrinsic)
    return std::nullopt;
  return combined(N.Operands[0], N.Operands[1]);
}

/// The scan that computes \p Next from \p Carried.
static Node *asScan(Graph &G, Node &Carried, Node *Next) {
  if (Carried.Ty->isPointerTy())
    return nullptr;
  for (const Combiner &Op : Combiners) {
    if (RecurrenceDescriptor::isIntegerRecurrenceKind(Op.Kind) !=
            Carried.Ty->isIntegerTy() ||
        (Op.Kind == RecurKind::Add && Carried.Ty->isIntegerTy(1)))
      continue;
    Decomposer Parts(G, Carried, Op);
    if (std::optional<Linear> Step = Parts.of(Next)) {
      Node *Scan = G.create(Node::Scan, Carried.Ty, Parts.termOf(*Step));
      if (Step->Factor)
        Scan->Operands.push_back(Step->Factor);
      Scan->edit<ScanData>().Combine = Op.Kind;
      return Scan;
    }
  }
  return nullptr;
}

/// The low bits of a sum depend on no others, so `s = (s + x) & 0xffff` may
/// leave the mask until after the scan.
static bool scanUnderMask(Plan &P, Node &Carried) {
  Node *Masked = Carried.next();
  if (!Masked->isOperation(Instruction::And))
    return false;
  auto *Bits =
      dyn_cast_if_present<ConstantInt>(Masked->Operands[1]->asConstant());
  Node *Scan = Bits && Bits->getValue().isMask()
                   ? asScan(P.G, Carried, Masked->Operands[0])
                   : nullptr;
  if (!Scan || Scan->scan().Combine != RecurKind::Add ||
      !P.use(Transformation::Scan))
    return false;
  Scan->edit<ScanData>().Members = {&Carried};
  P.G.replace(Masked, P.G.binary(Instruction::And, Scan, Masked->Operands[1]));
  P.Applied.Recurrences = true;
  return true;
}

static Node *asLatest(Graph &G, Node &Carried) {
  std::optional<Update> U = asUpdate(G, Carried);
  if (!U || dependsOn(U->When, &Carried) || dependsOn(U->To, &Carried))
    return nullptr;
  Node *Latest = G.create(Node::Latest, Carried.Ty, U->To);
  Latest->Mask = U->When;
  return Latest;
}

/// `if (c) sum += x` becomes `sum += c ? x : -0.0`, which is exact, and leaves
/// only the addition in the cycle.
static void moveGuardOffSum(Plan &P, Node &Carried) {
  Graph &G = P.G;
  std::optional<Update> U = asUpdate(G, Carried);
  if (!U || !U->To->isOperation(Instruction::FAdd) ||
      P.Cx.F.getDenormalMode(Carried.Ty->getFltSemantics()) !=
          DenormalMode::getIEEE())
    return;
  Node *Term = U->To->Operands[U->To->Operands[0] == &Carried ? 1 : 0];
  if (!is_contained(U->To->Operands, &Carried) || dependsOn(Term, &Carried) ||
      dependsOn(U->When, &Carried))
    return;
  Node *Nothing = G.invariant(ConstantFP::getNegativeZero(Carried.Ty));
  G.replace(Carried.next(), G.binary(Instruction::FAdd, &Carried,
                                     G.select(U->When, Term, Nothing)));
}

void bisheng::findScans(Plan &P) {
  Graph &G = P.G;
  for (Node *Carried : to_vector(G.nodes())) {
    if (Carried->Kind != Node::Carried ||
        Carried->next()->Kind != Node::Operation || scanUnderMask(P, *Carried))
      continue;
    Node *Scan = asScan(G, *Carried, Carried->next());
    if (!Scan)
      Scan = asLatest(G, *Carried);
    if (!Scan) {
      moveGuardOffSum(P, *Carried);
      continue;
    }
    // LLVM's vectorizer does plain reductions, so they need no switch of ours.
    bool IsPlain = Scan->Kind == Node::Scan && Scan->Operands.size() == 1 &&
                   !Scan->keepsOrder() && isUsedOnlyByItself(G, Carried);
    if (!IsPlain && !P.use(Transformation::Scan))
      continue;
    Scan->edit<ScanData>().Members = {Carried};
    G.replace(Carried->next(), Scan);
    P.Applied.Recurrences = true;
  }
  G.tidy();
}
