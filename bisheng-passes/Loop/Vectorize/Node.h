//===- Node.h - One value or effect of a loop body --------------*- C++ -*-===//

#ifndef BISHENG_PASSES_LOOP_VECTORIZE_NODE_H
#define BISHENG_PASSES_LOOP_VECTORIZE_NODE_H

#include "bisheng-passes/Analysis/Segment.h"

#include "llvm/Analysis/IVDescriptors.h"

#include <variant>

namespace bisheng {

struct Node;

/// The address Base + Index * Scale, where Index is data.
struct TableAddress {
  const llvm::SCEV *Base = nullptr;
  /// The first and last byte offset from Base, if they are close together.
  std::optional<std::pair<int64_t, int64_t>> Offsets;
  /// Null if several indices vary.
  Node *Index = nullptr;
  int64_t Scale = 0;
};

struct InvariantData {
  llvm::Value *Val = nullptr;
};

struct AffineData {
  AffineForm Form;
};

struct OperationData {
  unsigned Opcode = 0;
  llvm::CmpInst::Predicate Predicate = llvm::CmpInst::BAD_ICMP_PREDICATE;
  llvm::Intrinsic::ID Intrinsic = llvm::Intrinsic::not_intrinsic;
  /// A select that was a branch, which the scalar loop may have predicted.
  bool WasBranch = false;
  /// A product of 32 bits whose factors both fit 16, with their signs.
  bool OfHalves = false;
};

/// Of a load or a store.
struct AccessData {
  AffineForm Form;
  TableAddress Table;
  /// The accesses that a wide or a merged one stands for.
  llvm::SmallVector<Node *, 0> Joined;
  /// A wide access that each lane makes by itself, whatever the stride.
  bool IsRow = false;
  /// Advances only with the Counter that is its last operand.
  bool Packed = false;
  /// A packed store that fills a buffer, which is copied out afterwards.
  bool IsBuffered = false;
  /// A load of lanes that the scalar loop may never read.
  bool ReadsAhead = false;
  /// A load that reads only aligned vectors in which the source reads a byte.
  bool IsAligned = false;
  /// A load that advances by its Form's step only once in this many iterations.
  unsigned Run = 0;
  /// A load that goes through this many elements of its Table, again and again.
  unsigned Period = 0;
  /// How many zeroed copies of its table a count is spread over, beside the
  /// table itself.
  unsigned PrivateCopies = 0;
};

/// Of a Field or an Interleave.
struct ShuffleData {
  unsigned FieldIndex = 0;
  /// The wide access is a row.
  bool IsRow = false;
};

/// A carried value starts as the header phi Origin, as the constant Val, as
/// what memory holds at Form, or as Initial, which is no part of the loop.
struct CarriedData {
  Node *Next = nullptr;
  llvm::Value *Val = nullptr;
  AffineForm Form;
  Node *Initial = nullptr;
  /// If set, the last value belongs at Form, provided this flag ended true.
  Node *Written = nullptr;
};

struct RecurrenceData {
  /// The carried values whose Next this recurrence is.
  llvm::SmallVector<Node *, 2> Members;
};

/// Of a Scan or a Latest.
struct ScanData : RecurrenceData {
  llvm::RecurKind Combine = llvm::RecurKind::None;
};

struct SelectionData : RecurrenceData {
  llvm::CmpInst::Predicate Predicate = llvm::CmpInst::BAD_ICMP_PREDICATE;
  /// It does not matter which iteration won.
  bool KeyAlone = false;
};

struct CounterData : RecurrenceData {
  AffineForm Form;
};

struct Node {
  enum KindTy {
    /// Val, as it is when the segment begins.
    Invariant,
    /// A number or pointer with the form Form.
    Affine,
    /// Opcode applied to Operands.
    Operation,
    /// Reads at Form or, if it has none, at its last operand.
    Load,
    /// Writes its first operand at Form or at its last operand.
    Store,
    /// Element number FieldIndex of what a wide load read in each lane, or of
    /// each of Width equal parts of that.
    Field,
    /// The reverse: Operands, side by side in each lane.
    Interleave,
    /// What Next was in the iteration before.
    Carried,
    /// Combines Operands[0] of this and all earlier iterations by Combine. A
    /// sum is multiplied by Operands[1], if present, before each addition.
    Scan,
    /// Operands[0] as of the latest iteration in which Mask held.
    Latest,
    /// Keeps Operands, each for one of Members, from the iteration in which
    /// Operands[0] was best by Predicate, or from the last one in Mask.
    Selection,
    /// Advances by Form's step in the lanes in Mask.
    Counter,
    /// Hands the chunk to the scalar loop if Operands[0] holds in any lane.
    Exit
  };

