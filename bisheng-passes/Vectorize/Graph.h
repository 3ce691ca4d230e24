//===- Graph.h - A loop body without control flow ---------------*- C++ -*-===//
//
// The vectorizer plans on a graph of its own, so that it can rewrite a body,
// price the result and still walk away. Branches have become masks and selects.
//
//   chunk   the iterations that one trip of the vector loop runs
//   lane    one iteration of a chunk
//   mask    the lanes in which a node runs; null stands for all of them
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_PASSES_VECTORIZE_GRAPH_H
#define BISHENG_PASSES_VECTORIZE_GRAPH_H

#include "bisheng-passes/Loops/Segment.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Analysis/IVDescriptors.h"

#include <deque>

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
    /// Element number FieldIndex of what a wide load read in each lane.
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

  KindTy Kind;
  /// The type of one lane; for a store, of what it writes.
  llvm::Type *Ty;
  llvm::SmallVector<Node *, 3> Operands;
  Node *Mask = nullptr;
  /// The instruction that this node stands for, if there is one.
  llvm::Instruction *Origin = nullptr;
  llvm::Value *Val = nullptr;
  AffineForm Form;

  unsigned Opcode = 0;
  llvm::CmpInst::Predicate Predicate = llvm::CmpInst::BAD_ICMP_PREDICATE;
  llvm::Intrinsic::ID Intrinsic = llvm::Intrinsic::not_intrinsic;
  /// A select that was a branch, which the scalar loop may have predicted.
  bool WasBranch = false;
  /// Stays the same through a segment.
  bool Uniform = false;

  /// How many adjacent elements an access, or an operation on what a wide load
  /// read, covers in each lane.
  unsigned Width = 1;
  unsigned FieldIndex = 0;
  /// A wide access that each lane makes by itself, whatever the stride, or the
  /// Field or Interleave of one.
  bool IsRow = false;
  /// A product of 32 bits whose factors both fit 16, with their signs.
  bool OfHalves = false;
  /// The accesses that a wide or a merged one stands for.
  llvm::SmallVector<Node *, 0> Joined;
  TableAddress Table;
  /// An access that advances only with the Counter that is its last operand.
  bool Packed = false;
  /// A load that advances by its Form's step only once in this many iterations.
  unsigned Run = 0;
  /// A load that goes through this many elements of its Table, again and again.
  unsigned Period = 0;
  /// How many zeroed copies of its table a count is spread over, beside the
  /// table itself.
  unsigned PrivateCopies = 0;
  /// A load of lanes that the scalar loop may never read.
  bool ReadsAhead = false;
  /// A load that reads only aligned vectors in which the source reads a byte.
  bool IsAligned = false;
  /// A packed store that fills a buffer, which is copied out afterwards.
  bool IsBuffered = false;

  /// A carried value starts as the header phi Origin, as the constant Val, as
  /// what memory holds at Form, or as Initial, which is no part of the loop.
  Node *Next = nullptr;
  Node *Initial = nullptr;
  /// If set, the last value belongs at Form, provided this flag ended true.
  Node *Written = nullptr;
  /// The carried values whose Next this recurrence is.
  llvm::SmallVector<Node *, 2> Members;
  /// A selection for which it does not matter which iteration won.
  bool KeyAlone = false;
  llvm::RecurKind Combine = llvm::RecurKind::None;

  /// Set by Graph::tidy().
  unsigned Position = 0;
  llvm::SmallVector<Node *, 2> Users;

  bool isAccess() const { return Kind == Load || Kind == Store; }
  /// Whether an access advances in every iteration, as its Form says.
  bool keepsPace() const { return !Packed && !Run; }
  bool isOperation(unsigned Wanted) const {
    return Kind == Operation && Opcode == Wanted;
  }
  /// Whether this turns rows into a field's lanes, or the reverse.
  bool transposes() const {
    return (Kind == Field || Kind == Interleave) && IsRow;
  }
  /// An exit after which the source may not run the rest of the chunk.
  bool isSourceExit() const { return Kind == Exit && Origin; }
  /// A scan whose last value is all that is wanted.
  bool isReduction() const;
  /// A scan whose operands may not be swapped, as they may be zeros of either
  /// sign.
  bool keepsOrder() const {
    return Combine == llvm::RecurKind::FMax || Combine == llvm::RecurKind::FMin;
  }
  /// A division or a call, which must not run where the source does not.
  bool mayFault() const;
  llvm::Constant *asConstant() const;
  /// Mask, Operands and Next.
  llvm::SmallVector<Node *, 4> inputs() const;
};

