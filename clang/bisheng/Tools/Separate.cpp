//===- Separate.cpp - clangd or clang-tidy as a program of its own --------===//
//
// Only an ELF link can hold their static constructors back from the compiler.
//
//===----------------------------------------------------------------------===//

#include "clang/bisheng/EntryPoints.h"

int main(int Argc, const char **Argv) {
  return bisheng::BISHENG_TOOL(Argc, Argv);
}
