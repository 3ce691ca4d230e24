//===- Leaves.cpp - Moves code that spills out of a recursion -------------===//

#include "bisheng-passes/LoopUtils/Leaves.h"
#include "bisheng-passes/Analysis/MathCalls.h"
#include "bisheng-passes/LoopUtils/Eligibility.h"
#include "bisheng-passes/LoopUtils/Scratch.h"

#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/CodeExtractor.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace bisheng;

static constexpr StringLiteral MarkerAttribute = "bisheng-leaf";

void bisheng::beginLeaf(IRBuilderBase &B) {
  B.CreateIntrinsic(Intrinsic::sideeffect, {})
      ->addFnAttr(Attribute::get(B.getContext(), MarkerAttribute));
}

/// Other intrinsics may mean the frame that they are in, as llvm.returnaddress
/// does.
static bool meansSameInLeaf(const IntrinsicInst &Call) {
  auto IsVector = [](const Value *V) { return V->getType()->isVectorTy(); };
  return Call.hasFnAttr(Attribute::Speculatable) || isOnlyAHint(Call) ||
         Call.isLifetimeStartOrEnd() || isa<MemIntrinsic>(Call) ||
         IsVector(&Call) || any_of(Call.args(), IsVector) ||
         is_contained({Intrinsic::sideeffect, Intrinsic::prefetch,
                       Intrinsic::stacksave, Intrinsic::stackrestore},
                      Call.getIntrinsicID());
}

bool bisheng::fitsInLeaf(const Instruction &I) {
  if (isa<AllocaInst>(I))
    return I.hasMetadata(ScratchTag);
  if (const auto *Call = dyn_cast<IntrinsicInst>(&I))
    return meansSameInLeaf(*Call);
  if (const auto *Call = dyn_cast<CallInst>(&I))
    return Call->doesNotAccessMemory() || onlySetsErrno(*Call);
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

/// Whether \p Region gives back all the stack that it takes, and no other.
static bool keepsStackBalanced(const SmallSetVector<BasicBlock *, 32> &Region) {
  auto IsInside = [&](Value *V) {
    return isa<Instruction>(V) &&
           Region.contains(cast<Instruction>(V)->getParent());
  };
  auto IsRestoredInside = [&](User *U) {
    return IsInside(U) && match(U, m_Intrinsic<Intrinsic::stackrestore>());
  };
  return all_of(Region, [&](BasicBlock *BB) {
    return all_of(*BB, [&](Instruction &I) {
      if (match(&I, m_Intrinsic<Intrinsic::stacksave>()))
        return all_of(I.users(), IsRestoredInside);
      if (match(&I, m_Intrinsic<Intrinsic::stackrestore>()))
        return IsInside(I.getOperand(0));
      return !isa<AllocaInst>(I) || all_of(I.users(), IsInside);
    });
  });
}

/// Keeps the extractor from moving a local variable into the leaf, or its
/// lifetime to the call, as it may have to outlast one call. Returns the uses
/// that do so.
static SmallVector<Instruction *>
pinVariables(Function &F, const SmallSetVector<BasicBlock *, 32> &Region) {
  SmallVector<Instruction *> Pins;
  for (Instruction *Variable : to_vector(make_pointer_range(
           make_filter_range(instructions(F), IsaPred<AllocaInst>)))) {
    if (Region.contains(Variable->getParent()))
      continue;
    SmallVector<Instruction *> Markers;
    for (User *U : Variable->users())
      if (cast<Instruction>(U)->isLifetimeStartOrEnd())
        Markers.push_back(cast<Instruction>(U));
    if (any_of(Markers, [&](Instruction *Marker) {
          return Region.contains(Marker->getParent());
        }))
      for (Instruction *Marker : Markers)
        Marker->eraseFromParent();
    Pins.push_back(
        new FreezeInst(Variable, "", std::next(Variable->getIterator())));
  }
  return Pins;
}

static void outlineFrom(Instruction &Marker) {
  Function &F = *Marker.getFunction();
  BasicBlock *First = Marker.getParent()->splitBasicBlock(&Marker);
  Marker.eraseFromParent();
  DominatorTree DT(F);
  if (!DT.isReachableFromEntry(First))
    return;
  SmallSetVector<BasicBlock *, 32> Region = regionFrom(*First, DT);
  if (Region.empty() || !keepsStackBalanced(Region))
    return;
  CodeExtractor Extractor(Region.getArrayRef(), &DT, /*AggregateArgs=*/false,
                          /*BFI=*/nullptr, /*BPI=*/nullptr, /*AC=*/nullptr,
                          /*AllowVarArgs=*/false, /*AllowAlloca=*/true,
                          /*AllocationBlock=*/nullptr, "nest");
  SmallVector<Instruction *> Pins = pinVariables(F, Region);
  Function *Leaf = Extractor.extractCodeRegion(CodeExtractorAnalysisCache(F));
  for (Instruction *Pin : Pins)
    Pin->eraseFromParent();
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
