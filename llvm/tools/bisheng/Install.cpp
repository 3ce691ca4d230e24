//===- Install.cpp - `bisheng sdk install` and `restore` ------------------===//

#include "host/Host.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/Program.h"
#include "llvm/tools/bisheng/Commands.h"
#include "llvm/tools/bisheng/Sdk.h"
#include "llvm/tools/bisheng/TreePlan.h"

using namespace llvm;

namespace bisheng {

/// Where a build tree is packaged on its way into the SDK.
static Path packagingFolder(const Sdk &S) {
  return S.Native / ".bisheng-package";
}

/// Finds and locks the SDK, and tidies up after any interrupted run.
static Expected<Sdk> acquire(const Path &Folder) {
  Expected<Sdk> S = Sdk::find(Folder);
  if (!S)
    return S;
  for (const Slot &Place : S->slots())
    if (host::IsWindows &&
        sys::fs::equivalent(
            Place.path().string(),
            Path(host::runningProgram()).parent_path().parent_path().string()))
      return failure("Windows cannot replace a program that is running: use "
                     "the bisheng of the package, not the one in {0}",
                     Place.path());
  if (Error E = S->lock())
    return E;
  for (const Slot &Place : S->slots())
    if (Error E = Place.settle())
      return E;
  if (Error E = removeTree(packagingFolder(*S)))
    return E;
  return S;
}

/// The slot asked for, and any that we hold already, lest it be left out of
/// date. llvm/ comes last, as the others are made from it.
static Expected<std::vector<Slot>> slotsToFill(const Sdk &S, bool ReplaceLlvm) {
  std::vector<Slot> Result;
  for (const Slot &Place : S.slots()) {
    auto Installed = Place.installed();
    if (!Installed)
      return Installed.takeError();
    if (*Installed || (Place.path() == S.Llvm.path()) == ReplaceLlvm)
      Result.push_back(Place);
  }
  if (Result.empty())
    return failure("{0} is an OpenHarmony SDK, with no hms/native to install "
                   "into: pass --replace-llvm",
                   S.Native);
  return Result;
}

/// A build tree leans on the host's LLVM, so it has to be packaged first.
static Expected<Path> package(const Path &Home, const Sdk &S) {
  if (!isFile(Home / "cmake_install.cmake"))
    return Home;
  ErrorOr<std::string> CMake = sys::findProgramByName("cmake");
  if (!CMake)
    return failure("installing from the build tree {0} needs cmake", Home);
  errs() << formatv("Packaging {0}\n", Home);
  Path Package = packagingFolder(S);
  host::setVariable("DESTDIR", std::nullopt);
  if (sys::ExecuteAndWait(
          *CMake,
          {*CMake, "--install", Home.string(), "--prefix", Package.string()},
          std::nullopt, {std::nullopt, StringRef(), std::nullopt}) != 0)
    return failure("cannot package {0}: `cmake --install` failed", Home);
  return Package;
}

Error installIntoSdk(const Path &Home, const Path &SdkFolder,
                     bool ReplaceLlvm) {
  Expected<Sdk> S = acquire(SdkFolder);
  if (!S)
    return S.takeError();
  Expected<Path> Toolchain = S->toolchain();
  if (!Toolchain)
    return Toolchain.takeError();
  auto Slots = slotsToFill(*S, ReplaceLlvm);
  if (!Slots)
    return Slots.takeError();

  // Runtimes that come by way of an earlier install are as old as it is.
  std::optional<Record> Earlier;
  if (Error E = S->Llvm.installed().moveInto(Earlier))
    return E;
  std::string Version = Earlier ? Earlier->SdkVersion : S->Version;

  scope_exit Tidy([&] { consumeError(removeTree(packagingFolder(*S))); });
  Expected<Path> Package = package(Home, *S);
  if (!Package)
    return Package.takeError();
  Expected<TreePlan> Plan = TreePlan::make(*Toolchain, *Package);
  if (!Plan)
    return Plan.takeError();
  for (const Slot &Place : *Slots) {
    if (Error E = Place.occupy([&](const Path &Tree) {
          Expected<Record> Written = Plan->write(Tree);
          if (Written)
            Written->SdkVersion = Version;
          return Written;
        }))
      return E;
    outs() << formatv("Installed {0}\n", Place.path());
  }
  outs() << "Floating-point contraction is off, as in Huawei's BiSheng but not "
            "in the SDK's clang 15.\nThat can cost a filter such as a biquad "
            "30%. -ffp-contract=on fuses a * b + c again.\n";
  return Error::success();
}

static Error restore(const Sdk &S, const Slot &Place) {
  std::optional<Record> Installed;
  if (Error E = Place.installed().moveInto(Installed))
    return E;
  std::optional<Path> Backup = Place.latestBackup();
  if (!Installed && (isPresent(Place.path()) || !Backup)) {
    outs() << formatv("Nothing to restore at {0}\n", Place.path());
    if (Backup)
      outs() << formatv("{0} is not in use, and stays as it is\n", *Backup);
    return Error::success();
  }
  if (Error E = Installed ? Place.vacate(*Installed)
                          : renameToNew(*Backup, Place.path()))
    return E;
  outs() << formatv("Restored {0}\n", Place.path());
  if (Installed && Installed->SdkVersion != S.Version)
    outs() << formatv("It dates from SDK {0}, and the rest is now {1}: update "
                      "the SDK again\n",
                      Installed->SdkVersion, S.Version);
  return Error::success();
}

Error restoreSdk(const Path &SdkFolder) {
  Expected<Sdk> S = acquire(SdkFolder);
  if (!S)
    return S.takeError();
  Error Failures = Error::success();
  for (const Slot &Place : S->slots())
    Failures = joinErrors(std::move(Failures), restore(*S, Place));
  return Failures;
}

} // namespace bisheng
