//===- GnuLd.cpp - Links that were written for GNU ld ---------------------===//

#include "lld/bisheng/GnuLd.h"
#include "lld/bisheng/NativeInputs.h"
#include "lld/bisheng/ProfileRuntime.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/WithColor.h"

using namespace llvm;
using namespace bisheng;

static constexpr StringLiteral Unlike = "unlike GNU ld, lld ";

/// Those that lld lacks, and that set only a warning, a table's size or a
/// default, or that GNU ld itself ignores.
static bool changesNoOutput(StringRef Argument) {
  static constexpr StringRef Names[] = {"Qy",
                                        "flto",
                                        "flto-partition",
                                        "fuse-ld",
                                        "qmagic",
                                        "hash-size",
                                        "max-cache-size",
                                        "reduce-memory-overheads",
                                        "map-whole-files",
                                        "no-map-whole-files",
                                        "print-map-discarded",
                                        "no-print-map-discarded",
                                        "ld-generated-unwind-info",
                                        "no-ld-generated-unwind-info",
                                        "no-accept-unknown-input-arch",
                                        "strip-discarded",
                                        "no-error-execstack",
                                        "no-error-rwx-segments",
                                        "no-warn-execstack",
                                        "no-warn-rwx-segments",
                                        "no-warn-search-mismatch",
                                        "warn-alternate-em",
                                        "warn-constructors",
                                        "warn-multiple-gp"};
  return Argument.starts_with("-") &&
         is_contained(Names, Argument.ltrim('-').split('=').first) &&
         // Without '=', the value is the next word.
         !Argument.ends_with("-size");
}

SmallVector<const char *> gnu::translate(ArrayRef<const char *> Args,
                                         BumpPtrAllocator &Strings) {
  SmallVector<const char *> Line(Args);
  if (!expandResponseFiles(Line, Strings))
    Line.assign(Args.begin(), Args.end());
  erase_if(Line, changesNoOutput);
  // With one dash, lld would read it as -o.
  for (const char *&Argument : Line)
    if (StringRef(Argument).starts_with("-out-implib"))
      Argument = StringSaver(Strings).save(Twine("-") + Argument).data();
  // They go first, so that the user's own choices win.
  Line.insert(Line.begin() + 1,
              {"--undefined-version", "-znostart-stop-gc", "--fortran-common"});
  if (errs().has_colors())
    Line.insert(Line.begin() + 1, "--color-diagnostics");
  return Line;
}

static std::optional<gnu::Request> RequestOfLink;

void gnu::noteRequest(const LinkInputs &Inputs) {
  Request &Asked = RequestOfLink.emplace();
  Asked.Wrapped.insert_range(Inputs.Wrapped);
  Asked.SetsStack = any_of(Inputs.Keywords, [](StringRef Keyword) {
    return is_contained({"execstack", "noexecstack", "nognustack"}, Keyword);
  });
  Asked.WarnsOfStack = !Inputs.hasOption({"no-warn-execstack"});
}

const gnu::Request *gnu::requestOfLink() {
  return RequestOfLink ? &*RequestOfLink : nullptr;
}

void gnu::warnOfDifference(const Twine &WhatLldDoes) {
  WithColor::warning(errs(), "ld.lld") << Unlike << WhatLldDoes << '\n';
}

void gnu::checkInputs(const LinkInputs &Inputs, const Survey &Found) {
  if (Found.HasOldConstructors)
    warnOfDifference("does not run an input's .ctors or .dtors");
  if (Inputs.hasOption({"unique"}) && !Inputs.isRelocatable())
    warnOfDifference("splits even .init and .fini under --unique");
}

bool gnu::isNeededAfter(const Attempt &ByLld) {
  if (!ByLld.succeeded())
    return ByLld.ExitCode.has_value();
  StringRef Said = ByLld.Messages;
  // lld takes an abbreviation such as -export-dyn for "-e xport-dyn".
  StringRef Entry =
      getToken(Said.split("cannot find entry symbol ").second).first;
  return Said.contains(Unlike) || Said.contains("unknown -z value") ||
         Entry.contains('-');
}

bool gnu::stoppedAtOption(const Attempt &ByLld) {
  return StringRef(ByLld.Messages).contains("unknown argument");
}

static Expected<int> run(StringRef Program, ArrayRef<const char *> Line,
                         NativeInputs &Scratch) {
  SmallVector<StringRef> Words(Line.begin(), Line.end());
  Words.front() = Program;
  std::string ResponseFile;
  if (!sys::commandLineFitsWithinSystemLimits(Program, Words)) {
    Expected<std::string> Path = Scratch.newPath("arguments");
    if (!Path)
      return Path.takeError();
    if (Error E = writeToOutput(*Path, [&](raw_ostream &OS) {
          for (StringRef Word : drop_begin(Words)) {
            sys::printArg(OS, Word, /*Quote=*/true);
            OS << '\n';
          }
          return Error::success();
        }))
      return E;
    ResponseFile = "@" + *Path;
    Words = {Program, ResponseFile};
  }
  return sys::ExecuteAndWait(Program, Words);
}

static Expected<int> prepareAndRun(ArrayRef<const char *> Args,
                                   const Options &Ours) {
  ErrorOr<std::string> Program = sys::findProgramByName(Ours.GnuLd);
  if (!Program || !sys::fs::can_execute(*Program) ||
      sys::fs::equivalent(*Program,
                          sys::fs::getMainExecutable(nullptr, nullptr)))
    return createStringError("this link needs GNU ld, and there is none as '" +
                             Ours.GnuLd + "'");
  BumpPtrAllocator Strings;
  LinkInputs Inputs(Args, Strings);
  Survey Found(Inputs);
  NativeInputs Native(Inputs, Found, Ours);
  Expected<SmallVector<const char *>> Line = Native.compile();
  if (!Line)
    return Line.takeError();
  if (Error E = addProfileRuntimeForGnuLd(Inputs, Found, Ours, *Line))
    return E;
  return run(*Program, *Line, Native);
}

int gnu::link(ArrayRef<const char *> Args, const Options &Ours) {
  Expected<int> ExitCode = prepareAndRun(Args, Ours);
  return ExitCode ? *ExitCode != 0 : failLink(ExitCode.takeError());
}
