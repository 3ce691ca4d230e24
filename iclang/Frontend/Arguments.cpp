//===- Arguments.cpp - Line numbers that are only passed on ---------------===//

#include "iclang/Frontend/Arguments.h"
#include "iclang/Frontend/ModuleLog.h"
#include "iclang/Merge/Immediates.h"
#include "clang/AST/Attr.h"
#include "clang/AST/ExprCXX.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace clang;
using namespace bisheng::iclang;

void ArgumentLog::generated(const IntegerLiteral &Literal,
                            llvm::Function *Code) {
  if (!Literal.getLocation().isMacroID() ||
      !computedValue(Where.Sources.getCharacterData(Literal.getLocation())))
    return;
  Generated[&Literal].push_back(Code);
  if (Code && !Holders.contains(Code))
    Holders[Code].Code = Code;
}

/// Whether the front end makes nothing of the values of a call's arguments.
static bool ignoresValues(const FunctionDecl *Callee) {
  if (!Callee || Callee->isConstexpr() || Callee->getBuiltinID())
    return false;
  return llvm::none_of(
      Callee->getDeclContext()->getRedeclContext()->lookup(
          Callee->getDeclName()),
      [](const NamedDecl *Overload) {
        const FunctionDecl *Function = Overload->getAsFunction();
        return Function && llvm::any_of(Function->attrs(), [](const Attr *A) {
                 return isa<EnableIfAttr, DiagnoseIfAttr, AllocSizeAttr,
                            AllocAlignAttr, ArgumentWithTypeTagAttr>(A);
               });
      });
}

void ArgumentLog::take(const IntegerLiteral &Literal, bool IsInitializer,
                       Facts &Found) {
  auto Places = Generated.find(&Literal);
  if (Places == Generated.end() ||
      !llvm::all_of(Places->second, [&](llvm::Function *Code) {
        return Code ? Holders[Code].Code != nullptr : IsInitializer;
      }))
    return;
  LineArgument Passed = {Where.at(Literal.getLocation()),
                         uint32_t(Literal.getValue().getZExtValue())};
  Found.Arguments.push_back(Passed);
  for (llvm::Function *Code : Places->second)
    if (Code)
      Holders[Code].Arguments.push_back(Passed);
  Generated.erase(Places);
}

void ArgumentLog::read(const Stmt *Text, bool IsInitializer, Facts &Found) {
  for (SmallVector<const Stmt *> Pending = {Text};
       !Pending.empty() && !Generated.empty();) {
    const Stmt *Next = Pending.pop_back_val();
    if (!Next)
      continue;
    llvm::append_range(Pending, Next->children());
    auto TakeFrom = [&](const FunctionDecl *Callee, auto Arguments) {
      for (const Expr *Passed : Arguments) {
        const auto *Literal =
            dyn_cast<IntegerLiteral>(Passed->IgnoreParenImpCasts());
        // A narrower type may give a warning for one value and not another.
        const auto *Type = Passed->getType()->getAs<BuiltinType>();
        if (Generated.contains(Literal) && Type && Passed->isPRValue() &&
            llvm::is_contained({BuiltinType::Int, BuiltinType::UInt},
                               Type->getKind()) &&
            ignoresValues(Callee))
          take(*Literal, IsInitializer, Found);
      }
    };
    if (const auto *Call = dyn_cast<CallExpr>(Next);
        Call && !Call->isTypeDependent())
      TakeFrom(Call->getDirectCallee(), Call->arguments());
    else if (const auto *Construction = dyn_cast<CXXConstructExpr>(Next))
      TakeFrom(Construction->getConstructor(), Construction->arguments());
  }
}

using UsesByValue = llvm::DenseMap<uint64_t, SmallVector<llvm::Use *, 1>>;

/// Empty if a number may hide in a larger constant.
static UsesByValue findNumbers(llvm::Function &Code) {
  UsesByValue Uses;
  for (llvm::Instruction &I : llvm::instructions(Code))
    for (llvm::Use &Operand : I.operands()) {
      if (isa<llvm::ConstantDataSequential, llvm::ConstantAggregate>(Operand))
        return UsesByValue();
      const auto *Number = dyn_cast<llvm::ConstantInt>(Operand);
      if (Number && Number->getValue().isIntN(32))
        Uses[Number->getZExtValue()].push_back(&Operand);
    }
  return Uses;
}

void ArgumentLog::describe(const ModuleLog &Log, Facts &Found) {
  llvm::DenseMap<Hash, Holder *> ByKey;
  for (auto &[Code, H] : Holders)
    if (!H.Arguments.empty())
      ByKey[H.Key = Log.keyOf(*Code)] = &H;
  for (Symbol &S : Found.Symbols) {
    Holder *H = ByKey.lookup(S.Is.Key);
    if (!H)
      continue;
    S.Arguments = H->Arguments;
    llvm::DenseMap<uint64_t, size_t> Counts;
    for (const LineArgument &Passed : S.Arguments)
      ++Counts[Passed.Value];
    for (auto &[Value, Uses] : findNumbers(*cast<llvm::Function>(H->Code)))
      if (Counts.lookup(Value) == Uses.size())
        for (llvm::Use *U : Uses)
          H->Users[Value].emplace_back(U->getUser());
  }
}

/// Whether the back end is sure to load a register for \p U, and for no number
/// of its own making.
static bool isPassedInRegister(const llvm::Use &U) {
  constexpr unsigned FewestRegisters = 6;
  const auto *Call = dyn_cast<llvm::CallBase>(U.getUser());
  return Call && !Call->isInlineAsm() && !isa<llvm::IntrinsicInst>(Call) &&
         Call->getCallingConv() == llvm::CallingConv::C &&
         Call->isArgOperand(&U) && U.getOperandNo() < FewestRegisters &&
         U->getType()->isIntegerTy(32) &&
         !isa<llvm::SwitchInst>(Call->getParent()->getTerminator()) &&
         std::none_of(
             Call->arg_begin(), &U,
             [](const llvm::Use &Earlier) {
               return Earlier->getType()->isIntegerTy(128) ||
                      Earlier->getType()->isAggregateType();
             });
}

void ArgumentLog::locate(StringRef Object, Facts &Found) {
  llvm::DenseSet<std::pair<Hash, uint32_t>> Vetted;
  llvm::DenseMap<Hash, std::vector<uint32_t>> Constants;
  for (Holder &H : llvm::make_second_range(Holders)) {
    if (H.Users.empty() || !H.Code)
      continue;
    // By now, code has been inlined and dead blocks are gone.
    for (auto &[Value, Uses] : findNumbers(*cast<llvm::Function>(H.Code))) {
      SmallVector<llvm::WeakVH, 1> Before = H.Users.lookup(Value);
      llvm::SmallPtrSet<llvm::BasicBlock *, 4> Blocks;
      auto IsOwnLoad = [&](llvm::Use *U, llvm::Value *User) {
        return U->getUser() == User && isPassedInRegister(*U) &&
               Blocks.insert(cast<llvm::Instruction>(User)->getParent()).second;
      };
      if (Value > 1 && llvm::equal(Uses, Before, IsOwnLoad))
        Vetted.insert({H.Key, Value});
      else
        Constants[H.Key].push_back(Value);
    }
  }
  for (Symbol &S : Found.Symbols)
    if (!S.Arguments.empty())
      llvm::sort(S.Constants = Constants.lookup(S.Is.Key));
  locateArguments(
      Object,
      [&](Hash Key, uint32_t Value) { return Vetted.contains({Key, Value}); },
      Found);
}
