//===- SymbolHooks.h - What lld calls with its symbol table -----*- C++ -*-===//
//
// In the order of a link.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_LLD_SYMBOLHOOKS_H
#define BISHENG_LLD_SYMBOLHOOKS_H

namespace lld::elf {
struct Ctx;
} // namespace lld::elf

namespace bisheng {

/// Archives can still give up members.
void afterReadingInputs(lld::elf::Ctx &Link);
/// lld has yet to work out what is exported. Not called under -r.
void afterVersionScript(lld::elf::Ctx &Link);
/// Also called if there was no bitcode.
void afterLTO(lld::elf::Ctx &Link);
void afterGarbageCollection(lld::elf::Ctx &Link);

} // namespace bisheng

#endif // BISHENG_LLD_SYMBOLHOOKS_H
