//===- Precompile.cpp - Precompiles the preamble --------------------------===//

#include "iclang/Frontend/Directives.h"
#include "iclang/Frontend/QuietClang.h"
#include "clang/Basic/DiagnosticParse.h"
#include "clang/Basic/DiagnosticSema.h"
#include "clang/Frontend/FrontendActions.h"
#include "clang/Lex/Preprocessor.h"
#include "clang/Lex/PreprocessorOptions.h"
#include "clang/Sema/Sema.h"
#include "clang/Serialization/ASTWriter.h"

using namespace clang;
using namespace bisheng::iclang;
namespace iclang = bisheng::iclang;

/// Whether a pragma is in force that a precompiled header would forget.
static bool hasOpenPragma(Sema &S) {
  return S.VisContext || !S.PragmaAttributeStack.empty() ||
         !S.ExtnameUndeclaredIdentifiers.empty() ||
         S.PragmaClangBSSSection.Valid || S.PragmaClangDataSection.Valid ||
         S.PragmaClangRodataSection.Valid || S.PragmaClangRelroSection.Valid ||
         S.PragmaClangTextSection.Valid;
}

static std::vector<MacroAnnotation> findAnnotations(const Preprocessor &PP) {
  std::vector<MacroAnnotation> All;
  for (const auto &[Spelling, Name] : PP.getIdentifierTable()) {
    if (!Name->isDeprecatedMacro() && !Name->isRestrictExpansion() &&
        !Name->isFinal())
      continue;
    auto Add = [&, Macro = Spelling](MacroAnnotation::Kinds Kind,
                                     SourceLocation At, StringRef Message) {
      All.push_back({Kind, Macro.str(), Message.str(), At.getRawEncoding()});
    };
    const auto &Known = PP.getMacroAnnotations(Name);
    if (const auto &Info = Known.DeprecationInfo)
      Add(MacroAnnotation::Deprecated, Info->Location, Info->Message);
    if (const auto &Info = Known.RestrictExpansionInfo)
      Add(MacroAnnotation::Restricted, Info->Location, Info->Message);
    if (Known.FinalAnnotationLoc)
      Add(MacroAnnotation::Final, *Known.FinalAnnotationLoc, "");
  }
  return All;
}

/// Each piece in the current buffer lies between a line feed and a null.
static StringRef findScratchText(const SourceManager &Sources) {
  for (unsigned Index :
       llvm::reverse(llvm::seq(Sources.local_sloc_entry_size())))
    if (const SrcMgr::SLocEntry &Entry = Sources.getLocalSLocEntry(Index);
        isScratch(Entry))
      return Entry.getFile()
          .getContentCache()
          .getBufferDataIfLoaded()
          ->rtrim('\0')
          .substr(1);
  return "";
}

/// Clang emits a function's alias from a precompiled header only if it is used.
static bool hasAlias(const DeclContext &Scope) {
  return llvm::any_of(Scope.decls(), [](const Decl *D) {
    return isa<NamespaceDecl, LinkageSpecDecl, RecordDecl>(D)
               ? hasAlias(*cast<DeclContext>(D))
               : D->hasDefiningAttr();
  });
}

namespace {

/// Notes what a precompiled header cannot carry over.
class PreambleWatcher : public PPCallbacks {
public:
  PreambleWatcher(Preprocessor &PP, bool &HasObstacle, int &OpenPragmas)
      : PP(PP), HasObstacle(HasObstacle), OpenPragmas(OpenPragmas) {}

  void PragmaDirective(SourceLocation Location, PragmaIntroducerKind) override {
    if (!PP.getSourceManager().isWrittenInBuiltinFile(Location))
      OpenPragmas += nestingOfPragma(currentPragma(PP));
  }
  void MacroExpands(const clang::Token &Name, const MacroDefinition &Macro,
                    SourceRange, const MacroArgs *) override {
    HasObstacle |= Macro.getMacroInfo()->isBuiltinMacro() &&
                   llvm::is_contained({"__DATE__", "__TIME__", "__TIMESTAMP__"},
                                      Name.getIdentifierInfo()->getName());
  }

private:
  Preprocessor &PP;
  bool &HasObstacle;
  int &OpenPragmas;
};

/// Also lists what Clang forgets in a precompiled header.
class Precompiler : public PCHGenerator {
public:
  Precompiler(CompilerInstance &Clang, std::shared_ptr<PCHBuffer> Image,
              Preamble &Result)
      : PCHGenerator(Clang.getPreprocessor(), Clang.getModuleCache(),
                     /*OutputFile=*/"",
                     /*isysroot=*/"", std::move(Image), Clang.getCodeGenOpts(),
                     /*Extensions=*/{},
                     /*AllowASTWithErrors=*/false, /*IncludeTimestamps=*/false),
        Clang(Clang), Result(Result) {}

