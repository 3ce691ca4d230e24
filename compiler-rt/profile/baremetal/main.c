//===- main.c - Dumps when main returns -----------------------------------===//
//
// The link sends the start-up code's call here, since that code may run no
// destructors and never call exit.
//
//===----------------------------------------------------------------------===//

#include "runtime.h"

int __real_main(int Count, char **Arguments, char **Environment);

int __wrap_main(int Count, char **Arguments, char **Environment) {
  int Status = __real_main(Count, Arguments, Environment);
  __bisheng_profile_finish();
  return Status;
}
