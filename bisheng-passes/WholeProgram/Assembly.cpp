//===- Assembly.cpp - The symbols that assembly code may name -------------===//

#include "bisheng-passes/WholeProgram/Assembly.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;
using namespace bisheng;
using namespace bisheng::ipo;

/// LTO keeps what assembly outside functions refers to. This emits nothing.
static constexpr StringLiteral Reference = ".set .Lbisheng.named.v1, ";
/// !{name, the static symbol of that name, ...}
static constexpr StringLiteral StaticsMetadata = "bisheng.named.v1";

/// The words of \p Text that are no mnemonic, directive, number or register
/// with a prefix.
static SmallVector<StringRef> operandWordsOf(StringRef Text) {
  auto IsLetter = [](char C) { return isAlnum(C) || C == '_' || C == '.'; };
  SmallVector<StringRef> Words;
  bool IsFirst = true;
  while (!Text.empty()) {
    StringRef Gap = Text.take_until(IsLetter);
    StringRef Word = Text.drop_front(Gap.size()).take_while(IsLetter);
    Text = Text.drop_front(Gap.size() + Word.size());
    IsFirst |= Gap.find_first_of("\n;") != StringRef::npos;
    if (!std::exchange(IsFirst, false) && !Gap.ends_with("%") &&
        !Word.empty() && (isAlpha(Word.front()) || Word.front() == '_'))
      Words.push_back(Word);
  }
  return Words;
}

void ipo::noteSymbolsOfAssembly(Module &M) {
  if (!M.getTargetTriple().isOSBinFormatELF())
    return;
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

/// \p Text with the names that the statics in \p Named have now.
static std::string withNewNames(StringRef Text, const MDNode &Named) {
  StringMap<StringRef> NewNames;
  for (unsigned I = 0; I + 1 < Named.getNumOperands(); I += 2)
    if (auto *Static =
            mdconst::dyn_extract_or_null<GlobalValue>(Named.getOperand(I + 1)))
      NewNames[cast<MDString>(Named.getOperand(I))->getString()] =
          Static->getName();
  std::string Result;
  const char *Done = Text.begin();
  for (StringRef Word : operandWordsOf(Text)) {
    if (auto Found = NewNames.find(Word); Found != NewNames.end()) {
      Result.append(Done, Word.begin()).append(Found->second);
      Done = Word.end();
    }
  }
  return Result.append(Done, Text.end());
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
      auto &Call = cast<CallBase>(I);
      const auto &Old = *cast<InlineAsm>(Call.getCalledOperand());
      Call.setCalledOperand(InlineAsm::get(
          Old.getFunctionType(), withNewNames(Old.getAsmString(), *Named),
          Old.getConstraintString(), Old.hasSideEffects(), Old.isAlignStack(),
          Old.getDialect(), Old.canThrow()));
      Call.setMetadata(Kind, nullptr);
    }
  }
}
