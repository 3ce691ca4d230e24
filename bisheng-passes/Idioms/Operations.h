//===- Operations.h - Vector instructions, priced and emitted ---*- C++ -*-===//

#ifndef BISHENG_PASSES_IDIOMS_OPERATIONS_H
#define BISHENG_PASSES_IDIOMS_OPERATIONS_H

#include "bisheng-passes/Idioms/Lifter.h"
#include "bisheng-passes/Target/TargetModel.h"

#include "llvm/IR/IRBuilder.h"

#include <set>

namespace llvm {
class TargetTransformInfo;
} // namespace llvm

namespace bisheng::idioms {

enum class Idiom {
#define BISHENG_IDIOM(Id, Shape, AArch64, Arm, X86) Id,
#include "bisheng-passes/Idioms/Idioms.def"
};

/// How the operands' lanes compare with the result's.
enum class Shape {
  Same,
  Narrow, ///< As many, and twice as wide.
  Long,   ///< As many, and half as wide.
  Parts   ///< More, each added into one lane of the result.
};

Shape shapeOf(Idiom Id);
llvm::StringRef nameOf(Idiom Id);
inline bool isPlain(Idiom Id) { return Id <= Idiom::AddParts; }

/// The row for signed operands, or the one after it.
inline Idiom withSign(Idiom ForSigned, bool Signed) {
  return Idiom(int(ForSigned) + !Signed);
}

struct Lowering {
  const char *Costs = "----";
  llvm::StringRef Intrinsic = "";
  llvm::StringRef Feature = "";
};

struct VectorUnit {

  /// None if the table has no column for \p F's target.
  static std::optional<VectorUnit> of(const llvm::Function &F,
                                      const llvm::TargetTransformInfo &TTI);

  bool is(ISA Which) const { return Target.Instructions == Which; }
  bool isNeon() const { return !is(ISA::X86); }
  bool has(Idiom Id, unsigned Bits) const;
  const Lowering &lowering(Idiom Id) const;
  unsigned registersFor(unsigned Bits) const {
    return llvm::divideCeil(Bits, RegisterBits);
  }

  TargetModel Target;
  unsigned RegisterBits;
  /// Pretends to have none of the idioms.
  bool IsPlain = false;
};

/// One idiom on vectors of any length. One lane means a scalar. A mask has the
/// width that it takes in a register.
struct Operation {
  Idiom Id;
  unsigned Bits, Lanes;
  llvm::SmallVector<const Operation *, 3> Operands;
  /// A Constant's value, or the amount of a narrowing shift.
  Wide Immediate = 0;
  llvm::Value *Val = nullptr;

  const Operation *operator[](unsigned K) const { return Operands[K]; }
  unsigned size() const { return Bits * Lanes; }
  bool is(std::initializer_list<Idiom> Ids) const {
    return llvm::is_contained(Ids, Id);
  }
  bool isInvariant() const { return is({Idiom::Constant, Idiom::Splat}); }
  bool isExtend() const { return is({Idiom::SExtend, Idiom::UExtend}); }
  bool isDot() const { return is({Idiom::SDot, Idiom::UDot, Idiom::MixedDot}); }
};

using Op = const Operation *;

/// Makes operations. Equal ones are one object, and null stands for one that
/// the target cannot do.
class Machine {
public:
  explicit Machine(const VectorUnit &Unit) : Unit(Unit) {}

  /// \p Lanes is for the shape Parts.
  Op make(Idiom Id, unsigned Bits, llvm::ArrayRef<Op> Operands,
          Wide Immediate = 0, unsigned Lanes = 0);
  Op input(llvm::Value *V, unsigned Bits, unsigned Lanes);
  Op constant(Wide C, unsigned Bits, unsigned Lanes);
  Op splat(Op Scalar, unsigned Lanes);
  /// Extends or truncates a number.
  Op resize(Op X, unsigned Bits, bool Signed);
  Op resizeMask(Op Mask, unsigned Bits);
  /// \p X added to a running total, for pricing.
  Op accumulated(Op X, bool Subtracts = false);

