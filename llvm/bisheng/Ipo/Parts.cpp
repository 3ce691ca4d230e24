//===- Parts.cpp - Generates code in parts, for -ipoN ---------------------===//

#include "llvm/bisheng/Ipo/Parts.h"
#include "bisheng-passes/Analysis/WholeProgram/Assembly.h"
#include "llvm/ADT/EquivalenceClasses.h"
#include "llvm/Support/DJB.h"
#include "llvm/bisheng/Ipo/Hooks.h"
#include "llvm/bisheng/Ipo/Pipeline.h"
#include <set>

using namespace llvm;
using namespace bisheng;

static constexpr StringLiteral FileAttribute = "bisheng-file";

void ipo::notePartOfFile(Module &Source) {
  static unsigned Files = 0;
  std::string Number = utostr(Files++);
  for (Function &F : Source)
    if (!F.isDeclaration())
      F.addFnAttr(FileAttribute, Number);
}

/// The functions and globals whose code or contents refer to \p V.
static SmallVector<const GlobalValue *> usersOf(const Value &V) {
  SmallVector<const GlobalValue *> Found;
  SmallVector<const User *> Pending(V.users());
  SmallPtrSet<const User *, 8> Seen;
  while (!Pending.empty()) {
    const User *U = Pending.pop_back_val();
    if (const auto *I = dyn_cast<Instruction>(U))
      Found.push_back(I->getFunction());
    else if (const auto *Symbol = dyn_cast<GlobalValue>(U))
      Found.push_back(Symbol);
    else if (Seen.insert(U).second)
      append_range(Pending, U->users());
  }
  return Found;
}

/// What must be in one object. Null stands for the first part, which has the
/// module's assembly and its special lists.
static EquivalenceClasses<const GlobalValue *>
inseparables(const Module &M, const ipo::AssemblyWords &Assembly) {
  EquivalenceClasses<const GlobalValue *> Sets;
  auto JoinUsers = [&](const Value &V, const GlobalValue *With) {
    for (const GlobalValue *U : usersOf(V))
      Sets.unionSets(With, U);
  };
  Sets.insert(nullptr);
  SmallVector<GlobalValue *> Used;
  collectUsedGlobalVariables(M, Used, /*CompilerUsed=*/false);
  collectUsedGlobalVariables(M, Used, /*CompilerUsed=*/true);
  for (const GlobalValue *Symbol : Used)
    Sets.unionSets(nullptr, Symbol);
  DenseMap<const Comdat *, const GlobalValue *> Leaders;
  for (const GlobalValue &Symbol : M.global_values()) {
    Sets.insert(&Symbol);
    // The order of what is in a named section may matter.
    if (Symbol.hasAppendingLinkage() ||
        (isa<GlobalVariable>(Symbol) && Symbol.hasSection()))
      Sets.unionSets(nullptr, &Symbol);
    if (Assembly.mayName(Symbol)) {
      Sets.unionSets(nullptr, &Symbol);
      JoinUsers(Symbol, nullptr);
    }
    if (const Comdat *Group = Symbol.getComdat())
      Sets.unionSets(Leaders.try_emplace(Group, &Symbol).first->second,
                     &Symbol);
    if (isa<GlobalAlias>(Symbol))
      Sets.unionSets(&Symbol, Symbol.getAliaseeObject());
    else if (const auto *Chosen = dyn_cast<GlobalIFunc>(&Symbol))
      Sets.unionSets(&Symbol, Chosen->getResolverFunction());
    else if (cast<GlobalObject>(Symbol).hasMetadata(LLVMContext::MD_associated))
      Sets.unionSets(nullptr, &Symbol);
  }
  for (const Function &F : M) {
    for (const BasicBlock &BB : F) {
      if (const BlockAddress *Label = BlockAddress::lookup(&BB))
        JoinUsers(*Label, &F);
      if (any_of(BB, [](auto &I) { return !ipo::assemblyOf(I).empty(); }))
        Sets.unionSets(nullptr, &F);
    }
  }
  return Sets;
}

