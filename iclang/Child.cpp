//===- Child.cpp - Runs work where a crash does no harm -------------------===//

#include "iclang/Child.h"
#include "llvm/Support/CrashRecoveryContext.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/Signals.h"
#include <csignal>
#include <sys/prctl.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace llvm;
using namespace bisheng::iclang;

/// The exit status after one of LLVM's fatal errors. Some are the user's, such
/// as an instruction that the target lacks, so the plain compile is the judge.
static constexpr int GaveUp = 1;

void bisheng::iclang::leaveChild() { _exit(GaveUp); }

[[noreturn]] static void serve(function_ref<std::string()> Work, pid_t Parent,
                               int Pipe) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != Parent)
    leaveChild();
  // The handlers would return into the driver, or delete the parent's files.
  CrashRecoveryContext::Disable();
  sys::unregisterHandlers();
  remove_fatal_error_handler();
  install_fatal_error_handler([](void *, const char *, bool) { leaveChild(); });
  raw_fd_ostream Reply(Pipe, /*shouldClose=*/false, /*unbuffered=*/true);
  Reply << Work();
  _exit(Reply.has_error() ? GaveUp : 0);
}

ChildResult bisheng::iclang::runInChild(function_ref<std::string()> Work,
                                        unsigned Seconds) {
  int Pipe[2];
  if (pipe(Pipe))
    return {};
  outs().flush();
  pid_t Parent = getpid(), Child = fork();
  if (!Child) {
    itimerval Limit = {{}, {Seconds, 0}};
    setitimer(ITIMER_PROF, &Limit, nullptr);
    serve(Work, Parent, Pipe[1]);
  }
  close(Pipe[1]);
  SmallString<0> Reply;
  bool IsLost = errorToBool(sys::fs::readNativeFileToEOF(Pipe[0], Reply));
  close(Pipe[0]);
  int Status = 0;
  if (Child < 0 || sys::RetryAfterSignal(-1, waitpid, Child, &Status, 0) < 0)
    return {};
  if (WIFSIGNALED(Status) &&
      is_contained({SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP},
                   WTERMSIG(Status)))
    return {std::nullopt, strsignal(WTERMSIG(Status))};
  if (Status || IsLost)
    return {std::nullopt, "",
            WIFSIGNALED(Status) && WTERMSIG(Status) == SIGPROF};
  return {std::string(Reply), ""};
}
