//===- Main.cpp - One program for the compiler and the linker -------------===//

#include "host/Host.h"
#include "lld/bisheng/Linker.h"
#include "lld/bisheng/Remote/Distributor.h"
#include "lld/bisheng/Remote/Job.h"
#include "clang/bisheng/CommandLine.h"
#include "clang/bisheng/EntryPoints.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/PrettyStackTrace.h"
#include "llvm/bisheng/CodeGenPipeline.h"

using namespace llvm;

/// jemalloc's settings. A heap in huge pages takes a fifth of the page faults.
// NOLINTNEXTLINE(readability-identifier-naming,misc-use-internal-linkage)
const char *malloc_conf = "thp:always";

/// With libstdc++'s, the loader would write to the vtable of each abstract
/// class.
// NOLINTNEXTLINE(readability-identifier-naming,bugprone-reserved-identifier)
extern "C" void __cxa_pure_virtual() {
  reportFatalInternalError("a pure virtual function was called");
}

/// Null unless the link had cmake/sections.ld.
extern "C" const char BishengHotCode[] __attribute__((weak));
static constexpr size_t HotCodeBytes = 20 << 20;

static bool namesLinker(StringRef Name) {
  return Name == "ld" || Name.ends_with("-ld") || Name.contains("lld");
}

int main(int Argc, const char **Argv) {
  if constexpr (!bisheng::host::IsWindows) {
    if (BishengHotCode)
      bisheng::host::preferHugePages(BishengHotCode, HotCodeBytes);
    // They set LLVM up themselves.
    if (std::optional<int> ExitCode = bisheng::runLinkedInTool(Argc, Argv))
      return *ExitCode;
  }
  // On Windows, LLVM would put the name of this file in an alias's place.
  std::string Invoked = bisheng::host::arguments(1, Argv).front();
  InitLLVM Init(Argc, Argv);
  if (bisheng::programName(Invoked) != "clang")
    Argv[0] = Invoked.c_str();
  StringRef Name = bisheng::programName(Invoked);
  setBugReportMsg("PLEASE report this crash to the Open BiSheng project, with "
                  "the backtrace and any reproducer files named below. If it "
                  "also happens with stock LLVM 22, report it to LLVM.\n");
  bisheng::extendCodeGenerators();
  ArrayRef<const char *> Args(Argv, Argc);
  if (Argc > 1 && Args[1] == bisheng::remote::DistributorMode)
    return bisheng::remote::distribute(Args.drop_front(2));
  if (Argc > 1 && Args[1] == bisheng::remote::WorkerMode)
    return bisheng::remote::serve();
  if (Name.contains("scan-deps"))
    return bisheng::runScanDeps(Args);
  bool IsXild = Name == "xild";
  if (Name == "xiar" || (IsXild && is_contained(Args, StringRef("-lib"))))
    return bisheng::runArchiver(Args);
  if (IsXild) {
    // Intel's runs GNU ld, and lld would not know what its name stands for.
    SmallVector<const char *> Line = {"ld.lld", "--gnu-ld=ld"};
    append_range(Line, Args.drop_front());
    bisheng::runLinker(Line);
  }
  if (namesLinker(Name))
    bisheng::runLinker(Args);
  return bisheng::runDriver(Args);
}
