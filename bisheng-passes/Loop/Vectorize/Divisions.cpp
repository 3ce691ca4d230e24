//===- Divisions.cpp - Multiply in place of dividing by an invariant ------===//
//
//   out[i] = in[i] / d;     ->     m, a, s = ...;  once, from d
//                                  out[i] = high(in[i] * m + a) >> s;
//
// For 32 bits, m is 2^(32+s) / d rounded either way, whichever is off by less
// than 2^s; rounding down is made up for by a = m (Robison, "N-Bit Unsigned
// Division Via N-Bit Multiply-Add", 2005). For 64 bits that would take a wider
// division than targets have, so m is (2^64 - 1) / d. The quotient is then
// short by one at most, which the remainder shows. Signs are taken off first.
//
//===----------------------------------------------------------------------===//

#include "bisheng-passes/Loop/Vectorize/DependenceGraph.h"
#include "bisheng-passes/Loop/Vectorize/Lowering.h"

#include "llvm/Analysis/ValueTracking.h"

using namespace llvm;
using namespace bisheng;

namespace {

class Divider {
public:
  Divider(Plan &P, bool IsPublic) : P(P), G(P.G), IsPublic(IsPublic) {}

  Node *resultOf(const Node &Division);

private:
  Node *number(const Node *Like, uint64_t V) {
    return G.invariant(ConstantInt::get(Like->Ty, V));
  }
  Node *resize(unsigned Opcode, Node *N, unsigned Bits) {
    Type *Ty = Type::getIntNTy(N->Ty->getContext(), Bits);
    return N->Ty == Ty ? N : G.operation(Opcode, Ty, N);
  }
  Node *shiftRight(Node *N, Node *Shift);
  Node *quotient32(Node *N, Node *D);
  Node *divide(Node *N, Node *D, bool WantsRemainder);

  Plan &P;
  Graph &G;
  /// Whether the divisor is.
  bool IsPublic;
};

} // namespace

Node *Divider::shiftRight(Node *N, Node *Shift) {
  if (IsPublic || P.Cx.Target.HasVariableShift)
    return G.binary(Instruction::LShr, N, Shift);
  // Valgrind takes the count of an SSE shift for a leak, but not a factor.
  Node *Factor = G.binary(Instruction::LShr, number(N, UINT32_MAX), Shift);
  return G.operation(Node::HighProduct, N->Ty, {N, Factor, N});
}

Node *Divider::quotient32(Node *N, Node *D) {
  Node *Shift = G.binary(
      Instruction::Sub, number(D, 31),
      G.intrinsic(Intrinsic::ctlz, {G.binary(Instruction::Or, D, number(D, 1)),
                                    G.truthOf(nullptr)}));
  Node *Wide = resize(Instruction::ZExt, D, 64);
  Node *Power = G.binary(Instruction::Shl, number(Wide, 1),
                         resize(Instruction::ZExt, Shift, 64));
  Node *Ones = G.binary(Instruction::Sub,
                        G.binary(Instruction::Shl, Power, number(Wide, 32)),
                        number(Wide, 1));
  // This is Ones / Wide. With a dividend that might fit 32 bits, x86's back end
  // would branch on the size of the operands.
  Node *Down =
      G.binary(Instruction::LShr,
               G.binary(Instruction::UDiv, number(Wide, UINT64_MAX), Wide),
               G.binary(Instruction::Sub, number(Wide, 32),
                        resize(Instruction::ZExt, Shift, 64)));
  Node *Left =
      G.binary(Instruction::Sub, Ones, G.binary(Instruction::Mul, Down, Wide));
  Node *RoundsDown = G.compare(CmpInst::ICMP_ULT, Left, Power);
  Down = resize(Instruction::Trunc, Down, 32);
  Node *Up = G.binary(Instruction::Add, Down, number(D, 1));
  Node *High = G.operation(Node::HighProduct, N->Ty,
                           {N, G.select(RoundsDown, Down, Up),
                            G.select(RoundsDown, Down, number(D, 0))});
  return shiftRight(High, Shift);
}

