//===- Steps.h - Our work on lld's symbol table -----------------*- C++ -*-===//

#ifndef BISHENG_LLD_APPLIBRARY_STEPS_H
#define BISHENG_LLD_APPLIBRARY_STEPS_H

#include "ELF/Config.h"
#include "ELF/InputFiles.h"
#include "ELF/SymbolTable.h"
#include "ELF/Symbols.h"

namespace bisheng::app {

using lld::elf::Ctx;
using lld::elf::InputFile;
using lld::elf::Symbol;

// Exports.cpp

/// The files that were compiled with -fapp-library.
llvm::DenseSet<const InputFile *> filesWithMarkers(Ctx &Link);
/// Hides what a library need not export, and returns the names.
std::vector<llvm::StringRef> chooseExports(Ctx &Link);
void hide(Symbol &Which);

// HiddenNames.cpp

/// Leaves \p Names in the output, for explainUndefinedSymbols() in other links.
void recordHiddenNames(Ctx &Link, llvm::ArrayRef<llvm::StringRef> Names);
void explainUndefinedSymbols(Ctx &Link);

// ThreadLocals.cpp

/// The variable that \p Name stands for under emulated TLS, or else \p Name.
llvm::StringRef withoutEmulation(llvm::StringRef Name);
/// Keeps the variables of bitcode that native code needs by their other name.
void keepEmulatedVariables(Ctx &Link);
/// Has LTO generate native TLS, if nothing outside the bitcode could tell.
void useNativeTlsIfPrivate(Ctx &Link);
/// Hides the symbols that LTO has made for hidden variables.
void hideEmulatedVariables(Ctx &Link);

} // namespace bisheng::app

#endif // BISHENG_LLD_APPLIBRARY_STEPS_H
