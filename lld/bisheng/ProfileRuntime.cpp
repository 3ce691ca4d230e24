//===- ProfileRuntime.cpp - Adds the runtime that counters need -----------===//
//
// The inputs decide, not the driver's options, because build systems often give
// -fprofile-generate to the compiler alone. compiler-rt/profile has the
// runtimes.
//
//===----------------------------------------------------------------------===//

#include "lld/bisheng/ProfileRuntime.h"
#include "compiler-rt/profile/linux/settings.h"
#include "lld/bisheng/Objects.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/BinaryFormat/Magic.h"
#include "llvm/Config/llvm-config.h"

using namespace llvm;
using namespace bisheng;

static std::string resource(const Twine &Path) {
  std::string Self = sys::fs::getMainExecutable(nullptr, nullptr);
  return (sys::path::parent_path(sys::path::parent_path(Self)) + "/lib/clang/" +
          Twine(LLVM_VERSION_MAJOR) + "/" + Path)
      .str();
}

bool bisheng::isProfileRuntime(StringRef Path) {
  static const std::string Folder = resource("");
  return isUpstreamProfileRuntime(Path) ||
         (Path.consume_front(Folder) &&
          (Path.starts_with("profile/") || Path.ends_with("/libcompat.a")));
}

static bool mentions(const LinkInputs &Inputs, StringRef Part) {
  return any_of(Inputs.Args,
                [&](StringRef Argument) { return Argument.contains(Part); });
}

using Additions = SmallVector<std::string>;

static Expected<Additions> forBareMetal(const Survey &Found, Scripts &Read) {
  const Triple &T = Found.Target;
  std::string Abi;
  if (T.isRISCV())
    Abi = "riscv-" + Found.RiscvAbi;
  else if (T.isAArch64())
    Abi = Triple::getArchTypeName(T.getArch());
  else if (T.isARM() || T.isThumb())
    Abi = T.isLittleEndian() ? "arm" : "armeb";
  else
    return Additions();
  std::string Folder = resource("profile/" + Abi);
  if (!sys::fs::is_directory(Folder))
    return createStringError("there is no profile runtime for the ABI " + Abi +
                             " in " + resource("profile"));
  if (!Found.isInstrumented())
    return Additions{Folder + "/unprofiled.o"};
  if (Error E = Read.placeProfileSections())
    return E;
  return Additions{"--undefined=" + ProfileHook.str(), "--wrap=main",
                   Folder + "/libprofile.a"};
}

/// The flags of settings.h that name the link's C library.
static int libraryOf(const Survey &Found, const LinkInputs &Inputs) {
  if (Found.Target.isOHOSFamily() || mentions(Inputs, "-linux-ohos"))
    return OnMusl | OnOhos;
  return Found.Target.isMusl() || mentions(Inputs, "-linux-musl") ||
                 mentions(Inputs, "/ld-musl-")
             ? OnMusl
             : 0;
}

static Expected<int> chooseSignal(const Survey &Found, const LinkInputs &Inputs,
                                  const Options &Ours) {
  if (!Ours.ProfileSignal)
    return Found.HasCoverage ? 0 : DefaultProfileSignal;
  std::string Name = Ours.ProfileSignal->str();
  int Signal = parseProfileSignal(Name.c_str());
  const char *Problem = problemWithSignal(Signal, libraryOf(Found, Inputs));
  if (Problem)
    return createStringError("--profile-signal=" + Name + ": " + Problem);
  return Signal;
}

/// Wraps the C library's functions that set a handler or start a program. A
/// name that the link does not use, or has for something of its own, is left.
static void wrapLibraryCalls(const LinkInputs &Inputs, Additions &Added) {
  static constexpr StringRef Functions[] = {
      "signal",      "execl",        "execle", "execlp",      "execv",
      "execve",      "execveat",     "execvp", "execvpe",     "fexecve",
      "pidfd_spawn", "pidfd_spawnp", "popen",  "posix_spawn", "posix_spawnp",
      "system",      "wordexp"};
  StringSet<> Used, Defined;
  for (const std::string &Path : Inputs.Files)
    if (!isSystemFile(Path))
      forEachObjectAt(Path, [&](MemoryBufferRef Object) {
        if (identify_magic(Object.getBuffer()) != file_magic::elf_shared_object)
          forEachGlobalSymbol(Object, [&](GlobalSymbol Symbol) {
            if (is_contained(Functions, Symbol.Name))
              (Symbol.IsUndefined ? Used : Defined).insert(Symbol.Name);
          });
      });
  for (StringRef Name : Functions)
    if (Used.contains(Name) && !Defined.contains(Name))
      // The runtime's own reference is weak, and draws nothing from libc.a.
      Added.append({("--wrap=" + Name).str(), ("--undefined=" + Name).str()});
}

