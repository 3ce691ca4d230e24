//===- EmitAccesses.cpp - Loads and stores in lockstep --------------------===//

#include "bisheng-passes/Loop/Nest/Emitter.h"

#include "llvm/Analysis/VectorUtils.h"

using namespace llvm;

namespace bisheng::nests {

static Align alignmentOf(const Node &Access) {
  return commonAlignment(getLoadStoreAlignment(Access.Origin),
                         *Access.Size.asConstant());
}

/// \p Bytes past the element that a lane of a copy accesses.
Value *Emitter::addressOf(const Node &Access, unsigned Copy, unsigned InLane,
                          int64_t Bytes) {
  Value *Base = valueOf(Access.base(), Copy);
  if (Base->getType()->isVectorTy())
    Base = B.CreateExtractElement(Base, InLane);
  Polynomial Offset = Access.Form + Bytes;
  if (InLane)
    Offset += Access.Form.coefficientOf(S.LaneLoop->Counter) * InLane;
  // With no lane idle, the source has computed the same address.
  return B.CreatePtrAdd(Base, evaluate(Offset, Copy), "",
                        Access.InBounds && !Mask ? GEPNoWrapFlags::inBounds()
                                                 : GEPNoWrapFlags::none());
}

Value *Emitter::load(const Node &Access, Type *Ty, Value *Address) {
  LoadInst *Load = B.CreateAlignedLoad(Ty, Address, alignmentOf(Access));
  Sc.annotate(*Load, Access);
  return Load;
}

void Emitter::store(const Node &Access, Value *V, Value *Address) {
  Sc.annotate(*B.CreateAlignedStore(V, Address, alignmentOf(Access)), Access);
}

Value *Emitter::emitTransposed(const Node &Access, unsigned Copy) {
  unsigned Side = blockSideOf(Access);
  unsigned Place = Phase ? *Phase : Copy % Side;
  const NestLoop &Along = Phase ? *Access.Parent : *S.CopyLoop;
  int64_t Step = *Access.Form.coefficientOf(Along.Counter).asConstant();
  unsigned Column = Step > 0 ? Place : Side - 1 - Place;
  auto RowAddress = [&](unsigned InLane) {
    return addressOf(Access, Copy, InLane, -int64_t(Column) * std::abs(Step));
  };

  SmallVector<Value *, 4> &Block = Blocks[&Access];
  Block.resize(Side);
  if (Access.writes()) {
    Block[Column] = vectorOf(Access.Operands[1], Copy);
    if (Place != Side - 1)
      return nullptr;
    Block = B.transposeSquares(Block);
    for (unsigned InLane = 0; InLane < S.Lanes; ++InLane) {
      Value *Row = B.CreateShuffleVector(
          Block[InLane % Side],
          createSequentialMask(InLane / Side * Side, Side, 0));
      store(Access, Row, RowAddress(InLane));
    }
    return nullptr;
  }
  if (Place == 0) {
    for (unsigned K = 0; K < Side; ++K) {
      SmallVector<Value *> Rows;
      for (unsigned InLane = K; InLane < S.Lanes; InLane += Side)
        Rows.push_back(load(Access, FixedVectorType::get(Access.Ty, Side),
                            RowAddress(InLane)));
      Block[K] = Rows.size() > 1 ? concatenateVectors(B, Rows) : Rows.front();
    }
    Block = B.transposeSquares(Block);
  }
  return Block[Column];
}

Value *Emitter::emitMasked(const Node &Access, unsigned Copy) {
  Layout Where = S.layoutOf(Access);
  auto Order = [&](Value *V) {
    return Where == Layout::Backward ? B.CreateVectorReverse(V) : V;
  };
  Value *Stored =
      Access.writes() ? Order(vectorOf(Access.Operands[1], Copy)) : nullptr;
  Value *Lanes = Order(Mask);
  Align Alignment = alignmentOf(Access);
  auto Annotate = [&](Instruction &Made) { Sc.annotate(Made, Access); };
  Value *Result = nullptr;
  if (Where == Layout::GatherScatter) {
    Value *Addresses =
        PoisonValue::get(FixedVectorType::get(B.getPtrTy(), S.Lanes));
    for (unsigned K = 0; K < S.Lanes; ++K)
      Addresses =
          B.CreateInsertElement(Addresses, addressOf(Access, Copy, K), K);
    Result = Stored ? B.CreateMaskedScatter(Stored, Addresses, Alignment, Lanes)
                    : B.CreateMaskedGather(typeOf(&Access), Addresses,
                                           Alignment, Lanes);
    Annotate(*cast<Instruction>(Result));
  } else {
    Value *Address =
        addressOf(Access, Copy, Where == Layout::Backward ? S.Lanes - 1 : 0);
    if (Stored)
      B.storeLanes(Stored, Address, Alignment, Lanes, Annotate);
    else
      Result =
          B.loadLanes(typeOf(&Access), Address, Alignment, Lanes, Annotate);
  }
  return Stored ? nullptr : Order(Result);
}

Value *Emitter::emitAccess(const Node &Access, unsigned Copy) {
  B.SetCurrentDebugLocation(Access.Origin->getDebugLoc());
  if (Access.Kind == Node::Fill) {
    Value *Address = addressOf(Access, Copy, 0);
    Value *Byte = valueOf(Access.Operands[1], Copy);
    Sc.annotate(
        *B.CreateMemSet(Address, Byte, evaluate(Access.Size, Copy),
                        cast<MemSetInst>(Access.Origin)->getDestAlign()),
        Access);
    return nullptr;
  }
  Layout Where = S.layoutOf(Access);
  if (Mask && Where != Layout::Uniform)
    return emitMasked(Access, Copy);
  if (S.Transposed.contains(&Access) && (Phase || S.Copies > 1))
    return emitTransposed(Access, Copy);

  Value *Stored =
      Access.writes() ? valueAs(&Access, Access.Operands[1], Copy) : nullptr;
  if (Where == Layout::GatherScatter) {
    Value *All = PoisonValue::get(typeOf(&Access));
    for (unsigned K = 0; K < S.Lanes; ++K)
      if (Value *Address = addressOf(Access, Copy, K); Stored)
        store(Access, B.CreateExtractElement(Stored, K), Address);
      else
        All = B.CreateInsertElement(All, load(Access, Access.Ty, Address), K);
    return Stored ? nullptr : All;
  }
  bool IsBackward = Where == Layout::Backward;
  Value *Address = addressOf(Access, Copy, IsBackward ? S.Lanes - 1 : 0);
  if (Stored) {
    store(Access, IsBackward ? B.CreateVectorReverse(Stored) : Stored, Address);
    return nullptr;
  }
  if (Where != Layout::Strided) {
    Value *All = load(Access, typeOf(&Access), Address);
    return IsBackward ? B.CreateVectorReverse(All) : All;
  }

  // The last vector moves back, so that it ends with the last lane's element.
  unsigned Spacing =
      *Access.Form.coefficientOf(S.LaneLoop->Counter).asConstant() /
      *Access.Size.asConstant();
  SmallVector<Value *> Parts;
  for (unsigned K = 0; K < Spacing; ++K) {
    int64_t Start = K * S.Lanes - (K + 1 == Spacing ? Spacing - 1 : 0);
    Parts.push_back(
        load(Access, typeOf(&Access),
             addressOf(Access, Copy, 0, Start * *Access.Size.asConstant())));
  }
  SmallVector<int, 16> Order = createStrideMask(0, Spacing, S.Lanes);
  for (int &Element : Order)
    Element +=
        unsigned(Element) >= (Spacing - 1) * S.Lanes ? int(Spacing) - 1 : 0;
  return B.CreateShuffleVector(concatenateVectors(B, Parts), Order);
}

} // namespace bisheng::nests
