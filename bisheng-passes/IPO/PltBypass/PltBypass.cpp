//===- PltBypass.cpp - Calls other libraries without a stub ---------------===//
//
//   loop:                              adrp x20, :got:step
//     bl step@plt    // 1 + 4    =>    ldr  x20, [x20, :got_lo12:step]
//     b.ne loop                      loop:
//                                      blr  x20
//                                      b.ne loop
//
// The back ends call a function that is marked nonlazybind through the GOT. So
// that other calls keep their shorter form, hot ones go to a second declaration
// of the same symbol. On x86-64 that is one instruction. On AArch64 it is
// three, so we load the address before the loop.
//
// The loader fills the GOT entry as it would have filled the stub's, so
// interposed and optional symbols resolve as before. Weak ones keep their
// stubs.
//
//===----------------------------------------------------------------------===//

#include "bisheng-passes/IPO/PltBypass/PltBypass.h"
#include "bisheng-passes/Analysis/CallGraph.h"
#include "bisheng-passes/Analysis/Frequency.h"
#include "bisheng-passes/Analysis/LoopContext.h"
#include "bisheng-passes/Support/Refusal.h"
#include "bisheng-passes/Support/Remarks.h"
#include "bisheng-passes/Support/Switches.h"
#include "bisheng-passes/Target/TargetModel.h"

#include "llvm/Analysis/BlockFrequencyInfo.h"
#include "llvm/Analysis/ProfileSummaryInfo.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/BuildLibCalls.h"

using namespace llvm;
using namespace bisheng;

static constexpr StringLiteral ImportedMark = "bisheng-imported";
/// Before a name, this says that it is the symbol as it stands.
static constexpr StringLiteral Verbatim = "\1";

static bool isImported(StringRef Name, const ImportedFunctions &Imports) {
  return std::binary_search(Imports.Names.begin(), Imports.Names.end(),
                            GlobalValue::dropLLVMManglingEscape(Name));
}

PreservedAnalyses MarkImportsPass::run(Module &M,
                                       ModuleAnalysisManager &) const {
  for (Function &F : M)
    if (F.isDeclarationForLinker() && !F.use_empty() &&
        isImported(F.getName(), Imports))
      F.addFnAttr(ImportedMark);
  return PreservedAnalyses::all();
}

static LibFunc libraryFunctionOf(const MemIntrinsic &Call) {
  return isa<MemSetInst>(Call)    ? LibFunc_memset
         : isa<MemMoveInst>(Call) ? LibFunc_memmove
                                  : LibFunc_memcpy;
}

/// A linker may drop a call to a weak function that is absent, and the back end
/// has to see a call that it is to diagnose.
static bool hasStub(const Function &F) {
  return F.isDeclaration() && !F.isDSOLocal() && !F.hasExternalWeakLinkage() &&
         !F.hasFnAttribute(Attribute::NonLazyBind) &&
         !F.hasFnAttribute("dontcall-error") &&
         !F.hasFnAttribute("dontcall-warn");
}

/// The symbol of another library that \p I will call, or nothing.
static StringRef importCalledBy(Instruction &I,
                                const ImportedFunctions &Imports,
                                const TargetLibraryInfo &Library) {
  if (!isRealCall(I))
    return "";
  if (auto *Memory = dyn_cast<MemIntrinsic>(&I)) {
    LibFunc Which = libraryFunctionOf(*Memory);
    GlobalValue *Namesake =
        I.getModule()->getNamedValue(Library.getName(Which));
    if (Namesake &&
        !(isa<Function>(Namesake) && hasStub(cast<Function>(*Namesake))))
      return "";
    bool IsCall = !Memory->isVolatile() && !Memory->isForceInlined() &&
                  !TargetModel(*I.getFunction()).HasMemoryOperations &&
                  all_of(Memory->args(), [](Value *Given) {
                    return !Given->getType()->isPointerTy() ||
                           !Given->getType()->getPointerAddressSpace();
                  });
    return IsCall && Library.has(Which) &&
                   isImported(Library.getName(Which), Imports)
               ? Library.getName(Which)
               : "";
  }
  Function *Callee = cast<CallBase>(I).getCalledFunction();
  return Callee && Callee->hasFnAttribute(ImportedMark) && hasStub(*Callee)
             ? Callee->getName()
             : "";
}

static bool isHot(BasicBlock &Block, ProfileSummaryInfo &Profile,
                  FunctionAnalysisManager &FAM) {
  Function &F = *Block.getParent();
  if (Profile.hasProfileSummary() && F.hasProfileData())
    return Profile.isHotBlock(&Block,
                              &FAM.getResult<BlockFrequencyAnalysis>(F));
  return FAM.getResult<LoopAnalysis>(F).getLoopFor(&Block);
}

static Error checkCall(CallBase &Call, const ImportedFunctions &Imports) {
  Function &Caller = *Call.getCaller();
  if (!Imports.BindsNow)
    return refuse(Reason::LazyBinding);
  if (Caller.hasOptSize())
    return refuse(Reason::BuiltForSize);
  // Streaming mode needs its own memory functions and its own calls.
  bool IsSpecial = TargetModel(Caller).RestrictsIndirectCalls ||
                   Caller.hasFnAttribute("ptrauth-calls") ||
                   Call.hasFnAttr(Attribute::ReturnsTwice);
  return IsSpecial ? refuse(Reason::GuardedCalls) : Error::success();
}