static Additions forLinux(const Survey &Found, const LinkInputs &Inputs,
                          int Signal) {
  const Triple &T = Found.Target;
  StringRef Cpu = T.getArch() == Triple::x86_64    ? "x86_64"
                  : T.getArch() == Triple::aarch64 ? "aarch64"
                                                   : "armhf";
  std::string Folder = resource("profile/linux-" + Cpu);
  bool IsArm = (T.isARM() || T.isThumb()) && T.isLittleEndian();
  // Android's C library has other structures, and a kernel has its own runtime.
  if ((Cpu == "armhf" && !IsArm) || !sys::fs::is_directory(Folder) ||
      (!T.isOSLinux() && !T.isOSUnknown()) ||
      mentions(Inputs, "-linux-android") || mentions(Inputs, "elf32_x86_64") ||
      (none_of(Inputs.Args, isUpstreamProfileRuntime) &&
       !Inputs.hasOption({"shared", "Bshareable", "lc"})))
    return {};

  // A handler that this code installs must not replace its libraries'.
  Additions Added = {Folder + "/libsignal.a", "--wrap=sigaction",
                     "--wrap=__sysv_signal"};
  wrapLibraryCalls(Inputs, Added);
  if (!Found.isInstrumented())
    return Added;

  int Library = libraryOf(Found, Inputs);
  Signal |= Library;
  if (!Inputs.hasOption({"u" + ProfileHook.str()}))
    Signal |= RuntimeNotAskedFor;
  // Unlike -u, this waits for the program's own definition.
  Added.push_back("--undefined-glob=" + ProfileHook.str());
  Added.push_back("--defsym=" BISHENG_SETTINGS "=" BISHENG_NO_SETTINGS "+" +
                  std::to_string(Signal));
  for (const char *Function :
       {"initialize", "instrument_memop", "instrument_target", "reset_counters",
        "set_filename"})
    Added.push_back(std::string("--wrap=__llvm_profile_") + Function);

  // What is built for OHOS suits any musl.
  if (Library & OnMusl) {
    Folder = resource("ohos/" + (IsArm ? "arm" : Cpu) + "-linux-ohos");
    Added.push_back(Folder + "/libcompat.a");
  }
  if (!Found.HasUpstreamRuntime)
    Added.push_back(Folder + "/libclang_rt.profile.a");
  return Added;
}

Error bisheng::addProfileRuntime(LinkInputs &Inputs, const Survey &Found,
                                 Scripts &Read, const Options &Ours,
                                 SmallVector<const char *> &Args) {
  Expected<int> Signal = chooseSignal(Found, Inputs, Ours);
  if (!Signal)
    return Signal.takeError();
  if (Inputs.isRelocatable() || Found.Target.str().empty() ||
      !Found.Target.isOSBinFormatELF())
    return Error::success();

  // On Linux the driver names the hook, and elsewhere the code does. Code whose
  // counters are still to come says where it is for.
  bool IsBareMetal =
      Found.NeedsHook ||
      (Found.WantsCounters ? Found.Target.isOSUnknown()
                           : Found.CallsDump && !Found.HasCounters);
  Expected<Additions> Added =
      !IsBareMetal        ? forLinux(Found, Inputs, *Signal)
      : Found.DefinesHook ? Additions() // The program has its own runtime.
                          : forBareMetal(Found, Read);
  if (!Added)
    return Added.takeError();
  if (Added->empty())
    return Error::success();

  Args = Inputs.Args;
  // The driver names upstream's runtime even where none is installed.
  erase_if(Args, [&](StringRef Argument) {
    return !Found.HasUpstreamRuntime && isUpstreamProfileRuntime(Argument);
  });
  Args.append({"--no-whole-archive", "--format=default"});
  if (Found.WantsCounters)
    Args.push_back("--lto-cs-profile-generate");
  // Upstream's runtime has defaults for symbols that instrumented objects
  // define too. Coming last, it would draw those objects out of their archives.
  size_t Start = Args[1] == StringRef("-flavor") ? 3 : 1;
  for (const std::string &Argument : *Added)
    Args.insert(isUpstreamProfileRuntime(Argument) ? Args.begin() + Start
                                                   : Args.end(),
                Inputs.Saver.save(Argument).data());
  return Error::success();
}

Error bisheng::addProfileRuntimeForGnuLd(LinkInputs &Inputs,
                                         const Survey &Found,
                                         const Options &Ours,
                                         SmallVector<const char *> &Args) {
  Expected<int> Signal = chooseSignal(Found, Inputs, Ours);
  if (!Signal)
    return Signal.takeError();
  Additions Added = Inputs.isRelocatable() || Found.Target.str().empty()
                        ? Additions()
                        : forLinux(Found, Inputs, *Signal);
  if (Added.empty())
    return Error::success();

  // GNU ld does not go back to an archive, so the group repeats what it needs.
  SmallVector<const char *> Group = {"--no-whole-archive", "--start-group"};
  for (StringRef Argument : Added) {
    bool IsGlob = Argument.consume_front("--undefined-glob=");
    const char *Saved =
        Inputs.Saver.save((IsGlob ? "-u" : "") + Argument).data();
    Group.push_back(Saved);
  }
  for (const char *Argument : Args)
    if (is_contained<ArrayRef<StringRef>>({"-lc", "-lgcc"}, Argument) ||
        (Found.HasUpstreamRuntime && isUpstreamProfileRuntime(Argument)))
      Group.push_back(Argument);
  Group.push_back("--end-group");
  erase_if(Args, isUpstreamProfileRuntime);
  // That file ends the unwind tables.
  auto *End = find_if(Args, [](StringRef Argument) {
    return sys::path::filename(Argument).contains("crtend");
  });
  Args.insert(End, Group.begin(), Group.end());
  return Error::success();
}
