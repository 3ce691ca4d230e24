//===- Narrowing.cpp - Compute in the narrowest lanes that are exact ------===//
//
//   out[i] = (a[i] * 3 + b[i]) >> 2;      on bytes: in int, though 16 bits do
//
// From each truncation and compare we rebuild the operands at a smaller width.
// Sums, products and bitwise operations can always be cut, since their low bits
// depend on low bits alone. Other operations can when value ranges show that
// their operands fit.
//
// A transform of 8-bit pixels is often written with 64-bit products. In a
// fixed-trip loop we guess that what it loads is small enough for 32, and test
// that first, under -fbisheng-value-guards.
//
//===----------------------------------------------------------------------===//

#include "bisheng-passes/Loop/Vectorize/DependenceGraph.h"
#include "bisheng-passes/Loop/Vectorize/Lowering.h"
#include "bisheng-passes/Loop/Vectorize/ValueRanges.h"

#include "llvm/IR/Instructions.h"

using namespace llvm;
using namespace bisheng;

static constexpr unsigned LaneWidths[] = {8, 16, 32};

/// The widths that we guess at. Sums of a few pixels need the smaller one.
static constexpr unsigned MostGuessedBits = 16;
static constexpr unsigned FewestGuessedBits = 12;

namespace {

class Narrower {
public:
  explicit Narrower(Plan &P)
      : P(P), G(P.G), Cyclic(DependenceGraph(P, MaxLanes).nodesInCycles()),
        Original(from_range, G.nodes()), Ranges(P) {}

  void run();

private:
  void narrowLocalLoads();
  void guessSmallValues();
  void markProductsOfHalves();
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
  ValueRanges Ranges;
  DenseMap<std::pair<Node *, unsigned>, Node *> Cuts;
};

} // namespace

void Narrower::narrowLocalLoads() {
  for (Node *Load : P.G.Effects)
    if (Load->Kind == Node::Load && Load->Ty->isIntegerTy(32) &&
        Ranges.fit(Load, 16, /*Signed=*/true)) {
      Node *Low = resize(Load, 16, Instruction::Trunc);
      Node *Wide = resize(Low, 32, Instruction::SExt);
      G.replace(Load, Wide);
      Low->Operands[0] = Load;
    }
}

void Narrower::guessSmallValues() {
  // That the source branches on what it loads is not enough. The test also sees
  // the fields between those, and elements that the source skips or overwrites.
  if (!P.Cx.F.hasFnAttribute(ValueGuardsAttribute))
    return;
  SmallVector<Node *> Shifts;
  bool Multiplies = false;
  for (Node *N : G.nodes()) {
    // The test reads all that the loop may.
    if (N->Kind == Node::Load && (N->Mask || !N->form()))
      return;
    if (N->Uniform || !N->Ty->isIntegerTy(64))
      continue;
    Multiplies |= N->isOperation(Instruction::Mul);
    if (N->isOperation(Instruction::LShr) || N->isOperation(Instruction::AShr))
      Shifts.push_back(N);
  }
  auto IsEnough = [&](unsigned Bits) {
    P.GuessedBits = Bits;
    Ranges.forget();
    return all_of(Shifts,
                  [&](Node *N) { return Ranges.shiftsLikeSigned(*N, 32); });
  };
  if (!Multiplies || IsEnough(0))
    return;
  for (unsigned Bits = MostGuessedBits; Bits >= FewestGuessedBits; --Bits)
    if (IsEnough(Bits) && P.use(Transformation::LoopVersion))
      return;
  IsEnough(0);
}

