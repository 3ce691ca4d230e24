//===- ProfileRuntime.cpp - Adds the runtime that counters need -----------===//
//
// The inputs decide, not the driver's options, because build systems often give
// -fprofile-generate to the compiler alone. compiler-rt/profile has the
// runtimes.
//
//===----------------------------------------------------------------------===//

#include "lld/ProfileRuntime.h"
#include "compiler-rt/profile/linux/settings.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/IR/Module.h"
#include "llvm/Object/ELFObjectFile.h"
#include "llvm/ProfileData/InstrProf.h"

using namespace llvm;
using namespace llvm::object;
using namespace bisheng;

static constexpr StringLiteral Hook = "__llvm_profile_runtime";
static constexpr StringLiteral Dump = "__zcc_baremetal_profile_dump";

namespace {

/// What a link's objects and bitcode files show of profiling.
struct Survey {
  bool HasCounters = false;
  bool HasCoverage = false;
  /// Bitcode whose context-sensitive counters are left to the link.
  bool WantsCounters = false;
  /// A shared library that has our signal runtime.
  bool HasProfiledLibrary = false;

  // Only for a link that may be for bare metal.
  bool NeedsHook = false, DefinesHook = false, CallsDump = false;

  /// Of the first input that has to do with profiling.
  Triple Target;
  std::string RiscvAbi;

  void add(MemoryBufferRef File, bool MayBeBareMetal);
  bool isInstrumented() const { return HasCounters || WantsCounters; }

private:
  template <typename ELFT> StringRef addSections(StringRef Image);
  StringRef addBitcode(MemoryBufferRef File);
  void addSymbols(MemoryBufferRef File);
  void findTarget(MemoryBufferRef File);
};

} // namespace

/// Returns the names of the symbols.
template <typename ELFT> StringRef Survey::addSections(StringRef Image) {
  auto File = expectedToOptional(ELFFile<ELFT>::create(Image));
  auto Sections = File ? expectedToOptional(File->sections()) : std::nullopt;
  auto Names = Sections
                   ? expectedToOptional(File->getSectionStringTable(*Sections))
                   : std::nullopt;
  if (!Names)
    return "";
  StringRef Symbols;
  for (const auto &Section : *Sections) {
    StringRef Name = Names->substr(Section.sh_name);
    if (File->getHeader().e_type == ELF::ET_DYN) {
      HasProfiledLibrary |= Name.starts_with(BISHENG_RESIDENT_SECTION);
      continue;
    }
    HasCounters |= Name.starts_with("__llvm_prf_cnts");
    HasCoverage |= Name.starts_with("__llvm_covmap");
    if (Section.sh_type == ELF::SHT_SYMTAB)
      Symbols =
          expectedToOptional(File->getStringTableForSymtab(Section, *Sections))
              .value_or("");
  }
  return Symbols;
}

/// Returns the names of the symbols, which here include the private ones.
StringRef Survey::addBitcode(MemoryBufferRef File) {
  auto Contents = expectedToOptional(getBitcodeFileContents(File));
  StringRef Names = Contents && !Contents->Mods.empty()
                        ? Contents->Mods.front().getStrtab()
                        : "";
  HasCounters |= Names.contains(getInstrProfCountersVarPrefix());
  HasCoverage |= Names.contains(getCoverageMappingVarName());
  if (isInstrumented() ||
      !Names.contains(INSTR_PROF_QUOTE(INSTR_PROF_RAW_VERSION_VAR)))
    return Names;
  LLVMContext Context;
  auto Parsed = expectedToOptional(getLazyBitcodeModule(File, Context));
  GlobalVariable *Version = Parsed ? (*Parsed)->getNamedGlobal(INSTR_PROF_QUOTE(
                                         INSTR_PROF_RAW_VERSION_VAR))
                                   : nullptr;
  if (Version && Version->hasInitializer())
    if (auto *Flags = dyn_cast<ConstantInt>(Version->getInitializer()))
      WantsCounters = Flags->getZExtValue() & VARIANT_MASK_CSIR_PROF;
  return Names;
}

