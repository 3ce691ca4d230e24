//===- Doctor.cpp - `bisheng doctor`: what fails, and its remedy ----------===//

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Program.h"
#include "llvm/tools/bisheng/Commands.h"
#include "llvm/tools/bisheng/Sdk.h"
#include <array>

using namespace llvm;

namespace bisheng {
namespace {

struct Probe {
  const char *Language;
  const char *Compiler;
  const char *FileName;
  const char *Source;
};

constexpr std::array<Probe, 2> Probes{{
    {"C", "clang", "probe.c", R"(
#include <stdio.h>
_Thread_local long long calls;
int probe(long long n) { return printf("%lld\n", ++calls / n); }
)"},
    // Headers in any other namespace link, and then fail on the device.
    {"C++", "clang++", "probe.cpp", R"(
#include <stdexcept>
#include <string>
std::__n1::string probe(int n) {
  if (n < 0)
    throw std::out_of_range("negative");
  return std::to_string(n);
}
)"},
}};

constexpr std::array<const char *, 3> Triples{
    "aarch64-linux-ohos", "arm-linux-ohos", "x86_64-linux-ohos"};

constexpr const char *ReinstallSdk =
    "install the SDK's native component again, then run `bisheng sdk install`";
constexpr const char *ReinstallUs =
    "run `bisheng sdk install` again, from a complete package";

class Doctor {
public:
  Doctor(const Sdk &S, Path Scratch) : S(S), Scratch(std::move(Scratch)) {}

  /// Returns the number of problems.
  Expected<unsigned> examine(const Path &Home);

private:
  void report(const std::string &Problem, StringRef Remedy);
  void checkRecord(const Slot &Place, const Record &Installed);
  void checkBuilds(const Path &Toolchain, const Path &Runtimes);
  Error build(const Path &Toolchain, const Path &Runtimes, StringRef Triple,
              const Probe &P);
  std::optional<Path> missingSdkFile(const Path &Runtimes, const char *Triple);

