//===- Specialize.cpp - Copies a function for its constants ---------------===//
//
//   void sort(T *A, int N, Less *L);     static void sort.specialized(A, N, _)
//   {
//                                          ... byName(&A[I], &A[J]) ...
//   sort(A, N, byName);            =>    }
//                                        sort.specialized(A, N, byName);
//
// This is for functions that are too large to inline. It runs before the
// inliner, which then sees direct calls. Calls that pass the same constants
// share a copy, a copy's calls of itself included.
//
//===----------------------------------------------------------------------===//

#include "bisheng-passes/Analysis/CallGraph.h"
#include "bisheng-passes/IPO/Inline/Passes.h"
#include "bisheng-passes/IPO/Inline/Session.h"

#include "llvm/IR/AttributeMask.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;
using namespace bisheng;

static constexpr double GrowthPercent = 5;
/// The inliner takes care of smaller functions, unless they are recursive.
static constexpr unsigned SmallestCopy = 50;
static constexpr unsigned LargestCopy = 3000;
/// A copy must run at least this much faster.
static constexpr double LeastSpeedup = 0.1;
/// How many levels of calls a constant is followed through.
static constexpr unsigned Rounds = 3;

namespace {

/// For each argument a constant that is worth knowing, or null; then the
/// callee.
using Signature = SmallVector<Constant *>;

struct Candidate {
  SmallVector<CallBase *> Calls;
  double Affordable = 0;
};

using CandidateMap =
    MapVector<Signature, Candidate, std::map<Signature, unsigned>>;

class Specializer {
public:
  Specializer(Module &M, ModuleAnalysisManager &MAM)
      : Session(M, MAM, Transformation::Specialize, GrowthPercent) {}

  /// Specializes the calls in \p Callers, and returns the new copies.
  SmallVector<Function *> runOn(ArrayRef<Function *> Callers);

  bool Changed = false;

private:
  void consider(CallBase &Call, CandidateMap &Candidates);
  Error checkCopy(Function &F, const Candidate &Calls);
  Function *makeCopy(const Signature &Known);

  InliningSession Session;
  std::map<Signature, Function *> Copies;
};

} // namespace

static Function &calleeOf(const Signature &Known) {
  return *cast<Function>(Known.back());
}

/// These mean this very function.
static bool mustNotBeCopied(const Instruction &I) {
  auto *Call = dyn_cast<CallBase>(&I);
  return I.getParent()->hasAddressTaken() ||
         (Call && (Call->cannotDuplicate() || Call->isMustTailCall() ||
                   Call->getIntrinsicID() == Intrinsic::localescape));
}

void Specializer::consider(CallBase &Call, CandidateMap &Candidates) {
  Function &F = *Call.getCalledFunction();
  if (none_of(Call.args(), IsaPred<Constant>))
    return;
  const Routine &Callee = Session.routine(F);
  Signature Known;
  double Saving = 0;
  for (Argument &Each : F.args()) {
    auto *Given = dyn_cast<Constant>(Call.getArgOperand(Each.getArgNo()));
    // The callee has its own copy of what is passed by value, and each thread
    // its own thread-local variables.
    double Part = Given && !Each.hasPassPointeeByValueCopyAttr() &&
                          !Given->isThreadDependent()
                      ? Callee.savingFrom(Each.getArgNo(), *Given)
                      : 0;
    bool Matters = Part > Callee.Time * LeastSpeedup / 4;
    Known.push_back(Matters ? Given : nullptr);
    Saving += Matters ? Part : 0;
  }
  Known.push_back(&F);
  if (Saving <= Callee.Time * LeastSpeedup ||
      (Callee.Size < SmallestCopy && !Callee.CallsItself))
    return;
  if (Error Refusal = Session.checkAttributes(Call))
    return Session.remarkRefusal(Call, "not specialized for",
                                 reasonOf(std::move(Refusal)));
  Candidate &Group = Candidates[Known];
  Group.Calls.push_back(&Call);

  Group.Affordable += Session.affordableAt(Call, Saving);
}

Error Specializer::checkCopy(Function &F, const Candidate &Group) {
  unsigned Size = Session.routine(F).Size;
  if (Session.routine(F).MayDefineLabel || F.hasPrefixData() ||
      F.hasPrologueData() || any_of(instructions(F), mustNotBeCopied))
    return refuse(Reason::CannotBeCopied);
  if (Size > LargestCopy || Size > Group.Affordable)
    return refuse(Reason::TooLittleGain);
  if (!Session.canGrowBy(Size))
    return refuse(Reason::ModuleHasGrown);
  return Error::success();
}

/// These hold of an argument, and not of the constant that takes its place.
static AttributeMask promisesAboutUses() {
  AttributeMask Mask;
  for (Attribute::AttrKind Kind :
       {Attribute::NoAlias, Attribute::Initializes, Attribute::Writable,
        Attribute::DeadOnUnwind, Attribute::DeadOnReturn})
    Mask.addAttribute(Kind);
  return Mask;
}

