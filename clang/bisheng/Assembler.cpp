//===- Assembler.cpp - The entry point of clang -cc1as --------------------===//

#include "clang/Basic/DiagnosticDriver.h"
#include "clang/Basic/DiagnosticFrontend.h"
#include "clang/Frontend/TextDiagnosticPrinter.h"
#include "clang/Options/OptionUtils.h"
#include "clang/Options/Options.h"
#include "clang/bisheng/EntryPoints.h"
#include "llvm/BinaryFormat/MachO.h"
#include "llvm/MC/MCAsmBackend.h"
#include "llvm/MC/MCAsmInfo.h"
#include "llvm/MC/MCCodeEmitter.h"
#include "llvm/MC/MCContext.h"
#include "llvm/MC/MCInstPrinter.h"
#include "llvm/MC/MCInstrInfo.h"
#include "llvm/MC/MCObjectFileInfo.h"
#include "llvm/MC/MCObjectWriter.h"
#include "llvm/MC/MCParser/MCAsmParser.h"
#include "llvm/MC/MCParser/MCTargetAsmParser.h"
#include "llvm/MC/MCRegisterInfo.h"
#include "llvm/MC/MCSectionMachO.h"
#include "llvm/MC/MCStreamer.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/FormattedStream.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Support/ToolOutputFile.h"
#include "llvm/TargetParser/Host.h"

using namespace llvm;
using namespace clang::options;
namespace diag = clang::diag;
using clang::DiagnosticsEngine;

static MCTargetOptions targetOptions(const opt::ArgList &Args) {
  MCTargetOptions Opts;
  Opts.ABIName = Args.getLastArgValue(OPT_target_abi);
  Opts.AsSecureLogFile = Args.getLastArgValue(OPT_as_secure_log_file);
  Opts.AsmVerbose = true;
  Opts.CompressDebugSections =
      StringSwitch<DebugCompressionType>(
          Args.getLastArgValue(OPT_compress_debug_sections_EQ))
          .Case("zlib", DebugCompressionType::Zlib)
          .Case("zstd", DebugCompressionType::Zstd)
          .Default(DebugCompressionType::None);
  Opts.Crel = Args.hasArg(OPT_crel);
  Opts.EmitCompactUnwindNonCanonical =
      Args.hasArg(OPT_femit_compact_unwind_non_canonical);
  Opts.EmitDwarfUnwind =
      StringSwitch<EmitDwarfUnwindType>(
          Args.getLastArgValue(OPT_femit_dwarf_unwind_EQ))
          .Case("always", EmitDwarfUnwindType::Always)
          .Case("no-compact-unwind", EmitDwarfUnwindType::NoCompactUnwind)
          .Default(EmitDwarfUnwindType::Default);
  Opts.EmitSFrameUnwind = Args.hasArg(OPT_gsframe);
  Opts.ImplicitMapSyms = Args.hasArg(OPT_mmapsyms_implicit);
  Opts.MCFatalWarnings = Args.hasArg(OPT_massembler_fatal_warnings);
  Opts.MCIncrementalLinkerCompatible =
      Args.hasArg(OPT_mincremental_linker_compatible);
  Opts.MCNoExecStack = Args.hasArg(OPT_mno_exec_stack);
  Opts.MCNoTypeCheck = Args.hasArg(OPT_mno_type_check);
  Opts.MCNoWarn = Args.hasArg(OPT_massembler_no_warn);
  Opts.MCRelaxAll = Args.hasArg(OPT_mrelax_all);
  Opts.MCSaveTempLabels = Args.hasArg(OPT_msave_temp_labels);
  Opts.MCUseDwarfDirectory = MCTargetOptions::EnableDwarfDirectory;
  Opts.ShowMCInst = Args.hasArg(OPT_show_inst);
  Opts.X86RelaxRelocations = !Args.hasArg(OPT_mrelax_relocations_no);
  Opts.X86Sse2Avx = Args.hasArg(OPT_msse2avx);
  return Opts;
}

namespace {

/// Assembles one file with LLVM's MC layer. Failures go to the diagnostics.
class Assembler {
public:
  Assembler(const opt::ArgList &Args, DiagnosticsEngine &Diags)
      : Args(Args), Diags(Diags), Opts(targetOptions(Args)),
        TheTriple(Triple::normalize(
            Args.getLastArgValue(OPT_triple, sys::getDefaultTargetTriple()))) {}

