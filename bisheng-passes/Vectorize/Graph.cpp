//===- Graph.cpp - A loop body without control flow -----------------------===//

#include "bisheng-passes/Vectorize/Graph.h"

#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/ConstantFold.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

#include <bitset>

using namespace llvm;
using namespace bisheng;

bool Node::isReduction() const {
  return Kind == Scan && !keepsOrder() && Users == Members &&
         Members.front()->Users.empty();
}

Value *bisheng::identityOf(RecurKind Combine, Type *Ty) {
  if (Combine == RecurKind::FMax || Combine == RecurKind::FMin)
    return ConstantFP::getInfinity(Ty, Combine == RecurKind::FMax);
  return getRecurrenceIdentity(Combine, Ty, {});
}

bool Node::mayFault() const {
  return Kind == Operation && Origin &&
         !isSafeToSpeculativelyExecuteWithVariableReplaced(Origin);
}

Constant *Node::asConstant() const {
  return Kind == Invariant ? dyn_cast<Constant>(Val) : nullptr;
}

SmallVector<Node *, 4> Node::inputs() const {
  SmallVector<Node *, 4> All;
  if (Mask)
    All.push_back(Mask);
  All.append(Operands);
  if (Next)
    All.push_back(Next);
  return All;
}

Node *Graph::create(Node::KindTy Kind, Type *Ty, ArrayRef<Node *> Operands) {
  Node &N = Storage.emplace_back();
  N.Kind = Kind;
  N.Ty = Ty;
  N.Operands.assign(Operands);
  return &N;
}

void Graph::replace(Node *Old, Node *New) {
  for (Node &N : Storage) {
    if (&N == New)
      continue;
    llvm::replace(N.Operands, Old, New);
    for (Node **Use : {&N.Mask, &N.Next, &N.Table.Index})
      if (*Use == Old)
        *Use = New;
  }
}

void Graph::tidy() {
  SmallPtrSet<Node *, 32> Used;
  SmallVector<Node *> Work(Results.begin(), Results.end());
  copy_if(Effects, std::back_inserter(Work),
          [](Node *N) { return N->Kind != Node::Load; });
  while (!Work.empty())
    if (Node *N = Work.pop_back_val(); Used.insert(N).second)
      append_range(Work, N->inputs());
  erase_if(Effects, [&](Node *N) { return !Used.contains(N); });

  Live.clear();
  auto Place = [&](auto &Self, Node *N) -> void {
    if (!Used.erase(N))
      return;
    for (Node *Input : N->inputs())
      if (Input != N->Next)
        Self(Self, Input);
    N->Position = Live.size();
    N->Users.clear();
    Live.push_back(N);
  };
  for (Node *N : concat<Node *>(Effects, Results))
    Place(Place, N);
  for (size_t K = 0; K < Live.size(); ++K)
    if (Node *Next = Live[K]->Next)
      Place(Place, Next);
  for (Node *N : Live)
    for (Node *Input : N->inputs())
      if (!is_contained(Input->Users, N))
        Input->Users.push_back(N);
}

Node *Graph::intern(Node Wanted) {
  for (const Node *Operand : Wanted.Operands)
    Wanted.Width = std::max(Wanted.Width, Operand->Width);
  Wanted.Uniform = Wanted.Kind == Node::Affine
                       ? Wanted.Form.isInvariant()
                       : !Wanted.mayFault() &&
                             all_of(Wanted.Operands,
                                    [](const Node *N) { return N->Uniform; });
  auto Key = [](const Node &N) {
    return std::tie(N.Kind, N.Opcode, N.Ty, N.Val, N.Origin, N.Form.Start,
                    N.Form.Step, N.Predicate, N.Intrinsic, N.Width, N.Operands);
  };
  for (Node &N : Storage)
    if (Key(N) == Key(Wanted))
      return &N;
  return &Storage.emplace_back(std::move(Wanted));
}

