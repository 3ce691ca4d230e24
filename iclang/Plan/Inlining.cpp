//===- Inlining.cpp - Inlines in the order that a whole compile would -----===//
//
// LLVM inlines always_inline functions in the order of the module, and puts the
// locals of each before those that the caller has so far. So a frame's layout
// depends on which of its inlined functions the file mentions first, anywhere.
//
// A compile that skips code mentions them in another order. It finds the whole
// compile's by simulating Clang's code generator on the recorded mentions:
//
//  - What must be emitted is generated as the parser reaches it.
//  - Anything else joins a queue once it has been both mentioned and defined.
//    Most instantiations are defined last, in the order of their requests.
//  - At the end the queue is generated depth first, each time vtables first.
//
// Only the layout of frames is at stake: any order gives correct code.
//
//===----------------------------------------------------------------------===//

#include "iclang/Plan/Plan.h"
#include "llvm/ADT/SetVector.h"

using namespace llvm;
using namespace bisheng::iclang;

namespace {

class EmissionSimulator {
public:
  explicit EmissionSimulator(function_ref<const Symbol *(Hash)> Find)
      : Find(Find) {}

  void mention(Mention M);
  void generate(Mention M);
  void generateQueue();

  std::vector<Mention> Queue;
  std::vector<Hash> Inlined;

private:
  void generateVTables();

  function_ref<const Symbol *(Hash)> Find;
  DenseSet<std::pair<Hash, unsigned>> Mentioned;
  std::vector<Hash> VTables;
};

} // namespace

void EmissionSimulator::mention(Mention M) {
  const Symbol *S = Find(M.Key);
  if (!S || !Mentioned.insert({M.Key, M.IsIndirect}).second)
    return;
  // A replacement moves to the place of what it replaces.
  if (S->Is.Inlined && (M.IsIndirect || !Mentioned.contains({M.Key, true}))) {
    if (M.IsIndirect)
      erase(Inlined, M.Key);
    Inlined.push_back(M.Key);
  }
  S->Is.WithVTable ? VTables.push_back(M.Key) : Queue.push_back(M);
}

void EmissionSimulator::generate(Mention M) {
  mention({M.Key});
  if (const Symbol *S = M.IsIndirect ? nullptr : Find(M.Key))
    for (Mention Next : S->Mentions)
      mention(Next);
}

void EmissionSimulator::generateVTables() {
  while (!VTables.empty())
    for (Hash Key : std::exchange(VTables, {}))
      generate({Key});
}

void EmissionSimulator::generateQueue() {
  std::vector<Mention> Stack;
  while (true) {
    generateVTables();
    append_range(Stack, reverse(Queue));
    Queue.clear();
    if (Stack.empty())
      return;
    generate(Stack.back());
    Stack.pop_back();
  }
}

/// Adds the requests of the leading headers and of the skipped code.
void Plan::completeRequests(Facts &Found) const {
  bool HasParsedHeaders = !Found.KnowsPrecompiled;
  EmissionOrder &Order = Found.Order;
  for (EmissionOrder::Request R : Was.Order.Requests)
    if (R.At == Outside ? !HasParsedHeaders : (R.At = moved(R.At)) != Outside)
      Order.Requests.push_back(R);
  sort(Order.Requests, [](const auto &A, const auto &B) {
    return std::tie(A.At, A.Rank, A.Key) < std::tie(B.At, B.Rank, B.Key);
  });
  DenseSet<Hash> Seen;
  erase_if(Order.Requests,
           [&](const auto &R) { return !Seen.insert(R.Key).second; });
}

void Plan::completeOrder(Facts &Found) const {
  EmissionOrder &Order = Found.Order;
  completeRequests(Found);
  if (Order.Inlined.empty() && Was.Order.Inlined.empty())
    return;
  DenseMap<Hash, const Symbol *> Generated;
  for (const Symbol &S : Found.Symbols)
    if (S.Is.Defined && !(ReusesStartup && S.Is.DynamicInit))
      Generated[S.Is.Key] = &S;
  auto Find = [&](Hash Key) {
    const Symbol *Now = Generated.lookup(Key);
    std::optional<uint32_t> Index = Now ? std::nullopt : find(Key);
    return Index && !Symbols[*Index].IsStale ? &Was.Symbols[*Index] : Now;
  };

  DenseMap<Hash, uint64_t> Instantiated;
  for (auto [Index, R] : enumerate(Order.Requests))
    Instantiated[R.Key] = uint64_t(UINT32_MAX) + Index;
  EmissionSimulator Generator(Find);
  // When each entry of the first queue has been both mentioned and defined.
  std::vector<std::pair<uint64_t, size_t>> Dates;
  auto Date = [&](Position Now) {
    for (Mention M : drop_begin(Generator.Queue, Dates.size())) {
      Position Body = Find(M.Key)->Is.Body;
      Body = Generated.contains(M.Key) ? Body : moved(Body);
      Dates.emplace_back(Instantiated.lookup_or(M.Key, std::max(Now, Body)),
                         Dates.size());
    }
  };
  for (auto [At, What, IsGenerated] : Order.Steps) {
    IsGenerated ? Generator.generate(What) : Generator.mention(What);
    Date(At);
  }
  // Some must be emitted, but not at once, as an inline variable.
  for (const Symbol &S : Found.Symbols)
    if (S.Is.Required) {
      Generator.mention({S.Is.Key});
      Date(S.Origins.empty() ? Outside : S.Origins.front());
    }
  sort(Dates);
  std::vector<Mention> Unsorted = std::exchange(Generator.Queue, {});
  for (size_t Index : make_second_range(Dates))
    Generator.Queue.push_back(Unsorted[Index]);
  Generator.generateQueue();
  for (Hash Key : Order.Inlined)
    Generator.mention({Key});
  Order.Inlined = std::move(Generator.Inlined);
}

/// Old code is stale if the functions in it would now come in another order.
void Plan::acceptInlining(const EmissionOrder &Found) {
  DenseMap<Hash, uint32_t> Now;
  for (auto [Rank, Key] : enumerate(Found.Inlined))
    Now[Key] = Rank;
  DenseMap<uint32_t, uint32_t> Latest;
  for (Hash Key : Was.Order.Inlined) {
    std::optional<uint32_t> Index = find(Key);
    auto Rank = Now.find(Key);
    if (!Index || Rank == Now.end())
      continue;
    SmallSetVector<uint32_t, 8> Holders;
    Holders.insert_range(Symbols[*Index].Users);
    for (size_t Next = 0; Next < Holders.size(); ++Next) {
      uint32_t Holder = Holders[Next];
      if (std::exchange(Latest[Holder], Rank->second) > Rank->second &&
          !Symbols[Holder].IsStale)
        markStale(Holder);
      if (Was.Symbols[Holder].Is.Inlined)
        Holders.insert_range(Symbols[Holder].Users);
    }
  }
}
