//===- config.h - Upstream's private settings -------------------*- C++ -*-===//
//
// Upstream does not install this header. These are Debian's values of the
// macros that AsmPrinter.cpp and ConstantFolding.cpp test. Patches.cmake shows
// it to no other file, where a missing macro could go unnoticed.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_CMAKE_PRIVATE_CONFIG_H
#define BISHENG_CMAKE_PRIVATE_CONFIG_H

#include "llvm/Config/llvm-config.h"

#define HAVE_DECL_FE_ALL_EXCEPT 1
#define HAVE_DECL_FE_INEXACT 1
#define PACKAGE_NAME "LLVM"
#define PACKAGE_VENDOR "Debian"
#define PACKAGE_VERSION LLVM_VERSION_STRING

#endif // BISHENG_CMAKE_PRIVATE_CONFIG_H
