//===- AddProbes.cpp - Counts wrong guesses and small values --------------===//
//
// Two predictors guess that a branch goes as it did when it last had the same
// history: one by its own last outcomes, and one by those of all branches. A
// miss is counted when both are wrong. A branch that is taken at random with
// probability p then misses at least p(1 - p) of the time, and one that follows
// a short pattern or an earlier branch almost never.
//
// Each probe is a function of its own until LLVM has lowered its counters, or
// the record of the probes would get the address of the probed function.
//
//===----------------------------------------------------------------------===//

#include "bisheng-passes/Profile/Passes.h"
#include "bisheng-passes/Profile/Sites.h"

#include "llvm/ProfileData/InstrProf.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;
using namespace bisheng;
using namespace bisheng::probes;

static constexpr unsigned OutcomeBits = 20, HistorySlots = 1024;
static constexpr unsigned OwnHistoryBits = 10, SharedHistoryBits = 12;

static Function *addFunction(Module &M, Type *Result,
                             ArrayRef<Type *> Parameters) {
  Function *F = Function::createWithDefaultAttr(
      FunctionType::get(Result, Parameters, false),
      GlobalValue::InternalLinkage, 0, "__bisheng_probe", &M);
  F->addFnAttr(Attribute::NoProfile);
  F->addFnAttr(Attribute::NoUnwind);
  BasicBlock::Create(M.getContext(), "", F);
  return F;
}

/// One for each program or library.
static GlobalVariable *addTable(Module &M, StringRef Name, Type *Element,
                                size_t Count) {
  auto *Ty = ArrayType::get(Element, Count);
  auto *Table = new GlobalVariable(M, Ty, /*isConstant=*/false,
                                   GlobalValue::LinkOnceODRLinkage,
                                   Constant::getNullValue(Ty), Name);
  Table->setVisibility(GlobalValue::HiddenVisibility);
  Table->setComdat(M.getOrInsertComdat(Name));
  return Table;
}

/// bool missed(bool taken, uint32_t site)
static Function *definePredictor(Module &M) {
  IRBuilder<> B(M.getContext());
  Type *Byte = B.getInt8Ty(), *Word = B.getInt32Ty();
  GlobalVariable *Outcomes =
      addTable(M, "__bisheng_probe_outcomes", Byte, 1 << OutcomeBits);
  // The last is the history of all branches.
  GlobalVariable *Histories =
      addTable(M, "__bisheng_probe_histories", Word, HistorySlots + 1);
  Histories->setThreadLocal(true);

  Function *F = addFunction(M, B.getInt1Ty(), {B.getInt1Ty(), Word});
  F->addFnAttr(Attribute::NoInline);
  B.SetInsertPoint(&F->front());
  Value *Taken = B.CreateFreeze(F->getArg(0)), *Site = F->getArg(1);
  Value *Own = B.CreateThreadLocalAddress(Histories);
  auto Misses = [&](Value *Slot, unsigned Bits, uint32_t Multiplier) {
    Value *Place = B.CreateGEP(Word, Own, Slot);
    Value *History = B.CreateLoad(Word, Place);
    B.CreateStore(
        B.CreateOr(B.CreateShl(History, 1), B.CreateZExt(Taken, Word)), Place);
    Value *Context = B.CreateAdd(B.CreateAnd(History, (1 << Bits) - 1), Site);
    Value *Index = B.CreateLShr(B.CreateMul(Context, B.getInt32(Multiplier)),
                                32 - OutcomeBits);
    Value *Outcome = B.CreateGEP(Byte, Outcomes, Index);
    LoadInst *Guess = B.CreateLoad(Byte, Outcome);
    Value *Now = B.CreateZExt(Taken, Byte);
    Guess->setAtomic(AtomicOrdering::Monotonic);
    B.CreateStore(Now, Outcome)->setAtomic(AtomicOrdering::Monotonic);
    return B.CreateICmpNE(Guess, Now);
  };
  Value *ByOwn =
      Misses(B.CreateAnd(Site, HistorySlots - 1), OwnHistoryBits, 0x9E3779B1);
  Value *ByAll =
      Misses(B.getInt32(HistorySlots), SharedHistoryBits, 0x85EBCA6B);
  B.CreateRet(B.CreateAnd(ByOwn, ByAll));
  return F;
}

