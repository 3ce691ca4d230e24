//===- Dump.h - One block's profile, and its raw form -----------*- C++ -*-===//

#ifndef BISHENG_LLVM_TOOLS_LLVM_PROFDATA_DUMP_H
#define BISHENG_LLVM_TOOLS_LLVM_PROFDATA_DUMP_H

#include "llvm/tools/llvm-profdata/Log.h"

namespace bisheng {

struct Dump {
  /// Counts from 1 after each reset.
  uint64_t Number;
  /// The counts since that reset, as a 64-bit runtime would write them.
  std::string RawProfile;
};

llvm::Expected<Dump> readDump(const Block &Text);

} // namespace bisheng

#endif // BISHENG_LLVM_TOOLS_LLVM_PROFDATA_DUMP_H
