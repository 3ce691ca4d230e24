//===- Benefit.cpp - What removing a call is worth ------------------------===//

#include "bisheng-passes/IPO/Inline/Benefit.h"
#include "bisheng-passes/Analysis/CallGraph.h"
#include "bisheng-passes/Analysis/Frequency.h"
#include "bisheng-passes/Target/Costs.h"

#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"

#include <cmath>

using namespace llvm;
using namespace bisheng;

/// What a typical call of unknown heat may add, which is about LLVM's limit.
static constexpr double TypicalGrowth = 45;
/// No one instruction is trusted to run more often than this in a call.
static constexpr double MostRepeats = 16;
static constexpr unsigned MostSavedRegisters = 6;
/// Bounds the work for each argument, and for each call in a loop.
static constexpr unsigned MostExamined = 200;

double bisheng::affordableGrowth(double Time, double Heat) {
  // Heat is too rough a guess to be taken in proportion.

  return TypicalGrowth * Time / costs::TypicalCallTime *
         std::sqrt(Heat / HeatOfUnknown);
}

static double repeatsOf(const Instruction &I, FunctionAnalysisManager &FAM) {
  return std::min(frequencyOf(*I.getParent(), FAM), MostRepeats);
}

/// What an instruction that does not fold saves when \p Operand is a constant.
static double savingAt(const Use &Operand) {
  auto *I = cast<Instruction>(Operand.getUser());
  if (isa<BranchInst>(I))
    return costs::BranchTime;
  if (isa<SwitchInst>(I))
    return costs::SwitchTime;
  if (I->isIntDivRem())
    return Operand.getOperandNo() == 1 ? costs::instructionsIn(costs::Division)
                                       : 0;
  if (auto *Memory = dyn_cast<MemIntrinsic>(I))
    return &Operand == &Memory->getLengthUse() ? costs::TypicalCallTime : 0;
  if (isa<SelectInst>(I))
    return Operand.getOperandNo() == 0 ? costs::BranchTime : 0;
  return I->isShift() || I->getOpcode() == Instruction::Mul ? 0.5 : 0;
}

static double savingIfConstant(Argument &Known, FunctionAnalysisManager &FAM) {
  SmallSetVector<Value *, 16> Folded;
  Folded.insert(&Known);
  auto IsKnown = [&](Value *V) {
    return isa<Constant>(V) || Folded.contains(V);
  };
  double Saving = 0;
  for (size_t Next = 0; Next < Folded.size() && Next < MostExamined; ++Next) {
    for (Use &Operand : Folded[Next]->uses()) {
      auto *I = cast<Instruction>(Operand.getUser());
      bool Folds =
          isa<BinaryOperator, CmpInst, CastInst, SelectInst, MinMaxIntrinsic>(
              I) &&
          all_of(I->operand_values(), IsKnown);
      Saving +=
          repeatsOf(*I, FAM) * (Folds ? Folded.insert(I) : savingAt(Operand));
    }
  }
  return Saving;
}

/// Also counts a function that is handed on, as a sort's helpers do.
static double savingIfFunction(Argument &Known, FunctionAnalysisManager &FAM,
                               bool FollowsCalls = true) {
  double Saving = 0;
  for (Use &Operand : Known.uses()) {
    auto *Call = dyn_cast<CallBase>(Operand.getUser());
    if (!Call)
      continue;
    Function *Callee = definedCallee(*Call);
    if (Call->isCallee(&Operand))
      Saving += repeatsOf(*Call, FAM) * costs::IndirectCallTime;
    else if (FollowsCalls && Callee &&
             Operand.getOperandNo() < Callee->arg_size())
      Saving +=
          std::min(repeatsOf(*Call, FAM), 1.0) *
          savingIfFunction(*Callee->getArg(Operand.getOperandNo()), FAM, false);
  }
  return Saving;
}

static double savingIfVariable(Argument &Known, FunctionAnalysisManager &FAM) {
  SmallVector<Value *> Addresses = {&Known};
  double Saving = 0;
  while (!Addresses.empty()) {
    Value *Address = Addresses.pop_back_val();
    for (User *U : Address->users()) {
      auto *Field = dyn_cast<GetElementPtrInst>(U);
      if (Field && Field->hasAllConstantIndices())
        Addresses.push_back(Field);
      else if (getLoadStorePointerOperand(U) == Address)
        Saving += repeatsOf(*cast<Instruction>(U), FAM);
      else if (!isa<ICmpInst, MemIntrinsic>(U))
        return 0;
    }
  }
  return Saving;
}