namespace {

class Prober {
public:
  Prober(Module &M, const Sites &Own)
      : M(M), Own(Own),
        Name(createPGOFuncNameVar(M, GlobalValue::PrivateLinkage, Own.Name)) {}

  void probeChoice(size_t Index, Function &Predictor) const;
  void probeValue(size_t Index) const;

private:
  /// Calls a new function with \p Arguments, and returns that function.
  Function *addProbe(Instruction &Before, ArrayRef<Value *> Arguments) const;
  void count(IRBuilder<> &B, unsigned Counter, Value *Step) const;

  Module &M;
  const Sites &Own;
  GlobalVariable *Name;
};

} // namespace

Function *Prober::addProbe(Instruction &Before,
                           ArrayRef<Value *> Arguments) const {
  IRBuilder<> B(&Before);
  Function *Probe = addFunction(
      M, B.getVoidTy(),
      to_vector(map_range(Arguments, [](Value *V) { return V->getType(); })));
  Probe->addFnAttr(Attribute::AlwaysInline);
  B.CreateCall(Probe, Arguments);
  return Probe;
}

void Prober::count(IRBuilder<> &B, unsigned Counter, Value *Step) const {
  B.CreateIntrinsic(Intrinsic::instrprof_increment_step, {},
                    {Name, B.getInt64(Own.Hash), B.getInt32(Own.counters()),
                     B.getInt32(Counter), B.CreateZExt(Step, B.getInt64Ty())});
}

void Prober::probeChoice(size_t Index, Function &Predictor) const {
  Instruction &Choice = *Own.Choices[Index];
  Function *Probe = addProbe(Choice, Choice.getOperand(0));
  IRBuilder<> B(&Probe->front());
  auto Site = uint32_t(xxh3_64bits(Own.Name + utostr(Index)));
  count(B, Sites::counterOfChoice(Index),
        B.CreateCall(&Predictor, {Probe->getArg(0), B.getInt32(Site)}));
  B.CreateRetVoid();
}

void Prober::probeValue(size_t Index) const {
  ValueSite Site = Own.Values[Index];
  IRBuilder<> B(Site.Entry);
  Value *Test =
      Site.Entry->isConditional() ? Site.Entry->getCondition() : B.getTrue();
  Function *Probe = addProbe(*Site.Entry, {*Site.Where, Test});
  B.SetInsertPoint(&Probe->front());
  B.SetCurrentDebugLocation({});
  Value *Enters = B.CreateICmpEQ(Probe->getArg(1), B.getInt1(Site.EntersIf));
  SwitchInst *Switch =
      B.CreateSwitch(B.CreateFreeze(Probe->getArg(0)), nullptr);
  for (unsigned Number = 0; Number <= LargestValue; ++Number) {
    B.SetInsertPoint(BasicBlock::Create(M.getContext(), "", Probe));
    if (Number)
      Switch->addCase(
          ConstantInt::get(cast<IntegerType>(Probe->getArg(0)->getType()),
                           Number),
          B.GetInsertBlock());
    else
      Switch->setDefaultDest(B.GetInsertBlock());
    count(B, Own.firstCounterOfValue(Index) + Number, Enters);
    B.CreateRetVoid();
  }
}

PreservedAnalyses AddProbesPass::run(Module &M, ModuleAnalysisManager &MAM) {
  auto &FAM = MAM.getResult<FunctionAnalysisManagerModuleProxy>(M).getManager();
  Function *Predictor = nullptr;
  for (Function *F : to_vector(make_pointer_range(M))) {
    Sites Own(*F, FAM);
    if (Own.empty())
      continue;
    if (!Predictor)
      Predictor = definePredictor(M);
    Prober Adder(M, Own);
    for (size_t Index : seq(Own.Choices.size()))
      Adder.probeChoice(Index, *Predictor);
    for (size_t Index : seq(Own.Values.size()))
      Adder.probeValue(Index);
  }
  return Predictor ? PreservedAnalyses::none() : PreservedAnalyses::all();
}