/// Functions go by their files, or else in runs of equal size. Data goes with
/// code that uses it.
static DenseMap<const GlobalValue *, unsigned>
assignParts(const Module &M, unsigned Count,
            const ipo::AssemblyWords &Assembly) {
  EquivalenceClasses<const GlobalValue *> Sets = inseparables(M, Assembly);
  DenseMap<const GlobalValue *, unsigned> OfSet = {
      {Sets.getLeaderValue(nullptr), 0}};
  DenseMap<const GlobalValue *, unsigned> Parts;
  auto Assign = [&](const GlobalValue &Symbol, unsigned Part) {
    Parts[&Symbol] =
        OfSet.try_emplace(Sets.getLeaderValue(&Symbol), Part).first->second;
  };
  uint64_t Total = 1, Done = 0;
  bool IsByFile = false;
  for (const Function &F : M) {
    Total += F.getInstructionCount();
    IsByFile |= F.hasFnAttribute(FileAttribute);
  }
  for (const Function &F : M) {
    Assign(F, IsByFile ? F.getFnAttributeAsParsedInteger(FileAttribute) % Count
                       : Done * Count / Total);
    Done += F.getInstructionCount();
  }
  for (const GlobalValue &Symbol : M.global_values()) {
    if (isa<Function>(Symbol))
      continue;
    SmallVector<const GlobalValue *> Users = usersOf(Symbol);
    Assign(Symbol, Users.empty() ? 0 : Parts.lookup(Users.front()));
  }
  return Parts;
}

static bool generatesInParts() {
  const IpoOptions &Options = ipo::thisJob().Options;
  return Options.Parts || Options.PartForEachFile;
}

ThreadPoolStrategy ipo::limitThreads(ThreadPoolStrategy Usual) {
  if (generatesInParts()) {
    Usual.Limit = true;
    Usual.UseHyperThreads |= Usual.ThreadsRequested != 0;
  }
  if (unsigned Jobs = thisJob().Options.Jobs)
    Usual.ThreadsRequested = std::min(Usual.compute_thread_count(), Jobs);
  return Usual;
}

bool ipo::splitIntoParts(Module &M, unsigned Count,
                         function_ref<void(std::unique_ptr<Module>)> Take) {
  if (!generatesInParts())
    return false;
  AssemblyWords Assembly(M);
  DenseMap<const GlobalValue *, unsigned> Parts =
      assignParts(M, Count, Assembly);
  std::set<unsigned> Occupied = {0};
  // Two outputs of -r may meet in a later link.
  uint32_t Hash = 0;
  for (const GlobalValue &Symbol : M.global_values())
    Hash = djbHash(Symbol.getName(), Hash);
  for (GlobalValue &Symbol : M.global_values()) {
    if (!Symbol.isDeclaration())
      Occupied.insert(Parts[&Symbol]);
    if (!Symbol.hasLocalLinkage() ||
        all_of(usersOf(Symbol), [&](const GlobalValue *U) {
          return Parts[U] == Parts[&Symbol];
        }))
      continue;
    Symbol.setName(Symbol.getName() + ".llvm." + Twine(Hash));
    Symbol.setLinkage(GlobalValue::ExternalLinkage);
    Symbol.setVisibility(GlobalValue::HiddenVisibility);
  }

  for (unsigned Part : Occupied) {
    ValueToValueMapTy Copies;
    std::unique_ptr<Module> Piece = CloneModule(
        M, Copies, [&](const GlobalValue *V) { return Parts[V] == Part; });
    if (Part != 0)
      Piece->setModuleInlineAsm("");
    for (GlobalValue &Symbol : make_early_inc_range(Piece->global_values()))
      if (Symbol.isDeclaration() && Symbol.use_empty())
        Symbol.eraseFromParent();
    Take(std::move(Piece));
    for (Function &F : M)
      if (Parts[&F] == Part && !F.isDeclaration())
        F.deleteBody();
  }
  return true;
}