  bool run() {
    return setUpTarget() && readInput() && openOutputs() && assemble();
  }

private:
  bool setUpTarget();
  bool readInput();
  bool openOutputs();
  bool assemble();
  std::unique_ptr<ToolOutputFile> open(StringRef Path);
  void describeDebugInfo(MCContext &Context);
  std::unique_ptr<MCStreamer> createStreamer(MCContext &Context,
                                             raw_pwrite_stream &Out);
  void emitMachOPreamble(MCStreamer &Streamer);
  StringRef inputPath() const { return Args.getLastArgValue(OPT_INPUT, "-"); }
  StringRef fileType() const {
    return Args.getLastArgValue(OPT_filetype, "asm");
  }

  const opt::ArgList &Args;
  DiagnosticsEngine &Diags;
  MCTargetOptions Opts;
  Triple TheTriple;
  const Target *Backend = nullptr;
  std::unique_ptr<MCRegisterInfo> Registers;
  std::unique_ptr<MCAsmInfo> Syntax;
  std::unique_ptr<MCInstrInfo> Instructions;
  std::unique_ptr<MCSubtargetInfo> Subtarget;
  SourceMgr Sources;
  std::unique_ptr<ToolOutputFile> Output;
  std::unique_ptr<ToolOutputFile> SplitDwarf;
};

} // namespace

bool Assembler::setUpTarget() {
  std::string Ignored;
  Backend = TargetRegistry::lookupTarget(TheTriple, Ignored);
  if (!Backend || !Backend->hasMCAsmParser()) {
    Diags.Report(diag::err_target_unknown_triple) << TheTriple.str();
    return false;
  }
  Registers.reset(Backend->createMCRegInfo(TheTriple));
  Syntax.reset(Backend->createMCAsmInfo(*Registers, TheTriple, Opts));
  Instructions.reset(Backend->createMCInstrInfo());
  StringRef CPU = Args.getLastArgValue(OPT_target_cpu);
  std::string Features = join(Args.getAllArgValues(OPT_target_feature), ",");
  Subtarget.reset(Backend->createMCSubtargetInfo(TheTriple, CPU, Features));
  if (!Subtarget)
    Diags.Report(diag::err_fe_unable_to_create_subtarget)
        << CPU << Features.empty() << Features;
  return Subtarget != nullptr;
}

bool Assembler::readInput() {
  auto Text = MemoryBuffer::getFileOrSTDIN(inputPath(), /*IsText=*/true);
  if (!Text) {
    Diags.Report(diag::err_fe_error_reading)
        << inputPath() << Text.getError().message();
    return false;
  }
  Sources.AddNewSourceBuffer(std::move(*Text), SMLoc());
  Sources.setIncludeDirs(Args.getAllArgValues(OPT_I));
  Sources.setVirtualFileSystem(vfs::getRealFileSystem());
  return true;
}

std::unique_ptr<ToolOutputFile> Assembler::open(StringRef Path) {
  std::error_code Problem;
  auto File = std::make_unique<ToolOutputFile>(Path, Problem, sys::fs::OF_None);
  if (Problem)
    Diags.Report(diag::err_fe_unable_to_open_output)
        << Path << Problem.message();
  return File;
}

bool Assembler::openOutputs() {
  Output = open(Args.getLastArgValue(OPT_o, "-"));
  if (const opt::Arg *Path = Args.getLastArg(OPT_split_dwarf_output))
    SplitDwarf = open(Path->getValue());
  return !Diags.hasErrorOccurred();
}

