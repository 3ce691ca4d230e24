//===- Assembly.h - The symbols that assembly code may name -----*- C++ -*-===//

#ifndef BISHENG_PASSES_ANALYSIS_WHOLEPROGRAM_ASSEMBLY_H
#define BISHENG_PASSES_ANALYSIS_WHOLEPROGRAM_ASSEMBLY_H

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/InstrTypes.h"
#include "llvm/IR/Module.h"

namespace bisheng::ipo {

/// The text of \p I if it is inline assembly.
inline llvm::StringRef assemblyOf(const llvm::Instruction &I) {
  const auto *Call = llvm::dyn_cast<llvm::CallBase>(&I);
  return Call && Call->isInlineAsm()
             ? llvm::cast<llvm::InlineAsm>(Call->getCalledOperand())
                   ->getAsmString()
             : "";
}

/// LTO does not read the assembly in functions. It would drop a symbol that
/// only such code names, and rename a static one whose name is taken. The first
/// of these ends a compile, and the second starts the link.
void noteSymbolsOfAssembly(llvm::Module &M);
void resolveSymbolsOfAssembly(llvm::Module &M);

class AssemblyWords {
public:
  explicit AssemblyWords(const llvm::Module &M) {
    add(M.getModuleInlineAsm());
    for (const llvm::Function &F : M)
      for (const llvm::Instruction &I : instructions(F))
        add(assemblyOf(I));
  }

  bool mayName(const llvm::GlobalValue &Symbol) const {
    return Words.contains(
        Symbol.getName().drop_until(isLetter).take_while(isLetter));
  }

private:
  static bool isLetter(char C) { return llvm::isAlnum(C) || C == '_'; }

  void add(llvm::StringRef Text) {
    while (!(Text = Text.drop_until(isLetter)).empty()) {
      Words.insert(Text.take_while(isLetter));
      Text = Text.drop_while(isLetter);
    }
  }

  llvm::StringSet<> Words;
};

} // namespace bisheng::ipo

#endif // BISHENG_PASSES_ANALYSIS_WHOLEPROGRAM_ASSEMBLY_H
