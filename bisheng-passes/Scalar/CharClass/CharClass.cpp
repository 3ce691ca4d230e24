//===- CharClass.cpp - The functions of ctype.h, in place -----------------===//
//
//   c = tolower(c);    ->    c = table[c];                 with glibc
//                            c ^= (c - 'A' < 26u) << 5;    with musl
//
// The C headers do some of this by macros, which C++ may not have.
//
//===----------------------------------------------------------------------===//

#include "bisheng-passes/Scalar/CharClass/CharClass.h"
#include "bisheng-passes/Analysis/LoopContext.h"
#include "bisheng-passes/Analysis/MathCalls.h"
#include "bisheng-passes/LoopUtils/Eligibility.h"
#include "bisheng-passes/Support/Remarks.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/InstCombine/InstCombine.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"

using namespace llvm;
using namespace bisheng;

namespace {

struct CharFunction {
  StringLiteral Name;
  /// The first and last character of each range that it accepts, or changes, in
  /// ASCII.
  StringLiteral Ranges;
  /// The function that gives glibc's table.
  StringLiteral Table;
  /// Its bit in that table on a little-endian target, or zero if it converts.
  unsigned Mask;
  /// If it converts, the item for which nl_langinfo gives the locale's table.
  unsigned Item = 0;
};

} // namespace

static constexpr StringLiteral LocaleFunction = "nl_langinfo";
static constexpr StringLiteral Classes = "__ctype_b_loc";
static constexpr CharFunction Functions[] = {
    {"tolower", "AZ", "__ctype_tolower_loc", 0, 3},
    {"toupper", "az", "__ctype_toupper_loc", 0, 1},
    {"isupper", "AZ", Classes, 0x100},
    {"islower", "az", Classes, 0x200},
    {"isalpha", "AZaz", Classes, 0x400},
    {"isxdigit", "09AFaf", Classes, 0x1000},
    {"isspace", "\t\r  ", Classes, 0x2000},
    {"isprint", " ~", Classes, 0x4000},
    {"isgraph", "!~", Classes, 0x8000},
    {"ispunct", "!/:@[`{~", Classes, 0x4},
    {"isalnum", "09AZaz", Classes, 0x8}};

static const CharFunction *functionOf(const Instruction &I) {
  const auto *Call = dyn_cast<CallInst>(&I);
  if (!Call || !Call->getType()->isIntegerTy(32) || Call->arg_size() != 1 ||
      Call->getArgOperand(0)->getType() != Call->getType() ||
      !Call->getCalledFunction())
    return nullptr;
  const CharFunction *Known = find_if(Functions, [&](const CharFunction &Each) {
    return Each.Name == Call->getCalledFunction()->getName();
  });
  return Known != std::end(Functions) && mayBeBuiltin(*Call) ? Known : nullptr;
}

static Value *isBetween(IRBuilder<> &B, Value *Char, int First, int Last) {
  return B.CreateICmpULE(
      B.CreateSub(Char, ConstantInt::getSigned(Char->getType(), First)),
      B.getInt32(Last - First));
}

/// musl has these classes in every locale.
static Value *expandAsAscii(IRBuilder<> &B, const CharFunction &Known,
                            Value *Char) {
  constexpr unsigned CaseBit = 5;
  Value *Matches = B.getFalse();
  for (StringRef Rest = Known.Ranges; !Rest.empty(); Rest = Rest.drop_front(2))
    Matches = B.CreateOr(isBetween(B, Char, Rest[0], Rest[1]), Matches);
  Matches = B.CreateZExt(Matches, Char->getType());
  return Known.Mask ? Matches
                    : B.CreateXor(Char, B.CreateShl(Matches, CaseBit));
}

/// The place where glibc keeps the address of the thread's table.
static Value *tablePlaceFor(IRBuilder<> &B, const CharFunction &Known) {
  CallInst *Place =
      B.CreateCall(B.GetInsertBlock()->getModule()->getOrInsertFunction(
          Known.Table, B.getPtrTy()));
  Place->setDoesNotAccessMemory();
  Place->setDoesNotThrow();
  Place->addFnAttr(Attribute::WillReturn);
  return Place;
}

