//===- Plan.cpp - Chooses a layout for a flow -----------------------------===//
//
// LLVM's ext-TSP orders the live blocks of each function, and its
// cache-directed sort orders the functions.
//
//===----------------------------------------------------------------------===//

#include "llvm/tools/bisheng/Propeller/Plan.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Transforms/Utils/CodeLayout.h"
#include <map>
#include <numeric>

using namespace llvm;
using namespace bisheng;
using namespace bisheng::propeller;

/// LLVM's algorithms take whole numbers.
static constexpr double Resolution = 1 << 16;
/// Noise alone is not to undo a fall-through that the compiler chose.
static constexpr double FallThroughBonus = 1.1;
/// What a cold part adds to the file besides its name: a symbol, and an unwind
/// entry with its index.
static constexpr uint64_t BytesPerSplit = 72;
/// All splits together may add this share to the file, or this many bytes.
static constexpr double MostGrowth = 0.025, LeastAllowance = 1024;
static constexpr uint64_t FewestColdBytes = 32;
/// A loop is aligned if it turns this many times for each that it is entered,
/// and has this share of all the program's blocks that are run.
static constexpr double LeastTurns = 4, LeastAlignedShare = 1e-3;
static constexpr uint64_t Alignment = 16, LineSize = 64;

namespace {

struct Placed {
  const Flow *Function;
  FunctionLayout Chosen;
  /// The bytes of its live blocks, and of all that stay in its section.
  uint64_t LiveSize = 0, Size = 0;
  double Work = 0;
};

/// Counts the lines and pages that some ranges of addresses touch.
class Footprint {
public:
  void add(uint64_t Address, uint64_t Size) {
    for (uint64_t Line = Address / LineSize;
         Size && Line * LineSize < Address + Size; ++Line) {
      Lines.insert(Line);
      Pages.insert(Line * LineSize / PageSize);
    }
  }
  void storeIn(Costs &Found) const {
    Found.CacheLines = Lines.size();
    Found.Pages = Pages.size();
  }

private:
  DenseSet<uint64_t> Lines, Pages;
};

} // namespace

static uint64_t whole(double Count) {
  constexpr double Most = uint64_t(1) << 44;
  return std::min(Count * Resolution, Most);
}

/// Calls \p Visit with each edge that could be made a fall-through.
static void
forEachBranch(const Flow &F,
              function_ref<void(unsigned, unsigned, double)> Visit) {
  for (auto [From, B] : enumerate(F.Blocks))
    for (auto [Next, Count] : zip_equal(B.Successors, F.EdgeCounts[From]))
      if (!(B.Flags & JumpsIndirectly) &&
          !(F.Blocks[Next.Index].Flags & IsLandingPad))
        Visit(From, Next.Index, Count);
}

/// The place of each block, if those that \p Order leaves out follow it.
static std::vector<size_t> placesOf(const Flow &F, ArrayRef<unsigned> Order) {
  std::vector<size_t> Places(F.Blocks.size());
  std::iota(Places.begin(), Places.end(), Order.size() + 1);
  for (auto [Place, Index] : enumerate(Order))
    Places[Index] = Place;
  return Places;
}

static double takenBranches(const Flow &F, ArrayRef<unsigned> Order) {
  std::vector<size_t> Places = placesOf(F, Order);
  double Taken = 0;
  forEachBranch(F, [&](unsigned From, unsigned To, double Count) {
    Taken += Places[To] == Places[From] + 1 ? 0 : Count;
  });
  return Taken;
}

static std::vector<unsigned> orderBlocks(const Flow &F) {
  std::vector<unsigned> Live;
  std::vector<uint64_t> Sizes, Counts;
  for (auto [Index, B] : enumerate(F.Blocks)) {
    if (!F.IsLive[Index])
      continue;
    Live.push_back(Index);
    Sizes.push_back(std::max<uint64_t>(B.Size, 1));
    Counts.push_back(whole(F.BlockCounts[Index]));
  }
  if (Live.size() <= 2)
    return Live;

  std::vector<size_t> Places = placesOf(F, Live);
  std::vector<codelayout::EdgeCount> Edges;
  forEachBranch(F, [&](unsigned From, unsigned To, double Count) {
    if (F.IsLive[From] && F.IsLive[To] && From != To)
      Edges.push_back(
          {Places[From], Places[To],
           whole(To == From + 1 ? Count * FallThroughBonus : Count)});
  });
  std::vector<unsigned> Order;
  for (uint64_t Place : codelayout::computeExtTspLayout(Sizes, Counts, Edges))
    Order.push_back(Live[Place]);
  return takenBranches(F, Order) < takenBranches(F, Live) ? Order : Live;
}

static std::vector<PlacedBlock>
alignLoops(const Flow &F, ArrayRef<unsigned> Order, double LeastCount) {
  std::vector<size_t> Places = placesOf(F, Order);
  std::vector<double> Turns(F.Blocks.size()), FallsIn(F.Blocks.size());
  forEachBranch(F, [&](unsigned From, unsigned To, double Count) {
    if (Places[To] <= Places[From])
      Turns[To] += Count;
    else if (Places[To] == Places[From] + 1)
      FallsIn[To] += Count;
  });
  std::vector<PlacedBlock> Blocks;
  for (unsigned Index : Order)
    Blocks.push_back({Index, Index && Turns[Index] > LeastCount &&
                                 Turns[Index] >= LeastTurns * FallsIn[Index]});
  return Blocks;
}