/// What was reached through an argument is now reached directly.
template <typename T> static void widenMemoryEffects(T &FunctionOrCall) {
  if (!FunctionOrCall.getAttributes().hasFnAttr(Attribute::Memory))
    return;
  MemoryEffects Effects = FunctionOrCall.getAttributes().getMemoryEffects();
  FunctionOrCall.setMemoryEffects(
      Effects | MemoryEffects(Effects.getModRef(IRMemLocation::ArgMem)));
}

Function *Specializer::makeCopy(const Signature &Known) {
  Function &F = calleeOf(Known);
  ValueToValueMapTy Values;
  Function *Copy = CloneFunction(&F, Values);
  Copy->setName(F.getName() + ".specialized");
  Copy->setLinkage(GlobalValue::InternalLinkage);
  Copy->setDLLStorageClass(GlobalValue::DefaultStorageClass);
  Copy->setUnnamedAddr(GlobalValue::UnnamedAddr::Global);
  Copy->setComdat(nullptr);
  // No pointer to it exists, for control-flow integrity to accept.
  Copy->eraseMetadata(LLVMContext::MD_type);
  if (F.hasProfileData())
    Copy->setEntryCount(0);
  for (auto [Each, Given] : zip_first(Copy->args(), Known))
    if (Given) {
      Each.replaceAllUsesWith(Given);

      Copy->removeParamAttrs(Each.getArgNo(), promisesAboutUses());
    }
  widenMemoryEffects(*Copy);
  Session.growBy(Session.routine(F).Size);
  Session.simplify(*Copy);
  return Copy;
}

/// Moves the share of the callee's profile count that \p Call brings.
static void moveCount(CallBase &Call, Function &Copy,
                      FunctionAnalysisManager &FAM) {
  Function &F = *Call.getCalledFunction();
  if (!Copy.hasProfileData() || !Call.getCaller()->hasProfileData())
    return;
  uint64_t Total = F.getEntryCount()->getCount();
  auto Count = uint64_t(std::min(
      double(Total), double(Call.getCaller()->getEntryCount()->getCount()) *
                         frequencyOf(*Call.getParent(), FAM)));
  Count = std::min(Count, Total);
  F.setEntryCount(Total - Count);
  Copy.setEntryCount(Copy.getEntryCount()->getCount() + Count);
}

SmallVector<Function *> Specializer::runOn(ArrayRef<Function *> Callers) {
  CandidateMap Candidates;
  for (Function *Caller : Callers)
    if (!Caller->isDeclaration() &&
        isEnabled(*Caller, Transformation::Specialize))
      for (Instruction &I : instructions(*Caller))
        if (definedCallee(I))
          consider(cast<CallBase>(I), Candidates);

  ByMerit<CandidateMap::value_type *> Ranked;
  for (auto &Entry : Candidates)
    Ranked.emplace(Entry.second.Affordable /
                       Session.routine(calleeOf(Entry.first)).Size,
                   &Entry);

  SmallVector<Function *> New;
  for (auto *Entry : make_second_range(Ranked)) {
    auto &[Known, Group] = *Entry;
    if (Copies.count(Known))
      continue;
    if (Error Refusal = checkCopy(calleeOf(Known), Group)) {
      Reason Why = reasonOf(std::move(Refusal));
      for (CallBase *Call : Group.Calls)
        Session.remarkRefusal(*Call, "not specialized for", Why);
      continue;
    }
    New.push_back(makeCopy(Known));
    Copies[Known] = New.back();
  }
  for (auto &[Known, Group] : Candidates) {
    if (auto Found = Copies.find(Known); Found != Copies.end()) {
      Function *Copy = Found->second;
      for (CallBase *Call : Group.Calls) {
        Session.remarkDone(*Call, "Specialized",
                           "specialized for its constants from");
        moveCount(*Call, *Copy, Session.FAM);
        Call->setCalledFunction(Copy);
        widenMemoryEffects(*Call);
        for (auto [Index, Given] : enumerate(drop_end(Known)))
          if (Given)
            Call->removeParamAttrs(Index, promisesAboutUses());
        Changed = true;
      }
    }
  }
  return New;
}

PreservedAnalyses SpecializePass::run(Module &M, ModuleAnalysisManager &MAM) {
  if (!isEnabledIn(M, Transformation::Specialize))
    return PreservedAnalyses::all();
  Specializer Pass(M, MAM);
  SmallVector<Function *> Callers(make_pointer_range(M));
  for (unsigned Round = 0; Round < Rounds; ++Round)
    Callers = Pass.runOn(Callers);
  return Pass.Changed ? PreservedAnalyses::none() : PreservedAnalyses::all();
}
