//===- Immediates.h - Numbers in machine code -------------------*- C++ -*-===//

#ifndef BISHENG_ICLANG_MERGE_IMMEDIATES_H
#define BISHENG_ICLANG_MERGE_IMMEDIATES_H

#include "iclang/Facts.h"
#include "iclang/Merge/Elf.h"

namespace bisheng::iclang {

/// Gives functions' arguments their offsets. \p IsVetted says that each use of
/// a value in a function is one of them, and is sure to get an instruction of
/// its own that moves it into a register.
void locateArguments(
    llvm::StringRef Object,
    llvm::function_ref<bool(Hash Key, uint32_t Value)> IsVetted, Facts &Found);

/// Changes the number at one of those offsets.
void setImmediate(const Elf::Ehdr &Header, char *At, uint32_t Value);

} // namespace bisheng::iclang

#endif // BISHENG_ICLANG_MERGE_IMMEDIATES_H
