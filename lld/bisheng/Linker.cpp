//===- Linker.cpp - The linker's entry point ------------------------------===//

#include "lld/bisheng/Linker.h"
#include "bisheng-passes/Support/Variables.h"
#include "host/Host.h"
#include "lld/Common/Driver.h"
#include "lld/Common/ErrorHandler.h"
#include "lld/bisheng/AppLibrary/AppLibrary.h"
#include "lld/bisheng/FunctionOrder.h"
#include "lld/bisheng/GnuLd.h"
#include "lld/bisheng/Imports.h"
#include "lld/bisheng/Ipo.h"
#include "lld/bisheng/ProfileRuntime.h"
#include "lld/bisheng/Remote/Distributor.h"
#include "lld/bisheng/Scripts.h"
#include "llvm/BinaryFormat/Magic.h"
#include "llvm/Support/FileOutputBuffer.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Signals.h"
#include "llvm/Support/WithColor.h"
#include "llvm/bisheng/ElfEdits.h"
#include "llvm/bisheng/Options.h"
#include "llvm/bisheng/Pipeline.h"
#include "llvm/bisheng/Propeller/Layout.h"

using namespace llvm;
using namespace bisheng;

LLD_HAS_DRIVER(coff)
LLD_HAS_DRIVER(elf)
LLD_HAS_DRIVER(macho)
LLD_HAS_DRIVER(mingw)
LLD_HAS_DRIVER(wasm)

namespace lld {
// What upstream's own main calls. Unlike lldMain, it can skip the clean-up.
int unsafeLldMain(ArrayRef<const char *> Args, raw_ostream &Out,
                  raw_ostream &Err, ArrayRef<DriverDef> Drivers,
                  bool ExitEarly);
} // namespace lld

/// Takes our options out of \p Argv and of the response files that it names.
static SmallVector<const char *> takeOurOptions(ArrayRef<const char *> Argv,
                                                BumpPtrAllocator &Strings,
                                                Options &Ours) {
  SmallVector<const char *> Rest(Argv);
  // lld reports a bad response file itself, and knows other ways of quoting, so
  // it gets the files unopened unless they hold something of ours.
  if (!expandResponseFiles(Rest, Strings))
    return SmallVector<const char *>(Argv);
  size_t Before = Rest.size();
  for (size_t I = 1; I < Rest.size(); ++I) {
    // The word after one of these is LLVM's or the user's, whatever it spells.
    if (is_contained({"mllvm", "plugin-opt", "o"}, withoutDashes(Rest[I]))) {
      ++I;
      continue;
    }
    Options::joinValue(Rest, I, Program::Linker);
    if (Ours.take(Rest[I], Program::Linker))
      Rest[I] = nullptr;
    else if (!StringRef(Rest[I]).starts_with("-opt-remarks"))
      Ours.refuseIfIntels(Rest[I]);
  }
  erase(Rest, nullptr);
  return Rest.size() == Before ? SmallVector<const char *>(Argv) : Rest;
}

static StringRef outputPath(ArrayRef<const char *> Args) {
  StringRef Path = "a.out";
  for (size_t I = 1; I < Args.size(); ++I) {
    StringRef Text = Args[I];
    if ((Text == "-o" || Text == "--output") && I + 1 < Args.size())
      Path = Args[++I];
    else if (Text.consume_front("--output=") ||
             (!Text.starts_with("-orphan-handling") &&
              !Text.starts_with("-opt-remarks") && Text.consume_front("-o")))
      Path = Text;
  }
  return Path;
}

static Error editOutput(StringRef Path, const Options &Ours) {
  ErrorOr<std::unique_ptr<MemoryBuffer>> Linked = MemoryBuffer::getFile(Path);
  if (!Linked)
    return errorCodeToError(Linked.getError());
  std::string Image = (*Linked)->getBuffer().str();
  // The final link is the one to do it.
  if (identify_magic(Image) == file_magic::elf_relocatable)
    return Error::success();

  for (StringRef Library : Ours.WeakLibraries) {
    Expected<bool> Found = makeLibraryWeak(Image, sys::path::filename(Library));
    if (!Found)
      return Found.takeError();
    if (!*Found)
      WithColor::warning(errs(), "ld.lld")
          << "--ohos-weak-library: " << Path << " does not depend on '"
          << Library << "'\n";
  }
  if (Ours.CodeSign)
    if (Error E = addSelfSignature(Image))
      return E;

  auto File = FileOutputBuffer::create(Path, Image.size(),
                                       FileOutputBuffer::F_executable);
  if (!File)
    return File.takeError();
  copy(Image, (*File)->getBufferStart());
  return (*File)->commit();
}

