//===- CpuLevels.cpp - The processors that get versions -------------------===//
//
// No level has an instruction that rounds otherwise than the baseline, so
// x86-64 goes without FMA, and AArch64 without FP16 and BF16.
//
//===----------------------------------------------------------------------===//

#include "bisheng-passes/Target/CpuLevels.h"
#include "bisheng-passes/Target/TargetModel.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace bisheng;

static bool anyInstruction(const Instruction &, const Loop &) { return true; }

/// The byte that \p V widens, through at most one constant offset.
static const CastInst *widenedByteOf(const Value *V) {
  const Value *Inner = V;
  match(V, m_ZExtOrSExt(m_Value(Inner)));
  if (Inner->getType()->isIntegerTy(8))
    return dyn_cast<CastInst>(V);
  return match(V, m_Add(m_Value(Inner), m_Value())) &&
                 match(Inner, m_ZExtOrSExt(m_Value()))
             ? widenedByteOf(Inner)
             : nullptr;
}

/// Whether \p Term goes through additions alone into a phi of \p L.
static bool isSummed(const Instruction &Term, const Loop &L) {
  constexpr unsigned LongestChain = 32;
  const Instruction *Sum = &Term;
  for (unsigned Step = 0; Step < LongestChain; ++Step) {
    auto Next = find_if(Sum->users(), [&](const User *U) {
      return L.contains(cast<Instruction>(U)) &&
             (isa<PHINode, ZExtInst, SExtInst>(U) ||
              match(U, m_Add(m_Value(), m_Value())) ||
              match(U, m_Intrinsic<Intrinsic::abs>()));
    });
    if (Next == Sum->user_end())
      return false;
    Sum = cast<Instruction>(*Next);
    if (isa<PHINode>(Sum))
      return true;
  }
  return false;
}

static bool sumsBytes(const Instruction &I, const Loop &L) {
  bool TakesBytes = isa<BinaryOperator>(I)
                        ? any_of(I.operand_values(), widenedByteOf)
                        : widenedByteOf(&I) != nullptr;
  return TakesBytes && isSummed(I, L);
}

static bool mixesSigns(const Instruction &I, const Loop &L) {
  if (I.getOpcode() != Instruction::Mul)
    return false;
  const CastInst *Left = widenedByteOf(I.getOperand(0));
  const CastInst *Right = widenedByteOf(I.getOperand(1));
  return Left && Right && Left->getOpcode() != Right->getOpcode() &&
         isSummed(I, L);
}

static bool storesUnderTest(const Instruction &I, const Loop &L) {
  return isa<StoreInst>(I) && I.getParent() != L.getHeader() &&
         !L.isLoopExiting(I.getParent()) && !L.isLoopLatch(I.getParent());
}

static constexpr CpuLevel X86Levels[] = {
    {1, "avx2",
     "+sse3,+ssse3,+sse4.1,+sse4.2,+avx,+avx2,+bmi,+bmi2,+f16c,+lzcnt,+movbe,"
     "+popcnt,+fast-variable-crosslane-shuffle,+fast-variable-perlane-shuffle",
     anyInstruction, /*IsUsual=*/true}};

static constexpr CpuLevel AArch64Levels[] = {
    {1, "dotprod", "+dotprod", sumsBytes,
     /*IsUsual=*/false},
    {2, "i8mm", "+i8mm", mixesSigns, /*IsUsual=*/false},
    {3, "sve", "+sve", storesUnderTest, /*IsUsual=*/false,
     /*IsScalable=*/true}};

static ArrayRef<CpuLevel> levelsOf(const Function &F) {
  const Triple &Target = F.getParent()->getTargetTriple();
  // Android's loader and C library were never tried.
  if (!Target.isOSLinux() || Target.isAndroid() || !Target.isLittleEndian() ||
      F.getDataLayout().getPointerSizeInBits() != 64)
    return {};
  if (Target.isX86_64())
    return X86Levels;
  return Target.isAArch64() ? AArch64Levels : ArrayRef<CpuLevel>();
}

SmallVector<const CpuLevel *, 3> bisheng::levelsAbove(const Function &F) {
  TargetModel Target(F);
  SmallVector<const CpuLevel *, 3> Above;
  for (const CpuLevel &Level : levelsOf(F)) {
    if (any_of(split(Level.Features, ','), [&](StringRef Feature) {
          return Target.hasFeature(("-" + Feature.drop_front()).str());
        }))
      break;
    // The others are companions, not worth a version by themselves.
    if (!Target.hasFeature(("+" + Level.Name).str()))
      Above.push_back(&Level);
  }
  return Above;
}

void bisheng::raiseTo(const CpuLevel &Level, Function &F) {
  std::string Features =
      F.getFnAttribute("target-features").getValueAsString().str();
  for (const CpuLevel &Each : levelsOf(F).take_front(Level.Number))
    Features += (Features.empty() ? "" : ",") + Each.Features.str();
  F.addFnAttr("target-features", Features);
}

unsigned bisheng::instructionsWithout(const CpuLevel &Level,
                                      const Instruction &I) {
  static constexpr std::tuple<unsigned, StringLiteral, unsigned> Intrinsics[] =
      {{1, "llvm.x86.avx", 2},
       {1, "llvm.x86.ssse3.", 4},
       {1, "llvm.x86.sse41.", 3},
       {1, "llvm.aarch64.neon.sdot", 4},
       {1, "llvm.aarch64.neon.udot", 4},
       {2, "llvm.aarch64.neon.usdot", 4},
       {1, "llvm.vector.partial.reduce", 4},
       {2, "llvm.vector.partial.reduce", 4},
       {3, "llvm.masked.", 8}};
  if (const auto *Call = dyn_cast<IntrinsicInst>(&I))
    for (auto [Number, Prefix, Instructions] : Intrinsics)
      if (Number == Level.Number &&
          Call->getCalledFunction()->getName().starts_with(Prefix))
        return Instructions;
  return 0;
}
