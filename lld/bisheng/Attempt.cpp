//===- Attempt.cpp - A link whose outcome can be set aside ----------------===//

#include "lld/bisheng/Attempt.h"
#include "host/Host.h"
#include "lld/Common/ErrorHandler.h"
#include "llvm/Support/WithColor.h"
#include <csignal>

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
  auto Serve = [&](int Pipe) {
    host::sendErrorsTo(Pipe);
    lld::exitLld(Link());
  };
  Expected<host::Ending> End = host::runForked(Serve, host::Orphan::MayCleanUp);
  if (!End)
    lld::exitLld(failLink(createStringError("cannot start the link: " +
                                            toString(End.takeError()))));
  return {End->ExitCode, End->Signal, std::move(End->Output)};
}
