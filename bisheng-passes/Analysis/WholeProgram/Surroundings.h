//===- Surroundings.h - What a link holds besides the module ----*- C++ -*-===//

#ifndef BISHENG_PASSES_ANALYSIS_WHOLEPROGRAM_SURROUNDINGS_H
#define BISHENG_PASSES_ANALYSIS_WHOLEPROGRAM_SURROUNDINGS_H

#include "llvm/ADT/StringRef.h"

#include <string>

namespace bisheng::ipo {

/// Answers for an ELF link. The system's libraries and start-up files are no
/// part of the program, and never an answer.
class Surroundings {
public:
  virtual ~Surroundings() = default;

  /// The option by which the output exports its symbols, or "".
  virtual std::string exportingOption() const = 0;
  /// A file outside the module that refers to \p Symbol, or "".
  virtual std::string userOf(llvm::StringRef Symbol) = 0;
  /// A file outside the module that defines \p Symbol, or "".
  virtual std::string definerOf(llvm::StringRef Symbol) = 0;
  /// A linker script that names \p Symbol or its section, or "".
  virtual std::string scriptNaming(llvm::StringRef Symbol) const = 0;
  /// The objects that are linked whole and are not in the module.
  virtual llvm::ArrayRef<std::string> unseenObjects() = 0;
};

} // namespace bisheng::ipo

#endif // BISHENG_PASSES_ANALYSIS_WHOLEPROGRAM_SURROUNDINGS_H
