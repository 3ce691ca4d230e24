//===- Channels.cpp - Pixels that a loop takes several at a time ----------===//
//
//   for (x = 0; x < n; x += 2, in += 8, out += 8) {
//     out[0] = in[0] * in[3] >> 8;  out[1] = ...  out[3] = in[3];
//     out[4] = in[4] * in[7] >> 8;  out[5] = ...  out[7] = in[7];
//   }
//
// The channels differ, but the two pixels are alike. So each channel becomes
// one value of twice the lanes, as if the loop had not been unrolled by hand.
//
//===----------------------------------------------------------------------===//

#include "bisheng-passes/Loop/Vectorize/Channels.h"
#include "bisheng-passes/Loop/Vectorize/Lowering.h"

#include <map>

using namespace llvm;
using namespace bisheng;

Node *bisheng::interleave(Graph &G, ArrayRef<Node *> Fields) {
  Node *Wide = G.create(Node::Interleave, Fields.front()->Ty, Fields);
  Wide->Width = Fields.size() * Fields.front()->Width;
  return Wide;
}

namespace {

/// Joins the copies of a value, one from each pixel of an iteration.
class ChannelReroller {
public:
  ChannelReroller(Graph &G, unsigned Pixels) : G(G), Pixels(Pixels) {}

  bool areCopies(ArrayRef<Node *> Values) {
    return all_of(seq(Pixels),
                  [&](unsigned K) { return isCopy(Values[0], Values[K], K); });
  }
  Node *reroll(ArrayRef<Node *> Copies);

private:
  /// Whether \p B is to pixel \p K what \p A is to the first.
  bool isCopy(Node *A, Node *B, unsigned K);
  bool isSameChannel(const Node &A, const Node &B, unsigned K) const;
  bool operandsAreCopies(const Node &A, const Node &B, unsigned K,
                         bool Swapped);
  Node *rerollOperation(ArrayRef<Node *> Copies);

  Graph &G;
  unsigned Pixels;
  DenseMap<std::tuple<Node *, Node *, unsigned>, bool> Compared;
  std::map<SmallVector<Node *>, Node *> Built;
};

} // namespace

bool ChannelReroller::isSameChannel(const Node &A, const Node &B,
                                    unsigned K) const {
  if (A.Kind != Node::Field || B.Kind != Node::Field || A.isRow() ||
      A.Operands[0] != B.Operands[0])
    return false;
  unsigned Fields = A.Operands[0]->Width;
  unsigned Channels = Fields / Pixels;
  return Fields % Pixels == 0 && A.shuffle().FieldIndex < Channels &&
         B.shuffle().FieldIndex == A.shuffle().FieldIndex + K * Channels;
}

bool ChannelReroller::operandsAreCopies(const Node &A, const Node &B,
                                        unsigned K, bool Swapped) {
  return all_of(enumerate(A.Operands), [&](const auto &Operand) {
    unsigned Index = Operand.index();
    Node *Other = B.Operands[Swapped ? 1 - Index : Index];
    return isScalarOperand(A, Index) ? Operand.value() == Other
                                     : isCopy(Operand.value(), Other, K);
  });
}

bool ChannelReroller::isCopy(Node *A, Node *B, unsigned K) {
  if (A == B || (A->Uniform && B->Uniform) || isSameChannel(*A, *B, K))
    return true;
  if (auto Known = Compared.find({A, B, K}); Known != Compared.end())
    return Known->second;
  bool Alike = isSameOperation(*A, *B) && hasVectorForm(*A) && !A->mayFault() &&
               !B->mayFault() &&
               (operandsAreCopies(*A, *B, K, false) ||
                (Instruction::isCommutative(A->opcode()) &&
                 operandsAreCopies(*A, *B, K, true)));
  return Compared[{A, B, K}] = Alike;
}

Node *ChannelReroller::rerollOperation(ArrayRef<Node *> Copies) {
  const Node &Model = *Copies.front();
  SmallVector<Node *, 3> Operands;
  for (unsigned Index : seq<unsigned>(Model.Operands.size())) {
    SmallVector<Node *> Column;
    for (auto [K, Copy] : enumerate(Copies)) {
      bool Swapped = Instruction::isCommutative(Model.opcode()) &&
                     !operandsAreCopies(Model, *Copy, K, false);
      Column.push_back(Copy->Operands[Swapped ? 1 - Index : Index]);
    }
    Operands.push_back(isScalarOperand(Model, Index) ? Column.front()
                                                     : reroll(Column));
  }
  return G.retyped(Model, Model.Ty, Operands);
}

Node *ChannelReroller::reroll(ArrayRef<Node *> Copies) {
  if (auto Known = Built.find(to_vector(Copies)); Known != Built.end())
    return Known->second;
  Node &Model = *Copies.front();
  Node *Wide = nullptr;
  if (all_of(seq(Pixels),
             [&](unsigned K) { return isSameChannel(Model, *Copies[K], K); })) {
    Wide = Model.Operands[0];
    if (Wide->Width != Pixels) {
      Wide = G.copy(Model);
      Wide->Width = Pixels;
    }
  } else if (!all_equal(Copies) && areCopies(Copies) && hasVectorForm(Model) &&
             all_of(Copies, [&](Node *N) {
               return !N->Uniform && isSameOperation(Model, *N);
             })) {
    Wide = rerollOperation(Copies);
  } else {
    // Invariants, or a sample that the pixels share.
    Wide = interleave(G, Copies);
  }
  return Built[to_vector(Copies)] = Wide;
}

Node *bisheng::rerollChannels(Plan &P, ArrayRef<Node *> Fields) {
  for (unsigned Channels : {4, 3, 2}) {
    if (Fields.size() % Channels != 0 || Fields.size() == Channels ||
        (Channels == 3 && !P.Cx.Target.HasByteShuffle))
      continue;
    SmallVector<SmallVector<Node *>> Columns(Channels);
    for (auto [K, Field] : enumerate(Fields))
      Columns[K % Channels].push_back(Field);
    ChannelReroller Alike(P.G, Fields.size() / Channels);
    if (all_of(Columns, [&](ArrayRef<Node *> Column) {
          return Alike.areCopies(Column);
        }))
      return interleave(P.G,
                        map_to_vector(Columns, [&](ArrayRef<Node *> Column) {
                          return Alike.reroll(Column);
                        }));
  }
  return nullptr;
}
