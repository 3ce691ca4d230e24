//===- IClang.cpp - Chooses the mode, and falls back ----------------------===//
//
// All that is particular to IClang runs in a child. Whatever goes wrong there,
// the user's errors included, this process then compiles as plain Clang.
//
//===----------------------------------------------------------------------===//

#include "iclang/IClang.h"
#include "bisheng-passes/Support/Archive.h"
#include "iclang/Child.h"
#include "iclang/Eligibility.h"
#include "iclang/Steps.h"
#include "clang/Frontend/CompilerInstance.h"
#include "llvm/Support/Program.h"
#include <future>

using namespace llvm;
using namespace bisheng;
using namespace bisheng::iclang;

bool iclang::isSet(const char *Variable) {
  const char *Value = std::getenv(Variable);
  return Value && *Value && Value != StringRef("0");
}

/// Changes whenever the program is built or installed anew.
static Hash identifyCompiler(StringRef Path) {
  sys::fs::file_status Status;
  std::ignore = sys::fs::status(Path, Status);
  return mix(mix(hashOf(Path), Status.getSize()),
             Status.getLastModificationTime().time_since_epoch().count());
}

static std::string currentFolder() {
  SmallString<128> Folder;
  std::ignore = sys::fs::current_path(Folder);
  return Folder.str().str();
}

static Hash identifyCommand(ArrayRef<const char *> Line) {
  Hash All = hashOf(currentFolder());
  for (StringRef Argument : Line)
    All = mix(All, hashOf(Argument));
  return All;
}

namespace {

class Session {
public:
  explicit Session(const Request &Command)
      : Command(Command), Output(Command.Clang.getFrontendOpts().OutputFile),
        Store(Output), RecoveryFolder(Store.Folder + "tmp"),
        Compiler(identifyCompiler(Command.Executable)) {}
  bool run();
  void explain() const;

private:
  using Step = void(const Job &, const Cache &, Report &);

  bool plainly(StringRef NewMode, std::string Why);
  bool plainly(Error Why) { return plainly("plain", toString(std::move(Why))); }
  Error loadState();
  Error checkInputs();
  bool initially(Error Why);
  bool hasHeaders() const;
  std::string whyNoReuse() const;
  std::optional<Report::Outcomes> attempt(Step *Work);
  bool warmUp();
  bool finish();
  bool fallBack(std::optional<Report::Outcomes> Outcome);
  bool recover();

  const Request &Command;
  std::string Output;
  Cache Store;
  std::string RecoveryFolder;
  Hash Compiler;
  IntrusiveRefCntPtr<Snapshot> Files = new Snapshot(Store.Folder + "/");
  StringRef SourcePath, Source;
  PreambleText Leading;
  bool HasPrecompiled = false, RanOutOfTime = false;
  /// The state as it is stored, and as the last step has left it.
  std::string Stored;
  Report Last;
  StringRef Mode;
  std::string Reason, Crash;
};

} // namespace

bool Session::plainly(StringRef NewMode, std::string Why) {
  Mode = NewMode;
  Reason = std::move(Why);
  Last.Clock.lap("prepare");
  bool Succeeded = Command.CompilePlainly();
  Last.Clock.lap("compile");
  return Succeeded;
}

/// Says why this is a first compile, if so.
Error Session::loadState() {
  State &S = Last.Next;
  if (Error E = Store.readState(Compiler).moveInto(S))
    return E;
  Stored = pack(S);
  if (S.Command != identifyCommand(Command.Line))
    return refuse("the command changed");
  if (!S.LastFailed && !sys::fs::exists(Output))
    return refuse("the previous object is gone");
  return Error::success();
}

/// Says why this is a first compile after all.
Error Session::checkInputs() {
  const State &S = Last.Next;
  // These two take about as long as each other.
  std::future<bool> IsIntact =
      std::async(std::launch::async | std::launch::deferred, [&] {
        return Store.read(Cache::PrecompiledFile, S.Precompiled) != nullptr;
      });
  std::optional<std::string> Path = Files->findChange(S.Inputs);
  HasPrecompiled = IsIntact.get();
  if (Path)
    return refuse(*Path + " changed");
  if (S.FirstSource && S.FirstSource == hashOf(Source))
    return refuse("the source has not changed");
  return Error::success();
}

