//===- Assembly.cpp - The symbols that assembly code may name -------------===//

#include "bisheng-passes/Analysis/WholeProgram/Assembly.h"

#include "llvm/Support/MD5.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;
using namespace bisheng;
using namespace bisheng::ipo;

/// LTO keeps what assembly outside functions refers to. This emits nothing.
static constexpr StringLiteral Reference = ".set .Lbisheng.named.v1, ";
/// !{name, the static symbol of that name, ...}
static constexpr StringLiteral StaticsMetadata = "bisheng.named.v1";

/// The words of \p Text that are no mnemonic, directive, number, register with
/// a prefix or part of a string.
static SmallVector<StringRef> operandWordsOf(StringRef Text) {
  auto IsLetter = [](char C) { return isAlnum(C) || C == '_' || C == '.'; };
  SmallVector<StringRef> Words;
  bool IsFirst = true, IsQuoted = false;
  while (!Text.empty()) {
    StringRef Gap = Text.take_until(IsLetter);
    StringRef Word = Text.drop_front(Gap.size()).take_while(IsLetter);
    Text = Text.drop_front(Gap.size() + Word.size());
    IsFirst |= Gap.find_first_of("\n;") != StringRef::npos;
    IsQuoted ^= (Gap.count('"') - Gap.count("\\\"")) % 2 != 0;
    if (!std::exchange(IsFirst, false) && !IsQuoted && !Gap.ends_with("%") &&
        !Word.empty() && (isAlpha(Word.front()) || Word.front() == '_'))
      Words.push_back(Word);
  }
  return Words;
}

using NewNames = StringMap<StringRef>;

static std::string renamed(StringRef Text, const NewNames &Names) {
  std::string Result;
  const char *Done = Text.begin();
  for (StringRef Word : operandWordsOf(Text)) {
    if (auto Found = Names.find(Word); Found != Names.end()) {
      Result.append(Done, Word.begin()).append(Found->second);
      Done = Word.end();
    }
  }
  return Result.append(Done, Text.end());
}

static void renameIn(Instruction &I, const NewNames &Names) {
  auto &Call = cast<CallBase>(I);
  const auto &Old = *cast<InlineAsm>(Call.getCalledOperand());
  Call.setCalledOperand(
      InlineAsm::get(Old.getFunctionType(), renamed(Old.getAsmString(), Names),
                     Old.getConstraintString(), Old.hasSideEffects(),
                     Old.isAlignStack(), Old.getDialect(), Old.canThrow()));
}

/// The link joins the assembly outside functions into one text. So the statics
/// that are kept for it get names that no other file has.
static void renameStaticsOfModuleAssembly(Module &M) {
  SmallVector<GlobalValue *> Kept;
  for (bool IsForCompiler : {false, true})
    collectUsedGlobalVariables(M, Kept, IsForCompiler);
  SmallVector<StringRef> Words = operandWordsOf(M.getModuleInlineAsm());
  erase_if(Kept, [&](const GlobalValue *Symbol) {
    return !Symbol->hasLocalLinkage() ||
           !is_contained(Words, Symbol->getName());
  });
  if (Kept.empty())
    return;
  std::string File =
      utohexstr(MD5Hash(M.getSourceFileName() + getUniqueModuleId(&M)));
  NewNames Names;
  for (GlobalValue *Static : SetVector<GlobalValue *>(from_range, Kept)) {
    auto Entry = Names.try_emplace(Static->getName()).first;
    Static->setName(Entry->first() + "." + File);
    Entry->second = Static->getName();
  }
  M.setModuleInlineAsm(renamed(M.getModuleInlineAsm(), Names));
  for (Function &F : M)
    for (Instruction &I : instructions(F))
      if (!assemblyOf(I).empty())
        renameIn(I, Names);
}

void ipo::noteSymbolsOfAssembly(Module &M) {
  if (!M.getTargetTriple().isOSBinFormatELF())
    return;
  renameStaticsOfModuleAssembly(M);
  SetVector<StringRef> Externals;
  SetVector<GlobalValue *> Statics;
  auto StaticNamed = [&](StringRef Word) {
    GlobalValue *Symbol = M.getNamedValue(Word);
    return Symbol && Symbol->hasLocalLinkage() ? Symbol : nullptr;
  };
  for (Function &F : M) {
    for (Instruction &I : instructions(F)) {
      SmallVector<Metadata *> Named;
      for (StringRef Word : operandWordsOf(assemblyOf(I))) {
        if (GlobalValue *Static = StaticNamed(Word)) {
          Statics.insert(Static);
          Named.append({MDString::get(M.getContext(), Word),
                        ConstantAsMetadata::get(Static)});
        } else {
          Externals.insert(Word);
        }
      }
      if (!Named.empty())
        I.setMetadata(StaticsMetadata, MDNode::get(M.getContext(), Named));
    }
  }
  for (StringRef Word : operandWordsOf(M.getModuleInlineAsm()))
    if (GlobalValue *Static = StaticNamed(Word))
      Statics.insert(Static);
  if (!Statics.empty())
    appendToCompilerUsed(M, Statics.getArrayRef());
  for (StringRef Word : Externals)
    M.appendModuleInlineAsm((Reference + Word).str());
}

static NewNames presentNamesIn(const MDNode &Named) {
  NewNames Names;
  for (unsigned I = 0; I + 1 < Named.getNumOperands(); I += 2)
    if (auto *Static =
            mdconst::dyn_extract_or_null<GlobalValue>(Named.getOperand(I + 1)))
      Names[cast<MDString>(Named.getOperand(I))->getString()] =
          Static->getName();
  return Names;
}

void ipo::resolveSymbolsOfAssembly(Module &M) {
  if (StringRef Text = M.getModuleInlineAsm(); Text.contains(Reference)) {
    SmallVector<StringRef> Lines(split(Text, '\n'));
    erase_if(Lines, [](StringRef Line) { return Line.starts_with(Reference); });
    M.setModuleInlineAsm(join(Lines, "\n"));
  }
  unsigned Kind = M.getContext().getMDKindID(StaticsMetadata);
  for (Function &F : M) {
    for (Instruction &I : instructions(F)) {
      const MDNode *Named = I.getMetadata(Kind);
      if (!Named)
        continue;
      renameIn(I, presentNamesIn(*Named));
      I.setMetadata(Kind, nullptr);
    }
  }
}
