//===- Histograms.cpp - Count into private copies of a table --------------===//
//
//   for (i...) bins[key[i]]++;      for each chunk {
//                                     bins[key[i]]++;  one[key[i + 1]]++; ...
//                                   }
//                                   for (k...) if (one[k]) bins[k] += one[k];
//
// Real data repeats its keys, and each repeat waits for the store before it.
// With a copy for each lane, the waits overlap. Evenly spread keys would only
// lose by that, so a sample decides at run time. Only bins that were counted in
// are touched at the end, as the table may be shorter than the key's range.
//
//===----------------------------------------------------------------------===//

#include "bisheng-passes/Loop/Vectorize/Accesses.h"
#include "bisheng-passes/Loop/Vectorize/Lowering.h"

using namespace llvm;
using namespace bisheng;

/// The cycles for an iteration when about half of the keys repeat.
static constexpr double RepeatedKeyLatency = 2.5;

/// The code for a key is repeated where keys are sampled.
static constexpr int MaxKeyNodes = 64;

/// Whether \p N can be computed for any iteration on its own, from no more than
/// \p Budget nodes.
static bool canSample(const Node &N, int &Budget) {
  if (--Budget < 0 || N.Mask || N.mayFault())
    return false;
  if (N.Kind == Node::Load)
    return bool(N.form());
  return is_contained(
             {Node::Invariant, Node::Affine, Node::Operation, Node::Field},
             N.Kind) &&
         all_of(N.Operands, [&](Node *Op) { return canSample(*Op, Budget); });
}

/// The load, if \p Store is the end of `table[index] += value`.
static Node *loadOfCount(const Plan &P, Node &Store) {
  Node *Sum = Store.Operands[0];
  int Budget = MaxKeyNodes;
  if (!Store.table().Offsets || !Store.table().Index ||
      !canSample(*Store.table().Index, Budget) ||
      (Store.Mask && !canSample(*Store.Mask, Budget)) ||
      Store.table().Scale != bytesOf(Store) ||
      !Sum->isOperation(Instruction::Add) || Sum->Users.size() != 1 ||
      Sum->Operands[0] == Sum->Operands[1])
    return nullptr;
  for (auto [Load, Addend] : zip(Sum->Operands, reverse(Sum->Operands))) {
    // Merging tests each private count for zero.
    if (!Addend->asConstant() &&
        !(Addend->Origin && P.Cx.Public.contains(Addend->Origin)))
      continue;
    auto InvolvesAnother = [&, Load = Load](const Dependence &D) {
      // Private copies only delay the store.
      return D.Kind != Dependence::Retyping &&
             (D.From == Load || D.From == &Store) !=
                 (D.To == Load || D.To == &Store);
    };
    if (Load->Kind == Node::Load && !Load->form() && Load->Users.size() == 1 &&
        Load->Operands.back() == Store.Operands.back() &&
        Load->Mask == Store.Mask && none_of(P.Dependences, InvolvesAnother))
      return Load;
  }
  return nullptr;
}

void bisheng::privatizeHistograms(Plan &P) {
  SmallVector<std::pair<Node *, Node *>> Counts;
  int64_t Bytes = 0;
  for (Node *Store : P.G.Effects)
    if (Node *Load =
            Store->Kind == Node::Store ? loadOfCount(P, *Store) : nullptr) {
      Counts.emplace_back(Load, Store);
      Bytes += tableBytes(*Store);
    }
  if (Counts.empty() || Bytes > MaxScratchBytes || P.hasExits() ||
      P.Assumed.SplitRanges ||
      any_of(P.G.Effects, [](const Node *N) { return N->access().Packed; }) ||
      !allowsScratchBuffers(P.Cx.F) || isMemoryChecked(P.Cx.F) ||
      !P.use(Transformation::Histogram))
    return;

  for (auto [Load, Store] : Counts) {
    Load->edit<AccessData>().PrivateCopies =
        Store->edit<AccessData>().PrivateCopies =
            3 * Bytes <= MaxScratchBytes ? 3 : 1;
    // A narrow copy may wrap where the table, which started lower, does not.
    Store->Operands[0]->Origin = nullptr;
  }
  // The table is out of date until the segment ends.
  for (auto [A, B] : P.Unchecked)
    if (A->access().PrivateCopies || B->access().PrivateCopies)
      P.G.Hazards.push_back({A, B, 0});
  P.HasPrivateTables = true;
  for (double *Cycles : {&P.Before.Large, &P.Before.Small})
    *Cycles = std::max(*Cycles, RepeatedKeyLatency);
}
