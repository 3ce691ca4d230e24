//===- NullAddresses.h - Undefined weak symbols on RV64 ---------*- C++ -*-===//
//
// GCC's medany code, such as picolibc, finds a weak symbol relative to the PC.
// If the symbol stays undefined its address is 0, which code above 2 GiB cannot
// reach. GNU ld then makes the pair of instructions absolute, and so do we:
//
//   auipc a5, %pcrel_hi(_init)        lui  a5, %hi(_init)
//   addi  a5, a5, %pcrel_lo(...)      addi a5, a5, %lo(_init)
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_LLD_NULLADDRESSES_H
#define BISHENG_LLD_NULLADDRESSES_H

#include "lld/LinkInputs.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/MemoryBuffer.h"

namespace bisheng {

class NullAddresses {
public:
  /// Whether an input has such code for a weak symbol, in a link whose
  /// addresses are fixed.
  static bool mayOccurIn(const LinkInputs &Inputs);

  /// Notes the symbols that a trial link left undefined in this file.
  void learnFrom(llvm::StringRef Path);

  /// What lld is to read in place of \p File.
  llvm::MemoryBufferRef edited(llvm::MemoryBufferRef File);

private:
  llvm::StringSet<> Undefined;
  std::vector<std::unique_ptr<llvm::MemoryBuffer>> Copies;
};

/// Those of this process's link.
NullAddresses &nullAddressesOfLink();

} // namespace bisheng

#endif // BISHENG_LLD_NULLADDRESSES_H
