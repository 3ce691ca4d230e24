//===- Scope.h - The values that planned code starts from -------*- C++ -*-===//

#ifndef BISHENG_PASSES_LOOP_NEST_SCOPE_H
#define BISHENG_PASSES_LOOP_NEST_SCOPE_H

#include "bisheng-passes/Loop/Nest/Plan.h"
#include "bisheng-passes/LoopUtils/Cloning.h"

namespace bisheng::nests {

using State = llvm::SmallVector<llvm::Value *>;

/// Computes symbols and invariants, once each, before the planned loops.
class Scope {
public:
  Scope(NestPlan &P, VectorBuilder &B, const Junction &Fallback)
      : P(P), N(*P.Tree), B(B), Fallback(Fallback), Once(B.getContext()) {}

  NestPlan &P;
  Nest &N;
  VectorBuilder &B;

  /// Emits the tests that the plan rests on, and the root's first iterations if
  /// the tree leaves them out, which update the header's \p Phis. Where a test
  /// fails, goes to the fallback with those.
  void emitEntry(State &Phis);

  llvm::Value *invariant(llvm::Value *V);
  llvm::Value *evaluate(const Polynomial &Form);
  llvm::Value *greatestOf(llvm::ArrayRef<Polynomial> Forms);
  llvm::Value *leastOf(llvm::ArrayRef<Polynomial> Forms);
  llvm::Value *plus(llvm::Value *V, int64_t Constant);
  void bind(Symbol Counter, llvm::Value *V) { Symbols[Counter] = V; }

  /// Tells later passes what the checks have shown about \p Access.
  void annotate(llvm::Instruction &Emitted, const Node &Access) const;

  struct LoopForm {
    llvm::Value *From;
    /// The last count at which an iteration may begin. Null leaves it to the
    /// body to say whether there is another.
    llvm::Value *To;
    int64_t Step = 1;
    bool MayBeEmpty = false;
    /// Whether LLVM is to keep from vectorizing and unrolling it.
    bool IsFinished = true;
    const llvm::Loop *Source = nullptr;
  };
  using LoopBody =
      llvm::function_ref<llvm::Value *(llvm::Value *Count, State &)>;

  /// Emits a loop that updates \p Values, and returns the count after it.
  llvm::Value *emitLoop(const LoopForm &Form, State &Values, LoopBody Body);
  llvm::Value *emitLoop(const LoopForm &Form,
                        llvm::function_ref<void(llvm::Value *)> Body);

  /// Emits \p Then under \p Test, which leaves \p Values as they are if false.
  void emitIf(llvm::Value *Test, State &Values,
              llvm::function_ref<void()> Then);

private:
  VectorBuilder &early() { return Once.GetInsertBlock() ? Once : B; }
  llvm::Value *valueOf(Symbol S);
  llvm::Value *valueOf(const Monomial &Product);
  llvm::Value *sum(const Polynomial &Form, VectorBuilder &At);
  llvm::Value *extreme(llvm::Intrinsic::ID Which,
                       llvm::ArrayRef<Polynomial> Forms, VectorBuilder &At);
  llvm::Value *anyNegative(llvm::ArrayRef<Polynomial> Forms);
  llvm::Value *anyTooLarge();
  /// Where \p E begins to count from, or its row at \p Entry in the table.
  llvm::Value *addressOf(const Extent &E, llvm::Value *Entry = nullptr);
  /// Reduces a 64-bit sum to the width of the target's addresses.
  llvm::Value *wrapped(llvm::Value *Address);
  llvm::Value *overlap(const Extent &A, llvm::Value *Start, const Extent &Other,
                       llvm::Value *OtherStart);
  void checkAscending(const Extent &Rows, bool Disjoint,
                      llvm::ArrayRef<llvm::Value *> Phis);
  void checkTables(const Extent &A, const Extent &Other,
                   llvm::ArrayRef<llvm::Value *> Phis);
  void leaveIf(llvm::Value *Test, llvm::ArrayRef<llvm::Value *> Phis);
  void leaveUnless(llvm::Value *Found, llvm::Value *Expected,
                   llvm::ArrayRef<llvm::Value *> Phis);
  llvm::Value *readEarly(const EntryStep &Step);
  void emitLeadIn(State &Phis);
  void checkRows(const Extent &Fixed, const Extent &Rows,
                 llvm::ArrayRef<llvm::Value *> Phis);
  void declareScopes();

  const Junction &Fallback;
  VectorBuilder Once;
  llvm::DenseMap<llvm::Value *, llvm::Value *> Invariants;
  llvm::DenseMap<Symbol, llvm::Value *> Symbols;
  std::map<Monomial, llvm::Value *> Products;
  llvm::SmallVector<llvm::MDNode *> Scopes, Others;
};

} // namespace bisheng::nests

#endif // BISHENG_PASSES_LOOP_NEST_SCOPE_H
