//===- Frequency.cpp - How often each call runs ---------------------------===//

#include "bisheng-passes/Analysis/Frequency.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/BlockFrequencyInfo.h"
#include "llvm/Analysis/ProfileSummaryInfo.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;
using namespace bisheng;

// LLVM expects 32 iterations of any loop, so that a few levels of calls would
// make all code seem hot. These keep an estimate from outrunning its evidence.
static constexpr double HottestFunction = 32;
static constexpr double HottestCall = 256;
static constexpr double RecursionFactor = 8;
/// Of a call whose count is at a profile's threshold for hot code.
static constexpr double HeatOfProfiledHot = 256;

template <> struct llvm::GraphTraits<HeatNode *> {
  using NodeRef = HeatNode *;
  using ChildIteratorType =
      decltype(make_first_range(std::declval<HeatNode &>().Callees).begin());

  static NodeRef getEntryNode(NodeRef Root) { return Root; }
  // NOLINTBEGIN(readability-identifier-naming)
  static auto child_begin(NodeRef N) {
    return make_first_range(N->Callees).begin();
  }
  static auto child_end(NodeRef N) {
    return make_first_range(N->Callees).end();
  }
  // NOLINTEND(readability-identifier-naming)
};

double bisheng::heatOfCall(double CallerHeat, double Frequency) {
  return std::min(CallerHeat * Frequency, HottestCall);
}

std::vector<HeatNode *> bisheng::spreadHeat(MutableArrayRef<HeatNode> Nodes) {
  return spreadHeat(Nodes, {HottestFunction, HottestCall, RecursionFactor});
}

std::vector<HeatNode *> bisheng::spreadHeat(MutableArrayRef<HeatNode> Nodes,
                                            HeatScale Scale) {
  HeatNode Root;
  for (HeatNode &Node : Nodes)
    if (Node.Heat > 0)
      Root.Callees.emplace_back(&Node, 0);
  ReversePostOrderTraversal<HeatNode *> Traversal(&Root);
  std::vector<HeatNode *> Order(std::next(Traversal.begin()), Traversal.end());

  SmallPtrSet<HeatNode *, 32> Seen;
  SmallPtrSet<HeatNode *, 32> Recursive;
  for (HeatNode *Node : Order) {
    Seen.insert(Node);
    for (HeatNode *Callee : make_first_range(Node->Callees))
      if (Seen.contains(Callee))
        Recursive.insert(Callee);
  }
  Seen.clear();
  for (HeatNode *Node : Order) {
    Seen.insert(Node);
    if (Recursive.contains(Node))
      Node->Heat *= Scale.RecursionFactor;
    Node->Heat = std::min(Node->Heat, Scale.HottestFunction);
    for (auto [Callee, Frequency] : Node->Callees)
      if (!Seen.contains(Callee))
        Callee->Heat += std::min(Node->Heat * Frequency, Scale.HottestCall);
  }
  return Order;
}

double bisheng::frequencyOf(const BasicBlock &Block,
                            FunctionAnalysisManager &FAM) {
  if (Block.isEntryBlock())
    return 1;
  auto &Frequencies = FAM.getResult<BlockFrequencyAnalysis>(
      const_cast<Function &>(*Block.getParent()));
  return double(Frequencies.getBlockFreq(&Block).getFrequency()) /
         double(
             std::max<uint64_t>(Frequencies.getEntryFreq().getFrequency(), 1));
}

/// The program's entry point runs once, as its static constructors do.
static double heatFromOutside(const Function &F) {
  if (F.getName() == "main" || F.getSection().starts_with(".text.startup") ||
      F.hasFnAttribute(Attribute::Cold))
    return 1;
  // Each module that calls an inline or imported function has a copy of it.
  bool HasOtherCallers = !F.isDiscardableIfUnused();
  return HasOtherCallers || F.hasAddressTaken() ? HeatOfUnknown : 0;
}

Heat::Heat(Module &M, FunctionAnalysisManager &FAM, ProfileSummaryInfo &Profile)
    : FAM(FAM), Profile(Profile) {
  std::vector<HeatNode> Nodes(M.size());
  DenseMap<const Function *, HeatNode *> NodeOf;
  for (auto [F, Node] : zip_equal(M, Nodes))
    if (!F.isDeclaration() && !isMeasured(F))
      NodeOf[&F] = &Node;

  for (auto [F, Node] : zip_equal(M, Nodes)) {
    if (!NodeOf.contains(&F))
      continue;
    Node.Heat = heatFromOutside(F);
    for (Instruction &I : instructions(F))
      if (auto *Call = dyn_cast<CallBase>(&I))
        if (HeatNode *Callee = NodeOf.lookup(Call->getCalledFunction()))
          Node.Callees.emplace_back(Callee, frequencyOf(*I.getParent(), FAM));
  }
  spreadHeat(Nodes);
  for (auto [F, Node] : NodeOf)
    Estimates[F] = Node->Heat;
}

bool Heat::isMeasured(const Function &F) const {
  return Profile.hasProfileSummary() && F.hasProfileData();
}

double Heat::of(const Function &F) const {
  if (isMeasured(F))
    return HeatOfProfiledHot * double(F.getEntryCount()->getCount()) /
           double(std::max<uint64_t>(Profile.getOrCompHotCountThreshold(), 1));
  auto Found = Estimates.find(&F);
  return Found == Estimates.end() ? HeatOfUnknown : Found->second;
}

double Heat::of(const BasicBlock &Block) const {
  const Function &F = *Block.getParent();
  double Frequency = frequencyOf(Block, FAM);
  return isMeasured(F) ? of(F) * Frequency : heatOfCall(of(F), Frequency);
}
