//===- Operations.cpp - The table of idioms, and what they cost -----------===//

#include "bisheng-passes/Idioms/Operations.h"

#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/Module.h"

using namespace llvm;
using namespace bisheng::idioms;

namespace {

struct Row {
  StringRef Name;
  Shape Is;
  /// By ISA.
  Lowering On[3];
};

} // namespace

static constexpr Row Table[] = {
#define ON(...) {__VA_ARGS__}
#define NONE                                                                   \
  {                                                                            \
  }
#define BISHENG_IDIOM(Id, Is, AArch64, Arm, X86)                               \
  {#Id, Shape::Is, {AArch64, Arm, X86}},
#include "bisheng-passes/Idioms/Idioms.def"
};

Shape bisheng::idioms::shapeOf(Idiom Id) { return Table[int(Id)].Is; }
StringRef bisheng::idioms::nameOf(Idiom Id) { return Table[int(Id)].Name; }

std::optional<VectorUnit> VectorUnit::of(const Function &F,
                                         const TargetTransformInfo &TTI) {
  TargetModel Target(F, &TTI);
  // AVX's 256 bits are for floats alone.
  unsigned Bits = Target.VectorBits == 256 && Target.Instructions == ISA::X86 &&
                          !Target.HasWordShuffle
                      ? 128
                      : Target.VectorBits;
  if (Bits == 128 || (Bits == 256 && Target.HasWordShuffle))
    return VectorUnit{Target, Bits};
  return std::nullopt;
}

const Lowering &VectorUnit::lowering(Idiom Id) const {
  return Table[int(Id)].On[to_underlying(Target.Instructions)];
}

static char costDigit(const Lowering &How, unsigned Bits) {
  return How.Costs[Log2_32(Bits / 8)];
}

bool VectorUnit::has(Idiom Id, unsigned Bits) const {
  const Lowering &How = lowering(Id);
  return Bits >= 8 && Bits <= 64 && (!IsPlain || isPlain(Id)) &&
         costDigit(How, Bits) != '-' &&
         (How.Feature.empty() || Target.hasFeature(How.Feature));
}

Op Machine::intern(Operation O) {
  SmallVector<uint64_t, 8> Key = {uint64_t(O.Id) << 8 | O.Bits, O.Lanes,
                                  uint64_t(O.Immediate),
                                  reinterpret_cast<uintptr_t>(O.Val)};
  for (Op Operand : O.Operands)
    Key.push_back(reinterpret_cast<uintptr_t>(Operand));
  Op &Slot = Known[Key];
  return Slot ? Slot : Slot = &Operations.emplace_back(std::move(O));
}

Op Machine::make(Idiom Id, unsigned Bits, ArrayRef<Op> Operands, Wide Immediate,
                 unsigned Lanes) {
  if (is_contained(Operands, nullptr) || !Unit.has(Id, Bits))
    return nullptr;
  if (shapeOf(Id) != Shape::Parts)
    Lanes = Operands[0]->Lanes;
  if (Lanes <= 1 && !isPlain(Id))
    return nullptr;
  return intern(
      {Id, Bits, Lanes, SmallVector<Op, 3>(Operands), Immediate, nullptr});
}

Op Machine::input(Value *V, unsigned Bits, unsigned Lanes) {
  return intern({Idiom::Input, Bits, Lanes, {}, 0, V});
}

Op Machine::constant(Wide C, unsigned Bits, unsigned Lanes) {
  return intern({Idiom::Constant, Bits, Lanes, {}, wrapped(C, Bits, true)});
}

Op Machine::splat(Op Scalar, unsigned Lanes) {
  return Scalar ? intern({Idiom::Splat, Scalar->Bits, Lanes, {Scalar}})
                : nullptr;
}

Op Machine::resize(Op X, unsigned Bits, bool Signed) {
  while (X && X->Bits != Bits)
    X = X->Bits < Bits ? make(withSign(Idiom::SExtend, Signed), X->Bits * 2, X)
                       : make(Idiom::Truncate, X->Bits / 2, X);
  return X;
}

Op Machine::resizeMask(Op Mask, unsigned Bits) {
  while (Mask && Mask->Bits != Bits)
    Mask = Mask->Bits < Bits ? make(Idiom::WidenMask, Mask->Bits * 2, Mask)
                             : make(Idiom::NarrowMask, Mask->Bits / 2, Mask);
  return Mask;
}

Op Machine::accumulated(Op X, bool Subtracts) {
  return X ? make(Subtracts ? Idiom::Sub : Idiom::Add, X->Bits,
                  {input(nullptr, X->Bits, X->Lanes), X})
           : nullptr;
}

std::pair<Value *, bool> bisheng::idioms::everyOtherLaneOf(Value *V) {
  auto *Shuffle = dyn_cast_if_present<ShuffleVectorInst>(V);
  if (!Shuffle || lanesOf(Shuffle->getOperand(0)) != 2 * lanesOf(V))
    return {};
  for (bool IsOdd : {false, true})
    if (equal(Shuffle->getShuffleMask(),
              createStrideMask(IsOdd, 2, lanesOf(V))))
      return {Shuffle->getOperand(0), IsOdd};
  return {};
}

/// Whether NEON has a form of \p O that also adds to, or subtracts from, a
/// register: mla, umlal, usra, ursra, uaba, uadalp, udot.
static bool accumulatesForFree(Op O, bool Subtracts) {
  if (O->is({Idiom::SMulLong, Idiom::UMulLong}) ||
      (O->Id == Idiom::Mul && O->Bits < 64))
    return true;
  if (O->is({Idiom::SShr, Idiom::UShr, Idiom::SRoundShift, Idiom::URoundShift}))
    return !Subtracts && (*O)[1]->Id == Idiom::Constant;
  return !Subtracts &&
         (O->isDot() || O->is({Idiom::SAbsDiff, Idiom::UAbsDiff,
                               Idiom::SAddPairs, Idiom::UAddPairs}));
}

/// What \p O costs once the back end has folded its neighbours into it.
unsigned Machine::costOf(const Operation &O, SmallVectorImpl<Op> &StillNeeded) {
  // NEON's loads that take lanes apart are slower than plain ones.
  if (O.Id == Idiom::Input)
    return everyOtherLaneOf(O.Val).first ? Unit.registersFor(O.size()) : 0;
  if (O.isInvariant() ||
      all_of(O.Operands, std::mem_fn(&Operation::isInvariant)))
    return 0;
  SmallVector<Op, 3> In = O.Operands;
  unsigned Registers = Unit.registersFor(std::max(O.size(), In[0]->size()));
  unsigned Cost = (costDigit(Unit.lowering(O.Id), O.Bits) - '0') * Registers;
  auto Absorb = [&](unsigned K) { In[K] = (*In[K])[0]; };
  auto AreExtendedAlike = [&] {
    return In[0]->isExtend() && (In[1]->Id == In[0]->Id ||
                                 (O.Id == Idiom::Mul && In[1]->isInvariant()));
  };

  bool ShiftsByLane =
      O.is({Idiom::Shl, Idiom::SShr, Idiom::UShr}) && !In[1]->isInvariant();
  if (ShiftsByLane && Unit.isNeon()) {
    // A shift to the right takes the negated amount.
    Cost += O.Id == Idiom::Shl ? 0 : Registers;
  } else if (ShiftsByLane) {
    Cost = O.Bits >= 32 && Unit.Target.HasVariableShift ? Cost : 9 * Registers;
  } else if (O.Id == Idiom::AddParts) {
    In[0] = accumulated(In[0]);
  } else if (!Unit.isNeon()) {
    // An upper half has to be taken out of its register first.
    if (O.isExtend() && In[0]->Id != Idiom::Input && !In[0]->isExtend())
      Cost += Registers / 2;
    // pmuldq and pmuludq; pmaddwd with zeros.
    if (O.Id == Idiom::Mul && O.Bits >= 32 && AreExtendedAlike())
      Cost = Registers;
  } else if (O.is({Idiom::Add, Idiom::Sub})) {
    bool Subtracts = O.Id == Idiom::Sub;
    if (!Subtracts && !accumulatesForFree(In[1], false) &&
        (In[0]->isExtend() || accumulatesForFree(In[0], false)))
      std::swap(In[0], In[1]);
    if (accumulatesForFree(In[1], Subtracts)) {
      // The total is overwritten, so an invariant one is copied first.
      Cost = In[0]->isInvariant() ? Cost : 0;
    } else if (In[1]->isExtend()) {
      if (AreExtendedAlike())
        Absorb(0);
      Absorb(1);
    }
  } else if (O.Id == Idiom::Mul && AreExtendedAlike()) {
    Cost = Registers;
    Absorb(0);
    if (In[1]->isExtend())
      Absorb(1);
  } else if (O.is({Idiom::SSatAddMixed, Idiom::USatAddMixed}) &&
             In[0]->isInvariant()) {
    Cost += Registers;
  } else if (O.Id == Idiom::Shl && In[0]->isExtend() &&
             In[1]->Id == Idiom::Constant) {
    Absorb(0);
  } else if (O.isExtend() && In[0]->is({Idiom::SAbsDiff, Idiom::UAbsDiff})) {
    In = In[0]->Operands;
  } else if (O.Id == Idiom::Truncate && In[0]->is({Idiom::SShr, Idiom::UShr}) &&
             (*In[0])[1]->Id == Idiom::Constant &&
             (*In[0])[1]->Immediate <= O.Bits) {
    // shrn; and for the high half addhn, or else uzp2.
    bool TakesHighHalf = (*In[0])[1]->Immediate == O.Bits;
    Absorb(0);
    if (TakesHighHalf && In[0]->is({Idiom::Add, Idiom::Sub}) &&
        none_of(In[0]->Operands, [](Op X) {
          return X->isExtend() || X->is({Idiom::SMulLong, Idiom::UMulLong});
        }))
      In = In[0]->Operands;
    else if (TakesHighHalf && Unit.is(ISA::AArch64))
      Cost = Unit.registersFor(O.size());
  } else if (O.is({Idiom::Truncate, Idiom::NarrowMask}) &&
             Unit.is(ISA::AArch64)) {
    Cost = Unit.registersFor(O.size());
  }
  append_range(StillNeeded, In);
  return Cost;
}

unsigned Machine::price(ArrayRef<Op> Roots) {
  SmallVector<Op, 32> Pending(Roots);
  SmallPtrSet<Op, 32> Seen;
  unsigned Total = 0;
  while (!Pending.empty())
    if (Op O = Pending.pop_back_val(); Seen.insert(O).second)
      Total += costOf(*O, Pending);
  return Total;
}

Op Machine::cheaper(Op First, Op Second) {
  if (!First || !Second || First == Second)
    return First ? First : Second;
  auto PriceOf = [&](Op O) {
    auto [Entry, IsNew] = Prices.try_emplace(O);
    return IsNew ? Entry->second = price(O) : Entry->second;
  };
  return PriceOf(Second) < PriceOf(First) ? Second : First;
}

Entries bisheng::idioms::idiomsIn(ArrayRef<Op> Roots) {
  SmallSetVector<Op, 32> All(Roots.begin(), Roots.end());
  Entries Found;
  for (size_t K = 0; K < All.size(); ++K) {
    All.insert_range(All[K]->Operands);
    if (!isPlain(All[K]->Id))
      Found.emplace(All[K]->Id, All[K]->Bits);
  }
  return Found;
}
