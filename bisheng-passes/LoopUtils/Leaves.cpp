//===- Leaves.cpp - Moves code that spills out of a recursion -------------===//

#include "bisheng-passes/LoopUtils/Leaves.h"
#include "bisheng-passes/Analysis/MathCalls.h"

#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/CodeExtractor.h"

using namespace llvm;
using namespace bisheng;

static constexpr StringLiteral MarkerAttribute = "bisheng-leaf";

void bisheng::beginLeaf(IRBuilderBase &B) {
  B.CreateIntrinsic(Intrinsic::sideeffect, {})
      ->addFnAttr(Attribute::get(B.getContext(), MarkerAttribute));
}

static bool fitsInLeaf(const Instruction &I) {
  if (const auto *Call = dyn_cast<CallInst>(&I))
    return isa<IntrinsicInst>(Call) || Call->doesNotAccessMemory() ||
           onlySetsErrno(*Call);
  return !I.isEHPad() && (!I.isTerminator() || isa<BranchInst, SwitchInst>(I));
}

/// The blocks from \p First on that can be entered only through it.
static SmallSetVector<BasicBlock *, 32> regionFrom(BasicBlock &First,
                                                   const DominatorTree &DT) {
  SmallSetVector<BasicBlock *, 32> Region;
  auto Add = [&](BasicBlock *BB) {
    if (DT.dominates(&First, BB) && all_of(*BB, fitsInLeaf))
      Region.insert(BB);
  };
  Add(&First);
  for (size_t K = 0; K < Region.size(); ++K)
    for_each(successors(Region[K]), Add);
  auto HasSideEntry = [&](BasicBlock *BB) {
    return BB != &First && any_of(predecessors(BB), [&](BasicBlock *From) {
             return !Region.contains(From);
           });
  };
  while (Region.remove_if(HasSideEntry))
    ;
  return Region;
}

static void outlineFrom(Instruction &Marker) {
  Function &F = *Marker.getFunction();
  BasicBlock *First = Marker.getParent()->splitBasicBlock(&Marker);
  Marker.eraseFromParent();
  DominatorTree DT(F);
  if (!DT.isReachableFromEntry(First))
    return;
  SmallSetVector<BasicBlock *, 32> Region = regionFrom(*First, DT);
  if (Region.empty())
    return;
  CodeExtractor Extractor(Region.getArrayRef(), &DT, /*AggregateArgs=*/false,
                          /*BFI=*/nullptr, /*BPI=*/nullptr, /*AC=*/nullptr,
                          /*AllowVarArgs=*/false, /*AllowAlloca=*/true,
                          /*AllocationBlock=*/nullptr, "nest");
  Function *Leaf = Extractor.extractCodeRegion(CodeExtractorAnalysisCache(F));
  if (!Leaf)
    return;
  Leaf->removeFnAttr(Attribute::AlwaysInline);
  Leaf->addFnAttr(Attribute::NoInline);
  Leaf->setSection(F.getSection());
  Leaf->setComdat(F.getComdat());
}

PreservedAnalyses OutlineLeavesPass::run(Module &M, ModuleAnalysisManager &) {
  if (!Intrinsic::getDeclarationIfExists(&M, Intrinsic::sideeffect))
    return PreservedAnalyses::all();
  SmallVector<Instruction *> Markers;
  for (Function &F : M)
    for (Instruction &I : instructions(F))
      if (auto *Call = dyn_cast<IntrinsicInst>(&I);
          Call && Call->hasFnAttr(MarkerAttribute))
        Markers.push_back(Call);
  for (Instruction *Marker : Markers)
    outlineFrom(*Marker);
  return Markers.empty() ? PreservedAnalyses::all() : PreservedAnalyses::none();
}
