//===- HeaderChanges.h - What an edit to the headers affects ----*- C++ -*-===//
//
// The units of the old and the new headers are paired in order.
//
//  - A function body that no other code sees into is *edited* by itself.
//  - Any other difference *changes* its unit, and so the names that the unit
//    declares. A field, a virtual function or a constructor changes the name of
//    its class.
//  - A changed name changes each unit, and edits each body, that spells it.
//  - What can act where its name is not spelled rules out reuse: an operator, a
//    pragma, a system header, or a name that system headers may find.
//
// The plan then treats the changed names as it does those of the main file.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_ICLANG_HEADERS_HEADERCHANGES_H
#define BISHENG_ICLANG_HEADERS_HEADERCHANGES_H

#include "iclang/Facts.h"
#include "iclang/Headers/HeaderOutline.h"

namespace bisheng::iclang {

/// The file as it is now.
struct CurrentText {
  const HeaderOutline &Headers;
  const HeaderSpelling &Spelling;
  llvm::ArrayRef<Token> Tokens;
  llvm::function_ref<llvm::StringRef(llvm::StringRef Path)> Read;
};

struct HeaderChanges {
  llvm::DenseSet<Hash> Names;
  /// The classes that have a member among the affected units.
  llvm::DenseSet<Hash> Owners;
  /// The new units that are changed or edited, in order.
  std::vector<uint32_t> Affected;
  /// For each new unit, the old one with the same head.
  std::vector<std::optional<uint32_t>> Before;
  /// An old unit is changed, edited or gone.
  bool AffectsOldCode = false;
  /// Only a compile can tell the effect on an instantiation, or on something
  /// that is emitted unasked.
  bool NeedsCompile = false;
  /// The headers whose text differs, or which have an affected unit.
  std::vector<MovedHeader> Moved;

  bool affectsCode() const { return AffectsOldCode || !Affected.empty(); }
  /// Whether the old unit that has this line is affected.
  bool isStale(HeaderLine Old) const;
  /// Has line zero if the text there is affected.
  HeaderLine moved(HeaderLine Old) const;
  /// Brings the places in \p S up to date.
  void move(Symbol &S) const;
  /// Those of \p Old that are still there.
  std::vector<HeaderLine> moved(llvm::ArrayRef<HeaderLine> Old) const;
  /// Adds these moves to the earlier ones of \p L.
  void move(Layer &L) const;

  /// The first and last lines of the affected old units, by HeaderLine::File.
  llvm::DenseMap<uint64_t, llvm::SmallVector<Span, 2>> StaleLines;
  /// Indices into Moved, by HeaderLine::File.
  llvm::DenseMap<uint64_t, uint32_t> MovedIndices;
};

/// \p Cached is the summary that goes with \p Old. The result is a guess unless
/// the new outline is from the AST.
llvm::Expected<HeaderChanges> compareHeaders(const HeaderOutline &Old,
                                             const Summary &Cached,
                                             const CurrentText &New);

} // namespace bisheng::iclang

#endif // BISHENG_ICLANG_HEADERS_HEADERCHANGES_H
