//===- Costs.cpp - Which fields go together, and how much to pad ----------===//
//
// The unit of cost is a byte that passes through the cache. A *visit* is what
// one loop does to one element, either in sequence or at random. In sequence it
// pays for the whole stride of each field array that it touches. At random it
// pays for each line, and for the stride because a smaller field array is
// missed less.
//
// Every atom starts in a field array of its own. FieldArrays are then joined,
// the best pair first, for as long as that lowers the cost.
//
//===----------------------------------------------------------------------===//

#include "bisheng-passes/Target/Costs.h"
#include "bisheng-passes/IPO/DataLayout/Plan.h"
#include "bisheng-passes/Support/SortBy.h"

#include <numeric>

using namespace llvm;
using namespace bisheng;
using namespace bisheng::ipo;

static cl::opt<bool> IgnoreCosts("bisheng-ignore-layout-costs", cl::Hidden,
                                 cl::desc("Change every layout that may be"));

bool ipo::ignoresLayoutCosts() { return IgnoreCosts; }

static constexpr double HighestCostOfStride = 256;
/// Interleaved fields have to be shuffled apart for vector code.
static constexpr double InterleavingFactor = 1.25;
static constexpr double CostOfExtraStream = 8;
static constexpr double CostOfFindingFieldArray = 4, CostOfTaggedHandle = 16;
/// A layout must save this share of the cost, and this multiple of what it
/// loses elsewhere. One field array adds no code, and a pool changes the most.
static constexpr double LeastGain = 0.15, LeastGainInPlace = 0.08;
static constexpr double LeastGainOfPool = 0.3;
static constexpr double LeastGainOverLoss = 4;
/// A subscript may leave its member each time, and take the long way round.
static constexpr double CostOfStray = 256;
static constexpr size_t MostVisits = 64, MostGroups = 96;

namespace {

struct Visit {
  bool IsSequential;
  /// How often each atom is touched.
  std::vector<double> Weights;

  double heaviest() const { return *max_element(Weights); }
  bool isWide() const {
    return count_if(Weights, [](double W) { return W > 0; }) >
           costs::PrefetchedStreams;
  }
};

struct Group {
  SmallVector<unsigned> Atoms;
  int64_t Size = 0;
  /// By visit.
  std::vector<double> Weights;

  double totalWeight() const {
    return std::accumulate(Weights.begin(), Weights.end(), 0.0);
  }
  void absorb(const Group &Other) {
    append_range(Atoms, Other.Atoms);
    Size += Other.Size;
    for (auto [Own, Theirs] : zip(Weights, Other.Weights))
      Own = std::max(Own, Theirs);
  }
};

} // namespace

static std::vector<Visit> visitsOf(const AliasClass &F, const Layout &L,
                                   PlanningContext Context) {
  MapVector<std::pair<const BasicBlock *, unsigned>, Visit> Visits;
  for (const Touch &T : F.Touches) {
    // An inner array counts once for each time that its address is taken.
    if (T.IsInArray)
      continue;
    Instruction &At = T.instruction();
    Function &Code = *At.getFunction();
    auto &SE = Context.FAM.getResult<ScalarEvolutionAnalysis>(Code);
    const Loop *Around =
        Context.FAM.getResult<LoopAnalysis>(Code).getLoopFor(At.getParent());
    const auto *Block = dyn_cast<MemIntrinsic>(&At);
    bool IsSequential = SE.containsAddRecurrence(SE.getSCEV(*T.Pointer)) ||
                        (Block && blockSize(*Block) > F.ElementSize);
    Visit &V = Visits[{Around ? Around->getHeader() : &Code.getEntryBlock(),
                       IsSequential}];
    V.IsSequential = IsSequential;
    V.Weights.resize(L.Atoms.size());
    double Frequency = Context.Graph.frequencyOf(At);
    for (auto [A, Weight] : zip(L.Atoms, V.Weights))
      if (A.Begin < T.End && T.Begin < A.End)
        Weight = std::max(Weight, Frequency);
  }
  std::vector<Visit> Heaviest;
  append_range(Heaviest, make_second_range(Visits));
  sortBy(Heaviest, [](const Visit &V) { return -V.heaviest(); });
  Heaviest.resize(std::min(Heaviest.size(), MostVisits));
  return Heaviest;
}

