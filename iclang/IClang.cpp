//===- IClang.cpp - Chooses the mode, and falls back ----------------------===//
//
// All that is particular to IClang runs in a child. Whatever goes wrong there,
// the user's errors included, this process then compiles as plain Clang.
//
//===----------------------------------------------------------------------===//

#include "iclang/IClang.h"
#include "bisheng-passes/Support/Archive.h"
#include "bisheng-passes/Support/Assert.h"
#include "host/Host.h"
#include "iclang/Child.h"
#include "iclang/Eligibility.h"
#include "iclang/Steps.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Lex/PreprocessorOptions.h"
#include "llvm/Support/Program.h"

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

/// Of the files that the options name, which leave no trace among the tokens.
static Hash identifyFiles(const clang::CompilerInvocation &Invocation,
                          Snapshot &Files) {
  std::vector<std::string> Paths = Invocation.getLangOpts().NoSanitizeFiles;
  Paths.push_back(Invocation.getPreprocessorOpts().ImplicitPCHInclude);
  Hash All = 0;
  for (StringRef Path : Paths)
    if (!Path.empty())
      All = mix(All, Files.contentOf(Path, Files.read(Path)));
  return All;
}

/// Leaves out what differs between the files of one library.
static Hash identifyOptions(ArrayRef<const char *> Line, StringRef Source) {
  Hash All = hashOf(currentFolder());
  bool IsPath = false;
  for (StringRef Argument : Line.drop_front()) {
    if (!IsPath && Argument != Source)
      All = mix(All, hashOf(Argument));
    IsPath = is_contained({"-o", "-MT", "-dependency-file", "-main-file-name",
                           "-split-dwarf-file", "-split-dwarf-output"},
                          Argument);
  }
  return All;
}

namespace {

enum class Step : uint8_t { Whole, Changes };

/// What a child that is no copy of its parent has to be told.
struct ChildRequest {
  Step Work = Step::Whole;
  Report Last;
  /// The parent's decisions rest on the source and the files as it read them.
  Hash Source = 0;
  std::vector<Input> Seen;

  auto fields() { return std::tie(Work, Last, Source, Seen); }
};

class Session {
public:
  explicit Session(const Request &Command)
      : Command(Command), Output(Command.Clang.getFrontendOpts().OutputFile),
        Store(Output), Build(Output), RecoveryFolder(Store.Folder + "tmp"),
        Compiler(identifyCompiler(Command.Executable)) {}
  bool run();
  void explain() const;

private:
  bool readSource();
  std::string runStep(Step Work);
  std::string serve(ChildRequest Given);

  bool compilePlainly(StringRef NewMode, std::string Why);
  bool compilePlainly(Error Why) {
    return compilePlainly("plain", toString(std::move(Why)));
  }
  Error loadState();
  void dropPrecompiled();
  bool isPrecompiledCurrent();
  std::optional<Report::Outcomes> attempt(Step Work);
  bool compileInitial(Error Why);
  bool compileAll();
  bool update();
  void notify(StringRef Topic, StringRef Why) const;
  bool finish();
  bool fallBack(std::optional<Report::Outcomes> Outcome);
  bool recover();

  const Request &Command;
  std::string Output;
  Cache Store;
  BuildFolder Build;
  std::string RecoveryFolder;
  Hash Compiler, CommandKey = 0;
  IntrusiveRefCntPtr<Snapshot> Files = new Snapshot(Store.Folder + "/");
  StringRef SourcePath, Source;
  PreambleText Leading;
  bool RanOutOfTime = false;
  /// The state as it is stored, and as the last step has left it.
  std::string Stored;
  Report Last;
  StringRef Mode;
  std::string Reason, Crash;
};

} // namespace

bool Session::compilePlainly(StringRef NewMode, std::string Why) {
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
  if (S.Command != CommandKey)
    return refuse("the command changed, or a file that its options name");
  if (!S.LastFailed && !sys::fs::exists(Output))
    return refuse("the previous object is gone");
  return Error::success();
}