/// An unfinished output is removed, lest a build take it for up to date.
static int finishOutput(StringRef Path, const Options &Ours) {
  FileRemover Unfinished(Path);
  sys::RemoveFileOnSignal(Path);
  Error E = editOutput(Path, Ours);
  sys::DontRemoveFileOnSignal(Path);
  if (!E) {
    Unfinished.releaseFile();
    return 0;
  }
  WithColor::error(errs(), "ld.lld")
      << "cannot apply --code-sign or --ohos-weak-library to " << Path << ": "
      << toString(std::move(E)) << '\n';
  return 1;
}

/// Tells the file that a link wrote from one that was there before it, as when
/// lld only answers --version. Devices such as /dev/null have none.
static std::optional<std::pair<sys::fs::UniqueID, sys::TimePoint<>>>
fileStamp(StringRef Path) {
  sys::fs::file_status Status;
  if (sys::fs::status(Path, Status) || !sys::fs::is_regular_file(Status))
    return std::nullopt;
  return std::pair(Status.getUniqueID(), Status.getLastModificationTime());
}

static bool hasJobCount(const LinkInputs &Inputs) {
  return Inputs.hasOption({"thinlto-jobs", "threads"}) ||
         any_of(Inputs.Args, [](StringRef Argument) {
           return Argument.contains("plugin-opt=jobs=");
         });
}

static void prepareLTO(LinkInputs &Inputs, const Survey &Found,
                       const Options &Ours, SmallVector<const char *> &Args) {
  pipelineSettings().Link.BindsNow = bindsNow(Inputs);
  pipelineSettings().Link.PrefetchesCode = Ours.PrefetchesCode;
  if (Found.JobCount && !Found.JobCount->empty() && !hasJobCount(Inputs)) {
    const char *Option =
        Inputs.Saver.save("--thinlto-jobs=" + *Found.JobCount).data();
    Args.push_back(Option);
  }
  // Code that comes from a cache, or from another host, adds nothing to the
  // log.
  if (Found.JobCount && std::getenv(ChangeLogVariable))
    Args.push_back("--thinlto-cache-dir=");
  else if (!Ours.Hosts.empty() &&
           !Inputs.hasOption({"thinlto-distributor", "thinlto-index-only"}))
    remote::useHosts(Ours.Hosts, Args, Inputs.Saver);
}

/// Looks at the inputs, and adds to \p Args what they need.
static Error prepareLink(SmallVector<const char *> &Args, const Options &Ours,
                         BumpPtrAllocator &Strings) {
  LinkInputs Inputs(Args, Strings);
  Scripts &Read = scriptsOfLink();
  Read.load(Inputs);
  Read.replaceAlignWithInput();
  Read.replaceStepOverTbss();
  Survey Found(Inputs);
  if (!Ours.GnuLd.empty())
    gnu::checkInputs(Inputs, Found);
  if (!Inputs.isRelocatable())
    for (const std::string &Note : Found.Profiles.notes())
      WithColor::note(errs(), "ld.lld") << Note << '\n';
  // This comes first, as it starts again from the command line.
  if (Error E = addProfileRuntime(Inputs, Found, Read, Ours, Args))
    return E;
  if (Error E = ipo::prepareLink(Inputs, Ours.Ipo, Args))
    return E;
  if (Error E = functionOrderOfLink().prepare(Inputs, Ours, Args))
    return E;
  app::prepareLink(Inputs, Ours, Args);
  prepareLTO(Inputs, Found, Ours, Args);
  return Error::success();
}

/// lld gives the assembly a name of its own.
static int moveAssembly(StringRef Output) {
  std::string Written = (Output + ".lto.s").str();
  if (!sys::fs::exists(Written))
    return failLink(
        createStringError("-ipo-S: no input was compiled with -ipo"));
  std::error_code Code = sys::fs::rename(Written, Output);
  return Code ? failLink(createFileError(Output, Code)) : 0;
}

