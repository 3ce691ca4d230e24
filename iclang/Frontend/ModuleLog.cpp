//===- ModuleLog.cpp - Reads the facts off the IR -------------------------===//

#include "iclang/Frontend/ModuleLog.h"
#include "bisheng-passes/Support/Assert.h"
#include "iclang/Merge/SanitizerLines.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/ValueHandle.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;
using namespace bisheng::iclang;

static bool isSerial(const GlobalValue &Value) {
  return Value.hasPrivateLinkage() || Value.hasAppendingLinkage() ||
         (Value.hasLocalLinkage() && hasSerialName(Value.getName()));
}

Hash ModuleLog::keyOf(const GlobalValue &Value) const {
  return symbolKey(Value.getName(), isSerial(Value), Layer);
}

void ModuleLog::generate(Function &Code, function_ref<void()> Generate) {
  Module &M = *Code.getParent();
  WeakVH LastFunction = &M.getFunctionList().back();
  WeakVH LastVariable =
      M.global_empty() ? nullptr : &*std::prev(M.global_end());
  bool HadVariables = LastVariable;
  Generate();

  SmallVector<Hash, 0> Leftovers;
  auto AddNew = [&](auto List, const Value *Last) {
    for (const GlobalValue &Value : reverse(List)) {
      if (&Value == Last)
        return;
      if (Value.use_empty())
        Leftovers.push_back(keyOf(Value));
    }
  };
  if (LastFunction)
    AddNew(M.functions(), LastFunction);
  if (LastVariable || !HadVariables)
    AddNew(M.globals(), LastVariable);
  Functions[keyOf(Code)] = std::move(Leftovers);
}

void ModuleLog::elide(Function &Code) {
  BISHENG_ASSERT(Code.empty(), "a function has both old code and new");
  BasicBlock *Block = BasicBlock::Create(Code.getContext(), "", &Code);
  new UnreachableInst(Code.getContext(), Block);
  StandIns.insert(Block);
}

Function *ModuleLog::start(GlobalVariable &Variable,
                           function_ref<void()> Generate) {
  Module &M = *Variable.getParent();
  Function *Last = M.empty() ? nullptr : &M.getFunctionList().back();
  Generate();
  DynamicInit.insert(keyOf(Variable));
  auto Made =
      make_range(Last ? std::next(Last->getIterator()) : M.begin(), M.end());
  for (Function &Code : Made)
    if (isSerial(Code))
      DynamicInit.insert(keyOf(Code));
  return Made.empty() ? nullptr : &*Made.begin();
}

/// One that nothing calls, and that has no attributes.
static Function *addFunction(Module &M, GlobalValue::LinkageTypes Linkage,
                             StringRef Name) {
  return Function::Create(
      FunctionType::get(Type::getVoidTy(M.getContext()), /*isVarArg=*/false),
      Linkage, Name, M);
}

static bool isGlobalInit(const GlobalValue &Value) {
  return Value.hasLocalLinkage() &&
         Value.getName().starts_with("_GLOBAL__sub_I_");
}

void ModuleLog::elideGlobalInit(Module &M, StringRef Name) {
  constexpr int DefaultPriority = 65535;
  if (M.getFunction(Name))
    return; // There is a new initializer, so the plan does not hold.
  Function *GlobalInit = addFunction(M, GlobalValue::InternalLinkage, Name);
  elide(*GlobalInit);
  appendToGlobalCtors(M, GlobalInit, DefaultPriority);
}

bool ModuleLog::isElided(const GlobalValue &Value) const {
  const auto *Code = dyn_cast_if_present<Function>(Value.getAliaseeObject());
  return Code && !Code->empty() && StandIns.contains(&Code->front());
}