void Assembler::describeDebugInfo(MCContext &Context) {
  Context.setDwarfDebugFlags(Args.getLastArgValue(OPT_dwarf_debug_flags));
  Context.setDwarfDebugProducer(Args.getLastArgValue(OPT_dwarf_debug_producer));
  Context.setDwarfFormat(Args.hasFlag(OPT_gdwarf64, OPT_gdwarf32, false)
                             ? dwarf::DWARF64
                             : dwarf::DWARF32);
  Context.setDwarfVersion(
      clang::getLastArgIntValue(Args, OPT_dwarf_version_EQ, 2, Diags));

  SmallString<128> Folder = Args.getLastArgValue(OPT_fdebug_compilation_dir_EQ);
  if (!Folder.empty() || !sys::fs::current_path(Folder))
    Context.setCompilationDir(Folder);
  for (const opt::Arg *Map : Args.filtered(OPT_fdebug_prefix_map_EQ)) {
    auto [From, To] = StringRef(Map->getValue()).split('=');
    Context.addDebugPrefixMapEntry(From.str(), To.str());
  }
  if (StringRef Name = Args.getLastArgValue(OPT_main_file_name); !Name.empty())
    Context.setMainFileName(Name);
  if (Args.hasArg(OPT_debug_info_kind_EQ)) {
    Context.setGenDwarfForAssembly(true);
    Context.setGenDwarfRootFile(
        inputPath(),
        Sources.getMemoryBuffer(Sources.getMainFileID())->getBuffer());
  }
}

std::unique_ptr<MCStreamer> Assembler::createStreamer(MCContext &Context,
                                                      raw_pwrite_stream &Out) {
  if (fileType() == "null")
    return std::unique_ptr<MCStreamer>(createNullStreamer(Context));

  std::unique_ptr<MCAsmBackend> Fixups(
      Backend->createMCAsmBackend(*Subtarget, *Registers, Opts));
  std::unique_ptr<MCCodeEmitter> Encoder;
  if (fileType() == "obj" || Args.hasArg(OPT_show_encoding))
    Encoder.reset(Backend->createMCCodeEmitter(*Instructions, Context));

  if (fileType() == "asm") {
    std::unique_ptr<MCInstPrinter> Printer(Backend->createMCInstPrinter(
        TheTriple,
        clang::getLastArgIntValue(Args, OPT_output_asm_variant, 0, Diags),
        *Syntax, *Instructions, *Registers));
    return std::unique_ptr<MCStreamer>(Backend->createAsmStreamer(
        Context, std::make_unique<formatted_raw_ostream>(Out),
        std::move(Printer), std::move(Encoder), std::move(Fixups)));
  }
  std::unique_ptr<MCObjectWriter> Writer =
      SplitDwarf ? Fixups->createDwoObjectWriter(Out, SplitDwarf->os())
                 : Fixups->createObjectWriter(Out);
  return std::unique_ptr<MCStreamer>(Backend->createMCObjectStreamer(
      TheTriple, Context, std::move(Fixups), std::move(Writer),
      std::move(Encoder), *Subtarget));
}

void Assembler::emitMachOPreamble(MCStreamer &Streamer) {
  if (fileType() == "obj" && TheTriple.isOSDarwin()) {
    Triple Variant(Args.getLastArgValue(OPT_darwin_target_variant_triple));
    VersionTuple VariantSDK;
    const opt::Arg *Given =
        Args.getLastArg(OPT_darwin_target_variant_sdk_version_EQ);
    if (Given && VariantSDK.tryParse(Given->getValue()))
      Diags.Report(diag::err_drv_invalid_value)
          << Given->getAsString(Args) << Given->getValue();
    Streamer.emitVersionForTarget(TheTriple, VersionTuple(),
                                  Variant.empty() ? nullptr : &Variant,
                                  VariantSDK);
  }
  // Apple's linker takes this section to mean that there is no bitcode to find.
  if (Args.getLastArgValue(OPT_fembed_bitcode_EQ, "off") != "off") {
    Streamer.switchSection(Streamer.getContext().getMachOSection(
        "__LLVM", "__asm", MachO::S_REGULAR, 4, SectionKind::getReadOnly()));
    Streamer.emitZeros(1);
  }
}

