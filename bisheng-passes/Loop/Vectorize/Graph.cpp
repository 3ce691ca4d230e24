//===- Graph.cpp - A loop body without control flow -----------------------===//

#include "bisheng-passes/Loop/Vectorize/Graph.h"

#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/ConstantFold.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

#include <bitset>

using namespace llvm;
using namespace bisheng;

Value *bisheng::identityOf(RecurKind Combine, Type *Ty) {
  if (Combine == RecurKind::FMax || Combine == RecurKind::FMin)
    return ConstantFP::getInfinity(Ty, Combine == RecurKind::FMax);
  return getRecurrenceIdentity(Combine, Ty, {});
}

Node *Graph::create(Node::KindTy Kind, Type *Ty, ArrayRef<Node *> Operands) {
  return &Storage.emplace_back(Kind, Ty, Operands);
}

void Graph::replace(Node *Old, Node *New) {
  for (Node &N : Storage) {
    if (&N == New)
      continue;
    llvm::replace(N.Operands, Old, New);
    if (N.Mask == Old)
      N.Mask = New;
    if (N.next() == Old)
      N.edit<CarriedData>().Next = New;
    if (N.table().Index == Old)
      N.edit<AccessData>().Table.Index = New;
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
      if (Input != N->next())
        Self(Self, Input);
    N->Position = Live.size();
    N->Users.clear();
    Live.push_back(N);
  };
  for (Node *N : concat<Node *>(Effects, Results))
    Place(Place, N);
  for (size_t K = 0; K < Live.size(); ++K)
    if (Node *Next = Live[K]->next())
      Place(Place, Next);
  for (Node *N : Live)
    for (Node *Input : N->inputs())
      if (!is_contained(Input->Users, N))
        Input->Users.push_back(N);
}

static void verifyOperation(const Node &N) {
  ArrayRef<Node *> In = N.Operands;
  BISHENG_ASSERT(!In.empty(), "an operation has operands");
  if (Instruction::isBinaryOp(N.opcode()))
    BISHENG_ASSERT(In.size() == 2 && In[0]->Ty == N.Ty && In[1]->Ty == N.Ty,
                   "arithmetic keeps its type");
  if (N.predicate() != CmpInst::BAD_ICMP_PREDICATE)
    BISHENG_ASSERT(In.size() == 2 && In[0]->Ty == In[1]->Ty,
                   "a compare takes two values of one type");
  if (N.isOperation(Instruction::Select))
    BISHENG_ASSERT(In.size() == 3 && In[0]->Ty->isIntegerTy(1) &&
                       In[1]->Ty == N.Ty && In[2]->Ty == N.Ty,
                   "a select chooses between values of its type");
}

void Graph::verify() const {
  for (const Node *N : Live) {
    BISHENG_ASSERT(!N->Mask || N->Mask->Ty->isIntegerTy(1),
                   "a mask is a truth value");
    BISHENG_ASSERT(!is_contained(N->Operands, N),
                   "only a carried value closes a cycle");
    if (N->Kind == Node::Operation)
      verifyOperation(*N);
    if (N->Kind == Node::Store)
      BISHENG_ASSERT(N->Operands.front()->Ty == N->Ty,
                     "a store writes a value of its type");
    if (N->isAccess())
      BISHENG_ASSERT(N->Origin &&
                         (N->form() || N->access().Period ||
                          N->Operands.size() > (N->Kind == Node::Store)),
                     "an access has an instruction and an address");
    if (N->Kind == Node::Carried)
      BISHENG_ASSERT(N->next(), "a carried value has a next one");
    if (N->Kind == Node::Field)
      BISHENG_ASSERT(N->shuffle().FieldIndex < N->Operands.front()->Width,
                     "a field lies within its wide value");
  }
}

Node *Graph::intern(Node Wanted) {
  for (const Node *Operand : Wanted.Operands)
    Wanted.Width = std::max(Wanted.Width, Operand->Width);
  Wanted.Uniform = Wanted.Kind == Node::Affine
                       ? Wanted.form().isInvariant()
                       : !Wanted.mayFault() &&
                             all_of(Wanted.Operands,
                                    [](const Node *N) { return N->Uniform; });
  auto Key = [](const Node &N) {
    return std::tuple(N.opcode(), N.Ty, N.value(), N.Origin, N.form().Start,
                      N.form().Step, N.predicate(), N.intrinsic(), N.Width);
  };
  for (Node &N : Storage)
    if (N.Kind == Wanted.Kind && N.Operands == Wanted.Operands &&
        Key(N) == Key(Wanted))
      return &N;
  return &Storage.emplace_back(std::move(Wanted));
}

static Node draft(Type *Ty, unsigned Opcode, ArrayRef<Node *> Operands) {
  Node N(Node::Operation, Ty, Operands);
  N.edit<OperationData>().Opcode = Opcode;
  return N;
}

Node *Graph::invariant(Value *V) {
  Node N(Node::Invariant, V->getType());
  N.edit<InvariantData>().Val = V;
  return intern(N);
}

Node *Graph::affine(AffineForm Form) {
  if (const auto *Constant = dyn_cast<SCEVConstant>(Form.Start);
      Constant && Form.isInvariant())
    return invariant(Constant->getValue());
  Node N(Node::Affine, Form.Start->getType());
  N.edit<AffineData>().Form = Form;
  return intern(N);
}

Node *Graph::operation(unsigned Opcode, Type *Ty, ArrayRef<Node *> Operands) {
  if (Constant *Source = Operands.front()->asConstant();
      Source && Instruction::isCast(Opcode))
    if (Constant *Folded = ConstantFoldCastInstruction(Opcode, Source, Ty))
      return invariant(Folded);
  return intern(draft(Ty, Opcode, Operands));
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
  Node N = draft(Ty ? Ty : Operands[0]->Ty, Instruction::Call, Operands);
  N.edit<OperationData>().Intrinsic = ID;
  return intern(N);
}

Node *Graph::compare(CmpInst::Predicate Predicate, Node *A, Node *B) {
  Node N = draft(Type::getInt1Ty(Context),
                 CmpInst::isFPPredicate(Predicate) ? Instruction::FCmp
                                                   : Instruction::ICmp,
                 {A, B});
  N.edit<OperationData>().Predicate = Predicate;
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
  if (Merged != IfTrue && Merged != IfFalse)
    Merged->edit<OperationData>().WasBranch = true;
  return Merged;
}

Node *Graph::like(Instruction &I, ArrayRef<Node *> Operands) {
  Node N = draft(I.getType(), I.getOpcode(), Operands);
  N.Origin = &I;
  if (auto *Compare = dyn_cast<CmpInst>(&I))
    N.edit<OperationData>().Predicate = Compare->getPredicate();
  if (auto *Call = dyn_cast<IntrinsicInst>(&I))
    N.edit<OperationData>().Intrinsic = Call->getIntrinsicID();
  return intern(N);
}

Node *Graph::retyped(const Node &N, Type *Ty, ArrayRef<Node *> Operands) {
  Node Copy = draft(Ty, N.opcode(), Operands);
  Copy.edit<OperationData>().Predicate = N.predicate();
  Copy.edit<OperationData>().Intrinsic = N.intrinsic();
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
  return A.Kind == Node::Operation && B.isOperation(A.opcode()) &&
         A.Ty == B.Ty && A.predicate() == B.predicate() &&
         A.intrinsic() == B.intrinsic() &&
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
