//===- Log.h - Finds the profile's blocks in a serial log -------*- C++ -*-===//

#ifndef BISHENG_LLVM_TOOLS_LLVM_PROFDATA_LOG_H
#define BISHENG_LLVM_TOOLS_LLVM_PROFDATA_LOG_H

#include "llvm/Support/Error.h"
#include <vector>

namespace bisheng {

/// What lay between a pair of markers, decoded and checked.
struct Block {
  size_t FirstLine;
  /// The one after the last line of data.
  size_t EndLine;
  std::vector<uint8_t> Bytes;
};

/// An error's text starts with the number of a line and a colon.
llvm::Expected<std::vector<Block>> readLog(llvm::StringRef Log);

llvm::Error errorAt(size_t Line, const llvm::Twine &Message);

} // namespace bisheng

#endif // BISHENG_LLVM_TOOLS_LLVM_PROFDATA_LOG_H
