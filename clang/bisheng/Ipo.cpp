//===- Ipo.cpp - The front end's part in -ip and -ipo ---------------------===//
//
// Describes each structure of the user's, and pins those whose layout the
// source shows an interest in. The layout passes prove their own safety, so a
// pin that is missed changes no result that C defines.
//
//===----------------------------------------------------------------------===//

#include "clang/bisheng/Ipo.h"
#include "clang/AST/ASTContext.h"
#include "clang/AST/Attr.h"
#include "clang/AST/DynamicRecursiveASTVisitor.h"
#include "clang/AST/RecordLayout.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/bisheng/Hooks.h"
#include "llvm/bisheng/Ipo/Pipeline.h"
#include "llvm/bisheng/Ipo/Report.h"

using namespace clang;
using namespace bisheng;
using ipo::Obstacle;

namespace {

struct Pin {
  Obstacle What;
  SourceLocation At;
};

/// The compile whose structures are to be described, if any.
CompilerInstance *Watched = nullptr;
llvm::MapVector<const RecordDecl *, llvm::StructType *> Lowered;

const RecordDecl *recordOf(QualType T) {
  if (T.isNull())
    return nullptr;
  const RecordDecl *R = T->getBaseElementTypeUnsafe()->getAsRecordDecl();
  return R && !R->isDependentType() && !R->isInvalidDecl() ? R->getDefinition()
                                                           : nullptr;
}

bool isUsers(const RecordDecl &R) {
  const SourceManager &Sources = R.getASTContext().getSourceManager();
  return !Sources.isInSystemHeader(R.getLocation()) && !R.isImplicit() &&
         !R.isLambda();
}

class PinFinder : public ConstDynamicRecursiveASTVisitor {
public:
  explicit PinFinder(const SourceManager &Sources) : Sources(Sources) {
    ShouldVisitTemplateInstantiations = true;
    ShouldWalkTypesOfTypeLocs = false;
  }

  bool TraverseDecl(const Decl *D) override {
    return !D || Sources.isInSystemHeader(D->getLocation()) ||
           ConstDynamicRecursiveASTVisitor::TraverseDecl(D);
  }

  /// What is only checked while compiling is nothing that the program observes.
  bool TraverseStaticAssertDecl(const StaticAssertDecl *) override {
    return true;
  }

  bool VisitFieldDecl(const FieldDecl *Field) override {
    if (Field->getParent()->isUnion())
      pin(Field->getType(), Obstacle::Union, Field->getLocation());
    return true;
  }

  bool VisitOffsetOfExpr(const OffsetOfExpr *E) override {
    pin(E->getTypeSourceInfo()->getType(), Obstacle::Offsetof, E->getExprLoc());
    return true;
  }

  bool VisitCastExpr(const CastExpr *E) override {
    if (E->getCastKind() != CK_BitCast)
      return true;
    QualType To = E->getType()->getPointeeType();
    QualType From = E->getSubExpr()->getType()->getPointeeType();
    if (!To.isNull() && !From.isNull() && !To->isVoidType() &&
        !From->isVoidType() && recordOf(To) != recordOf(From))
      for (QualType Side : {To, From})
        pin(Side, Obstacle::Cast, E->getExprLoc());
    return true;
  }

  bool VisitCallExpr(const CallExpr *Call) override {
    const FunctionDecl *Callee = Call->getDirectCallee();
    if (!Callee)
      return true;
    bool IsStreamed = Callee->getOverloadedOperator() == OO_LessLess;
    if (IsStreamed || Callee->hasAttr<FormatAttr>() ||
        (Callee->isVariadic() && !Callee->getBuiltinID()))
      for (unsigned I = IsStreamed ? 0 : Callee->getNumParams();
           I < Call->getNumArgs(); ++I)
        pinSizesIn(Call->getArg(I));
    return true;
  }

  llvm::MapVector<const RecordDecl *, Pin> Pins;

private:
  void pin(QualType T, Obstacle What, SourceLocation At) {
    if (const RecordDecl *R = recordOf(T))
      Pins.try_emplace(R, Pin{What, At});
  }

  void pinSizesIn(const Expr *E) {
    E = E->IgnoreParenCasts();
    if (const auto *Size = dyn_cast<UnaryExprOrTypeTraitExpr>(E))
      return pin(Size->getTypeOfArgument(), Obstacle::Sizeof, E->getExprLoc());
    const auto *Sum = dyn_cast<BinaryOperator>(E);
    // sizeof a / sizeof a[0] is a count.
    if (!Sum ||
        (Sum->getOpcode() == BO_Div &&
         isa<UnaryExprOrTypeTraitExpr>(Sum->getRHS()->IgnoreParenCasts())))
      return;
    pinSizesIn(Sum->getLHS());
    pinSizesIn(Sum->getRHS());
  }

  const SourceManager &Sources;
};

class Describer {
public:
  explicit Describer(const ASTContext &Context) : Context(Context) {}

