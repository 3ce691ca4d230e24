//===- Flow.cpp - How often each block and edge runs ----------------------===//
//
// Branch stacks give edges directly. Plain samples only say where time went,
// and noisily: a short block may have none though it runs often, and one slow
// load may draw thousands.
//
// So we start from the compiler's probabilities and fit them to the samples by
// iterative proportional fitting. A block's neighbours predict its count. That
// prediction is the mean of a gamma prior, which the block's samples update,
// and its edges in and out are then scaled to the result. Few samples thus
// leave the compiler's guess standing, and many overrule it.
//
// LLVM's own inference (profi) takes every count at face value, and has no use
// for the probabilities.
//
//===----------------------------------------------------------------------===//

#include "llvm/tools/bisheng/Propeller/Flow.h"
#include <cmath>
#include <map>

using namespace llvm;
using namespace bisheng;
using namespace bisheng::propeller;

/// How many samples the compiler's probabilities are worth, at each block.
static constexpr double WorthOfGuess = 0.3, WorthOfProfile = 4;
/// How far a block's samples stray from what its instructions and its count
/// predict, as a variance relative to the square.
static constexpr double TimeVariance = 0.2;
/// A block of about this many instructions may retire unseen with a neighbour.
static constexpr double ShadowedInstructions = 3;
/// A block without samples does not run if this many were expected of it.
static constexpr double RefutingSamples = 100;
/// What a call adds to a block's instructions.
static constexpr double CostOfCall = 2;
/// The samples at one address count as their number to this power, since a
/// crowd of them is more often a slow instruction than a frequent one.
static constexpr double Crowding = 0.75;
/// The share of a probability that is spread evenly over all successors, for
/// the compiler's guess and for one as sure as __builtin_expect.
static constexpr double DoubtOfGuess = 0.14, DoubtOfHint = 0.02;
/// A block without samples is live if it runs this often, or for this share of
/// the function's calls.
static constexpr double LeastCount = 0.01, LeastShare = 0.4;
static constexpr unsigned Sweeps = 20;

namespace {

/// A function's blocks, and one more that closes the circle from its exits to
/// its entry.
class Network {
public:
  explicit Network(const Flow &F);
  void fit(ArrayRef<double> Samples, double Worth);
  void addTo(Flow &F) const;

private:
  struct Node {
    SmallVector<unsigned, 2> In, Out;
    /// In instructions; zero for what has no code.
    double Cost = 0;
    /// The variance that its shortness adds to having no samples.
    double Shadow = 0;
    double Count = 1;
    /// The product of the factors by which it has scaled its edges.
    double Scaling = 1;
    bool IsRefuted = false;
  };

  void connect(unsigned From, unsigned To, double Probability);
  void update(Node &N, double Samples, double Worth);

  std::vector<Node> Nodes;
  std::vector<double> Edges;
};

/// What the profiles say of one function.
struct Evidence {
  Flow Found;
  /// Its blocks, by address.
  std::vector<unsigned> ByAddress;
  std::vector<double> Samples;

  void prepare();
  /// The part of ByAddress from the block at or after \p Address.
  ArrayRef<unsigned> from(uint64_t Address) const;
  std::optional<unsigned> blockAt(uint64_t Address) const;
  void addEdge(unsigned From, uint64_t Target, double Count);
};

} // namespace

void Network::connect(unsigned From, unsigned To, double Probability) {
  // A node cannot scale one edge as both its way in and its way out.
  unsigned Via = From == To ? Nodes.size() : To;
  if (From == To) {
    Nodes.emplace_back();
    connect(Via, To, 1);
  }
  Nodes[From].Out.push_back(Edges.size());
  Nodes[Via].In.push_back(Edges.size());
  Edges.push_back(Probability);
}

static double doubtOf(const Flow &F, BlockFacts::Successor Next) {
  if (F.Function->HasProfile || (F.Blocks[Next.Index].Flags & IsLandingPad))
    return 1.0 / Certain;
  return Next.Probability < Certain / 100 ? DoubtOfHint : DoubtOfGuess;
}

Network::Network(const Flow &F) : Nodes(F.Blocks.size() + 1) {
  unsigned Outside = F.Blocks.size();
  connect(Outside, 0, 1);
  for (auto [Index, B] : enumerate(F.Blocks)) {
    if (Node &N = Nodes[Index]; B.Size && B.Instructions) {
      N.Cost = B.Instructions + CostOfCall * B.Callees.size();
      N.Shadow = std::exp((1 - N.Cost) / ShadowedInstructions) / N.Cost;
    }
    bool Exits = (B.Flags & Returns) || B.Successors.empty();
    double Ways = B.Successors.size() + Exits;
    for (BlockFacts::Successor Next : B.Successors) {
      double Doubt = doubtOf(F, Next);
      connect(Index, Next.Index,
              (Doubt / Ways + (1 - Doubt) * Next.Probability / Certain) *
                  B.Successors.size() / Ways);
    }
    if (Exits)
      connect(Index, Outside, 1 / Ways);
  }
}

