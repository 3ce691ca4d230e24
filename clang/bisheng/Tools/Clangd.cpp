//===- Clangd.cpp - The entry point of clangd -----------------------------===//

#include "clang/bisheng/EntryPoints.h"
#include "llvm/Support/WithColor.h"

using namespace llvm;

// clangd installs no headers.
// NOLINTBEGIN(misc-use-internal-linkage)
namespace clang::clangd {
int clangdMain(int Argc, char **Argv);

namespace remote {
/// Stands in for the client of a remote index. Every null unique_ptr is
/// returned in the same way.
std::unique_ptr<char> getClient(StringRef Address, StringRef) {
  WithColor::error(errs(), "clangd")
      << "cannot use " << Address << ": remote indexes are not supported\n";
  return nullptr;
}
} // namespace remote
} // namespace clang::clangd
// NOLINTEND(misc-use-internal-linkage)

int bisheng::runClangd(int Argc, const char **Argv) {
  becomeTool();
  return clang::clangd::clangdMain(Argc, const_cast<char **>(Argv));
}
