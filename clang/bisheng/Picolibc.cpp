//===- Picolibc.cpp - The driver under the name zcc -----------------------===//
//
// picolibc is installed for GCC, which also has the builtins that go with it:
//
//   <prefix>/lib/picolibc/<target>/include
//   <prefix>/lib/picolibc/<target>/lib/<multilib>/libc.a
//   <prefix>/lib/gcc/<target>/<version>/<multilib>/libgcc.a
//
//===----------------------------------------------------------------------===//

#include "clang/bisheng/Picolibc.h"
#include "bisheng-passes/Support/Files.h"
#include "clang/Driver/Compilation.h"
#include "clang/Driver/Driver.h"
#include "clang/Driver/Tool.h"
#include "clang/Options/Options.h"
#include "clang/bisheng/CommandLine.h"
#include "clang/bisheng/Jobs.h"
#include "llvm/Support/Process.h"
#include "llvm/TargetParser/RISCVISAInfo.h"

using namespace llvm;
using namespace bisheng;
using namespace clang::driver;
using namespace clang::options;

namespace {

struct Installation {
  /// GCC's name for the target.
  std::string Target;
  /// Holds include/ and lib/. Empty if there is no picolibc.
  std::string Root;
  /// Where to look for GCC.
  SmallVector<std::string> Prefixes;
};

} // namespace

bool bisheng::isZcc(StringRef Program) { return programName(Program) == "zcc"; }

void bisheng::addZccDefaults(CommandLine &Line) {
  // RAM mostly starts at 0x80000000, which rv64's default code model cannot
  // reach.
  StringRef Target = parseQuietly(Line, Program::Driver)
                         .getLastArgValue(OPT_target, "riscv64");
  if (Target.starts_with("riscv"))
    Line.insert(Line.begin() + 1,
                {"--start-no-unused-arguments", "--target=riscv64-unknown-elf",
                 "-mcmodel=medany", "--end-no-unused-arguments"});
}

static SmallVector<std::string> foldersIn(const Twine &Folder) {
  SmallVector<std::string> Names;
  for (const std::string &Path : pathsIn(Folder))
    if (sys::fs::is_directory(Path))
      Names.push_back(sys::path::filename(Path).str());
  return Names;
}

static Installation findPicolibc(const ToolChain &TC) {
  const Driver &D = TC.getDriver();
  const Triple &T = TC.getTriple();
  Installation Found;
  Found.Target = T.isRISCV()     ? "riscv64-unknown-elf"
                 : T.isAArch64() ? "aarch64-linux-gnu"
                                 : "arm-none-eabi";
  std::string Path = sys::Process::GetEnv("PATH").value_or("");
  Found.Prefixes.push_back(D.Dir + "/..");
  for (StringRef Folder : split(Path, sys::EnvPathSeparator))
    if (sys::path::is_absolute(Folder))
      Found.Prefixes.push_back(sys::path::parent_path(Folder.rtrim('/')).str());
  Found.Prefixes.append({"/usr/local", "/usr"});

  SmallVector<std::string> Roots;
  if (!D.SysRoot.empty()) {
    Roots.push_back(D.SysRoot);
    Found.Prefixes.insert(Found.Prefixes.begin(), D.SysRoot + "/../../..");
  } else {
    for (const std::string &Prefix : Found.Prefixes)
      Roots.push_back(Prefix + "/lib/picolibc/" + Found.Target);
  }
  for (const std::string &Root : Roots)
    if (Found.Root.empty() && sys::fs::exists(Root + "/include/picolibc.h"))
      Found.Root = Root;
  return Found;
}

static StringRef valueOf(ArrayRef<std::string> Flags, StringRef Option) {
  for (StringRef Flag : Flags)
    if (Flag.consume_front(Option))
      return Flag;
  return "";
}