static bool mayDefineLabel(const Instruction &I) {
  auto *Call = dyn_cast<CallBase>(&I);
  auto *Assembly =
      Call ? dyn_cast<InlineAsm>(Call->getCalledOperand()) : nullptr;
  // Directives can define a symbol too, and macros cannot be defined twice.
  return Assembly &&
         Assembly->getAsmString().find_first_of(":=.") != StringRef::npos;
}

static bool needsConstants(const Instruction &I) {
  auto *Call = dyn_cast<CallBase>(&I);
  auto *Assembly =
      Call ? dyn_cast<InlineAsm>(Call->getCalledOperand()) : nullptr;
  if (!Assembly)
    return Call && (Call->hasFnAttr("dontcall-error") ||
                    Call->hasFnAttr("dontcall-warn"));
  auto IsImmediate = [](StringRef Code) {
    return StringRef("insIJKLMNOeZ").contains(Code.front());
  };
  return any_of(Assembly->ParseConstraints(), [&](const auto &Operand) {
    return all_of(Operand.Codes, IsImmediate);
  });
}

/// Whether \p F may be like `if (__builtin_constant_p(N) && N > 8)
/// tooLarge();`, where the function is defined nowhere so that the link fails.
static bool mayAssertAtLink(const Function &F) {
  bool AsksIfConstant = false, CallsUndefined = false;
  for (const Instruction &I : instructions(F))
    if (auto *Call = dyn_cast<CallBase>(&I)) {
      AsksIfConstant |= Call->getIntrinsicID() == Intrinsic::is_constant;
      CallsUndefined |= isRealCall(I) && Call->arg_empty() && !definedCallee(I);
    }
  return AsksIfConstant && CallsUndefined;
}

static bool inspectsFrame(const Instruction &I) {
  auto *Call = dyn_cast<IntrinsicInst>(&I);
  return Call && is_contained({Intrinsic::returnaddress,
                               Intrinsic::addressofreturnaddress,
                               Intrinsic::frameaddress, Intrinsic::sponentry,
                               Intrinsic::eh_dwarf_cfa},
                              Call->getIntrinsicID());
}

/// A value counts as live from where it is made to its last use, in the order
/// of the blocks.
static uint64_t liveBytesOf(const Function &F) {
  auto BytesOf = [&](const Value *V) {
    return F.getDataLayout().getTypeStoreSize(V->getType()).getKnownMinValue();
  };
  SmallPtrSet<const Value *, 32> Seen;
  SmallPtrSet<const Value *, 32> Live;
  uint64_t Now = 0, Most = 0;
  for (const BasicBlock &Block : reverse(F))
    for (const Instruction &I : reverse(Block)) {
      Seen.insert(&I);
      if (Live.erase(&I))
        Now -= BytesOf(&I);
      // An address is usually a part of the access that uses it.
      for (const Value *V : I.operand_values())
        if (isa<Instruction, Argument>(V) &&
            !isa<AllocaInst, GetElementPtrInst>(V) && V->getType()->isSized() &&
            !Seen.contains(V) && Live.insert(V).second)
          Now += BytesOf(V);
      Most = std::max(Most, Now);
    }
  return Most;
}

/// Whether \p Block's last act before a return is a call.
static bool endsInCall(const BasicBlock &Block) {
  auto Acts = [](const Instruction &I) {
    return isRealCall(I) || (I.mayHaveSideEffects() && !isa<IntrinsicInst>(I));
  };
  const BasicBlock *Next = Block.getSingleSuccessor();
  const BasicBlock &Last = Next && none_of(*Next, Acts) ? *Next : Block;
  auto Act = find_if(reverse(Block), Acts);
  return isa<ReturnInst>(Last.getTerminator()) && Act != Block.rend() &&
         isRealCall(*Act);
}

/// What \p F may add to the frame of a function that it is inlined into.
static uint64_t stackBytesOf(const Function &F) {
  const DataLayout &DL = F.getDataLayout();
  uint64_t Variables = 0;
  uint64_t MostPassed = 0;
  for (const Instruction &I : instructions(F)) {
    if (auto *Variable = dyn_cast<AllocaInst>(&I)) {
      // A constant argument can fix the size, and make it a part of the frame.
      std::optional<TypeSize> Size = Variable->getAllocationSize(DL);
      if (!Size)
        return UINT64_MAX;
      Variables += alignTo(Size->getKnownMinValue(), Variable->getAlign());
    } else if (auto *Call = dyn_cast<CallBase>(&I)) {
      uint64_t Passed = 0;
      for (unsigned K : seq(Call->arg_size()))
        if (Call->isByValArgument(K))
          Passed += DL.getTypeAllocSize(Call->getParamByValType(K));
      MostPassed = std::max(MostPassed, Passed);
    }
  }
  return Variables + MostPassed;
}

