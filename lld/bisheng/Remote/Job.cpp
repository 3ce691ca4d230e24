//===- Job.cpp - Runs a ThinLTO job as its link would ---------------------===//
//
// lld hands a distributor a Clang command for each job, which loses the link's
// -mllvm options, its TLS model, its block sections and our plan. So a job
// brings the link's own configuration instead, and runs on LTO's back end.
//
//===----------------------------------------------------------------------===//

#include "lld/bisheng/Remote/Job.h"
#include "bisheng-passes/Support/Archive.h"
#include "bisheng-passes/Support/Files.h"
#include "lld/Common/TargetOptionsCommandFlags.h"
#include "llvm/CodeGen/CommandFlags.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/LTO/LTO.h"
#include "llvm/LTO/LTOBackend.h"
#include "llvm/Support/Base64.h"
#include "llvm/Support/Compression.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Support/WithColor.h"
#include "llvm/Support/xxhash.h"
#include "llvm/bisheng/Ipo/Pipeline.h"
#include "llvm/bisheng/LtoHooks.h"
#include "llvm/bisheng/Pipeline.h"
#include "llvm/bisheng/ProfileUse.h"
#include <mutex>
#include <sys/mman.h>

using namespace llvm;
using namespace bisheng;
using namespace bisheng::remote;

/// What lld sets in a configuration, apart from what its -mllvm options imply.
static auto chosenByLinker(lto::Config &C) {
  return std::tie(C.MllvmArgs, C.CPU, C.MAttrs, C.RelocModel, C.CodeModel,
                  C.OptLevel, C.CGOptLevel, C.OptPipeline, C.AAPipeline,
                  C.DisableVerify, C.PGOWarnMismatch, C.RunCSIRInstr,
                  C.CSIRProfile, C.HasWholeProgramVisibility,
                  C.ValidateAllVtablesHaveTypeInfos, C.AllVtablesHaveTypeInfos,
                  C.PTO.LoopVectorization, C.PTO.SLPVectorization,
                  C.Options.BBSections);
}

namespace {

struct Link {
  explicit Link(lto::Config &Config) : Config(Config) {}

  lto::Config &Config;
  // TargetOptions keeps these in bit-fields.
  bool AddressMap = false;
  bool UniqueSectionNames = false;
  std::string BlockSections;
  std::string SampleProfile;
  std::string ContextProfile;

  auto fields() {
    return std::tuple_cat(chosenByLinker(Config),
                          std::tie(AddressMap, UniqueSectionNames,
                                   BlockSections, SampleProfile,
                                   ContextProfile));
  }
};

} // namespace

StringRef remote::obstacleIn(const lto::Config &C) {
  if (!C.DwoDir.empty())
    return "split debug information";
  if (!C.RemarksFilename.empty() || !C.StatsFile.empty() ||
      C.TimeTraceEnabled || C.DebugPassManager ||
      ipo::thisJob().Options.Reports)
    return "a record of what its passes do";
  if (!C.PassPlugins.empty())
    return "a plug-in";
  if (C.PreOptModuleHook || C.PostOptModuleHook || C.PreCodeGenModuleHook ||
      C.CGFileType != CodeGenFileType::ObjectFile)
    return "intermediate files";
  return "";
}

static Error readIfNamed(std::string &Bytes, StringRef Path) {
  return Path.empty() ? Error::success() : readBytes(Path).moveInto(Bytes);
}

std::string remote::pathOf(int Descriptor) {
  return "/proc/self/fd/" + itostr(Descriptor);
}

Expected<std::string> remote::describeLink(const lto::Config &Config) {
  const TargetOptions &Target = Config.Options;
  Link Facts(const_cast<lto::Config &>(Config));
  Facts.AddressMap = Target.BBAddrMap;
  Facts.UniqueSectionNames = Target.UniqueBasicBlockSectionNames;
  if (Target.BBSectionsFuncListBuf)
    Facts.BlockSections = Target.BBSectionsFuncListBuf->getBuffer();
  if (Error E = readIfNamed(Facts.SampleProfile, Config.SampleProfile))
    return E;
  // While it instruments, the name is that of the profile to come.
  if (Error E = readIfNamed(Facts.ContextProfile,
                            Config.RunCSIRInstr ? "" : Config.CSIRProfile))
    return E;
  return pack(Facts);
}

