//===- ToolChain.cpp - Points upstream's toolchain at the SDK -------------===//

#include "clang/bisheng/OHOS/ToolChain.h"
#include "clang/Driver/Driver.h"
#include "clang/Driver/Job.h"
#include "clang/Driver/Tool.h"
#include "clang/Options/Options.h"
#include "clang/bisheng/CommandLine.h"
#include "clang/bisheng/OHOS/Defaults.h"
#include "clang/bisheng/OHOS/Sdk.h"

using namespace llvm;
using namespace bisheng;
using namespace clang::driver;
using namespace clang::options;

static bool usesLatestLibrary(const opt::ArgList &Args) {
  const opt::Arg *A = Args.getLastArgNoClaim(OPT_stdlib_EQ);
  return A && A->getValue() == ohos::LatestLibrary;
}

void ohos::prepareDriver(Driver &D, const opt::ArgList &Args) {
  if (D.SysRoot.empty())
    D.SysRoot = findSysroot(D, Args);
  // Another architecture's flag, as -mavx2 on Arm, is only unused, as in 15.
  for (opt::Arg *A : Args)
    A->ignoreTargetSpecific();
  if (usesLatestLibrary(Args) &&
      !sys::fs::exists(D.ResourceDir + LatestCxxHeaders))
    reportError(D, "-stdlib=" + LatestLibrary +
                       " needs headers that this toolchain lacks: " +
                       D.ResourceDir + LatestCxxHeaders);
}

void ohos::addLibraryPaths(ToolChain &TC, const opt::ArgList &Args) {
  Sdk Found(TC, Args);
  ToolChain::path_list &Paths = TC.getFilePaths();
  for (const std::string &Folder : {Found.Libraries, Found.Runtimes})
    if (!Folder.empty() && none_of(Paths, [&](const std::string &Known) {
          return sys::fs::equivalent(Known, Folder);
        }))
      Paths.insert(Paths.begin(), Folder);
  // Last, so that any real libatomic is found before our empty one.
  Paths.push_back(TC.getDriver().ResourceDir + "/ohos/fallbacks");
  // For -print-file-name=libc++.modules.json.
  if (usesLatestLibrary(Args))
    Paths.push_back(TC.getDriver().ResourceDir + "/ohos/libc++");
}

bool ohos::addCxxHeaders(const ToolChain &TC, const opt::ArgList &Args,
                         opt::ArgStringList &JobArgs) {
  std::string Headers = usesLatestLibrary(Args)
                            ? TC.getDriver().ResourceDir + LatestCxxHeaders
                            : Sdk(TC, Args).CxxHeaders;
  if (Headers.empty())
    return false;
  TC.GetCXXStdlibType(Args); // Checks -stdlib=.
  if (!Args.hasArg(OPT_nostdinc, OPT_nostdlibinc, OPT_nostdincxx))
    JobArgs.append({"-internal-isystem", Args.MakeArgString(Headers)});
  return true;
}

std::string ohos::runtimePath(const ToolChain &TC, const opt::ArgList &Args,
                              const std::string &Upstream) {
  // The user's own resource folder comes first.
  if (sys::fs::exists(Upstream))
    return Upstream;
  Sdk Found(TC, Args);
  std::string Name = "/" + sys::path::filename(Upstream).str();
  // Ours are those whose format has changed since 15, such as profiles.
  if (!Found.OurRuntimes.empty() && sys::fs::exists(Found.OurRuntimes + Name))
    return Found.OurRuntimes + Name;
  return Found.Runtimes.empty() ? Upstream : Found.Runtimes + Name;
}

static bool hasSysroot(const Driver &D) { return sys::fs::exists(D.SysRoot); }

static types::ID inputType(const Command &Job) {
  return Job.getInputInfos().empty() ? types::TY_INVALID
                                     : Job.getInputInfos().front().getType();
}

