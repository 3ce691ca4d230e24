//===- Device.cpp - `bisheng profile`: an app's profile, over hdc ---------===//
//
// hdc exits with 0 whatever happens, and says what went wrong among its output.
// It joins the words of a shell command with spaces, and quotes those that hold
// one. So our commands print their own status, and no word has a space.
//
//===----------------------------------------------------------------------===//

#include "compiler-rt/profile/linux/settings.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/Regex.h"
#include "llvm/Support/WithColor.h"
#include "llvm/tools/bisheng/Arguments.h"
#include "llvm/tools/bisheng/Builds/ProfileFolder.h"
#include "llvm/tools/bisheng/Commands.h"
#include "llvm/tools/bisheng/Process.h"
#include <thread>

using namespace llvm;
using namespace std::chrono_literals;

namespace bisheng {
namespace {

/// From a dump's name to its inode, which each new dump changes.
using Dumps = std::map<std::string, std::string>;

class App {
public:
  std::string Bundle, Target;
  int Signal = 0;
  Path Log;

  Error find();
  Expected<Dumps> listDumps() const;
  /// Sends the signal, and returns the files that it makes or replaces.
  Expected<Dumps> dump(const Dumps &Before) const;
  Error fetch(const std::string &Name, const Path &To) const;

private:
  struct Reply {
    bool Succeeded;
    std::string Text;
  };

  Expected<std::string> hdc(ArrayRef<std::string> Words) const;
  Expected<Reply> shell(StringRef Command, bool InSandbox = false) const;
  Error checkHandlesSignal() const;

