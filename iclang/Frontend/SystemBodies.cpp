//===- SystemBodies.cpp - Skips unused bodies in system headers -----------===//

#include "iclang/Frontend/SystemBodies.h"
#include "bisheng-passes/Support/Assert.h"
#include "iclang/Frontend/ASTScanner.h"
#include "clang/AST/Attr.h"
#include "clang/Lex/Preprocessor.h"
#include "clang/Sema/Sema.h"

using namespace clang;
using namespace bisheng::iclang;

namespace {

class PragmaWatcher : public PPCallbacks {
public:
  explicit PragmaWatcher(SystemBodies &Owner) : Owner(Owner) {}
  void PragmaDirective(SourceLocation Location, PragmaIntroducerKind) override {
    Owner.noteTrace(Location);
  }

private:
  SystemBodies &Owner;
};

} // namespace

void SystemBodies::start(Sema &Analyser) {
  BISHENG_ASSERT(!S, "a compile starts once");
  S = &Analyser;
  S->PP.addPPCallbacks(std::make_unique<PragmaWatcher>(*this));
}

/// Whether Clang has no use for the body unless code refers to the function.
static bool isNeededOnlyIfUsed(const FunctionDecl &Function) {
  const auto *Method = dyn_cast<CXXMethodDecl>(&Function);
  if (isa<CXXDestructorDecl>(Function) || Function.getFriendObjectKind() ||
      Function.getParentFunctionOrMethod(/*LexicalParent=*/true) ||
      Function.getTemplateSpecializationKind() ||
      Function.hasAttr<UsedAttr>() || Function.hasAttr<ConstructorAttr>() ||
      Function.hasAttr<DestructorAttr>() || Function.isMultiVersion() ||
      Function.hasAttr<AsmLabelAttr>())
    return false;
  return Function.isTemplated() ||
         (Function.isInlined() && !Function.hasAttr<GNUInlineAttr>() &&
          !Function.isInExternCContext() && Function.isFirstDecl() &&
          !(Method && Method->isVirtual()));
}

Hash SystemBodies::keyOf(const FunctionDecl &Function) {
  auto [File, Offset] =
      S->SourceMgr.getDecomposedExpansionLoc(Function.getLocation());
  auto [Known, IsNew] = FileKeys.try_emplace(File);
  if (OptionalFileEntryRef Entry =
          IsNew ? S->SourceMgr.getFileEntryRefForID(File) : std::nullopt;
      Entry &&
      S->SourceMgr.isInSystemHeader(S->SourceMgr.getLocForStartOfFile(File)))
    Known->second = hashOf(Entry->getName()) | 1;
  return Known->second ? mix(Known->second, Offset) : 0;
}

bool SystemBodies::skips(const FunctionDecl &Function) {
  if (!S->getLangOpts().CPlusPlus || !S->Diags.getSuppressSystemWarnings())
    return false;
  Hash Key = keyOf(Function);
  if (!Key || !isNeededOnlyIfUsed(Function))
    return false;
  Candidates.emplace_back(&Function, Key);
  return llvm::binary_search(ToSkip, Key) && Skipped.insert(&Function).second;
}

void SystemBodies::noteTrace(SourceLocation Location) {
  if (Candidates.empty())
    return;
  if (!S->CodeSynthesisContexts.empty())
    Location = S->CodeSynthesisContexts.front().PointOfInstantiation;
  else if (const FunctionDecl *Function =
               Location.isValid() ? nullptr
                                  : S->getCurFunctionDecl(/*AllowLambda=*/true))
    Location = Function->getLocation();
  if (Location.isValid() && (Traces.empty() || Traces.back() != Location))
    Traces.push_back(S->SourceMgr.getExpansionLoc(Location));
}

void SystemBodies::noteUse(const FunctionDecl &Function) {
  if (Candidates.empty() || !Function.isTemplateInstantiation())
    return;
  Instantiated.insert(Function.getTemplateInstantiationPattern());
  noteTrace(Function.getPointOfInstantiation());
  // The error stops all further instantiation, and the generation of code.
  if (Function.hasSkippedBody() && !std::exchange(Found.LacksSystemBody, true))
    S->Diags.Report(S->Diags.getCustomDiagID(DiagnosticsEngine::Fatal,
                                             "a skipped body is needed"));
}

void SystemBodies::finish() {
  const SourceManager &Sources = S->SourceMgr;
  llvm::sort(Traces);
  auto LeftTrace = [&](const FunctionDecl &Function) {
    SourceLocation Begin = Sources.getExpansionLoc(Function.getLocation());
    SourceLocation End =
        Sources.getExpansionRange(Function.getEndLoc()).getEnd();
    auto Next = llvm::lower_bound(Traces, Begin);
    // What a body includes has locations of its own.
    return (Next != Traces.end() && *Next <= End) || End < Begin ||
           declaresExternal(Function) ||
           Sources.getBufferData(Sources.getFileID(Begin))
               .substr(Sources.getFileOffset(Begin),
                       End.getRawEncoding() - Begin.getRawEncoding())
               .contains("include");
  };
  // The functions that one macro defines share a key.
  llvm::DenseSet<Hash> Used;
  for (auto [Function, Key] : Candidates) {
    bool IsReferenced = !Function->isTemplated() && Function->isReferenced();
    bool IsSkipped = Skipped.contains(Function);
    Found.LacksSystemBody |= IsSkipped && IsReferenced;
    if (IsReferenced || Instantiated.contains(Function) ||
        (!IsSkipped && LeftTrace(*Function)))
      Used.insert(Key);
  }
  for (auto [Function, Key] : Candidates)
    if (!Used.contains(Key))
      Found.UnusedBodies.push_back(Key);
  llvm::sort(Found.UnusedBodies);
}