Symbol::Traits ModuleLog::traitsOf(const GlobalValue &Value) const {
  StringRef Name = Value.getName();
  Symbol::Traits Is;
  Is.Key = keyOf(Value);
  Is.Layer = Layer;
  Is.Serial = isSerial(Value);
  Is.Elided = isElided(Value);
  Is.Defined = !Value.isDeclaration() && !Is.Elided;
  if (Value.isDeclaration())
    Is.ImportedAs = 2 * Value.getVisibility() + Value.hasExternalWeakLinkage();
  Is.Numbered = Name.contains("$_");
  Is.WithVTable = Name.starts_with("_ZT");
  // Whatever its linkage, a function's static comes only with the function.
  bool IsInFunction = Name.starts_with("_ZZ") || Name.starts_with("_ZGVZ") ||
                      Name.starts_with("_ZGRZ");
  Is.Strong = !Value.isDeclaration() && !Value.isDiscardableIfUnused() &&
              !(IsInFunction && isa<GlobalVariable>(Value));
  Is.Required = Is.Strong && !isSerial(Value);
  // A named section holds several symbols, which the merge cannot part. Nor can
  // it tell that two variables with serial names are one.
  const auto *Variable = dyn_cast<GlobalVariable>(&Value);
  Is.InStartup = Is.Defined && isa<Function>(Value) && !Value.hasComdat() &&
                 Value.getSection() == ".text.startup";
  Is.DynamicInit = Variable && DynamicInit.contains(Is.Key);
  bool IsKeptWhole =
      Is.InStartup && (isGlobalInit(Value) || DynamicInit.contains(Is.Key));
  Is.NeverReused = Is.Defined &&
                   ((Value.hasSection() && !IsKeptWhole) ||
                    (Variable && (Variable->hasImplicitSection() ||
                                  (isSerial(Value) && !Variable->isConstant() &&
                                   !Name.starts_with(CheckDataName)))));
  if (const auto *Code =
          dyn_cast_if_present<Function>(Value.getAliaseeObject())) {
    Is.HasCode = Functions.contains(keyOf(*Code));
    Is.NoUnwind = Code->doesNotThrow();
    if (Code->hasFnAttribute(Attribute::SanitizeAddress) &&
        Code->getSubprogram())
      Is.FrameFile = HeaderLine::keyOf(Code->getSubprogram()->getFilename());
    Is.Inlined = Code->hasFnAttribute(Attribute::AlwaysInline);
  }
  return Is;
}

/// Whether assembly might read a file, leave its section, or set up something
/// that other assembly uses.
static bool hasDirective(StringRef Assembly, ArrayRef<StringRef> Harmless) {
  SmallVector<StringRef> Statements;
  SplitString(Assembly, Statements, "\n;:{|");
  return any_of(Statements, [&](StringRef Statement) {
    StringRef Word = getToken(Statement).first;
    return (Word.starts_with(".") && !Word.starts_with(".L") &&
            !is_contained(Harmless, Word)) ||
           Statement.contains(" .req ") || Statement.contains(" = ");
  });
}

static constexpr StringRef InlineDirectives[] = {
    ".byte",  ".short",   ".word",   ".long", ".quad", ".inst",
    ".align", ".p2align", ".balign", ".rept", ".endr"};

/// Whether it starts with ENDBR or BTI only if the module takes its address.
static bool isGuardedIfAddressed(const Value &Any) {
  const auto *Code = dyn_cast<Function>(&Any);
  return Code && Code->hasLocalLinkage() &&
         (Code->hasFnAttribute("branch-target-enforcement") ||
          Code->getParent()->getModuleFlag("branch-target-enforcement") ||
          Code->getParent()->getModuleFlag("cf-protection-branch"));
}

/// A section's members lie in the order of their first mentions. Unless they
/// are all emitted where they are defined, that depends on skipped code.
static bool sharesSectionOnDemand(ArrayRef<const GlobalValue *> Values,
                                  ArrayRef<Symbol> Symbols) {
  StringMap<bool> IsOnDemand;
  for (auto [Value, S] : zip_equal(Values, Symbols)) {
    if (!S.Is.Defined || S.Is.Serial || S.Is.InStartup ||
        !isa<GlobalObject>(Value) || !Value->hasSection() || Value->hasComdat())
      continue;
    auto [Known, IsFirst] = IsOnDemand.try_emplace(Value->getSection());
    Known->second |= !S.Is.Required;
    if (!IsFirst && Known->second)
      return true;
  }
  return false;
}

