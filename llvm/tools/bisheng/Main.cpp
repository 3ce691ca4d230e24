//===- Main.cpp - The command line of bisheng -----------------------------===//

#include "host/Host.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/WithColor.h"
#include "llvm/tools/bisheng/Commands.h"
#include <array>
#include <cstdlib>

using namespace llvm;
using namespace bisheng;

using Arguments = ArrayRef<StringRef>;

/// The parent of the bin/ that we are in.
static Path home() {
  return Path(sys::fs::getMainExecutable(nullptr, nullptr))
      .parent_path()
      .parent_path();
}

/// The SDK named in Args; or else the one we are in, or the environment's.
static Expected<Path> sdkFolder(Arguments Args) {
  for (StringRef Arg : Args)
    if (Arg.starts_with("-"))
      return failure("unknown option '{0}'", Arg);
  if (Args.size() > 1)
    return failure("expected one SDK folder, got {0}: quote a path with spaces",
                   Args.size());
  if (Args.size() == 1)
    return Path(Args.front().str());
  if (home().parent_path().filename() == "native")
    return home().parent_path();
  for (const char *Variable :
       {"OHOS_SDK_NATIVE", "OHOS_NDK_HOME", "OHOS_SDK", "DEVECO_SDK_HOME"})
    if (std::string Value = sys::Process::GetEnv(Variable).value_or("");
        !Value.empty())
      return Path(Value);
  return failure("name the SDK's folder, or set OHOS_SDK_NATIVE");
}

static Error withSdk(Arguments Args, function_ref<Error(const Path &)> Run) {
  Expected<Path> Folder = sdkFolder(Args);
  return Folder ? Run(*Folder) : Folder.takeError();
}

static Error install(Arguments Args) {
  constexpr StringLiteral Option = "--replace-llvm";
  bool ReplaceLlvm = is_contained(Args, Option);
  std::vector<StringRef> Rest = Args;
  llvm::erase(Rest, Option);
  return withSdk(Rest, [&](const Path &Folder) {
    return installIntoSdk(home(), Folder, ReplaceLlvm);
  });
}
static Error restore(Arguments Args) { return withSdk(Args, restoreSdk); }
static Error doctor(Arguments Args) {
  return withSdk(Args,
                 [](const Path &Folder) { return runDoctor(home(), Folder); });
}

static Error env(Arguments Args) {
  StringRef Arch = "arm64-v8a";
  std::vector<StringRef> Rest;
  for (size_t I = 0; I < Args.size(); ++I) {
    StringRef Arg = Args[I];
    if (Arg == "--arch")
      Arch = ++I < Args.size() ? Args[I] : "";
    else if (Arg.consume_front("--arch="))
      Arch = Arg;
    else
      Rest.push_back(Arg);
  }
  if (Rest.empty())
    return failure(
        "name a build system: autotools, cargo, meson or pkg-config");
  return withSdk(Arguments(Rest).drop_front(), [&](const Path &Folder) {
    return printEnvironment(home(), Folder, Rest.front(), Arch);
  });
}

namespace {
struct Command {
  StringLiteral Name;
  StringLiteral Usage;
  StringLiteral Help;
  Error (*Run)(Arguments);
};
} // namespace

static constexpr std::array<Command, 10> Commands{{
    {"sdk install", "[--replace-llvm] [SDK]",
     "Install or upgrade this toolchain at hms/native/BiSheng, or in place of "
     "llvm/.",
     install},
    {"sdk restore", "[SDK]", "Put back the SDK's own compilers.", restore},
    {"doctor", "[SDK]",
     "Build for every architecture, and say what is wrong and how to mend it.",
     doctor},
    {"env", "autotools|cargo|meson|pkg-config [--arch ARCH] [SDK]",
     "Print Meson's cross file, or the others' variables as shell commands.",
     env},
    {"sign", "FILE...", "Self-sign programs and libraries, or sign them again.",
     signFiles},
    {"propeller",
     "--binary FILE --profile PROFILE... [--package HSP] -o LAYOUT",
     "Make a layout for -fpropeller-optimize from samples of a labelled build.",
     runPropeller},
    {"optimize",
     "(--cmake SOURCE | --build COMMAND --clean COMMAND) --train COMMAND\n"
     "    [--measure COMMAND] [--rounds N] [--profile FOLDER] [-o FOLDER] [-- "
     "CMAKE-OPTION...]",
     "Build with a profile, ThinLTO and a layout, and keep the fastest build.",
     [](Arguments Args) { return runOptimize(home(), Args); }},
    {"profile start", "[-t DEVICE] [--signal SIGNAL] BUNDLE",
     "Start counting in an instrumented app on a device.", startProfile},
    {"profile stop",
     "[-t DEVICE] [--signal SIGNAL | --no-signal] [--add] [-o FOLDER] BUNDLE",
     "Fetch the app's counts since then, and merge them into a profile.",
     [](Arguments Args) { return stopProfile(home(), Args); }},
    {"bisect", "--build COMMAND [--clean COMMAND] --test COMMAND",
     "Name the transformation and the function that make a test fail.",
     [](Arguments Args) { return runBisect(home(), Args); }},
}};

static void printUsage(raw_ostream &OS) {
  OS << "usage:\n";
  for (const Command &C : Commands)
    OS << formatv("  bisheng {0} {1}\n      {2}\n", C.Name, C.Usage, C.Help);
  OS << "  bisheng --version\n\n"
        "SDK defaults to the SDK that holds this program, then to "
        "$OHOS_SDK_NATIVE,\n$OHOS_NDK_HOME, $OHOS_SDK and $DEVECO_SDK_HOME. "
        "ARCH is arm64-v8a (the default),\narmeabi-v7a or x86_64.\n";
}

static Error dispatch(Arguments Args) {
  if (is_contained(Args, "--help") || is_contained(Args, "-h")) {
    printUsage(outs());
    return Error::success();
  }
  if (Args.size() == 1 && Args.front() == "--version") {
    outs() << "bisheng " BISHENG_VERSION "\n";
    return Error::success();
  }
  for (const Command &C : Commands) {
    size_t Words = C.Name.count(' ') + 1;
    if (Args.size() >= Words && join(Args.take_front(Words), " ") == C.Name)
      return C.Run(Args.drop_front(Words));
  }
  printUsage(errs());
  return Args.empty() ? failure("no command given")
                      : failure("unknown command '{0}'", join(Args, " "));
}

int main(int Argc, char **Argv) {
  outs().SetUnbuffered();
  std::vector<std::string> Words = host::arguments(Argc, Argv);
  int Status = EXIT_SUCCESS;
  // The limit is then an error that we clean up after, like a full disk.
  host::survivingFileSizeLimit([&] {
    handleAllErrors(dispatch(to_vector_of<StringRef>(drop_begin(Words))),
                    [&](const ErrorInfoBase &Info) {
                      WithColor::error(errs(), "bisheng")
                          << Info.message() << '\n';
                      Status = EXIT_FAILURE;
                    });
  });
  return Status;
}
