//===- Emitter.h - Code for the items of a nest, in one shape ---*- C++ -*-===//

#ifndef BISHENG_PASSES_LOOP_NEST_EMITTER_H
#define BISHENG_PASSES_LOOP_NEST_EMITTER_H

#include "bisheng-passes/Loop/Nest/Scope.h"

#include "llvm/ADT/SmallVectorExtras.h"

namespace bisheng::nests {

/// A loop's state is its carried values and then its results, each in as many
/// copies as it has.
class Emitter {
public:
  /// Values that this has not emitted come from \p Outer: from its lane \p
  /// Lane, if that is given.
  Emitter(Scope &Sc, const Shape &S, Emitter *Outer = nullptr,
          llvm::Value *Lane = nullptr)
      : Sc(Sc), B(Sc.B), S(S), Outer(Outer), Lane(Lane) {}

  void emit(llvm::ArrayRef<Node *> Items);

  /// A vector if \p N varies by lane, and else a scalar.
  llvm::Value *valueOf(const Node *N, unsigned Copy = 0);
  void define(const Node *N, llvm::Value *V, unsigned Copy = 0) {
    Values[{N, Copy}] = V;
  }

  State initialState(const NestLoop &L);
  /// Makes the results in \p Final those of \p L.
  void finish(const NestLoop &L, const State &Final);

  /// One iteration of \p L, which updates \p Now.
  void emitIteration(const NestLoop &L, llvm::Value *Count, State &Now);
  /// Iterations \p From to \p To of a counted loop.
  void emitRange(const NestLoop &L, llvm::Value *From, llvm::Value *To,
                 bool MayBeEmpty, State &Now);
  /// The iterations of \p L that the shape covers, from \p Count on. \p Now is
  /// the state of the scalar loop.
  void emitChunk(const NestLoop &L, llvm::Value *Count, State &Now);

private:
  using Slot = std::pair<const Node *, unsigned>;

  llvm::SmallVector<Slot> slotsOf(llvm::ArrayRef<Node *> Nodes) const;
  llvm::Type *typeOf(const Node *N) const;
  llvm::Value *vectorOf(const Node *N, unsigned Copy);
  llvm::Value *valueAs(const Node *Like, const Node *N, unsigned Copy);
  llvm::Value *evaluate(const Polynomial &Form, unsigned Copy);
  llvm::Value *within(llvm::Value *Test);
  llvm::Value *anyOf(llvm::Value *Lanes);

  void emitStretch(llvm::ArrayRef<Node *> Items, unsigned FirstCopy,
                   unsigned EndCopy);
  void emitGuarded(llvm::ArrayRef<Node *> Items, unsigned Copy);
  void emitItem(const Node &Item, unsigned Copy);

  // In EmitLoops.cpp.
  void emitLoop(const NestLoop &L);
  void emitFrom(const NestLoop &L, llvm::Value *From, State &Now);
  void emitDivergent(const NestLoop &L, State &Now);
  llvm::Value *emitWhileEnoughLanes(const NestLoop &L, llvm::Value *&Active,
                                    State &Now);
  llvm::Value *hasEnoughLanes(const NestLoop &L, llvm::Value *Active);
  void finishLanes(const NestLoop &L, llvm::Value *From, llvm::Value *Active,
                   State &Now);
  void emitScreened(const NestLoop &L);
  void emitHead(const NestLoop &L, llvm::Value *CommonStart, State &Now);
  void emitSerialPart(State &Now);
  void forEachLane(
      State &Now,
      llvm::function_ref<void(Emitter &, llvm::Value *Lane, State &)> Body);
  llvm::Value *commonBound(const Polynomial &Bound, bool IsLower);

  // In EmitOperations.cpp.
  llvm::Value *emitIndex(const Node &Index, unsigned Copy);
  llvm::Value *emitOperation(const Node &Op, unsigned Copy);
  llvm::Value *emitVectorCall(const Node &Call, unsigned Copy);
  llvm::Value *emitSquareRoot(const Node &Call, unsigned Copy);

  // In EmitAccesses.cpp.
  llvm::Value *addressOf(const Node &Access, unsigned Copy, unsigned InLane,
                         int64_t Bytes = 0);
  llvm::Value *load(const Node &Access, llvm::Type *Ty, llvm::Value *Address);
  void store(const Node &Access, llvm::Value *V, llvm::Value *Address);
  llvm::Value *emitAccess(const Node &Access, unsigned Copy);
  llvm::Value *emitMasked(const Node &Access, unsigned Copy);
  llvm::Value *emitTransposed(const Node &Access, unsigned Copy);

  Scope &Sc;
  VectorBuilder &B;
  const Shape &S;
  Emitter *Outer;
  llvm::Value *Lane;

  llvm::DenseMap<Slot, llvm::Value *> Values;
  /// Whether this does the last lanes of a loop, which may be long.
  bool FinishesLanes = false;
  /// The lanes that are not idle, or null for all.
  llvm::Value *Mask = nullptr;
  /// Which iteration of an unrolled loop this is.
  std::optional<unsigned> Phase;
  /// The vectors of the block that each transposed access is in.
  llvm::DenseMap<const Node *, llvm::SmallVector<llvm::Value *, 4>> Blocks;
  /// Where lockstep left the shape's tail, and in what state.
  llvm::Value *TailStart = nullptr;
  State TailState;
};

} // namespace bisheng::nests

#endif // BISHENG_PASSES_LOOP_NEST_EMITTER_H