static Node draft(Node::KindTy Kind, Type *Ty, unsigned Opcode = 0,
                  ArrayRef<Node *> Operands = {}) {
  Node N{};
  N.Kind = Kind;
  N.Ty = Ty;
  N.Opcode = Opcode;
  N.Operands.assign(Operands);
  return N;
}

Node *Graph::invariant(Value *V) {
  Node N = draft(Node::Invariant, V->getType());
  N.Val = V;
  return intern(N);
}

Node *Graph::affine(AffineForm Form) {
  if (const auto *Constant = dyn_cast<SCEVConstant>(Form.Start);
      Constant && Form.isInvariant())
    return invariant(Constant->getValue());
  Node N = draft(Node::Affine, Form.Start->getType());
  N.Form = Form;
  return intern(N);
}

Node *Graph::operation(unsigned Opcode, Type *Ty, ArrayRef<Node *> Operands) {
  if (Constant *Source = Operands.front()->asConstant();
      Source && Instruction::isCast(Opcode))
    if (Constant *Folded = ConstantFoldCastInstruction(Opcode, Source, Ty))
      return invariant(Folded);
  return intern(draft(Node::Operation, Ty, Opcode, Operands));
}

Node *Graph::binary(unsigned Opcode, Node *A, Node *B) {
  Constant *Left = A->asConstant();
  Constant *Right = B->asConstant();
  if (Left && Right)
    if (Constant *Folded = ConstantFoldBinaryInstruction(Opcode, Left, Right))
      return invariant(Folded);
  if (Right && Right == ConstantExpr::getBinOpIdentity(Opcode, A->Ty, true))
    return A;
  if (Left && Left == ConstantExpr::getBinOpIdentity(Opcode, A->Ty))
    return B;
  return operation(Opcode, A->Ty, {A, B});
}

Node *Graph::intrinsic(Intrinsic::ID ID, ArrayRef<Node *> Operands, Type *Ty) {
  Node N = draft(Node::Operation, Ty ? Ty : Operands[0]->Ty, Instruction::Call,
                 Operands);
  N.Intrinsic = ID;
  return intern(N);
}

Node *Graph::compare(CmpInst::Predicate Predicate, Node *A, Node *B) {
  Node N = draft(Node::Operation, Type::getInt1Ty(Context),
                 CmpInst::isFPPredicate(Predicate) ? Instruction::FCmp
                                                   : Instruction::ICmp,
                 {A, B});
  N.Predicate = Predicate;
  return intern(N);
}

Node *Graph::select(Node *Mask, Node *IfTrue, Node *IfFalse) {
  if (!Mask || IfTrue == IfFalse)
    return IfTrue;
  if (auto *Known = dyn_cast_if_present<ConstantInt>(Mask->asConstant()))
    return Known->isOne() ? IfTrue : IfFalse;
  if (Node *Opposite = matchNegation(Mask))
    return select(Opposite, IfFalse, IfTrue);
  return operation(Instruction::Select, IfTrue->Ty, {Mask, IfTrue, IfFalse});
}

Node *Graph::merge(Node *Mask, Node *IfTrue, Node *IfFalse) {
  Node *Merged = select(Mask, IfTrue, IfFalse);
  Merged->WasBranch |= Merged != IfTrue && Merged != IfFalse;
  return Merged;
}

Node *Graph::like(Instruction &I, ArrayRef<Node *> Operands) {
  Node N = draft(Node::Operation, I.getType(), I.getOpcode(), Operands);
  N.Origin = &I;
  if (auto *Compare = dyn_cast<CmpInst>(&I))
    N.Predicate = Compare->getPredicate();
  if (auto *Call = dyn_cast<IntrinsicInst>(&I))
    N.Intrinsic = Call->getIntrinsicID();
  return intern(N);
}

Node *Graph::retyped(const Node &N, Type *Ty, ArrayRef<Node *> Operands) {
  Node Copy = draft(Node::Operation, Ty, N.Opcode, Operands);
  Copy.Predicate = N.Predicate;
  Copy.Intrinsic = N.Intrinsic;
  return intern(Copy);
}