  void HandleTranslationUnit(ASTContext &Context) override {
    PCHGenerator::HandleTranslationUnit(Context);
    if (!hasEmittedPCH())
      return;
    for (const Decl *Field : Clang.getSema().UnusedPrivateFields)
      Result.UnusedFields.push_back(getWriter().getDeclID(Field).getRawValue());
    if (Context.getLangOpts().CPlusPlus)
      listInitialized(*Context.getTranslationUnitDecl());
  }

private:
  void listInitialized(const DeclContext &Scope) {
    for (const Decl *D : Scope.decls()) {
      const auto *Variable = dyn_cast<VarDecl>(D);
      if (isa<NamespaceDecl, LinkageSpecDecl>(D))
        listInitialized(*cast<DeclContext>(D));
      else if (Variable && Variable->hasInit() && !Variable->isTemplated() &&
               !Variable->getTemplateSpecializationKind() &&
               !Variable->hasConstantInitialization())
        Result.Initialized.push_back(getWriter().getDeclID(D).getRawValue());
    }
  }

  CompilerInstance &Clang;
  Preamble &Result;
};

class PrecompileAction : public GeneratePCHAction {
public:
  PrecompileAction(const Job &J, QuietClang &Owner, Preamble &Result)
      : Read(J), Owner(Owner), Result(Result) {}

  std::shared_ptr<PCHBuffer> Image = std::make_shared<PCHBuffer>();

private:
  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &Clang,
                                                 StringRef) override {
    return std::make_unique<Precompiler>(Clang, Image, Result);
  }
  bool BeginSourceFileAction(CompilerInstance &Clang) override {
    Preprocessor &PP = Clang.getPreprocessor();
    PP.addPPCallbacks(
        std::make_unique<PreambleWatcher>(PP, HasObstacle, OpenPragmas));
    // These take the end of the preamble for that of the file.
    Owner.OnMessage = [this](auto, const Diagnostic &Info) {
      if (Info.getID() == diag::ext_empty_translation_unit ||
          Info.getID() == diag::warn_pragma_pack_no_pop_eof)
        HasObstacle = true;
    };
    Read.attachToPreprocessor(PP);
    return GeneratePCHAction::BeginSourceFileAction(Clang);
  }
  void EndSourceFileAction() override {
    CompilerInstance &Clang = getCompilerInstance();
    Result.IsUsable =
        !HasObstacle && !OpenPragmas && Clang.hasSema() &&
        !hasOpenPragma(Clang.getSema()) &&
        // It would forget which sections are writable.
        Clang.getASTContext().SectionInfos.empty() &&
        !hasAlias(*Clang.getASTContext().getTranslationUnitDecl());
    Result.Messages = Owner.Messages;
    Result.Warnings = Clang.getDiagnosticClient().getNumWarnings();
    Result.LastLocation = Owner.LastLocation.getRawEncoding();
    Result.Annotations = findAnnotations(Clang.getPreprocessor());
    Result.Scratch = findScratchText(Clang.getSourceManager());
    Result.Dependencies = Read.getDependencies();
    const SourceManager &Sources = Clang.getSourceManager();
    for (const auto &[File, Content] :
         llvm::make_range(Sources.fileinfo_begin(), Sources.fileinfo_end()))
      Result.Files.push_back(Content->OrigEntry->getName().str());
  }

  Dependencies Read;
  QuietClang &Owner;
  Preamble &Result;
  bool HasObstacle = false;
  int OpenPragmas = 0;
};

} // namespace

Preamble iclang::precompile(const Job &J, SmallVectorImpl<char> &Image) {
  Preamble Result;
  Result.Text = J.Leading;
  std::string Leading = J.Source.take_front(J.Leading.Size).str();
  Job Shortened = J;
  Shortened.Source = Leading;
  QuietClang Compiler(Shortened);

  Compiler.Clang.getFrontendOpts().ProgramAction = frontend::GeneratePCH;
  Compiler.Clang.getPreprocessorOpts().GeneratePreamble = true;

  PrecompileAction Action(J, Compiler, Result);
  if (!Compiler.run(Action))
    Result.IsUsable = false;
  Image = std::move(Action.Image->Data);
  return Result;
}