/// Both are unsigned.
Node *Divider::divide(Node *N, Node *D, bool WantsRemainder) {
  bool IsExact = N->Ty->isIntegerTy(32);
  Node *Quotient =
      IsExact ? quotient32(N, D)
              : G.operation(
                    Node::HighProduct, N->Ty,
                    {N, G.binary(Instruction::UDiv, number(D, UINT64_MAX), D),
                     number(D, 0)});
  Node *Left =
      G.binary(Instruction::Sub, N, G.binary(Instruction::Mul, Quotient, D));
  if (IsExact)
    return WantsRemainder ? Left : Quotient;
  if (WantsRemainder)
    return G.intrinsic(Intrinsic::umin,
                       {Left, G.binary(Instruction::Sub, Left, D)});
  return G.binary(
      Instruction::Add, Quotient,
      resize(Instruction::ZExt, G.compare(CmpInst::ICMP_UGE, Left, D), 64));
}

Node *Divider::resultOf(const Node &Division) {
  bool IsSigned = Division.isOperation(Instruction::SDiv) ||
                  Division.isOperation(Instruction::SRem);
  bool WantsRemainder = Division.isOperation(Instruction::URem) ||
                        Division.isOperation(Instruction::SRem);
  unsigned Bits = Division.Ty->getIntegerBitWidth();
  unsigned Working = Bits <= 32 ? 32 : 64;
  Node *Magnitudes[2];
  Node *Sign =
      G.invariant(ConstantInt::get(P.Cx.F.getContext(), APInt(Working, 0)));
  for (auto [K, Magnitude] : enumerate(Magnitudes)) {
    Node *Given = Division.Operands[K];
    Magnitude =
        resize(IsSigned ? Instruction::SExt : Instruction::ZExt,
               G.operation(Instruction::Freeze, Given->Ty, Given), Working);
    if (!IsSigned ||
        isKnownNonNegative(Division.Origin->getOperand(K), P.Cx.DL))
      continue;
    // A remainder has the dividend's sign.
    if (K == 0 || !WantsRemainder)
      Sign = G.binary(
          Instruction::Xor, Sign,
          G.binary(Instruction::AShr, Magnitude, number(Sign, Working - 1)));
    Magnitude = G.intrinsic(Intrinsic::abs, {Magnitude, G.negate(nullptr)});
  }
  // Dividing by zero traps in the set-up, but only where the source is sure to.
  bool AlwaysDivides = !Division.Mask && !P.hasExits();
  Node *Divisor = AlwaysDivides ? Magnitudes[1]
                                : G.intrinsic(Intrinsic::umax,
                                              {Magnitudes[1], number(Sign, 1)});
  Node *Result = divide(Magnitudes[0], Divisor, WantsRemainder);
  return resize(Instruction::Trunc,
                G.binary(Instruction::Sub,
                         G.binary(Instruction::Xor, Result, Sign), Sign),
                Bits);
}

bool bisheng::dividesByInvariant(const Node &N) {
  return N.Kind == Node::Operation && Instruction::isIntDivRem(N.opcode()) &&
         N.Origin && N.Operands[1]->Uniform && !N.Operands[1]->asConstant() &&
         !N.Operands[0]->Uniform && !N.Ty->isIntegerTy(1);
}

void bisheng::replaceDivisions(Plan &P) {
  // On a 32-bit target, the set-up calls the compiler's library.
  if (none_of(P.G.nodes(), [](Node *N) { return dividesByInvariant(*N); }) ||
      (!P.Cx.IndexTy->isIntegerTy(64) && !P.Cx.Target.DividesInLibrary))
    return;
  // A divider gives its result as soon as the multiplications would.
  BitVector Cyclic = DependenceGraph(P, MaxLanes).nodesInCycles();
  for (Node *N : P.G.nodes()) {
    // Arm's small cores multiply 64 bits little faster than they divide them.
    if (!dividesByInvariant(*N) || Cyclic[N->Position] ||
        (P.Cx.Target.HasSmallCores && N->Ty->getIntegerBitWidth() > 32))
      continue;
    AffineForm Divisor = P.Forms.formOf(N->Origin->getOperand(1));
    if (!Divisor.isInvariant() || !P.use(Transformation::InvariantDivision))
      continue;
    // Dividing by zero is best left to the source's loop.
    bool IsPublic = P.Cx.Public.contains(N->Origin->getOperand(1));
    if (IsPublic)
      P.Forms.require({RuntimePredicate::Final, CmpInst::ICMP_NE, Divisor.Start,
                       0, P.Cx.SE.getZero(N->Ty)});
    P.G.replace(N, Divider(P, IsPublic).resultOf(*N));
  }
  P.G.tidy();
}