/// A twin of \p Callee that is bound through the GOT, or null.
static Function *eagerTwin(Function &Callee) {
  StringRef Name = Callee.getName();
  std::string Other = Name.starts_with(Verbatim) ? Name.drop_front().str()
                                                 : (Verbatim + Name).str();
  Module &M = *Callee.getParent();
  if (GlobalValue *Existing = M.getNamedValue(Other)) {
    auto *Twin = dyn_cast<Function>(Existing);
    return Twin && Twin->hasFnAttribute(Attribute::NonLazyBind) &&
                   Twin->getFunctionType() == Callee.getFunctionType()
               ? Twin
               : nullptr;
  }
  Function *Twin =
      Function::Create(Callee.getFunctionType(), Callee.getLinkage(),
                       Callee.getAddressSpace(), Other, &M);
  Twin->copyAttributesFrom(&Callee);
  Twin->addFnAttr(Attribute::NonLazyBind);
  return Twin;
}

/// Makes the call that the back end would have made.
static CallBase *spellOut(MemIntrinsic &Memory,
                          const TargetLibraryInfo &Library) {
  Module &M = *Memory.getModule();
  LibFunc Which = libraryFunctionOf(Memory);
  if (!isLibFuncEmittable(&M, &Library, Which))
    return nullptr;
  IRBuilder<> B(&Memory);
  Value *Source = Memory.getArgOperand(1);
  if (Which == LibFunc_memset)
    Source = B.CreateZExt(Source, B.getIntNTy(Library.getIntSize()));
  Value *Length =
      B.CreateZExtOrTrunc(Memory.getLength(), Library.getSizeTType(M));
  CallInst *Call = B.CreateCall(
      getOrInsertLibFunc(&M, Library, Which, B.getPtrTy(), B.getPtrTy(),
                         Source->getType(), Length->getType()),
      {Memory.getRawDest(), Source, Length});
  Call->setDoesNotThrow();
  Call->setTailCallKind(Memory.getTailCallKind());
  Memory.eraseFromParent();
  return Call;
}

/// Whether the back end puts instructions in the place of some such calls.
static bool mayBeExpanded(const CallBase &Call,
                          const TargetLibraryInfo &Library) {
  LibFunc Which;
  if (!Library.getLibFunc(Call, Which) || !Library.hasOptimizedCodeGen(Which))
    return false;
  return Call.getArgOperand(0)->getType()->isFloatingPointTy() ||
         isa<ConstantInt>(Call.getArgOperand(Call.arg_size() - 1));
}

using HoistedAddresses = DenseMap<std::pair<Loop *, Value *>, Value *>;

static void hoistAddress(CallBase &Call, HoistedAddresses &Hoisted,
                         FunctionAnalysisManager &FAM) {
  constexpr double LeastShare = 0.25;
  Function &F = *Call.getCaller();
  Loop *L = FAM.getResult<LoopAnalysis>(F).getLoopFor(Call.getParent());
  if (!L || frequencyOf(*Call.getParent(), FAM) <
                LeastShare * frequencyOf(*L->getHeader(), FAM))
    return;
  L = L->getOutermostLoop();
  Instruction *Before = FAM.getResult<DominatorTreeAnalysis>(F)[L->getHeader()]
                            ->getIDom()
                            ->getBlock()
                            ->getTerminator();
  Value *Callee = Call.getCalledOperand();
  Value *&Address = Hoisted[{L, Callee}];
  if (!Address) {
    // The back end would compute a plain constant again at each use.
    auto *Opaque = InlineAsm::get(
        FunctionType::get(Callee->getType(), Callee->getType(), false), "",
        "=r,0", /*hasSideEffects=*/false);
    CallInst *Loaded = IRBuilder<>(Before).CreateCall(Opaque, Callee);
    Loaded->setDoesNotAccessMemory();
    Loaded->setDoesNotThrow();

    Address = Loaded;
  }
  Call.setCalledOperand(Address);
}

PreservedAnalyses InlinePltPass::run(Module &M,
                                     ModuleAnalysisManager &MAM) const {
  const Triple &Target = M.getTargetTriple();
  if (Imports.Names.empty() || !Target.isOSBinFormatELF() ||
      !isTunedFor(Target))
    return PreservedAnalyses::all();
  auto &FAM = MAM.getResult<FunctionAnalysisManagerModuleProxy>(M).getManager();
  auto &Profile = MAM.getResult<ProfileSummaryAnalysis>(M);

  bool Changed = false;
  for (Function &F : M) {
    if (F.isDeclarationForLinker() || F.hasOptNone() ||
        !isEnabled(F, Transformation::PltInlining))
      continue;
    auto &Library = FAM.getResult<TargetLibraryAnalysis>(F);

    TargetModel Model(F);
    HoistedAddresses Hoisted;
    for (Instruction &I : make_early_inc_range(instructions(F))) {
      StringRef Name = importCalledBy(I, Imports, Library);
      if (Name.empty() || !isHot(*I.getParent(), Profile, FAM))
        continue;
      auto *Call = cast<CallBase>(&I);
      if (Error Refusal = checkCall(*Call, Imports)) {
        Remark(Transformation::PltInlining, *Call, std::move(Refusal))
            << "'" << ore::NV("Callee", Name) << "' is called through its stub";
        continue;
      }
      Changed = true;
      if (auto *Memory = dyn_cast<MemIntrinsic>(Call))
        Call = spellOut(*Memory, Library);
      if (Function *Twin =
              Call ? eagerTwin(*Call->getCalledFunction()) : nullptr) {
        bool Hoists =
            Model.CallsThroughRegister && !mayBeExpanded(*Call, Library);
        Call->setCalledFunction(Twin);
        if (Hoists)
          hoistAddress(*Call, Hoisted, FAM);
        Remark(Transformation::PltInlining, *Call, "CalledThroughGot")
            << "'" << ore::NV("Callee", Name) << "' is called without its stub";
      }
    }
  }
  return Changed ? PreservedAnalyses::none() : PreservedAnalyses::all();
}
