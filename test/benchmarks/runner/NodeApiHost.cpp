//===- NodeApiHost.cpp - Loads a module, and calls its entry point --------===//
//
// The C++ runtime is loaded already, so it is not counted as the module's.
//
//===----------------------------------------------------------------------===//

#include "test/benchmarks/runner/Marker.h"

#include <cstdio>
#include <dlfcn.h>
#include <unistd.h>

int main(int Argc, char **Argv) {
  syscall(bisheng::bench::MarkerSyscall);
  void *Module = dlopen(Argv[1], RTLD_NOW);
  syscall(bisheng::bench::MarkerSyscall);
  void *Entry = Module ? dlsym(Module, "napi_register_module_v1") : nullptr;
  if (!Entry) {
    std::puts(dlerror());
    return 1;
  }
  --Argc;
  void *Exports =
      reinterpret_cast<void *(*)(int *, char **)>(Entry)(&Argc, Argv + 1);
  syscall(bisheng::bench::MarkerSyscall);
  return Exports ? 0 : 1;
}