bool Session::initially(Error Why) {
  Store.clear();
  Files->forgetInputs();
  Command.Clang.setVirtualFileSystem(Files);
  bool Succeeded = plainly("initial", toString(std::move(Why)));
  State First;
  First.Command = identifyCommand(Command.Line);
  First.FirstSource = hashOf(Source);
  First.LastFailed = !Succeeded;
  First.Inputs = Files->inputs();
  Store.writeState(First, Compiler);
  Last.Clock.lap("store");
  return Succeeded;
}

/// Whether the cache has the leading headers, if they can be precompiled.
bool Session::hasHeaders() const {
  const State &S = Last.Next;
  return S.Headers.Text.Meaning == Leading.Meaning &&
         (!S.Headers.IsUsable || HasPrecompiled);
}

std::string Session::whyNoReuse() const {
  const State &S = Last.Next;
  if (S.FirstSource)
    return "the source has changed for the first time";
  if (S.Headers.Text.Meaning != Leading.Meaning)
    return "the leading directives changed";
  return S.Summary ? "" : "the last compile left nothing to reuse";
}

/// Returns nothing if the step did not finish.
std::optional<Report::Outcomes> Session::attempt(Step *Work) {
  auto Run = [&] {
    if (isSet("ICLANG_FORCE_CRASH"))
      std::abort();
    Preamble Headers = Last.Next.Headers;
    Job J = {Command.Clang.getInvocation(),
             Command.SetUpDiagnostics,
             Files,
             SourcePath,
             Source,
             Output,
             Leading,
             Headers.IsUsable ? &Headers : nullptr,
             Store.path(Cache::PrecompiledFile)};
    Last.Outcome = Report::Done;
    Last.Reason.clear();
    Work(J, Store, Last);
    return pack(Last);
  };
  // No check of a cache that has the right hashes can rule out an endless loop
  // in Clang's reader, or in ours. Stopping a sound step costs only time.
  constexpr unsigned LeastSeconds = 10, Slack = 4;
  unsigned Seconds = Last.Next.Seconds;
  ChildResult Result =
      runInChild(Run, Seconds ? LeastSeconds + Slack * Seconds : 0);
  RanOutOfTime = Result.RanOutOfTime;
  Crash = Result.Crash;
  if (!Result.Reply)
    return std::nullopt;
  Last = unpack<Report>(*Result.Reply);
  return Last.Outcome;
}

bool Session::finish() {
  errs() << Last.Messages;
  Last.Next.LastFailed = false;
  if (pack(Last.Next) != Stored)
    Store.writeState(Last.Next, Compiler);
  return true;
}

bool Session::recover() {
  std::ignore = sys::fs::create_directory(RecoveryFolder);
  std::string Text;
  raw_string_ostream OS(Text);
  OS << "Fault: " << Crash << "\nMode: " << Mode << " (" << Reason
     << ")\nPhases done: " << Last.Clock.Laps << "\nFolder: " << currentFolder()
     << "\nCommand:";
  for (StringRef Argument : Command.Line)
    sys::printArg(OS << ' ', Argument, /*Quote=*/true);
  OS << '\n';
  Store.write("report.txt", Text);
  Store.write(("source" + sys::path::extension(SourcePath)).str(), Source);
  if (sys::fs::rename(Store.Folder, RecoveryFolder))
    Store.clear();
  errs() << "[IClang Warning] Internal error (" << Crash << ") in "
         << SourcePath << "; compiling as plain Clang. Please report it with "
         << RecoveryFolder << ", and delete that folder to use IClang again\n";
  return plainly("recovery", "an internal error");
}

