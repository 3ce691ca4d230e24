//===- Matching.cpp - Pairs the equal elements of two sequences -----------===//
//
// A patience diff. An element that occurs once in the old sequence is a
// landmark, the longest rising run of those is kept, and the rest pair up
// between them.
//
//===----------------------------------------------------------------------===//

#include "iclang/Matching.h"
#include "bisheng-passes/Support/Assert.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/Sequence.h"

using namespace llvm;
using namespace bisheng;

std::vector<std::optional<uint32_t>> iclang::matchInOrder(ArrayRef<Hash> Old,
                                                          ArrayRef<Hash> New) {
  DenseMap<Hash, SmallVector<uint32_t, 1>> Places(Old.size());
  for (auto [Index, Key] : enumerate(Old))
    Places[Key].push_back(Index);
  SmallVector<uint32_t> Tails;
  std::vector<std::optional<uint32_t>> Previous(New.size()), Before(New.size());
  auto PlaceOf = [&](uint32_t Index) { return Places[New[Index]][0]; };
  for (auto [Index, Key] : enumerate(New)) {
    if (Places[Key].size() != 1)
      continue;
    auto *Slot = partition_point(Tails, [&, Place = PlaceOf(Index)](auto Tail) {
      return PlaceOf(Tail) < Place;
    });
    if (Slot != Tails.begin())
      Previous[Index] = Slot[-1];
    (Slot == Tails.end() ? Tails.emplace_back() : *Slot) = Index;
  }

  std::optional<uint32_t> Landmark;
  if (!Tails.empty())
    Landmark = Tails.back();
  uint32_t Limit = Old.size();
  for (uint32_t Index : reverse(seq<uint32_t>(New.size()))) {
    ArrayRef<uint32_t> Equal = Places[New[Index]];
    const uint32_t *After = lower_bound(Equal, Limit);
    if (Index == Landmark)
      Landmark = Previous[Index];
    if (After == Equal.begin() || (Landmark && After[-1] <= PlaceOf(*Landmark)))
      continue;
    BISHENG_ASSERT(After[-1] < Limit && Old[After[-1]] == New[Index],
                   "pairs must be equal, and in order");
    Before[Index] = Limit = After[-1];
  }
  return Before;
}
