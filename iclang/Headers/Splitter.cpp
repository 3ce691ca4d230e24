//===- Splitter.cpp - Cuts the headers' tokens into units -----------------===//
//
// A wrong cut or a wrong guess costs only time. The AST decides what a unit
// declares and whether its bodies are those of functions, and a declaration
// that spans several units belongs to them all.
//
//===----------------------------------------------------------------------===//

#include "iclang/Headers/Splitter.h"
#include "bisheng-passes/Support/Assert.h"

using namespace llvm;
using namespace bisheng::iclang;
namespace tok = clang::tok;

static bool isPragma(uint16_t Kind) {
  return Kind >= PushDiagnostics && Kind <= OtherPragma;
}

void Splitter::startUnit(const HeaderToken &T) {
  endUnit();
  Unit &U = Out.Units.emplace_back();
  U.Head = mix(Scopes.back().Key, hashOf(Out.Files[T.File].Path));
  U.File = T.File;
  U.FirstLine = U.LastLine = T.MacroLine;
  Inclusion = T.Inclusion;
  LastLine = 0;
  IsOpen = true;
  if (Spelling)
    Spelling->Units.emplace_back();
}

void Splitter::endUnit() {
  if (!std::exchange(IsOpen, false))
    return;
  auto Store = [&](SmallVector<uint32_t> &Lines) {
    uint32_t Begin = Out.Lines.size();
    append_range(Out.Lines, Lines);
    Lines.clear();
    return Span{Begin, uint32_t(Out.Lines.size())};
  };
  Out.Units.back().HeadLines = Store(HeadLines);
  Out.Units.back().BodyLines = Store(BodyLines);
}

void Splitter::record(const HeaderToken &T, bool IsInBody) {
  BISHENG_ASSERT(IsOpen && T.File < Out.Files.size(),
                 "a token has no unit or no file");
  Unit &U = Out.Units.back();
  Hash &Key = IsInBody ? U.Body : U.Head;
  Hash Shape = T.Layout;
  if (T.Inclusion != Inclusion) {
    Out.Files[T.File].IsEmbedded = true;
    Shape = mix(Shape + T.Line, hashOf(Out.Files[T.File].Path));
  } else {
    SmallVector<uint32_t> &Lines = IsInBody ? BodyLines : HeadLines;
    Shape = 2 * Shape + (std::exchange(LastLine, T.Line) == T.Line);
    for (uint32_t Line : {T.MacroLine, T.Line}) {
      bool IsNew = Lines.empty() || Lines.back() != Line;
      if (IsNew)
        Lines.push_back(Line);
      Shape = 2 * Shape + IsNew;
    }
    U.LastLine = std::max(U.LastLine, T.Line);
  }
  Key = mix(Key + Shape, T.Text);
  if (Spelling && T.Kind == tok::identifier) {
    HeaderSpelling::Identifiers &Names = Spelling->Units.back();
    (IsInBody ? Names.Body : Names.Head).push_back(T.Text);
  }
}

void Splitter::guess(Hash Name, bool IsFunction) {
  if (!Spelling)
    return;
  const Scope &Around = Scopes.back();
  Declared D = {uint32_t(Out.Units.size() - 1), Name, Around.Owner,
                Around.Namespace};
  D.IsFunction = IsFunction;
  // Rather compile twice than give up on a guess.
  D.IsInert = !Name && !D.Owner && !Now.IsOperator;
  Out.Declarations.push_back(D);
}

void Splitter::endStatement() {
  if (Now.Tokens > 1 && !Now.IsNamespace) {
    const Scope &Around = Scopes.back();
    Hash Name = Now.Name        ? Now.Name
                : Now.ClassName ? Now.ClassName
                                : Now.LastName;
    bool IsPart = Around.IsClass && (Now.IsPartOfClass || !Now.HasParameters ||
                                     Name == Around.Class);
    guess(IsPart || Now.IsOperator ? 0 : Name, Now.HasParameters);
  }
  Now = {};
}

void Splitter::noteBrace(const HeaderToken &T) {
  Out.Units.back().Braces +=
      keyOfBrace(HeaderLine::keyOf(Out.Files[T.File].Path), T.Offset);
}

bool Splitter::continuesAfterBody(uint16_t Kind) const {
  // If that was a class, its range in the AST leaves these attributes out.
  if (isAny(Kind, {tok::kw___attribute, tok::kw___declspec}))
    return Now.HasClassKey;
  // No declaration starts with one of these.
  return isAny(Kind, {tok::comma, tok::l_brace, tok::l_paren, tok::kw_catch,
                      tok::ampamp, tok::pipepipe, tok::equal});
}

void Splitter::readBody(const HeaderToken &T) {
  Pushed += (T.Kind == PushDiagnostics) - (T.Kind == PopDiagnostics);
  Now.Braces += (T.Kind == tok::l_brace) - (T.Kind == tok::r_brace);
  Out.Units.back().ActsUnnamed |= T.Kind == OtherPragma || Pushed < 0 ||
                                  (T.Kind == SetDiagnostic && !Pushed) ||
                                  (!Now.Braces && Pushed);
  if (Now.Braces)
    return;
  noteBrace(T);
  Pushed = 0;
  Now.InBody = false;
  Now.MayHaveEnded = true;
}

