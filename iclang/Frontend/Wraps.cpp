//===- Wraps.cpp - IClang's hooks into upstream Clang ---------------------===//
//
// As llvm/Wraps.cpp. A case in test/iclang fails if any of these stops firing.
//
//===----------------------------------------------------------------------===//

#include "iclang/Frontend/Hooks.h"
#include "clang/AST/ExprCXX.h"
#include "clang/Sema/Ownership.h"
#include "llvm/IR/Function.h"
#include "llvm/Wrap.h"

using namespace clang;
using bisheng::iclang::Hooks;

BISHENG_WRAP(ExprResult, parseInitializer, (Parser * This, Decl *D),
             "_ZN5clang6Parser16ParseInitializerEPNS_4DeclE") {
  if (Hooks::Active)
    if (const auto *Variable = dyn_cast_if_present<VarDecl>(D))
      if (Expr *StandIn = Hooks::Active->skipInitializer(*Variable, *This))
        return StandIn;
  return parseInitializerUpstream(This, D);
}

BISHENG_WRAP(void, generateCode,
             (void *This, GlobalDecl Function, llvm::Function *Code,
              const void *Signature),
             "_ZN5clang7CodeGen15CodeGenFunction12GenerateCodeENS_"
             "10GlobalDeclEPN4llvm8FunctionERKNS0_14CGFunctionInfoE") {
  auto Upstream = [&] {
    generateCodeUpstream(This, Function, Code, Signature);
  };
  Hooks::Active ? Hooks::Active->generate(Function, *Code, Upstream)
                : Upstream();
}

BISHENG_WRAP(
    void, generateInitializer,
    (void *This, const VarDecl *D, llvm::GlobalVariable *Variable,
     bool Constructs),
    "_ZN5clang7CodeGen13CodeGenModule28EmitCXXGlobalVarDeclInitFuncEPKNS_"
    "7VarDeclEPN4llvm14GlobalVariableEb") {
  auto Upstream = [&] {
    generateInitializerUpstream(This, D, Variable, Constructs);
  };
  Hooks::Active ? Hooks::Active->initialize(*D, *Variable, Upstream)
                : Upstream();
}

static void noteMention(llvm::Value *Address) {
  if (Hooks::Active)
    if (auto *Value = dyn_cast<llvm::GlobalValue>(Address))
      Hooks::Active->mentioned(*Value);
}

BISHENG_WRAP(llvm::Constant *, findVariable,
             (void *This, const VarDecl *D, llvm::Type *Type, bool ToDefine),
             "_ZN5clang7CodeGen13CodeGenModule18GetAddrOfGlobalVarEPKNS_"
             "7VarDeclEPN4llvm4TypeENS0_15ForDefinition_tE") {
  llvm::Constant *Found = findVariableUpstream(This, D, Type, ToDefine);
  noteMention(Found);
  return Found;
}

BISHENG_WRAP(llvm::Constant *, findFunction,
             (void *This, GlobalDecl Function, llvm::Type *Type, bool ForVTable,
              bool AtOnce, bool ToDefine),
             "_ZN5clang7CodeGen13CodeGenModule17GetAddrOfFunctionENS_"
             "10GlobalDeclEPN4llvm4TypeEbbNS0_15ForDefinition_tE") {
  llvm::Constant *Found =
      findFunctionUpstream(This, Function, Type, ForVTable, AtOnce, ToDefine);
  noteMention(Found);
  return Found;
}

BISHENG_WRAP(llvm::FunctionCallee, findStructor,
             (void *This, GlobalDecl Function, const void *Signature,
              llvm::FunctionType *Type, bool AtOnce, bool ToDefine),
             "_ZN5clang7CodeGen13CodeGenModule27getAddrAndTypeOfCXXStructorENS_"
             "10GlobalDeclEPKNS0_14CGFunctionInfoEPN4llvm12FunctionTypeEbNS0_"
             "15ForDefinition_tE") {
  llvm::FunctionCallee Found =
      findStructorUpstream(This, Function, Signature, Type, AtOnce, ToDefine);
  noteMention(Found.getCallee());
  return Found;
}

BISHENG_WRAP(
    void *, generateScalar, (void *This, const Expr *E, bool IsIgnored),
    "_ZN5clang7CodeGen15CodeGenFunction14EmitScalarExprEPKNS_4ExprEb") {
  if (Hooks::Active)
    if (const auto *Literal =
            dyn_cast<IntegerLiteral>(E->IgnoreParenImpCasts()))
      Hooks::Active->generatedLiteral(*Literal);
  return generateScalarUpstream(This, E, IsIgnored);
}

