//===- LtoHooks.h - What our patches to LLVM's LTO call ---------*- C++ -*-===//

#ifndef BISHENG_LLVM_LTOHOOKS_H
#define BISHENG_LLVM_LTOHOOKS_H

#include "llvm/LTO/LTO.h"

namespace bisheng {

/// \p Config, with what else decides a job's code added to its cache key.
llvm::lto::Config withOurCacheKey(llvm::lto::Config Config);

/// Called with each of the link's bitcode files, under its final name.
void noteInput(const llvm::lto::InputFile &Input);

/// Sets the options of LLVM's that a link needs, once its own have been parsed.
void setUpBackEnd();

/// Called before upstream chooses ThinLTO's imports from \p Index.
void prepareImports(llvm::ModuleSummaryIndex &Index);

using DefinitionsByModule =
    llvm::DenseMap<llvm::StringRef, llvm::GVSummaryMapTy>;
using ExportsByModule =
    llvm::DenseMap<llvm::StringRef, llvm::FunctionImporter::ExportSetTy>;

/// Puts into each module's cache key which of the functions that it names are
/// taken from other libraries.
void keyByImportedFunctions(
    llvm::ModuleSummaryIndex &Index, const DefinitionsByModule &Definitions,
    const llvm::FunctionImporter::ImportListsTy &Imports,
    ExportsByModule &Exports);

} // namespace bisheng

#endif // BISHENG_LLVM_LTOHOOKS_H
