//===- Dependences.cpp - Which accesses must keep their order -------------===//
//
//   a[i] = b[i - 1];      store b --(1)--> load b
//   b[i] = a[i + 1];      load a  --(1)--> store a
//
// Each edge has the least distance, in iterations, at which it occurs. Edges
// as long as a chunk need no care, since chunks run in order.
//
//===----------------------------------------------------------------------===//

#include "bisheng-passes/Loop/Vectorize/Accesses.h"

using namespace llvm;
using namespace bisheng;

/// \p A comes before \p B in the iteration.
static void addDependences(Plan &P, Node *A, Node *B) {
  Relation R = relate(P, *A, *B);
  switch (R.Kind) {
  case Relation::Never:
    return;
  case Relation::AntiOnly:
    P.Dependences.push_back(A->Kind == Node::Load
                                ? Dependence{A, B, 0, Dependence::Retyping}
                                : Dependence{B, A, 1, Dependence::Retyping});
    return;
  case Relation::Checkable:
    P.Unchecked.emplace_back(A, B);
    // Filtering in place is safe if each chunk is read before it is written.
    if (B->access().Packed && A->Kind == Node::Load)
      P.Dependences.push_back({A, B, 0});
    return;
  case Relation::Unknown:
    P.Dependences.append(
        {{A, B, 0, Dependence::Possible}, {B, A, 1, Dependence::Possible}});
    return;
  case Relation::AtDistances:
    if (R.Most >= 0)
      P.Dependences.push_back({A, B, std::max<int64_t>(R.Least, 0)});
    if (R.Least < 0)
      P.Dependences.push_back({B, A, std::max<int64_t>(-R.Most, 1)});
    return;
  }
}

void bisheng::findDependences(Plan &P) {
  ArrayRef<Node *> Effects = P.G.Effects;
  for (auto [K, B] : enumerate(Effects))
    for (Node *A : Effects.take_front(K))
      if (A->isAccess() && B->isAccess() &&
          (A->Kind == Node::Store || B->Kind == Node::Store))
        addDependences(P, A, B);
}
