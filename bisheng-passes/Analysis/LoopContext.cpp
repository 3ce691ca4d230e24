//===- LoopContext.cpp - A loop and the analyses that describe it ---------===//

#include "bisheng-passes/Analysis/LoopContext.h"
#include "bisheng-passes/Analysis/TripBounds.h"
#include "bisheng-passes/Support/Switches.h"

#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/BlockFrequencyInfo.h"
#include "llvm/Analysis/Loads.h"
#include "llvm/Analysis/LoopAnalysisManager.h"
#include "llvm/Analysis/LoopIterator.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/CommandLine.h"

using namespace llvm;
using namespace bisheng;

static cl::opt<bool> AssumeHosted(
    "bisheng-assume-hosted",
    cl::desc("On a bare-metal target, let loops keep buffers on the stack and "
             "read ahead within a 4 KB page"));

static LoopStandardAnalysisResults analysesOf(Function &F,
                                              FunctionAnalysisManager &FAM) {
  return {FAM.getResult<AAManager>(F),
          FAM.getResult<AssumptionAnalysis>(F),
          FAM.getResult<DominatorTreeAnalysis>(F),
          FAM.getResult<LoopAnalysis>(F),
          FAM.getResult<ScalarEvolutionAnalysis>(F),
          FAM.getResult<TargetLibraryAnalysis>(F),
          FAM.getResult<TargetIRAnalysis>(F),
          nullptr};
}

LoopContext::LoopContext(Loop &L, FunctionAnalysisManager &FAM)
    : LoopContext(L, analysesOf(*L.getHeader()->getParent(), FAM)) {
  if (F.hasProfileData())
    Profile = &FAM.getResult<BlockFrequencyAnalysis>(F);
}

LoopContext::LoopContext(Loop &L, const LoopStandardAnalysisResults &Analyses)
    : L(L), F(*L.getHeader()->getParent()), DL(F.getDataLayout()),
      LI(Analyses.LI), DT(Analyses.DT), SE(Analyses.SE), AC(Analyses.AC),
      Aliases(Analyses.AA), TTI(Analyses.TTI), TLI(Analyses.TLI),
      Target(F, &TTI), IndexTy(DL.getIndexType(F.getContext(), 0)),
      Public(L, L.getBlocks(), SE), AA(Analyses.AA) {
  AA.enableCrossIterationMode();
  LoopBlocksRPO Order(&L);
  Order.perform(&LI);
  Blocks.assign(Order.begin(), Order.end());
  for (BasicBlock *BB : Blocks)
    DeclaresAliasScopes |= any_of(
        *BB, [](const Instruction &I) { return isa<NoAliasScopeDeclInst>(I); });
}

/// A loop with room for this many iterations at most is taken to run half.
static std::optional<uint64_t> tripsOfShortLoop(const Loop &L,
                                                ScalarEvolution &SE) {
  constexpr uint64_t Short = 16;
  uint64_t Bound = likelyTripBound(L, SE);
  if (Bound > Short || SE.getSmallConstantTripCount(&L) || ignoresCosts())
    return std::nullopt;
  return std::max<uint64_t>((Bound - 1) / 2,
                            SE.getSmallConstantTripMultiple(&L));
}

// LLVM's estimate goes by the latch alone, which a search seldom leaves by.
std::optional<uint64_t> LoopContext::usualTripsOf(const Loop &Any) const {
  auto Frequency = [&](const BasicBlock *BB) {
    return Profile && BB ? Profile->getBlockFreq(BB).getFrequency() : 0;
  };
  uint64_t Entries = Frequency(Any.getLoopPreheader());
  // A loop that we made has no weights, only LLVM's guess.
  if (!Entries || none_of(Any.blocks(), [&](const BasicBlock *BB) {
        return Any.isLoopExiting(BB) &&
               BB->getTerminator()->hasMetadata(LLVMContext::MD_prof);
      }))
    return tripsOfShortLoop(Any, SE);
  return divideNearest(Frequency(Any.getHeader()), Entries);
}

bool LoopContext::mayOverlap(const Instruction &A, const Instruction &B,
                             bool ByType) {
  auto EverTouched = [&](const Instruction &I) {
    AAMDNodes Tags = I.getAAMetadata();
    if (!ByType)
      Tags.TBAA = Tags.TBAAStruct = nullptr;
    // A scope declared in the loop holds for one iteration only.
    if (DeclaresAliasScopes)
      Tags.Scope = Tags.NoAlias = nullptr;
    return MemoryLocation::getBeforeOrAfter(getLoadStorePointerOperand(&I),
                                            Tags);
  };
  auto ReadsConstant = [&](const Instruction &I) {
    return isa<LoadInst>(I) && isNoModRef(AA.getModRefInfoMask(EverTouched(I)));
  };
  return !ReadsConstant(A) && !ReadsConstant(B) &&
         !AA.isNoAlias(EverTouched(A), EverTouched(B));
}

bool LoopContext::mayAlias(const Instruction &A, const Instruction &B) {
  return mayOverlap(A, B, /*ByType=*/false);
}

bool LoopContext::mayFlow(const Instruction &Store, const Instruction &Load) {
  return mayOverlap(Store, Load, /*ByType=*/true);
}

bool LoopContext::mayShareObject(const Value *A, const Value *B) {
  return !AA.isNoAlias(MemoryLocation::getBeforeOrAfter(A),
                       MemoryLocation::getBeforeOrAfter(B));
}

bool LoopContext::isAlwaysReadable(LoadInst &Load) const {
  return !isMemoryChecked(F) &&
         isDereferenceableAndAlignedInLoop(&Load, &L, SE, DT, &AC);
}

bool bisheng::isTransformed(const Loop &L) {
  return getBooleanLoopAttribute(&L, RewrittenTag) ||
         getBooleanLoopAttribute(&L, VectorizedTag);
}

size_t bisheng::sizeOf(const Loop &L) {
  size_t Instructions = 0;
  for (const BasicBlock *BB : L.blocks())
    Instructions += BB->size();
  return Instructions;
}

bool bisheng::isMemoryChecked(const Function &F) {
  static constexpr Attribute::AttrKind Sanitizers[] = {
      Attribute::SanitizeAddress, Attribute::SanitizeHWAddress,
      Attribute::SanitizeMemory,  Attribute::SanitizeMemTag,
      Attribute::SanitizeThread,  Attribute::SanitizeType};
  return any_of(Sanitizers, [&](Attribute::AttrKind Kind) {
    return F.hasFnAttribute(Kind);
  });
}

bool bisheng::allowsReadAhead(const Function &F) {
  return allowsScratchBuffers(F) && !isMemoryChecked(F) &&
         !TargetModel(F).ChecksTags;
}

bool bisheng::allowsScratchBuffers(const Function &F) {
  const Triple &Target = F.getParent()->getTargetTriple();
  bool HasPages = Target.isOSLinux() || Target.isOSDarwin() ||
                  Target.isOSWindows() || Target.isOSFreeBSD() ||
                  Target.isOSNetBSD() || Target.isOSOpenBSD() ||
                  Target.isOSFuchsia();
  // Firmware is often built for a hosted triple, with -ffreestanding.
  return AssumeHosted || (HasPages && !F.hasFnAttribute("no-builtins"));
}
