//===- Narrowing.cpp - Compute in the narrowest lanes that are exact ------===//
//
//   out[i] = (a[i] * 3 + b[i]) >> 2;      on bytes: in int, though 16 bits do
//
// From each truncation and compare we rebuild the operands at a smaller width.
// Sums, products and bitwise operations can always be cut, since their low bits
// depend on low bits alone. Other operations can when value ranges show that
// their operands fit.
//
//===----------------------------------------------------------------------===//

#include "bisheng-passes/Vectorize/DependenceGraph.h"

#include "llvm/IR/ConstantRange.h"
#include "llvm/IR/Instructions.h"

using namespace llvm;
using namespace bisheng;

static constexpr unsigned LaneWidths[] = {8, 16, 32};

namespace {

class Narrower {
public:
  explicit Narrower(Plan &P)
      : P(P), G(P.G), Cyclic(DependenceGraph(P, MaxLanes).nodesInCycles()),
        Original(from_range, G.nodes()) {}

  void run();

private:
  ConstantRange rangeOf(Node *N);
  ConstantRange computeRange(Node &N);
  bool fits(ArrayRef<Node *> Values, unsigned Bits, bool Signed);
  /// A node for the low \p Bits of \p N.
  Node *cut(Node *N, unsigned Bits);
  Node *cutOperation(Node &N, unsigned Bits);
  Node *rebuild(Node &N, unsigned Bits, unsigned FirstOperand = 0);
  Node *resize(Node *N, unsigned Bits, unsigned Extension);
  Node *narrowed(Node &N);
  Type *typeOf(unsigned Bits) {
    return IntegerType::get(P.Cx.F.getContext(), Bits);
  }
  /// Scalar code gains nothing from narrow lanes.
  bool isInCycle(Node *N) const {
    return Original.contains(N) && Cyclic[N->Position];
  }

  Plan &P;
  Graph &G;
  BitVector Cyclic;
  SmallPtrSet<Node *, 32> Original;
  DenseMap<Node *, ConstantRange> Ranges;
  DenseMap<std::pair<Node *, unsigned>, Node *> Cuts;
};

} // namespace

static unsigned bitsOf(const Node *N) { return N->Ty->getIntegerBitWidth(); }

ConstantRange Narrower::rangeOf(Node *N) {
  if (auto Known = Ranges.find(N); Known != Ranges.end())
    return Known->second;
  ConstantRange Range = computeRange(*N);
  Ranges.try_emplace(N, Range);
  return Range;
}

ConstantRange Narrower::computeRange(Node &N) {
  ScalarEvolution &SE = P.Cx.SE;
  if (N.Kind == Node::Invariant && P.Cx.L.isLoopInvariant(N.Val))
    return SE.getSignedRange(SE.getSCEV(N.Val));
  if (N.Kind == Node::Affine && N.Uniform)
    return SE.getSignedRange(N.Form.Start);
  if (N.Kind != Node::Operation ||
      !all_of(N.Operands, [](Node *Op) { return Op->Ty->isIntegerTy(); }))
    return ConstantRange::getFull(bitsOf(&N));

  SmallVector<ConstantRange, 3> Of;
  for (Node *Operand : N.Operands)
    Of.push_back(rangeOf(Operand));
  if (Instruction::isBinaryOp(N.Opcode))
    return Of[0].binaryOp(Instruction::BinaryOps(N.Opcode), Of[1]);
  if (Instruction::isCast(N.Opcode))
    return Of[0].castOp(Instruction::CastOps(N.Opcode), bitsOf(&N));
  if (N.Opcode == Instruction::Select)
    return Of[1].unionWith(Of[2]);
  if (ConstantRange::isIntrinsicSupported(N.Intrinsic))
    return ConstantRange::intrinsic(N.Intrinsic, Of);
  return ConstantRange::getFull(bitsOf(&N));
}

bool Narrower::fits(ArrayRef<Node *> Values, unsigned Bits, bool Signed) {
  return all_of(Values, [&](Node *N) {
    ConstantRange Range = rangeOf(N);
    return (Signed ? Range.getMinSignedBits() : Range.getActiveBits()) <= Bits;
  });
}

Node *Narrower::resize(Node *N, unsigned Bits, unsigned Extension) {
  if (bitsOf(N) == Bits)
    return N;
  return G.operation(bitsOf(N) > Bits ? Instruction::Trunc : Extension,
                     typeOf(Bits), N);
}

Node *Narrower::rebuild(Node &N, unsigned Bits, unsigned FirstOperand) {
  SmallVector<Node *, 3> Operands(N.Operands);
  for (Node *&Operand : drop_begin(Operands, FirstOperand))
    Operand = cut(Operand, Bits);
  return G.retyped(N, typeOf(Bits), Operands);
}