bool Assembler::assemble() {
  MCContext Context(TheTriple, Syntax.get(), Registers.get(), Subtarget.get(),
                    &Sources, &Opts);
  std::unique_ptr<MCObjectFileInfo> Sections(Backend->createMCObjectFileInfo(
      Context, Args.getLastArgValue(OPT_mrelocation_model, "pic") == "pic"));
  Context.setObjectFileInfo(Sections.get());
  describeDebugInfo(Context);

  // Object writers seek, and the output may be a pipe.
  buffer_ostream Buffer(Output->os());
  std::unique_ptr<MCStreamer> Streamer = createStreamer(Context, Buffer);
  if (TheTriple.isOSBinFormatMachO())
    emitMachOPreamble(*Streamer);

  std::unique_ptr<MCAsmParser> Parser(
      createMCAsmParser(Sources, Context, *Streamer, *Syntax));
  std::unique_ptr<MCTargetAsmParser> TargetParser(
      Backend->createMCAsmParser(*Subtarget, *Parser, *Instructions, Opts));
  Parser->setTargetParser(*TargetParser);
  for (const opt::Arg *Definition : Args.filtered(OPT_defsym)) {
    auto [Name, Text] = StringRef(Definition->getValue()).split('=');
    int64_t Value = 0;
    if (Text.getAsInteger(0, Value))
      Diags.Report(diag::err_drv_defsym_invalid_symval) << Text;
    Context.setSymbolValue(*Streamer, Name, Value);
  }
  if (Parser->Run(/*NoInitialTextSection=*/Args.hasArg(OPT_n)) ||
      Diags.hasErrorOccurred())
    return false;

  Output->keep();
  if (SplitDwarf)
    SplitDwarf->keep();
  return true;
}

static opt::InputArgList parse(ArrayRef<const char *> Argv,
                               DiagnosticsEngine &Diags) {
  const opt::OptTable &Table = clang::getDriverOptTable();
  opt::Visibility Visible(CC1AsOption);
  unsigned MissingIndex = 0;
  unsigned MissingCount = 0;
  opt::InputArgList Args =
      Table.ParseArgs(Argv, MissingIndex, MissingCount, Visible);
  if (MissingCount)
    Diags.Report(diag::err_drv_missing_argument)
        << Args.getArgString(MissingIndex) << MissingCount;

  for (const opt::Arg *Unknown : Args.filtered(OPT_UNKNOWN)) {
    std::string Text = Unknown->getAsString(Args);
    std::string Nearest;
    if (Table.findNearest(Text, Nearest, Visible) <= 1)
      Diags.Report(diag::err_drv_unknown_argument_with_suggestion)
          << Text << Nearest;
    else
      Diags.Report(diag::err_drv_unknown_argument) << Text;
  }
  for (auto [Index, Input] : enumerate(Args.getAllArgValues(OPT_INPUT)))
    if (Index > 0)
      Diags.Report(diag::err_drv_unknown_argument) << Input;
  const opt::Arg *Type = Args.getLastArg(OPT_filetype);
  if (Type && !is_contained<StringRef>({"asm", "null", "obj"},
                                       StringRef(Type->getValue())))
    Diags.Report(diag::err_drv_invalid_value)
        << Type->getAsString(Args) << Type->getValue();
  return Args;
}

static void applyLLVMOptions(const opt::ArgList &Args) {
  SmallVector<const char *> Line = {"clang (LLVM option parsing)"};
  for (const opt::Arg *Option : Args.filtered(OPT_mllvm))
    Line.push_back(Option->getValue());
  if (Line.size() > 1)
    cl::ParseCommandLineOptions(static_cast<int>(Line.size()), Line.data());
}

int bisheng::runAssembler(ArrayRef<const char *> Argv) {
  InitializeAllTargetMCs();
  InitializeAllAsmParsers();

  clang::DiagnosticOptions DiagOpts;
  clang::TextDiagnosticPrinter Printer(errs(), DiagOpts);
  Printer.setPrefix("clang -cc1as");
  DiagnosticsEngine Diags(clang::DiagnosticIDs::create(), DiagOpts, &Printer,
                          /*ShouldOwnClient=*/false);
  ScopedFatalErrorHandler Handler(
      [](void *Engine, const char *Message, bool) {
        static_cast<DiagnosticsEngine *>(Engine)->Report(
            diag::err_fe_error_backend)
            << Message;
        sys::Process::Exit(1);
      },
      &Diags);

  opt::InputArgList Args = parse(Argv.drop_front(2), Diags);
  if (Diags.hasErrorOccurred())
    return 1;
  if (Args.hasArg(OPT_help)) {
    clang::getDriverOptTable().printHelp(
        outs(), "clang -cc1as [options] file...", "Clang Integrated Assembler",
        /*ShowHidden=*/false, /*ShowAllAliases=*/false,
        opt::Visibility(CC1AsOption));
    return 0;
  }
  if (Args.hasArg(OPT_version)) {
    cl::PrintVersionMessage();
    return 0;
  }
  applyLLVMOptions(Args);
  return Assembler(Args, Diags).run() ? 0 : 1;
}
