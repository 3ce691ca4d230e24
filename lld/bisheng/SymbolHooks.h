//===- SymbolHooks.h - What lld calls with its symbol table -----*- C++ -*-===//
//
// In the order of a link.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_LLD_SYMBOLHOOKS_H
#define BISHENG_LLD_SYMBOLHOOKS_H

#include "llvm/ADT/ArrayRef.h"
#include <memory>

namespace lld::elf {
class InputFile;
struct Ctx;
} // namespace lld::elf

namespace bisheng {

/// \p Files are in the order of the command line, with every archive's members.
void beforeReadingInputs(
    lld::elf::Ctx &Link,
    llvm::ArrayRef<std::unique_ptr<lld::elf::InputFile>> Files);
/// Archives can still give up members.
void afterReadingInputs(lld::elf::Ctx &Link);
/// lld has yet to work out what is exported. Not called under -r.
void afterVersionScript(lld::elf::Ctx &Link);
/// Also called if there was no bitcode.
void afterLTO(lld::elf::Ctx &Link);
/// Every object that goes into the output has been read, those of LTO too.
void afterLastObject(lld::elf::Ctx &Link);
void afterGarbageCollection(lld::elf::Ctx &Link);

} // namespace bisheng

#endif // BISHENG_LLD_SYMBOLHOOKS_H
