//===- AppLibrary.cpp - What -fapp-library tells the link -----------------===//

#include "llvm/bisheng/AppLibrary.h"

using namespace llvm;
using namespace bisheng;

/// The most thread-local data, in one file, that may leave emulation.
static constexpr uint64_t MostNativeTlsBytes = 4096;

static void addMarker(Module &M, const Twine &Name) {
  if (M.getNamedValue(Name.str()))
    return;
  Constant *Byte = ConstantInt::get(Type::getInt8Ty(M.getContext()), 0);
  auto *Marker = new GlobalVariable(M, Byte->getType(), /*isConstant=*/true,
                                    GlobalValue::WeakAnyLinkage, Byte, Name);
  Marker->setVisibility(GlobalValue::HiddenVisibility);
}

/// Emulation ignores a variable's model, and a library that dlopen loads can
/// have only the dynamic ones.
static uint64_t prepareForNativeTls(Module &M) {
  uint64_t Bytes = 0;
  for (GlobalValue &Each : M.global_values()) {
    if (!Each.isThreadLocal())
      continue;
    Each.setThreadLocalMode(GlobalValue::GeneralDynamicTLSModel);
    if (isa<GlobalVariable>(Each) && !Each.isDeclaration())
      Bytes += M.getDataLayout().getTypeAllocSize(Each.getValueType());
  }
  return Bytes;
}

PreservedAnalyses app::RecordExportsPass::run(Module &M,
                                              ModuleAnalysisManager &) const {
  SmallVector<GlobalValue *> Used;
  for (bool ByCompilerOnly : {false, true})
    collectUsedGlobalVariables(M, Used, ByCompilerOnly);
  SmallPtrSet<GlobalValue *, 4> Kept(from_range, Used);

  // Whoever uses an inline function or a template has a copy, and the standard
  // library's headers mark all of theirs.
  SmallVector<StringRef> Exported;
  for (GlobalValue &Each : M.global_values())
    if (!Each.isDeclarationForLinker() && !Each.hasLocalLinkage() &&
        !Each.hasAppendingLinkage() && !Each.hasHiddenVisibility() &&
        (!Each.isDiscardableIfUnused() || Kept.contains(&Each)) &&
        (!Marked || Marked->contains(Each.getName())))
      Exported.push_back(GlobalValue::dropLLVMManglingEscape(Each.getName()));

  for (StringRef Name : Exported)
    addMarker(M, ExportMarker + Name);
  addMarker(M, FileMarker);
  if (EmulatesTls && prepareForNativeTls(M) > MostNativeTlsBytes)
    addMarker(M, LargeTlsMarker);
  return PreservedAnalyses::none();
}