/// Reads a brace that opens a scope or an initializer.
void Splitter::openBrace() {
  Scope Inner = Scopes.back();
  if (Now.IsNamespace) {
    Inner.Key = mix(Inner.Key, Now.Key);
    if (!Inner.Namespace)
      Inner.Namespace = Now.Name;
    Inner.IsNamed |= Now.Name != 0;
  } else if (Now.HasClassKey && !Now.IsEnum && !Now.HasEquals) {
    Inner.Key = mix(Inner.Key, Now.ClassName);
    Inner.Class = Now.ClassName;
    if (!Inner.Owner)
      Inner.Owner = Now.ClassName;
    Inner.IsClass = Inner.IsNamed = true;
    Now.Name = Now.ClassName;
  } else {
    ++Now.Braces;
    return;
  }
  endStatement();
  Scopes.push_back(Inner);
}

/// Reads a token that is outside all brackets, and is not one.
void Splitter::readWord(const HeaderToken &T) {
  switch (T.Kind) {
  case tok::identifier:
    Now.LastName = T.Text;
    if (Now.IsNamespace && !Now.Name)
      Now.Name = T.Text;
    if (Now.HasClassKey && !Now.ClassName && !Now.HasBases)
      Now.ClassName = T.Text;
    break;
  case tok::kw_enum:
    Now.IsEnum = true;
    [[fallthrough]];
  case tok::kw_class:
  case tok::kw_struct:
  case tok::kw_union:
    Now.HasClassKey = true;
    Now.HasEquals = Now.HasParameters = false;
    Now.Name = Now.ClassName = 0;
    break;
  case tok::colon:
    Now.HasBases = true;
    if (isAny(LastKind, {tok::kw_public, tok::kw_protected, tok::kw_private}))
      endStatement();
    break;
  case tok::equal:
    Now.HasEquals = true;
    Now.IsNamespace = false;
    Now.Name = Now.Name ? Now.Name : Now.LastName;
    break;
  case tok::kw_namespace:
    Now.IsNamespace = LastKind != tok::kw_using;
    break;
  case tok::kw_operator:
    Now.IsOperator = true;
    break;
  case tok::kw_virtual:
  case tok::kw_friend:
    Now.IsPartOfClass = true;
    break;
  case tok::semi:
    endStatement();
    break;
  default:
    if (isPragma(T.Kind) && Now.Tokens == 1)
      endStatement();
  }
}

void Splitter::readHead(const HeaderToken &T) {
  Unit &U = Out.Units.back();
  ++Now.Tokens;
  Now.Key = mix(Now.Key, T.Text);
  U.ActsUnnamed |=
      startsInstantiation(KindBeforeLast, LastKind, T.Kind) || isPragma(T.Kind);
  U.IsPunctuation &= isAny(T.Kind, {tok::semi, tok::r_brace});

  if (T.Kind == tok::l_paren) {
    if (!Now.Parentheses++ && !Now.Braces) {
      Now.InAttribute = isAny(LastKind, {tok::kw___attribute, tok::kw_alignas,
                                         tok::kw__Alignas, tok::kw_decltype});
      if (!Now.InAttribute && !Now.HasParameters)
        Now.Name = Now.LastName;
    }
  } else if (T.Kind == tok::r_paren) {
    if (!--Now.Parentheses && !Now.Braces)
      Now.HasParameters |= !Now.InAttribute;
  } else if (Now.Parentheses > 0) {
    return;
  } else if (Now.Braces) {
    Now.Braces += (T.Kind == tok::l_brace) - (T.Kind == tok::r_brace);
    if (Now.IsEnum && T.Kind == tok::identifier &&
        isAny(LastKind, {tok::l_brace, tok::comma}))
      guess(T.Text, /*IsFunction=*/false);
  } else if (T.Kind == tok::l_brace) {
    Now.IsNamespace |=
        LastKind == tok::string_literal && KindBeforeLast == tok::kw_extern;
    openBrace();
  } else if (T.Kind == tok::r_brace) {
    bool WasClass = Scopes.back().IsClass;
    if (Scopes.size() > 1)
      Scopes.pop_back();
    // Declarators may follow a class.
    Now = {};
    Now.Tokens = WasClass;
  } else {
    readWord(T);
  }
}

void Splitter::add(const HeaderToken &T) {
  if (std::exchange(Now.MayHaveEnded, false) && !continuesAfterBody(T.Kind))
    endStatement();
  if (!IsOpen || (!Now.Tokens && (T.Inclusion != Inclusion ||
                                  T.MacroLine > Out.Units.back().LastLine)))
    startUnit(T);
  if (T.Kind == tok::l_brace && Now.HasParameters && !Now.IsEnum &&
      !Now.IsNamespace && !Now.InBody && !Now.Parentheses && !Now.Braces) {
    Now.InBody = true;
    Unit &U = Out.Units.back();
    U.Head = mix(U.Head, ++U.Bodies);
    noteBrace(T);
  }
  record(T, Now.InBody);
  Now.InBody ? readBody(T) : readHead(T);
  KindBeforeLast = std::exchange(LastKind, T.Kind);
}

void Splitter::addSystem(Hash Key) {
  if (Now.MayHaveEnded)
    endStatement();
  if (Now.Tokens || Scopes.back().IsNamed)
    Out.Obstacle = "a system header is included inside a declaration";
  endUnit();
  Unit &U = Out.Units.emplace_back();
  U.Head = mix(Scopes.back().Key, Key);
  U.ActsUnnamed = true;
  if (Spelling)
    Spelling->Units.emplace_back();
}

bool Splitter::finish() {
  if (Now.MayHaveEnded)
    endStatement();
  endUnit();
  return !Now.Tokens && Scopes.size() == 1;
}
