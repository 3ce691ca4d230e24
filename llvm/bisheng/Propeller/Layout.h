//===- Layout.h - The layout file -------------------------------*- C++ -*-===//
//
// What "bisheng propeller" writes and -fpropeller-optimize reads. Users keep
// these files, so docs/development/formats.md defines the format.
//
// A function belongs to the source file of the module that emits it. That keeps
// static functions of one name apart, and tells which part of a layout a
// module's code can depend on without a look at the module.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_LLVM_PROPELLER_LAYOUT_H
#define BISHENG_LLVM_PROPELLER_LAYOUT_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/Error.h"
#include <vector>

namespace bisheng::propeller {

/// In a folder of layouts, each has its binary's name and this.
constexpr llvm::StringLiteral LayoutExtension = ".layout";

struct PlacedBlock {
  /// The block's position in the compiler's own order.
  unsigned Index = 0;
  bool IsAligned = false;
};

struct FunctionLayout {
  /// One of Layout::Sources.
  std::string Source;
  std::string Name;
  /// A hash of the machine code that the blocks were counted in.
  uint64_t Shape = 0;
  /// The blocks that ran, in their new order, the entry first.
  std::vector<PlacedBlock> Blocks;
  /// Whether the other blocks leave the function's section, or follow these.
  bool IsSplit = false;

  /// The local symbol by which the linker orders the function. An assembler
  /// would drop the name that an object file can hold.
  std::string marker(bool InAssembly) const;
};

class Layout {
public:
  /// The ends of the paths of all the program's modules, sampled or not.
  std::vector<std::string> Sources;
  /// In the order that they are to have in the output.
  std::vector<FunctionLayout> Functions;

  static llvm::Expected<Layout> parse(llvm::StringRef Text);
  void print(llvm::raw_ostream &OS) const;

  // The rest is for a layout that was parsed.

  /// The layouts that a function of this name in this module may take.
  llvm::ArrayRef<unsigned> candidates(llvm::StringRef ModulePath,
                                      llvm::StringRef Name) const;

  /// A text that changes whenever candidates() does for this module.
  std::string describeSlice(llvm::StringRef ModulePath) const;

private:
  void buildSlices();
  llvm::ArrayRef<unsigned> sliceOf(llvm::StringRef ModulePath) const;

  /// Indices of Functions, sorted by name.
  llvm::StringMap<std::vector<unsigned>> Slices;
  std::vector<unsigned> Whole;
};

/// The text of a layout file that parses. The error names the file.
llvm::Expected<std::string> readLayoutFile(llvm::StringRef Path);

/// A symbol's name as a layout spells it: without the numbers and hashes that
/// optimizers append, which vary from build to build.
std::string stableName(llvm::StringRef Symbol);

/// For each path, as few of its last components as tell it from the others, so
/// that a layout outlives a move of the source tree.
std::vector<std::string> shortestEnds(llvm::ArrayRef<llvm::StringRef> Paths);

} // namespace bisheng::propeller

#endif // BISHENG_LLVM_PROPELLER_LAYOUT_H
