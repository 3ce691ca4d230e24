//===- Plan.h - How one kind of segment is to be vectorized -----*- C++ -*-===//
//
// The steps of planning, in the order in which Planner.cpp takes them. None of
// them changes the IR.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_PASSES_LOOP_VECTORIZE_PLAN_H
#define BISHENG_PASSES_LOOP_VECTORIZE_PLAN_H

#include "bisheng-passes/Analysis/AffineAnalysis.h"
#include "bisheng-passes/Loop/Vectorize/Graph.h"
#include "bisheng-passes/Support/Switches.h"
#include "bisheng-passes/Target/Costs.h"

#include "llvm/ADT/BitVector.h"

#include <set>

namespace bisheng {

/// \p To, in one iteration, must follow \p From, in an iteration that is at
/// least Distance earlier.
struct Dependence {
  enum KindTy {
    Certain,
    /// The addresses are data, so that the accesses may seldom meet.
    Possible,
    /// A store may reuse what a load of another type has read.
    Retyping
  };

  Node *From;
  Node *To;
  int64_t Distance;
  KindTy Kind = Certain;
};

/// Sampling a histogram's keys reads within this many iterations or more.
inline constexpr unsigned FewestSampledIterations = 288;

/// Rewrites that are usually, but not always, worth making.
struct Tactics {
  bool Recurrences = true;
  bool WideAccesses = true;
  bool PrivateTables = false;
};

/// Processor cycles for one iteration.
struct Timing {
  /// On a large out-of-order core, and on a small one.
  double Large = 0;
  double Small = 0;
  /// On the large core, when conditional code is never needed.
  double Idle = 0;
  /// The longest recurrence, which no core can beat.
  double Latency = 0;
  /// Not a time, but the operations issued.
  double Operations = 0;
  /// On the large core, when the lanes of every chunk disagree.
  double Mixed = 0;

  /// One number, by which to choose between plans.
  double blended() const { return 2 * Large + Small; }
};

/// Each takes what those before it made, and makes one group of a plan's
/// fields.
enum class Phase {
  /// Translates the loop, and rewrites the graph.
  Graph,
  /// Finds the dependences, and adds those on exits.
  Order,
  Lanes,
  Schedule,
  /// Makes the run-time checks that the schedule needs.
  Checks
};

struct Plan {
  Plan(LoopContext &Cx, const Invariants &Fixed, SegmentSymbols &Symbols,
       Assumptions Assumed)
      : Cx(Cx), Fixed(Fixed), Symbols(Symbols), Assumed(std::move(Assumed)),
        Forms(Cx, Fixed, Symbols, this->Assumed), G(Cx.F.getContext()) {}

  /// Checks the graph, and that \p Next is the phase after this one.
  void enter(Phase Next) {
    BISHENG_ASSERT(llvm::to_underlying(Next) == llvm::to_underlying(Now) + 1,
                   "the steps of planning keep their order");
    G.verify();
    Now = Next;
  }

  /// Whether \p T is switched on. If so, the caller must be about to use it.
  bool use(Transformation T) {
    bool Enabled = isEnabled(Cx.F, T);
    if (Enabled)
      Used.insert(T);
    return Enabled;
  }

  bool hasExits() const {
    return llvm::any_of(G.Effects,
                        [](const Node *N) { return N->Kind == Node::Exit; });
  }

  /// Whether some value has to be gathered from the lanes when a segment ends.
  bool reduces() const {
    return llvm::any_of(G.nodes(), [](const Node *N) {
      return N->isReduction() || N->Kind == Node::Selection;
    });
  }

  /// Whether a fixed-trip loop may have to run as it was after all.
  bool mayDecline() const {
    return !Checks.empty() || Forms.predicates().size() > 1 || GuessedBits;
  }

  bool transposes() const {
    return llvm::any_of(G.nodes(),
                        [](const Node *N) { return N->transposes(); });
  }

  bool isGuessed(const Node &N) const {
    return GuessedBits && N.Kind == Node::Load && N.Ty->isIntegerTy(32);
  }

  bool isScalar(const Node *N) const {
    BISHENG_ASSERT(Now >= Phase::Lanes,
                   "no node is scalar before lanes are chosen");
    return Scalar[N->Position];
  }

  Phase Now = Phase::Graph;

