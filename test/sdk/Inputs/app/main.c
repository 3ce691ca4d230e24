#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

static void *require(void *Handle) {
  if (!Handle) {
    puts(dlerror());
    exit(1);
  }
  return Handle;
}

int main(void) {
  require(dlopen("libentry.so", RTLD_NOW));
  void *Workers = require(dlopen("libworkers.so", RTLD_NOW));
  ((void (*)(void))require(dlsym(Workers, "runWorkers")))();
  return 0;
}
