//===- SanitizerLines.h - Line numbers in sanitizers' data ------*- C++ -*-===//
//
// Reports take their line numbers from two kinds of data. Both move with the
// text, so that a function need not be compiled again for their sake.
//
//   UndefinedBehaviorSanitizer   { "file.cpp", 41, 7, ... }   for each check
//   AddressSanitizer             "1 32 4 8 count:41"          for each frame
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_ICLANG_MERGE_SANITIZERLINES_H
#define BISHENG_ICLANG_MERGE_SANITIZERLINES_H

#include "iclang/Facts.h"

namespace bisheng::iclang {

struct MergeInput;

/// The front end gives the data of each check this name, and a serial number.
constexpr llvm::StringLiteral CheckDataName = "iclang.check.";

/// Whether \p Text has the form of AddressSanitizer's description of a frame.
bool isFrameDescription(llvm::StringRef Text);

/// Updates the sections that the merge keeps of the old object \p In.
llvm::Error moveSanitizerLines(MergeInput &In, llvm::ArrayRef<Symbol> Live);

} // namespace bisheng::iclang

#endif // BISHENG_ICLANG_MERGE_SANITIZERLINES_H
