//===- driver.c - Runs each idiom on several secrets ----------------------===//
//
// Prints "IDIOM LENGTH" before each run. Under Valgrind the secrets are
// undefined, and a run that Memcheck objects to is followed by "leak". Under
// QEMU, the plug-in prints a hash of the run's trace.
//
//===----------------------------------------------------------------------===//

#include "idioms.h"

#include <stdio.h>
#include <unistd.h>
#include <valgrind/memcheck.h>

enum { MarkerSyscall = 0xB15E };

static _Alignas(64) uint32_t Arrays[3][ArrayBytes / 4];
static const uint64_t Keys[] = {0, 1, 6, 45, 40001, 0x9e3779b97f4a7c15};

/// Each key comes with data of its own size, some of it sparse.
static void fillArrays(size_t Which) {
  static const uint32_t Masks[] = {0, 1, 0x00ff00ff, 0x100, 0x7fffffff, ~0U};
  uint64_t State = Which + 1;
  for (size_t I = 0; I < sizeof Arrays / 4; ++I) {
    State = State * 6364136223846793005 + 1442695040888963407;
    Arrays[I % 3][I / 3] = (State >> 32) & Masks[Which];
  }
}

static void run(const Idiom *Each, size_t Length, size_t Which) {
  uint64_t Key = Keys[Which];
  printf("%s %zu\n", Each->Name, Length);
  fflush(stdout);
  if (RUNNING_ON_VALGRIND) {
    unsigned Before = VALGRIND_COUNT_ERRORS;
    VALGRIND_MAKE_MEM_UNDEFINED(Arrays, sizeof Arrays);
    VALGRIND_MAKE_MEM_UNDEFINED(&Key, sizeof Key);
    Each->Run(Arrays[0], Arrays[1], Arrays[2], Length, Key);
    if (VALGRIND_COUNT_ERRORS != Before)
      puts("leak");
    return;
  }
  syscall(MarkerSyscall, 0);
  Each->Run(Arrays[0], Arrays[1], Arrays[2], Length, Key);
  syscall(MarkerSyscall, 1);
}

int main(void) {
  static const size_t Lengths[] = {13, 99};
  size_t Secrets = RUNNING_ON_VALGRIND ? 1 : sizeof Keys / sizeof *Keys;
  for (size_t Which = 0; Which < Secrets; ++Which)
    for (size_t K = 0; K < sizeof Lengths / sizeof *Lengths; ++K) {
      fillArrays(Which);
      for (const Idiom *Each = Idioms; Each->Name; ++Each)
        run(Each, Lengths[K], Which);
    }
}