/// x86 has no quick product of 32 bits, and cannot see a guess or a long sum.
void Narrower::markProductsOfHalves() {
  for (Node *N : G.nodes())
    if (N->isOperation(Instruction::Mul) && !N->Uniform && bitsOf(N) == 32 &&
        N->Operands[1]->asConstant() &&
        Ranges.fit(N->Operands, 16, /*Signed=*/true))
      N->edit<OperationData>().OfHalves = true;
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
  auto Amount = [&] { return Ranges.of(N.Operands[1]).getUnsignedMax(); };
  switch (N.opcode()) {
  case Instruction::ZExt:
  case Instruction::SExt:
  case Instruction::Trunc:
    return bitsOf(N.Operands[0]) > Bits
               ? cut(N.Operands[0], Bits)
               : resize(N.Operands[0], Bits, N.opcode());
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
    bool Signed = N.opcode() == Instruction::AShr;
    if (Amount().ult(Bits) && Ranges.fit(N.Operands[0], Bits, Signed))
      return rebuild(N, Bits);
    return Ranges.shiftsLikeSigned(N, Bits)
               ? G.binary(Instruction::AShr, cut(N.Operands[0], Bits),
                          cut(N.Operands[1], Bits))
               : nullptr;
  }
  case Instruction::UDiv:
  case Instruction::URem:
    return !N.mayFault() && Ranges.fit(N.Operands, Bits, false)
               ? rebuild(N, Bits)
               : nullptr;
  default:
    break;
  }
  switch (N.intrinsic()) {
  case Intrinsic::smin:
  case Intrinsic::smax:
    return Ranges.fit(N.Operands, Bits, true) ? rebuild(N, Bits) : nullptr;
  case Intrinsic::umin:
  case Intrinsic::umax:
    return Ranges.fit(N.Operands, Bits, false) ? rebuild(N, Bits) : nullptr;
  case Intrinsic::abs:
    return Ranges.fit(N.Operands[0], Bits, true)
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
    Low = G.affine({SE.getTruncateOrNoop(N->form().Start, typeOf(Bits)),
                    SE.getTruncateOrNoop(N->form().Step, typeOf(Bits))});
  } else if (N->Kind == Node::Operation && !isInCycle(N)) {
    for (unsigned Tried : LaneWidths)
      if (!Low && Tried >= Bits && Tried < bitsOf(N))
        Low = cutOperation(*N, Tried);
  }
  return Cuts[{N, Bits}] = resize(Low ? Low : N, Bits, Instruction::ZExt);
}

/// A node with the value of \p N that computes in narrower lanes, or null.
Node *Narrower::narrowed(Node &N) {
  if (N.opcode() == Instruction::Trunc)
    return is_contained(LaneWidths, bitsOf(&N)) ? cut(N.Operands[0], bitsOf(&N))
                                                : nullptr;
  bool IsCompare = N.opcode() == Instruction::ICmp;
  if (!N.Ty->isIntegerTy() || Instruction::isCast(N.opcode()))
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
    // The values of a fixed-trip loop are best all extended alike.
    for (bool Signed : {P.FixedTrips != 0, P.FixedTrips == 0}) {
      if (Bits < WidestSource ||
          Bits >= bitsOf(IsCompare ? N.Operands[0] : &N) ||
          !Ranges.fit(IsCompare ? ArrayRef(N.Operands) : ArrayRef<Node *>(&N),
                      Bits, Signed))
        continue;
      if (IsCompare)
        return G.compare(Signed ? N.predicate()
                                : ICmpInst::getUnsignedPredicate(N.predicate()),
                         cut(N.Operands[0], Bits), cut(N.Operands[1], Bits));
      if (Node *Low = cutOperation(N, Bits))
        return resize(Low, bitsOf(&N),
                      Signed ? Instruction::SExt : Instruction::ZExt);
    }
  return nullptr;
}

void Narrower::run() {
  if (P.FixedTrips) {
    narrowLocalLoads();
    guessSmallValues();
  }
  // Operands come first, so a user finds an extension that it can see through.
  for (Node *N : to_vector(G.nodes()))
    if (N->Kind == Node::Operation && !N->Uniform && !isInCycle(N))
      if (Node *Narrow = narrowed(*N); Narrow && Narrow != N)
        G.replace(N, Narrow);

  G.tidy();
  if (P.FixedTrips && !P.Cx.Target.HasQuickMultiply)
    markProductsOfHalves();
}

void bisheng::narrowLanes(Plan &P) { Narrower(P).run(); }