static int linkWithLld(SmallVector<const char *> Args, const Options &Ours,
                       BumpPtrAllocator &Strings) {
  pipelineSettings().Off = Ours.Off;
  pipelineSettings().Inlining = Ours.Inlining;
  if (Error E = prepareLink(Args, Ours, Strings))
    return failLink(std::move(E));

  bool WantsHelp = is_contained(Args, StringRef("--help"));
  bool HasEdits = Ours.CodeSign || !Ours.WeakLibraries.empty();
  bool IsAssembly = Ours.Ipo.StopsAt == IpoOptions::Assembly;
  StringRef Output = outputPath(Args);
  auto Before = fileStamp(Output);
  const FunctionOrder &Order = functionOrderOfLink();
  int ExitCode = lld::unsafeLldMain(Args, outs(), errs(), LLD_ALL_DRIVERS,
                                    /*ExitEarly=*/!WantsHelp && !HasEdits &&
                                        !IsAssembly && !Order.isActive());
  if (WantsHelp)
    printOptionHelp(outs(), Program::Linker);
  else if (IsAssembly && ExitCode == 0)
    return moveAssembly(Output);
  auto After = fileStamp(Output);
  bool HasLinked = ExitCode == 0 && After && After != Before;
  if (HasLinked && Order.isActive())
    Order.summarize();
  if (HasLinked && HasEdits)
    ExitCode = finishOutput(Output, Ours);
  outs().flush();
  return ExitCode;
}

[[noreturn]] static void linkAsGnuLd(ArrayRef<const char *> Args,
                                     const Options &Ours,
                                     BumpPtrAllocator &Strings) {
  gnu::noteRequest(LinkInputs(Args, Strings));
  SmallVector<const char *> Translated = gnu::translate(Args, Strings);
  auto Lld = [&] { return linkWithLld(Translated, Ours, Strings); };
  bool NeedsLld = Ours.AppLibrary || Ours.CodeSign ||
                  !Ours.WeakLibraries.empty() ||
                  !Ours.PropellerLayout.empty() || Ours.Ipo.StopsAt;
  if (NeedsLld || !host::CanFork)
    lld::exitLld(Lld());
  Attempt ByLld = attempt(Lld);
  if (!gnu::isNeededAfter(ByLld))
    ByLld.adopt();
  Attempt ByGnu = attempt([&] { return gnu::link(Args, Ours); });
  if (ByGnu.succeeded())
    ByGnu.adopt();
  // GNU ld has removed the output.
  if (ByLld.succeeded())
    lld::exitLld(Lld());
  if (gnu::stoppedAtOption(ByLld))
    ByLld.Messages += ByGnu.Messages;
  ByLld.adopt();
}

/// A folder of layouts has one for each output that was sampled.
static void chooseLayout(Options &Ours, ArrayRef<const char *> Argv,
                         BumpPtrAllocator &Strings) {
  if (!sys::fs::is_directory(Ours.PropellerLayout))
    return;
  SmallVector<const char *> Args(Argv);
  expandResponseFiles(Args, Strings);
  StringRef File = StringSaver(Strings).save(
      Ours.PropellerLayout + "/" + sys::path::filename(outputPath(Args)) +
      propeller::LayoutExtension);
  Ours.PropellerLayout = sys::fs::exists(File) ? File : "";
}

void bisheng::runLinker(ArrayRef<const char *> Argv) {
  BumpPtrAllocator Strings;
  Options Ours;
  SmallVector<const char *> Args = takeOurOptions(Argv, Strings, Ours);
  if (!Ours.check("ld.lld"))
    lld::exitLld(1);
  chooseLayout(Ours, Args, Strings);
  if (Ours.Ipo.StopsAt) {
    Args.insert(Args.begin() + 1, {"-r", "-o", Ours.Ipo.defaultOutput()});
    if (Ours.Ipo.StopsAt == IpoOptions::Assembly) {
      Args.push_back("--lto-emit-asm");
      Ours.Ipo.Parts = 0;
      Ours.Ipo.PartForEachFile = false;
    }
  }
  if (!Ours.GnuLd.empty())
    linkAsGnuLd(Args, Ours, Strings);
  lld::exitLld(linkWithLld(Args, Ours, Strings));
}