void Survey::addSymbols(MemoryBufferRef File) {
  LLVMContext Context;
  auto Parsed = expectedToOptional(
      SymbolicFile::createSymbolicFile(File, file_magic::unknown, &Context));
  if (!Parsed)
    return;
  for (BasicSymbolRef Symbol : (*Parsed)->symbols()) {
    SmallString<64> Name;
    raw_svector_ostream Stream(Name);
    consumeError(Symbol.printName(Stream));
    bool IsUndefined = expectedToOptional(Symbol.getFlags()).value_or(0) &
                       BasicSymbolRef::SF_Undefined;
    if (Name == Hook)
      (IsUndefined ? NeedsHook : DefinesHook) = true;
    CallsDump |= Name == Dump && IsUndefined;
  }
}

static std::string riscvAbi(unsigned Flags, bool Is64Bit) {
  static constexpr const char *Floats[] = {"", "f", "d", "q"};
  return std::string(Is64Bit ? "lp64" : "ilp32") +
         (Flags & ELF::EF_RISCV_RVE ? "e" : "") +
         Floats[(Flags & ELF::EF_RISCV_FLOAT_ABI) >> 1] +
         (Flags & ELF::EF_RISCV_RVC ? "-compressed" : "");
}

static std::string riscvAbi(const Module &M) {
  auto *Choices = dyn_cast_if_present<MDNode>(M.getModuleFlag("riscv-isa"));
  bool IsCompressed =
      Choices && all_of(Choices->operands(), [](const MDOperand &Choice) {
        auto *Extensions = dyn_cast<MDString>(Choice);
        return Extensions && Extensions->getString().contains("_zca");
      });
  auto *Abi = dyn_cast_if_present<MDString>(M.getModuleFlag("target-abi"));
  return (Abi ? Abi->getString().str() : "") +
         (IsCompressed ? "-compressed" : "");
}

void Survey::findTarget(MemoryBufferRef File) {
  if (identify_magic(File.getBuffer()) == file_magic::bitcode) {
    LLVMContext Context;
    if (auto Parsed = expectedToOptional(getLazyBitcodeModule(File, Context))) {
      Target = (*Parsed)->getTargetTriple();
      RiscvAbi = riscvAbi(**Parsed);
    }
  } else if (auto Parsed =
                 expectedToOptional(ObjectFile::createELFObjectFile(File))) {
    auto &Object = cast<ELFObjectFileBase>(**Parsed);
    Target = Object.makeTriple();
    RiscvAbi = riscvAbi(Object.getPlatformFlags(), Object.is64Bit());
  }
}

void Survey::add(MemoryBufferRef File, bool MayBeBareMetal) {
  StringRef Image = File.getBuffer();
  auto [Class, Order] = getElfArchType(Image);
  bool IsLittle = Order == ELF::ELFDATA2LSB;
  StringRef Symbols = !Image.starts_with(ELF::ElfMagic) ? addBitcode(File)
                      : Class == ELF::ELFCLASS64
                          ? (IsLittle ? addSections<ELF64LE>(Image)
                                      : addSections<ELF64BE>(Image))
                          : (IsLittle ? addSections<ELF32LE>(Image)
                                      : addSections<ELF32BE>(Image));
  if (MayBeBareMetal && (Symbols.contains(Hook) || Symbols.contains(Dump)))
    addSymbols(File);
  if ((isInstrumented() || HasProfiledLibrary || CallsDump) &&
      Target.str().empty())
    findTarget(File);
}

static std::string resource(const Twine &Path) {
  std::string Self = sys::fs::getMainExecutable(nullptr, nullptr);
  return (sys::path::parent_path(sys::path::parent_path(Self)) + "/lib/clang/" +
          Twine(LLVM_VERSION_MAJOR) + "/" + Path)
      .str();
}

static bool isUpstreamRuntime(StringRef Argument) {
  return sys::path::filename(Argument).contains("libclang_rt.profile");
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
  return Additions{"--undefined=" + Hook.str(), "--wrap=main",
                   Folder + "/libprofile.a"};
}