static std::vector<Group> groupAtoms(const AliasClass &F, const Layout &L,
                                     ArrayRef<Visit> Visits) {
  std::vector<Group> Groups;
  for (auto [Index, A] : enumerate(L.Atoms)) {
    Groups.push_back({{unsigned(Index)}, A.size(), {}});
    for (const Visit &V : Visits)
      Groups.back().Weights.push_back(V.Weights[Index]);
  }
  auto SortByWeight = [&] {
    sortBy(Groups, [](const Group &G) { return -G.totalWeight(); });
  };
  auto Join = [&](size_t Into, size_t From) {
    Groups[Into].absorb(Groups[From]);
    Groups.erase(Groups.begin() + From);
  };
  SortByWeight();
  while (Groups.size() > MostGroups)
    Join(Groups.size() - 2, Groups.size() - 1);

  SmallVector<bool> IsWide(map_range(Visits, std::mem_fn(&Visit::isWide)));
  auto CostOf = [&](size_t V, int64_t Size, bool IsAlone) {
    if (!Visits[V].IsSequential)
      return costs::RandomLineBytes + double(Size);
    if (IsWide[V])
      return CostOfExtraStream + double(Size);
    return double(Size) * (IsAlone ? 1 : InterleavingFactor);
  };
  auto GainOfJoining = [&](const Group &A, const Group &B) {
    double Gain = 0;
    for (size_t V = 0; V < Visits.size(); ++V)
      Gain += A.Weights[V] * CostOf(V, A.Size, A.Atoms.size() == 1) +
              B.Weights[V] * CostOf(V, B.Size, B.Atoms.size() == 1) -
              std::max(A.Weights[V], B.Weights[V]) *
                  CostOf(V, A.Size + B.Size, false);
    return Gain;
  };
  // Tests want field arrays, so they stop at the first few.
  while (Groups.size() > (ignoresLayoutCosts() ? 3 : 1)) {
    std::tuple<double, size_t, size_t> Best = {-1, 0, 0};
    for (size_t A = 0; A < Groups.size(); ++A)
      for (size_t B = A + 1; B < Groups.size(); ++B)
        Best = std::max(Best, {GainOfJoining(Groups[A], Groups[B]), A, B});
    if (std::get<0>(Best) < 0)
      break;
    Join(std::get<1>(Best), std::get<2>(Best));
  }
  SortByWeight();

  // A variable among a pool's nodes, such as a list's head, has only the first
  // field array.
  auto ReachesVariable = [&](unsigned Index) {
    return any_of(F.Touches, [&, A = L.Atoms[Index]](const Touch &T) {
      return T.ReachesVariable && A.Begin < T.End && T.Begin < A.End;
    });
  };
  if (L.How != Scheme::Pool)
    return Groups;
  for (size_t Index = Groups.size() - 1; Index > 0; --Index)
    if (any_of(Groups[Index].Atoms, ReachesVariable))
      Join(0, Index);
  // Each field array of a node is one more miss where the estimate is wrong.
  while (Groups.size() > 2)
    Join(1, 2);
  return Groups;
}

static void placeAtoms(std::vector<Group> Groups, Layout &L) {
  auto AlignmentOf = [&](unsigned Index) { return L.Atoms[Index].Alignment; };
  for (Group &G : Groups)
    sort(G.Atoms, [&](unsigned A, unsigned B) {
      return std::pair(-AlignmentOf(A), A) < std::pair(-AlignmentOf(B), B);
    });
  // Then each field array is aligned whatever the capacity is.
  if (L.How == Scheme::Tagged)
    sortBy(Groups, [&](const Group &G) { return -AlignmentOf(G.Atoms[0]); });
  while (L.How == Scheme::InPlace && Groups.size() > 1) {
    Groups[0].absorb(Groups[1]);
    Groups.erase(Groups.begin() + 1);
  }
  L.Strides.clear();
  for (const Group &G : Groups) {
    int64_t End = 0, Alignment = 1;
    for (unsigned Index : G.Atoms) {
      Atom &A = L.Atoms[Index];
      A.FieldArray = L.Strides.size();
      A.Offset = alignTo(End, A.Alignment);
      End = A.Offset + A.size();
      Alignment = std::max(Alignment, A.Alignment);
    }
    // A free node holds the address of the next.
    if (L.How == Scheme::Pool && L.Strides.empty())
      End = std::max<int64_t>(End, sizeof(uint64_t));
    L.Strides.push_back(alignTo(End, Alignment));
  }
}

static double costOf(const Visit &V, const Layout &L) {
  double Cost = 0;
  for (auto [FieldArray, Stride] : enumerate(L.Strides)) {
    std::map<int64_t, double> Lines;
    double Heaviest = 0, AllLines = 0;
    for (auto [A, Weight] : zip(L.Atoms, V.Weights)) {
      if (A.FieldArray != FieldArray)
        continue;
      Heaviest = std::max(Heaviest, Weight);
      for (int64_t Line = A.Offset / costs::LineBytes;
           Line * costs::LineBytes < A.Offset + A.size(); ++Line)
        Lines[Line] = std::max(Lines[Line], Weight);
    }
    for (double Weight : make_second_range(Lines))
      AllLines += Weight;
    double Finding = L.How == Scheme::Tagged ? CostOfTaggedHandle
                     : FieldArray            ? CostOfFindingFieldArray
                                             : 0;
    Cost +=
        V.IsSequential
            ? std::min(Heaviest * double(Stride), AllLines * costs::LineBytes)
            : AllLines * costs::RandomLineBytes +
                  Heaviest *
                      (Finding + std::min(double(Stride), HighestCostOfStride));
  }
  return Cost;
}