Node *Graph::truthOf(Node *Mask) {
  return Mask ? Mask : invariant(ConstantInt::getTrue(Context));
}

static bool isConstantTruth(const Node *N, bool Truth) {
  Constant *Known = N->asConstant();
  return Known && (Truth ? Known->isAllOnesValue() : Known->isNullValue());
}

static Node *asMask(Node *N) {
  return N && isConstantTruth(N, true) ? nullptr : N;
}

Node *Graph::both(Node *A, Node *B) {
  A = asMask(A);
  B = asMask(B);
  if (!A || !B)
    return A ? A : B;
  return operation(Instruction::Select, A->Ty, {A, B, negate(nullptr)});
}

Node *Graph::either(Node *A, Node *B) {
  if (!asMask(A) || !asMask(B))
    return nullptr;
  if (isConstantTruth(A, false))
    return B;
  Node *Union = operation(Instruction::Select, A->Ty, {A, truthOf(nullptr), B});
  return implies(nullptr, Union) ? nullptr : Union;
}

Node *Graph::negate(Node *A) {
  if (Node *Opposite = A ? matchNegation(A) : nullptr)
    return Opposite;
  return binary(Instruction::Xor, truthOf(A), truthOf(nullptr));
}

bool bisheng::isSameOperation(const Node &A, const Node &B) {
  return A.Kind == Node::Operation && B.isOperation(A.Opcode) && A.Ty == B.Ty &&
         A.Predicate == B.Predicate && A.Intrinsic == B.Intrinsic &&
         A.Operands[0]->Ty == B.Operands[0]->Ty;
}

Node *bisheng::matchNegation(const Node *N) {
  return N->isOperation(Instruction::Xor) && N->Ty->isIntegerTy(1) &&
                 isConstantTruth(N->Operands[1], true)
             ? N->Operands[0]
             : nullptr;
}

std::optional<std::pair<Node *, Node *>>
bisheng::matchLogical(const Node *N, bool Disjunction) {
  if (!N->Ty->isIntegerTy(1))
    return std::nullopt;
  if (N->isOperation(Disjunction ? Instruction::Or : Instruction::And))
    return std::pair(N->Operands[0], N->Operands[1]);
  if (N->isOperation(Instruction::Select) &&
      isConstantTruth(N->Operands[Disjunction ? 1 : 2], Disjunction))
    return std::pair(N->Operands[0], N->Operands[Disjunction ? 2 : 1]);
  return std::nullopt;
}

namespace {

/// Evaluates masks under every assignment of truth to their leaves.
class TruthTables {
public:
  static constexpr unsigned MaxLeaves = 8;
  using Table = std::bitset<1U << MaxLeaves>;

  Table of(const Node *N) {
    if (!N || isConstantTruth(N, true))
      return ~Table();
    if (isConstantTruth(N, false))
      return {};
    if (auto Known = Tables.find(N); Known != Tables.end())
      return Known->second;
    Table Result = compute(N);
    return Tables[N] = Result;
  }

  bool overflowed() const { return Leaves > MaxLeaves; }

private:
  Table compute(const Node *N) {
    if (Node *Opposite = matchNegation(N))
      return ~of(Opposite);
    for (bool Disjunction : {false, true})
      if (auto Parts = matchLogical(N, Disjunction)) {
        Table First = of(Parts->first);
        Table Second = of(Parts->second);
        return Disjunction ? First | Second : First & Second;
      }
    Table Leaf;
    for (unsigned Row = 0; Leaves < MaxLeaves && Row < Leaf.size(); ++Row)
      Leaf[Row] = (Row >> Leaves) & 1;
    ++Leaves;
    return Leaf;
  }

  SmallDenseMap<const Node *, Table, 8> Tables;
  unsigned Leaves = 0;
};

} // namespace

bool bisheng::implies(const Node *A, const Node *B) {
  if (!B || A == B)
    return true;
  TruthTables Tables;
  TruthTables::Table Premise = Tables.of(A);
  return (Premise & ~Tables.of(B)).none() && !Tables.overflowed();
}