/// Two accesses that a rewrite took not to meet within Reach iterations.
struct Hazard {
  Node *A;
  Node *B;
  int64_t Reach;
};

class Graph {
public:
  explicit Graph(llvm::LLVMContext &Context) : Context(Context) {}
  Graph(const Graph &) = delete;
  Graph &operator=(const Graph &) = delete;

  /// Loads, stores and exits, in the order of the source.
  llvm::SmallVector<Node *, 16> Effects;
  /// The carried values that outlive a segment.
  llvm::SmallVector<Node *, 4> Results;
  llvm::SmallVector<Hazard> Hazards;

  /// The nodes in use as of tidy(), each after its operands and its mask.
  llvm::ArrayRef<Node *> nodes() const { return Live; }

  /// Drops what is not used, and sets Position and Users.
  void tidy();
  /// Makes every node but \p New itself use \p New in place of \p Old.
  void replace(Node *Old, Node *New);

  Node *create(Node::KindTy Kind, llvm::Type *Ty,
               llvm::ArrayRef<Node *> Operands = {});
  Node *copy(const Node &N) { return &Storage.emplace_back(N); }

  /// These return an equal node where there is one.
  Node *invariant(llvm::Value *V);
  Node *affine(AffineForm Form);
  Node *operation(unsigned Opcode, llvm::Type *Ty,
                  llvm::ArrayRef<Node *> Operands);
  Node *binary(unsigned Opcode, Node *A, Node *B);
  /// Its type is \p Ty, or else that of its first operand.
  Node *intrinsic(llvm::Intrinsic::ID ID, llvm::ArrayRef<Node *> Operands,
                  llvm::Type *Ty = nullptr);
  Node *compare(llvm::CmpInst::Predicate Predicate, Node *A, Node *B);
  Node *select(Node *Mask, Node *IfTrue, Node *IfFalse);
  /// A select that stands for a branch.
  Node *merge(Node *Mask, Node *IfTrue, Node *IfFalse);
  /// An operation with the opcode and flags of \p I.
  Node *like(llvm::Instruction &I, llvm::ArrayRef<Node *> Operands);
  /// The operation \p N, without its flags, on other \p Operands.
  Node *retyped(const Node &N, llvm::Type *Ty, llvm::ArrayRef<Node *> Operands);

  /// Masks. \p B may be poison in lanes that \p A decides.
  Node *both(Node *A, Node *B);
  Node *either(Node *A, Node *B);
  Node *negate(Node *A);
  /// \p Mask as a value, which unlike a mask is never null.
  Node *truthOf(Node *Mask);

private:
  Node *intern(Node Wanted);

  llvm::LLVMContext &Context;
  std::deque<Node> Storage;
  std::vector<Node *> Live;
};

/// The term that leaves a scan by \p Combine as it is.
llvm::Value *identityOf(llvm::RecurKind Combine, llvm::Type *Ty);

/// Whether mask \p B holds wherever \p A does, by propositional logic alone.
bool implies(const Node *A, const Node *B);

/// Whether two nodes apply one operation, whatever their operands and flags.
bool isSameOperation(const Node &A, const Node &B);

/// The operands of a logical and (or, if \p Disjunction, a logical or).
std::optional<std::pair<Node *, Node *>> matchLogical(const Node *N,
                                                      bool Disjunction);
/// The operand of a logical not.
Node *matchNegation(const Node *N);

} // namespace bisheng

#endif // BISHENG_PASSES_VECTORIZE_GRAPH_H