/// \p N computed in \p Bits, or null if that would change its low bits.
Node *Narrower::cutOperation(Node &N, unsigned Bits) {
  auto Amount = [&] { return rangeOf(N.Operands[1]).getUnsignedMax(); };
  switch (N.Opcode) {
  case Instruction::ZExt:
  case Instruction::SExt:
  case Instruction::Trunc:
    return bitsOf(N.Operands[0]) > Bits ? cut(N.Operands[0], Bits)
                                        : resize(N.Operands[0], Bits, N.Opcode);
  case Instruction::Add:
  case Instruction::Sub:
  case Instruction::Mul:
  case Instruction::And:
  case Instruction::Or:
  case Instruction::Xor:
    return rebuild(N, Bits);
  case Instruction::Select:
    return rebuild(N, Bits, 1);
  case Instruction::Shl:
    return Amount().ult(Bits) ? rebuild(N, Bits) : nullptr;
  case Instruction::LShr:
  case Instruction::AShr: {
    bool Signed = N.Opcode == Instruction::AShr;
    return Amount().ult(Bits) && fits(N.Operands[0], Bits, Signed)
               ? rebuild(N, Bits)
               : nullptr;
  }
  case Instruction::UDiv:
  case Instruction::URem:
    return !N.mayFault() && fits(N.Operands, Bits, false) ? rebuild(N, Bits)
                                                          : nullptr;
  default:
    break;
  }
  switch (N.Intrinsic) {
  case Intrinsic::smin:
  case Intrinsic::smax:
    return fits(N.Operands, Bits, true) ? rebuild(N, Bits) : nullptr;
  case Intrinsic::umin:
  case Intrinsic::umax:
    return fits(N.Operands, Bits, false) ? rebuild(N, Bits) : nullptr;
  case Intrinsic::abs:
    return fits(N.Operands[0], Bits, true)
               ? G.intrinsic(Intrinsic::abs,
                             {cut(N.Operands[0], Bits), G.negate(nullptr)})
               : nullptr;
  default:
    return nullptr;
  }
}

Node *Narrower::cut(Node *N, unsigned Bits) {
  if (Node *Known = Cuts.lookup({N, Bits}))
    return Known;
  Node *Low = nullptr;
  if (N->Kind == Node::Affine) {
    ScalarEvolution &SE = P.Cx.SE;
    Low = G.affine({SE.getTruncateOrNoop(N->Form.Start, typeOf(Bits)),
                    SE.getTruncateOrNoop(N->Form.Step, typeOf(Bits))});
  } else if (N->Kind == Node::Operation && !isInCycle(N)) {
    for (unsigned Tried : LaneWidths)
      if (!Low && Tried >= Bits && Tried < bitsOf(N))
        Low = cutOperation(*N, Tried);
  }
  return Cuts[{N, Bits}] = resize(Low ? Low : N, Bits, Instruction::ZExt);
}

/// A node with the value of \p N that computes in narrower lanes, or null.
Node *Narrower::narrowed(Node &N) {
  if (N.Opcode == Instruction::Trunc)
    return is_contained(LaneWidths, bitsOf(&N)) ? cut(N.Operands[0], bitsOf(&N))
                                                : nullptr;
  bool IsCompare = N.Opcode == Instruction::ICmp;
  if (!N.Ty->isIntegerTy() || Instruction::isCast(N.Opcode))
    return nullptr;
  // Cutting operands that are really wide would only add truncations.
  unsigned WidestSource = 0;
  for (Node *Operand : N.Operands) {
    if (!Operand->Ty->isIntegerTy())
      return nullptr;
    bool IsExtension = Operand->isOperation(Instruction::ZExt) ||
                       Operand->isOperation(Instruction::SExt);
    if (!Operand->Uniform)
      WidestSource = std::max(
          WidestSource, bitsOf(IsExtension ? Operand->Operands[0] : Operand));
  }
  for (unsigned Bits : LaneWidths)
    for (bool Signed : {false, true}) {
      if (Bits < WidestSource ||
          Bits >= bitsOf(IsCompare ? N.Operands[0] : &N) ||
          !fits(IsCompare ? ArrayRef(N.Operands) : ArrayRef<Node *>(&N), Bits,
                Signed))
        continue;
      if (IsCompare)
        return G.compare(Signed ? N.Predicate
                                : ICmpInst::getUnsignedPredicate(N.Predicate),
                         cut(N.Operands[0], Bits), cut(N.Operands[1], Bits));
      if (Node *Low = cutOperation(N, Bits))
        return resize(Low, bitsOf(&N),
                      Signed ? Instruction::SExt : Instruction::ZExt);
    }
  return nullptr;
}

void Narrower::run() {
  // Operands come first, so a user finds an extension that it can see through.
  for (Node *N : to_vector(G.nodes()))
    if (N->Kind == Node::Operation && !N->Uniform && !isInCycle(N))
      if (Node *Narrow = narrowed(*N); Narrow && Narrow != N)
        G.replace(N, Narrow);
  G.tidy();
}

void bisheng::narrowLanes(Plan &P) { Narrower(P).run(); }