/// Only a plain compile is sure to give all the user's errors in their order.
bool Session::fallBack(std::optional<Report::Outcomes> Outcome) {
  if (!Crash.empty())
    return recover();
  if (RanOutOfTime)
    return initially(refuse("the compile from the cache took too long"));
  State &S = Last.Next;
  bool HadError = Outcome == Report::Failed;
  bool Succeeded = HadError  ? plainly(Mode, "the source has an error")
                   : Outcome ? plainly("plain", Last.Reason)
                             : plainly("plain", "IClang's process was stopped");
  if (Succeeded && HadError) {
    // The error came of leaving something out: next time, leave out less.
    StringRef Message = StringRef(Last.Messages).split("error: ").second;
    Reason = ("an error that a plain compile does not have: " +
              Message.split('\n').first)
                 .str();
    S.Headers.IsUsable &= S.Summary != 0;
    S.Summary = 0;
    Mode = "plain";
  }
  S.LastFailed = !Succeeded;
  Store.writeState(S, Compiler);
  return Succeeded;
}

bool Session::warmUp() {
  Mode = "warm-up";
  State &S = Last.Next;
  State Before = S;
  auto Start = std::chrono::steady_clock::now();
  if (S.Headers.Text.Bytes != Leading.Bytes || !hasHeaders()) {
    S.Headers = {};
    S.Headers.Text = Leading;
    S.Summary = 0;
    S.Seconds = 0;
    std::optional<Report::Outcomes> Outcome = Report::Done;
    if (Leading.Size)
      Outcome = attempt(storeHeaders);
    if (Outcome == Report::Done && Files->findChange(S.Inputs)) {
      Outcome = Report::Refused;
      Last.Reason = "a header changed during the compile";
    }
    if (Outcome != Report::Done) {
      S = Before;
      return fallBack(Outcome);
    }
  }
  std::optional<Report::Outcomes> Outcome = attempt(compileWhole);
  if (Outcome != Report::Done) {
    // An error in the leading directives has overwritten nothing.
    if (!S.Headers.IsUsable)
      S = Before;
    return fallBack(Outcome);
  }
  if (!Last.Reason.empty())
    Reason = "nothing can be reused, as " + Last.Reason;
  S.FirstSource = 0;
  auto Time = std::chrono::steady_clock::now() - Start;
  S.Seconds = std::max<uint16_t>(
      S.Seconds, std::chrono::ceil<std::chrono::seconds>(Time).count());
  return finish();
}

bool Session::run() {
  if (Error E = checkCommand(Command.Clang, Command.Line))
    return plainly(std::move(E));
  if (sys::fs::exists(RecoveryFolder)) {
    Store.clear();
    return plainly("recovery", RecoveryFolder + " exists");
  }
  if (Error E = Store.lock())
    return plainly(std::move(E));
  SourcePath = Command.Clang.getFrontendOpts().Inputs[0].getFile();
  std::optional<StringRef> Text = Files->readSource(SourcePath);
  if (!Text)
    return plainly(refuse("cannot read the source"));
  Source = *Text;
  if (Error E = loadState())
    return initially(std::move(E));

  Leading = findPreamble(Source, Command.Clang.getLangOpts());
  Reason = whyNoReuse();
  std::optional<Report::Outcomes> Outcome = Report::Refused;
  if (Reason.empty()) {
    Mode = "incremental";
    Reason = "only the source may have changed";
    // This step checks the inputs as it goes, and stops if one has changed.
    Outcome = attempt(compileChanges);
    if (Outcome == Report::Done)
      return finish();
    if (Outcome == Report::Refused)
      Reason = Last.Reason;
  }
  if (Error E = checkInputs())
    return initially(std::move(E));
  Last.Clock.lap("check");
  return Outcome == Report::Refused ? warmUp() : fallBack(Outcome);
}

void Session::explain() const {
  errs() << "[IClang] " << Output << ": " << Mode << ": " << Reason
         << "\n[IClang] reused " << Last.Reused;
  if (Last.Functions)
    errs() << " of " << Last.Functions;
  errs() << " functions; " << Last.Clock.Laps << '\n';
}

bool bisheng::iclang::compile(const Request &Command) {
  Session One(Command);
  bool Succeeded = One.run();
  if (isSet("ICLANG_EXPLAIN"))
    One.explain();
  return Succeeded;
}