namespace {

struct Expansion {
  CallInst *Call;
  const CharFunction *Known;
  /// The end of the loop's preheader.
  Instruction *Before;
  /// For a conversion with glibc, whether the loop repays fetching the table.
  Value *IsLong;
};

} // namespace

static Value *classifyByTable(const Expansion &E) {
  IRBuilder<> B(E.Before);
  Value *Place = tablePlaceFor(B, *E.Known);
  B.SetInsertPoint(E.Call);
  Value *Entry = B.CreateGEP(B.getInt16Ty(), B.CreateLoad(B.getPtrTy(), Place),
                             E.Call->getArgOperand(0));
  return B.CreateAnd(
      B.CreateZExt(B.CreateLoad(B.getInt16Ty(), Entry), B.getInt32Ty()),
      E.Known->Mask);
}

/// The table that the library would convert by, or null to leave that to it.
/// The thread's table is stale once another thread has set the locale.
static Value *currentTable(const Expansion &E) {
  BasicBlock *Short = E.Before->getParent();
  IRBuilder<> B(
      SplitBlockAndInsertIfThen(E.IsLong, E.Before, /*Unreachable=*/false));
  Value *Own = B.CreateLoad(B.getPtrTy(), tablePlaceFor(B, *E.Known));
  CallInst *Current =
      B.CreateCall(Short->getModule()->getOrInsertFunction(
                       LocaleFunction, B.getPtrTy(), B.getInt32Ty()),
                   B.getInt32(E.Known->Item));
  Current->setDoesNotThrow();
  Value *None = ConstantPointerNull::get(B.getPtrTy());
  Value *Fetched = B.CreateSelect(
      B.CreateICmpEQ(Own,
                     B.CreateConstGEP1_32(B.getInt32Ty(), Current, -INT8_MIN)),
      Own, None);
  PHINode *Table =
      PHINode::Create(B.getPtrTy(), 2, "", E.Before->getParent()->begin());
  Table->addIncoming(None, Short);
  Table->addIncoming(Fetched, B.GetInsertBlock());
  return Table;
}

static Value *convertByTable(const Expansion &E) {
  Value *Table = currentTable(E);
  Value *Char = E.Call->getArgOperand(0);
  IRBuilder<> B(E.Call);
  Instruction *ByTable = nullptr;
  Instruction *ByCall = nullptr;
  SplitBlockAndInsertIfThenElse(
      B.CreateAnd(B.CreateIsNotNull(Table),
                  isBetween(B, Char, INT8_MIN, UINT8_MAX)),
      E.Call, &ByTable, &ByCall,
      MDBuilder(B.getContext()).createBranchWeights(15, 1));
  PHINode *Result =
      PHINode::Create(Char->getType(), 2, "", E.Call->getIterator());
  B.SetInsertPoint(ByTable);
  Result->addIncoming(
      B.CreateLoad(Char->getType(), B.CreateGEP(Char->getType(), Table, Char)),
      ByTable->getParent());
  B.SetInsertPoint(ByCall);
  CallInst *Kept = B.Insert(cast<CallInst>(E.Call->clone()));
  // This keeps a later run of the pass away from it.
  Kept->addFnAttr(Attribute::NoBuiltin);
  Result->addIncoming(Kept, ByCall->getParent());
  return Result;
}

/// Whether \p L may change the locale, or wait for a thread that does.
static bool mayChangeLocale(const Loop &L) {
  return any_of(L.blocks(), [](const BasicBlock *BB) {
    return any_of(*BB, [](const Instruction &I) {
      return I.isAtomic() || I.isVolatile() || isOpaqueCall(I);
    });
  });
}

static constexpr StringLiteral GlibcAttribute = "bisheng-glibc";

