//===- Posix.cpp - The host layer on Linux --------------------------------===//
//
// macOS would need others for prctl, pipe2, syncfs, MADV_COLLAPSE and /proc,
// and has the rest.
//
//===----------------------------------------------------------------------===//

#include "host/Host.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/Program.h"
#include <csignal>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace llvm;
using namespace bisheng;

std::vector<std::string> host::arguments(int Argc, const char *const *Argv) {
  return {Argv, Argv + Argc};
}

std::string host::runningProgram() { return "/proc/self/exe"; }

void host::setVariable(const char *Variable, std::optional<std::string> Value) {
  if (Value)
    setenv(Variable, Value->c_str(), /*replace=*/true);
  else
    unsetenv(Variable);
}

void host::raiseStackLimit(size_t Bytes) {
  rlimit Limit{};
  if (getrlimit(RLIMIT_STACK, &Limit) != 0 || Limit.rlim_cur >= Bytes)
    return;
  Limit.rlim_cur = std::min<rlim_t>(Bytes, Limit.rlim_max);
  setrlimit(RLIMIT_STACK, &Limit);
}

void host::preferHugePages(const void *Start, size_t Bytes) {
  // MADV_COLLAPSE, which glibc 2.28 does not name.
  constexpr int Collapse = 25;
  madvise(const_cast<void *>(Start), Bytes, Collapse);
}

void host::runUninterrupted(function_ref<void()> Work) {
  sigset_t All;
  sigset_t Previous;
  sigfillset(&All);
  sigprocmask(SIG_BLOCK, &All, &Previous);
  Work();
  sigprocmask(SIG_SETMASK, &Previous, nullptr);
}

void host::survivingFileSizeLimit(function_ref<void()> Work) {
  struct sigaction Ignore = {}, Before = {};
  Ignore.sa_handler = SIG_IGN;
  sigaction(SIGXFSZ, &Ignore, &Before);
  Work();
  sigaction(SIGXFSZ, &Before, nullptr);
}

static host::Ending endingOf(int Status) {
  host::Ending End;
  if (!WIFSIGNALED(Status)) {
    End.ExitCode = WEXITSTATUS(Status);
    return End;
  }
  End.Signal = WTERMSIG(Status);
  End.RanOutOfTime = End.Signal == SIGPROF;
  if (is_contained({SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP},
                   End.Signal))
    End.Crash = strsignal(End.Signal);
  return End;
}

Expected<host::Ending> host::runForked(function_ref<void(int)> Work,
                                       Orphan Fate, unsigned Seconds) {
  // A parent that ignores this signal would leave us no status to wait for.
  std::signal(SIGCHLD, SIG_DFL);
  outs().flush();
  int Pipe[2];
  pid_t Parent = getpid(), Child = pipe2(Pipe, O_CLOEXEC) ? -1 : fork();
  if (Child < 0)
    return errorCodeToError(errnoAsErrorCode());
  if (Child == 0) {
    prctl(PR_SET_PDEATHSIG, Fate == Orphan::IsKilled ? SIGKILL : SIGTERM);
    itimerval Limit = {{}, {Seconds, 0}};
    setitimer(ITIMER_PROF, &Limit, nullptr);
    if (getppid() == Parent)
      Work(Pipe[1]);
    _exit(1);
  }
  close(Pipe[1]);
  SmallString<0> Output;
  Error Lost = sys::fs::readNativeFileToEOF(Pipe[0], Output);
  close(Pipe[0]);
  int Status = 0;
  if (sys::RetryAfterSignal(-1, waitpid, Child, &Status, 0) < 0)
    return joinErrors(std::move(Lost), errorCodeToError(errnoAsErrorCode()));
  if (Lost)
    return Lost;
  Ending End = endingOf(Status);
  End.Output = Output.str();
  return End;
}

void host::sendErrorsTo(int File) { dup2(File, STDERR_FILENO); }

void host::endChildrenWithUs() {}

Error host::replaceProcess(const std::string &Program,
                           ArrayRef<std::string> Words) {
  SmallVector<const char *> Argv;
  for (const std::string &Word : Words)
    Argv.push_back(Word.c_str());
  Argv.push_back(nullptr);
  execv(Program.c_str(), const_cast<char **>(Argv.data()));
  return errorCodeToError(errnoAsErrorCode());
}

std::vector<std::string> host::shellCommand(const std::string &Command) {
  return {"/bin/sh", "-c", Command};
}

Expected<int> host::runLogged(ArrayRef<std::string> Words,
                              const std::string &Folder,
                              const Variables &Environment,
                              const std::string &Log) {
  std::vector<std::string> Settings;
  for (char **Each = environ; *Each; ++Each)
    if (!Environment.count(StringRef(*Each).split('=').first.str()))
      Settings.emplace_back(*Each);
  for (const auto &[Variable, Value] : Environment)
    Settings.push_back((Twine(Variable) + "=" + Value).str());

  // LLVM can neither change a child's folder nor truncate its log, and takes
  // the statuses 126 and 127 for failures of its own.
  constexpr StringLiteral Script = R"sh(
    exec > "$1" 2>&1 && cd "$2" && shift 2 && "$@"
    exit $(($? == 126 || $? == 127 ? 125 : $?)))sh";
  SmallVector<StringRef> Line = {"sh", "-c", Script, "bisheng", Log, Folder};
  append_range(Line, Words);
  std::string Problem;
  int Status = sys::ExecuteAndWait(
      "/bin/sh", Line, to_vector_of<StringRef>(Settings),
      {StringRef(), std::nullopt, std::nullopt}, 0, 0, &Problem);
  if (Status < 0)
    return createStringError(Problem);
  return Status;
}

std::error_code host::lockFile(int File, IfLocked Then) {
  return flock(File, LOCK_EX | (Then == IfLocked::Fail ? LOCK_NB : 0))
             ? errnoAsErrorCode()
             : std::error_code();
}

std::error_code host::lockFolder(const std::string &Folder) {
  // Our children inherit the lock, as they may outlive us and still be writing.
  int File = -1;
  std::error_code EC =
      sys::fs::openFileForRead(Folder, File, sys::fs::OF_ChildInherit);
  return EC ? EC : lockFile(File, IfLocked::Fail);
}

bool host::isLink(const std::string &Path) {
  return sys::fs::is_symlink_file(Path);
}

std::error_code host::renameFolder(const std::string &From,
                                   const std::string &To) {
  return sys::fs::rename(From, To);
}

void host::removeFile(const std::string &Path) { unlink(Path.c_str()); }

std::error_code host::flushTree(const std::string &Folder) {
  int File = -1;
  std::error_code EC = sys::fs::openFileForRead(Folder, File);
  if (EC)
    return EC;
  if (syncfs(File) != 0)
    EC = errnoAsErrorCode();
  close(File);
  return EC;
}