/// The multilib with the most extensions that needs none that the core lacks.
static std::optional<std::string> riscvMultilib(ArrayRef<std::string> Flags,
                                                const std::string &Libraries) {
  StringRef Abi = valueOf(Flags, "-mabi=");
  auto Core = expectedToOptional(
      RISCVISAInfo::parseNormalizedArchString(valueOf(Flags, "-march=")));
  if (!Core)
    return std::nullopt;
  auto Suits = [&](StringRef Arch) {
    auto Needs = expectedToOptional(RISCVISAInfo::parseArchString(Arch, false));
    return Needs && (*Needs)->getXLen() == (*Core)->getXLen() &&
           all_of((*Needs)->getExtensions(), [&](const auto &Extension) {
             return Extension.first == "e" ||
                    (*Core)->hasExtension(Extension.first);
           });
  };
  std::optional<std::string> Best;
  // Multiplication matters more than any other extension.
  auto Worth = [](StringRef Multilib) {
    return std::pair(Multilib.contains('m'), Multilib.size());
  };
  for (const std::string &Arch : foldersIn(Libraries)) {
    std::string Multilib = Arch + "/" + Abi.str();
    if (sys::fs::exists(Twine(Libraries) + "/" + Multilib + "/libc.a") &&
        Suits(Arch) && (!Best || Worth(Multilib) > Worth(*Best)))
      Best = Multilib;
  }
  return Best;
}

static std::optional<std::string> armMultilib(ArrayRef<std::string> Flags,
                                              const std::string &Libraries) {
  Triple Core(valueOf(Flags, "--target="));
  StringRef Arch;
  switch (Core.getSubArch()) {
  case Triple::ARMSubArch_v6m:
    Arch = "v6-m";
    break;
  case Triple::ARMSubArch_v7m:
    Arch = "v7-m";
    break;
  case Triple::ARMSubArch_v7em:
    Arch = "v7e-m";
    break;
  case Triple::ARMSubArch_v8m_baseline:
    Arch = "v8-m.base";
    break;
  case Triple::ARMSubArch_v8m_mainline:
  case Triple::ARMSubArch_v8_1m_mainline:
    Arch = "v8-m.main";
    break;
  default:
    return std::nullopt;
  }
  // Only a library for the FPU has start-up code that turns it on.
  StringRef Abi = valueOf(Flags, "-mfloat-abi="),
            Fpu = valueOf(Flags, "-mfpu=");
  std::string Floats = Abi == "soft" || Fpu == "none" ? "/nofp"
                       : Fpu.contains("-sp-")         ? "+fp/" + Abi.str()
                                                      : "+dp/" + Abi.str();
  std::string Multilib = "thumb/" + Arch.str() + Floats;
  if (Core.isLittleEndian() && sys::fs::exists(Libraries + "/" + Multilib))
    return Multilib;
  return std::nullopt;
}

static std::string findBuiltins(const Installation &Found,
                                const std::string &Multilib) {
  for (const std::string &Prefix : Found.Prefixes)
    for (const char *Kind : {"/lib/gcc/", "/lib/gcc-cross/"})
      for (const std::string &Version : foldersIn(Prefix + Kind + Found.Target))
        // GCC's default multilib has no folder of its own.
        for (StringRef Part : {StringRef(Multilib), StringRef()})
          if (std::string Folder =
                  join_items('/', Prefix + Kind + Found.Target, Version, Part);
              sys::fs::exists(Folder + "/libgcc.a"))
            return Folder;
  return "";
}

/// picolibc.ld's own memory is made up. This is that of QEMU's virt and MPS2
/// boards. It goes first, so that the user's definitions win.
static SmallVector<const char *> defaultMemory(const Triple &T) {
  if (T.isRISCV())
    return {"--defsym=__flash=0x80000000", "--defsym=__ram=0x80400000"};
  if (T.isAArch64())
    return {"--defsym=__flash=0x40400000", "--defsym=__ram=0x40800000"};
  return {"--defsym=__flash=0", "--defsym=__ram=0x20000000"};
}