  const Sdk &S;
  Path Scratch;
  unsigned Problems = 0;
};

} // namespace

void Doctor::report(const std::string &Problem, StringRef Remedy) {
  ++Problems;
  outs() << formatv("  problem: {0}\n  remedy: {1}\n", Problem, Remedy);
}

void Doctor::checkRecord(const Slot &Place, const Record &Installed) {
  if (Installed.SdkVersion != S.Version)
    report(formatv("its runtimes are from SDK {0}, and the SDK is now {1}",
                   Installed.SdkVersion, S.Version),
           Place.path() == S.Llvm.path() ? ReinstallSdk : ReinstallUs);
  for (const auto *Files : {&Installed.OurFiles, &Installed.SdkFiles}) {
    std::vector<StringRef> Damaged;
    for (const auto &[Name, Fingerprint] : *Files)
      if (fingerprint(Place.path() / Name) != Fingerprint)
        Damaged.emplace_back(Name);
    // The SDK's files in llvm/ are the source of every later install.
    bool IsSource =
        Files == &Installed.SdkFiles && Place.path() == S.Llvm.path();
    if (!Damaged.empty())
      report(formatv("{0} file(s) changed or went missing after the install, "
                     "first {1}",
                     Damaged.size(), Damaged.front()),
             IsSource ? "run `bisheng sdk restore`, then install again"
                      : ReinstallUs);
  }
}

Error Doctor::build(const Path &Toolchain, const Path &Runtimes,
                    StringRef Triple, const Probe &P) {
  Path Compiler = Toolchain / "bin" / P.Compiler;
  Path Log = Scratch / "log";
  std::vector<std::string> Arguments{Compiler.string(),
                                     "--target=" + Triple.str(),
                                     "--sysroot=" +
                                         (S.Native / "sysroot").string(),
                                     "--gcc-toolchain=" + Runtimes.string(),
                                     "-O2",
                                     "-fPIC",
                                     "-shared",
                                     "-Wl,--no-undefined,--fatal-warnings",
                                     (Scratch / P.FileName).string(),
                                     "-o",
                                     (Scratch / "libprobe.so").string()};
  if (Triple.starts_with("arm"))
    Arguments.emplace_back("-march=armv7a");
  if (Error E = removeTree(Log))
    return E;
  std::string Output;
  std::string LogName = Log.string();
  if (sys::ExecuteAndWait(Compiler.string(), to_vector_of<StringRef>(Arguments),
                          std::nullopt, {StringRef(), LogName, LogName},
                          /*SecondsToWait=*/0, /*MemoryLimit=*/0, &Output) == 0)
    return Error::success();
  if (auto Text = expectedToOptional(readFile(Log)))
    Output += (*Text)->getBuffer();
  constexpr size_t LinesShown = 6;
  SmallVector<StringRef> Lines;
  StringRef(Output).split(Lines, '\n', /*MaxSplit=*/-1, /*KeepEmpty=*/false);
  return failure("cannot build a {0} library for {1}:\n    {2}", P.Language,
                 Triple,
                 join(ArrayRef(Lines).take_front(LinesShown), "\n    "));
}

std::optional<Path> Doctor::missingSdkFile(const Path &Runtimes,
                                           const char *Triple) {
  Path Usr = S.Native / "sysroot/usr";
  for (const Path &File :
       {Usr / "include/stdio.h", Usr / "include" / Triple,
        Usr / "lib" / Triple / "libc.so", Usr / "lib" / Triple / "crti.o",
        Runtimes / "include/libcxx-ohos",
        Runtimes / "lib" / Triple / "libunwind.a",
        Runtimes / "lib" / Triple / "libc++_shared.so"})
    if (!isPresent(File))
      return File;
  return std::nullopt;
}

void Doctor::checkBuilds(const Path &Toolchain, const Path &Runtimes) {
  for (const char *Triple : Triples) {
    for (const Probe &P : Probes) {
      Error E = build(Toolchain, Runtimes, Triple, P);
      if (!E) {
        outs() << formatv("  ok: {0} library for {1}\n", P.Language, Triple);
        continue;
      }
      std::optional<Path> Missing = missingSdkFile(S.Llvm.path(), Triple);
      report(toString(std::move(E)),
             Missing
                 ? formatv("{0} is missing: {1}", *Missing, ReinstallSdk).str()
                 : formatv("{0}; if that does not help, {1}", ReinstallUs,
                           ReinstallSdk)
                       .str());
    }
  }
}

Expected<unsigned> Doctor::examine(const Path &Home) {
  for (const Probe &P : Probes)
    if (Error E = writeNewFile(Scratch / P.FileName, P.Source))
      return E;
  outs() << formatv("SDK {0} in {1}\n", S.Version, S.Native);
  bool FoundOurs = false;
  for (const Slot &Place : S.slots()) {
    std::optional<Record> Installed;
    if (Error E = Place.installed().moveInto(Installed))
      return E;
    outs() << formatv("{0}: {1}\n", Place.path(),
                      Installed                 ? "installed"
                      : isPresent(Place.path()) ? "the SDK's own"
                                                : "absent");
    if (Place.wasInterrupted())
      report("an install or restore is under way, or was interrupted",
             "let it finish, or run it again");
    else if (!isPresent(Place.path()) && Place.latestBackup())
      report("only its backup is left",
             "run `bisheng sdk restore`, or install again");
    if (!Installed && !isLink(Place.path()) &&
        isPresent(Place.path() / Record::FileName))
      report("an SDK update has overwritten the install",
             "run the same `bisheng sdk install` again");
    if (!Installed)
      continue;
    FoundOurs = true;
    checkRecord(Place, *Installed);
    checkBuilds(Place.path(), Place.path());
  }
  if (!FoundOurs) {
    outs() << formatv("{0}: used from outside the SDK\n", Home);
    checkBuilds(Home, S.Llvm.path());
  }
  return Problems;
}

Error runDoctor(const Path &Home, const Path &SdkFolder) {
  Expected<Sdk> S = Sdk::find(SdkFolder);
  if (!S)
    return S.takeError();
  if (Error E = S->toolchain().takeError())
    return E;
  unsigned Problems = 0;
  if (Error E = withScratchFolder([&](const Path &Scratch) {
        return Doctor(*S, Scratch).examine(Home).moveInto(Problems);
      }))
    return E;
  if (Problems != 0)
    return failure("found {0} problem(s)", Problems);
  outs() << "No problems found\n";
  return Error::success();
}

} // namespace bisheng
