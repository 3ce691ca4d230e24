//===- Nest.h - A loop nest as a tree ---------------------------*- C++ -*-===//
//
// Planning works on this tree and leaves the IR as it is. A loop's body is a
// list of nodes with no branches: each effect has a guard that says whether it
// happens. Indices, bounds and addresses are polynomials in the loops' counters
// and in values that do not change. The tree means what the IR means provided
// that its conditions hold, and they are tested once, before the nest.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_PASSES_LOOP_NEST_NEST_H
#define BISHENG_PASSES_LOOP_NEST_NEST_H

#include "bisheng-passes/Analysis/LoopContext.h"
#include "bisheng-passes/Loop/Nest/Polynomial.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"

#include <deque>
#include <set>

namespace bisheng::nests {

struct NestLoop;

struct Node {
  enum KindType {
    /// Val, which can be computed before the nest.
    Invariant,
    /// Form, added to the operand if it is a pointer.
    Index,
    /// What Origin does, to these operands.
    Operation,
    /// A choice by the first operand: the source's select Origin, or one that
    /// stands for branches. Guards are made of these too.
    Select,
    /// Accesses Size bytes at Form past the first operand. A store's second
    /// operand is its value.
    Load,
    Store,
    /// The memset in Origin, with operands as for a store.
    Fill,
    /// A call to a mathematical function, which may set errno.
    ErrnoCall,
    /// The first operand, or after the first iteration the second one as the
    /// iteration before left it.
    Carried,
    /// The operand as its loop's last iteration left it.
    Result,
    Loop
  };

  explicit Node(KindType Kind) : Kind(Kind) {}

  KindType Kind;
  /// For a store, the type of its value.
  llvm::Type *Ty = nullptr;
  llvm::Value *Val = nullptr;
  llvm::Instruction *Origin = nullptr;
  llvm::SmallVector<Node *, 2> Operands;
  /// Null for a node that runs in every iteration of its parent.
  Node *Guard = nullptr;
  NestLoop *Parent = nullptr;
  Polynomial Form;
  Polynomial Size;
  bool InBounds = false;
  /// The source has it under a branch, even if it needs no guard here.
  bool IsConditional = false;
  /// The node's place in the order of the source.
  unsigned Position = 0;

  bool writes() const { return Kind == Store || Kind == Fill; }
  bool isAccess() const { return Kind == Load || writes(); }
  bool hasEffect() const { return writes() || Kind == ErrnoCall; }
  Node *base() const { return Operands.front(); }
  /// Whether two accesses go through one pointer, or through one table of rows.
  bool sharesArrayWith(const Node &Other) const {
    return base() == Other.base() ||
           (base()->Kind == Load && Other.base()->Kind == Load &&
            base()->base() == Other.base()->base());
  }
  NestLoop *asLoop();
  const NestLoop *asLoop() const;
  bool isWithin(const NestLoop &Outer) const;

  /// The nodes whose values this one needs, its guard included.
  llvm::SmallVector<Node *, 4> inputs() const;
};

struct NestLoop : Node {
  NestLoop() : Node(Loop) {}

  llvm::Loop *Source = nullptr;
  Symbol Counter = 0;
  /// The counter goes up by one from the greatest of Lower to the least of
  /// Upper. Only interchange gives either more than one member.
  llvm::SmallVector<Polynomial, 1> Lower = {0};
  llvm::SmallVector<Polynomial, 1> Upper = {0};
  /// If set, the loop goes on while this is true, and Upper is only a bound,
  /// which may be unknown.
  Node *Continues = nullptr;
  bool MayBeEmpty = false;
  /// What is known to be so whenever the loop's guard is true, and only then.
  Polynomial Entered = Polynomial::unknown();

  llvm::SmallVector<Node *> Body;
  llvm::SmallVector<Node *> Carries;
  llvm::SmallVector<Node *> Results;

  const Polynomial &lower() const { return Lower.front(); }
  const Polynomial &upper() const { return Upper.front(); }
  Polynomial count() const { return upper() - lower() + 1; }
  bool boundsUse(Symbol S) const;
  bool mayBeUnrolled() const;
  llvm::SmallVector<NestLoop *> children() const;
  bool isInnermost() const { return children().empty(); }

  /// All that is inside at any depth, in order.
  llvm::SmallVector<Node *> contents() const;
  llvm::SmallVector<Node *> accesses() const;
};

inline NestLoop *Node::asLoop() {
  return Kind == Loop ? static_cast<NestLoop *>(this) : nullptr;
}
inline const NestLoop *Node::asLoop() const {
  return Kind == Loop ? static_cast<const NestLoop *>(this) : nullptr;
}

struct Meaning {
  enum KindType {
    Counter,
    /// The integer Val.
    Signed,
    Unsigned,
    /// The bytes from the pointer From up to the pointer Val.
    Distance,
    /// The one part over Divisor, rounded down.
    Quotient,
    Greatest,
    Least
  };

  KindType Kind;
  /// A likely value, for choosing what to assume and for estimating costs.
  int64_t Typical = 0;
  NestLoop *Loop = nullptr;
  llvm::Value *Val = nullptr;
  llvm::Value *From = nullptr;
  Inequalities Parts = {};
  int64_t Divisor = 1;
};

/// What must be tested before the nest for some reasoning to hold.
struct Requirements {
  Inequalities Conditions;
  /// These must fit in MonomialBits, as must all in the conditions.
  std::set<Monomial> Small;