  ipo::Record describe(const RecordDecl &R, std::optional<Pin> Pinned) {
    Result = {};
    Found = Pinned;
    const TypedefNameDecl *Alias = R.getTypedefNameForAnonDecl();
    llvm::raw_string_ostream Name(Result.Name);
    (Alias ? cast<NamedDecl>(Alias) : &R)
        ->getNameForDiagnostic(Name, Context.getPrintingPolicy(), true);
    std::tie(Result.File, Result.Line) = placeOf(R.getLocation());
    Result.Size = Context.getASTRecordLayout(&R).getSize().getQuantity();
    addFields(R, 0, "");
    if (Found) {
      auto [File, Line] = placeOf(Found->At);
      Result.Pin = Found->What;
      Result.PinnedAt = File + ":" + llvm::utostr(Line);
    }
    return std::move(Result);
  }

private:
  std::pair<std::string, unsigned> placeOf(SourceLocation At) const {
    PresumedLoc Place = Context.getSourceManager().getPresumedLoc(At);
    if (Place.isInvalid())
      return {};
    SmallString<128> File(Place.getFilename());
    for (auto &[From, To] : reverse(Watched->getCodeGenOpts().DebugPrefixMap))
      if (llvm::sys::path::replace_path_prefix(File, From, To))
        break;
    return {File.str().str(), Place.getLine()};
  }

  void pinIf(bool Holds, Obstacle What, const Decl &At) {
    if (Holds && !Found)
      Found = {What, At.getLocation()};
  }

  void addFields(const RecordDecl &R, int64_t Start,
                 const std::string &Prefix) {
    auto SetsAlignment = [](const Decl &D) {
      return D.hasAttr<PackedAttr>() || D.hasAttr<AlignedAttr>() ||
             D.hasAttr<MaxFieldAlignmentAttr>();
    };
    pinIf(R.isUnion(), Obstacle::Union, R);
    pinIf(R.hasFlexibleArrayMember(), Obstacle::FlexibleArray, R);
    pinIf(SetsAlignment(R), Obstacle::Packed, R);
    const ASTRecordLayout &Layout = Context.getASTRecordLayout(&R);
    if (const auto *Class = dyn_cast<CXXRecordDecl>(&R))
      for (const CXXBaseSpecifier &Base : Class->bases())
        if (const auto *Part = Base.getType()->getAsCXXRecordDecl();
            !Base.isVirtual())
          addFields(*Part,
                    Start + Layout.getBaseClassOffset(Part).getQuantity(),
                    Prefix);
    for (const FieldDecl *Field : R.fields()) {
      pinIf(SetsAlignment(*Field), Obstacle::Packed, *Field);
      QualType T = Field->getType();
      uint64_t Bit = Layout.getFieldOffset(Field->getFieldIndex());
      int64_t Begin = Start + int64_t(Bit / CHAR_BIT);
      std::string Name = Prefix + Field->getNameAsString();
      const RecordDecl *Inner = T->isArrayType() ? nullptr : recordOf(T);
      if (Inner && isUsers(*Inner)) {
        addFields(*Inner, Begin, Field->getName().empty() ? Name : Name + ".");
        continue;
      }
      uint64_t Bits = Field->isBitField() ? Field->getBitWidthValue()
                                          : Context.getTypeSize(T);
      const ArrayType *Array = Context.getAsArrayType(T);
      pinIf(Array && !Bits, Obstacle::FlexibleArray, *Field);
      Result.Fields.push_back(
          {Name, Begin,
           Start + int64_t(llvm::divideCeil(Bit + Bits, CHAR_BIT))});
    }
  }

  const ASTContext &Context;
  ipo::Record Result;
  std::optional<Pin> Found;
};

} // namespace

void ipo::noteLoweredRecord(const RecordDecl *Record, llvm::StructType *Type) {
  if (Watched)
    Lowered[Record] = Type;
}

void ipo::describeRecords() {
  if (!Watched || !Watched->hasASTContext() ||
      Watched->getDiagnostics().hasErrorOccurred())
    return;
  const ASTContext &Context = Watched->getASTContext();
  PinFinder Finder(Context.getSourceManager());
  Finder.TraverseAST(Context);
  for (const RecordDecl *R : llvm::make_first_range(Finder.Pins))
    Lowered.try_emplace(R, nullptr);
  Describer Writer(Context);
  for (auto [R, Type] : std::exchange(Lowered, {})) {
    if (!isUsers(*R))
      continue;
    auto *Pinned = Finder.Pins.find(R);
    ipo::Record Described = Writer.describe(
        *R, Pinned == Finder.Pins.end() ? std::nullopt
                                        : std::optional(Pinned->second));
    Described.Type = Type;
    ipo::thisJob().Records.push_back(std::move(Described));
  }
}

llvm::Error ipo::prepareCompile(CompilerInstance &Compiler,
                                const IpoOptions &Options) {
  CodeGenOptions &CodeGen = Compiler.getCodeGenOpts();
  bool Annotates = Options.optimizes() && CodeGen.OptimizationLevel >= 2 &&
                   !CodeGen.OptimizeSize && !CodeGen.DisableLLVMPasses;
  Watched = Annotates ? &Compiler : nullptr;
  Lowered.clear();
  thisJob() = {};
  thisJob().Options = Options;
  thisJob().KeepsTypeTests =
      CodeGen.WholeProgramVTables || CodeGen.DevirtualizeSpeculatively;
  thisJob().ChecksLeaks =
      Compiler.getLangOpts().Sanitize.has(SanitizerKind::Leak);
  // These give type tests on virtual calls, and types on vtables.
  CodeGen.WholeProgramVTables |= Annotates;
  CodeGen.LTOUnit |= Annotates;
  if ((Options.optimizes() || Options.Reports) &&
      CodeGen.getDebugInfo() == llvm::codegenoptions::NoDebugInfo)
    CodeGen.setDebugInfo(llvm::codegenoptions::LocTrackingOnly);
  return openReport(Options);
}
