//===- HeaderOutline.h - The leading headers, in units ----------*- C++ -*-===//
//
// A *unit* is a run of whole lines of a project header that holds about one
// declaration or class member. A stretch of a system header is one unit, which
// must not change. Units are cut by punctuation alone; the AST then says what
// each one declares.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_ICLANG_HEADERS_HEADEROUTLINE_H
#define BISHENG_ICLANG_HEADERS_HEADEROUTLINE_H

#include "iclang/Outline.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/StringMap.h"

namespace bisheng::iclang {

/// A file that is not a system header, other than the main file.
struct HeaderFile {
  std::string Path;
  Hash Content = 0;
  /// Not all of its lines belong to units of its own, as when it is included in
  /// the middle of a declaration.
  bool IsEmbedded = false;

  auto fields() { return std::tie(Path, Content, IsEmbedded); }
};

struct Unit {
  static constexpr uint32_t System = UINT32_MAX;

  /// Of the tokens outside and inside what look like function bodies.
  Hash Head = 0, Body = 0;
  /// The sum of keyOfBrace() over the braces around those bodies.
  Hash Braces = 0;
  /// An index into HeaderOutline::Files, or System.
  uint32_t File = System;
  uint32_t FirstLine = 0, LastLine = 0;
  /// Of HeaderOutline::Lines.
  Span HeadLines, BodyLines;
  uint16_t Bodies = 0;
  /// The AST shows each of them to be the body of a function, which no other
  /// code sees into.
  bool HasOpaqueBodies = false;
  /// It has only braces, semicolons, or the opening of a namespace.
  bool IsPunctuation = true;
  /// It has a pragma or an explicit instantiation.
  bool ActsUnnamed = false;
};

/// \p File is a HeaderLine::File.
inline Hash keyOfBrace(uint32_t File, uint32_t Offset) {
  return mix(mix(1, File), Offset);
}

/// One way in which a unit affects other code.
struct Declared {
  uint32_t Unit = 0;
  /// The name that other code spells to use it. Zero if there is none, as for
  /// an operator; a member without one is a part of its class, as a field is.
  Hash Name = 0;
  /// If it is a member, the name of the outermost class around it.
  Hash Owner = 0;
  /// The name of the outermost namespace, or zero.
  Hash Scope = 0;
  /// For a using-directive or alias, the outermost namespace of its target.
  Hash Nominated = 0;
  /// It affects nothing, as a static_assert.
  bool IsInert = false;
  /// Argument-dependent look-up may find it.
  bool IsFunction = false;
  bool IsTemplate = false;
  /// It may put something into the object even if nothing uses it.
  bool IsEmitted = false;
  /// It changes whenever its outermost class does: it declares a class, or
  /// defines a friend, which has the members in scope.
  bool FollowsClass = false;
  /// It declares or defines a class, or a template of one.
  bool IsClass = false;
  /// It defines a class, or declares an overload or a specialization, so that a
  /// template means something else after it than before.
  bool Provides = false;
  bool IsUsingDirective = false;
};

/// A template that a unit instantiated asked about a name.
struct Query {
  uint32_t Unit;
  Hash Name;
};

struct HeaderOutline {
  std::vector<HeaderFile> Files;
  std::vector<Unit> Units;
  /// The lines of each unit's tokens, without repeats in a row.
  std::vector<uint32_t> Lines;
  /// Sorted by unit.
  std::vector<Declared> Declarations;
  /// Whether those come from the AST, or are guesses.
  bool IsFromAST = false;
  std::vector<Query> Queries;
  /// Lines whose number became a value in the compile that scanned them.
  std::vector<HeaderLine> Observed;
  /// Names that templates looked up by their arguments in it. Sorted.
  std::vector<Hash> LookedUp;
  /// Why an edit to the headers rules out reuse, if so.
  std::string Obstacle;

  llvm::ArrayRef<Declared> declaredBy(uint32_t Unit) const {
    llvm::ArrayRef<Declared> All = Declarations;
    const Declared *First = llvm::partition_point(
        All, [&](const Declared &D) { return D.Unit < Unit; });
    return llvm::ArrayRef(First, All.end()).take_while([&](const Declared &D) {
      return D.Unit == Unit;
    });
  }
  llvm::ArrayRef<uint32_t> lines(Span S) const {
    return llvm::ArrayRef(Lines).slice(S.Begin, S.End - S.Begin);
  }
  /// Whether stored indices are safe to follow.
  bool isInRange() const {
    constexpr uint32_t MaxLine = 1 << 24;
    auto IsOfLines = [&](Span S) {
      return S.Begin <= S.End && S.End <= Lines.size();
    };
    return llvm::all_of(Lines, [](uint32_t Line) { return Line < MaxLine; }) &&
           llvm::all_of(Units, [&](const Unit &U) {
             return (U.File == Unit::System || U.File < Files.size()) &&
                    IsOfLines(U.HeadLines) && IsOfLines(U.BodyLines);
           });
  }

  auto fields() {
    return std::tie(Files, Units, Lines, Declarations, IsFromAST, Queries,
                    Observed, LookedUp, Obstacle);
  }
};

/// The identifiers in the headers. They are not stored: those of a unit that
/// has not changed are the same in the new text.
struct HeaderSpelling {
  struct Identifiers {
    llvm::SmallVector<Hash, 4> Head, Body;
  };
  /// One for each unit.
  std::vector<Identifiers> Units;
  llvm::DenseSet<Hash> InSystemHeaders;
  /// The paths of all files, by their names without the folder.
  llvm::StringMap<llvm::SmallVector<std::string, 1>> Paths;
};

} // namespace bisheng::iclang

#endif // BISHENG_ICLANG_HEADERS_HEADEROUTLINE_H