void ModuleLog::read(const Module &M, Facts &Found,
                     function_ref<void(StringRef, Symbol &)> Describe) const {
  SmallVector<StringRef> Lines;
  SplitString(M.getModuleInlineAsm(), Lines, "\n;");
  // libstdc++ declares a name so, to have its initializer linked.
  if (any_of(Lines,
             [](StringRef Line) { return getToken(Line).first != ".globl"; }))
    Found.Obstacle = "the file has assembly outside its functions";
  if (!M.ifunc_empty())
    Found.Obstacle = "the file has a function in several versions";

  DenseMap<const Value *, uint32_t> Indices;
  DenseMap<Hash, uint32_t> IndicesByKey;
  std::vector<const GlobalValue *> Values;
  for (const GlobalValue &Value : M.global_values()) {
    if (Value.isDeclaration() &&
        (Value.use_empty() || Value.getName().starts_with("llvm.")))
      continue;
    Symbol &S = Found.Symbols.emplace_back();
    S.Is = traitsOf(Value);
    Describe(Value.getName(), S);
    if (isGlobalInit(Value) && (S.Is.InStartup || S.Is.Elided))
      Found.GlobalInit = Value.getName();
    // Only generating a function again shows whether it still causes a static
    // to be emitted that it does not refer to, such as an empty object.
    S.Is.NeverReused |= isa<GlobalVariable>(Value) && Value.hasLocalLinkage() &&
                        Value.use_empty() && !S.Origins.empty();
    Indices[&Value] = IndicesByKey[S.Is.Key] = Values.size();
    Values.push_back(&Value);
  }
  if (sharesSectionOnDemand(Values, Found.Symbols))
    Found.Obstacle = "the order in a named section depends on its uses";

  for (auto [Value, S] : zip_equal(Values, Found.Symbols)) {
    SmallSetVector<const User *, 16> Constants;
    auto AddOperands = [&, &Addressed = S.Addressed](const User &U) {
      const auto *Call = dyn_cast<CallBase>(&U);
      for (const Use &Operand : U.operands()) {
        if (isa<Constant>(Operand) && !isa<ConstantData>(Operand))
          Constants.insert(cast<Constant>(Operand));
        if (!(Call && Call->isCallee(&Operand) && Call->getCalledFunction()) &&
            isGuardedIfAddressed(*Operand))
          Addressed.push_back(keyOf(*cast<Function>(Operand)));
      }
    };
    AddOperands(*Value);
    if (const auto *Code = dyn_cast<Function>(Value))
      for (const Instruction &I : instructions(*Code)) {
        AddOperands(I);
        const auto *Call = dyn_cast<CallBase>(&I);
        if (!Call)
          continue;
        const auto *Assembly = dyn_cast<InlineAsm>(Call->getCalledOperand());
        if (Assembly &&
            hasDirective(Assembly->getAsmString(), InlineDirectives))
          Found.Obstacle = "inline assembly has a directive";
        if (Call->getAttributes().hasFnAttr(Attribute::AlwaysInline))
          if (auto Callee = Indices.find(Call->getCalledOperand());
              Callee != Indices.end())
            Found.Symbols[Callee->second].Is.Inlined = true;
      }
    for (size_t Next = 0; Next < Constants.size(); ++Next) {
      if (!isa<GlobalValue>(Constants[Next]))
        AddOperands(*Constants[Next]);
      else if (auto Used = Indices.find(Constants[Next]); Used != Indices.end())
        S.References.push_back(Used->second);
    }
    if (auto Log = Functions.find(S.Is.Key); Log != Functions.end())
      for (Hash Key : Log->second)
        if (auto Left = IndicesByKey.find(Key); Left != IndicesByKey.end())
          S.References.push_back(Left->second);
  }
}

void ModuleLog::keepAddressed(Module &M,
                              function_ref<bool(Hash)> IsAddressed) const {
  // A variable with this linkage is not emitted.
  for (Function &Code : M)
    if (isGuardedIfAddressed(Code) && !isElided(Code) &&
        IsAddressed(keyOf(Code)))
      new GlobalVariable(M, Code.getType(), /*isConstant=*/true,
                         GlobalValue::AvailableExternallyLinkage, &Code,
                         "iclang.address");
}

void ModuleLog::keepUnwindTables(Module &M) {
  if (M.getUwtable() != UWTableKind::None)
    return;
  // Nothing reaches it, so the merge drops it.
  LLVMContext &Context = M.getContext();
  Function *MayThrow =
      addFunction(M, GlobalValue::PrivateLinkage, "iclang.unwinds");
  ReturnInst::Create(Context, BasicBlock::Create(Context, "", MayThrow));
}

void ModuleLog::removeStandIns(Module &M) const {
  SmallVector<GlobalAlias *> Aliases;
  for (GlobalAlias &Alias : M.aliases())
    if (isElided(Alias))
      Aliases.push_back(&Alias);
  for (GlobalAlias *Alias : Aliases) {
    Function *Declared = Function::Create(
        cast<Function>(Alias->getAliaseeObject())->getFunctionType(),
        GlobalValue::ExternalLinkage, "", M);
    Declared->takeName(Alias);
    Declared->setDSOLocal(Alias->isDSOLocal());
    // With -fno-plt, a call to an alias goes through the GOT.
    if (M.getRtLibUseGOT())
      Declared->addFnAttr(Attribute::NonLazyBind);
    Alias->replaceAllUsesWith(Declared);
  }
  for (GlobalAlias *Alias : Aliases)
    Alias->eraseFromParent();
  for (Function &Code : M)
    if (isElided(Code)) {
      Code.deleteBody();
      Code.setComdat(nullptr);
      // A hidden one would be in the symbol table even so.
      Code.removeDeadConstantUsers();
      if (Code.use_empty())
        Code.setVisibility(GlobalValue::DefaultVisibility);
    }
}