  std::string Pid, Folder;
  bool UsesSandbox = false;
};

} // namespace

/// Where bisheng_use_profile() has an app write, as the app sees it.
static constexpr const char *SandboxFolder = "data/storage/el2/base/files";

Expected<std::string> App::hdc(ArrayRef<std::string> Words) const {
  Process Hdc{{"hdc"}};
  if (!Target.empty())
    append_values(Hdc.Words, "-t", Target);
  append_range(Hdc.Words, Words);
  Expected<std::string> Text = Hdc.output(Log);
  if (Text)
    llvm::erase(*Text, '\r');
  return Text;
}

Expected<App::Reply> App::shell(StringRef Command, bool InSandbox) const {
  std::vector<std::string> Words = {"shell"};
  if (InSandbox)
    append_values(Words, "-b", Bundle);
  for (StringRef Word : split(Command, ' '))
    Words.push_back(Word.str());
  append_values(Words, ";", "echo", "status=$?");
  Expected<std::string> Text = hdc(Words);
  if (!Text)
    return Text.takeError();
  auto [Output, Status] = StringRef(*Text).rsplit("status=");
  unsigned Number = 0;
  if (Status.trim().getAsInteger(10, Number))
    return failure("hdc says: {0}", StringRef(*Text).trim());
  return Reply{Number == 0, Output.trim().str()};
}

Error App::find() {
  Expected<Reply> Found = shell("pidof " + Bundle);
  if (!Found)
    return Found.takeError();
  Pid = Found->Text;
  if (Pid.empty())
    return failure("{0} is not running on the device", Bundle);
  if (!all_of(Pid, isDigit))
    return failure("expected one process of {0}, but pidof says: {1}", Bundle,
                   Pid);

  // Only root can read an app's folder at its real path.
  Folder = "/data/app/el2/100/base/" + Bundle + "/files";
  Expected<Reply> Listed = shell("ls " + Folder);
  if (!Listed || Listed->Succeeded)
    return Listed.takeError();
  Folder = SandboxFolder;
  UsesSandbox = true;
  return Error::success();
}

Expected<Dumps> App::listDumps() const {
  Expected<Reply> Listed = shell("ls -1i " + Folder, UsesSandbox);
  if (!Listed || !Listed->Succeeded)
    return failure("cannot read the app's files, which takes root, or API 15 "
                   "and a debug signature: {0}",
                   Listed ? Listed->Text : toString(Listed.takeError()));
  Regex Entry("^ *([0-9]+) +((default_[0-9.-]+)-" + Pid +
              "_[[:alnum:]_.+-]+\\.profraw)$");
  // An earlier launch may have had the same process ID.
  std::map<StringRef, Dumps> ByLaunch;
  for (StringRef Line : split(Listed->Text, '\n'))
    if (SmallVector<StringRef> Parts; Entry.match(Line, &Parts))
      ByLaunch[Parts[3]][Parts[2].str()] = Parts[1];
  return ByLaunch.empty() ? Dumps() : ByLaunch.rbegin()->second;
}

/// The signal would end an app that has no handler. Where the kernel does not
/// tell us, it is sent all the same.
Error App::checkHandlesSignal() const {
  Expected<Reply> Status = shell("grep SigCgt /proc/" + Pid + "/status");
  if (!Status)
    return Status.takeError();
  uint64_t Caught = 0;
  if (!Status->Succeeded ||
      StringRef(Status->Text)
          .split(':')
          .second.trim()
          .getAsInteger(16, Caught) ||
      (Caught >> (Signal - 1) & 1))
    return Error::success();
  return failure("{0} has not loaded an instrumented library. Build it with "
                 "-DBISHENG_PROFILE=generate, and open a page that uses it",
                 Bundle);
}

Expected<Dumps> App::dump(const Dumps &Before) const {
  constexpr auto Pause = 250ms;
  constexpr unsigned MostPolls = 40;
  if (Error E = checkHandlesSignal())
    return E;
  Expected<Reply> Sent = shell(formatv("kill -{0} {1}", Signal, Pid).str());
  if (!Sent)
    return Sent.takeError();
  if (!Sent->Succeeded)
    return failure("cannot signal {0}: {1}\nSend signal {2} from the debugger "
                   "before and after the scene, then run `bisheng profile stop "
                   "--no-signal {0}`",
                   Bundle, Sent->Text, Signal);

  // The libraries write one after another, and one that was closed does not.
  Dumps Fresh;
  for (unsigned Poll = 0; Poll < MostPolls; ++Poll) {
    std::this_thread::sleep_for(Pause);
    Expected<Dumps> Now = listDumps();
    if (!Now)
      return Now;
    bool HasAll = true;
    for (const auto &Old : Before)
      if (is_contained(*Now, Old)) {
        Now->erase(Old.first);
        HasAll = false;
      }
    if (std::exchange(Fresh, *Now) == *Now && !Fresh.empty() && HasAll)
      break;
  }
  if (Fresh.empty())
    return failure("{0} wrote no profile in /{1}. Build it with "
                   "-DBISHENG_PROFILE=generate, and keep it in the foreground",
                   Bundle, SandboxFolder);
  return Fresh;
}

Error App::fetch(const std::string &Name, const Path &To) const {
  std::vector<std::string> Words = {"file", "recv"};
  if (UsesSandbox)
    append_values(Words, "-b", Bundle);
  append_values(Words, Folder + "/" + Name, To.string());
  Expected<std::string> Text = hdc(Words);
  if (!Text || (StringRef(*Text).contains("FileTransfer finish") && isFile(To)))
    return Text.takeError();
  return failure("cannot fetch {0}: {1}", Name, StringRef(*Text).trim());
}

/// Checks the arguments, and finds the app that they name.
static Error connect(App &Which, ArrayRef<StringRef> Args,
                     std::vector<NamedOption> Options) {
  std::string Signal = "USR2";
  append_values(Options, NamedOption{"-t", &Which.Target},
                NamedOption{"--signal", &Signal});
  Expected<std::vector<std::string>> Rest = parseArguments(Args, Options);
  if (!Rest)
    return Rest.takeError();
  if (Rest->size() != 1)
    return failure("name one app by its bundle, such as com.example.app");
  Which.Bundle = Rest->front();
  if (!Regex("^[A-Za-z][A-Za-z0-9_.]*$").match(Which.Bundle))
    return failure("'{0}' is not a bundle's name", Which.Bundle);
  Which.Signal = parseProfileSignal(Signal.c_str());
  const char *Problem = Which.Signal
                            ? problemWithSignal(Which.Signal, OnMusl | OnOhos)
                            : "expected a signal";
  if (Problem)
    return failure("--signal {0}: {1}", Signal, Problem);
  if (!sys::findProgramByName("hdc"))
    return failure("hdc is not on PATH. It is in the SDK, in "
                   "openharmony/toolchains");
  return Which.find();
}

Error startProfile(ArrayRef<StringRef> Args) {
  return withScratchFolder([&](const Path &Scratch) -> Error {
    App Which;
    Which.Log = Scratch / "log";
    if (Error E = connect(Which, Args, {}))
      return E;
    Expected<Dumps> Files = Which.listDumps();
    if (Files)
      Files = Which.dump(Dumps(*Files));
    if (!Files)
      return Files.takeError();
    outs() << formatv("Counting in {0} of its libraries. Use the app, then run "
                      "`bisheng profile stop {1}`.\n",
                      Files->size(), Which.Bundle);
    return Error::success();
  });
}

static Error stopProfile(const Path &Home, ArrayRef<StringRef> Args,
                         const Path &Scratch) {
  App Which;
  Which.Log = Scratch / "log";
  std::string Output = DefaultProfileFolder;
  bool Adds = false, IsSignalled = false;
  if (Error E = connect(
          Which, Args,
          {{"-o", &Output}, {"--add", &Adds}, {"--no-signal", &IsSignalled}}))
    return E;
  Expected<Dumps> Files = Which.listDumps();
  if (!Files)
    return Files.takeError();
  if (Files->empty() && IsSignalled)
    return failure("this launch of {0} has written no profile", Which.Bundle);
  if (Files->empty())
    WithColor::note(errs(), "bisheng")
        << "there was no `bisheng profile start` in this launch, so the counts "
           "are those since the app started\n";
  if (!IsSignalled)
    Files = Which.dump(Dumps(*Files));
  if (!Files)
    return Files.takeError();

  Path Raw = Scratch / "raw", Profile = Path(Output) / ProfileName;
  if (Error E = makeFolder(Raw))
    return E;
  for (const std::string &Name : make_first_range(*Files))
    if (Error E = Which.fetch(Name, Raw / Name))
      return E;
  if (Adds && isPresent(Profile))
    if (Error E = replaceWithCopy(Raw / ProfileName, Profile))
      return E;
  if (Error E = mergeProfiles(Home, Raw, Profile, Which.Log))
    return E;
  outs() << formatv("Wrote {0}, with the counts of {1} of its libraries.\n",
                    Profile, Files->size());
  return Error::success();
}

Error stopProfile(const Path &Home, ArrayRef<StringRef> Args) {
  return withScratchFolder(
      [&](const Path &Scratch) { return stopProfile(Home, Args, Scratch); });
}

} // namespace bisheng
