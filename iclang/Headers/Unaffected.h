//===- Unaffected.h - Proves that an edit needs no compile ------*- C++ -*-===//
//
// Most files that include an edited header use nothing that the edit affects.
// Their code stands, but a compile would also tell whether the new text has an
// error or a warning. So the header is parsed once by itself, for all of them.
// That check speaks for a file if
//
//  - it has every affected unit, with the same tokens;
//  - all that precedes those units in the check precedes them in the file; and
//  - what else precedes them there declares no name that they spell.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_ICLANG_HEADERS_UNAFFECTED_H
#define BISHENG_ICLANG_HEADERS_UNAFFECTED_H

#include "iclang/Frontend/Frontend.h"
#include "iclang/Headers/HeaderChanges.h"

namespace bisheng::iclang {

struct Unaffected {
  HeaderChanges Edit;
  /// The new outline, with what the old one and the checks say of its units.
  HeaderOutline Headers;
};

/// Says why the file has to be compiled, if so. \p Guess is the comparison of
/// \p Old and \p New.
llvm::Expected<Unaffected>
proveUnaffected(const HeaderOutline &Old, const Summary &Cached,
                const CurrentText &New, const HeaderChanges &Guess,
                llvm::function_ref<HeaderCheck(llvm::StringRef Path)> Check);

} // namespace bisheng::iclang

#endif // BISHENG_ICLANG_HEADERS_UNAFFECTED_H