void ohos::editCompile(const Command &Job, const opt::ArgList &Args,
                       opt::ArgStringList &JobArgs) {
  const ToolChain &TC = Job.getCreator().getToolChain();
  applyCompileDefaults(Args, inputType(Job), JobArgs);

  // Without a sysroot, upstream falls back on the host's headers.
  if (!hasSysroot(TC.getDriver())) {
    StringRef SystemHeaders = "-internal-externc-isystem";
    while (is_contained(JobArgs, SystemHeaders)) {
      auto *Option = find(JobArgs, SystemHeaders);
      JobArgs.erase(Option, Option + 2);
    }
  }

  if (types::isCXX(inputType(Job)) &&
      Args.hasFlagNoClaim(OPT_fcoroutines, OPT_fno_coroutines, false))
    JobArgs.append(
        {"-fcoroutines", "-D__cpp_coroutines=201703L", "-isystem",
         Args.MakeArgString(TC.getDriver().ResourceDir + "/ohos/coroutines")});

  // omp.h belongs with the SDK's libomp, but lies among clang 15's own headers,
  // which must stay off the search path.
  if (is_contained(JobArgs, StringRef("-fopenmp"))) {
    std::string Resources = Sdk(TC, Args).Resources;
    SmallString<128> Header;
    if (!Resources.empty() &&
        !sys::fs::real_path(Resources + "/include/omp.h", Header))
      JobArgs.append(
          {"-isystem",
           Args.MakeArgString(TC.getDriver().ResourceDir + "/ohos/include"),
           Args.MakeArgString("-D__OHOS_SDK_OMP_H=\"" + Header + "\"")});
  }
}

void ohos::editLink(const ToolChain &TC, const opt::ArgList &Args,
                    opt::ArgStringList &JobArgs) {
  // As in lld 15. It comes first, so that the user can override it.
  JobArgs.insert(JobArgs.begin(), "--undefined-version");
  // Upstream says this only with -flto, which a link of bitcode may lack, and
  // in a form that neither ThinLTO's cache nor its other hosts see.
  if (Args.hasFlagNoClaim(OPT_femulated_tls, OPT_fno_emulated_tls, true))
    JobArgs.insert(JobArgs.begin(), "--mllvm=-emulated-tls");

  // The SDK's builtins have its own thread-local storage and version checks, so
  // upstream's only fill the gaps. compiler-rt/ says what has to precede both.
  std::string Ours = Sdk(TC, Args).OurRuntimes;
  std::string Builtins = TC.getCompilerRT(Args, "builtins");
  if (Ours.empty())
    return;
  // What the headers of libc++ 22 call, and the SDK's runtime lacks. Code
  // that is linked with -nostdlib++ -lc++_static needs it too.
  if (usesLatestLibrary(Args) && !Args.hasArgNoClaim(OPT_r))
    JobArgs.push_back(Args.MakeArgString(Ours + "/libc++latest.a"));
  auto *Place = find(JobArgs, Builtins);
  if (Place == JobArgs.end())
    return;
  Place = JobArgs.insert(Place, Args.MakeArgString(Ours + "/libcompat.a"));
  if (std::string Newer = Ours + "/libbuiltins.a"; sys::fs::exists(Newer))
    JobArgs.insert(Place + 2, Args.MakeArgString(Newer));
}

void ohos::explainFailure(const Command &Failed, const opt::ArgList &Args) {
  const ToolChain &TC = Failed.getCreator().getToolChain();
  const Driver &D = TC.getDriver();
  bool IsLink = Failed.getCreator().isLinkJob();
  if (!TC.getTriple().isOHOSFamily() ||
      (IsLink ? Args.hasArg(OPT_nostdlib, OPT_r)
              : Args.hasArg(OPT_nostdinc, OPT_nostdlibinc)))
    return;

  Sdk Found(TC, Args);
  if (!hasSysroot(D))
    reportError(
        D,
        (D.SysRoot.empty() ? "cannot find the OHOS sysroot"
                           : "the sysroot '" + D.SysRoot + "' does not exist") +
            "; pass --sysroot=<sdk>/default/openharmony/native/sysroot");
  else if (IsLink ? Found.Runtimes.empty()
                  : types::isCXX(inputType(Failed)) && Found.CxxHeaders.empty())
    reportError(
        D, "cannot find the SDK's libc++ and runtimes for this target; pass "
           "--gcc-toolchain=<sdk>/default/openharmony/native/llvm");
}
