//===- Outline.h - Splits preprocessed tokens into items --------*- C++ -*-===//
//
// An item is about one declaration at namespace scope, and a block is what
// looks like a function body in it. Both are guesses from punctuation alone. A
// wrong one costs only time, since the plan checks them against the AST.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_ICLANG_OUTLINE_H
#define BISHENG_ICLANG_OUTLINE_H

#include "iclang/Basics.h"
#include "clang/Basic/TokenKinds.h"
#include "llvm/ADT/Sequence.h"

namespace bisheng::iclang {

inline bool isAny(uint16_t Kind,
                  std::initializer_list<clang::tok::TokenKind> Kinds) {
  return llvm::is_contained(Kinds, Kind);
}

/// Whether three tokens in a row start an explicit instantiation in the second.
/// That of a function leaves no trace among the declarations.
inline bool startsInstantiation(uint16_t Before, uint16_t Kind,
                                uint16_t After) {
  namespace tok = clang::tok;
  return Kind == tok::kw_template && After != tok::less &&
         !isAny(Before, {tok::coloncolon, tok::period, tok::arrow});
}

/// Each pragma is one token, of a kind that Clang does not have.
enum PragmaKind : uint16_t {
  PushDiagnostics = clang::tok::NUM_TOKENS,
  SetDiagnostic,
  PopDiagnostics,
  LoopHint,
  OtherPragma
};

/// The kind of a literal that has a computedValue(), which is then its Text.
constexpr uint16_t ComputedNumber = OtherPragma + 1;

struct Token {
  Hash Text;
  Position At;
  /// Zero in an included file.
  uint32_t Line;
  /// A hash of its column, and of whether it starts a line or is from a macro.
  uint32_t Layout;
  /// How far a macro's argument is below the macro's name.
  uint16_t LinesIntoMacro;
  /// A clang::tok::TokenKind, a PragmaKind or ComputedNumber.
  uint16_t Kind;

  /// Keys leave out computed numbers, which the plan compares one by one.
  Hash key() const { return Kind == ComputedNumber ? Kind : Text; }
};

/// Indices from Begin up to End, or none.
struct Span {
  uint32_t Begin = 0, End = 0;

  auto indices() const { return llvm::seq(Begin, End); }
};

class Outline {
public:
  struct Block {
    Span Tokens;
    uint32_t Item;
    Hash Key;
  };
  struct Item {
    Span Tokens, Blocks;
    /// Covers the enclosing namespaces, and not what is in the blocks.
    Hash Key;
  };

  explicit Outline(llvm::ArrayRef<Token> Tokens);

  llvm::ArrayRef<Token> tokens(Span S) const {
    return Tokens.slice(S.Begin, S.End - S.Begin);
  }
  /// The stretches of \p I that lie between its blocks.
  llvm::SmallVector<Span> outsideBlocks(const Item &I) const;
  Span itemsIn(Position Begin, Position End) const;
  std::optional<uint32_t> itemAt(Position At) const;
  std::optional<uint32_t> blockAt(Position At) const;
  /// The block that holds \p At, or else the next one in the same item.
  std::optional<uint32_t> blockFrom(Position At) const;

  llvm::ArrayRef<Token> Tokens;
  std::vector<Item> Items;
  std::vector<Block> Blocks;

private:
  uint16_t kind(uint32_t Index) const {
    return Index < Tokens.size() ? Tokens[Index].Kind : +clang::tok::eof;
  }
  uint32_t skipScopeOpening(uint32_t Begin) const;
  uint32_t addBlock(uint32_t Begin);
  uint32_t skipDeclaration(uint32_t Begin);
};

/// Whether a pragma among \p Tokens may act beyond them.
bool hasLastingPragma(llvm::ArrayRef<Token> Tokens);

} // namespace bisheng::iclang

#endif // BISHENG_ICLANG_OUTLINE_H