  LoopContext &Cx;
  const Invariants &Fixed;
  SegmentSymbols &Symbols;
  Assumptions Assumed;
  /// Holds the predicates that end a segment.
  AffineAnalysis Forms;
  Graph G;
  /// For a fixed-trip loop, its iterations, which the chunks divide. Otherwise
  /// zero.
  unsigned FixedTrips = 0;
  /// Neighbours at any stride may be joined, as a row.
  bool TakesRows = false;
  /// The SLP vectorizer can do each of those rows by itself.
  bool SuitsSlp = false;
  /// If set, a fixed-trip loop takes all the 32-bit integers that it loads to
  /// fit this many bits, with their signs.
  unsigned GuessedBits = 0;
  /// The node for each header phi.
  llvm::SmallVector<Node *> Phis;
  /// The blocks that run in every iteration of a segment.
  llvm::SmallPtrSet<llvm::BasicBlock *, 8> Unconditional;
  std::set<Transformation> Used;
  /// The tactics that changed the graph.
  Tactics Applied = {false, false};

  /// Dependences other than of a node on its inputs.
  llvm::SmallVector<Dependence> Dependences;
  /// Pairs of accesses that are taken to be independent until checked.
  llvm::SmallVector<std::pair<Node *, Node *>> Unchecked;
  /// What must hold, given the segment's length, for that to be so.
  llvm::SmallVector<RuntimePredicate> Checks;
  /// A load reads into the next iteration's elements, or a store is left for
  /// that iteration to overwrite.
  bool NeedsSpareIteration = false;
  /// Some load may read beyond where the scalar loop stops.
  bool ReadsAhead = false;
  /// A search with no state, whose first chunk may begin before the segment and
  /// whose last may go past its end.
  bool MayOverrun = false;
  /// For such a search, the iterations from an aligned address to the segment.
  const llvm::SCEV *Misalignment = nullptr;
  bool HasPrivateTables = false;
  /// But for us, LLVM's vectorizer might well take the loop.
  bool LLVMMayVectorize = false;
  /// LLVM's vectorizer has left it scalar.
  bool LLVMDeclined = false;
  /// Segments end where two walks of one array meet.
  bool Crosses = false;
  /// The vector loop may run the last iteration. Then each value that is used
  /// after the loop is the next value of a header phi, or has a form here.
  bool MayFinishLoop = false;
  llvm::SmallDenseMap<llvm::Value *, AffineForm, 2> FormsUsedAfter;

  /// The iterations in a chunk.
  unsigned Lanes = 0;
  /// By position, the nodes that run one lane at a time.
  llvm::BitVector Scalar;
  /// The order of a chunk. A step is one vector node, or scalar nodes that run
  /// together, lane by lane.
  std::vector<llvm::SmallVector<Node *, 1>> Steps;

  Timing Before;
  Timing After;
  /// The fewest iterations for which the segment repays its set-up.
  uint64_t MinIterations = 0;
};

/// Turns the loop's branches into masks.
void buildGraph(Plan &P);

/// Whether \p Access may be one that findLookups() or findRepeats() takes.
bool mayBeShuffle(Plan &P, const Node &Access);

/// Replaces loads from small tables of constant bytes.
void findLookups(Plan &P);

/// Joins the lanes of loads that read each element several times.
void findRepeats(Plan &P);

bool dividesByInvariant(const Node &N);

/// Multiplies in place of those divisions.
void replaceDivisions(Plan &P);

/// Keeps values in registers rather than in memory, merges stores and drops
/// masks from loads.
llvm::Error simplifyMemory(Plan &P);

/// Replaces cycles of an associative operation.
void findScans(Plan &P);

/// Gives each count the lanes of the narrowest data that hold the loop's.
void narrowCounts(Plan &P);

/// Ends segments before a narrow count can overflow.
void limitNarrowCounts(Plan &P);

/// Replaces a counter that only picks the next element of an array.
void packAccesses(Plan &P);

/// Replaces searches for a best or a last element.
void findSelections(Plan &P);

/// Computes in the narrowest integers that give the same result. For a
/// fixed-trip loop, that may rest on a guess that its values are small, and set
/// GuessedBits.
void narrowLanes(Plan &P);

/// Joins accesses to the fields of one element.
void groupAccesses(Plan &P);

/// Fills Dependences and Unchecked from the loop's accesses.
void findDependences(Plan &P);

/// Spreads the counts of a histogram over several copies of it.
void privatizeHistograms(Plan &P);

/// Adds an exit for each table index that would reach another array.
llvm::Error guardTables(Plan &P);

/// Puts exits before all that must not run once an exit is taken.
llvm::Error orderExits(Plan &P);

/// Sets Lanes, Scalar and After, or refuses if they are no gain over Before.
llvm::Error chooseLanes(Plan &P);

/// Has segments begin where the loads that must be aligned are.
void alignLoads(Plan &P);
/// Sets Steps.
void scheduleChunk(Plan &P);

/// Fills Checks, and ends segments where two accesses would meet.
llvm::Error buildOverlapChecks(Plan &P);

/// Prints \p P if -bisheng-trace-plans asks for that.
void tracePlan(const Plan &P);

} // namespace bisheng

#endif // BISHENG_PASSES_LOOP_VECTORIZE_PLAN_H
