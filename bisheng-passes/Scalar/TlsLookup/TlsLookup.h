//===- TlsLookup.h - Cheaper lookups of emulated TLS ------------*- C++ -*-===//

#ifndef BISHENG_PASSES_SCALAR_TLSLOOKUP_TLSLOOKUP_H
#define BISHENG_PASSES_SCALAR_TLSLOOKUP_TLSLOOKUP_H

namespace llvm {
class Module;
} // namespace llvm

namespace bisheng {

/// For a module that is about to become code with emulated TLS. Returns whether
/// it changed.
bool speedUpTlsLookups(llvm::Module &M);

} // namespace bisheng

#endif // BISHENG_PASSES_SCALAR_TLSLOOKUP_TLSLOOKUP_H