std::vector<uint64_t> remote::localSymbolsIn(const ModuleSummaryIndex &Index) {
  std::vector<uint64_t> Symbols;
  for (const auto &Entry : Index)
    if (Index.getValueInfo(Entry).isDSOLocal(Index.withDSOLocalPropagation()))
      Symbols.push_back(Entry.first);
  return Symbols;
}

/// Gives each of \p Symbols that has no summary one that says just that.
static void markAsLocal(ArrayRef<uint64_t> Symbols, ModuleSummaryIndex &Index) {
  GlobalValueSummary::GVFlags Flags(
      GlobalValue::ExternalLinkage, GlobalValue::DefaultVisibility,
      /*NotEligibleToImport=*/true, /*Live=*/true, /*IsLocal=*/true,
      /*CanAutoHide=*/false, GlobalValueSummary::Definition);
  for (uint64_t Symbol : Symbols)
    if (ValueInfo Entry = Index.getOrInsertValueInfo(Symbol);
        Entry.getSummaryList().empty())
      Index.addGlobalValueSummary(
          Entry,
          std::make_unique<GlobalVarSummary>(
              Flags,
              GlobalVarSummary::GVarFlags(false, false, false,
                                          GlobalObject::VCallVisibilityPublic),
              SmallVector<ValueInfo, 0>()));
}

/// LTO takes a profile only by its path.
static std::string pathHolding(StringRef Bytes) {
  int Descriptor = memfd_create("profile", 0);
  raw_fd_ostream(Descriptor, /*shouldClose=*/false) << Bytes;
  return pathOf(Descriptor);
}

/// Where the thread's job collects its diagnostics.
static thread_local Answer *Current;

static void collect(const DiagnosticInfo &Info) {
  raw_string_ostream Text(Info.getSeverity() <= DS_Warning
                              ? Current->Diagnostics
                              : Current->Remarks);
  DiagnosticPrinterRawOStream Printer(Text);
  if (Info.getSeverity() == DS_Error) {
    Current->Failed = true;
    Text << "ld.lld: error: ";
  } else if (Info.getSeverity() == DS_Warning) {
    Current->Warned = true;
    Text << "ld.lld: warning: ";
  }
  Info.print(Printer);
  Text << '\n';
}

static void configure(lto::Config &Config, const Job &First) {
  static codegen::RegisterCodeGenFlags Flags;
  InitializeAllTargets();
  InitializeAllTargetMCs();
  InitializeAllAsmPrinters();
  InitializeAllAsmParsers();
  Link Facts(Config);
  unpackInto(Facts, First.Link.Config);
  unpackInto(pipelineSettings(), First.Link.Settings);

  SmallVector<const char *> Words = {"ld.lld"};
  for (const std::string &Word : Config.MllvmArgs)
    Words.push_back(Word.c_str());
  cl::ParseCommandLineOptions(Words.size(), Words.data());
  setUpBackEnd();
  BasicBlockSection Sections = Config.Options.BBSections;
  TargetOptions &Target = Config.Options =
      lld::initTargetOptionsFromCodeGenFlags();
  Target.EmitAddrsig = Target.FunctionSections = Target.DataSections = true;
  Target.BBSections = Sections;
  Target.BBAddrMap = Facts.AddressMap;
  Target.UniqueBasicBlockSectionNames = Facts.UniqueSectionNames;
  if (Sections == BasicBlockSection::List)
    Target.BBSectionsFuncListBuf =
        MemoryBuffer::getMemBufferCopy(Facts.BlockSections);
  if (!Facts.SampleProfile.empty())
    Config.SampleProfile = pathHolding(Facts.SampleProfile);
  if (!Facts.ContextProfile.empty())
    Config.CSIRProfile = pathHolding(Facts.ContextProfile);
  Config.DiagHandler = collect;
  allowForNewProfiles(Config);
}

