//===- LinkedIn.cpp - clangd and clang-tidy inside bin/clang --------------===//

#include "clang/bisheng/EntryPoints.h"
#include "llvm/Support/Path.h"

using namespace llvm;

// From cmake/tool-initializers.ld.
using Initializer = void (*)();
extern "C" const Initializer SharedInitializers[], TidyInitializers[],
    ClangdInitializers[], EndOfInitializers[];

static void initialize(const Initializer *First, const Initializer *End) {
  for (Initializer Run : ArrayRef(First, End))
    Run();
}

std::optional<int> bisheng::runLinkedInTool(int Argc, const char **Argv) {
  StringRef Name = sys::path::filename(Argv[0]);
  if (Name.starts_with("clangd")) {
    initialize(SharedInitializers, TidyInitializers);
    initialize(ClangdInitializers, EndOfInitializers);
    return runClangd(Argc, Argv);
  }
  if (Name.starts_with("clang-tidy")) {
    initialize(SharedInitializers, ClangdInitializers);
    return runClangTidy(Argc, Argv);
  }
  return std::nullopt;
}