BISHENG_WRAP(
    void, describeClass, (void *This, const RecordDecl *Class),
    "_ZN5clang7CodeGen11CGDebugInfo17completeClassDataEPKNS_10RecordDeclE") {
  if (!Hooks::Active ||
      Hooks::Active->describesVTable(*cast<CXXRecordDecl>(Class)))
    describeClassUpstream(This, Class);
}

BISHENG_WRAP(void, releaseModule, (void *This),
             "_ZN5clang7CodeGen13CodeGenModule7ReleaseEv") {
  auto Upstream = [&] { releaseModuleUpstream(This); };
  Hooks::Active ? Hooks::Active->finishModule(Upstream) : Upstream();
}

BISHENG_WRAP(void, lookUpByArguments,
             (void *This, DeclarationName Name, SourceLocation Location,
              ArrayRef<Expr *> Arguments, void *Found),
             "_ZN5clang4Sema23ArgumentDependentLookupENS_15DeclarationNameENS_"
             "14SourceLocationEN4llvm8ArrayRefIPNS_4ExprEEERNS_9ADLResultE") {
  if (Hooks::Active)
    Hooks::Active->lookedUpByArguments(Name);
  lookUpByArgumentsUpstream(This, Name, Location, Arguments, Found);
}

static bool noteIfIncomplete(bool IsIncomplete, QualType Type) {
  if (IsIncomplete && Hooks::Active)
    Hooks::Active->foundIncomplete(Type);
  return IsIncomplete;
}

BISHENG_WRAP(bool, testComplete,
             (void *This, SourceLocation Location, QualType Type, int Kind,
              void *Diagnoser),
             "_ZN5clang4Sema23RequireCompleteTypeImplENS_14SourceLocationENS_"
             "8QualTypeENS0_16CompleteTypeKindEPNS0_13TypeDiagnoserE") {
  return noteIfIncomplete(
      testCompleteUpstream(This, Location, Type, Kind, Diagnoser), Type);
}

BISHENG_WRAP(bool, requireComplete,
             (void *This, SourceLocation Location, QualType Type, int Kind,
              void *Diagnoser),
             "_ZN5clang4Sema19RequireCompleteTypeENS_14SourceLocationENS_"
             "8QualTypeENS0_16CompleteTypeKindERNS0_13TypeDiagnoserE") {
  return noteIfIncomplete(
      requireCompleteUpstream(This, Location, Type, Kind, Diagnoser), Type);
}

BISHENG_WRAP(bool, requireCompleteOr,
             (void *This, SourceLocation Location, QualType Type, int Kind,
              unsigned Message),
             "_ZN5clang4Sema19RequireCompleteTypeENS_14SourceLocationENS_"
             "8QualTypeENS0_16CompleteTypeKindEj") {
  return noteIfIncomplete(
      requireCompleteOrUpstream(This, Location, Type, Kind, Message), Type);
}

/// A std::source_location spells its function without passing spellFunction.
static void noteSpellings(const APValue &Address) {
  const APValue &Fields = cast<UnnamedGlobalConstantDecl>(
                              Address.getLValueBase().get<const ValueDecl *>())
                              ->getValue();
  for (unsigned Index : llvm::seq(Fields.getStructNumFields()))
    if (const APValue &Field = Fields.getStructField(Index); Field.isLValue())
      Hooks::Active->spelledFunction(
          cast<StringLiteral>(Field.getLValueBase().get<const Expr *>())
              ->getString());
}

BISHENG_WRAP(APValue, evaluateLocation,
             (const SourceLocExpr *This, const ASTContext &Context,
              const Expr *Default),
             "_ZNK5clang13SourceLocExpr17EvaluateInContextERKNS_"
             "10ASTContextEPKNS_4ExprE") {
  if (Hooks::Active) {
    SourceLocation Location = This->getLocation();
    if (const auto *Argument = dyn_cast_if_present<CXXDefaultArgExpr>(Default))
      Location = Argument->getUsedLocation();
    if (const auto *Member = dyn_cast_if_present<CXXDefaultInitExpr>(Default))
      Location = Member->getUsedLocation();
    Hooks::Active->evaluatedLocation(Location);
  }
  APValue Value = evaluateLocationUpstream(This, Context, Default);
  if (Hooks::Active &&
      This->getIdentKind() == SourceLocIdentKind::SourceLocStruct)
    noteSpellings(Value);
  return Value;
}

BISHENG_WRAP(std::string, spellFunction,
             (PredefinedIdentKind Kind, const Decl *Function, bool Elaborate),
             "_ZN5clang14PredefinedExpr11ComputeNameB5cxx11ENS_"
             "19PredefinedIdentKindEPKNS_4DeclEb") {
  std::string Name = spellFunctionUpstream(Kind, Function, Elaborate);
  if (Hooks::Active)
    Hooks::Active->spelledFunction(Name);
  return Name;
}