static bool namesScript(StringRef Argument) {
  return Argument.starts_with("--script") ||
         (Argument.consume_front("-T") && !Argument.starts_with("text=") &&
          !Argument.starts_with("data=") && !Argument.starts_with("bss=") &&
          !is_contained({"text", "data", "bss"}, Argument));
}

static Error editLink(const ToolChain &TC, const Installation &Found,
                      const opt::ArgList &Args, opt::ArgStringList &JobArgs) {
  const Triple &T = TC.getTriple();
  bool WantsLibc = is_contained(JobArgs, StringRef("-lc"));
  if (Found.Root.empty())
    return WantsLibc && TC.getDriver().SysRoot.empty()
               ? createStringError("cannot find picolibc; install Debian's "
                                   "picolibc-" +
                                   Found.Target +
                                   ", or name its folder with --sysroot=")
               : Error::success();

  Multilib::flags_list Flags = TC.getMultilibFlags(Args);
  std::string Libraries = Found.Root + "/lib";
  std::optional<std::string> Multilib =
      T.isRISCV()     ? riscvMultilib(Flags, Libraries)
      : T.isAArch64() ? std::optional<std::string>("")
                      : armMultilib(Flags, Libraries);
  if (!Multilib)
    return WantsLibc ? createStringError("the picolibc in " + Found.Root +
                                         " has no libraries for this "
                                         "processor and ABI")
                     : Error::success();

  std::string Folder = Libraries + "/" + *Multilib;
  for (const std::string &Each :
       {Folder, Libraries, findBuiltins(Found, *Multilib)})
    if (!Each.empty())
      JobArgs.push_back(Args.MakeArgString("-L" + Each));
  erase(JobArgs, StringRef("-lgcc_s"));
  // Whatever the program defines of stdout and _exit comes before this.
  if (WantsLibc)
    JobArgs.push_back("-lsemihost");

  auto *Start = find_if(JobArgs, [&](StringRef Argument) {
    return Argument == TC.GetFilePath("crt0.o");
  });
  if (Start == JobArgs.end() || Args.hasArg(OPT_nostdlib, OPT_nostartfiles))
    return Error::success();
  *Start = Args.MakeArgString(Folder + "/crt0-hosted.o");
  JobArgs.insert(JobArgs.begin(), "--gc-sections");
  if (none_of(JobArgs, namesScript)) {
    SmallVector<const char *> Memory = defaultMemory(T);
    Memory.append({"--defsym=__flash_size=0x400000",
                   "--defsym=__ram_size=0x400000",
                   "--defsym=__stack_size=0x10000"});
    JobArgs.insert(JobArgs.begin(), Memory.begin(), Memory.end());
    JobArgs.push_back(Args.MakeArgString(
        "-T" + Libraries +
        (TC.getDriver().CCCIsCXX() ? "/picolibcpp.ld" : "/picolibc.ld")));
  }
  return Error::success();
}

void bisheng::usePicolibc(Compilation &C) {
  const ToolChain &TC = C.getDefaultToolChain();
  const Triple &T = TC.getTriple();
  if (!T.isOSUnknown() ||
      !(T.isRISCV() || T.isAArch64() || T.isARM() || T.isThumb()))
    return;
  const opt::ArgList &Args = C.getArgsForToolChain(&TC, "", Action::OFK_None);
  Installation Found = findPicolibc(TC);
  for (Command &Job : C.getJobs()) {
    opt::ArgStringList JobArgs = Job.getArguments();
    if (isCompile(Job) && !Found.Root.empty()) {
      if (!Args.hasArg(OPT_nostdinc, OPT_nostdlibinc))
        JobArgs.append(
            {"-internal-isystem", Args.MakeArgString(Found.Root + "/include")});
    } else if (Job.getCreator().isLinkJob() && !Args.hasArg(OPT_r)) {
      if (Error E = editLink(TC, Found, Args, JobArgs)) {
        reportError(C.getDriver(), toString(std::move(E)));
        C.setContainsError();
      }
    }
    Job.replaceArguments(std::move(JobArgs));
  }
}