void Session::dropPrecompiled() {
  State &S = Last.Next;
  S.Headers = {};
  S.Inputs.clear();
  S.Precompiled = 0;
  Store.remove(Cache::PrecompiledFile);
}

bool Session::isPrecompiledCurrent() {
  const State &S = Last.Next;
  return !Files->findChange(S.Inputs) &&
         Store.read(Cache::PrecompiledFile, S.Precompiled);
}

bool Session::compileInitial(Error Why) {
  Store.clear();
  Stored.clear();
  Last.Next = {};
  Last.Next.Command = CommandKey;
  Mode = "initial";
  Reason = toString(std::move(Why));
  return compileAll();
}

void Session::notify(StringRef Topic, StringRef Why) const {
  if (Build.isFirstTime(Topic))
    errs() << "[IClang Note] " << Output
           << " is compiled in full each time, as " << Why
           << ". This is said once for a build folder\n";
}

bool Session::readSource() {
  SourcePath = Command.Clang.getFrontendOpts().Inputs[0].getFile();
  std::optional<StringRef> Text = Files->readSource(SourcePath);
  if (!Text)
    return false;
  Source = *Text;
  Leading = findPreamble(Source, Command.Clang.getLangOpts());
  return true;
}

/// Runs in the child, and returns its report.
std::string Session::runStep(Step Work) {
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
           Last.Next.Precompiled ? &Headers : nullptr,
           Store.path(Cache::PrecompiledFile)};
  Last.Outcome = Report::Done;
  Last.Reason.clear();
  (Work == Step::Whole ? compileWhole : compileChanges)(
      {J, Store, Build,
       mix(Compiler, identifyOptions(Command.Line, SourcePath))},
      Last);
  return pack(Last);
}

std::string Session::serve(ChildRequest Given) {
  if (!readSource() || hashOf(Source) != Given.Source ||
      Files->findChange(Given.Seen))
    leaveChild();
  Last = std::move(Given.Last);
  return runStep(Given.Work);
}

/// Returns nothing if the step did not finish.
std::optional<Report::Outcomes> Session::attempt(Step Work) {
  // No check of a cache that has the right hashes can rule out an endless loop
  // in Clang's reader, or in ours. Stopping a sound step costs only time.
  constexpr unsigned LeastSeconds = 10, Slack = 4;
  unsigned Seconds =
      Last.Next.Seconds ? LeastSeconds + Slack * Last.Next.Seconds : 0;
  ChildResult Result;
  if (forksChildren()) {
    Result = runInChild([&] { return runStep(Work); }, Seconds);
  } else {
    ChildRequest Given = {Work, Last, hashOf(Source), Files->inputs()};
    Result = runAgain(Command.Executable, Command.Line, pack(Given), Seconds);
  }
  RanOutOfTime = Result.RanOutOfTime;
  Crash = Result.Crash;
  if (!Result.Reply)
    return std::nullopt;
  Last = unpack<Report>(*Result.Reply);
  return Last.Outcome;
}

bool Session::finish() {
  BISHENG_ASSERT(Last.Outcome == Report::Done,
                 "only a finished step is stored as good");
  errs() << Last.Messages;
  Last.Next.LastFailed = false;
  if (pack(Last.Next) != Stored)
    Store.writeState(Last.Next, Compiler);
  return true;
}

bool Session::recover() {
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
  // Windows renames no folder while a file in it is open.
  if (host::IsWindows)
    Store.unlock();
  if (host::renameFolder(Store.Folder, RecoveryFolder)) {
    std::ignore = sys::fs::create_directory(RecoveryFolder);
    Store.clear();
  }
  errs() << "[IClang Warning] Internal error (" << Crash << ") in "
         << SourcePath << "; compiling as plain Clang. Please report it with "
         << RecoveryFolder << ", and delete that folder to use IClang again\n";
  return compilePlainly("recovery", "an internal error");
}