  /// The instructions \p Inside that compute \p V, one for one. A machine
  /// transcribes one set of instructions only.
  Op transcribe(llvm::Value *V, const InstructionSet &Inside,
                const llvm::Loop *L, unsigned Lanes);

  /// The instructions that \p Roots take in all. What is invariant is free.
  unsigned price(llvm::ArrayRef<Op> Roots);
  /// The first, unless the second is cheaper.
  Op cheaper(Op First, Op Second);

  const VectorUnit &Unit;

private:
  Op intern(Operation O);
  unsigned costOf(const Operation &O, llvm::SmallVectorImpl<Op> &StillNeeded);

  Op transcribeInstruction(llvm::Instruction &I,
                           llvm::function_ref<Op(unsigned)> Operand,
                           unsigned Lanes);

  std::deque<Operation> Operations;
  std::map<llvm::SmallVector<uint64_t, 8>, Op> Known;
  llvm::DenseMap<Op, unsigned> Prices;
  llvm::DenseMap<llvm::Value *, Op> Transcribed;
};

/// Rows of the table, each with a width of its result.
using Entries = std::set<std::pair<Idiom, unsigned>>;

/// The entries, other than plain ones, that \p Roots use.
Entries idiomsIn(llvm::ArrayRef<Op> Roots);

/// Writes operations as IR, each once. Scalars go before the loop \p L.
class Emitter {
public:
  Emitter(const VectorUnit &Unit, llvm::IRBuilderBase &B, const llvm::Loop *L)
      : Unit(Unit), B(B), L(L) {}

  /// \p IsStored tells that nothing but stores will use the number.
  llvm::Value *emit(Op O, bool IsStored = false);
  /// Adds each lane of \p O into some lane of \p Total, which may be null and
  /// has \p Lanes lanes.
  llvm::Value *accumulate(llvm::Value *Total, Op O, unsigned Lanes,
                          bool Subtracts = false);
  /// \p Count lanes of \p V from \p First on. Those past its end are zero.
  llvm::Value *slice(llvm::Value *V, unsigned First, unsigned Count);

private:
  llvm::Value *emitPlain(Op O, unsigned Lanes,
                         llvm::ArrayRef<llvm::Value *> In);
  llvm::SmallVector<llvm::Value *>
  emitInRegisters(Op O, llvm::Value *Total = nullptr);
  llvm::Value *call(Op O, unsigned Lanes,
                    llvm::SmallVector<llvm::Value *, 3> In);
  bool usesIntrinsic(Op O) const {
    return !Unit.lowering(O->Id).Intrinsic.empty();
  }
  unsigned paddedLanes(Op O) const;
  llvm::Value *resized(llvm::Value *V, unsigned Lanes);
  llvm::Value *emitInUpperHalf(Op O);
  llvm::Value *emitPadded(Op O);
  llvm::Type *typeOf(unsigned Bits, unsigned Lanes);

  const VectorUnit &Unit;
  llvm::IRBuilderBase &B;
  const llvm::Loop *L;
  llvm::DenseMap<Op, llvm::Value *> Emitted;
};

/// The width of \p V's lanes, which for a mask is that of what was compared.
unsigned registerBitsOf(const llvm::Value *V);

/// If \p V is every other lane of a vector, that vector, and whether \p V has
/// the odd ones.
std::pair<llvm::Value *, bool> everyOtherLaneOf(llvm::Value *V);

/// How many of \p I's operands have lanes. They come first.
unsigned laneOperandsOf(const llvm::Instruction &I);

/// A copy of the lane-by-lane instruction \p I with other operands, which may
/// have another number of lanes.
llvm::Value *copyWithOperands(llvm::IRBuilderBase &B, llvm::Instruction &I,
                              llvm::ArrayRef<llvm::Value *> Operands);

inline unsigned lanesOf(const llvm::Value *V) {
  auto *Vector = llvm::dyn_cast<llvm::FixedVectorType>(V->getType());
  return Vector ? Vector->getNumElements() : 1;
}

} // namespace bisheng::idioms

#endif // BISHENG_PASSES_IDIOMS_OPERATIONS_H