static Additions forLinux(const Survey &Found, const LinkInputs &Inputs,
                          bool HasUpstream, int Signal) {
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
      (!HasUpstream && !Inputs.hasOption({"shared", "Bshareable", "lc"})))
    return {};

  // A handler that this code installs must not replace its libraries'.
  Additions Added = {Folder + "/libsignal.a", "--wrap=sigaction",
                     "--wrap=signal", "--wrap=__sysv_signal"};
  if (!Found.isInstrumented())
    return Added;

  if (!Inputs.hasOption({"u" + Hook.str()}))
    Signal |= RuntimeNotAskedFor;
  // Unlike -u, this waits for the program's own definition.
  Added.push_back("--undefined-glob=" + Hook.str());
  Added.push_back("--defsym=" BISHENG_SETTINGS "=" BISHENG_NO_SETTINGS "+" +
                  std::to_string(Signal));
  for (const char *Function :
       {"initialize", "instrument_memop", "instrument_target", "reset_counters",
        "set_filename"})
    Added.push_back(std::string("--wrap=__llvm_profile_") + Function);

  // What is built for OHOS suits any musl.
  if (mentions(Inputs, "-linux-ohos") || mentions(Inputs, "-linux-musl") ||
      mentions(Inputs, "/ld-musl-")) {
    Folder = resource("ohos/" + (IsArm ? "arm" : Cpu) + "-linux-ohos");
    Added.push_back(Folder + "/libcompat.a");
  }
  if (!HasUpstream)
    Added.push_back(Folder + "/libclang_rt.profile.a");
  return Added;
}

Error bisheng::addProfileRuntime(LinkInputs &Inputs, Scripts &Read,
                                 const Options &Ours,
                                 SmallVector<const char *> &Args) {
  std::string SignalName = Ours.ProfileSignal.value_or("none").str();
  int Signal = parseProfileSignal(SignalName.c_str());
  if (Signal < 0)
    return createStringError("--profile-signal=" + SignalName +
                             ": expected " BISHENG_SIGNAL_CHOICES);
  if (Inputs.hasOption({"r", "i", "relocatable"}))
    return Error::success();

  bool HasUpstream = any_of(Inputs.Files, isUpstreamRuntime);
  bool MayBeBareMetal =
      !HasUpstream &&
      !Inputs.hasOption({"shared", "Bshareable", "dynamic-linker"});
  Survey Found;
  Inputs.forEachObject(
      [&](MemoryBufferRef File) { Found.add(File, MayBeBareMetal); });
  if (Found.Target.str().empty() || !Found.Target.isOSBinFormatELF())
    return Error::success();

  // On Linux the driver names the hook, and elsewhere the code does. Code whose
  // counters are still to come says where it is for.
  bool IsBareMetal =
      Found.NeedsHook ||
      (Found.WantsCounters ? Found.Target.isOSUnknown()
                           : Found.CallsDump && !Found.HasCounters);
  if (!Ours.ProfileSignal && !Found.HasCoverage)
    Signal = DefaultProfileSignal;
  Expected<Additions> Added =
      !IsBareMetal        ? forLinux(Found, Inputs, HasUpstream, Signal)
      : Found.DefinesHook ? Additions() // The program has its own runtime.
                          : forBareMetal(Found, Read);
  if (!Added)
    return Added.takeError();
  if (Added->empty())
    return Error::success();

  Args = Inputs.Args;
  // The driver names upstream's runtime even where none is installed.
  erase_if(Args, [&](StringRef Argument) {
    return !HasUpstream && isUpstreamRuntime(Argument);
  });
  Args.append({"--no-whole-archive", "--format=default"});
  if (Found.WantsCounters)
    Args.push_back("--lto-cs-profile-generate");
  // Upstream's runtime has defaults for symbols that instrumented objects
  // define too. Coming last, it would draw those objects out of their archives.
  size_t Start = Args[1] == StringRef("-flavor") ? 3 : 1;
  for (const std::string &Argument : *Added)
    Args.insert(isUpstreamRuntime(Argument) ? Args.begin() + Start : Args.end(),
                Inputs.Saver.save(Argument).data());
  return Error::success();
}
