//===- ClangTidy.cpp - The entry point of clang-tidy ----------------------===//

#include "clang-tidy/tool/ClangTidyMain.h"
#include "clang/bisheng/EntryPoints.h"

int bisheng::runClangTidy(int Argc, const char **Argv) {
  becomeTool();
  return clang::tidy::clangTidyMain(Argc, Argv);
}
