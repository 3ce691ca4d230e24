//===- Sdk.cpp - Finds the parts of a HarmonyOS SDK -----------------------===//

#include "clang/bisheng/OHOS/Sdk.h"
#include "bisheng-passes/Support/Files.h"
#include "clang/Driver/Driver.h"
#include "clang/Driver/ToolChain.h"
#include "clang/Options/Options.h"
#include "llvm/Support/Process.h"

using namespace llvm;
using namespace bisheng;
using namespace clang::driver;

static std::string ifPresent(const Twine &Path) {
  return sys::fs::exists(Path) ? Path.str() : "";
}

/// The folders shaped like the SDK's llvm/ that we know without a sysroot.
static SmallVector<std::string> knownToolchains(const Driver &D,
                                                const opt::ArgList &Args) {
  SmallVector<std::string> Folders = {D.Dir + "/.."};
  // The SDK's toolchain file passes this. Reading it also stops the warning
  // that it is unused.
  if (const opt::Arg *A = Args.getLastArg(clang::options::OPT_gcc_toolchain))
    Folders.push_back(A->getValue());
  return Folders;
}

std::string ohos::findSysroot(const Driver &D, const opt::ArgList &Args) {
  // hms/native has a sysroot too, but with kits only.
  for (const std::string &Toolchain : knownToolchains(D, Args))
    for (const char *Way :
         {"/../sysroot", "/../../../openharmony/native/sysroot"})
      if (sys::fs::exists(Toolchain + Way + "/usr/include/stdio.h"))
        return Toolchain + Way;
  // For build systems that cannot pass a path with a space in a flag.
  std::string Native = sys::Process::GetEnv("OHOS_SDK_NATIVE").value_or("");
  return Native.empty() ? "" : Native + "/sysroot";
}

static std::string findToolchain(const Driver &D, const opt::ArgList &Args,
                                 StringRef Target) {
  SmallVector<std::string> Folders = knownToolchains(D, Args);
  if (!D.SysRoot.empty())
    Folders.push_back(D.SysRoot + "/../llvm");
  for (const std::string &Folder : Folders)
    if (sys::fs::is_directory(Folder + "/lib/" + Target))
      return Folder;
  return "";
}

/// The newest lib/clang/<version> that has runtimes for \p Target.
static std::string findResources(const std::string &Toolchain,
                                 StringRef Target) {
  std::string Best;
  VersionTuple Newest;
  for (const std::string &Path : pathsIn(Toolchain + "/lib/clang")) {
    VersionTuple Version;
    if (!Version.tryParse(sys::path::filename(Path)) && Version > Newest &&
        sys::fs::is_directory(Path + "/lib/" + Target)) {
      Newest = Version;
      Best = Path;
    }
  }
  return Best;
}

ohos::Sdk::Sdk(const ToolChain &TC, const opt::ArgList &Args) {
  const Driver &D = TC.getDriver();
  std::string Target = TC.getMultiarchTriple(D, TC.getTriple(), D.SysRoot);
  std::string Multilib = TC.getSelectedMultilibs().empty()
                             ? ""
                             : TC.getSelectedMultilibs().back().gccSuffix();
  // Of the multilibs, only hard float has a calling convention of its own.
  OurRuntimes =
      ifPresent(D.ResourceDir + "/ohos/" + Target +
                (StringRef(Multilib).contains("hard") ? "-hard-float" : ""));

  std::string Toolchain = findToolchain(D, Args, Target);
  if (Toolchain.empty())
    return;
  CxxHeaders = ifPresent(Toolchain + SdkCxxHeaders);
  Libraries = ifPresent(Toolchain + "/lib/" + Target + Multilib);
  Resources = findResources(Toolchain, Target);
  if (!Resources.empty())
    Runtimes = ifPresent(Resources + "/lib/" + Target + Multilib);
}
