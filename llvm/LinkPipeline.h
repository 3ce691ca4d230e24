//===- LinkPipeline.h - Passes that need a link's facts ---------*- C++ -*-===//

#ifndef LLVM_LINKPIPELINE_H
#define LLVM_LINKPIPELINE_H

#include "llvm/ADT/DenseMap.h"
#include "llvm/Transforms/IPO/FunctionImport.h"

namespace llvm {
class PassBuilder;
} // namespace llvm

namespace bisheng {

/// Sets the options of LLVM's that a link needs, once its own have been parsed.
void setUpBackEnd();

/// Adds PLT inlining and code prefetching to the links that \p PB builds.
void addLinkCallbacks(llvm::PassBuilder &PB);

/// The value of -flto-jobs in the compile that made \p M, or nothing.
llvm::StringRef recordedJobCount(const llvm::Module &M);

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

#endif // LLVM_LINKPIPELINE_H
