//===- Elf32.h - Converts records to and from 32-bit Arm's ------*- C++ -*-===//

#ifndef BISHENG_ICLANG_MERGE_ELF32_H
#define BISHENG_ICLANG_MERGE_ELF32_H

#include "iclang/Merge/Elf.h"

namespace bisheng::iclang {

using Elf32 = llvm::object::ELF32LE;

template <typename To, typename From>
typename To::Ehdr convert(const llvm::object::Elf_Ehdr_Impl<From> &In) {
  typename To::Ehdr Out = {};
  llvm::copy(In.e_ident, Out.e_ident);
  Out.e_type = In.e_type;
  Out.e_machine = In.e_machine;
  Out.e_version = In.e_version;
  Out.e_flags = In.e_flags;
  Out.e_ehsize = sizeof(Out);
  Out.e_shentsize = sizeof(typename To::Shdr);
  return Out;
}

template <typename To, typename From>
typename To::Shdr convert(const llvm::object::Elf_Shdr_Impl<From> &In) {
  typename To::Shdr Out = {};
  Out.sh_name = In.sh_name;
  Out.sh_type = In.sh_type;
  Out.sh_flags = +In.sh_flags;
  Out.sh_offset = +In.sh_offset;
  Out.sh_size = +In.sh_size;
  Out.sh_link = In.sh_link;
  Out.sh_info = In.sh_info;
  Out.sh_addralign = +In.sh_addralign;
  Out.sh_entsize = +In.sh_entsize;
  return Out;
}

template <typename To, typename From>
typename To::Sym convert(const llvm::object::Elf_Sym_Impl<From> &In) {
  typename To::Sym Out = {};
  Out.st_name = In.st_name;
  Out.st_info = In.st_info;
  Out.st_other = In.st_other;
  Out.st_shndx = In.st_shndx;
  Out.st_value = +In.st_value;
  Out.st_size = +In.st_size;
  return Out;
}

/// Arm keeps an addend in the bytes that are relocated. LLVM refers to a
/// section in place of a symbol only in two types, so only their addends can
/// change in a merge. The others stay in the bytes, and count as zero.
///
/// Returns how many of the word's low bits hold such an addend, or zero.
inline unsigned addendBits(uint32_t Type) {
  return Type == llvm::ELF::R_ARM_ABS32    ? 32
         : Type == llvm::ELF::R_ARM_PREL31 ? 31
                                           : 0;
}

} // namespace bisheng::iclang

#endif // BISHENG_ICLANG_MERGE_ELF32_H