void Network::update(Node &N, double Samples, double Worth) {
  constexpr double Tiny = 1e-30, Huge = 1e30;
  auto Sum = [&](ArrayRef<unsigned> Which) {
    double Total = Tiny;
    for (unsigned Edge : Which)
      Total += Edges[Edge];
    return Total;
  };
  double In = Sum(N.In), Out = Sum(N.Out);
  double Predicted = std::clamp(In * Out / N.Scaling, Tiny, Huge);
  N.Count = Predicted;
  if (N.Cost) {
    double Expected = N.Cost * Predicted;
    double Trust = 1 / (1 + TimeVariance * Samples + N.Shadow * Expected);
    N.IsRefuted = !Samples && Trust * Expected > RefutingSamples;
    N.Count *= (Trust * Samples + Worth) / (Trust * Expected + Worth);
  }
  for (unsigned Edge : N.In)
    Edges[Edge] *= N.Count / In;
  for (unsigned Edge : N.Out)
    Edges[Edge] *= N.Count / Out;
  N.Scaling = N.Count * N.Count / Predicted;
}

void Network::fit(ArrayRef<double> Samples, double Worth) {
  auto Update = [&](size_t Index) {
    update(Nodes[Index], Index < Samples.size() ? Samples[Index] : 0, Worth);
  };
  for (unsigned Sweep = 0; Sweep < Sweeps; ++Sweep) {
    for_each(seq(Nodes.size()), Update);
    for_each(reverse(seq(Nodes.size())), Update);
  }
}

void Network::addTo(Flow &F) const {
  for (auto [Index, Counts] : enumerate(F.EdgeCounts)) {
    const Node &N = Nodes[Index];
    F.BlockCounts[Index] += N.Count;
    for (auto [Count, Edge] : zip(Counts, N.Out))
      Count += Edges[Edge];
    if (!N.IsRefuted &&
        (N.Count >= LeastCount || N.Count >= LeastShare * Nodes[0].Count))
      F.IsLive[Index] = true;
  }
}

void Evidence::prepare() {
  const std::vector<Block> &Blocks = Found.Blocks;
  for (auto [Index, B] : enumerate(Blocks)) {
    Found.EdgeCounts.emplace_back(B.Successors.size());
    ByAddress.push_back(Index);
  }
  sort(ByAddress, [&](unsigned A, unsigned B) {
    return std::tuple(Blocks[A].end(), Blocks[A].Address, A) <
           std::tuple(Blocks[B].end(), Blocks[B].Address, B);
  });
  Found.BlockCounts.resize(Blocks.size());
  Found.IsLive.resize(Blocks.size());
}

ArrayRef<unsigned> Evidence::from(uint64_t Address) const {
  return ArrayRef(ByAddress).drop_front(
      partition_point(
          ByAddress,
          [&](unsigned B) { return Found.Blocks[B].end() <= Address; }) -
      ByAddress.begin());
}

std::optional<unsigned> Evidence::blockAt(uint64_t Address) const {
  ArrayRef<unsigned> Rest = from(Address);
  if (Rest.empty() || Found.Blocks[Rest.front()].Address > Address)
    return std::nullopt;
  return Rest.front();
}

/// Counts the edge from a block to its successor at \p Target, if it has one.
void Evidence::addEdge(unsigned From, uint64_t Target, double Count) {
  for (auto [Next, Total] :
       zip_equal(Found.Blocks[From].Successors, Found.EdgeCounts[From])) {
    const Block &To = Found.Blocks[Next.Index];
    if (To.Address == Target && !(To.Flags & IsLandingPad)) {
      Total += Count;
      return;
    }
  }
}

/// Counts are added up in one order, so that they round the same in every run.
template <typename MapT> static auto sorted(const MapT &Map) {
  std::vector<std::pair<typename MapT::key_type, uint64_t>> Entries(Map.begin(),
                                                                    Map.end());
  sort(Entries);
  return Entries;
}

namespace {

class FlowFinder {
public:
  explicit FlowFinder(const Binary &Labelled) : Labelled(Labelled) {}
  Expected<ProgramFlow> find(const Counts &Sum);

private:
  Error select(const Counts &Sum);
  Evidence *evidenceAt(uint64_t Address);
  void addStacks(const Counts &Sum);
  void addHits(const Counts &Sum);
  void addDirectCalls();

  const Binary &Labelled;
  std::vector<Evidence> Sampled;
  /// From an index of the binary's functions to one of Sampled.
  std::map<unsigned, unsigned> Indices;
  ProgramFlow Result;
};

} // namespace

Error FlowFinder::select(const Counts &Sum) {
  auto Select = [&](uint64_t Address) {
    std::optional<unsigned> Function = Labelled.functionAt(Address);
    if (Function)
      Indices[*Function];
    return Function.has_value();
  };
  for (const auto *Hits : {&Sum.Hits, &Sum.StackHits})
    for (auto [Address, Count] : *Hits)
      Result.Samples += Select(Address) ? Count : 0;
  for (const auto &Run : Sum.Runs)
    Select(Run.first.first);

  for (auto &[Function, Index] : Indices) {
    Index = Sampled.size();
    Flow &Found = Sampled.emplace_back().Found;
    Found.Function = &Labelled.Functions[Function];
    if (Error E = Labelled.blocksOf(*Found.Function).moveInto(Found.Blocks))
      return E;
    Sampled.back().prepare();
  }
  return Error::success();
}

