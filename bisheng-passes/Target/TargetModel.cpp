//===- TargetModel.cpp - What a function's processor can do ---------------===//

#include "bisheng-passes/Target/TargetModel.h"

#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/Module.h"

using namespace llvm;
using namespace bisheng;

static ISA isaOf(const Triple &Target) {
  if (Target.isAArch64())
    return ISA::AArch64;
  if (Target.isARM() || Target.isThumb())
    return ISA::Arm;
  return Target.isX86() ? ISA::X86 : ISA::Other;
}

static bool allowsVectors(const Function &F) {
  static constexpr StringLiteral Streaming[] = {"aarch64_pstate_sm_enabled",
                                                "aarch64_pstate_sm_compatible",
                                                "aarch64_pstate_sm_body"};
  return F.getParent()->getTargetTriple().isLittleEndian() &&
         !F.hasFnAttribute(Attribute::NoImplicitFloat) &&
         !F.getFnAttribute("use-soft-float").getValueAsBool() &&
         none_of(Streaming,
                 [&](StringRef Mode) { return F.hasFnAttribute(Mode); });
}

/// Code for no processor in particular may well run on one of AMD's.
static bool mayRunOnAMD(const Function &F) {
  StringRef CPU = F.getFnAttribute("target-cpu").getValueAsString();
  StringRef Tuning = F.getFnAttribute("tune-cpu").getValueAsString();
  if (!Tuning.empty() && Tuning != "generic")
    CPU = Tuning;
  return CPU.starts_with("x86-64") || CPU.starts_with("znver") ||
         CPU.starts_with("bdver") || CPU.starts_with("btver");
}

TargetModel::TargetModel(const Function &F, const TargetTransformInfo *TTI) {
  const Triple &Target = F.getParent()->getTargetTriple();
  F.getFnAttribute("target-features").getValueAsString().split(Features, ',');
  Instructions = isaOf(Target);
  bool A64 = Target.isAArch64(), X86 = Target.isX86();

  StringRef Unit = X86 ? "sse2" : "neon";
  bool HasUnit =
      hasFeature(("+" + Unit).str()) ||
      ((A64 || Target.isX86_64()) && !hasFeature(("-" + Unit).str()));
  if (TTI && HasUnit && allowsVectors(F))
    VectorBits =
        TTI->getRegisterBitWidth(TargetTransformInfo::RGK_FixedWidthVector)
            .getFixedValue();
  VectorRegisters = A64 ? 32 : 16;
  CanVectorizeLoops = VectorBits >= 128 && !hasFeature("+strict-align");

  bool Neon = A64 || (Instructions == ISA::Arm && HasUnit);
  HasBlend = Neon || hasFeature("+sse4.1");
  HasByteShuffle = Neon || hasFeature("+ssse3");
  HasWordShuffle = hasFeature("+avx2");
  HasVariableShift = Neon || hasFeature("+avx2");
  HasQuickMultiply = HasStructuredAccesses = HasLaneAccesses = Neon;
  HasLongTables = HasFullRounding = A64;
  HasMoveMask = HasSelectingMinimum = HasSlowEmptyMasks = X86;
  HasFusedMultiplyAdd = !X86 || hasFeature("+fma") || hasFeature("+fma4") ||
                        hasFeature("+avx512f");
  // AVX's take some twenty cycles there.
  HasSlowMaskedStores = X86 && !hasFeature("+avx512vl") && mayRunOnAMD(F);

  MasksWholeRegisters = A64 && hasFeature("+sve");

  HasPopCount = hasFeature("+popcnt");
  HasFloatSelect = CallsThroughRegister = A64;
  HasSmallCores = Neon;
  DividesInLibrary = Instructions == ISA::Arm && !hasFeature("+hwdiv") &&
                     !hasFeature("+hwdiv-arm");
  HasMemoryOperations = hasFeature("+mops");
  HasSlowJumpTables = FetchesByLine = Target.isX86_64();
  RestrictsIndirectCalls =
      hasFeature("+retpoline-indirect-calls") || hasFeature("+sme");
  LLVMMasksAccesses = X86 || F.hasFnAttribute(Attribute::VScaleRange);
  BranchesOnSelects = UnrollsAtRunTime = X86;
  MayTagPointers = A64 && F.getDataLayout().getIndexSizeInBits(0) == 64;
  ChecksTags = hasFeature("+mte");
}

bool TargetModel::hasFeature(StringRef Feature) const {
  // The last mention decides.
  for (StringRef Each : reverse(Features))
    if (Each.substr(1) == Feature.substr(1))
      return Each == Feature;
  return false;
}

bool bisheng::isTunedFor(const Triple &Target) {
  return Target.isAArch64() || Target.isX86_64();
}

bool bisheng::hasInexactVectors(const Triple &Target) {
  return isaOf(Target) == ISA::Arm;
}

bool bisheng::hasCodePrefetch(const Triple &Target) {
  return Target.isAArch64();
}

bool bisheng::hasSparePointerBits(const Triple &Target) {
  // Linux gives out no address above 48 bits unless it is asked for one.
  return Target.isOSLinux() && isTunedFor(Target);
}
