//===- Unavailable.cpp - -flto-hosts where there is no GNU parallel -------===//

#include "host/Host.h"
#include "lld/bisheng/Hooks.h"
#include "lld/bisheng/Remote/Distributor.h"
#include "lld/bisheng/Remote/Job.h"
#include "llvm/Support/WithColor.h"

using namespace llvm;
using namespace bisheng;

static int refuse() {
  WithColor::error(errs(), "clang")
      << "-flto-hosts is not available on " << host::Name << '\n';
  return 1;
}

void remote::useHosts(StringRef, SmallVectorImpl<const char *> &,
                      StringSaver &) {
  WithColor::note(errs(), "ld.lld") << "-flto-hosts is not available on "
                                    << host::Name << ", so the jobs run here\n";
}

void remote::checkConfig(const lto::Config &, lto::ThinBackend &) {}

int remote::distribute(ArrayRef<const char *>) { return refuse(); }

int remote::serve() { return refuse(); }