void bisheng::markGlibcFunctions(Module &M) {
  for (const CharFunction &Known : Functions)
    if (Function *F = M.getFunction(Known.Name); F && F->isDeclaration())
      F->addFnAttr(GlibcAttribute);
}

static bool callsGlibc(const CallInst &Call) {
  const Triple &Target = Call.getModule()->getTargetTriple();
  return Call.hasFnAttr(GlibcAttribute) && Target.isGNUEnvironment() &&
         Target.isLittleEndian();
}

static Expected<Expansion> planExpansion(CallInst &Call, Loop &L,
                                         FunctionAnalysisManager &FAM) {
  constexpr unsigned LeastConversions = 4;
  Function &F = *Call.getFunction();
  const Triple &Target = F.getParent()->getTargetTriple();
  if (!callsGlibc(Call) && !Target.isMusl())
    return refuse(Reason::UnknownLibrary);
  if (isMemoryChecked(F))
    return refuse(Reason::MemoryIsChecked);
  if (Error Refusal = checkScalarLoop(L, FAM))
    return Refusal;
  if (!L.isLoopSimplifyForm())
    return refuse(Reason::ControlFlow);
  Expansion E = {&Call, functionOf(Call), L.getLoopPreheader()->getTerminator(),
                 nullptr};
  if (!callsGlibc(Call) || E.Known->Mask)
    return E;
  const GlobalValue *Taken = F.getParent()->getNamedValue(LocaleFunction);
  if (mayChangeLocale(L) ||
      (Taken && !(isa<Function>(Taken) && Taken->isDeclaration())))
    return refuse(Reason::Call);
  if (!FAM.getResult<DominatorTreeAnalysis>(F).dominates(Call.getParent(),
                                                         L.getLoopLatch()))
    return refuse(Reason::TooLittleGain);
  auto &SE = FAM.getResult<ScalarEvolutionAnalysis>(F);
  const SCEV *Last = SE.getBackedgeTakenCount(&L);
  SCEVExpander Expander(SE, "char");
  if (isa<SCEVCouldNotCompute>(Last) ||
      !Expander.isSafeToExpandAt(Last, E.Before))
    return refuse(Reason::UnknownCount);
  E.IsLong = IRBuilder<>(E.Before).CreateICmpUGE(
      Expander.expandCodeFor(Last, nullptr, E.Before),
      ConstantInt::get(Last->getType(), LeastConversions - 1, false, true));
  return E;
}

PreservedAnalyses CharClassPass::run(Function &F,
                                     FunctionAnalysisManager &FAM) {
  if (!isEnabled(F, Transformation::CharClass) ||
      none_of(instructions(F), functionOf))
    return PreservedAnalyses::all();
  canonicalizeLoops(F, FAM);
  SmallVector<Expansion> Planned;
  for (Instruction *I : to_vector(make_pointer_range(
           make_filter_range(instructions(F), functionOf)))) {
    Loop *L = FAM.getResult<LoopAnalysis>(F).getLoopFor(I->getParent());
    if (!L)
      continue;
    Expected<Expansion> E = planExpansion(cast<CallInst>(*I), *L, FAM);
    if (!E) {
      Remark(Transformation::CharClass, *I, E.takeError())
          << "call of " << functionOf(*I)->Name << " kept";
      continue;
    }
    Remark(Transformation::CharClass, *I, "Expanded")
        << "expanded " << E->Known->Name << " in place";
    Planned.push_back(*E);
  }
  if (Planned.empty())
    return PreservedAnalyses::allInSet<AllAnalysesOn<Function>>();
  for (const Expansion &E : Planned) {
    IRBuilder<> B(E.Call);
    E.Call->replaceAllUsesWith(
        !callsGlibc(*E.Call)
            ? expandAsAscii(B, *E.Known, E.Call->getArgOperand(0))
        : E.Known->Mask ? classifyByTable(E)
                        : convertByTable(E));
    E.Call->eraseFromParent();
  }
  FAM.invalidate(F, PreservedAnalyses::none());
  InstCombinePass().run(F, FAM);
  return PreservedAnalyses::none();
}