static Placed placeBlocks(const Flow &F, double AllRuns, Plan &Made) {
  std::vector<unsigned> Order = orderBlocks(F);
  Made.Before.TakenBranches += takenBranches(F, {});
  Made.After.TakenBranches += takenBranches(F, Order);

  Placed New{&F, {}};
  New.Chosen.Source = Made.Chosen.Sources[F.Function->Source];
  New.Chosen.Name = F.Function->Name;
  New.Chosen.Shape = F.Function->Shape;
  New.Chosen.Blocks = alignLoops(F, Order, AllRuns * LeastAlignedShare);
  for (auto [Index, B] : enumerate(F.Blocks)) {
    New.Size += B.Size;
    New.LiveSize += F.IsLive[Index] ? B.Size : 0;
    New.Work += F.BlockCounts[Index] * B.Instructions;
  }
  return New;
}

/// AArch64 needs a mapping symbol, and one or two more branches each way. x86
/// needs a longer branch, unless it was long already.
static uint64_t costOfSplit(const Flow &F, bool IsAArch64) {
  constexpr uint64_t MappingSymbol = 24, MoreBranches = 6;
  constexpr uint64_t LongerBranch = 4, ShortReach = 128;
  uint64_t Cost =
      BytesPerSplit + F.Function->Name.size() + (IsAArch64 ? MappingSymbol : 0);
  forEachBranch(F, [&](unsigned From, unsigned To, double) {
    if (F.IsLive[From] == F.IsLive[To])
      return;
    if (IsAArch64)
      Cost += MoreBranches;
    else if (AbsoluteDifference(F.Blocks[From].end(), F.Blocks[To].Address) <
             ShortReach)
      Cost += LongerBranch;
  });
  return Cost;
}

/// Splits first the functions that shed the most code for what they cost.
static void chooseSplits(MutableArrayRef<Placed> Functions,
                         const Binary &Labelled) {
  std::vector<std::tuple<double, uint64_t, size_t>> ByYield;
  for (auto [Index, F] : enumerate(Functions)) {
    uint64_t Cost = costOfSplit(*F.Function, Labelled.IsAArch64);
    if (uint64_t Cold = F.Size - F.LiveSize; Cold >= FewestColdBytes)
      ByYield.emplace_back(double(Cold) / Cost, Cost, Index);
  }
  sort(ByYield, std::greater<>());
  double Allowance =
      std::max(Labelled.LoadedBytes * MostGrowth, LeastAllowance);
  for (auto [Yield, Cost, Index] : ByYield) {
    if (Cost > Allowance)
      continue;
    Allowance -= Cost;
    Functions[Index].Chosen.IsSplit = true;
    Functions[Index].Size = Functions[Index].LiveSize;
  }
}

static std::vector<uint64_t> orderFunctions(ArrayRef<Placed> Functions,
                                            ArrayRef<Call> Calls) {
  std::vector<uint64_t> Sizes, Counts, Offsets;
  for (const Placed &F : Functions) {
    Sizes.push_back(std::max<uint64_t>(F.Size, 1));
    Counts.push_back(std::max<uint64_t>(whole(F.Work), 1));
  }
  std::map<std::pair<unsigned, unsigned>, double> Merged;
  for (const Call &Each : Calls)
    Merged[{Each.Caller, Each.Callee}] += Each.Count;
  std::vector<codelayout::EdgeCount> Edges;
  for (auto [Ends, Count] : Merged) {
    Edges.push_back({Ends.first, Ends.second, whole(Count)});
    Offsets.push_back(Functions[Ends.first].LiveSize / 2);
  }
  return codelayout::computeCacheDirectedLayout(Sizes, Counts, Edges, Offsets);
}

Plan propeller::planLayout(const Binary &Labelled, const ProgramFlow &Program) {
  Plan Made;
  Made.Chosen.Sources = shortestEnds(Labelled.Sources);
  double AllRuns = 0;
  for (const Flow &F : Program.Functions)
    AllRuns += sum_of(F.BlockCounts);
  std::vector<Placed> Functions;
  Functions.reserve(Program.Functions.size());
  for (const Flow &F : Program.Functions)
    Functions.push_back(placeBlocks(F, AllRuns, Made));
  chooseSplits(Functions, Labelled);

  Footprint Before, After;
  uint64_t Address = 0;
  StringSet<> Markers;
  for (uint64_t Index : orderFunctions(Functions, Program.Calls)) {
    Placed &F = Functions[Index];
    for (PlacedBlock Live : F.Chosen.Blocks) {
      const Block &B = F.Function->Blocks[Live.Index];
      Before.add(B.Address, B.Size);
    }
    After.add(Address, F.LiveSize);
    Address = alignTo(Address + F.Size, Alignment);
    // A source that is compiled twice gives twins, which share a layout.
    if (Markers.insert(F.Chosen.marker(false)).second)
      Made.Chosen.Functions.push_back(std::move(F.Chosen));
  }
  Before.storeIn(Made.Before);
  After.storeIn(Made.After);
  return Made;
}