  /// Opcodes of our own. The upper half of Operands[0] * Operands[1] +
  /// Operands[2], computed without signs in twice the width.
  static constexpr unsigned HighProduct = llvm::Instruction::UserOp1;
  /// The byte at Operands[0] of the constant vector Operands[1].
  static constexpr unsigned Lookup = llvm::Instruction::UserOp2;

  Node(KindTy Kind, llvm::Type *Ty, llvm::ArrayRef<Node *> Operands = {});

  const KindTy Kind;
  /// The type of one lane; for a store, of what it writes.
  llvm::Type *Ty;
  llvm::SmallVector<Node *, 3> Operands;
  Node *Mask = nullptr;
  /// The instruction that this node stands for, if there is one.
  llvm::Instruction *Origin = nullptr;
  /// Stays the same through a segment.
  bool Uniform = false;
  /// How many adjacent elements an access, or an operation on what a wide load
  /// read, covers in each lane.
  unsigned Width = 1;

  /// Set by Graph::tidy().
  unsigned Position = 0;
  llvm::SmallVector<Node *, 2> Users;

  /// The data of the node's own kind.
  template <typename DataT> DataT &edit() {
    BISHENG_ASSERT(std::holds_alternative<DataT>(Data),
                   "a node has only the data of its kind");
    return *std::get_if<DataT>(&Data);
  }

  /// These give empty data for a node of another kind.
  const OperationData &operation() const { return read<OperationData>(); }
  const AccessData &access() const { return read<AccessData>(); }
  const ShuffleData &shuffle() const { return read<ShuffleData>(); }
  const CarriedData &carried() const { return read<CarriedData>(); }
  const ScanData &scan() const { return read<ScanData>(); }
  const SelectionData &selection() const { return read<SelectionData>(); }
  unsigned opcode() const { return operation().Opcode; }
  llvm::Intrinsic::ID intrinsic() const { return operation().Intrinsic; }
  const TableAddress &table() const { return access().Table; }
  Node *next() const { return carried().Next; }

  /// And these what several kinds have.
  llvm::Value *value() const;
  const AffineForm &form() const;
  llvm::CmpInst::Predicate predicate() const;
  llvm::ArrayRef<Node *> members() const;
  bool isRow() const { return access().IsRow || shuffle().IsRow; }

  bool isAccess() const { return Kind == Load || Kind == Store; }
  /// Whether an access advances in every iteration, as its Form says.
  bool keepsPace() const { return !access().Packed && !access().Run; }
  bool isOperation(unsigned Wanted) const {
    return Kind == Operation && opcode() == Wanted;
  }
  /// Whether this turns rows into a field's lanes, or the reverse.
  bool transposes() const { return shuffle().IsRow; }
  /// An exit after which the source may not run the rest of the chunk.
  bool isSourceExit() const { return Kind == Exit && Origin; }
  /// A scan whose last value is all that is wanted.
  bool isReduction() const;
  /// A reduction in narrower lanes than its total.
  bool isNarrowCount() const {
    return Kind == Scan && Ty != members().front()->Ty;
  }
  /// A scan whose operands may not be swapped, as they may be zeros of either
  /// sign.
  bool keepsOrder() const {
    return scan().Combine == llvm::RecurKind::FMax ||
           scan().Combine == llvm::RecurKind::FMin;
  }
  /// A division or a call, which must not run where the source does not.
  bool mayFault() const;
  llvm::Constant *asConstant() const;
  /// Mask, Operands and Next.
  llvm::SmallVector<Node *, 4> inputs() const;

private:
  template <typename DataT> const DataT &read() const {
    static const DataT Empty;
    const auto *Own = std::get_if<DataT>(&Data);
    return Own ? *Own : Empty;
  }

  std::variant<std::monostate, InvariantData, AffineData, OperationData,
               AccessData, ShuffleData, CarriedData, ScanData, SelectionData,
               CounterData>
      Data;
};

} // namespace bisheng

#endif // BISHENG_PASSES_LOOP_VECTORIZE_NODE_H
