//===- Survey.cpp - What a link's objects ask of it -----------------------===//

#include "lld/bisheng/Survey.h"
#include "compiler-rt/profile/linux/settings.h"
#include "lld/bisheng/Objects.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/IR/Module.h"
#include "llvm/Object/ELFObjectFile.h"
#include "llvm/ProfileData/InstrProf.h"
#include "llvm/bisheng/LinkPipeline.h"

using namespace llvm;
using namespace llvm::object;
using namespace bisheng;

static constexpr StringLiteral Dump = "__zcc_baremetal_profile_dump";

bool bisheng::isUpstreamProfileRuntime(StringRef Path) {
  return sys::path::filename(Path).contains("libclang_rt.profile");
}

static std::string jobCountIn(MemoryBufferRef Bitcode) {
  LLVMContext Context;
  auto Modules = expectedToOptional(getBitcodeModuleList(Bitcode));
  if (!Modules || Modules->empty())
    return "";
  auto M = expectedToOptional(Modules->front().getLazyModule(
      Context, /*ShouldLazyLoadMetadata=*/true, /*IsImporting=*/true));
  return M && (*M)->getTargetTriple().isOSBinFormatELF() &&
                 !errorToBool((*M)->materializeMetadata())
             ? recordedJobCount(**M).str()
             : "";
}

static void addProfileRecords(MemoryBufferRef Bitcode, ProfileMatch &Into) {
  LLVMContext Context;
  auto Parsed = expectedToOptional(
      getLazyBitcodeModule(Bitcode, Context, /*ShouldLazyLoadMetadata=*/true));
  if (!Parsed)
    return;
  for (GlobalVariable &Each : (*Parsed)->globals())
    if (Each.getSection() == ProfileRecordName && Each.hasInitializer())
      if (auto *Text = dyn_cast<ConstantDataArray>(Each.getInitializer()))
        Into.add(Text->getRawDataValues());
}

/// Returns the names of the symbols.
template <typename ELFT> StringRef Survey::addSections(MemoryBufferRef Object) {
  auto File = expectedToOptional(ELFFile<ELFT>::create(Object.getBuffer()));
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
    HasOldConstructors |=
        (Name.starts_with(".ctors") || Name.starts_with(".dtors")) &&
        Section.sh_size && !isSystemFile(Object.getBufferIdentifier());
    if (Name.starts_with(ProfileRecordName))
      if (auto Bytes = expectedToOptional(File->getSectionContents(Section)))
        Profiles.add(toStringRef(*Bytes));
    if (Section.sh_type == ELF::SHT_SYMTAB)
      Symbols =
          expectedToOptional(File->getStringTableForSymtab(Section, *Sections))
              .value_or("");
  }
  return Symbols;
}

/// Returns the names of the symbols, which here include the private ones.
StringRef Survey::addBitcode(MemoryBufferRef File) {
  if (!JobCount)
    JobCount = jobCountIn(File);
  auto Contents = expectedToOptional(getBitcodeFileContents(File));
  StringRef Names = Contents && !Contents->Mods.empty()
                        ? Contents->Mods.front().getStrtab()
                        : "";
  HasCounters |= Names.contains(getInstrProfCountersVarPrefix());
  HasCoverage |= Names.contains(getCoverageMappingVarName());
  if (Names.contains(ProfileRecordName))
    addProfileRecords(File, Profiles);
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
  forEachGlobalSymbol(File, [&](GlobalSymbol Symbol) {
    if (Symbol.Name == ProfileHook)
      (Symbol.IsUndefined ? NeedsHook : DefinesHook) = true;
    CallsDump |= Symbol.Name == Dump && Symbol.IsUndefined;
  });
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
  StringRef Symbols =
      !Image.starts_with(ELF::ElfMagic) ? addBitcode(File)
      : Class == ELF::ELFCLASS64
          ? (IsLittle ? addSections<ELF64LE>(File) : addSections<ELF64BE>(File))
          : (IsLittle ? addSections<ELF32LE>(File)
                      : addSections<ELF32BE>(File));
  if (MayBeBareMetal &&
      (Symbols.contains(ProfileHook) || Symbols.contains(Dump)))
    addSymbols(File);
  if ((isInstrumented() || HasProfiledLibrary || CallsDump) &&
      Target.str().empty())
    findTarget(File);
}

Survey::Survey(const LinkInputs &Inputs)
    : HasUpstreamRuntime(any_of(Inputs.Files, isUpstreamProfileRuntime)) {
  bool MayBeBareMetal =
      !HasUpstreamRuntime &&
      !Inputs.hasOption({"shared", "Bshareable", "dynamic-linker"});
  for (const std::string &Path : Inputs.Files)
    forEachObjectAt(Path,
                    [&](MemoryBufferRef File) { add(File, MayBeBareMetal); });
}