static Error compile(const Job &Work, const lto::Config &Config,
                     std::string &Object) {
  Expected<std::unique_ptr<ModuleSummaryIndex>> Index =
      getModuleSummaryIndex(MemoryBufferRef(Work.Index, "index"));
  if (!Index)
    return Index.takeError();
  MapVector<StringRef, BitcodeModule> Modules;
  for (const File &Each : Work.Modules) {
    Expected<BitcodeModule> Found =
        lto::findThinLTOModule(MemoryBufferRef(Each.Bytes, Each.Name));
    if (!Found)
      return Found.takeError();
    Modules.insert({Each.Name, *Found});
  }
  lto::LTOLLVMContext Context(Config);
  Expected<std::unique_ptr<Module>> M =
      Modules.front().second.parseModule(Context);
  if (!M)
    return M.takeError();

  DenseMap<StringRef, GVSummaryMapTy> Definitions;
  (*Index)->collectDefinedGVSummariesPerModule(Definitions);
  FunctionImporter::ImportIDTable Identifiers;
  FunctionImporter::ImportMapTy Imports(Identifiers);
  lto::initImportList(**M, **Index, Imports);
  markAsLocal(Work.Link.LocalSymbols, **Index);
  SmallString<0> Bytes;
  Error E = lto::thinBackend(
      Config, Work.Number,
      [&](unsigned, const Twine &) {
        return std::make_unique<CachedFileStream>(
            std::make_unique<raw_svector_ostream>(Bytes));
      },
      **M, **Index, Imports, Definitions[Modules.front().first], &Modules,
      Config.CodeGenOnly);
  Object = Bytes.str();
  return E;
}

Answer remote::run(const Job &Work) {
  static lto::Config Config;
  static std::once_flag Configured;
  std::call_once(Configured, configure, Config, Work);
  Answer Result;
  Result.Number = Work.Number;
  Current = &Result;
  if (Error E = compile(Work, Config, Result.Object)) {
    Result.Failed = true;
    Result.Diagnostics += "ld.lld: error: " + toString(std::move(E)) + "\n";
  }
  Current = nullptr;
  return Result;
}

// A line is "bisheng-job <build ID> <size> <hash> <zstd's bytes in base 64>".
static StringRef linePrefix() {
  static const std::string Prefix = "bisheng-job " + buildId() + " ";
  return Prefix;
}

std::string remote::seal(StringRef Bytes) {
  SmallVector<uint8_t, 0> Small;
  compression::zstd::compress(arrayRefFromStringRef(Bytes), Small,
                              compression::zstd::BestSpeedCompression);
  return (linePrefix() + Twine(Bytes.size()) + " " +
          Twine(xxh3_64bits(Small) ^ Bytes.size()) + " " + encodeBase64(Small) +
          "\n")
      .str();
}

std::optional<std::string> remote::unseal(StringRef Line) {
  // A login script may have printed something before it.
  Line = Line.split(linePrefix()).second.rtrim();
  size_t Size = 0;
  uint64_t Hash = 0;
  std::vector<char> Small;
  if (Line.consumeInteger(10, Size) || !Line.consume_front(" ") ||
      Line.consumeInteger(10, Hash) ||
      errorToBool(decodeBase64(Line.ltrim(), Small)))
    return std::nullopt;
  ArrayRef<uint8_t> Packed =
      arrayRefFromStringRef(StringRef(Small.data(), Small.size()));
  SmallVector<uint8_t, 0> Bytes;
  if ((xxh3_64bits(Packed) ^ Size) != Hash ||
      errorToBool(compression::zstd::decompress(Packed, Bytes, Size)))
    return std::nullopt;
  return toStringRef(Bytes).str();
}

int remote::serve() {
  ErrorOr<std::unique_ptr<MemoryBuffer>> Input = MemoryBuffer::getSTDIN();
  for (StringRef Line :
       split(Input ? (*Input)->getBuffer().rtrim() : "", '\n')) {
    std::optional<std::string> Bytes = unseal(Line);
    if (!Bytes) {
      WithColor::note(errs(), "clang")
          << "this ThinLTO job is damaged, or from another build of Open "
             "BiSheng\n";
      return 1;
    }
    Answer Result = run(unpack<Job>(*Bytes));
    outs() << seal(pack(Result));
  }
  return 0;
}
