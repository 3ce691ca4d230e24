//===- Outline.cpp - Splits preprocessed tokens into items ----------------===//

#include "iclang/Outline.h"
#include "bisheng-passes/Support/Assert.h"

using namespace llvm;
using namespace bisheng::iclang;
namespace tok = clang::tok;

/// Returns the token after "namespace a::b {" or "extern "C" {", or \p Begin if
/// neither starts there.
uint32_t Outline::skipScopeOpening(uint32_t Begin) const {
  if (kind(Begin) == tok::kw_extern && kind(Begin + 1) == tok::string_literal)
    return kind(Begin + 2) == tok::l_brace ? Begin + 3 : Begin;
  uint32_t At = Begin + (kind(Begin) == tok::kw_inline);
  if (kind(At) != tok::kw_namespace)
    return Begin;
  while (!isAny(kind(At), {tok::l_brace, tok::semi, tok::eof}))
    ++At;
  return kind(At) == tok::l_brace ? At + 1 : Begin;
}

uint32_t Outline::addBlock(uint32_t Begin) {
  Hash Key = 0;
  uint32_t End = Begin;
  int Depth = 0;
  do {
    const Token &T = Tokens[End++];
    Depth += (T.Kind == tok::l_brace) - (T.Kind == tok::r_brace);
    Key = mix(Key + T.Layout, T.key());
  } while (Depth && End < Tokens.size());
  Blocks.push_back({{Begin, End}, 0, Key});
  return End;
}

uint32_t Outline::skipDeclaration(uint32_t Begin) {
  int Parentheses = 0, Braces = 0;
  bool HasParameters = false;
  for (uint32_t At = Begin; At < Tokens.size();) {
    uint16_t Kind = kind(At++);
    Parentheses += (Kind == tok::l_paren) - (Kind == tok::r_paren);
    if (Parentheses > 0)
      continue;
    if (Kind == tok::l_brace && HasParameters) {
      At = addBlock(At - 1);
      // Braces in a constructor's initializers look like a body too.
      HasParameters = isAny(kind(At), {tok::comma, tok::l_brace});
      if (!Braces && !HasParameters &&
          !isAny(kind(At), {tok::semi, tok::l_paren, tok::kw_catch}))
        return At;
    } else if (Kind == tok::r_paren) {
      HasParameters = true;
    } else if (isAny(Kind,
                     {tok::l_brace, tok::r_brace, tok::semi, tok::kw_class,
                      tok::kw_struct, tok::kw_union, tok::kw_enum})) {
      HasParameters = false;
      Braces += (Kind == tok::l_brace) - (Kind == tok::r_brace);
      if (Braces < 0 || (!Braces && Kind == tok::semi))
        return At;
    }
  }
  return Tokens.size();
}

Outline::Outline(ArrayRef<Token> Tokens) : Tokens(Tokens) {
  SmallVector<Hash> Scopes = {0};
  for (uint32_t Begin = 0; Begin < Tokens.size();) {
    uint32_t FirstBlock = Blocks.size(), End = skipScopeOpening(Begin);
    bool Opens = End != Begin, Closes = kind(Begin) == tok::r_brace;
    if (!Opens)
      End = kind(Begin) >= tok::NUM_TOKENS ? Begin + 1 : skipDeclaration(Begin);
    BISHENG_ASSERT(Begin < End && End <= Tokens.size(),
                   "items must tile the tokens");
    Item I = {
        {Begin, End}, {FirstBlock, uint32_t(Blocks.size())}, Scopes.back()};
    Hash Spelling = Scopes.back();
    for (Span S : outsideBlocks(I)) {
      I.Key = mix(I.Key, S.End - S.Begin);
      for (const Token &T : tokens(S)) {
        // These move with the length of a body on their line, and have no code.
        bool Floats = isAny(T.Kind, {tok::semi, tok::r_brace});
        I.Key = mix(I.Key + (Floats ? 0 : T.Layout), T.key());
        Spelling = Opens ? mix(Spelling, T.Text) : Spelling;
      }
    }
    if (Opens)
      Scopes.push_back(Spelling);
    else if (Closes && Scopes.size() > 1)
      Scopes.pop_back();

    // All that one macro or #include yields is at one position, so is one item.
    if (Begin && Tokens[Begin - 1].At == Tokens[Begin].At) {
      Item &Last = Items.back();
      Last = {{Last.Tokens.Begin, End},
              {Last.Blocks.Begin, I.Blocks.End},
              mix(Last.Key, I.Key)};
    } else {
      Items.push_back(I);
    }
    for (uint32_t B : I.Blocks.indices())
      Blocks[B].Item = Items.size() - 1;
    Begin = End;
  }
}

SmallVector<Span> Outline::outsideBlocks(const Item &I) const {
  SmallVector<Span> Stretches = {I.Tokens};
  for (uint32_t B : I.Blocks.indices()) {
    Stretches.back().End = Blocks[B].Tokens.Begin;
    Stretches.push_back({Blocks[B].Tokens.End, I.Tokens.End});
  }
  return Stretches;
}

Span Outline::itemsIn(Position Begin, Position End) const {
  auto First = partition_point(Items, [&](const Item &I) {
    return Tokens[I.Tokens.End - 1].At < Begin;
  });
  auto Last = std::partition_point(First, Items.end(), [&](const Item &I) {
    return Tokens[I.Tokens.Begin].At <= End;
  });
  return {uint32_t(First - Items.begin()), uint32_t(Last - Items.begin())};
}

std::optional<uint32_t> Outline::itemAt(Position At) const {
  Span Found = itemsIn(At, At);
  if (At == Outside || Found.Begin == Found.End)
    return std::nullopt;
  return Found.Begin;
}

std::optional<uint32_t> Outline::blockFrom(Position At) const {
  auto Found = partition_point(
      Blocks, [&](const Block &B) { return Tokens[B.Tokens.End - 1].At < At; });
  if (Found == Blocks.end() || Tokens[Items[Found->Item].Tokens.Begin].At > At)
    return std::nullopt;
  return Found - Blocks.begin();
}

std::optional<uint32_t> Outline::blockAt(Position At) const {
  std::optional<uint32_t> Found = blockFrom(At);
  return Found && Tokens[Blocks[*Found].Tokens.Begin].At <= At ? Found
                                                               : std::nullopt;
}

bool bisheng::iclang::hasLastingPragma(ArrayRef<Token> Tokens) {
  int Depth = 0;
  for (const Token &T : Tokens) {
    Depth += (T.Kind == PushDiagnostics) - (T.Kind == PopDiagnostics);
    if (Depth < 0 || T.Kind == OtherPragma ||
        (T.Kind == SetDiagnostic && !Depth))
      return true;
  }
  return Depth;
}