Evidence *FlowFinder::evidenceAt(uint64_t Address) {
  std::optional<unsigned> Function = Labelled.functionAt(Address);
  auto Found = Function ? Indices.find(*Function) : Indices.end();
  return Found == Indices.end() ? nullptr : &Sampled[Found->second];
}

void FlowFinder::addStacks(const Counts &Sum) {
  // A stack weighs as much as a plain sample, so that profiles of both kinds
  // mix.
  constexpr double BytesPerInstruction = 4;
  double Bytes = 0;
  auto Runs = sorted(Sum.Runs);
  erase_if(Runs, [&](const auto &Run) {
    Evidence *Function = evidenceAt(Run.first.first);
    return !Function || Function != evidenceAt(Run.first.second);
  });
  for (auto [Run, Count] : Runs)
    Bytes += (Run.second - Run.first + BytesPerInstruction) * Count;
  double Unit = Bytes ? Sum.WithStacks * BytesPerInstruction / Bytes : 0;

  for (auto [Run, Count] : Runs) {
    Evidence &Function = *evidenceAt(Run.first);
    Flow &Found = Function.Found;
    std::optional<unsigned> Previous;
    for (unsigned Index : Function.from(Run.first)) {
      uint64_t Address = Found.Blocks[Index].Address;
      if (Address > Run.second)
        break;
      if (Previous)
        Function.addEdge(*Previous, Address, Count * Unit);
      // A run that starts within a block follows a call from it.
      if (Address >= Run.first)
        Found.BlockCounts[Index] += Count * Unit;
      Found.IsLive[Index] = true;
      Previous = Index;
    }
  }
  for (auto [Jump, Count] : sorted(Sum.Jumps)) {
    Evidence *From = evidenceAt(Jump.first), *To = evidenceAt(Jump.second);
    std::optional<unsigned> Source =
        From ? From->blockAt(Jump.first) : std::nullopt;
    if (!Source || !To)
      continue;
    if (From == To)
      From->addEdge(*Source, Jump.second, Count * Unit);
    else if (Jump.second == To->Found.Blocks.front().Address &&
             is_contained(From->Found.Blocks[*Source].Callees, 0))
      Result.Calls.push_back({unsigned(From - Sampled.data()),
                              unsigned(To - Sampled.data()), Count * Unit});
  }
}

void FlowFinder::addHits(const Counts &Sum) {
  for (auto [Address, Count] : sorted(Sum.Hits)) {
    Evidence *Function = evidenceAt(Address);
    if (!Function)
      continue;
    Function->Samples.resize(Function->Found.Blocks.size());
    if (std::optional<unsigned> Index = Function->blockAt(Address)) {
      Function->Samples[*Index] += std::pow(Count, Crowding);
      Function->Found.IsLive[*Index] = true;
    }
  }
  for (Evidence &Function : Sampled) {
    if (Function.Samples.empty())
      continue;
    Network Fitted(Function.Found);
    Fitted.fit(Function.Samples, Function.Found.Function->HasProfile
                                     ? WorthOfProfile
                                     : WorthOfGuess);
    Fitted.addTo(Function.Found);
  }
}

void FlowFinder::addDirectCalls() {
  // A static function hides others of its name.
  constexpr unsigned AnySource = ~0U;
  std::map<std::pair<uint32_t, unsigned>, unsigned> ByName;
  for (auto [Index, F] : enumerate(Result.Functions))
    for (unsigned Source : {F.Function->Source, AnySource})
      ByName.insert(
          {{hashOfCallee(F.Function->Name), Source}, unsigned(Index)});
  for (auto [Caller, F] : enumerate(Result.Functions)) {
    for (auto [B, Count] : zip_equal(F.Blocks, F.BlockCounts)) {
      for (uint32_t Name : B.Callees) {
        auto Callee = ByName.find({Name, F.Function->Source});
        if (Callee == ByName.end())
          Callee = ByName.find({Name, AnySource});
        if (Callee != ByName.end() && Count > 0)
          Result.Calls.push_back({unsigned(Caller), Callee->second, Count});
      }
    }
  }
}

Expected<ProgramFlow> FlowFinder::find(const Counts &Sum) {
  if (Error E = select(Sum))
    return E;
  addStacks(Sum);
  addHits(Sum);
  for (Evidence &Function : Sampled) {
    Function.Found.IsLive.front() = true;
    Result.Functions.push_back(std::move(Function.Found));
  }
  addDirectCalls();
  return std::move(Result);
}

Expected<ProgramFlow> propeller::findFlow(const Binary &Labelled,
                                          const Counts &Sum) {
  return FlowFinder(Labelled).find(Sum);
}
