//===- Attempt.cpp - A link whose outcome can be set aside ----------------===//

#include "lld/Attempt.h"
#include "lld/Common/ErrorHandler.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/WithColor.h"
#include <csignal>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace llvm;
using namespace bisheng;

int bisheng::failLink(Error E) {
  WithColor::error(errs(), "ld.lld") << toString(std::move(E)) << '\n';
  return 1;
}

void Attempt::adopt() const {
  errs() << Messages;
  if (!ExitCode) {
    std::signal(Signal, SIG_DFL);
    std::raise(Signal);
  }
  lld::exitLld(ExitCode.value_or(1));
}

Attempt bisheng::attempt(function_ref<int()> Link) {
  // A parent that ignores this signal would leave us no status to wait for.
  std::signal(SIGCHLD, SIG_DFL);
  outs().flush();
  int Pipe[2];
  pid_t Child = pipe2(Pipe, O_CLOEXEC) ? -1 : fork();
  if (Child < 0)
    lld::exitLld(failLink(
        createStringError("cannot start the link: " + sys::StrError())));
  if (Child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    dup2(Pipe[1], STDERR_FILENO);
    lld::exitLld(Link());
  }
  close(Pipe[1]);
  SmallString<0> Messages;
  consumeError(sys::fs::readNativeFileToEOF(Pipe[0], Messages));
  close(Pipe[0]);
  int Status = 0;
  sys::RetryAfterSignal(-1, waitpid, Child, &Status, 0);
  if (WIFSIGNALED(Status))
    return {std::nullopt, WTERMSIG(Status), Messages.str().str()};
  return {WEXITSTATUS(Status), 0, Messages.str().str()};
}
