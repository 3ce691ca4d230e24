//===- Arguments.h - The options of a subcommand --------------------------===//

#ifndef BISHENG_LLVM_TOOLS_BISHENG_ARGUMENTS_H
#define BISHENG_LLVM_TOOLS_BISHENG_ARGUMENTS_H

#include "llvm/tools/bisheng/Files.h"
#include <variant>

namespace bisheng {

struct NamedOption {
  llvm::StringLiteral Name;
  /// A text's value follows '=', or is the next word.
  std::variant<std::string *, bool *> Value;
};

/// Returns the words that are no options, and all those after "--".
llvm::Expected<std::vector<std::string>>
parseArguments(llvm::ArrayRef<llvm::StringRef> Args,
               llvm::ArrayRef<NamedOption> Known);

} // namespace bisheng

#endif