/// Only a plain compile is sure to give all the user's errors in their order.
bool Session::fallBack(std::optional<Report::Outcomes> Outcome) {
  if (!Crash.empty())
    return recover();
  if (RanOutOfTime)
    return compileInitial(refuse("the compile from the cache took too long"));
  State &S = Last.Next;
  bool HadError = Outcome == Report::Failed;
  bool Succeeded =
      HadError  ? compilePlainly(Mode, "the source has an error")
      : Outcome ? compilePlainly("plain", Last.Reason)
                : compilePlainly("plain", "IClang's process was stopped");
  if (Succeeded && HadError) {
    // The error came of leaving something out: next time, leave out less.
    StringRef Message = StringRef(Last.Messages).split("error: ").second;
    Reason = ("an error that a plain compile does not have: " +
              Message.split('\n').first)
                 .str();
    // If nothing was left out, the precompiled header is at fault.
    if (!S.Summary) {
      dropPrecompiled();
      S.Headers.Text = Leading;
    }
    S.Summary = 0;
    Mode = "plain";
  }
  S.LastFailed = !Succeeded;
  Store.writeState(S, Compiler);
  return Succeeded;
}

bool Session::compileAll() {
  State &S = Last.Next;
  if (S.Precompiled && S.Headers.Text.Bytes != Leading.Bytes)
    dropPrecompiled();
  // Without a precompiled header, nothing from the cache is read.
  if (!S.Precompiled)
    S.Seconds = 0;
  auto Start = std::chrono::steady_clock::now();
  std::optional<Report::Outcomes> Outcome = attempt(Step::Whole);
  if (Outcome != Report::Done)
    return fallBack(Outcome);
  if (!Last.Reason.empty()) {
    Reason = "nothing can be reused, as " + Last.Reason;
    notify("something in a source", Last.Reason);
  }
  auto Time = std::chrono::steady_clock::now() - Start;
  S.Seconds = std::max<uint16_t>(
      S.Seconds, std::chrono::ceil<std::chrono::seconds>(Time).count());
  return finish();
}

bool Session::update() {
  if (Error E = loadState())
    return compileInitial(std::move(E));
  const State &S = Last.Next;
  if (S.Headers.Text.Meaning != Leading.Meaning)
    dropPrecompiled();

  std::optional<Report::Outcomes> Outcome = Report::Refused;
  Last.Reason = "the last compile left nothing to reuse";
  Mode = "incremental";
  // This step checks the precompiled header as it goes, so that the usual edit
  // does not wait for that.
  bool HadPrecompiled = S.Precompiled;
  if (S.Summary)
    Outcome = attempt(Step::Changes);
  if (Outcome != Report::Done && HadPrecompiled && !isPrecompiledCurrent()) {
    dropPrecompiled();
    if (S.Summary)
      Outcome = attempt(Step::Changes);
  }
  Reason = Last.Reason;
  if (Outcome == Report::Done)
    return finish();
  if (Outcome != Report::Refused)
    return fallBack(Outcome);
  Mode = "warm-up";
  // The step may have made one from files that this process has not read yet.
  if (S.Precompiled && !HadPrecompiled && !isPrecompiledCurrent())
    dropPrecompiled();
  return compileAll();
}

bool Session::run() {
  serveParent(
      [&](StringRef Bytes) { return serve(unpack<ChildRequest>(Bytes)); });
  if (Error E = checkCommand(Command.Clang, Command.Line)) {
    std::string Why = toString(std::move(E));
    if (writesObjectFile(Command.Clang))
      notify(Why, Why);
    return compilePlainly("plain", Why);
  }
  // A response file cannot pass one to the child.
  if (!forksChildren() && is_contained(Command.Line, StringRef()))
    return compilePlainly(refuse("the command has an empty argument"));
  if (sys::fs::exists(RecoveryFolder)) {
    Store.clear();
    return compilePlainly("recovery", RecoveryFolder + " exists");
  }
  if (Error E = Store.lock())
    return compilePlainly(std::move(E));
  if (!readSource())
    return compilePlainly(refuse("cannot read the source"));
  CommandKey = mix(identifyCommand(Command.Line),
                   identifyFiles(Command.Clang.getInvocation(), *Files));
  bool Succeeded = update();
  Store.unlock();
  Build.limitSize();
  return Succeeded;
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
