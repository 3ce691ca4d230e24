//===- Mentions.cpp - The order in which code asks for symbols ------------===//

#include "iclang/Frontend/Mentions.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;
using namespace bisheng::iclang;

void MentionLog::generate(const GlobalValue &Owner,
                          function_ref<void()> Generate) {
  Hash Key = Log.keyOf(Owner);
  std::vector<Asked> Own;
  SaveAndRestore Enter(Current, &Own);
  Generate();
  ByOwner[Key] = std::move(Own);
}

void MentionLog::share(const GlobalValue &Variable, const Function &Code) {
  std::vector<Asked> Copy = ByOwner.lookup(Log.keyOf(Variable));
  ByOwner[Log.keyOf(Code)] = std::move(Copy);
}

void MentionLog::mention(GlobalValue &Value) {
  if (Current)
    Current->push_back({Log.keyOf(Value), &Value});
  else
    step(Value, Outside, /*IsGenerated=*/false);
}

void MentionLog::step(GlobalValue &Value, Position At, bool IsGenerated) {
  if (TakesSteps)
    Steps.push_back({std::max(At, Steps.empty() ? Outside : Steps.back().At),
                     {Log.keyOf(Value), &Value},
                     IsGenerated});
}

Mention MentionLog::resolve(const Asked &A) const {
  const auto *Given = dyn_cast_if_present<GlobalValue>(A.Given);
  Hash Key = Given ? Log.keyOf(*Given) : A.Key;
  return {Key, Key != A.Key};
}

/// Clang emits what code mentions, even if it then has no use for the address,
/// as with an empty object that is passed by value.
static void referToMentioned(Facts &Found) {
  DenseMap<Hash, uint32_t> Indices(Found.Symbols.size());
  for (auto [Index, S] : enumerate(Found.Symbols))
    Indices[S.Is.Key] = Index;
  for (Symbol &S : Found.Symbols) {
    if (!S.Is.HasCode && !S.Is.InStartup)
      continue;
    SmallDenseSet<uint32_t, 32> Known(from_range, S.References);
    for (Mention M : S.Mentions)
      if (auto Index = Indices.find(M.Key);
          Index != Indices.end() && Known.insert(Index->second).second)
        S.References.push_back(Index->second);
  }
}

void MentionLog::read(const Module &M, Facts &Found) const {
  for (const Step &S : Steps)
    Found.Order.Steps.push_back({S.At, resolve(S.What), S.IsGenerated});
  DenseSet<Hash> BaseDestructors;
  for (const Function &Code : M)
    if (Code.getName().ends_with("D2Ev"))
      BaseDestructors.insert(Log.keyOf(Code));

  for (Symbol &S : Found.Symbols) {
    if (S.Is.Inlined)
      Found.Order.Inlined.push_back(S.Is.Key);
    SmallDenseSet<Hash, 32> Seen;
    if (auto Logged = ByOwner.find(S.Is.Key); Logged != ByOwner.end())
      for (const Asked &A : Logged->second)
        if (Seen.insert(A.Key).second)
          S.Mentions.push_back(resolve(A));
    for (Mention Logged : S.Mentions)
      Seen.insert(Logged.Key);
    // No hook sees those to and from a vtable, which asks for the complete
    // destructor and never for the base one.
    for (uint32_t Index : S.References)
      if (const Symbol::Traits &Used = Found.Symbols[Index].Is;
          !Used.Serial && !Seen.contains(Used.Key))
        S.Mentions.push_back(
            {Used.Key, S.Is.WithVTable && BaseDestructors.contains(Used.Key)});
  }
  referToMentioned(Found);
}

void MentionLog::reorder(Module &M, ArrayRef<Hash> Keys) const {
  DenseMap<Hash, Function *> ByKey;
  for (Function &Code : M)
    ByKey[Log.keyOf(Code)] = &Code;
  for (Hash Key : Keys)
    if (Function *Code = ByKey.lookup(Key))
      M.getFunctionList().splice(M.end(), M.getFunctionList(), Code);
}
