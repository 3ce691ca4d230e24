//===- Node.cpp - One value or effect of a loop body ----------------------===//

#include "bisheng-passes/Loop/Vectorize/Node.h"

#include "llvm/Analysis/ValueTracking.h"

using namespace llvm;
using namespace bisheng;

Node::Node(KindTy Kind, Type *Ty, ArrayRef<Node *> Operands)
    : Kind(Kind), Ty(Ty), Operands(Operands) {
  static const decltype(Data) ByKind[] = {
      InvariantData(), AffineData(),  OperationData(), AccessData(),
      AccessData(),    ShuffleData(), ShuffleData(),   CarriedData(),
      ScanData(),      ScanData(),    SelectionData(), CounterData(),
      std::monostate()};
  static_assert(std::size(ByKind) == Exit + 1);
  Data = ByKind[Kind];
}

Value *Node::value() const {
  return Kind == Carried ? carried().Val : read<InvariantData>().Val;
}

const AffineForm &Node::form() const {
  switch (Kind) {
  case Affine:
    return read<AffineData>().Form;
  case Carried:
    return carried().Form;
  case Counter:
    return read<CounterData>().Form;
  default:
    return access().Form;
  }
}

CmpInst::Predicate Node::predicate() const {
  return Kind == Selection ? selection().Predicate : operation().Predicate;
}

ArrayRef<Node *> Node::members() const {
  if (Kind == Counter)
    return read<CounterData>().Members;
  return Kind == Selection ? selection().Members : scan().Members;
}

bool Node::isReduction() const {
  // A promoted store keeps only the last value, and only if an iteration ran.
  return Kind == Scan && !keepsOrder() &&
         is_contained(Users, members().front()) &&
         all_of(Users, [&](const Node *U) {
           return (U == members().front() || U->carried().Written) &&
                  U->Users.empty();
         });
}

bool Node::mayFault() const {
  return Kind == Operation && Origin &&
         !isSafeToSpeculativelyExecuteWithVariableReplaced(Origin);
}

Constant *Node::asConstant() const {
  return Kind == Invariant ? dyn_cast<Constant>(value()) : nullptr;
}

SmallVector<Node *, 4> Node::inputs() const {
  SmallVector<Node *, 4> All;
  if (Mask)
    All.push_back(Mask);
  All.append(Operands);
  if (next())
    All.push_back(next());
  return All;
}