bool ipo::arrangeFields(const AliasClass &F, Layout &L,
                        PlanningContext Context) {
  std::vector<Visit> Visits = visitsOf(F, L, Context);
  placeAtoms(groupAtoms(F, L, Visits), L);
  // A local variable keeps its size.
  if (L.Strides.front() > F.ElementSize)
    return false;
  Layout Declared = {L.What, Scheme::InPlace, L.Atoms, {F.ElementSize}};
  for (Atom &A : Declared.Atoms) {
    A.FieldArray = 0;
    A.Offset = A.Begin;
  }
  double Total = 0, Gain = 0, Loss = 0;
  for (const Visit &V : Visits) {
    double Before = costOf(V, Declared), After = costOf(V, L);
    Total += Before;
    (After < Before ? Gain : Loss) += std::abs(Before - After);
  }
  for (const Edits::Stray &S : F.ToDo.Strays)
    Loss += CostOfStray *
            Context.Graph.frequencyOf(*cast<Instruction>(S.Pointer->getUser()));
  double Least = L.How == Scheme::InPlace ? LeastGainInPlace
                 : L.How == Scheme::Pool  ? LeastGainOfPool
                                          : LeastGain;
  return ignoresLayoutCosts() ||
         (Gain > Least * Total && Gain > LeastGainOverLoss * Loss);
}

int64_t ipo::paddingFor(const AliasClass &F, PlanningContext Context) {
  constexpr int64_t LeastPadding = 8, LargestShareOfRow = 8;
  constexpr unsigned RowsThatShareOneSet = 4;
  // How often a loop's next access is this many rows on.
  std::map<int64_t, double> Walks;
  DenseMap<const Loop *, SmallPtrSet<const SCEV *, 8>> RowsOfLoop;
  double Overruns = 0;
  for (const Touch &T : F.Touches) {
    Instruction &At = T.instruction();
    Function &Code = *At.getFunction();
    auto &SE = Context.FAM.getResult<ScalarEvolutionAnalysis>(Code);
    const Loop *Around =
        Context.FAM.getResult<LoopAnalysis>(Code).getLoopFor(At.getParent());
    Value *Row =
        T.IsByHandle ? *T.Pointer : originOf(*T.Pointer, Code, Context.FAM);
    if (markOf(*Row))
      Row = cast<Instruction>(Row)->getOperand(0);
    if (!isa<LoadInst, StoreInst>(At) || !Around)
      continue;
    // A loop along many rows at once is a column walk, unrolled.
    if (SE.isLoopInvariant(SE.getSCEV(Row), Around) &&
        (!RowsOfLoop[Around].insert(SE.getSCEV(Row)).second ||
         RowsOfLoop[Around].size() <= RowsThatShareOneSet))
      continue;
    int64_t Rows = 1;
    if (const auto *Walk = dyn_cast<SCEVAddRecExpr>(SE.getSCEV(Row));
        Walk && Walk->getLoop() == Around)
      if (const auto *Step =
              dyn_cast<SCEVConstant>(Walk->getStepRecurrence(SE)))
        Rows = Step->getAPInt().getSExtValue() / F.ElementSize;
    Walks[Rows] += Context.Graph.frequencyOf(At);
  }
  for (const Edits::Overrun &O : F.ToDo.Overruns)
    Overruns +=
        costOfOverrun(O, F.ElementSize, Context.FAM) *
        Context.Graph.frequencyOf(*cast<Instruction>(O.Pointer->getUser()));

  auto Conflicts = [&](int64_t Padding) {
    double Sum = 0;
    for (auto [Rows, Weight] : Walks)
      Sum += Weight * double(std::max(costs::LineBytes,
                                      std::gcd(Rows * (F.ElementSize + Padding),
                                               costs::SetSpanBytes)));
    return Sum;
  };
  int64_t Best = std::min(costs::LineBytes, F.ElementSize / LargestShareOfRow);
  for (int64_t Padding = Best / 2; Padding >= LeastPadding; Padding /= 2)
    if (Conflicts(Padding) < Conflicts(Best))
      Best = Padding;
  bool Pays = Conflicts(0) - Conflicts(Best) > Overruns;
  return Pays || ignoresLayoutCosts() ? Best : 0;
}