  void addSmall(const Polynomial &P);
  void add(const Polynomial &Condition);
  void add(const Requirements &Other);
};

/// A step on the way into the nest. They are taken in order, as a load may be
/// safe only after the tests before it.
struct EntryStep {
  enum KindType { ReadEarly, MustEqual } Kind;
  llvm::Value *Val;
  llvm::Value *Expected = nullptr;
};

/// One loop with all that is in it, or a chain of neighbouring loops.
struct Region {
  llvm::SmallVector<llvm::Loop *, 2> Loops;
  /// From the first loop's header to the last one's latch, in an order that
  /// puts each block before its successors.
  llvm::SmallSetVector<llvm::BasicBlock *, 16> Blocks;
};

class Nest {
public:
  Nest(Region Code, llvm::FunctionAnalysisManager &FAM);
  Nest(const Nest &) = delete;

  Region Code;
  /// That of the first loop.
  LoopContext Cx;
  /// Runs once, and holds the region's loops.
  NestLoop Top;

  llvm::SmallVector<EntryStep> Steps;
  /// Values of the nest that equal another one if the steps succeed.
  llvm::DenseMap<llvm::Value *, llvm::Value *> Equals;
  /// The loads of ReadEarly steps, which no store may reach.
  llvm::SmallVector<Node *> EarlyLoads;
  Requirements Required;
  /// Known from the steps, the conditions and the symbols' meanings.
  Inequalities Facts;

  /// The only loop in Top, if the region is not a chain. The tree covers its
  /// iterations from First to Last, out of those from zero to Final.
  NestLoop *Root = nullptr;
  Polynomial First, Last, Final;
  /// The Index or Carried node for each phi of the root's header.
  llvm::SmallVector<Node *> RootPhis;
  /// The instructions that code after the nest uses.
  llvm::MapVector<llvm::Instruction *, Node *> LiveOuts;

  Node *create(Node::KindType Kind, llvm::Type *Ty, NestLoop *Parent,
               llvm::ArrayRef<Node *> Operands = {});
  NestLoop *createLoop(llvm::Loop &Source, NestLoop &Parent);
  Node *invariant(llvm::Value *V);
  void replaceUses(Node *Old, Node *New);
  /// Drops what nothing needs, and gives the rest their positions.
  void tidy();

  Symbol addSymbol(Meaning M);
  const Meaning &meaningOf(Symbol S) const { return Symbols[S / 2]; }
  void setTypical(Symbol S, int64_t Value) { Symbols[S / 2].Typical = Value; }
  bool isCounter(Symbol S) const {
    return meaningOf(S).Kind == Meaning::Counter;
  }
  bool hasCounter(const Polynomial &P) const;
  int64_t typical(const Polynomial &P) const;
  /// \p P, which has no counter, over \p Divisor and rounded down.
  Polynomial quotient(const Polynomial &P, int64_t Divisor);

  /// \p P with a second name for each counter, to speak of two iterations.
  Polynomial primed(const Polynomial &P) const;

  /// What the bounds of \p L and of the loops around it say.
  Inequalities domainOf(const NestLoop *L) const;
  bool proves(const NestLoop *Within, const Polynomial &P) const;

  /// How many inequalities have gone to the solver. Past a limit, nothing more
  /// is proved.
  mutable size_t Effort = 0;
  bool isExhausted() const;

  /// A lower or an upper bound of \p P over every counter but that of
  /// \p Except. It holds if what is added to \p Signs does.
  Polynomial least(Polynomial P, Requirements &Signs,
                   const NestLoop *Except = nullptr) const;
  Polynomial greatest(const Polynomial &P, Requirements &Signs) const {
    return 0 - least(0 - P, Signs);
  }

  /// As LoopContext's, but for memsets too.
  bool mayAlias(const llvm::Instruction &A, const llvm::Instruction &B);
  bool mayFlow(const llvm::Instruction &Store, const llvm::Instruction &Load);

  /// Pairs of accesses of different types whose extents cannot be checked. One
  /// may overwrite what the other has used.
  llvm::DenseSet<
      std::pair<const llvm::Instruction *, const llvm::Instruction *>>
      MayRetype;
  /// The values that the tests before the nest may look at.
  PublicValues Public;

private:
  std::deque<LoopContext> LaterContexts;
  std::deque<Node> Nodes;
  std::deque<NestLoop> Loops;
  std::deque<Meaning> Symbols;
  llvm::DenseMap<llvm::Value *, Node *> Invariants;
};

/// Describes \p Code, whose loops are in simplified and LCSSA form.
llvm::Expected<std::unique_ptr<Nest>>
buildNest(const Region &Code, llvm::FunctionAnalysisManager &FAM);

/// Whether a nest may hold \p Call although it writes to memory.
bool isModelled(const llvm::CallInst &Call);
bool isSquareRoot(const Nest &N, const llvm::Instruction &Call);

/// \p Items, each loop among them followed by its contents and its results.
llvm::SmallVector<Node *> withContents(llvm::ArrayRef<Node *> Items);

} // namespace bisheng::nests

#endif // BISHENG_PASSES_LOOP_NEST_NEST_H
