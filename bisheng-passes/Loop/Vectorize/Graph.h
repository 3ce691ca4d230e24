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

#ifndef BISHENG_PASSES_LOOP_VECTORIZE_GRAPH_H
#define BISHENG_PASSES_LOOP_VECTORIZE_GRAPH_H

#include "bisheng-passes/Loop/Vectorize/Node.h"

#include "llvm/ADT/SmallVectorExtras.h"

#include <deque>

namespace bisheng {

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
  /// Asserts that each node in use is well formed.
  void verify() const;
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

#endif // BISHENG_PASSES_LOOP_VECTORIZE_GRAPH_H