Routine RoutineAnalysis::run(Function &F, FunctionAnalysisManager &FAM) {
  Routine R;
  R.StackBytes = stackBytesOf(F);
  R.LiveBytes = liveBytesOf(F);
  R.NeedsConstants = mayAssertAtLink(F);
  R.IsLaneWise = FAM.getResult<LoopAnalysis>(F).empty();
  bool MakesCalls = false;
  for (BasicBlock &Block : F) {
    double Time = 0;
    for (Instruction &I : Block) {
      bool IsCall = isRealCall(I);
      MakesCalls |= IsCall;
      R.MayDefineLabel |= mayDefineLabel(I);
      R.NeedsConstants |= needsConstants(I);
      R.InspectsFrame |= inspectsFrame(I);
      R.CallsItself |= definedCallee(I) == &F;
      R.IsLaneWise &= !(IsCall && I.mayReadOrWriteMemory()) && !I.isAtomic() &&
                      !I.isVolatile();
      Time += IsCall ? costs::TypicalCallTime : !isa<PHINode>(I);
      ++R.Size;
    }
    R.MayEndInCall |= endsInCall(Block);
    R.Time += Time * repeatsOf(Block.front(), FAM);
  }
  // Larger functions need more registers, above all across their own calls.
  unsigned SavedRegisters =
      std::min(R.Size / (MakesCalls ? 16 : 48), MostSavedRegisters);
  R.Overhead = costs::CallAndReturn + F.arg_size() + 2 * SavedRegisters;

  for (Argument &Each : F.args()) {
    Routine::Knowledge &If = R.Arguments.emplace_back();
    If.Constant = savingIfConstant(Each, FAM);
    if (Each.getType()->isPointerTy()) {
      If.Function = savingIfFunction(Each, FAM);
      If.Variable = savingIfVariable(Each, FAM);
    }
  }
  return R;
}

double Routine::savingFrom(unsigned Index, const Constant &Given) const {
  if (isa<UndefValue>(Given))
    return 0;
  return Arguments[Index].Constant +
         (isa<Function>(Given) ? Arguments[Index].Function : 0);
}

/// Whether only calls that could be inlined keep the loop round \p Call scalar.
static bool wouldVectorize(CallBase &Call, FunctionAnalysisManager &FAM) {
  Loop *L = FAM.getResult<LoopAnalysis>(*Call.getCaller())
                .getLoopFor(Call.getParent());
  if (!L || !L->isInnermost() || !L->getExitingBlock())
    return false;
  unsigned Examined = 0;
  for (BasicBlock *Block : L->blocks()) {
    for (Instruction &I : *Block) {
      Function *Callee = definedCallee(I);
      if (++Examined > MostExamined ||
          (isRealCall(I) && I.mayReadOrWriteMemory() &&
           !(Callee && FAM.getResult<RoutineAnalysis>(*Callee).IsLaneWise)))
        return false;
    }
  }
  return true;
}

Benefit bisheng::benefitOfInlining(CallBase &Call,
                                   FunctionAnalysisManager &FAM) {
  const Routine &Callee =
      FAM.getResult<RoutineAnalysis>(*Call.getCalledFunction());
  Benefit Total;
  double Greatest = 0;
  auto Add = [&](double Time, StringRef Source) {
    Total.Time += Time;
    if (Time > Greatest)
      std::tie(Greatest, Total.Source) = std::pair(Time, Source);
  };

  // Beside a long callee, the call itself hardly shows.
  constexpr double Short = 100;
  Add(Callee.Overhead * std::min(1.0, Short / Callee.Time),
      "the call's overhead");
  for (auto [Index, If] : enumerate(Callee.Arguments)) {
    Value *Given = Call.getArgOperand(Index);
    if (auto *Known = dyn_cast<Constant>(Given))
      Add(Callee.savingFrom(Index, *Known),
          isa<Function>(Known) ? "a function argument" : "a constant argument");
    else if (isa<AllocaInst>(Given->stripInBoundsConstantOffsets()))
      Add(If.Variable, "a variable's address");
  }
  if (Callee.IsLaneWise && wouldVectorize(Call, FAM))
    Add(Callee.Time / 2, "a loop that can then be vectorized");
  return Total;
}
