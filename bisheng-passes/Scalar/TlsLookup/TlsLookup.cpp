//===- TlsLookup.cpp - Cheaper lookups of emulated TLS --------------------===//
//
//   if (a) ++x;        p = 0;
//   if (b) ++x;        if (a) ++*(p = lookUp(x));
//                      if (b) ++*(p = p ? p : lookUp(x));
//
// A call of a function looks each variable up at most once, and no earlier
// than before. Coroutines have been split by now, so a function stays on its
// thread.
//
// No address may outlive the call. As a thread ends, the runtime frees its
// variables between two destructors of pthread keys, and gives no sign of it. A
// later destructor that uses a variable must get a new one.
//
//===----------------------------------------------------------------------===//

#include "bisheng-passes/Scalar/TlsLookup/TlsLookup.h"
#include "bisheng-passes/Support/Remarks.h"

#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/Analysis/CFG.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;
using namespace bisheng;

namespace {

struct Site {
  IntrinsicInst *Call;
  /// Whether an earlier lookup may have the address.
  bool MayBeKnown;
};

using Lookups = MapVector<GlobalValue *, SmallVector<IntrinsicInst *>>;

} // namespace

/// Each comes after those that dominate it.
static Lookups lookupsIn(Function &F) {
  Lookups Found;
  for (BasicBlock *BB : depth_first(&F))
    for (Instruction &I : *BB)
      if (auto *Call = dyn_cast<IntrinsicInst>(&I);
          Call && Call->getIntrinsicID() == Intrinsic::threadlocal_address)
        Found[cast<GlobalValue>(Call->getArgOperand(0))].push_back(Call);
  return Found;
}

/// Drops each of \p Calls that another dominates, and returns the rest.
static SmallVector<Site> merge(ArrayRef<IntrinsicInst *> Calls,
                               const DominatorTree &DT) {
  SmallVector<Site> Sites;
  for (IntrinsicInst *Call : Calls) {
    Site *Earlier = find_if(
        Sites, [&](const Site &Each) { return DT.dominates(Each.Call, Call); });
    if (Earlier == Sites.end()) {
      Sites.push_back({Call, false});
    } else {
      Call->replaceAllUsesWith(Earlier->Call);
      Call->eraseFromParent();
    }
  }
  df_iterator_default_set<BasicBlock *> AfterLookup;
  for (const Site &Each : Sites)
    for (BasicBlock *Next : successors(Each.Call->getParent()))
      for ([[maybe_unused]] BasicBlock *BB : depth_first_ext(Next, AfterLookup))
        ;
  for (Site &Each : Sites)
    Each.MayBeKnown = AfterLookup.contains(Each.Call->getParent());
  return Sites;
}

/// \p Known holds the address, or null until it has been looked up.
static void rewrite(Site Where, AllocaInst &Known) {
  IRBuilder<> B(Where.Call);
  Instruction *Lookup = Where.Call->clone();
  if (Where.MayBeKnown) {
    B.SetInsertPoint(SplitBlockAndInsertIfThen(
        B.CreateIsNull(B.CreateLoad(B.getPtrTy(), &Known)),
        Where.Call->getIterator(), /*Unreachable=*/false));
    // Later passes take a lookup to be free, and would hoist it over the test.
    B.CreateIntrinsic(Intrinsic::sideeffect, {});
  }
  B.CreateStore(B.Insert(Lookup), &Known);
  B.SetInsertPoint(Where.Call);
  Where.Call->replaceAllUsesWith(B.CreateLoad(B.getPtrTy(), &Known));
  Where.Call->eraseFromParent();
}

static void speedUp(Function &F) {
  DominatorTree DT(F);
  SmallVector<SmallVector<Site>> Plans;
  for (auto &[Variable, Calls] : lookupsIn(F)) {
    Remark(Transformation::TlsLookup, *Calls.front(), "Cached")
        << "the address of '" << ore::NV("Variable", Variable)
        << "' is looked up once in each call";
    Plans.push_back(merge(Calls, DT));
  }
  // A later block's allocas would be made at run time.
  BasicBlock &Entry = F.getEntryBlock();
  for (Instruction &I : make_early_inc_range(Entry))
    if (auto *Local = dyn_cast<AllocaInst>(&I);
        Local && Local->isStaticAlloca() &&
        !Local->comesBefore(&*Entry.getFirstNonPHIOrDbgOrAlloca()))
      Local->moveBefore(Entry.getFirstNonPHIOrDbgOrAlloca());

  SmallVector<AllocaInst *> Addresses;
  for (ArrayRef<Site> Sites : Plans) {
    IRBuilder<> B(&Entry, Entry.begin());
    AllocaInst *Known = Addresses.emplace_back(B.CreateAlloca(B.getPtrTy()));
    B.CreateStore(ConstantPointerNull::get(B.getPtrTy()), Known);
    for (Site Each : Sites)
      rewrite(Each, *Known);
  }
  DT.recalculate(F);
  PromoteMemToReg(Addresses, DT);
}

bool bisheng::speedUpTlsLookups(Module &M) {
  if (none_of(M.globals(),
              [](const GlobalVariable &Each) { return Each.isThreadLocal(); }))
    return false;
  bool Changed = false;
  for (Function &F : M) {
    if (F.isDeclarationForLinker() || F.hasOptNone() ||
        !isEnabled(F, Transformation::TlsLookup) || lookupsIn(F).empty())
      continue;
    if (F.hasOptSize()) {
      Remark(Transformation::TlsLookup, F, Reason::BuiltForSize)
          << "thread-local addresses are not cached";
      continue;
    }
    speedUp(F);
    Changed = true;
  }
  return Changed;
}
