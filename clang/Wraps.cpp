//===- Wraps.cpp - Every hook into upstream Clang -------------------------===//
//
// As llvm/Wraps.cpp, for the programs that contain Clang. Upstream's OHOS class
// is private, but --wrap reaches its vtable. A test in test/clang fails if any
// of these stops firing.
//
//===----------------------------------------------------------------------===//

#include "clang/AST/ASTContext.h"
#include "clang/AST/Expr.h"
#include "clang/AST/OptionalDiagnostic.h"
#include "clang/Basic/DiagnosticAST.h"
#include "clang/Basic/DiagnosticSema.h"
#include "clang/Basic/TargetInfo.h"
#include "clang/CommandLine.h"
#include "clang/OHOS/CallingConvention.h"
#include "clang/OHOS/ToolChain.h"
#include "llvm/Pipeline.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Wrap.h"

using namespace bisheng;
using namespace llvm::opt;
using clang::driver::Driver;
using clang::driver::ToolChain;

BISHENG_WRAP(llvm::Error, readConfigFile,
             (llvm::cl::ExpansionContext * This, llvm::StringRef Path,
              llvm::SmallVectorImpl<const char *> &Words),
             "_ZN4llvm2cl16ExpansionContext14readConfigFileENS_9StringRefERNS_"
             "15SmallVectorImplIPKcEE") {
  if (llvm::Error E = readConfigFileUpstream(This, Path, Words))
    return E;
  takeConfiguredOptions(Words);
  return llvm::Error::success();
}

BISHENG_WRAP(void, constructOhos,
             (ToolChain * This, Driver &D, const llvm::Triple &T,
              const ArgList &Args),
             "_ZN5clang6driver10toolchains4OHOSC1ERKNS0_"
             "6DriverERKN4llvm6TripleERKNS6_3opt7ArgListE") {
  ohos::prepareDriver(D, Args);
  constructOhosUpstream(This, D, T, Args);
  ohos::addLibraryPaths(*This, Args);
}

BISHENG_WRAP(void, addCxxHeaders,
             (const ToolChain *This, const ArgList &Args,
              ArgStringList &JobArgs),
             "_ZNK5clang6driver10toolchains4OHOS28AddClangCXXStdlibIncludeArgsE"
             "RKN4llvm3opt7ArgListERNS3_11SmallVectorIPKcLj16EEE") {
  if (!ohos::addCxxHeaders(*This, Args, JobArgs))
    addCxxHeadersUpstream(This, Args, JobArgs);
}

BISHENG_WRAP(std::string, runtimePath,
             (const ToolChain *This, const ArgList &Args,
              llvm::StringRef Component, ToolChain::FileType Type,
              bool IsFortran),
             "_ZNK5clang6driver10toolchains4OHOS13getCompilerRTB5cxx11ERKN4llvm"
             "3opt7ArgListENS3_9StringRefENS0_9ToolChain8FileTypeEb") {
  return ohos::runtimePath(
      *This, Args, runtimePathUpstream(This, Args, Component, Type, IsFortran));
}

BISHENG_WRAP(clang::SanitizerMask, sanitizers, (const ToolChain *This),
             "_ZNK5clang6driver10toolchains4OHOS22getSupportedSanitizersEv") {
  return sanitizersUpstream(This) | ohos::extraSanitizers(This->getTriple());
}

// Clang warns that `p + n < p` is always false, which is not so where we keep
// the check. The same diagnostic serves other comparisons, so no -W option can
// turn off just this one.
BISHENG_WRAP(
    bool, emitDiagnostic,
    (clang::DiagnosticsEngine * This, const clang::DiagnosticBuilder &Builder,
     bool Force),
    "_ZN5clang17DiagnosticsEngine14EmitDiagnosticERKNS_17DiagnosticBuilderEb") {
  constexpr uint64_t OfPointers = 2;
  clang::Diagnostic Warning(This, Builder);
  if (pipelineSettings().KeepPointerOverflowChecks &&
      Warning.getID() == clang::diag::warn_comparison_always &&
      Warning.getRawArg(0) == OfPointers)
    return false;
  return emitDiagnosticUpstream(This, Builder, Force);
}

// To clang 15 a cast that is outside an enum's range is still a constant, as
// Boost.MPL before 1.86 needs it to be. 22 has no switch for that.
BISHENG_WRAP(clang::OptionalDiagnostic, noteNotConstant,
             (void *Evaluator, const clang::Expr *Where, unsigned Reason,
              unsigned MoreNotes),
             "_ZN5clang6interp5State7CCEDiagEPKNS_4ExprEjj") {
  if (Reason == clang::diag::note_constexpr_unscoped_enum_out_of_range)
    if (const clang::EnumDecl *Enum = Where->getType()->getAsEnumDecl();
        Enum &&
        Enum->getASTContext().getTargetInfo().getTriple().isOHOSFamily())
      return clang::OptionalDiagnostic();
  return noteNotConstantUpstream(Evaluator, Where, Reason, MoreNotes);
}

BISHENG_WRAP(unsigned, naturalAlignment,
             (const clang::ASTContext *This, const clang::Type *T),
             "_ZNK5clang10ASTContext22getTypeUnadjustedAlignEPKNS_4TypeE") {
  return ohos::naturalAlignment(*This, T, naturalAlignmentUpstream(This, T));
}

BISHENG_WRAP(
    clang::CharUnits, naturalAlignmentInChars,
    (const clang::ASTContext *This, clang::QualType T),
    "_ZNK5clang10ASTContext29getTypeUnadjustedAlignInCharsENS_8QualTypeE") {
  return This->toCharUnitsFromBits(
      naturalAlignmentWrapper(This, T.getTypePtr()));
}

// The first step in choosing an argument's registers.
BISHENG_WRAP(
    clang::QualType, passedAs, (clang::QualType T),
    "_ZN5clang7CodeGen31useFirstFieldIfTransparentUnionENS_8QualTypeE") {
  return ohos::passedAs(passedAsUpstream(T));
}
